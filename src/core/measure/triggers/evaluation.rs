//! The result of running a trigger set.

use serde::Serialize;

use super::judge::Judge;
use crate::core::{
    agent::catalog::Fit,
    sys::{
        outline::{Section, Tone},
        text,
    },
};

/// How the judge's choice for one query compares with what should happen.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, strum::Display)]
#[serde(rename_all = "snake_case")]
pub enum QueryOutcome {
    /// The skill should be chosen, and was.
    #[strum(to_string = "hit")]
    Hit,
    /// The skill should be chosen, and was not.
    #[strum(to_string = "miss")]
    Miss,
    /// The skill should not be chosen, and was.
    #[strum(to_string = "false trigger")]
    FalseTrigger,
    /// The skill should not be chosen, and was not.
    #[strum(to_string = "left alone")]
    LeftAlone,
}

/// What the judge decided for one query.
#[derive(Debug, Clone, PartialEq)]
pub struct Ruling {
    pub query: String,
    pub should_trigger: bool,
    /// The name of the skill that was chosen, which may be another one, or `None` if none was.
    pub chosen: Option<String>,
    pub outcome: QueryOutcome,
}

impl Ruling {
    pub fn is_right(&self) -> bool {
        matches!(self.outcome, QueryOutcome::Hit | QueryOutcome::LeftAlone)
    }

    /// The query on one line, and for a miss, the skill that won.
    fn describe(&self) -> String {
        let query = text::one_line(&self.query);
        if self.outcome != QueryOutcome::Miss {
            return query;
        }
        let winner = self.chosen.as_deref().unwrap_or("no skill");
        format!("{query}  → {winner} won")
    }
}

/// What the judge decided for every query of a trigger set.
#[derive(Debug, Clone, PartialEq)]
pub struct Evaluation {
    pub(super) judge: Judge,
    /// One ruling for each query, in the set's order.
    pub rulings: Vec<Ruling>,
    /// How much of the skill's entry fits in the catalogue's budget. The judge saw only that.
    pub(super) fit: Fit,
    /// Whether the catalogue shows any of the description.
    pub(super) shows_description: bool,
}

impl Evaluation {
    /// The judge's name in reports and in JSON.
    pub fn judge(&self) -> String {
        self.judge.label()
    }

    pub fn count(&self, outcome: QueryOutcome) -> usize {
        self.rulings
            .iter()
            .filter(|ruling| ruling.outcome == outcome)
            .count()
    }

    /// The share of the queries that did what they should.
    pub fn score(&self) -> f64 {
        let right = self
            .rulings
            .iter()
            .filter(|ruling| ruling.is_right())
            .count();
        right as f64 / self.rulings.len() as f64
    }

    /// A section with each query's outcome, and then one with the totals.
    pub fn outline(&self) -> Vec<Section> {
        vec![self.queries_section(), self.result_section()]
    }

    fn queries_section(&self) -> Section {
        let mut section = Section::new("Queries");
        for ruling in &self.rulings {
            let tone = if ruling.is_right() {
                Tone::Good
            } else {
                Tone::Bad
            };
            section.toned(ruling.outcome, ruling.describe(), tone);
        }
        section
    }

    fn result_section(&self) -> Section {
        let score = format!("{:.2} on {} queries", self.score(), self.rulings.len());
        let hits = self.count(QueryOutcome::Hit);
        let misses = self.count(QueryOutcome::Miss);
        let false_triggers = self.count(QueryOutcome::FalseTrigger);
        let counts = format!("hits {hits}, misses {misses}, false triggers {false_triggers}");

        let mut section = Section::new("Result");
        section.row("score", score);
        section.row("counts", counts);
        section.row("judge", self.judge.describe());
        if self.fit != Fit::Whole {
            let warning = format!(
                "the catalogue is over its budget, so this skill was judged as the model gets it: {}",
                self.fit
            );
            section.toned("budget", warning, Tone::Warning);
        } else if !self.shows_description {
            let warning =
                "this catalogue gives the skill's name alone, so its description played no part";
            section.toned("catalogue", warning, Tone::Warning);
        }
        section
    }
}
