//! Tells when the files that matter change.
//!
//! Known folders are watched one by one, never recursively: a skill may link to a huge tree, and a watch on a
//! file goes silent when an editor saves by renaming.

use std::path::{Path, PathBuf};

use foldhash::HashSet;
use notify::{Config, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher as _};

use super::file;

/// The files and folders to watch. None of them has to exist yet.
#[derive(Debug, Default)]
pub struct WatchList {
    /// The folders in which any change to a direct child counts.
    folders: HashSet<PathBuf>,
    /// The paths that count by themselves, without their neighbours.
    paths: HashSet<PathBuf>,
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
    fn parents_of_paths(&self) -> HashSet<&Path> {
        self.paths.iter().map(|path| file::parent(path)).collect()
    }
}

/// What a watcher tells its listener.
pub enum Notice {
    /// These paths have changed. Some may be neighbours that the watch list does not cover.
    Changed(Vec<PathBuf>),
    /// Events were lost, so anything may have changed.
    Overflow,
}

/// Keeps the system's watches in step with a [`WatchList`].
pub struct Watcher {
    /// The system's watcher, or `None` once the system has refused a watch.
    native: Option<RecommendedWatcher>,
    /// The folders that have a watch.
    watched: HashSet<PathBuf>,
}

impl Watcher {
    /// Makes a watcher that watches nothing yet. It calls the listener from another thread.
    pub fn new(listener: impl Fn(Notice) + Send + 'static) -> Self {
        let handler = move |event: notify::Result<notify::Event>| match event {
            Ok(event) if !event.need_rescan() => listener(Notice::Changed(event.paths)),
            _ => listener(Notice::Overflow),
        };
        // With the default mask our own reads are events, and each reload would cause the next.
        let config = Config::default().with_event_kinds(EventKindMask::CORE);
        Self {
            native: RecommendedWatcher::new(handler, config).ok(),
            watched: HashSet::default(),
        }
    }

    /// Whether changes are reported. If not, the system's watches are used up or missing, and the caller has to poll.
    pub fn is_live(&self) -> bool {
        self.native.is_some()
    }

    /// Drops the watches at and below changed paths, for `follow` to set anew.
    /// A watch follows the folder and not its name.
    pub fn forget(&mut self, changed: &HashSet<PathBuf>) {
        let Some(native) = &mut self.native else {
            return;
        };
        if !changed.iter().any(|path| self.watched.contains(path)) {
            return;
        }

        let stale = self
            .watched
            .extract_if(|folder| folder.ancestors().any(|step| changed.contains(step)));
        for folder in stale {
            native.unwatch(&folder).ok();
        }
    }

    /// Watches the folders that the list needs, and no others.
    /// Says whether a watch was added, since what changed there before has gone unseen.
    pub fn follow(&mut self, watch_list: &WatchList) -> bool {
        let Some(native) = &mut self.native else {
            return false;
        };
        let parents = watch_list.parents_of_paths();
        let folders = &watch_list.folders;

        let unneeded = self
            .watched
            .extract_if(|folder| !folders.contains(folder) && !parents.contains(folder.as_path()));
        for folder in unneeded {
            native.unwatch(&folder).ok();
        }

        let needed = parents
            .into_iter()
            .chain(folders.iter().map(PathBuf::as_path));
        let mut added = false;
        for folder in needed {
            if self.watched.contains(folder) || !folder.is_dir() {
                continue;
            }
            match native.watch(folder, RecursiveMode::NonRecursive) {
                Ok(()) => {
                    self.watched.insert(folder.to_owned());
                    added = true;
                }
                Err(error) if matches!(error.kind, notify::ErrorKind::MaxFilesWatch) => {
                    // Hand them all back: other programs need watches too.
                    self.native = None;
                    self.watched = HashSet::default();
                    return true;
                }
                // It has just gone, or may not be read. Its parent's watch tells when that changes.
                Err(_) => {}
            }
        }
        added
    }
}
