//! The files that come with a skill.

use std::{
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
};

use walkdir::{DirEntry, WalkDir};

use crate::core::files::{OWNER_MAY_EXECUTE, Reading};

/// The most files that a list holds. A skill whose folder is a whole repository can have thousands.
pub const LIST_LIMIT: usize = 2000;

/// The most files and folders that are looked at for one list.
const WALK_LIMIT: usize = 2 * LIST_LIMIT;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Resource {
    /// The path from the skill's folder.
    pub path: PathBuf,
    /// The size in bytes.
    pub size: u64,
    pub executable: bool,
    /// Where it leads, if it is a link.
    pub link: Option<PathBuf>,
}

/// What a skill's folder holds, or the file alone where it has no folder of its own.
pub fn of(file: &Path, folder: Option<&Path>) -> Vec<Resource> {
    match folder {
        Some(folder) => list(folder),
        None => vec![Resource {
            path: file.file_name().unwrap_or_default().into(),
            size: file.metadata().map_or(0, |metadata| metadata.len()),
            executable: false,
            link: file.read_link().ok(),
        }],
    }
}

/// Lists the files under a folder: its own before those of its subfolders, each by name. Links are
/// listed and not followed.
pub fn list(folder: &Path) -> Vec<Resource> {
    let walk = WalkDir::new(folder)
        .min_depth(1)
        .sort_by_key(|entry| (entry.file_type().is_dir(), entry.file_name().to_owned()))
        .into_iter()
        .filter_entry(|entry| Reading::AllButGit.takes(entry.file_name()));
    let entries = walk.flatten().take(WALK_LIMIT);
    entries
        .filter_map(|entry| describe(&entry, folder))
        .take(LIST_LIMIT)
        .collect()
}

/// Describes a file or a link. Gives `None` for a folder, and for an entry that cannot be examined.
fn describe(entry: &DirEntry, folder: &Path) -> Option<Resource> {
    let metadata = entry.metadata().ok()?;
    if metadata.is_dir() {
        return None;
    }

    let link = if metadata.is_symlink() {
        entry.path().read_link().ok()
    } else {
        None
    };
    Some(Resource {
        path: entry.path().strip_prefix(folder).ok()?.to_owned(),
        size: metadata.len(),
        executable: metadata.is_file() && metadata.mode() & OWNER_MAY_EXECUTE != 0,
        link,
    })
}
