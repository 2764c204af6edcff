//! Finding the skills that a folder or a repository means to offer.

mod manifests;
mod omission;
mod pick;

use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use self::manifests::Declarations;
pub use self::omission::Omission;
use super::naming::folder_name;
use crate::core::{
    skill::{
        file::is_skill_file,
        frontmatter,
        header::{Header, Kind},
    },
    sys::{file, hash, text},
};

/// How many folders deep a source is searched for skills.
const SEARCH_DEPTH: usize = 8;

/// A skill in a source, before its files are read.
#[derive(Debug, Clone, PartialEq)]
pub struct Offer {
    /// The name in its frontmatter, or else that of its folder.
    pub name: String,
    /// Its description, on one line.
    pub description: String,
    /// Its folder, from the top of the source.
    pub inside: PathBuf,
    /// The plugin whose manifest declares it.
    pub plugin: Option<String>,
    /// Why it is left out unless it is asked for.
    pub omission: Option<Omission>,
    /// Whether another skill of the source would be installed under the same name.
    pub has_namesake: bool,
}

impl Offer {
    /// The word that chooses it: its name, or its path where the name is not enough.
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
}

/// A skill that the walk has come across, with what tells whether it is offered.
struct Candidate {
    offer: Offer,
    /// Its SKILL.md, with links resolved.
    real_file: PathBuf,
    is_link: bool,
    /// The hash of its SKILL.md, if that could be read.
    text_hash: Option<String>,
    is_internal: bool,
}

/// Looks for skills in and below `start`, which is `top` or lies in it. Both must be resolved.
pub fn skills(top: &Path, start: &Path) -> Contents {
    let mut declarations = Declarations::new(top);
    for above in start
        .ancestors()
        .skip(1)
        .take_while(|folder| folder.starts_with(top))
    {
        declarations.read(above, &file::children(above));
    }

    let mut candidates = Vec::new();
    let walk = WalkDir::new(start)
        .max_depth(SEARCH_DEPTH)
        .sort_by_file_name()
        .into_iter()
        .filter_entry(|entry| {
            let is_vendored = entry.file_name() == ".git" || entry.file_name() == "node_modules";
            entry.depth() == 0 || (entry.file_type().is_dir() && !is_vendored)
        });
    for entry in walk.flatten() {
        let folder = entry.path();
        let children = file::children(folder);
        if omission::of_folders(&file::relative(start, folder)).is_none() {
            declarations.read(folder, &children);
        }
        if let Some(skill_file) = children.iter().find(|child| is_skill_file(child)) {
            candidates.push(Candidate::read(top, skill_file));
        }
    }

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
    let children = file::children(&top.join(&offer.inside));
    let skill_file = children.iter().find(|child| is_skill_file(child));
    let bytes = skill_file
        .and_then(|path| read_within(top, path))
        .unwrap_or_default();
    text::decode(&bytes).text.into_owned()
}

impl Candidate {
    fn read(top: &Path, skill_file: &Path) -> Self {
        let folder = file::parent(skill_file);
        let bytes = read_within(top, skill_file);
        let decoded = text::decode(bytes.as_deref().unwrap_or_default());
        let header = Header::read(&decoded, Kind::Skill);
        Self {
            offer: Offer {
                name: header
                    .name
                    .filter(|name| !folder_name(name).is_empty())
                    .unwrap_or_else(|| file::name_of(folder).into_owned()),
                description: text::one_line(&header.description),
                inside: file::relative(top, folder),
                plugin: None,
                omission: None,
                has_namesake: false,
            },
            real_file: file::resolve(skill_file),
            is_link: skill_file.is_symlink(),
            text_hash: bytes.as_ref().map(hash::of),
            is_internal: is_marked_internal(&decoded.text),
        }
    }
}

fn is_marked_internal(text: &str) -> bool {
    let fields = frontmatter::parse(text, &frontmatter::layout(text)).map;
    fields.get("metadata").get("internal").flag() == Some(true)
}
