//! How Claude Code lists skills for its model.

use std::path::Path;

use crate::core::{
    host::{
        Skill,
        catalog::{self, CatalogFormat},
    },
    skill::{frontmatter, header::FileTrait, markdown},
    sys::text,
};

/// Claude Code cuts a description, with its `when_to_use`, after this many characters.
const LONGEST_DESCRIPTION: usize = 1536;
/// It cuts a first line that stands in for a description after this many.
const LONGEST_FIRST_LINE: usize = 100;

/// A plain list, in which a `name` that differs from the folder's is given as an alias.
pub struct Catalog;

impl CatalogFormat for Catalog {
    fn budget(&self) -> Option<usize> {
        Some(8000)
    }

    fn lists(&self, skill: &Skill) -> bool {
        let header = &skill.file.header;
        let is_hidden = header.hidden_from_model && !loses_its_fields(skill);
        let is_plugin_command = skill.root.plugin.is_some() && skill.folder().is_none();
        let is_undescribed_command =
            is_plugin_command && header.traits.contains(FileTrait::NoDescription);
        // A skill with `paths` is listed only once the model has touched one of them.
        !is_hidden && !is_undescribed_command && !header.has_paths
    }

    fn description(&self, skill: &Skill) -> String {
        let mut description = if catalog::lacks_description(skill) || loses_its_fields(skill) {
            first_body_line(skill)
        } else {
            skill.description().to_owned()
        };
        if let Some(when) = &skill.file.header.when_to_use {
            description += &format!(" - {}", when.trim());
        }
        let shortened = text::shorten(&text::one_line(&description), LONGEST_DESCRIPTION);
        shortened.replace('<', "&lt;").replace('>', "&gt;")
    }

    fn entry(&self, skill: &Skill, description: &str, _roots: &[&Path]) -> String {
        if !description.is_empty()
            && let Some(alias) = alias(skill)
        {
            return format!("- {} ({alias}): {description}", skill.name);
        }
        catalog::plain_entry(skill.name(), description)
    }
}

/// Whether Claude Code loads the file as if it had no frontmatter.
fn loses_its_fields(skill: &Skill) -> bool {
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
