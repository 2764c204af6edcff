//! Improving a skill in rounds of small edits, on its tasks or on its trigger set.
//!
//! Some cases are held out. They have no part in the rounds, and are run once, on the text that comes out.

mod edit;
mod on_tasks;
mod on_triggers;
#[cfg(test)]
mod simulation;

use serde::{Deserialize, Serialize};

use self::edit::{Edit, MAX_EDITS};
pub use self::{on_tasks::OnTasks, on_triggers::OnTriggers};
use super::{
    Score,
    candidate::{Author, Candidate},
    gate,
};
use crate::core::{
    measure::bench::{Comparison, verdict},
    sys::{
        error::{Error, Result},
        hash,
        monitor::Monitor,
        outline::{Section, Tone},
        text,
    },
};

/// How many sets of edits are tried, unless the user asks for another number.
pub const DEFAULT_ROUNDS: usize = 3;
const FEWEST_HELD_OUT: usize = 5;
/// How many bytes of failures the rewriter is shown at once.
const FAILURES_SHOWN: usize = 20_000;

/// The cases that a skill is improved on, and the model that proposes edits.
pub trait Trainer {
    /// What the cases are called, such as "tasks".
    const CASES: &str;

    fn rewriter_label(&self) -> String;

    /// Runs the training cases with a text.
    fn try_out(&self, text: &str) -> Result<Vec<Attempt>>;

    /// Asks the rewriter for edits to the best text. `feedback` tells where that failed, and what else was tried.
    fn propose(&self, best: &str, feedback: &str) -> Result<Vec<Edit>>;

    /// Runs the held-out cases, and gives each one's score with the candidate, and each one's with the source.
    fn test(&self, candidate: &str, source: &str) -> Result<[Vec<f64>; 2]>;

    /// The score, with the record of the rounds.
    fn score(&self, comparison: Comparison, training: Training) -> Score;
}

/// How a text did on one training case.
pub struct Attempt {
    score: f64,
    /// The case and what went wrong, for the rewriter. It is empty where nothing did.
    complaint: String,
}

struct Split<T> {
    training: Vec<T>,
    held_out: Vec<T>,
}

impl<T> Split<T> {
    /// Holds out two fifths of the cases, and at least five, in proportion from each kind. The choice depends only on
    /// their texts.
    fn of(kinds: Vec<Vec<T>>, cases: &str, text_of: impl Fn(&T) -> &str) -> Result<Self> {
        let mut ranked = Vec::new();
        for mut kind in kinds {
            kind.sort_by_cached_key(|case| hash::of(text_of(case)));
            let count = kind.len() as f64;
            for (position, case) in kind.into_iter().enumerate() {
                ranked.push(((position as f64 + 0.5) / count, case));
            }
        }
        ranked.sort_by(|(one, _), (other, _)| one.total_cmp(other));

        let total = ranked.len();
        let held_out_count = (total * 2 / 5).max(FEWEST_HELD_OUT);
        if total <= held_out_count {
            return Err(Error::failed(format!(
                "optimizing needs {FEWEST_HELD_OUT} {cases} to hold out and more to train on, and has {total}"
            )));
        }
        let mut training: Vec<_> = ranked.into_iter().map(|(_, case)| case).collect();
        let held_out = training.split_off(total - held_out_count);
        Ok(Self { training, held_out })
    }
}

pub enum Trained {
    Edited(Candidate, Box<Score>),
    NoGain(NoGain),
}

/// Rounds that have left the source as it is, so that there was nothing to test.
pub struct NoGain {
    pub training: Training,
    cases: &'static str,
    /// Whether the source passes all the cases that could have shown a gain.
    is_flawless: bool,
}

/// The record of the rounds, for the report.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Training {
    /// How many cases were trained on.
    pub tasks: usize,
    /// The source's score on them.
    pub source_score: f64,
    pub rounds: Vec<EditRound>,
}

/// One set of edits that was tried.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct EditRound {
    pub edits: Vec<Edit>,
    pub fate: RoundOutcome,
    /// Which of the edits did not apply, and why.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub skipped: Vec<String>,
}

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
            Self::Rejected(score) => format!("{score:.2} (no better)"),
            Self::Refused(reason) => format!("not run ({reason})"),
        }
    }
}

impl Training {
    pub fn summary(&self, cases: &str) -> String {
        let mut scores = vec![format!("{:.2}", self.source_score)];
        for round in &self.rounds {
            scores.push(match round.skipped.len() {
                0 => round.fate.describe(),
                count => format!(
                    "{} ({} did not apply)",
                    round.fate.describe(),
                    text::count(count, "edit")
                ),
            });
        }
        format!("{} on {} training {cases}", scores.join(" → "), self.tasks)
    }
}

impl NoGain {
    pub fn reason(&self) -> String {
        if self.is_flawless {
            let which = if self.training.rounds.is_empty() {
                "training"
            } else {
                "held-out"
            };
            format!(
                "it cannot do better: it passes all {which} {} already",
                self.cases
            )
        } else {
            format!("no edit did better on the training {}", self.cases)
        }
    }

    pub fn outline(&self) -> Section {
        let mut section = Section::new("No candidate");
        section.toned("unchanged", self.reason(), Tone::Warning);
        section.hint(format!("More {}, or harder ones, may help.", self.cases));
        section.row("rounds", self.training.summary(self.cases));
        section
    }
}

/// Edits a source for some rounds, and tests the text that did best on the held-out cases.
pub fn train<T: Trainer>(
    source: &str,
    rounds: usize,
    trainer: &T,
    monitor: &Monitor,
) -> Result<Trained> {
    let mut best = Candidate::new(source, Author::Model(trainer.rewriter_label()));
    let mut attempts = trainer.try_out(source)?;
    let mut training = Training {
        tasks: attempts.len(),
        source_score: mean_score(&attempts),
        rounds: Vec::new(),
    };

    for round in 1..=rounds {
        if attempts.iter().all(|attempt| attempt.complaint.is_empty()) {
            break;
        }
        monitor.say(format!("Round {round} of {rounds}: asking for edits"));
        let mut edits = trainer.propose(&best.text, &feedback(&attempts, &training))?;
        edits.truncate(MAX_EDITS);

        let (edited, skipped) = edit::apply(&best.text, &edits);
        let edited = Candidate::new(&edited, best.made_by.clone());
        let fate = if edited == best {
            RoundOutcome::Refused("the edits change nothing".into())
        } else if let Some(failure) = gate::failures_at_any_score(source, &edited)
            .into_iter()
            .next()
        {
            RoundOutcome::Refused(failure)
        } else {
            let new_attempts = trainer.try_out(&edited.text)?;
            let score = mean_score(&new_attempts);
            if score > mean_score(&attempts) {
                best = edited;
                attempts = new_attempts;
                RoundOutcome::Kept(score)
            } else {
                RoundOutcome::Rejected(score)
            }
        };
        training.rounds.push(EditRound {
            edits,
            fate,
            skipped,
        });
    }
    if best.text == source {
        return Ok(Trained::NoGain(NoGain {
            is_flawless: training.source_score >= 1.0,
            training,
            cases: T::CASES,
        }));
    }

    monitor.say(format!(
        "Testing the best text on the held-out {}",
        T::CASES
    ));
    let [scores, source_scores] = trainer.test(&best.text, source)?;
    if source_scores.iter().all(|score| *score >= 1.0) {
        return Ok(Trained::NoGain(NoGain {
            is_flawless: true,
            training,
            cases: T::CASES,
        }));
    }
    let score = trainer.score(Comparison::of(&scores, &source_scores), training);
    Ok(Trained::Edited(best, Box::new(score)))
}

fn mean_score(attempts: &[Attempt]) -> f64 {
    let scores: Vec<_> = attempts.iter().map(|attempt| attempt.score).collect();
    verdict::mean(&scores)
}

/// The worst failures, and the edits that did not help.
fn feedback(attempts: &[Attempt], training: &Training) -> String {
    let mut failures: Vec<_> = attempts
        .iter()
        .filter(|attempt| !attempt.complaint.is_empty())
        .collect();
    failures.sort_by(|one, other| one.score.total_cmp(&other.score));

    let mut feedback = String::new();
    for failure in failures {
        if feedback.len() < FAILURES_SHOWN {
            feedback += &format!("<failure>\n{}</failure>\n\n", failure.complaint);
        }
    }
    for round in &training.rounds {
        let edits = serde_json::json!(round.edits);
        if !round.skipped.is_empty() {
            feedback += &format!("Of these edits, {}:\n{edits}\n\n", round.skipped.join("; "));
        }
        if !matches!(round.fate, RoundOutcome::Kept(_)) {
            feedback += &format!(
                "These edits did not help, with the result {}:\n{edits}\n\n",
                round.fate.describe()
            );
        }
    }
    feedback
}
