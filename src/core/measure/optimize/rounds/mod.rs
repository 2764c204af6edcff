//! Improving a skill in rounds of small edits, on training tasks.
//!
//! The held-out tasks have no part in this. They are run once, on the text that comes out.

mod edit;
mod on_tasks;
#[cfg(test)]
mod simulation;

use serde::{Deserialize, Serialize};

use self::edit::{LONGEST_EDIT, MAX_EDITS};
pub use self::{
    edit::Edit,
    on_tasks::{Improvement, ReadyRounds},
};
use super::gate;
use crate::core::{
    measure::bench::verdict,
    sys::{
        error::Result,
        outline::{Section, Tone},
    },
};

/// How many failed tasks the rewriter is shown at once.
const MAX_FAILURES_SHOWN: usize = 8;

/// Runs the tasks and asks for edits. It is a trait so that the tests can simulate both.
trait Trainer {
    /// Runs the training tasks with a text.
    fn try_out(&mut self, text: &str) -> Result<Vec<Outcome>>;

    /// Asks the rewriter for edits.
    fn propose(&mut self, round: usize, question: &str) -> Result<Vec<Edit>>;
}

/// How a text did on one training task.
struct Outcome {
    score: f64,
    /// The task and what went wrong, for the rewriter. It is empty where nothing did.
    complaint: String,
}

/// The record of the rounds, for the report.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Training {
    pub tasks: usize,
    /// The source's score on the training tasks.
    pub source_score: f64,
    pub rounds: Vec<EditRound>,
}

/// One set of edits that was tried.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct EditRound {
    pub edits: Vec<Edit>,
    pub fate: RoundOutcome,
}

/// What became of a round's edits.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum RoundOutcome {
    /// They raised the training score to this.
    Kept(f64),
    /// They gave this training score, which was no higher.
    Rejected(f64),
    /// They were not run, for this reason.
    Refused(String),
}

impl RoundOutcome {
    fn describe(&self) -> String {
        match self {
            Self::Kept(score) => format!("{score:.2} (kept)"),
            Self::Rejected(score) => format!("{score:.2} (rejected)"),
            Self::Refused(reason) => format!("not run ({reason})"),
        }
    }
}

impl Training {
    /// Adds a row with the score of each round.
    pub fn describe(&self, section: &mut Section) {
        section.row("rounds", self.summary());
    }

    /// Why the rounds left the source as it is.
    pub fn why_no_gain(&self) -> &'static str {
        if self.rounds.is_empty() {
            "the skill passes every training task already"
        } else {
            "no edit did better on the training tasks"
        }
    }

    /// The report on rounds that left the source as it is.
    pub fn outline_of_no_gain(&self) -> Section {
        let mut section = Section::new("No candidate");
        section.toned("unchanged", self.why_no_gain(), Tone::Warning);
        section.hint("More tasks, or harder ones, may help.");
        self.describe(&mut section);
        section
    }

    fn summary(&self) -> String {
        let mut scores = vec![format!("{:.2}", self.source_score)];
        scores.extend(self.rounds.iter().map(|round| round.fate.describe()));
        format!("{} on {} training tasks", scores.join(" → "), self.tasks)
    }
}

/// Edits a source for some rounds, and gives the text that did best on the training tasks.
fn improve(source: &str, rounds: usize, trainer: &mut impl Trainer) -> Result<(String, Training)> {
    let mut best = source.to_owned();
    let mut outcomes = trainer.try_out(&best)?;
    let mut training = Training {
        tasks: outcomes.len(),
        source_score: score_of(&outcomes),
        rounds: Vec::new(),
    };

    for round in 1..=rounds {
        if outcomes.iter().all(|outcome| outcome.complaint.is_empty()) {
            break;
        }

        let mut edits = trainer.propose(round, &question(&best, &outcomes, &training))?;
        edits.truncate(MAX_EDITS);
        let edited = edit::apply(&best, &edits);
        let fate = if let Some(reason) = objection(source, &best, &edited) {
            RoundOutcome::Refused(reason)
        } else {
            let new_outcomes = trainer.try_out(&edited)?;
            let score = score_of(&new_outcomes);
            if score > score_of(&outcomes) {
                best = edited;
                outcomes = new_outcomes;
                RoundOutcome::Kept(score)
            } else {
                RoundOutcome::Rejected(score)
            }
        };
        training.rounds.push(EditRound { edits, fate });
    }
    Ok((best, training))
}

fn score_of(outcomes: &[Outcome]) -> f64 {
    let scores: Vec<_> = outcomes.iter().map(|outcome| outcome.score).collect();
    verdict::mean(&scores)
}

/// Why an edited text is not worth running.
fn objection(source: &str, best: &str, edited: &str) -> Option<String> {
    if edited == best {
        return Some("the edits change nothing".into());
    }
    let mut failures = gate::hard_failures(source, edited);
    failures.extend(gate::escalations(source, edited));
    failures.into_iter().next()
}

fn question(best: &str, outcomes: &[Outcome], training: &Training) -> String {
    let mut question = format!("<skill>\n{best}\n</skill>\n\nThe tasks on which it failed:\n\n");
    let mut failures: Vec<_> = outcomes
        .iter()
        .filter(|outcome| !outcome.complaint.is_empty())
        .collect();
    failures.sort_by(|one, other| one.score.total_cmp(&other.score));
    for failure in failures.into_iter().take(MAX_FAILURES_SHOWN) {
        question += &format!("<failure>\n{}</failure>\n\n", failure.complaint);
    }

    for round in &training.rounds {
        if matches!(round.fate, RoundOutcome::Kept(_)) {
            continue;
        }
        let edits = serde_json::json!(round.edits);
        question += &format!(
            "These edits did not help, with the result {}:\n{edits}\n\n",
            round.fate.describe()
        );
    }
    question
        + &format!("Propose at most {MAX_EDITS} edits, each of under {LONGEST_EDIT} characters.")
}
