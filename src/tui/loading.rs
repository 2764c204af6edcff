//! Keeping one background load of a kind going at a time.

use crate::tui::snapshot::Snapshot;
/// The last request, which by default is the id of a snapshot, and whether its load is running.
pub struct Loading<T = u64> {
    asked: Option<T>,
    is_running: bool,
}

impl<T> Default for Loading<T> {
    fn default() -> Self {
        Self {
            asked: None,
            is_running: false,
        }
    }
}

impl<T: PartialEq> Loading<T> {
    /// Says whether a load should start now. If so, it is recorded as running.
    pub fn begins(&mut self, request: T) -> bool {
        if self.is_running || self.asked.as_ref() == Some(&request) {
            return false;
        }
        self.asked = Some(request);
        self.is_running = true;
        true
    }

    /// Ends the load, and returns its request unless that has been withdrawn.
    pub fn end(&mut self) -> Option<&T> {
        self.is_running = false;
        self.asked.as_ref()
    }

    pub fn withdraw(&mut self) {
        self.asked = None;
    }

    pub fn is_answered(&self, request: &T) -> bool {
        !self.is_running && self.asked.as_ref() == Some(request)
    }
}

impl Loading {
    /// Whether what was loaded is about this very snapshot.
    pub fn is_done_for(&self, snapshot: Option<&Snapshot>) -> bool {
        snapshot.is_some_and(|snapshot| self.is_answered(&snapshot.id))
    }
}
