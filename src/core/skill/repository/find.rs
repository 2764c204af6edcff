//! Finding the skills that a folder or a repository means to offer.

use std::{
    collections::VecDeque,
    ffi::OsString,
    path::{Path, PathBuf},
};

use rayon::prelude::*;
use walkdir::WalkDir;

use super::manifests::Declarations;
pub use super::{
    manifests::{MANIFESTS, MARKETPLACES},
    omission::Omission,
};
use crate::core::{
    skill::{
        file::is_skill_file,
        frontmatter,
        header::{Header, Kind},
        naming::folder_name,
        repository::omission,
    },
    sys::{file, hash, text, text::regex},
};

const TEMPLATE_FOLDER: &str = r"(?i)^[._]*(?:skill[-_])?template(?:[-_]skill)?_*$";
/// The files by which build tools and Python mark a folder as generated.
const MARKS_OF_GENERATED: [&str; 2] = ["CACHEDIR.TAG", "pyvenv.cfg"];

#[derive(Clone, Copy)]
pub struct Bounds {
    pub depth: usize,
    pub folder_limit: usize,
    /// The names of the folders that it does not enter.
    pub skipped: &'static [&'static str],
}

impl Bounds {
    /// How far a source is searched.
    pub const USUAL: Self = Self {
        depth: 8,
        folder_limit: usize::MAX,
        skipped: &[".git", "node_modules"],
    };
}

/// A skill in a source, before its files are read.
#[derive(Debug, Clone, PartialEq)]
pub struct Offer {
    /// The name in its frontmatter, or else that of its folder.
    pub name: String,
    /// Its description, on one line.
    pub description: String,
    /// Its folder, from the top of the source.
    pub inside: PathBuf,
    /// Its SKILL.md, as that name is spelt there.
    pub file_name: OsString,
    /// The plugin whose manifest declares it.
    pub plugin: Option<String>,
    /// Why it is left out unless it is asked for.
    pub omission: Option<Omission>,
    /// Whether another skill of the source would be installed under the same name.
    pub has_namesake: bool,
}

impl Offer {
    /// Its SKILL.md, in a source with this top.
    pub fn file(&self, top: &Path) -> PathBuf {
        file::join_unless_empty(top, &self.inside).join(&self.file_name)
    }

    /// The argument that selects it: its name, or its path where the name is ambiguous.
    pub fn handle(&self) -> String {
        if !self.has_namesake {
            self.name.clone()
        } else if self.inside.as_os_str().is_empty() {
            ".".to_owned()
        } else {
            self.inside.to_string_lossy().into_owned()
        }
    }
}

/// All that a source holds.
#[derive(Debug, Clone, Default)]
pub struct Contents {
    /// The skills that it offers, by name. Of namesakes, the one nearest the top comes first.
    pub offers: Vec<Offer>,
    /// Its other skills, each with its omission.
    pub left_out: Vec<Offer>,
    /// The plugins that its marketplace lists, but that lie in other repositories.
    pub remote_plugins: Vec<String>,
    /// Its marketplaces' and plugins' manifests, whether or not they can be read.
    pub manifests: Vec<PathBuf>,
    /// The folders that were searched, nearest the top first.
    pub folders: Vec<PathBuf>,
    /// The links to folders, which were not followed.
    pub linked_folders: Vec<PathBuf>,
}

/// A skill that the walk has come across, with what tells whether it is offered.
pub(super) struct Candidate {
    pub offer: Offer,
    /// Its SKILL.md, with links resolved.
    pub real_file: PathBuf,
    pub is_link: bool,
    /// The hash of its SKILL.md, if that could be read.
    pub text_hash: Option<String>,
    pub is_internal: bool,
    /// Whether it is a blank form for new skills: its folder says so, and its name is a placeholder.
    pub is_template: bool,
}

/// Looks for skills in and below `start`, which is `top` or lies in it. Both must be resolved.
pub fn skills(top: &Path, start: &Path) -> Contents {
    skills_within(top, start, Bounds::USUAL)
}

pub fn skills_within(top: &Path, start: &Path, bounds: Bounds) -> Contents {
    let mut declarations = Declarations::new(top);
    for above in start.ancestors().skip(1) {
        if above.starts_with(top) {
            declarations.read(above, &file::children(above));
        }
    }

    let mut skill_files = Vec::new();
    let mut folders = Vec::new();
    let mut linked_folders = Vec::new();
    let mut waiting = VecDeque::from([(start.to_owned(), 0)]);
    while folders.len() < bounds.folder_limit
        && let Some((folder, depth)) = waiting.pop_front()
    {
        let children = Children::of(&folder, bounds.skipped);
        if children.is_generated && folder != start {
            continue;
        }
        if omission::of_folders(&file::relative(start, &folder)).is_none() {
            declarations.read(&folder, &children.all);
        }
        skill_files.extend(children.all.into_iter().find(|child| is_skill_file(child)));
        if depth < bounds.depth {
            waiting.extend(children.folders.into_iter().map(|child| (child, depth + 1)));
        }
        linked_folders.extend(children.linked_folders);
        folders.push(folder);
    }

    skill_files.sort_by(|a, b| file::parent(a).cmp(file::parent(b)));
    let mut candidates: Vec<_> = skill_files
        .par_iter()
        .map(|skill_file| Candidate::read(top, skill_file))
        .collect();
    for candidate in &mut candidates {
        candidate.offer.plugin = declarations.plugin_of(&top.join(&candidate.offer.inside));
    }

    let (offers, left_out) = omission::judge(candidates, &file::relative(top, start))
        .into_iter()
        .partition(|offer| offer.omission.is_none());
    Contents {
        offers,
        left_out,
        remote_plugins: declarations.remote_plugins.into_iter().collect(),
        manifests: declarations.files.into_iter().collect(),
        folders,
        linked_folders,
    }
}

/// What one folder holds, by name.
#[derive(Default)]
struct Children {
    all: Vec<PathBuf>,
    /// The folders among them that are worth searching. A link is not followed.
    folders: Vec<PathBuf>,
    linked_folders: Vec<PathBuf>,
    /// Whether one of them marks the folder as made by a tool.
    is_generated: bool,
}

impl Children {
    fn of(folder: &Path, skipped: &[&str]) -> Self {
        let mut children = Self::default();
        let entries = WalkDir::new(folder).min_depth(1).max_depth(1);
        for entry in entries.sort_by_file_name().into_iter().flatten() {
            let name = entry.file_name();
            if MARKS_OF_GENERATED.iter().any(|mark| name == *mark) {
                children.is_generated = true;
            }
            if entry.file_type().is_dir() && !skipped.iter().any(|skipped| name == *skipped) {
                children.folders.push(entry.path().to_owned());
            } else if entry.path_is_symlink() && entry.path().is_dir() {
                children.linked_folders.push(entry.path().to_owned());
            }
            children.all.push(entry.into_path());
        }
        children
    }
}

/// The skill whose own folder this is, if it is a skill's.
pub fn skill_in(top: &Path, folder: &Path) -> Option<Offer> {
    let skill_file = file::children(folder)
        .into_iter()
        .find(|child| is_skill_file(child))?;
    Some(Candidate::read(top, &skill_file).offer)
}

/// The text of a skill's SKILL.md. A link may lead to any file of the user's, so one that leaves `top` is not read.
fn read_within(top: &Path, skill_file: &Path) -> Option<Vec<u8>> {
    let real = file::resolve(skill_file);
    if real.starts_with(top) {
        file::read(&real).ok()
    } else {
        None
    }
}

/// The text of an offered skill, which is empty where it cannot be read.
pub fn text_of(top: &Path, offer: &Offer) -> String {
    let bytes = read_within(top, &offer.file(top)).unwrap_or_default();
    text::decode(&bytes).text.into_owned()
}

impl Candidate {
    fn read(top: &Path, skill_file: &Path) -> Self {
        let folder = file::parent(skill_file);
        let bytes = read_within(top, skill_file);
        let decoded = text::decode(bytes.as_deref().unwrap_or_default());
        let header = Header::read(&decoded, Kind::Skill);
        let folder_name_on_disk = file::name_of(folder);
        let is_template = regex!(TEMPLATE_FOLDER).is_match(&folder_name_on_disk)
            && header.name.as_deref() != Some(&folder_name_on_disk);
        let name = match header.name {
            Some(name) if !folder_name(&name).is_empty() => name,
            _ => folder_name_on_disk.into_owned(),
        };

        Self {
            offer: Offer {
                name,
                description: text::one_line(&header.description),
                inside: file::relative(top, folder),
                file_name: skill_file.file_name().unwrap_or_default().to_owned(),
                plugin: None,
                omission: None,
                has_namesake: false,
            },
            real_file: file::resolve(skill_file),
            is_link: skill_file.is_symlink(),
            text_hash: bytes.as_ref().map(hash::of),
            is_template,
            is_internal: is_marked_internal(&decoded.text),
        }
    }
}

fn is_marked_internal(text: &str) -> bool {
    let fields = frontmatter::parse(text, &frontmatter::layout(text)).map;
    fields.get("metadata").get("internal").flag() == Some(true)
}
