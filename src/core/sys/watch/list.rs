//! The files and folders whose changes matter.

use std::path::{Path, PathBuf};

use foldhash::HashSet;

use crate::core::sys::file;

/// The files and folders to watch. None of them has to exist yet.
#[derive(Debug, Default, PartialEq)]
pub struct WatchList {
    /// The folders in which any change to a direct child counts.
    pub(super) folders: HashSet<PathBuf>,
    /// The paths that count by themselves, without their neighbours.
    pub(super) paths: HashSet<PathBuf>,
}

impl WatchList {
    /// Adds what is directly inside a folder that is known to exist, by its resolved path.
    pub fn add_existing_folder(&mut self, folder: &Path) {
        self.folders.insert(folder.to_owned());
    }

    /// Adds a folder that may not exist, the way to it, and what is directly inside it.
    pub fn add_folder(&mut self, folder: &Path) {
        self.add_path(folder);
        if folder.is_dir() {
            self.folders.insert(file::resolve(folder));
        }
    }

    /// Adds a path, what it links to, and each folder on the way, since any of them may appear, go or be replaced.
    pub fn add_path(&mut self, path: &Path) {
        let real = file::resolve(path);
        for step in path.ancestors().chain(real.ancestors()) {
            if let Some(folder) = step.parent()
                && let Some(name) = step.file_name()
                && !self.paths.contains(step)
            {
                self.paths.insert(file::resolve(folder).join(name));
            }
        }
    }

    /// Whether a change at this path counts.
    pub fn covers(&self, changed: &Path) -> bool {
        self.paths.contains(changed)
            || self.folders.contains(changed)
            || self.folders.contains(file::parent(changed))
    }

    /// The folders in which a change to one of the single paths shows.
    pub(super) fn parents_of_paths(&self) -> HashSet<&Path> {
        self.paths.iter().map(|path| file::parent(path)).collect()
    }
}
