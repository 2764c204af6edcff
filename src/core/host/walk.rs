//! Finding the skill files below one entry of a root.

use std::{
    ffi::{OsStr, OsString},
    fs::{self, FileType},
    path::{Path, PathBuf},
    sync::Arc,
};

use enumset::EnumSet;
use foldhash::HashMap;
use rustix::fs::OFlags;

use super::rules::Route;
use crate::core::{
    change::STAGING,
    skill::{
        file::{SKILL_FILE, SkillFile, is_skill_file},
        header::Kind,
        problem::{Code, FileProblem, Problem},
    },
    sys::file::{self, Stamp},
};

/// A link to a home folder or a checkout must not stall the scan.
const FOLDER_LIMIT: usize = 2000;

/// One way to reach a file from a root.
#[derive(Debug, Clone)]
pub struct Place {
    pub path: Arc<Path>,
    pub file: Arc<SkillFile>,
    /// How many folders lie between the root and the file.
    pub depth: u8,
    pub route: EnumSet<Route>,
}

#[derive(Default)]
pub struct Found {
    pub places: Vec<Place>,
    /// Folders that hold no skill, but might come to.
    pub folders: Vec<PathBuf>,
    pub problems: Vec<FileProblem>,
}

impl Found {
    pub fn append(&mut self, mut other: Self) {
        self.places.append(&mut other.places);
        self.folders.append(&mut other.folders);
        self.problems.append(&mut other.problems);
    }
}

/// The files of an earlier scan, by real path.
pub type Known<'a> = HashMap<&'a OsStr, &'a Arc<SkillFile>>;

pub struct Walker<'a> {
    pub kind: Kind,
    pub depth: u8,
    /// Whether to look for skills inside skills.
    pub nested: bool,
    pub known: &'a Known<'a>,
    /// A dot-folder that is a root of its own is left to that root.
    pub other_roots: &'a [&'a Path],
}

/// A folder, as it was reached and as it really is.
pub struct Folder<'a> {
    path: PathBuf,
    real: PathBuf,
    depth: u8,
    route: EnumSet<Route>,
    parent: Option<&'a Folder<'a>>,
}

pub type Entry = (OsString, FileType);

impl Folder<'_> {
    pub fn root(path: &Path) -> Self {
        Self {
            path: path.to_owned(),
            real: file::resolve(path),
            depth: 0,
            route: EnumSet::empty(),
            parent: None,
        }
    }

    pub fn entries(&self, found: &mut Found) -> Vec<Entry> {
        let listed = fs::read_dir(&self.path).inspect_err(|cause| {
            if !file::is_absent(cause) {
                found.problems.push(
                    Problem::new(
                        Code::Unreadable,
                        format!("the folder cannot be read: {cause}"),
                    )
                    .in_file(&self.path),
                );
            }
        });
        let mut entries: Vec<_> = listed
            .into_iter()
            .flatten()
            .flatten()
            .filter_map(|entry| Some((entry.file_name(), entry.file_type().ok()?)))
            .collect();
        entries.sort_unstable_by(|a, b| a.0.cmp(&b.0));
        entries
    }

    fn leads_back(&self, real: &Path) -> bool {
        self.real.starts_with(real) || self.parent.is_some_and(|parent| parent.leads_back(real))
    }
}

impl Walker<'_> {
    /// Everything at and below one entry of a root.
    pub fn top_entry(&self, root: &Folder, entry: &Entry, found: &mut Found) {
        let before = found.folders.len();
        self.entry(root, entry, found, before + FOLDER_LIMIT);
        if found.folders.len() >= before + FOLDER_LIMIT {
            found.folders.truncate(before + 1);
            let problem = Problem::new(
                Code::RootTooLarge,
                "the search for skills stopped after 2,000 folders without one",
            );
            found
                .problems
                .push(problem.in_file(root.path.join(&entry.0)));
        }
    }

    /// A plugin's manifest may name a single command file as a root.
    pub fn lone_file(&self, path: &Path) -> Place {
        Place {
            path: path.into(),
            file: Arc::new(SkillFile::load(path, self.kind)),
            depth: 0,
            route: EnumSet::empty(),
        }
    }

    fn entry(&self, folder: &Folder, (name, file_type): &Entry, found: &mut Found, limit: usize) {
        let path = folder.path.join(name);
        let is_command =
            self.kind == Kind::Command && path.extension().is_some_and(|ending| ending == "md");
        let is_folder = file_type.is_dir() || file_type.is_symlink() && path.is_dir();
        if is_skill_file(&path) || is_command && !is_folder {
            found.places.extend(self.place(folder, name));
        } else if is_folder {
            self.enter(folder, name, file_type.is_symlink(), found, limit);
        } else if file_type.is_symlink()
            && !path.exists()
            && path.extension().is_none()
            && !folder.route.contains(Route::InsideSkill)
        {
            let real = folder.real.join(name).join(SKILL_FILE);
            let file = Arc::new(broken_link(&path, real.into(), Kind::Skill));
            found.places.push(Place {
                path: path.join(SKILL_FILE).into(),
                file,
                depth: folder.depth + 1,
                route: folder.route | Route::LinkedFolder,
            });
        }
    }

    fn enter(&self, parent: &Folder, name: &OsStr, is_link: bool, found: &mut Found, limit: usize) {
        let path = parent.path.join(name);
        let is_dotted = name.as_encoded_bytes().starts_with(b".");
        if parent.depth >= self.depth
            || found.folders.len() >= limit
            || is_dotted
                && (name == ".git" || name == STAGING || self.other_roots.contains(&&*path))
        {
            return;
        }
        let real = if is_link {
            file::resolve(&path)
        } else {
            parent.real.join(name)
        };
        let traits = [
            (Route::DotFolder, is_dotted),
            (Route::LinkedFolder, is_link),
            (Route::Synced, parent.depth == 0 && name == "synced"),
        ];
        let route = parent.route
            | traits
                .into_iter()
                .filter_map(|(route, applies)| applies.then_some(route))
                .collect::<EnumSet<_>>();
        let mut folder = Folder {
            path,
            real,
            depth: parent.depth + 1,
            route,
            parent: Some(parent),
        };
        // Nearly every folder is a skill, so trying the file saves listing the folder.
        let skill = self.place(&folder, SKILL_FILE.as_ref());
        let is_skill = skill.is_some();
        found.places.extend(skill);
        if is_skill && !(self.nested && self.kind == Kind::Skill)
            || is_link && parent.leads_back(&folder.real)
        {
            return;
        }
        let mut entries = folder.entries(found);
        let misnamed = entries
            .iter()
            .find(|(name, _)| !is_skill && is_skill_file(name.as_ref()))
            .and_then(|(name, _)| self.place(&folder, name));
        if is_skill || misnamed.is_some() {
            folder.route |= Route::InsideSkill;
            entries.retain(|(name, _)| self.nested && !is_skill_file(name.as_ref()));
            found.places.extend(misnamed);
        } else {
            found.folders.push(folder.real.clone());
        }
        for entry in &entries {
            self.entry(&folder, entry, found, limit);
        }
    }

    /// `None` where the folder has no such file.
    fn place(&self, folder: &Folder, name: &OsStr) -> Option<Place> {
        let path: Arc<Path> = folder.path.join(name).into();
        let kind = if is_skill_file(&path) {
            Kind::Skill
        } else {
            Kind::Command
        };
        let mut real = if folder.real.as_os_str() == folder.path.as_os_str() {
            path.clone()
        } else {
            folder.real.join(name).into()
        };
        let mut route = folder.route;
        // Refusing to follow tells links apart at no cost, and only they need resolving.
        let mut opened = file::open(&path, OFlags::NOFOLLOW);
        match &opened {
            Err(cause) if file::is_absent(cause) => return None,
            Err(_) if path.is_symlink() && !path.exists() => {
                return Some(Place {
                    file: Arc::new(broken_link(&path, real, kind)),
                    path,
                    depth: folder.depth,
                    route,
                });
            }
            Err(_) if path.is_symlink() => {
                route |= Route::LinkedFile;
                real = file::resolve(&path).into();
                opened = file::open(&real, OFlags::empty());
            }
            _ => {}
        }
        if kind == Kind::Skill && folder.depth == 0 {
            route |= Route::InRoot;
        }
        if kind == Kind::Skill && name != SKILL_FILE {
            route |= Route::OtherCase;
        }
        let stamp = opened.as_ref().ok().map(|(_, meta)| Stamp::from(meta));
        let unchanged = self
            .known
            .get(real.as_os_str())
            .filter(|known| known.stamp.is_some() && known.stamp == stamp && known.kind == kind);
        let file = unchanged.map_or_else(
            || Arc::new(SkillFile::from_opened(real, kind, opened)),
            |known| Arc::clone(known),
        );
        Some(Place {
            path,
            file,
            depth: folder.depth,
            route,
        })
    }
}

fn broken_link(link: &Path, real: Arc<Path>, kind: Kind) -> SkillFile {
    let target = link.read_link().unwrap_or_default();
    SkillFile::unreadable(
        real,
        kind,
        Problem::new(
            Code::BrokenLink,
            format!(
                "the link leads to {}, which does not exist",
                target.display()
            ),
        ),
    )
}
