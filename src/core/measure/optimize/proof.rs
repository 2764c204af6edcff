//! What a skill's tasks say of a candidate, as the gate and the report take it.

use serde::{Deserialize, Serialize};

use super::rounds::Training;
use crate::core::{
    agent::Agent,
    measure::bench::{Comparison, Results, Side, Verdict, verdict},
    sys::outline::{Section, Tone},
};

/// Means of equal scores can differ by this much, through the order in which they were added.
const ROUNDING: f64 = 1e-9;

/// A candidate's measurement against its source.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Proof {
    pub agent: Agent,
    /// The candidate's score is `score`, and the source's is `baseline_score`.
    pub comparison: Comparison,
    /// Set if the candidate passes as shorter and no worse: the loss that the tasks could have missed.
    pub possible_loss: Option<f64>,
    /// The rounds that made the candidate. With them, the comparison is on the held-out tasks alone.
    pub training: Option<Training>,
}

impl Proof {
    /// A proof that passes only if the candidate is better.
    pub fn of(results: &Results) -> Self {
        Self {
            agent: results.agent,
            comparison: results.comparison(),
            possible_loss: None,
            training: None,
        }
    }

    /// A proof for a candidate that is shorter than its source, which also passes if it did no worse.
    pub fn of_shorter(results: &Results) -> Self {
        let mut proof = Self::of(results);
        let Comparison {
            verdict,
            score,
            baseline_score,
            ..
        } = proof.comparison;
        // Tasks on which the source was never loaded, or passed nothing, cannot show a loss.
        let could_show_loss =
            baseline_score > 0.0 && results.runs(Side::Baseline).any(|run| run.was_activated);
        if verdict == Verdict::Unclear && could_show_loss && score >= baseline_score - ROUNDING {
            let loss = verdict::loss_not_ruled_out(
                &results.scores(Side::Skill),
                &results.scores(Side::Baseline),
            );
            proof.possible_loss = Some(loss);
        }
        proof
    }

    /// Why the candidate does not pass, if it does not.
    pub fn failure(&self) -> Option<String> {
        let Comparison {
            verdict,
            score,
            baseline_score,
            ..
        } = self.comparison;
        if verdict == Verdict::Better || self.possible_loss.is_some() {
            return None;
        }
        Some(format!(
            "the tasks did not show it to be better: {baseline_score:.2} → {score:.2}, {verdict}"
        ))
    }

    /// Adds the verdict, and the rounds if there were any.
    pub fn describe(&self, section: &mut Section) {
        let comparison = &self.comparison;
        match self.possible_loss {
            Some(loss) => {
                let words = format!(
                    "shorter and no worse; {} tasks could have missed a loss of up to {loss:.2}",
                    comparison.tasks
                );
                section.toned("tasks", words, Tone::Warning);
            }
            None => {
                let words = format!("{}: {}", comparison.verdict, comparison.explanation());
                let label = if self.training.is_some() {
                    "held out"
                } else {
                    "tasks"
                };
                section.toned(label, words, comparison.verdict.tone());
            }
        }
        if let Some(training) = &self.training {
            training.describe(section);
        }
    }
}
