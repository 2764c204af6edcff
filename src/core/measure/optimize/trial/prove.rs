//! Putting a trial's candidate to the skill's tasks.

use super::{
    GivenScores, Trial,
    origin::{Evaluator, Maker},
};
use crate::core::{
    measure::{
        bench::{Bench, Cost, Results, Version},
        optimize::{Proof, gate::Rule},
    },
    sys::{error::Result, monitor::Monitor},
};

impl Trial {
    /// Whether there is a candidate that tasks could let through.
    pub fn is_worth_measuring(&self) -> bool {
        !self.has_nothing_to_tidy() && self.hard_failures().is_empty()
    }

    /// What it costs to run every task with the candidate and the source.
    pub fn cost_of_proof(&self, bench: &Bench) -> Result<Cost> {
        let [candidate, source] = self.versions(bench)?;
        bench.cost(&bench.tasks, &[&candidate, &source])
    }

    /// Runs every task with the candidate and the source, and leaves the verdict to them.
    pub fn proven(
        self,
        bench: &Bench,
        monitor: &Monitor,
        on_change: &dyn Fn(&Results),
    ) -> Result<Self> {
        let [candidate, source] = self.versions(bench)?;
        let results = bench.compare(&bench.tasks, &candidate, &source, monitor, on_change)?;
        let is_shorter = self.candidate.len() < self.source.len();
        let proof = if is_shorter {
            Proof::of_shorter(&results)
        } else {
            Proof::of(&results)
        };
        Ok(self.with_proof(proof))
    }

    /// Takes a candidate that a model has made in rounds, with the verdict of the held-out tasks.
    pub fn trained(mut self, candidate: String, proof: Proof) -> Result<Self> {
        self.ensure_current()?;
        self.candidate = candidate;
        self.maker = Maker::Model;
        Ok(self.with_proof(proof))
    }

    fn with_proof(mut self, proof: Proof) -> Self {
        self.given = GivenScores {
            before: Some(proof.comparison.baseline_score),
            after: Some(proof.comparison.score),
        };
        self.rule = Rule::ScoresImprove;
        self.evaluator = Evaluator::Other(format!("tasks:{}", proof.agent));
        self.tuning = None;
        self.proof = Some(proof);
        self
    }

    fn versions(&self, bench: &Bench) -> Result<[Version; 2]> {
        Ok([
            bench.version_with("candidate", &self.candidate)?,
            bench.version_with("source", &self.source)?,
        ])
    }
}
