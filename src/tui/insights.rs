//! Data computed in the background after each scan. It is shown once it arrives; drawing never waits for it.

use std::{path::Path, sync::Arc};

use foldhash::HashSet;

use super::{
    snapshot::Snapshot,
    step::Event,
    workers::{Request, catch_panic},
};
use crate::{
    core::{
        agent::Skill,
        inspect::{
            deck::survey::Survey,
            diagnose::doctor::Diagnosis,
            usage::{Usage, Uses},
        },
        sys::{error::Result, heap, monitor::Monitor},
    },
    tui::loading::Loading,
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
    pub with_problems: HashSet<Arc<Path>>,
}

/// The latest survey, usage and diagnosis. They may lag behind the snapshot for a moment.
#[derive(Default)]
pub struct Insights {
    pub survey: Survey,
    pub usage: Option<Arc<Usage>>,
    pub diagnosed: Option<Arc<DiagnosedScan>>,
    surveying: Loading,
    pub counting: Loading,
    pub diagnosing: Loading,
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
        if self.surveying.begins(snapshot.id) {
            ask(survey);
        }
        if self.counting.begins(snapshot.id) {
            ask(count_uses);
        }
        if self.diagnosing.begins(snapshot.id) {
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
            Insight::Diagnosis(diagnosed) => {
                self.diagnosing.end();
                self.diagnosed = Some(Arc::new(diagnosed?));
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
        let mut with_problems = HashSet::default();
        for placed in &diagnosis.problems {
            if let Some(index) = placed.skill {
                with_problems.insert(snapshot.skills()[index].file.real.clone());
            }
        }
        DiagnosedScan {
            snapshot,
            diagnosis,
            with_problems,
        }
    }))
}
