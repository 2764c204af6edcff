//! Finding the skill files below one entry of a root.

use std::{
    ffi::{OsStr, OsString},
    fs,
    fs::FileType,
    path::{Path, PathBuf},
    sync::Arc,
};

use enumset::EnumSet;
use foldhash::HashMap;
use rustix::fs::OFlags;

use super::rules::Route;
use crate::core::{
    agent::{Root, discovery::rules::LooseFiles},
    change::STAGING,
    skill::{
        file::{SKILL_FILE, SkillFile, is_skill_file},
        header::{FileTrait, Kind},
        problem::{Code, FileProblem, Problem},
    },
    sys::{file, file::Stamp},
};

/// How many folders without a skill are searched below one entry. A link to a home folder must not stall the scan.
const FOLDER_LIMIT: usize = 2000;

/// One path from a root to a skill file.
#[derive(Debug, Clone)]
pub struct Place {
    /// The path by which it was reached, with links unresolved.
    pub path: Arc<Path>,
    pub file: Arc<SkillFile>,
    /// How many folders lie between the root and the file.
    pub depth: u8,
    /// What is unusual about that path.
    pub route: EnumSet<Route>,
}

impl Place {
    /// The place for a root that is a single command, which a plugin's manifest names or defines inline.
    pub fn of_lone_command(root: &Root) -> Self {
        let declared = root.declared.as_deref();
        let mut file = match declared.and_then(|command| command.content.as_ref()) {
            Some(content) => SkillFile::parse(
                root.path.as_path().into(),
                Kind::Command,
                content.as_bytes(),
            ),
            None => SkillFile::load(&root.path, Kind::Command),
        };
        if let Some(description) = declared.and_then(|command| command.description.as_ref()) {
            file.header.set_description(description);
        }
        Self {
            path: root.path.as_path().into(),
            file: Arc::new(file),
            depth: 0,
            route: EnumSet::empty(),
        }
    }
}

/// What a walk has found so far.
#[derive(Default)]
pub struct WalkResult {
    pub places: Vec<Place>,
    /// Folders with no skill in them yet, which are watched for one.
    pub folders: Vec<PathBuf>,
    pub problems: Vec<FileProblem>,
}

impl WalkResult {
    pub fn append(&mut self, mut other: Self) {
        self.places.append(&mut other.places);
        self.folders.append(&mut other.folders);
        self.problems.append(&mut other.problems);
    }
}

/// The files of an earlier scan, by real path.
pub type KnownFiles<'a> = HashMap<&'a OsStr, &'a Arc<SkillFile>>;

pub struct FolderEntry {
    name: OsString,
    file_type: FileType,
}

/// A folder, as it was reached and as it really is.
pub struct Folder<'a> {
    path: PathBuf,
    real: PathBuf,
    depth: u8,
    route: EnumSet<Route>,
    parent: Option<&'a Folder<'a>>,
}

impl Folder<'_> {
    /// The folder at which a walk starts.
    pub fn root(path: &Path) -> Self {
        let route = if path.join(SKILL_FILE).is_file() {
            Route::UnderRootSkill.into()
        } else {
            EnumSet::empty()
        };
        Self {
            path: path.to_owned(),
            real: file::resolve(path),
            depth: 0,
            route,
            parent: None,
        }
    }

    /// Lists the folder, by name. If that fails, the problem is added to `found`.
    pub fn entries(&self, found: &mut WalkResult) -> Vec<FolderEntry> {
        let listed = match fs::read_dir(&self.path) {
            Ok(listed) => listed,
            Err(cause) => {
                if !file::is_absent(&cause) {
                    let problem = Problem::new(
                        Code::Unreadable,
                        format!("the folder cannot be read: {cause}"),
                    );
                    found.problems.push(problem.in_file(&self.path));
                }
                return Vec::new();
            }
        };
        let mut entries = Vec::new();
        for entry in listed.flatten() {
            if let Ok(file_type) = entry.file_type() {
                entries.push(FolderEntry {
                    name: entry.file_name(),
                    file_type,
                });
            }
        }
        entries.sort_unstable_by(|a, b| a.name.cmp(&b.name));
        entries
    }

    fn child(&self, entry: &FolderEntry, path: PathBuf) -> Folder<'_> {
        let mut route = self.route;
        if is_dotted(&entry.name) {
            route |= Route::DotFolder;
        }
        // Claude Code loads no skills from a root's folder of this name.
        if self.depth == 0 && entry.name == "synced" {
            route |= Route::Synced;
        }
        if entry.name == "node_modules" {
            route |= Route::Vendored;
        }
        let real = if entry.file_type.is_symlink() {
            route |= Route::LinkedFolder;
            file::resolve(&path)
        } else {
            self.real.join(&entry.name)
        };
        Folder {
            path,
            real,
            depth: self.depth + 1,
            route,
            parent: Some(self),
        }
    }

    /// Whether a link to `target` would lead the walk back to this folder, or to one that it came through.
    fn would_loop(&self, target: &Path) -> bool {
        self.real.starts_with(target) || self.parent.is_some_and(|parent| parent.would_loop(target))
    }
}

pub struct Walker<'a> {
    pub kind: Kind,
    /// How many folders may lie between the root and a file.
    pub max_depth: u8,
    /// Whether to look for skills inside skills.
    pub enters_skills: bool,
    pub loose_files: LooseFiles,
    pub known: &'a KnownFiles<'a>,
    /// Every root's path. A dot-folder that is a root of its own is left to that root.
    pub all_roots: &'a [&'a Path],
}

impl Walker<'_> {
    /// Finds everything at and below one entry of the root.
    pub fn walk_root_entry(&self, root: &Folder, entry: &FolderEntry, found: &mut WalkResult) {
        let folders_before = found.folders.len();
        let folder_limit = folders_before + FOLDER_LIMIT;
        self.walk_entry(root, entry, found, folder_limit);

        if found.folders.len() >= folder_limit {
            // Only the entry's own folder is kept, so that thousands of others are not watched.
            found.folders.truncate(folders_before + 1);
            let problem = Problem::new(
                Code::RootTooLarge,
                "the search for skills stopped after 2,000 folders without one",
            );
            found
                .problems
                .push(problem.in_file(root.path.join(&entry.name)));
        }
    }

    /// Reads a skill's file whose path is known, and has no link among its folders.
    pub fn place_of(&self, skill_file: &Path) -> Option<Place> {
        let path = file::parent(skill_file);
        let folder = Folder {
            path: path.to_owned(),
            real: path.to_owned(),
            depth: 1,
            route: EnumSet::empty(),
            parent: None,
        };
        self.place(&folder, skill_file.file_name()?)
    }

    /// Reads a file that an agent's settings name by itself.
    pub fn lone_place(&self, path: &Path) -> Option<Place> {
        let mut folder = Folder::root(file::parent(path));
        folder.route.clear();
        self.loose_place(&folder, path.file_name()?)
    }

    /// Reads a Markdown file of any name, if it has a description.
    fn loose_place(&self, folder: &Folder, name: &OsStr) -> Option<Place> {
        let mut place = self.place(folder, name)?;
        let lacking = FileTrait::Unreadable | FileTrait::NoFrontmatter | FileTrait::NoDescription;
        place.route |= Route::OtherCase;
        place
            .file
            .header
            .traits
            .is_disjoint(lacking)
            .then_some(place)
    }

    fn walk_entry(
        &self,
        folder: &Folder,
        entry: &FolderEntry,
        found: &mut WalkResult,
        folder_limit: usize,
    ) {
        let path = folder.path.join(&entry.name);
        let is_link = entry.file_type.is_symlink();
        let is_folder = entry.file_type.is_dir() || (is_link && path.is_dir());
        let is_markdown = !is_folder && path.extension().is_some_and(|ending| ending == "md");
        let may_be_loose = self.loose_files.count_at(folder.depth)
            && !folder.route.contains(Route::InsideSkill)
            && !is_dotted(&entry.name);
        if (is_markdown && self.kind == Kind::Command) || is_skill_file(&path) {
            found.places.extend(self.place(folder, &entry.name));
        } else if is_markdown && may_be_loose {
            found.places.extend(self.loose_place(folder, &entry.name));
        } else if is_folder {
            if found.folders.len() < folder_limit && self.may_enter(folder, entry, &path) {
                self.walk_folder(folder, entry, path, found, folder_limit);
            }
        } else if is_link
            && !path.exists()
            && path.extension().is_none()
            && !folder.route.contains(Route::InsideSkill)
        {
            // It looks like a link to a skill's folder, so it is listed as a broken skill.
            let real = folder.real.join(&entry.name).join(SKILL_FILE);
            found.places.push(Place {
                path: path.join(SKILL_FILE).into(),
                file: Arc::new(broken_link(&path, real.into(), Kind::Skill)),
                depth: folder.depth + 1,
                route: folder.route | Route::LinkedFolder,
            });
        }
    }

    fn may_enter(&self, parent: &Folder, entry: &FolderEntry, path: &Path) -> bool {
        let is_left_out = is_dotted(&entry.name)
            && (entry.name == ".git" || entry.name == STAGING || self.all_roots.contains(&path));
        parent.depth < self.max_depth && !is_left_out
    }

    fn walk_folder(
        &self,
        parent: &Folder,
        entry: &FolderEntry,
        path: PathBuf,
        found: &mut WalkResult,
        folder_limit: usize,
    ) {
        let mut folder = parent.child(entry, path);

        // Nearly every folder is a skill, so trying the file first saves listing the folder.
        let skill = self.place(&folder, SKILL_FILE.as_ref());
        let mut is_skill = skill.is_some();
        found.places.extend(skill);
        if is_skill && !(self.enters_skills && self.kind == Kind::Skill) {
            return;
        }
        if entry.file_type.is_symlink() && parent.would_loop(&folder.real) {
            return;
        }

        let mut entries = folder.entries(found);
        if !is_skill
            && let Some(differently_cased) = entries
                .iter()
                .find(|entry| is_skill_file(entry.name.as_ref()))
            && let Some(place) = self.place(&folder, &differently_cased.name)
        {
            found.places.push(place);
            is_skill = true;
        }
        if is_skill {
            folder.route |= Route::InsideSkill;
            if !self.enters_skills {
                return;
            }
            entries.retain(|entry| !is_skill_file(entry.name.as_ref()));
        } else {
            found.folders.push(folder.real.clone());
        }
        for entry in &entries {
            self.walk_entry(&folder, entry, found, folder_limit);
        }
    }

    /// Reads the file of this name in a folder, if there is one.
    fn place(&self, folder: &Folder, name: &OsStr) -> Option<Place> {
        let path: Arc<Path> = folder.path.join(name).into();
        let kind = if is_skill_file(&path) {
            Kind::Skill
        } else {
            Kind::Command
        };
        let depth = folder.depth;
        let mut route = folder.route;
        let mut real = if folder.real.as_os_str() == folder.path.as_os_str() {
            path.clone()
        } else {
            folder.real.join(name).into()
        };

        // With NOFOLLOW, opening a link fails, so an ordinary file needs no second system call to tell it from one.
        let mut opened = file::open(&path, OFlags::NOFOLLOW);
        if let Err(cause) = &opened {
            if file::is_absent(cause) {
                return None;
            }
            if path.is_symlink() {
                if !path.exists() {
                    let file = Arc::new(broken_link(&path, real, kind));
                    return Some(Place {
                        path,
                        file,
                        depth,
                        route,
                    });
                }
                route |= Route::LinkedFile;
                real = file::resolve(&path).into();
                opened = file::open(&real, OFlags::empty());
            }
        }

        if kind == Kind::Skill && depth == 0 {
            route |= Route::InRoot;
        }
        if name == SKILL_FILE && depth == 0 {
            route -= Route::UnderRootSkill;
        }
        if kind == Kind::Skill && name != SKILL_FILE {
            route |= Route::OtherCase;
        }

        let stamp = opened
            .as_ref()
            .ok()
            .map(|(_, metadata)| Stamp::from(metadata));
        let file = match self.known.get(real.as_os_str()) {
            Some(known) if stamp.is_some() && known.stamp == stamp && known.kind == kind => {
                Arc::clone(known)
            }
            _ => Arc::new(SkillFile::from_opened(real, kind, opened)),
        };
        Some(Place {
            path,
            file,
            depth,
            route,
        })
    }
}

fn is_dotted(name: &OsStr) -> bool {
    name.as_encoded_bytes().starts_with(b".")
}

/// Stands in for the file behind a link that leads nowhere.
fn broken_link(link: &Path, real: Arc<Path>, kind: Kind) -> SkillFile {
    let target = link.read_link().unwrap_or_default();
    let message = format!(
        "the link leads to {}, which does not exist",
        target.display()
    );
    SkillFile::unreadable(real, kind, Problem::new(Code::BrokenLink, message))
}
