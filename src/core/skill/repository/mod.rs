//! The repository of skills that the user is working in, if they are in one.

pub mod find;
pub mod manifests;
pub mod omission;
pub mod pick;
pub mod plugin;
pub mod validate;

use std::path::{Path, PathBuf};

use indexmap::IndexMap;

use super::repository::find::{Bounds, MANIFESTS, MARKETPLACES};
use crate::core::{
    skill::{
        file::SKILL_FILE,
        problem::{Code, FileProblem, Problem},
    },
    sys::{env::Env, file, watch::WatchList},
};

/// How many folders are searched. Every scan pays for them.
const FOLDER_LIMIT: usize = 50_000;
/// How many of them are watched for a new skill.
const WATCH_LIMIT: usize = 2000;

/// Whether a project's own tree is searched for skills.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum TreeSearch {
    /// Only where a manifest or a SKILL.md at the top says that it is a repository of skills.
    #[default]
    IfRepository,
    /// The user has asked for it.
    Always,
}

/// A folder whose skills are there to be worked on, and that no agent reads as it is.
#[derive(Debug)]
pub struct Repository {
    pub top: PathBuf,
    /// The file of each skill that it offers, with the plugin that declares it.
    skills: IndexMap<PathBuf, Option<String>>,
    /// Its marketplaces' and plugins' manifests.
    pub manifests: Vec<PathBuf>,
    watched_folders: Vec<PathBuf>,
    /// Whether it has more folders than were searched.
    is_too_large: bool,
}

impl Repository {
    /// Finds the skills of the repository around the project, with the finder that installing uses.
    pub fn around(env: &Env, search: TreeSearch) -> Option<Self> {
        // A stray SKILL.md in the home folder must not have all of it searched.
        let candidates = env
            .up_to_project()
            .filter(|folder| !env.home().starts_with(folder));
        let outermost = candidates.filter(|folder| is_repository(folder)).last();
        let top = match (outermost, search) {
            (Some(top), _) => top,
            (None, TreeSearch::Always) => env.folder(),
            (None, TreeSearch::IfRepository) => return None,
        };

        let bounds = Bounds {
            folder_limit: FOLDER_LIMIT,
            ..Bounds::USUAL
        };
        let mut contents = find::skills_within(top, top, bounds);
        let is_too_large = contents.folders.len() == FOLDER_LIMIT;
        contents.folders.truncate(WATCH_LIMIT);
        let mut skills = IndexMap::new();
        for offer in contents.offers {
            skills.insert(offer.file(top), offer.plugin);
        }
        Some(Self {
            top: top.to_owned(),
            skills,
            manifests: contents.manifests,
            watched_folders: contents.folders,
            is_too_large,
        })
    }

    pub fn skill_files(&self) -> impl Iterator<Item = &PathBuf> {
        self.skills.keys()
    }

    /// The plugin that declares the skill with this file.
    pub fn plugin_of(&self, skill_file: &Path) -> Option<&str> {
        self.skills.get(skill_file)?.as_deref()
    }

    /// Says so where some of its skills may have been missed.
    pub fn problem(&self) -> Option<FileProblem> {
        if !self.is_too_large {
            return None;
        }
        let message = "the search for this repository's skills stopped after 50,000 folders";
        Some(Problem::new(Code::RootTooLarge, message).in_file(&self.top))
    }

    /// Adds whatever would change its skills to a watch list.
    pub fn watch(&self, watch_list: &mut WatchList) {
        for folder in &self.watched_folders {
            watch_list.add_existing_folder(folder);
        }
        for manifest in &self.manifests {
            watch_list.add_existing_folder(file::parent(manifest));
        }
    }
}

/// The files, any one of which makes a folder a repository of skills.
pub fn markers(folder: &Path) -> impl Iterator<Item = PathBuf> {
    let names = MARKETPLACES
        .into_iter()
        .chain(MANIFESTS)
        .chain([SKILL_FILE, plugin::TOP_MANIFEST]);
    names.map(|name| folder.join(name))
}

fn is_repository(folder: &Path) -> bool {
    let counts = |marker: PathBuf| {
        if marker == folder.join(plugin::TOP_MANIFEST) {
            plugin::is_top_manifest(&marker)
        } else {
            marker.is_file()
        }
    };
    markers(folder).any(counts)
}
