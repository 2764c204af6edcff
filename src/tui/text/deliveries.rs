//! Whether a skill's learnings reach each agent, and the key that changes that.

use ratatui::text::Span;

use super::{Doc, span};
use crate::{
    core::{
        learn::{
            delivery::{Delivery, Extent, Fix},
            status::MemoryStatus,
        },
        skill::problem::Code,
    },
    tui::{
        keymap::{Keymap, LearningAction},
        theme,
    },
};

impl Doc {
    /// Adds a memory's problems, what reaches each agent, and the key that fixes the first thing that is wrong.
    pub fn memory_status(&mut self, status: &MemoryStatus, keys: &Keymap) {
        for found in &status.problems {
            let is_about_delivery = matches!(
                found.problem.code,
                Code::MemoryNotLoaded | Code::MemoryInPart
            );
            if !is_about_delivery || status.deliveries.is_empty() {
                self.problem(&found.problem);
            }
        }

        let has_learnings = !status.memory.learnings().is_empty();
        for alike in by_outcome(&status.deliveries) {
            if has_learnings || alike[0].extent == Extent::All {
                self.deliveries(&alike);
            }
        }

        if let Some(fix) = status.needed_fix() {
            let outcome = match fix {
                Fix::RepairFile => "repairs the file",
                Fix::InstallHook => "installs the hook",
                Fix::GiveTrust => "says how to give that trust",
                Fix::EnableLoader => "puts in skilldeck's loader",
                Fix::CopyIn => "copies the learnings into the skill",
            };
            let key = format!("{} ", keys.key(LearningAction::FixMemory));
            self.hanging([span(&key, theme::KEY)], [span(outcome, theme::PLAIN)]);
        }
    }

    /// Adds one row for the agents that get the learnings in the same way.
    fn deliveries(&mut self, alike: &[&Delivery]) {
        let agents: Vec<_> = alike
            .iter()
            .map(|delivery| delivery.agent.to_string())
            .collect();
        let first = alike[0];
        let words = format!("{}: {}", agents.join(", "), first.summary());
        let style = if first.fix.is_some() {
            theme::WARNING
        } else {
            theme::QUIET
        };
        self.hanging([extent_sign(first.extent)], [span(&words, style)]);
    }
}

/// The sign for how much arrives, with a space after it.
pub fn extent_sign(extent: Extent) -> Span<'static> {
    let sign = match extent {
        Extent::All => "✓ ",
        Extent::Part => "◐ ",
        Extent::Nothing => "✗ ",
    };
    span(sign, theme::tone(extent.tone()))
}

fn by_outcome(deliveries: &[Delivery]) -> Vec<Vec<&Delivery>> {
    let mut groups: Vec<Vec<&Delivery>> = Vec::new();
    for delivery in deliveries {
        match groups.iter_mut().find(|group| group[0].how == delivery.how) {
            Some(group) => group.push(delivery),
            None => groups.push(vec![delivery]),
        }
    }
    groups
}
