//! What the gate says of a trial's candidate.

use super::{
    Trial,
    origin::{Evaluator, Maker},
};
use crate::core::{
    measure::optimize::{
        artifact::Tuning,
        gate::{
            Rule, {self},
        },
        score,
    },
    sys::{
        outline::{Section, Tone},
        remedy::Remedy,
    },
};

impl Trial {
    /// The rules that reject the candidate. It passes if there are none.
    pub fn failures(&self) -> Vec<String> {
        if self.needs_no_score() || self.has_nothing_to_tidy() {
            return Vec::new();
        }

        let hard_failures = self.hard_failures();
        if !hard_failures.is_empty() {
            return hard_failures;
        }
        if let Some(proof) = &self.proof {
            return proof.failure().into_iter().collect();
        }
        if !self.is_measured()
            && let Some(damage) = gate::likely_damage(&self.source, &self.candidate)
        {
            return vec![damage.into()];
        }

        if score::score(&self.candidate).value <= 0.0 {
            return vec!["its static score is 0".into()];
        }

        let rule = self.rule;
        let (before, after) = self.scores();
        if !rule.holds(before, after) {
            return vec![format!("{rule}, but went from {before:.4} to {after:.4}")];
        }
        Vec::new()
    }

    fn needs_no_score(&self) -> bool {
        self.is_tidied() && self.rule != Rule::ScoresImprove
    }

    /// The checks that the candidate fails, whatever its scores.
    pub(super) fn hard_failures(&self) -> Vec<String> {
        // A tidied text has the source's words in their order, so it can have broken nothing.
        if self.is_tidied() {
            return Vec::new();
        }

        let mut failures = gate::hard_failures(&self.source, &self.candidate);
        if self.maker == Maker::Model {
            failures.extend(gate::escalations(&self.source, &self.candidate));
        }
        failures
    }

    /// The verdict, the scores and the change in tokens, for the user to read.
    pub fn outline(&self) -> Section {
        let mut section = Section::new("Candidate");

        let failures = self.failures();
        if failures.is_empty() {
            let passed = match self.proof {
                Some(_) => "passed on the tasks".to_owned(),
                None if self.needs_no_score() => "passed, since it changes no word".to_owned(),
                None => format!("passed (the rule: {})", self.rule),
            };
            section.toned("gate", passed, Tone::Good);
        }
        for failure in failures {
            section.toned("gate", format!("rejected: {failure}"), Tone::Bad);
        }

        section.row("score", self.describe_scores());
        if !self.is_measured() && !self.is_tidied() && self.is_worth_measuring() {
            section.hint(Remedy::MeasureOnTasks);
        }
        if let Some(proof) = &self.proof {
            proof.describe(&mut section);
        }
        section.row("tokens", self.describe_tokens());
        if let Some(tuning) = &self.tuning {
            tuning.describe(&mut section);
        }
        section
    }

    fn describe_scores(&self) -> String {
        let (before, after) = self.scores();
        let suffix = self
            .tuning
            .as_ref()
            .map(Tuning::score_suffix)
            .unwrap_or_default();
        let basis = match (self.given.before, self.given.after) {
            (None, None) => return format!("not measured (static score {before:.2} → {after:.2})"),
            (Some(_), Some(_)) if self.evaluator == Evaluator::Static => "as given",
            (Some(_), Some(_)) => self.evaluator.name(),
            _ => "one as given, the other static",
        };
        format!("{before:.2} → {after:.2}{suffix} ({basis})")
    }

    fn describe_tokens(&self) -> String {
        let (before, after) = self.tokens();
        let difference = before.abs_diff(after);
        let direction = if after <= before { "saved" } else { "more" };
        format!("~{before} → ~{after}, {difference} {direction}")
    }
}
