//! Watching on Linux, where each folder has a watch of its own.
//!
//! None is recursive, since a skill may link to a huge tree. None is on a file, since that goes silent when an
//! editor saves by renaming.

use std::path::PathBuf;

use foldhash::HashSet;
use notify::{RecommendedWatcher, RecursiveMode, Watcher as _};

use super::{OutOfWatches, WatchList, Watches};

pub struct FolderWatches {
    native: RecommendedWatcher,
    watched: HashSet<PathBuf>,
}

impl FolderWatches {
    pub fn new(native: RecommendedWatcher) -> Self {
        Self {
            native,
            watched: HashSet::default(),
        }
    }
}

impl Watches for FolderWatches {
    fn follow(&mut self, watch_list: &WatchList) -> Result<bool, OutOfWatches> {
        let parents = watch_list.parents_of_paths();
        let folders = &watch_list.folders;
        let unneeded = self
            .watched
            .extract_if(|folder| !folders.contains(folder) && !parents.contains(folder.as_path()));
        for folder in unneeded {
            self.native.unwatch(&folder).ok();
        }

        let needed = parents
            .into_iter()
            .chain(folders.iter().map(PathBuf::as_path));
        let mut has_added = false;
        for folder in needed {
            if self.watched.contains(folder) || !folder.is_dir() {
                continue;
            }
            match self.native.watch(folder, RecursiveMode::NonRecursive) {
                Ok(()) => {
                    self.watched.insert(folder.to_owned());
                    has_added = true;
                }
                Err(error) if matches!(error.kind, notify::ErrorKind::MaxFilesWatch) => {
                    return Err(OutOfWatches);
                }
                // The folder has just been deleted, or is unreadable. Its parent's watch reports when that changes.
                Err(_) => {}
            }
        }
        Ok(has_added)
    }

    /// A watch follows the folder and not its name, so those at and below a changed path are dropped.
    fn forget(&mut self, changed: &HashSet<PathBuf>) {
        if !changed.iter().any(|path| self.watched.contains(path)) {
            return;
        }
        let stale = self
            .watched
            .extract_if(|folder| folder.ancestors().any(|step| changed.contains(step)));
        for folder in stale {
            self.native.unwatch(&folder).ok();
        }
    }
}
