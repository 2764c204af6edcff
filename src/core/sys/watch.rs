//! Tells when the files that matter change.
//!
//! Known folders are watched one by one, never recursively: a skill may link to a huge tree, and a watch on a
//! file goes silent when an editor saves by renaming.

use std::path::{Path, PathBuf};

use foldhash::HashSet;
use notify::{Config, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher as _};

use super::file;

/// What to watch. None of it has to exist yet.
#[derive(Debug, Default)]
pub struct WatchList {
    /// Any change directly inside these counts.
    folders: HashSet<PathBuf>,
    /// Only these exact paths count, not their neighbours.
    paths: HashSet<PathBuf>,
}

impl WatchList {
    /// A folder that is known to exist, by its resolved path.
    pub fn existing_folder(&mut self, folder: &Path) {
        self.folders.insert(folder.to_owned());
    }

    pub fn folder(&mut self, folder: &Path) {
        self.path(folder);
        if folder.is_dir() {
            self.folders.insert(file::resolve(folder));
        }
    }

    /// A path, what it links to, and each folder on the way, since any of them may appear, go or be replaced.
    pub fn path(&mut self, path: &Path) {
        for step in path.ancestors().chain(file::resolve(path).ancestors()) {
            let (Some(folder), Some(name)) = (step.parent(), step.file_name()) else {
                continue;
            };
            if !self.paths.contains(step) {
                self.paths.insert(file::resolve(folder).join(name));
            }
        }
    }

    pub fn covers(&self, changed: &Path) -> bool {
        self.paths.contains(changed)
            || self.folders.contains(changed)
            || self.folders.contains(file::parent(changed))
    }
}

pub enum Notice {
    Changed(Vec<PathBuf>),
    /// Events were lost, so anything may have changed.
    Overflow,
}

pub struct Watcher {
    /// `None` once the system has refused a watch.
    native: Option<RecommendedWatcher>,
    watched: HashSet<PathBuf>,
}

impl Watcher {
    pub fn new(listener: impl Fn(Notice) + Send + 'static) -> Self {
        let handler = move |event: notify::Result<notify::Event>| match event {
            Ok(event) if !event.need_rescan() => listener(Notice::Changed(event.paths)),
            _ => listener(Notice::Overflow),
        };
        // With the default mask our own reads are events, and each reload would cause the next.
        let native = RecommendedWatcher::new(
            handler,
            Config::default().with_event_kinds(EventKindMask::CORE),
        )
        .ok();
        Self {
            native,
            watched: HashSet::default(),
        }
    }

    /// False where the caller has to poll, because the system's watches are used up or missing.
    pub fn is_live(&self) -> bool {
        self.native.is_some()
    }

    /// A watch follows the folder and not its name, so those at and below a changed path are set anew.
    pub fn forget(&mut self, changed: &HashSet<PathBuf>) {
        let Some(native) = &mut self.native else {
            return;
        };
        if changed.iter().any(|path| self.watched.contains(path)) {
            for folder in self
                .watched
                .extract_if(|folder| folder.ancestors().any(|step| changed.contains(step)))
            {
                native.unwatch(&folder).ok();
            }
        }
    }

    /// Says whether a watch was added; what changed there before now has gone unseen.
    pub fn follow(&mut self, watch_list: &WatchList) -> bool {
        let Some(native) = &mut self.native else {
            return false;
        };
        let parents: HashSet<&Path> = watch_list
            .paths
            .iter()
            .map(|path| file::parent(path))
            .collect();
        for folder in self.watched.extract_if(|folder| {
            !watch_list.folders.contains(folder) && !parents.contains(folder.as_path())
        }) {
            native.unwatch(&folder).ok();
        }
        let mut added = false;
        for folder in parents
            .into_iter()
            .chain(watch_list.folders.iter().map(PathBuf::as_path))
        {
            if self.watched.contains(folder) || !folder.is_dir() {
                continue;
            }
            match native.watch(folder, RecursiveMode::NonRecursive) {
                Ok(()) => added |= self.watched.insert(folder.to_owned()),
                Err(error) if matches!(error.kind, notify::ErrorKind::MaxFilesWatch) => {
                    // Hand them all back: other programs need watches too.
                    (self.native, self.watched) = (None, HashSet::default());
                    return true;
                }
                // It has just gone, or may not be read. Its parent's watch tells when that changes.
                Err(_) => {}
            }
        }
        added
    }
}
