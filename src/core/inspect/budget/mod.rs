//! Spending a catalogue's budget: what each skill costs at each level, and which levels would fit.

pub mod fit;

use std::{path::Path, sync::Arc};

use foldhash::{HashMap, HashSet};

use crate::core::{
    agent::{
        Listing, Skill, View, Why,
        catalog::{Fit, Gauge, Prices},
        discovery::rules::Collision,
        settings::switches::Level,
    },
    context::Context,
    inspect::usage::{Usage, Uses},
    switch::{levels, levels::WantedLevel},
};

/// The levels that are to replace the present ones, by each skill's real file.
pub type LevelChanges = HashMap<Arc<Path>, Level>;

/// One agent's catalogue, with the skills that its settings keep out of it.
pub struct CatalogCosts {
    /// The catalogue as it is now.
    pub gauge: Gauge,
    /// The levels that the agent has, the fullest first.
    pub levels: &'static [Level],
    pub rows: Vec<SkillCost>,
}

pub struct SkillCost {
    pub skill: Skill,
    pub level: Level,
    pub prices: Prices,
    /// How much of its entry the budget leaves now.
    pub fit: Fit,
    /// Why its level cannot be changed, if it cannot.
    pub obstacle: Option<String>,
    /// Whether the agent itself has a use of it on record.
    pub is_on_record: bool,
}

impl SkillCost {
    pub fn cost_at(&self, level: Level) -> usize {
        match level {
            Level::Full => self.prices.full,
            Level::NameOnly => self.prices.name_only,
            Level::WhenTyped | Level::Off => 0,
        }
    }

    pub fn level_after(&self, changes: &LevelChanges) -> Level {
        changes
            .get(&self.skill.file.real)
            .copied()
            .unwrap_or(self.level)
    }

    /// Whether any agent is known to have used it, or it is too new to judge.
    pub fn may_be_needed(&self, usage: &Usage, new_skills: fit::NewSkills) -> bool {
        let is_spared =
            |uses: Uses| uses.count > 0 || (uses.is_too_new && new_skills == fit::NewSkills::Spare);
        self.is_on_record || usage.of(&self.skill).is_some_and(is_spared)
    }
}

impl CatalogCosts {
    /// The costs for each agent in question, the fullest catalogue first. Without any agent, it gives the view's own.
    pub fn all(context: &Context, listing: &Listing) -> Vec<Self> {
        let mut agents_costs = Vec::new();
        for agent in listing.agents_in_question() {
            agents_costs.push(Self::of(context, &listing.in_view(View::Agent(agent))));
        }
        if agents_costs.is_empty() {
            agents_costs.push(Self::of(context, listing));
        }
        agents_costs.sort_by(|a, b| b.gauge.fullness().total_cmp(&a.gauge.fullness()));
        agents_costs
    }

    /// The costs in a listing's own view.
    pub fn of(context: &Context, listing: &Listing) -> Self {
        let view = listing.view;
        let catalog = context.catalog(listing);
        let fits: HashMap<_, _> = catalog
            .entries
            .iter()
            .map(|entry| (entry.skill.path(), entry.fit))
            .collect();
        let on_record: HashSet<_> = catalog.names_used().into_iter().collect();
        let switches = &listing.inventory.layout.settings(view).switches;

        let mut rows = Vec::new();
        let mut names = HashSet::default();
        for skill in &listing.skills {
            let is_switched_off = matches!(skill.why, Why::Off(_)) && skill.root.barrier.is_none();
            if !skill.status().is_always_loaded()
                && !is_switched_off
                && !fits.contains_key(skill.path())
            {
                continue;
            }
            let Some(prices) = catalog.prices_of(skill) else {
                continue;
            };
            if !names.insert(skill.name()) && view.rules().collision != Collision::AllListed {
                continue;
            }
            rows.push(SkillCost {
                skill: skill.clone(),
                level: switches.position(skill.as_switched()).level(),
                prices,
                fit: fits.get(skill.path()).copied().unwrap_or(Fit::Whole),
                obstacle: match view.agent() {
                    Some(agent) => levels::obstacle(&context.env, listing, agent, skill),
                    None => Some("No agent is present whose settings could be changed.".to_owned()),
                },
                is_on_record: on_record.contains(skill.name()),
            });
        }

        let levels: &'static [Level] = match view.profile().switches {
            Some(format) => format.levels(),
            None => &[Level::Full],
        };
        Self {
            gauge: catalog.gauge,
            levels,
            rows,
        }
    }

    /// The catalogue's size once these changes are made.
    pub fn total_after(&self, changes: &LevelChanges) -> usize {
        let costs = self
            .rows
            .iter()
            .map(|row| row.cost_at(row.level_after(changes)));
        self.gauge.bundled + costs.sum::<usize>()
    }

    /// Says how large the catalogue would be, and what its budget is.
    pub fn describe_total(&self, changes: &LevelChanges) -> String {
        let title = self.gauge.view.rules().title;
        let total = self.total_after(changes);
        match self.gauge.limit() {
            Some(budget) => {
                format!("The catalogue of {title} comes to {total} of {budget} characters.")
            }
            None => format!("The catalogue of {title} comes to {total} characters."),
        }
    }

    /// The changes that would make a difference, ready to be planned.
    pub fn choices(&self, changes: &LevelChanges) -> Vec<WantedLevel> {
        let mut choices = Vec::new();
        for row in &self.rows {
            let level = row.level_after(changes);
            if level != row.level
                && let Some(agent) = self.gauge.view.agent()
            {
                choices.push(WantedLevel {
                    agent,
                    skill: row.skill.clone(),
                    level,
                });
            }
        }
        choices
    }
}
