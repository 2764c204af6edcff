//! How an agent writes its catalogue, and the forms that several agents share.

use std::{path::PathBuf, sync::Arc};

use super::{Catalog, CatalogSettings, Fit};
use crate::core::{
    agent::{Listing, Root, Skill},
    change::Plan,
    skill::header::FileTrait,
    sys::{env::Env, error::Result, text},
};

/// How one agent lists skills for its model. The provided methods give a plain `- name: description` list.
pub trait CatalogFormat: Sync {
    /// How the agent sets its budget and what it does past it, in words for the manual.
    fn budget_rule(&self) -> &'static str {
        "none known"
    }

    /// Whether a loaded skill is listed.
    fn lists(&self, skill: &Skill) -> bool;

    /// Whether a shadowed skill is listed when the copy that shadows it is not.
    fn falls_back_on_shadowed(&self) -> bool {
        false
    }

    /// Puts the skills in the agent's order. They come by the precedence of their roots.
    fn sort(&self, _skills: &mut [&Skill], _roots: &[Arc<Root>]) {}

    /// The description as the agent gives it.
    fn description(&self, skill: &Skill, _settings: &CatalogSettings) -> String {
        text::one_line(skill.description())
    }

    /// The folders that the catalogue names once, so that its entries can refer to them.
    fn named_folders(&self, _env: &Env, _listing: &Listing, _skills: &[&Skill]) -> Vec<PathBuf> {
        Vec::new()
    }

    /// One skill's entry, given the named folders.
    fn entry(&self, skill: &Skill, description: &str, _folders: &[PathBuf]) -> String {
        plain_entry(skill.name(), description)
    }

    /// The entry of a skill whose description a setting keeps out.
    fn entry_by_name(&self, skill: &Skill, folders: &[PathBuf]) -> String {
        self.entry(skill, "", folders)
    }

    /// What an entry takes from the budget, with its line break.
    fn cost(&self, entry: &str) -> usize {
        entry.chars().count() + 1
    }

    /// What the agent's additions to the entries take from the budget.
    fn frame_cost(&self, _folders: &[PathBuf]) -> usize {
        0
    }

    /// The entries with whatever the agent puts around them.
    fn framed(&self, entries: String, _catalog: &Catalog) -> String {
        entries
    }

    /// The names of the skills whose use the agent itself has on record. That outlasts its transcripts.
    fn names_used(&self, _env: &Env) -> Vec<String> {
        Vec::new()
    }

    /// Plans the setting that makes the agent send descriptions, where it leaves them out.
    fn plan_descriptions(&self, _plan: &mut Plan, _env: &Env) -> Result<()> {
        Ok(())
    }

    /// The file that keeps a skill from the model, where `disable-model-invocation` does not.
    fn manual_only_file(&self) -> Option<ManualOnlyFile> {
        None
    }

    /// Cuts a catalogue that is over its budget.
    fn cut(&self, catalog: &mut Catalog, budget: usize) {
        let in_order = (0..catalog.entries.len()).collect();
        drop_descriptions(catalog, budget, in_order);
    }
}

/// A file in a skill's folder, and the YAML in it that keeps the skill from the model.
pub struct ManualOnlyFile {
    pub path: &'static str,
    pub key: &'static str,
    pub setting: &'static str,
}

/// Keeps every name, and then each description that still fits, trying the entries in this order.
pub fn drop_descriptions(catalog: &mut Catalog, budget: usize, order: Vec<usize>) {
    let bare_costs = catalog.bare_costs();
    let names: usize = bare_costs.iter().sum();
    let mut left = budget.saturating_sub(names + catalog.least_other_cost());
    for position in order {
        let description_cost = catalog.entries[position].cost - bare_costs[position];
        if description_cost <= left {
            left -= description_cost;
        } else {
            catalog.cut_entry(position, String::new(), Fit::NameOnly);
        }
    }
}

/// The format of an agent that gives a plain list.
pub struct PlainCatalog {
    /// Whether `disable-model-invocation` keeps a skill out.
    pub honours_hiding: bool,
}

impl CatalogFormat for PlainCatalog {
    fn lists(&self, skill: &Skill) -> bool {
        !(self.honours_hiding && skill.file.header.hidden_from_model)
    }
}

pub fn plain_entry(name: &str, description: &str) -> String {
    if description.is_empty() {
        format!("- {name}")
    } else {
        format!("- {name}: {description}")
    }
}

/// An entry in the XML form that the Agent Skills standard suggests.
pub fn xml_entry(name: &str, description: &str, location: &str) -> String {
    format!(
        "  <skill>\n    <name>{name}</name>\n    <description>{description}</description>\n    <location>{location}</location>\n  </skill>"
    )
}

pub fn xml_escaped(text: &str) -> String {
    text.replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
        .replace('"', "&quot;")
        .replace('\'', "&apos;")
}

/// The element around entries in the XML form.
pub fn xml_frame(entries: &str) -> String {
    format!("<available_skills>\n{entries}</available_skills>\n")
}

pub fn lacks_description(skill: &Skill) -> bool {
    let lacking =
        FileTrait::NoDescription | FileTrait::EmptyDescription | FileTrait::NestedDescription;
    !skill.file.header.traits.is_disjoint(lacking)
}
