//! The jobs that run tasks. Each fills in the grid of the Optimization pane as it goes.

use std::{cell::Cell, sync::Arc};

use crate::{
    core::{
        agent::Skill,
        measure::bench::{Bench, Results, Version},
        sys::error::Result,
    },
    tui::{
        jobs::{Job, Pace, Work},
        messages::SkillsMessage,
        step::Step,
    },
};

pub struct Compare {
    pub bench: Bench,
    pub skill: Version,
    pub baseline: Version,
}

impl Job for Compare {
    fn pace(&self) -> Pace {
        Pace::slow(format!("Benching {}", self.bench.skill.name()))
    }

    fn run(&self, work: &Work) -> Result<Vec<Step>> {
        let bench = &self.bench;
        let results = showing_grid(work, &bench.skill, |on_change| {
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

/// Shows live results in the Optimization pane while `run` lasts. Afterwards the pane shows the stored results.
pub fn showing_grid<T>(work: &Work, skill: &Skill, run: impl FnOnce(&dyn Fn(&Results)) -> T) -> T {
    let file = &skill.file.real;
    let is_shown = Cell::new(false);
    let outcome = run(&|results| {
        is_shown.set(true);
        (work.report)(SkillsMessage::Benching(file.clone(), Arc::new(results.clone())).into())
    });
    if is_shown.get() {
        (work.report)(SkillsMessage::BenchEnded(file.clone()).into());
        (work.report)(Step::Rescan);
    }
    outcome
}
