//! Data computed in the background after each scan. It is shown once it arrives; drawing never waits for it.

use std::{path::Path, sync::Arc};

use foldhash::HashSet;

use super::{
    snapshot::Snapshot,
    step::Event,
    workers::{Request, catch_panic},
};
use crate::core::{
    agent::Skill,
    inspect::{
        deck::survey::Survey,
        diagnose::doctor::Diagnosis,
        usage::{Usage, Uses},
    },
    sys::{error::Result, heap, monitor::Monitor},
};

/// The result of one background computation.
pub enum Insight {
    Survey(Result<Survey>),
    Usage(Result<Usage>),
    Diagnosis(Result<DiagnosedScan>),
}

/// The doctor's problems, with the snapshot whose skills they refer to.
pub struct DiagnosedScan {
    pub snapshot: Arc<Snapshot>,
    pub diagnosis: Diagnosis,
    /// The real files of the skills that have a problem.
    pub ailing: HashSet<Arc<Path>>,
}

/// Keeps one load going at a time, and starts another when it ends if the snapshot has changed meanwhile.
#[derive(Default)]
pub struct Loading {
    /// The id of the snapshot that was last asked about.
    asked: Option<u64>,
    is_running: bool,
}

impl Loading {
    /// Says whether a load should start now. If so, it counts as running from here on.
    pub fn begins(&mut self, snapshot: &Snapshot) -> bool {
        if self.is_running || self.asked == Some(snapshot.id) {
            return false;
        }
        self.asked = Some(snapshot.id);
        self.is_running = true;
        true
    }

    pub fn end(&mut self) {
        self.is_running = false;
    }

    /// Whether the load for this snapshot has finished.
    pub fn is_done_for(&self, snapshot: Option<&Snapshot>) -> bool {
        !self.is_running && snapshot.is_some_and(|snapshot| self.asked == Some(snapshot.id))
    }
}

/// The latest survey, usage and diagnosis. They may lag behind the snapshot for a moment.
#[derive(Default)]
pub struct Insights {
    pub survey: Survey,
    pub usage: Option<Arc<Usage>>,
    pub examined: Option<Arc<DiagnosedScan>>,
    surveying: Loading,
    pub counting: Loading,
    pub examining: Loading,
}

impl Insights {
    /// Returns requests for the insights that are missing for a snapshot, and marks them as running.
    pub fn requests(&mut self, snapshot: &Arc<Snapshot>) -> Vec<Request> {
        let mut requests = Vec::new();
        let mut ask = |find: fn(Arc<Snapshot>) -> Insight| {
            let snapshot = snapshot.clone();
            requests.push(Request::load(move || {
                let insight = find(snapshot);
                heap::release_freed();
                Event::Found(Box::new(insight))
            }));
        };
        if self.surveying.begins(snapshot) {
            ask(survey);
        }
        if self.counting.begins(snapshot) {
            ask(count_uses);
        }
        if self.examining.begins(snapshot) {
            ask(examine);
        }
        requests
    }

    pub fn adopt(&mut self, insight: Insight) -> Result<()> {
        match insight {
            Insight::Survey(survey) => {
                self.surveying.end();
                self.survey = survey?;
            }
            Insight::Usage(usage) => {
                self.counting.end();
                self.usage = Some(Arc::new(usage?));
            }
            Insight::Diagnosis(examined) => {
                self.examining.end();
                self.examined = Some(Arc::new(examined?));
            }
        }
        Ok(())
    }

    /// A skill's uses, if they have been counted and there are transcripts to tell from.
    pub fn uses(&self, skill: &Skill) -> Option<Uses> {
        self.usage.as_ref()?.of(skill)
    }
}

fn survey(snapshot: Arc<Snapshot>) -> Insight {
    Insight::Survey(catch_panic(|| Ok(Survey::of(&snapshot.deck))))
}

fn count_uses(snapshot: Arc<Snapshot>) -> Insight {
    let deck = &snapshot.deck;
    Insight::Usage(catch_panic(|| {
        Usage::read(deck.env(), &deck.listing, &Monitor::default())
    }))
}

fn examine(snapshot: Arc<Snapshot>) -> Insight {
    let diagnosis = catch_panic(|| Ok(Diagnosis::of(&snapshot.deck)));
    Insight::Diagnosis(diagnosis.map(|diagnosis| {
        let mut ailing = HashSet::default();
        for placed in &diagnosis.problems {
            if let Some(index) = placed.skill {
                ailing.insert(snapshot.skills()[index].file.real.clone());
            }
        }
        DiagnosedScan {
            snapshot,
            diagnosis,
            ailing,
        }
    }))
}
