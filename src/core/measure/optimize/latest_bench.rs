//! What is known of whether a skill helps, and what the user could best do next.

use super::Optimization;
use crate::core::{
    agent::Skill,
    measure::bench::{Results, Verdict, tasks},
    sys::{env::Env, error::Result},
};

pub struct LatestBench {
    pub results: Option<Results>,
    /// Whether the skill or its learnings have changed since.
    pub is_outdated: bool,
    pub has_tasks: bool,
}

/// The most useful thing for the user to do next.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum NextStep {
    ReviewCandidate,
    Promote,
    DraftTasks,
    Bench,
    ImproveOnTasks,
}

impl LatestBench {
    pub fn of(env: &Env, skill: &Skill) -> Result<Self> {
        let results = Results::latest(env, skill)?;
        Ok(Self {
            is_outdated: results
                .as_ref()
                .is_some_and(|results| !results.is_current(env, skill)),
            has_tasks: results.is_some() || tasks::exist_for(env, skill),
            results,
        })
    }

    pub fn next_step(&self, optimization: &Optimization) -> NextStep {
        if optimization.waiting.is_some() {
            return NextStep::ReviewCandidate;
        }
        if optimization.best().is_some() {
            return NextStep::Promote;
        }
        match &self.results {
            None if !self.has_tasks => NextStep::DraftTasks,
            None => NextStep::Bench,
            Some(_) if self.is_outdated => NextStep::Bench,
            Some(results) if results.comparison().verdict == Verdict::TooFewTasks => {
                NextStep::DraftTasks
            }
            Some(_) => NextStep::ImproveOnTasks,
        }
    }
}
