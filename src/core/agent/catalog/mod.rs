//! The catalogue: the names and descriptions that a model gets before it has chosen a skill.

mod format;
mod gauge;
pub mod record;
mod settings;

use std::path::PathBuf;

use foldhash::{HashMap, HashSet};
use serde::Serialize;

pub(super) use self::format::{
    CatalogFormat, ManualOnlyFile, PlainCatalog, drop_descriptions, lacks_description, plain_entry,
    xml_entry, xml_escaped, xml_frame,
};
pub use self::{
    gauge::Gauge,
    settings::{Budget, Bundled, CatalogSettings},
};
use super::{
    Listing, Skill, View,
    discovery::rules::Collision,
    settings::{AgentSettings, switches::Position},
};
use crate::core::{
    agent::{
        Status,
        settings::switches::{Level, Switched},
    },
    change::Plan,
    sys::{env::Env, error::Result},
};

/// The budgets that the user has given skilldeck, in characters. Each replaces that of its view's agent.
pub type Budgets = HashMap<View, usize>;

/// How much of an entry fits in the budget.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
pub enum Fit {
    #[strum(to_string = "")]
    Whole,
    #[strum(to_string = "description shortened")]
    Shortened,
    #[strum(to_string = "description dropped")]
    NameOnly,
    #[strum(to_string = "left out")]
    Dropped,
}

pub struct CatalogEntry<'a> {
    pub skill: &'a Skill,
    /// What the model gets.
    pub text: String,
    /// As much of the description as the model gets.
    pub description: String,
    /// Its size in characters, before any cut.
    pub cost: usize,
    pub fit: Fit,
}

/// What one skill's entry costs, in characters.
#[derive(Debug, Clone, Copy)]
pub struct Prices {
    pub full: usize,
    pub name_only: usize,
}

/// One view's catalogue.
pub struct Catalog<'a> {
    pub entries: Vec<CatalogEntry<'a>>,
    pub gauge: Gauge,
    /// The agent's bundled skills that are listed beside the entries.
    pub(super) bundled: Vec<Bundled>,
    /// The folders that the entries refer to.
    pub(super) folders: Vec<PathBuf>,
    pub(super) env: &'a Env,
    listing: &'a Listing,
    budgets: &'a Budgets,
}

impl<'a> Catalog<'a> {
    pub fn new(env: &'a Env, listing: &'a Listing, budgets: &'a Budgets) -> Self {
        Self::of_skills(env, listing, budgets, listed_skills(listing))
    }

    /// The catalogue as it would be with this skill in the place of its namesakes, or beside the others.
    pub fn with_skill(&self, skill: &'a Skill) -> Self {
        let mut skills: Vec<_> = self.entries.iter().map(|entry| entry.skill).collect();
        let is_namesake = |other: &&Skill| other.name == skill.name;
        let position = skills.iter().position(is_namesake).unwrap_or(skills.len());
        skills.retain(|other| !is_namesake(other));
        skills.insert(position, skill);
        Self::of_skills(self.env, self.listing, self.budgets, skills)
    }

    fn of_skills(
        env: &'a Env,
        listing: &'a Listing,
        budgets: &'a Budgets,
        skills: Vec<&'a Skill>,
    ) -> Self {
        let view = listing.view;
        let format = view.profile().catalog;
        let settings = listing.inventory.layout.settings(view);
        let folders = format.named_folders(env, listing, &skills);

        let mut entries = Vec::with_capacity(skills.len());
        for skill in skills {
            let is_name_only = settings.catalog.omits_descriptions
                || matches!(position(skill, settings), Position::NameOnly);
            let (text, description) = if is_name_only {
                (format.entry_by_name(skill, &folders), String::new())
            } else {
                let description = format.description(skill, &settings.catalog);
                (format.entry(skill, &description, &folders), description)
            };
            entries.push(CatalogEntry {
                skill,
                cost: format.cost(&text),
                text,
                description,
                fit: Fit::Whole,
            });
        }

        let bundled = listed_bundled(env, listing, settings);
        let own_cost =
            format.frame_cost(&folders) + bundled.iter().map(|skill| skill.cost).sum::<usize>();
        let budget = match budgets.get(&view) {
            Some(characters) => Some(Budget::new(*characters, "the one that you gave skilldeck")),
            None => settings.catalog.budget.clone(),
        };
        let gauge = Gauge {
            view,
            skills: entries.len(),
            total: own_cost + entries.iter().map(|entry| entry.cost).sum::<usize>(),
            bundled: own_cost,
            budget,
            cut: 0,
            omits_descriptions: settings.catalog.omits_descriptions,
        };

        let mut catalog = Self {
            entries,
            gauge,
            bundled,
            folders,
            env,
            listing,
            budgets,
        };
        if let Some(limit) = catalog.gauge.limit()
            && catalog.gauge.total > limit
        {
            format.cut(&mut catalog, limit);
        }
        catalog
    }

    /// The gauges of the present agents that have a budget, the fullest first.
    ///
    /// No model gets the `all` view's catalogue, so these stand in for it. The list is empty in any other view, and
    /// where the user has given the `all` view a budget.
    pub fn agents(&self) -> Vec<Gauge> {
        let mut gauges = Vec::new();
        if self.listing.view != View::All || self.gauge.budget.is_some() {
            return gauges;
        }
        for view in self.listing.present_agents().iter().map(View::Agent) {
            let settings = self.listing.inventory.layout.settings(view);
            if settings.catalog.budget.is_some() || self.budgets.contains_key(&view) {
                let listing = self.listing.in_view(view);
                gauges.push(Catalog::new(self.env, &listing, self.budgets).gauge);
            }
        }
        gauges.sort_by(|a, b| {
            b.is_over()
                .cmp(&a.is_over())
                .then(b.fullness().total_cmp(&a.fullness()))
        });
        gauges
    }

    /// The gauges to check for an overrun, the fullest first: the agents', or else this catalogue's own. Never empty.
    pub fn into_gauges(mut self) -> Vec<Gauge> {
        // In a large library the entries take megabytes, and each agent's are about to be made.
        self.entries = Vec::new();
        let agents = self.agents();
        if agents.is_empty() {
            vec![self.gauge]
        } else {
            agents
        }
    }

    /// The entries as the model gets them, without the agent's bundled skills and its instructions.
    pub fn text(&self) -> String {
        let mut lines = String::new();
        for entry in &self.entries {
            if entry.fit != Fit::Dropped && !entry.text.is_empty() {
                lines += &entry.text;
                lines += "\n";
            }
        }
        if self.entries.is_empty() {
            lines
        } else {
            self.format().framed(lines, self)
        }
    }

    /// What a skill's entry would cost with its description and without, if the agent would list it at all.
    pub fn prices_of(&self, skill: &Skill) -> Option<Prices> {
        let format = self.format();
        let settings = &self
            .listing
            .inventory
            .layout
            .settings(self.listing.view)
            .catalog;
        if !format.lists(skill) || settings.is_withheld {
            return None;
        }
        let name_only = format.cost(&format.entry_by_name(skill, &self.folders));
        let full = if settings.omits_descriptions {
            name_only
        } else {
            format.cost(&format.entry(skill, &format.description(skill, settings), &self.folders))
        };
        Some(Prices { full, name_only })
    }

    /// The names of the skills whose use the agent itself has on record.
    pub fn names_used(&self) -> Vec<String> {
        self.format().names_used(self.env)
    }

    fn format(&self) -> &'static dyn CatalogFormat {
        self.listing.view.profile().catalog
    }

    /// An entry's text without its description.
    pub(super) fn bare_text(&self, entry: &CatalogEntry) -> String {
        if entry.description.is_empty() {
            entry.text.clone()
        } else {
            self.format().entry(entry.skill, "", &self.folders)
        }
    }

    /// What each entry costs without its description.
    pub(super) fn bare_costs(&self) -> Vec<usize> {
        let cost_of = |entry| self.format().cost(&self.bare_text(entry));
        self.entries.iter().map(cost_of).collect()
    }

    /// What the frame and the bundled skills take at the least.
    pub(super) fn least_other_cost(&self) -> usize {
        let bundled: usize = self.bundled.iter().map(|skill| skill.least_cost).sum();
        bundled + self.format().frame_cost(&self.folders)
    }

    /// Records that the budget leaves an entry only this much of its description.
    pub(super) fn cut_entry(&mut self, position: usize, description: String, fit: Fit) {
        let format = self.format();
        let entry = &mut self.entries[position];
        entry.text = format.entry(entry.skill, &description, &self.folders);
        entry.description = description;
        entry.fit = fit;
        self.gauge.cut += 1;
    }
}

/// The skills that a view's agent lists, in its order.
fn listed_skills(listing: &Listing) -> Vec<&Skill> {
    let agent = listing.view.profile();
    let layout = &listing.inventory.layout;
    let is_listed =
        |skill: &Skill| matches!(level_of(listing, skill), Level::Full | Level::NameOnly);

    let mut skills = Vec::new();
    let mut unlisted_winners = HashSet::default();
    for skill in &listing.skills {
        if !skill.status().is_always_loaded() {
            continue;
        }
        if is_listed(skill) {
            unlisted_winners.remove(skill.name());
            skills.push(skill);
        } else if agent.catalog.falls_back_on_shadowed() {
            unlisted_winners.insert(skill.name());
        }
    }
    for skill in &listing.skills {
        if skill.status() == Status::Shadowed
            && is_listed(skill)
            && unlisted_winners.remove(skill.name())
        {
            skills.push(skill);
        }
    }

    agent.catalog.sort(&mut skills, layout.roots(listing.view));
    if agent.rules.collision == Collision::Race {
        skills.dedup_by_key(|skill| &skill.name);
    }
    skills
}

/// The bundled skills that no switch takes out, and that no skill of the user's replaces.
fn listed_bundled(env: &Env, listing: &Listing, settings: &AgentSettings) -> Vec<Bundled> {
    let can_be_replaced = listing.view.rules().collision == Collision::FirstWins;
    let known = &settings.catalog.bundled;
    let mut listed = Vec::new();
    let Some(agent) = listing
        .view
        .agent()
        .filter(|_| !known.is_empty() && !settings.catalog.is_withheld)
    else {
        return listed;
    };
    // Codex's bundled skills become files once it has run, so its record has none to add.
    let without_files = match listing.inventory.record_of(env, agent) {
        Some(record) if can_be_replaced => record.without_files(listing, known),
        _ => known.clone(),
    };
    for bundled in without_files {
        let takes_its_name =
            |skill: &Skill| skill.name() == bundled.name && skill.status().is_always_loaded();
        if can_be_replaced && listing.skills.iter().any(takes_its_name) {
            continue;
        }
        match settings.switches.position(Switched::bundled(&bundled.name)) {
            Position::On => listed.push(bundled),
            Position::NameOnly => {
                let cost = listing
                    .view
                    .profile()
                    .catalog
                    .cost(&plain_entry(&bundled.name, ""));
                listed.push(Bundled {
                    cost,
                    least_cost: cost,
                    ..bundled
                });
            }
            Position::UserOnly | Position::Off(_) => {}
        }
    }
    listed
}

fn position<'a>(skill: &Skill, settings: &'a AgentSettings) -> &'a Position {
    settings.switches.position(skill.as_switched())
}

/// How much of a loaded skill its view's agent tells the model, before any cut for the budget.
pub fn level_of(listing: &Listing, skill: &Skill) -> Level {
    let settings = listing.inventory.layout.settings(skill.view);
    match position(skill, settings).level() {
        Level::Off => Level::Off,
        _ if settings.catalog.is_withheld || !skill.view.profile().catalog.lists(skill) => {
            Level::WhenTyped
        }
        Level::Full if settings.catalog.omits_descriptions => Level::NameOnly,
        level => level,
    }
}

/// Plans the setting with which a view's agent sends descriptions.
pub fn plan_descriptions(env: &Env, view: View) -> Result<Plan> {
    let title = view.rules().title;
    let mut plan = Plan::new(format!("Have {title} send descriptions"));
    view.profile().catalog.plan_descriptions(&mut plan, env)?;
    plan.note(format!("{title} will tell its model what each skill is for. That takes more of the catalogue's budget."));
    Ok(plan)
}
