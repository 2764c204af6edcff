//! The files that come with a skill.

use std::{
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
};

/// A skill whose folder is a whole repository can hold thousands; a list stops here.
pub const LIST_LIMIT: usize = 2000;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Resource {
    /// From the skill's folder.
    pub path: PathBuf,
    pub size: u64,
    pub executable: bool,
    pub link: Option<PathBuf>,
}

/// What a skill's folder holds, or the file alone where it has no folder of its own.
pub fn of(file: &Path, folder: Option<&Path>) -> Vec<Resource> {
    let alone = || Resource {
        path: file.file_name().unwrap_or_default().into(),
        size: file.metadata().map_or(0, |meta| meta.len()),
        executable: false,
        link: file.read_link().ok(),
    };
    folder.map_or_else(|| vec![alone()], list)
}

/// Files before folders, each by name. Links are listed and not followed.
pub fn list(folder: &Path) -> Vec<Resource> {
    let walk = walkdir::WalkDir::new(folder)
        .min_depth(1)
        .sort_by_key(|entry| (entry.file_type().is_dir(), entry.file_name().to_owned()));
    let entries = walk
        .into_iter()
        .filter_entry(|entry| entry.file_name() != ".git")
        .flatten()
        .take(2 * LIST_LIMIT);
    let describe = |entry: walkdir::DirEntry| {
        let meta = entry.metadata().ok().filter(|meta| !meta.is_dir())?;
        Some(Resource {
            path: entry.path().strip_prefix(folder).ok()?.to_owned(),
            size: meta.len(),
            executable: meta.is_file() && meta.mode() & 0o100 != 0,
            link: meta
                .is_symlink()
                .then(|| entry.path().read_link().ok())
                .flatten(),
        })
    };
    entries.filter_map(describe).take(LIST_LIMIT).collect()
}
