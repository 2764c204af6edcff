//! How Claude Code lists skills for its model.

use std::{path::PathBuf, sync::Arc};

use unicode_width::UnicodeWidthStr;

use super::{budget, uses::Uses};
use crate::core::{
    agent::{
        Root, Scope, Skill, catalog,
        catalog::{CatalogFormat, CatalogSettings},
    },
    skill::{
        frontmatter,
        header::{FileTrait, Kind},
        markdown,
    },
    sys::{env::Env, text},
};

/// Claude Code cuts a first line that stands in for a description after this many characters.
const LONGEST_FIRST_LINE: usize = 100;

/// A plain list, in which a `name` that differs from the folder's is given as an alias.
pub struct Catalog;

impl CatalogFormat for Catalog {
    fn budget_rule(&self) -> &'static str {
        "1% of the model's context, shared with the bundled skills; past it, the least used skills lose their descriptions"
    }

    fn lists(&self, skill: &Skill) -> bool {
        let header = &skill.file.header;
        let is_hidden = header.hidden_from_model && !loses_its_fields(skill);
        let is_undescribed = skill.root.plugin.is_some()
            && header.traits.contains(FileTrait::NoDescription)
            && header.when_to_use.is_none();
        !is_hidden && !is_undescribed
    }

    fn falls_back_on_shadowed(&self) -> bool {
        true
    }

    fn sort(&self, skills: &mut [&Skill], roots: &[Arc<Root>]) {
        skills.sort_by_cached_key(|skill| {
            (Group::of(skill, roots), text::collation_key(skill.name()))
        });
    }

    fn description(&self, skill: &Skill, settings: &CatalogSettings) -> String {
        let mut description = if catalog::lacks_description(skill) || loses_its_fields(skill) {
            first_body_line(skill)
        } else {
            skill.description().to_owned()
        };
        if let Some(when) = &skill.file.header.when_to_use {
            description += &format!(" - {}", when.trim());
        }
        let longest = settings
            .longest_description
            .unwrap_or(budget::LONGEST_DESCRIPTION);
        let escaped = text::one_line(&description)
            .replace('<', "&lt;")
            .replace('>', "&gt;");
        text::shorten(&escaped, longest)
    }

    fn entry(&self, skill: &Skill, description: &str, _folders: &[PathBuf]) -> String {
        match alias(skill) {
            Some(alias) => catalog::plain_entry(&format!("{} ({alias})", skill.name), description),
            None => catalog::plain_entry(skill.name(), description),
        }
    }

    /// A name-only entry has no alias, unlike an entry whose description the budget has cut.
    fn entry_by_name(&self, skill: &Skill, _folders: &[PathBuf]) -> String {
        catalog::plain_entry(skill.name(), "")
    }

    /// Claude Code counts display columns, so a Chinese character costs two.
    fn cost(&self, entry: &str) -> usize {
        entry.width() + 1
    }

    fn names_used(&self, env: &Env) -> Vec<String> {
        Uses::read(env).names()
    }

    fn cut(&self, catalog: &mut catalog::Catalog, budget: usize) {
        let uses = Uses::read(catalog.env);
        let weights: Vec<_> = catalog
            .entries
            .iter()
            .map(|entry| uses.weight(entry.skill.name()))
            .collect();
        let mut order: Vec<_> = (0..weights.len()).collect();
        order.sort_by(|a, b| weights[*b].total_cmp(&weights[*a]));
        // The last entry needs no line break.
        catalog::drop_descriptions(catalog, budget.saturating_add(1), order);
    }
}

/// The parts of the list, in their order. A number is a root's position.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Group {
    Skills(Option<usize>),
    Commands,
    PluginCommands(Option<usize>),
    PluginSkills(Option<usize>),
}

impl Group {
    fn of(skill: &Skill, roots: &[Arc<Root>]) -> Self {
        let root = roots.iter().position(|root| Arc::ptr_eq(root, &skill.root));
        match (skill.scope(), skill.root.kind) {
            (Scope::Plugin, Kind::Skill) => Self::PluginSkills(root),
            (Scope::Plugin, Kind::Command) => Self::PluginCommands(root),
            (_, Kind::Skill) => Self::Skills(root),
            (_, Kind::Command) => Self::Commands,
        }
    }
}

/// Whether Claude Code loads the file as if it had no frontmatter.
fn loses_its_fields(skill: &Skill) -> bool {
    let declared = skill.root.declared.as_ref();
    if declared.is_some_and(|command| command.description.is_some()) {
        return false;
    }
    !skill
        .file
        .header
        .traits
        .is_disjoint(FileTrait::BrokenYaml | FileTrait::NoFrontmatter)
}

/// The other name by which a skill can be called, if its frontmatter gives one.
fn alias(skill: &Skill) -> Option<String> {
    let declared = skill.file.header.name.as_deref()?;
    if declared.contains(' ') || skill.folder().is_none() || loses_its_fields(skill) {
        return None;
    }
    let alias = match &skill.root.plugin {
        Some(plugin) => format!("{}:{declared}", plugin.name),
        None => declared.to_owned(),
    };
    (alias != *skill.name).then_some(alias)
}

fn first_body_line(skill: &Skill) -> String {
    let source = skill.source().unwrap_or_default();
    let body = if skill.file.header.traits.contains(FileTrait::NoFrontmatter) {
        &source
    } else {
        frontmatter::body(&source)
    };
    text::shorten(markdown::first_line(body), LONGEST_FIRST_LINE)
}
