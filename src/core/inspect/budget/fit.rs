//! The least change that brings a catalogue within its budget.

use std::cmp::Reverse;

use super::{CatalogCosts, LevelChanges, SkillCost};
use crate::core::{
    agent::settings::switches::Level,
    inspect::usage::Usage,
    sys::{
        error::{Error, Result},
        text,
    },
};

/// The levels that would make a catalogue fit, or come as near to that as unused skills can.
#[derive(Debug, Default)]
pub struct Proposal {
    pub changes: LevelChanges,
    /// By how many characters it would still be over.
    pub shortfall: usize,
}

/// What becomes of the skills that have no use, but came too lately for that to mean much.
#[derive(Clone, Copy, PartialEq)]
pub enum NewSkills {
    Spare,
    Lower,
}

impl Proposal {
    /// Says what is left to do, where the changes are not enough.
    pub fn describe_shortfall(&self, costs: &CatalogCosts) -> Option<String> {
        if self.shortfall == 0 {
            return None;
        }
        let mut sentences = format!(
            "The catalogue stays {} over. The other skills are in use, or too new to judge, so choose among them yourself.",
            text::count(self.shortfall, "character")
        );
        let of_plugins: usize = costs
            .rows
            .iter()
            .filter(|row| row.obstacle.is_some() && row.skill.root.plugin.is_some())
            .map(|row| row.cost_at(row.level))
            .sum();
        if of_plugins > 0 {
            sentences += &format!(" Plugins take {of_plugins}, and can only be disabled whole.");
        }
        Some(sentences)
    }
}

/// Proposes lower levels for unused skills only. It lowers them no further than it must, and as few as it can.
///
/// It goes on from the changes that the user has `chosen` already.
pub fn propose(
    costs: &CatalogCosts,
    usage: &Usage,
    chosen: LevelChanges,
    new_skills: NewSkills,
) -> Result<Proposal> {
    let view = costs.gauge.view;
    let title = view.rules().title;
    let (Some(agent), Some(budget)) = (view.agent(), costs.gauge.limit()) else {
        return Err(Error::refused("no agent here has a known budget to fit")
            .hint("Choose an agent that has one, or give it a budget."));
    };
    if !costs.gauge.is_over() {
        return Ok(Proposal {
            changes: chosen,
            shortfall: 0,
        });
    }
    if !usage.agents.contains(agent) && !costs.rows.iter().any(|row| row.is_on_record) {
        let message = format!(
            "there is no usage to go by: {title} has no record here of using any of these skills"
        );
        return Err(Error::refused(message)
            .hint("Work with it for a while, or lower the skills that you do not need yourself."));
    }

    let unused: Vec<_> = costs
        .rows
        .iter()
        .filter(|row| row.obstacle.is_none() && !row.may_be_needed(usage, new_skills))
        .collect();
    let mut changes = chosen;
    for level in &costs.levels[1..] {
        let excess = costs.total_after(&changes).saturating_sub(budget);
        lower(&unused, *level, excess, &mut changes);
    }
    Ok(Proposal {
        shortfall: costs.total_after(&changes).saturating_sub(budget),
        changes,
    })
}

/// Lowers skills to a level until the excess is gone: the largest savings first, and last the smallest that is enough.
fn lower(rows: &[&SkillCost], level: Level, mut excess: usize, changes: &mut LevelChanges) {
    let mut savings = Vec::new();
    for row in rows {
        let saving = row
            .cost_at(row.level_after(changes))
            .saturating_sub(row.cost_at(level));
        if saving > 0 {
            savings.push((saving, row));
        }
    }
    savings.sort_by_key(|(saving, _)| Reverse(*saving));

    let mut rest = savings.as_slice();
    while excess > 0 && !rest.is_empty() {
        let enough = rest.partition_point(|(saving, _)| *saving >= excess);
        let (saving, row) = rest[enough.saturating_sub(1)];
        changes.insert(row.skill.file.real.clone(), level);
        excess = excess.saturating_sub(saving);
        rest = &rest[1..];
    }
}
