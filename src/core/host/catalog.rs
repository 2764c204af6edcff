//! The catalogue: the names and descriptions that a model gets before it has chosen a skill.

use std::{path::Path, sync::Arc};

use serde::Serialize;

use super::{Listing, Root, Skill, rules::Collision, settings::HostSettings, switches::Position};
use crate::core::{skill::header::FileTrait, sys::text};

/// The description of an entry that has been cut down to its name.
const NO_DESCRIPTION: &str = "";

/// How one agent lists skills for its model. The provided methods give a plain `- name: description` list.
pub trait CatalogFormat: Sync {
    /// The agent's own budget in characters, if it has one.
    fn budget(&self) -> Option<usize>;

    /// Whether a loaded skill is listed.
    fn lists(&self, skill: &Skill) -> bool;

    /// Puts the skills in the agent's order. They come by the precedence of their roots.
    fn sort(&self, _skills: &mut [&Skill], _roots: &[Arc<Root>]) {}

    /// The description as the agent gives it.
    fn description(&self, skill: &Skill) -> String {
        text::one_line(skill.description())
    }

    /// One skill's entry. `roots` are those of the listed skills, in the order of their first use.
    fn entry(&self, skill: &Skill, description: &str, _roots: &[&Path]) -> String {
        plain_entry(skill.name(), description)
    }

    /// The entries with whatever the agent puts around them.
    fn framed(&self, entries: String, _roots: &[&Path]) -> String {
        entries
    }

    /// What the agent does when the entries pass the budget.
    fn overflow(&self) -> Overflow {
        Overflow::DropDescriptions
    }
}

/// The format of an agent that gives a plain list.
pub(super) struct PlainCatalog {
    pub budget: Option<usize>,
    /// Whether `disable-model-invocation` keeps a skill out.
    pub honours_hiding: bool,
}

impl CatalogFormat for PlainCatalog {
    fn budget(&self) -> Option<usize> {
        self.budget
    }

    fn lists(&self, skill: &Skill) -> bool {
        !(self.honours_hiding && skill.file.header.hidden_from_model)
    }
}

/// An entry of the form `- name: description`.
pub(super) fn plain_entry(name: &str, description: &str) -> String {
    if description.is_empty() {
        format!("- {name}")
    } else {
        format!("- {name}: {description}")
    }
}

/// An entry in the XML form that the Agent Skills standard suggests.
pub(super) fn xml_entry(skill: &Skill, description: &str) -> String {
    format!(
        "  <skill>\n    <name>{}</name>\n    <description>{description}</description>\n    <location>{}</location>\n  </skill>",
        skill.name,
        skill.path.display()
    )
}

/// The element around entries in the XML form.
pub(super) fn xml_frame(entries: &str) -> String {
    format!("<available_skills>\n{entries}</available_skills>\n")
}

/// Whether a skill's frontmatter has no description that is text.
pub(super) fn lacks_description(skill: &Skill) -> bool {
    let lacking =
        FileTrait::NoDescription | FileTrait::EmptyDescription | FileTrait::NestedDescription;
    !skill.file.header.traits.is_disjoint(lacking)
}

/// How an agent cuts a catalogue that is over its budget.
#[derive(Debug, Clone, Copy)]
pub enum Overflow {
    /// Names always stay. A description stays whole while it fits, in the order of the list.
    DropDescriptions,
    /// Every description gets the same room, and where even the names do not fit, the last skills go.
    ShortenEvenly {
        /// The most room that a description ever gets, in characters.
        longest: usize,
    },
}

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

/// One skill in the catalogue.
pub struct Entry<'a> {
    pub skill: &'a Skill,
    /// What the model gets.
    pub text: String,
    /// Its size in characters, before any cut.
    pub cost: usize,
    pub fit: Fit,
    description: String,
}

/// The catalogue's size before any cut, and its budget, both in characters.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Gauge {
    pub total: usize,
    pub budget: Option<usize>,
}

impl Gauge {
    /// Whether the catalogue has to be cut.
    pub fn is_over(self) -> bool {
        self.budget.is_some_and(|budget| self.total > budget)
    }
}

/// One view's catalogue.
pub struct Catalog<'a> {
    pub entries: Vec<Entry<'a>>,
    pub gauge: Gauge,
    listing: &'a Listing,
    format: &'static dyn CatalogFormat,
    /// The roots of the listed skills, in the order of their first use.
    roots: Vec<&'a Path>,
}

impl<'a> Catalog<'a> {
    /// Lists a view's skills as its agent does. `budget` replaces the agent's own.
    pub fn new(listing: &'a Listing, budget: Option<usize>) -> Self {
        let format = listing.view.agent().catalog;
        let settings = listing.inventory.layout.settings(listing.view);
        let skills = listed_skills(listing, settings);
        let roots = roots_of(&skills);

        let mut entries = Vec::with_capacity(skills.len());
        for skill in skills {
            let is_name_only = settings.omits_descriptions
                || matches!(position(skill, settings), Position::NameOnly);
            let description = if is_name_only {
                String::new()
            } else {
                format.description(skill)
            };
            let text = format.entry(skill, &description, &roots);
            entries.push(Entry {
                skill,
                cost: cost_of(&text),
                text,
                fit: Fit::Whole,
                description,
            });
        }

        let gauge = Gauge {
            total: entries.iter().map(|entry| entry.cost).sum(),
            budget: budget.or(settings.budget).or(format.budget()),
        };
        let mut catalog = Self {
            entries,
            gauge,
            listing,
            format,
            roots,
        };
        if gauge.is_over()
            && let Some(budget) = gauge.budget
        {
            match format.overflow() {
                Overflow::DropDescriptions => catalog.drop_descriptions(budget),
                Overflow::ShortenEvenly { longest } => catalog.shorten_evenly(budget, longest),
            }
        }
        catalog
    }

    /// The catalogue's size and budget, and how much is cut, in one line.
    pub fn summary(&self) -> String {
        let mut summary = format!(
            "{}, {} characters",
            text::count(self.entries.len(), "skill"),
            self.gauge.total
        );
        match self.gauge.budget {
            Some(budget) => summary += &format!(" against a budget of {budget}"),
            None => summary += "; no budget is known",
        }
        let cut = self
            .entries
            .iter()
            .filter(|entry| entry.fit != Fit::Whole)
            .count();
        if cut > 0 {
            summary += &format!("; {cut} would be cut");
        }
        let view = self.listing.view;
        if self
            .listing
            .inventory
            .layout
            .settings(view)
            .omits_descriptions
        {
            summary += &format!(
                "; {} leaves descriptions out by default",
                view.rules().title
            );
        }
        summary
    }

    /// The entries as the model gets them, without the agent's own instructions around them.
    pub fn text(&self) -> String {
        let mut lines = String::new();
        for entry in &self.entries {
            if entry.fit != Fit::Dropped {
                lines += &entry.text;
                lines += "\n";
            }
        }
        if lines.is_empty() {
            lines
        } else {
            self.format.framed(lines, &self.roots)
        }
    }

    /// What each entry costs without its description.
    fn bare_costs(&self) -> Vec<usize> {
        self.entries
            .iter()
            .map(|entry| cost_of(&self.format.entry(entry.skill, NO_DESCRIPTION, &self.roots)))
            .collect()
    }

    fn drop_descriptions(&mut self, budget: usize) {
        let bare_costs = self.bare_costs();
        let mut left = budget.saturating_sub(bare_costs.iter().sum());
        for (entry, bare_cost) in self.entries.iter_mut().zip(bare_costs) {
            let description_cost = entry.cost - bare_cost;
            if description_cost <= left {
                left -= description_cost;
            } else {
                entry.text = self.format.entry(entry.skill, NO_DESCRIPTION, &self.roots);
                entry.fit = Fit::NameOnly;
            }
        }
    }

    fn shorten_evenly(&mut self, budget: usize, longest: usize) {
        let bare_costs = self.bare_costs();
        let room = self.even_room(&bare_costs, budget, longest);
        let mut spent_on_names = 0;
        for (entry, bare_cost) in self.entries.iter_mut().zip(bare_costs) {
            spent_on_names += bare_cost;
            if spent_on_names > budget {
                entry.fit = Fit::Dropped;
            } else if entry.cost - bare_cost > room {
                let kept: String = entry
                    .description
                    .chars()
                    .take(room.saturating_sub(1))
                    .collect();
                entry.text = self.format.entry(entry.skill, &kept, &self.roots);
                entry.fit = if kept.is_empty() {
                    Fit::NameOnly
                } else {
                    Fit::Shortened
                };
            }
        }
    }

    /// The most room that every description can have within the budget.
    fn even_room(&self, bare_costs: &[usize], budget: usize, longest: usize) -> usize {
        let left = budget.saturating_sub(bare_costs.iter().sum());
        let fits = |room: &usize| {
            let costs = self
                .entries
                .iter()
                .zip(bare_costs)
                .map(|(entry, bare_cost)| (entry.cost - bare_cost).min(*room));
            costs.sum::<usize>() <= left
        };
        let rooms: Vec<_> = (0..=longest).collect();
        rooms.partition_point(fits).saturating_sub(1)
    }
}

/// The skills that a view's agent lists, in its order.
fn listed_skills<'a>(listing: &'a Listing, settings: &HostSettings) -> Vec<&'a Skill> {
    let agent = listing.view.agent();
    let mut skills = Vec::new();
    for skill in &listing.skills {
        if skill.status().is_loaded()
            && !matches!(position(skill, settings), Position::UserOnly)
            && agent.catalog.lists(skill)
        {
            skills.push(skill);
        }
    }
    agent
        .catalog
        .sort(&mut skills, listing.inventory.layout.roots(listing.view));
    if agent.rules.collision == Collision::Race {
        skills.dedup_by_key(|skill| &skill.name);
    }
    skills
}

fn roots_of<'a>(skills: &[&'a Skill]) -> Vec<&'a Path> {
    let mut roots = Vec::new();
    for neighbours in skills.chunk_by(|a, b| Arc::ptr_eq(&a.root, &b.root)) {
        let root = neighbours[0].root.path.as_path();
        if !roots.contains(&root) {
            roots.push(root);
        }
    }
    roots
}

fn position<'a>(skill: &Skill, settings: &'a HostSettings) -> &'a Position {
    settings.switches.position(&skill.name, &skill.file.real)
}

/// An entry's characters, with its line break.
fn cost_of(entry: &str) -> usize {
    entry.chars().count() + 1
}
