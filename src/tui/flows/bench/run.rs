//! The jobs that run tasks. Each fills in the grid of the Optimization pane as it goes.

use std::sync::Arc;

use crate::{
    core::{
        measure::{
            bench::{Bench, Results, Version},
            optimize::{
                rounds::{Improvement, ReadyRounds},
                trial::Trial,
            },
        },
        sys::error::{ErrorKind, Result},
    },
    tui::{
        dialogs::Sheet,
        flows::review::Candidate,
        jobs::{Job, Pace, Work},
        messages::SkillsMessage,
        step::Step,
        text::Doc,
    },
};

/// Compares a skill with a baseline.
pub struct Compare {
    pub bench: Bench,
    pub skill: Version,
    pub baseline: Version,
}

impl Job for Compare {
    fn pace(&self) -> Pace {
        pace_of(&self.bench)
    }

    fn run(&self, work: &Work) -> Result<Vec<Step>> {
        let bench = &self.bench;
        let results = showing_grid(work, bench, |on_change| {
            bench.compare(
                &bench.tasks,
                &self.skill,
                &self.baseline,
                work.monitor,
                on_change,
            )
        })?;
        Ok(vec![Step::say(format!(
            "{}: {}.",
            bench.skill.name(),
            results.headline()
        ))])
    }
}

/// Edits a skill in rounds, and opens what comes of that for review.
pub struct Improve {
    pub bench: Bench,
    pub rounds: usize,
}

impl Job for Improve {
    fn pace(&self) -> Pace {
        pace_of(&self.bench)
    }

    fn run(&self, work: &Work) -> Result<Vec<Step>> {
        let skill = self.bench.skill.clone();
        let ready_rounds = ReadyRounds::new(&self.bench, self.rounds, None)?;
        let unchanged = Trial::begin(&work.deck().store, &skill)?;
        let improvement = showing_grid(work, &self.bench, |on_change| {
            ready_rounds.run(unchanged, work.monitor, on_change)
        })?;
        Ok(vec![match improvement {
            Improvement::Tested(trial) => Candidate {
                skill,
                trial: *trial,
            }
            .sheet(work),
            Improvement::NoGain(training) => {
                let mut doc = Doc::default();
                doc.rows_of(&training.outline_of_no_gain(), work.keys());
                Step::open(Sheet::new(
                    format!("No candidate for {}", skill.name()),
                    doc,
                ))
            }
        }])
    }
}

/// Puts a candidate to the tasks, and opens it for review again, whatever happens.
pub struct Prove {
    pub bench: Bench,
    pub candidate: Candidate,
}

impl Job for Prove {
    fn pace(&self) -> Pace {
        pace_of(&self.bench)
    }

    fn held_work(&self) -> Option<String> {
        self.candidate.unsaved_text()
    }

    fn way_back(&self) -> Option<Step> {
        Some(Step::work(self.candidate.clone()))
    }

    fn run(&self, work: &Work) -> Result<Vec<Step>> {
        let trial = self.candidate.trial.clone();
        let outcome = showing_grid(work, &self.bench, |on_change| {
            trial.proven(&self.bench, work.monitor, on_change)
        });
        Ok(match outcome {
            Ok(proven) => vec![self.candidate.with(proven).sheet(work)],
            Err(error) if error.kind == ErrorKind::Cancelled => vec![self.candidate.sheet(work)],
            Err(error) => vec![self.candidate.sheet(work), Step::Fail(error)],
        })
    }
}

fn pace_of(bench: &Bench) -> Pace {
    Pace::slow(format!("Benching {}", bench.skill.name()))
}

/// Has the pane show a run's results while it lasts. After it, the pane shows those that were kept.
fn showing_grid<T>(work: &Work, bench: &Bench, run: impl FnOnce(&dyn Fn(&Results)) -> T) -> T {
    let file = &bench.skill.file.real;
    let outcome = run(&|results| {
        (work.report)(SkillsMessage::Benching(file.clone(), Arc::new(results.clone())).into())
    });
    (work.report)(SkillsMessage::BenchEnded(file.clone()).into());
    (work.report)(Step::Rescan);
    outcome
}
