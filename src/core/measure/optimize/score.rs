//! What is known of how a candidate does beside its source.

use serde::{Deserialize, Serialize};

use super::{rounds::Training, specmem::static_score};
use crate::core::{
    agent::Agent,
    measure::bench::{Comparison, Results, Side, Verdict, verdict},
    sys::outline::{Section, Tone},
};

/// Means of equal scores can differ by this much, through the order in which they were added.
const ROUNDING: f64 = 1e-9;

#[derive(Debug, Clone, PartialEq)]
pub enum Score {
    /// Nothing was measured, so the static score stands in.
    Static,
    /// The user, or their command, gave these. The static score stands in for one that is missing.
    Given {
        before: Option<f64>,
        after: Option<f64>,
        by: String,
    },
    /// The held-out queries of a trigger set compared the two.
    Triggers(Comparison, Tuning),
    Tasks(Proof),
}

impl Score {
    /// The source's score, and then the candidate's.
    pub fn pair(&self, source: &str, candidate: &str) -> (f64, f64) {
        let or_static =
            |given: Option<f64>, text| given.unwrap_or_else(|| static_score::of(text).value);
        match self {
            Self::Static => (or_static(None, source), or_static(None, candidate)),
            Self::Given { before, after, .. } => {
                (or_static(*before, source), or_static(*after, candidate))
            }
            Self::Triggers(comparison, _) | Self::Tasks(Proof { comparison, .. }) => {
                (comparison.baseline_score, comparison.score)
            }
        }
    }

    pub fn proof(&self) -> Option<&Proof> {
        match self {
            Self::Tasks(proof) => Some(proof),
            _ => None,
        }
    }

    pub fn tuning(&self) -> Option<&Tuning> {
        match self {
            Self::Triggers(_, tuning) => Some(tuning),
            _ => None,
        }
    }
}

/// How a candidate did on a skill's tasks.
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
    /// The proof for a candidate that was put to all tasks.
    pub fn of(results: &Results, source: &str, candidate: &str) -> Self {
        let comparison = results.comparison();

        // Tasks on which the source was never loaded, or passed nothing, cannot show a loss.
        let could_show_loss = comparison.baseline_score > 0.0
            && results.runs(Side::Baseline).any(|run| run.was_activated);
        let is_no_worse = comparison.verdict == Verdict::Unclear
            && comparison.score >= comparison.baseline_score - ROUNDING;
        let mut possible_loss = None;
        if candidate.len() < source.len() && could_show_loss && is_no_worse {
            let [scores, baseline_scores] = Side::BOTH.map(|side| results.scores(side));
            possible_loss = Some(verdict::loss_not_ruled_out(&scores, &baseline_scores));
        }
        Self {
            agent: results.agent,
            comparison,
            possible_loss,
            training: None,
        }
    }

    /// Adds the verdict, and the rounds if there were any.
    pub fn describe(&self, section: &mut Section) {
        let comparison = &self.comparison;
        let label = if self.training.is_some() {
            "held out"
        } else {
            "tasks"
        };
        match self.possible_loss {
            Some(loss) => {
                let words = format!(
                    "shorter and no worse; {} tasks could have missed a loss of up to {loss:.2}",
                    comparison.tasks
                );
                section.toned(label, words, Tone::Warning);
            }
            None => comparison.describe(section, label, "tasks"),
        }
        if let Some(training) = &self.training {
            section.row("rounds", training.summary("tasks"));
        }
    }
}

/// How a description was improved against a trigger set.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Tuning {
    /// The name of the judge that chose a skill for each query.
    pub judge: String,
    pub training_queries: usize,
    pub held_out_queries: usize,
    /// The descriptions that were tried. The first is the source's own.
    pub rounds: Vec<TriedDescription>,
    /// The index of the round that did best.
    pub chosen: usize,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct TriedDescription {
    pub description: String,
    /// The share of the training queries that went right with it.
    pub training_score: f64,
}

impl Tuning {
    /// The words that follow the scores, to say what they were measured on.
    pub fn score_suffix(&self) -> String {
        format!(" on {} held-out queries", self.held_out_queries)
    }

    /// Adds a row with the score of each round.
    pub fn describe(&self, section: &mut Section) {
        let mut scores = Vec::new();
        for (index, round) in self.rounds.iter().enumerate() {
            let mark = if index == self.chosen {
                " (chosen)"
            } else {
                ""
            };
            scores.push(format!("{:.2}{mark}", round.training_score));
        }

        let scores = scores.join(" → ");
        let queries = self.training_queries;
        section.row("rounds", format!("{scores} on {queries} training queries"));
    }
}
