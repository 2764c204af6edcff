//! Tells when the files that matter change.

mod folders;
mod list;
pub mod polled;
mod silent;
mod trees;

use std::{path::PathBuf, sync::Arc};

use foldhash::HashSet;
use notify::{Config, EventKindMask, RecommendedWatcher, Watcher as _};

pub use self::list::WatchList;
use self::{folders::FolderWatches, trees::TreeWatches};

pub enum Notice {
    /// These paths have changed. Some may be neighbours that the watch list does not cover.
    Changed(Vec<PathBuf>),
    /// Events were lost, so anything may have changed.
    Overflow,
}

type Listener = Arc<dyn Fn(Notice) + Send + Sync>;

struct OutOfWatches;

/// A way to cover a list with the system's watches: one for each folder, or a few for whole trees.
trait Watches: Send {
    /// Watches what the list needs, and no more. Says whether a watch was added.
    fn follow(&mut self, watch_list: &WatchList) -> Result<bool, OutOfWatches>;

    /// Drops the watches that these changes may have made stale, for `follow` to set anew.
    fn forget(&mut self, _changed: &HashSet<PathBuf>) {}
}

/// Keeps the system's watches in step with a [`WatchList`].
pub struct Watcher {
    /// It is `None` once the system has refused a watch.
    watches: Option<Box<dyn Watches>>,
    /// Whether some of what is watched lies on a file system that reports no changes.
    has_silent_folder: bool,
}

impl Watcher {
    /// Makes a watcher that watches nothing yet. It calls the listener from other threads.
    pub fn new(listener: impl Fn(Notice) + Send + Sync + 'static) -> Self {
        let listener: Listener = Arc::new(listener);
        let watches = native_watcher(listener.clone()).map(|native| -> Box<dyn Watches> {
            if cfg!(target_os = "macos") {
                Box::new(TreeWatches::new(native, listener))
            } else {
                Box::new(FolderWatches::new(native))
            }
        });
        Self {
            watches,
            has_silent_folder: false,
        }
    }

    /// Whether every change is reported. If not, the caller has to poll.
    pub fn is_live(&self) -> bool {
        self.watches.is_some() && !self.has_silent_folder
    }

    /// Takes note of the changes that the next scan is for.
    pub fn forget(&mut self, changed: &HashSet<PathBuf>) {
        if let Some(watches) = &mut self.watches {
            watches.forget(changed);
        }
    }

    /// Watches what the list needs, and no more. Says whether a watch was added, since earlier changes there were
    /// missed.
    pub fn follow(&mut self, watch_list: &WatchList) -> bool {
        let Some(watches) = &mut self.watches else {
            return false;
        };
        match watches.follow(watch_list) {
            Ok(false) => false,
            Ok(true) => {
                let mut folders = watch_list.parents_of_paths();
                folders.extend(watch_list.folders.iter().map(PathBuf::as_path));
                self.has_silent_folder = folders.into_iter().any(silent::is_silent);
                true
            }
            Err(OutOfWatches) => {
                // All watches are released, since other programs need watches too.
                self.watches = None;
                true
            }
        }
    }
}

fn native_watcher(listener: Listener) -> Option<RecommendedWatcher> {
    let handler = move |event: notify::Result<notify::Event>| match event {
        Ok(event) if !event.need_rescan() => listener(Notice::Changed(event.paths)),
        _ => listener(Notice::Overflow),
    };
    // With the default mask our own reads are events, and each reload would cause the next.
    let config = Config::default().with_event_kinds(EventKindMask::CORE);
    RecommendedWatcher::new(handler, config).ok()
}
