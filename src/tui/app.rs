//! The part of the state that every screen shares.

use std::{collections::VecDeque, sync::Arc};

use jiff::Timestamp;

use super::{
    insights::Insights,
    keymap::Keymap,
    snapshot::{ScanState, Snapshot},
    step::Effect,
    workers::Request,
};
use crate::core::{
    agent::Skill,
    context::Context,
    inspect::agenda::{self, Concern, Known},
    learn::activity::SkillUse,
};

/// What screens can read, and the queue through which they ask for work.
pub struct App {
    pub context: Context,
    pub keymap: Keymap,
    /// The result of the latest scan. There is none until the first has found something.
    pub snapshot: Option<Arc<Snapshot>>,
    /// The sequence number of the latest requested scan.
    pub scans: u64,
    pub insights: Insights,
    /// What needs the user, as far as that is known yet.
    pub concerns: Vec<Concern>,
    /// When the user last looked at Activity.
    pub activity_seen: Option<Timestamp>,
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
            insights: Insights::default(),
            concerns: Vec::new(),
            activity_seen: None,
            effects: [first_scan].into(),
        }
    }

    /// Requests a new scan with the current context.
    pub fn rescan(&mut self) {
        self.scans += 1;
        self.request(Request::Scan(self.scans, Box::new(self.context.clone())));
    }

    /// Requests the insights that are still missing for the latest complete scan.
    pub fn request_insights(&mut self) {
        if let Some(snapshot) = &self.snapshot
            && snapshot.state != ScanState::Partial
        {
            let requests = self.insights.requests(snapshot);
            self.effects
                .extend(requests.into_iter().map(Effect::Background));
        }
    }

    /// The uses that the user has not looked at.
    pub fn new_uses(&self) -> &[SkillUse] {
        match &self.insights.activity {
            Some(activity) => activity.uses_after(self.activity_seen),
            None => &[],
        }
    }

    /// Works out the concerns from the snapshot and the insights.
    pub fn gather_concerns(&mut self) {
        let Some(snapshot) = &self.snapshot else {
            return;
        };
        let present = snapshot.deck.listing.agents_in_question();
        let is_grave = |skill: &&Skill| {
            !skill.agents.is_disjoint(present) && self.insights.reach.found_in(skill).is_grave
        };
        let diagnosed = self.insights.diagnosed.as_ref();
        self.concerns = agenda::concerns(Known {
            gauges: &snapshot.gauges,
            inbox: snapshot.inbox,
            grave: snapshot.skills().iter().filter(is_grave).cloned().collect(),
            diagnosed: diagnosed.map(|diagnosed| (&diagnosed.snapshot.deck, &diagnosed.diagnosis)),
            new_uses: self.new_uses(),
            updates: &self.insights.upkeep.updates,
        });
    }

    /// Whether the snapshot comes from the latest requested scan.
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
