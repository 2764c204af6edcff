//! Looking on a timer at the few paths that no watch covers.

use std::{
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
    sync::{Arc, Mutex, PoisonError},
    thread,
    time::Duration,
};

use foldhash::{HashMap, HashSet};

use super::{Listener, Notice, WatchList};
use crate::core::sys::{file, file::Stamp};

const INTERVAL: Duration = Duration::from_millis(500);

/// The paths that no watch covers. A thread polls them until this is dropped.
pub struct PolledPaths(Arc<Mutex<Seen>>);

impl PolledPaths {
    pub fn start(listener: Listener) -> Self {
        let seen = Arc::new(Mutex::new(Seen::default()));
        let shared = Arc::downgrade(&seen);
        thread::spawn(move || {
            while let Some(seen) = shared.upgrade() {
                let changed = seen
                    .lock()
                    .unwrap_or_else(PoisonError::into_inner)
                    .changes();
                if !changed.is_empty() {
                    listener(Notice::Changed(changed));
                }
                thread::sleep(INTERVAL);
            }
        });
        Self(seen)
    }

    /// Looks at this list from now on. Says whether it differs from the last.
    pub fn follow(&self, watch_list: WatchList) -> bool {
        let mut seen = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let differs = seen.watch_list != watch_list;
        if differs {
            *seen = Seen::new(watch_list);
        }
        differs
    }
}

/// What was at a path.
#[derive(PartialEq)]
enum Look {
    /// A folder counts as changed only once another has taken its place.
    Folder {
        inode: u64,
    },
    File(Stamp),
}

impl Look {
    fn at(path: &Path) -> Option<Self> {
        let metadata = path.symlink_metadata().ok()?;
        if metadata.is_dir() {
            let inode = metadata.ino();
            Some(Self::Folder { inode })
        } else {
            Some(Self::File(Stamp::from(&metadata)))
        }
    }
}

/// A list, and what was last seen of it.
#[derive(Default)]
struct Seen {
    watch_list: WatchList,
    looks: HashMap<PathBuf, Look>,
}

impl Seen {
    fn new(watch_list: WatchList) -> Self {
        let mut paths: Vec<_> = watch_list.paths.iter().cloned().collect();
        for folder in &watch_list.folders {
            paths.extend(file::children(folder));
        }
        let mut looks = HashMap::default();
        for path in paths {
            if let Some(look) = Look::at(&path) {
                looks.insert(path, look);
            }
        }
        Self { watch_list, looks }
    }

    /// Looks again, and gives the paths that have appeared, gone or changed.
    fn changes(&mut self) -> Vec<PathBuf> {
        let before = std::mem::take(self);
        *self = Self::new(before.watch_list);
        let paths: HashSet<_> = before.looks.keys().chain(self.looks.keys()).collect();
        paths
            .into_iter()
            .filter(|path| before.looks.get(*path) != self.looks.get(*path))
            .cloned()
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn a_listed_file_counts_and_its_neighbours_do_not() {
        let folder = tempfile::tempdir().unwrap();
        let top = file::resolve(folder.path());
        let settings = top.join("settings.json");
        let mut watch_list = WatchList::default();
        watch_list.add_path(&settings);
        let mut seen = Seen::new(watch_list);

        fs::write(top.join("history"), "x").unwrap();
        assert!(seen.changes().is_empty());
        for text in ["{}", "{ }"] {
            fs::write(&settings, text).unwrap();
            assert_eq!(seen.changes(), [settings.as_path()]);
        }
        fs::remove_file(&settings).unwrap();
        assert_eq!(seen.changes(), [settings]);
    }
}
