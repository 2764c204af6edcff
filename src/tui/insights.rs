//! Data computed in the background after each scan. It is shown once it arrives; drawing never waits for it.

use std::{
    path::Path,
    sync::{Arc, Mutex},
};

use foldhash::HashSet;

use super::{
    snapshot::Snapshot,
    step::Event,
    workers::{Request, catch_panic},
};
use crate::{
    core::{
        agent::Skill,
        change::PastChange,
        inspect::{
            deck::survey::Survey,
            diagnose::doctor::{Diagnosis, cures::Cure},
            reach::Reach,
            usage::{Usage, Uses},
        },
        install::update::known::KnownUpdates,
        learn::activity::{Activity, History},
        sys::{error::Result, heap, monitor::Monitor},
    },
    tui::loading::Loading,
};

/// The result of one background computation.
pub enum Insight {
    Survey(Result<Survey>),
    Reach(Result<Reach>),
    Upkeep(Result<Upkeep>),
    /// The usage is missing while transcripts are still being read.
    Activity(Result<(Activity, Option<Usage>)>),
    Diagnosis(Result<DiagnosedScan>),
}

/// What our own records say is left to do, or can be taken back.
#[derive(Default)]
pub struct Upkeep {
    pub updates: KnownUpdates,
    pub last_change: Option<PastChange>,
}

/// The doctor's problems, with the snapshot whose skills they refer to.
pub struct DiagnosedScan {
    pub snapshot: Arc<Snapshot>,
    pub diagnosis: Diagnosis,
    /// For each problem, the cure that would change something.
    pub cures: Vec<Option<Cure>>,
    /// The real files of the skills that have a problem.
    pub with_problems: HashSet<Arc<Path>>,
}

/// The latest survey, usage and diagnosis. They may lag behind the snapshot for a moment.
#[derive(Default)]
pub struct Insights {
    pub survey: Survey,
    pub reach: Reach,
    pub upkeep: Upkeep,
    pub recalling: Loading,
    pub activity: Option<Arc<Activity>>,
    pub usage: Option<Arc<Usage>>,
    pub diagnosed: Option<Arc<DiagnosedScan>>,
    /// Held by whichever goes through every skill's text. One at a time, their peaks of memory do not add up.
    turn: Arc<Mutex<()>>,
    surveying: Loading,
    reviewing: Loading,
    pub counting: Loading,
    pub diagnosing: Loading,
}

impl Insights {
    /// Returns requests for the insights that are missing for a snapshot, and marks them as running.
    pub fn requests(&mut self, snapshot: &Arc<Snapshot>) -> Vec<Request> {
        let mut requests = Vec::new();
        let mut ask = |find: Box<dyn FnOnce(Arc<Snapshot>) -> Insight + Send>| {
            let snapshot = snapshot.clone();
            requests.push(Request::load(move || {
                let insight = find(snapshot);
                heap::release_freed();
                Event::Found(Box::new(insight))
            }));
        };
        if self.surveying.begins(snapshot.id) {
            ask(in_turn(&self.turn, survey));
        }
        if self.counting.begins(snapshot.id) {
            let earlier = self.activity.clone();
            ask(Box::new(move |snapshot| {
                read_activity(&snapshot, earlier.as_deref())
            }));
        }
        if self.diagnosing.begins(snapshot.id) {
            ask(in_turn(&self.turn, examine));
        }
        if self.recalling.begins(snapshot.id) {
            ask(Box::new(recall));
        }
        if self.reviewing.begins(snapshot.id) {
            ask(in_turn(&self.turn, |snapshot| {
                Insight::Reach(catch_panic(|| Reach::of(&snapshot.deck)))
            }));
        }
        requests
    }

    pub fn adopt(&mut self, insight: Insight) -> Result<()> {
        match insight {
            Insight::Survey(survey) => {
                self.surveying.end();
                self.survey = survey?;
            }
            Insight::Upkeep(upkeep) => {
                self.recalling.end();
                self.upkeep = upkeep?;
            }
            Insight::Reach(reach) => {
                self.reviewing.end();
                self.reach = reach?;
            }
            Insight::Activity(found) => {
                self.counting.end();
                let (activity, usage) = found?;
                self.activity = Some(Arc::new(activity));
                match usage {
                    Some(usage) => self.usage = Some(Arc::new(usage)),
                    None => self.counting.withdraw(),
                }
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

fn in_turn(
    turn: &Arc<Mutex<()>>,
    find: fn(Arc<Snapshot>) -> Insight,
) -> Box<dyn FnOnce(Arc<Snapshot>) -> Insight + Send> {
    let turn = turn.clone();
    Box::new(move |snapshot| {
        let _turn = turn.lock();
        let insight = find(snapshot);
        heap::release_freed();
        insight
    })
}

fn survey(snapshot: Arc<Snapshot>) -> Insight {
    Insight::Survey(catch_panic(|| Ok(Survey::of(&snapshot.deck))))
}

fn recall(snapshot: Arc<Snapshot>) -> Insight {
    let env = snapshot.deck.env();
    Insight::Upkeep(catch_panic(|| {
        Ok(Upkeep {
            updates: KnownUpdates::of(env, &snapshot.deck.listing),
            last_change: PastChange::last(env).ok(),
        })
    }))
}

/// Reads one portion of what is new in the transcripts, so that the screen fills as it goes.
fn read_activity(snapshot: &Snapshot, earlier: Option<&Activity>) -> Insight {
    const FIRST_PORTION: u64 = 32 << 20;
    const PORTION: u64 = 400 << 20;

    let env = snapshot.deck.env();
    let listing = &snapshot.deck.listing;
    let monitor = &Monitor::default();
    Insight::Activity(catch_panic(|| {
        let history = match earlier {
            Some(earlier) => earlier.history.updated(env, PORTION, monitor)?,
            None => History::cached(env, monitor).updated(env, FIRST_PORTION, monitor)?,
        };
        let activity = Activity::of(env, listing, history);
        let usage = (activity.history.unread == 0).then(|| Usage::counted(env, listing, &activity));
        Ok((activity, usage))
    }))
}

fn examine(snapshot: Arc<Snapshot>) -> Insight {
    Insight::Diagnosis(catch_panic(|| {
        let deck = &snapshot.deck;
        let diagnosis = Diagnosis::of(deck);
        let mut with_problems = HashSet::default();
        for index in diagnosis.for_users().filter_map(|placed| placed.skill) {
            with_problems.insert(snapshot.skills()[index].file.real.clone());
        }
        let cures = diagnosis
            .problems
            .iter()
            .map(|placed| Cure::working(deck, placed))
            .collect();
        Ok(DiagnosedScan {
            snapshot: snapshot.clone(),
            diagnosis,
            cures,
            with_problems,
        })
    }))
}
