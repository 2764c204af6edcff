//! How full a catalogue is.

use super::Budget;
use crate::core::{agent::View, sys::text};

/// A catalogue's size before any cut, against its budget. Sizes are in characters.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Gauge {
    pub view: View,
    /// How many skills it lists, without the bundled ones.
    pub skills: usize,
    pub total: usize,
    /// The part of the total that is the agent's own: its bundled skills, and what it puts around the entries.
    pub bundled: usize,
    pub budget: Option<Budget>,
    /// How many of the skills the budget cuts.
    pub cut: usize,
    /// Whether the agent gives names only, whatever the budget.
    pub omits_descriptions: bool,
}

impl Gauge {
    /// The budget in characters, if there is one.
    pub fn limit(&self) -> Option<usize> {
        self.budget.as_ref().map(|budget| budget.characters)
    }

    /// Whether the budget cuts the entry of any of the user's skills.
    pub fn is_over(&self) -> bool {
        self.cut > 0
    }

    /// Whether the model has to choose among the user's skills by their names alone.
    pub fn lacks_descriptions(&self) -> bool {
        self.omits_descriptions && self.skills > 0
    }

    /// The share of the budget that the catalogue would take. Without a budget it is 0.
    pub fn fullness(&self) -> f64 {
        match self.limit() {
            Some(limit) => self.total as f64 / limit.max(1) as f64,
            None => 0.0,
        }
    }

    /// The size, the budget and how much is cut, in one line.
    pub fn summary(&self) -> String {
        let mut summary = format!(
            "{}, {} characters",
            text::count(self.skills, "skill"),
            self.total
        );
        if self.bundled > 0 {
            summary += &format!(" ({} of them the agent's own)", self.bundled);
        }
        if let Some(limit) = self.limit() {
            summary += &format!(" against a budget of {limit}");
        }
        if self.is_over() {
            summary += &format!("; {} would be cut", self.cut);
        }
        summary
    }

    /// Where the budget comes from, and what else shapes the catalogue, in sentences.
    pub fn notes(&self) -> Vec<String> {
        let title = self.view.rules().title;
        let mut notes = Vec::new();
        match &self.budget {
            Some(budget) => notes.push(format!("The budget is {}.", budget.basis)),
            None if self.view == View::All => {}
            None => notes.push(format!("{title} has no known budget.")),
        }
        if self.omits_descriptions {
            notes.push(format!(
                "{title} gives its model the names alone, unless its settings ask for descriptions."
            ));
        }
        notes
    }
}
