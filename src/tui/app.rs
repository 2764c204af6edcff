//! The part of the state that every screen shares.

use std::{collections::VecDeque, sync::Arc};

use super::{keymap::Keymap, snapshot::Snapshot, step::Effect, workers::Request};
use crate::core::{context::Context, usage::Usage};

/// What screens can read, and the queue through which they ask for work.
pub struct App {
    pub context: Context,
    pub keymap: Keymap,
    /// The result of the latest scan. There is none until the first has found something.
    pub snapshot: Option<Arc<Snapshot>>,
    /// The number of the last scan that was asked for.
    pub scans: u64,
    /// How often each skill was used, once the user has asked for that.
    pub usage: Option<Arc<Usage>>,
    /// What the event loop is to do next.
    pub effects: VecDeque<Effect>,
}

impl App {
    /// Starts with a request for the first scan.
    pub fn new(context: Context, keymap: Keymap) -> Self {
        let first_scan = Effect::Background(Request::Scan(0, Box::new(context.clone())));
        Self {
            context,
            keymap,
            snapshot: None,
            scans: 0,
            usage: None,
            effects: [first_scan].into(),
        }
    }

    /// Asks for a look at the disk under the present context.
    pub fn rescan(&mut self) {
        self.scans += 1;
        self.request(Request::Scan(self.scans, Box::new(self.context.clone())));
    }

    /// Whether the last scan that was asked for has come.
    pub fn is_current(&self) -> bool {
        self.snapshot
            .as_ref()
            .is_some_and(|snapshot| snapshot.scan == self.scans)
    }

    /// Asks a worker for something. The answer comes as an event.
    pub fn request(&mut self, request: Request) {
        self.effects.push_back(Effect::Background(request));
    }
}
