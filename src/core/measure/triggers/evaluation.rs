//! The result of running a trigger set.

use serde::Serialize;

use super::Trigger;
use crate::core::{
    agent::{Agent, View, catalog::Fit},
    sys::{
        outline::{Section, Tone},
        remedy::Remedy,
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
    /// It goes by most of the runs.
    pub outcome: QueryOutcome,
    /// The share of the runs that did what they should.
    pub score: f64,
    pub runs: usize,
}

impl Ruling {
    pub(super) fn new(trigger: &Trigger, tested: &str, choices: &[Option<String>]) -> Self {
        let count_of = |name: Option<&str>| {
            choices
                .iter()
                .filter(|chosen| chosen.as_deref() == name)
                .count()
        };
        let loads = count_of(Some(tested));
        let right = if trigger.should_trigger {
            loads
        } else {
            choices.len() - loads
        };
        let outcome = match (trigger.should_trigger, 2 * right > choices.len()) {
            (true, true) => QueryOutcome::Hit,
            (true, false) => QueryOutcome::Miss,
            (false, true) => QueryOutcome::LeftAlone,
            (false, false) => QueryOutcome::FalseTrigger,
        };
        let others = choices
            .iter()
            .map(Option::as_deref)
            .filter(|chosen| *chosen != Some(tested));
        let chosen = match outcome {
            QueryOutcome::Hit | QueryOutcome::FalseTrigger => Some(tested),
            QueryOutcome::Miss | QueryOutcome::LeftAlone => others
                .max_by_key(|chosen| (count_of(*chosen), *chosen))
                .flatten(),
        };
        Self {
            query: trigger.query.clone(),
            should_trigger: trigger.should_trigger,
            chosen: chosen.map(str::to_owned),
            outcome,
            score: right as f64 / choices.len() as f64,
            runs: choices.len(),
        }
    }

    pub fn is_right(&self) -> bool {
        matches!(self.outcome, QueryOutcome::Hit | QueryOutcome::LeftAlone)
    }

    pub(super) fn tone(&self) -> Tone {
        if self.is_right() {
            Tone::Good
        } else {
            Tone::Bad
        }
    }
}

/// Why the model gets less than a skill's whole description.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Gap {
    OverBudget(Fit),
    NoDescriptions,
    Lowered,
}

impl Gap {
    pub(super) fn explain(self, view: View) -> String {
        match self {
            Self::OverBudget(Fit::Dropped) => {
                "the catalogue is over its budget, and the skill was left out".into()
            }
            Self::OverBudget(_) => {
                "the catalogue is over its budget, and the description was cut".into()
            }
            Self::NoDescriptions => format!(
                "{} sends no descriptions",
                view.agent().map_or("the agent", Agent::title)
            ),
            Self::Lowered => "the catalogue has the skill's name alone".into(),
        }
    }

    pub(super) fn remedy(self) -> Remedy {
        match self {
            Self::OverBudget(_) | Self::Lowered => Remedy::CutCatalog,
            Self::NoDescriptions => Remedy::SendDescriptions,
        }
    }
}

/// What the judge decided for every query of a trigger set.
#[derive(Debug, Clone, PartialEq)]
pub struct Evaluation {
    /// The judge's name in reports and in JSON.
    pub judge: String,
    pub(super) judge_words: String,
    /// One ruling for each query, in the set's order.
    pub rulings: Vec<Ruling>,
    pub(super) gap: Option<Gap>,
    pub(super) view: View,
}

impl Evaluation {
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

    /// Why a query missed.
    pub fn cause_of(&self, ruling: &Ruling) -> Option<String> {
        if ruling.outcome != QueryOutcome::Miss {
            return None;
        }
        let winner = ruling
            .chosen
            .as_ref()
            .map_or("no skill was loaded".to_owned(), |rival| {
                format!("{rival} won")
            });
        Some(match self.gap {
            Some(gap) => format!("{winner}: {}", gap.explain(self.view)),
            None => winner,
        })
    }

    /// The query on one line, with why it missed and whether its runs disagreed.
    pub(super) fn describe(&self, ruling: &Ruling) -> String {
        let mut words = text::one_line(&ruling.query);
        if let Some(cause) = self.cause_of(ruling) {
            words += &format!("  → {cause}");
        }
        if ruling.score > 0.0 && ruling.score < 1.0 {
            words += &format!(
                "  (right in {:.0} of {} runs)",
                ruling.score * ruling.runs as f64,
                ruling.runs
            );
        }
        words
    }

    /// A section with each query's outcome, and then one with the totals.
    pub fn outline(&self) -> Vec<Section> {
        let mut queries = Section::new("Queries");
        for ruling in &self.rulings {
            queries.toned(ruling.outcome, self.describe(ruling), ruling.tone());
        }

        let [hits, misses, false_triggers] = [
            QueryOutcome::Hit,
            QueryOutcome::Miss,
            QueryOutcome::FalseTrigger,
        ]
        .map(|outcome| self.count(outcome));
        let mut result = Section::new("Result");
        result.row(
            "score",
            format!(
                "{:.2} on {}",
                self.score(),
                text::count(self.rulings.len(), "request")
            ),
        );
        result.row(
            "counts",
            format!("hits {hits}, misses {misses}, false triggers {false_triggers}"),
        );
        self.add_judge(&mut result);
        vec![queries, result]
    }

    pub(super) fn add_judge(&self, section: &mut Section) {
        section.row("judge", &self.judge_words);
        if let Some(gap) = self.gap {
            section.toned("catalogue", gap.explain(self.view), Tone::Warning);
            section.hint(gap.remedy());
        }
    }
}
