//! How Copilot CLI lists skills for its model.

use std::{path::PathBuf, sync::Arc};

use crate::core::{
    host::{
        Root, Scope, Skill,
        catalog::{self, Bundled, CatalogFormat, CatalogSettings, Fit},
    },
    skill::{
        frontmatter,
        header::{DESCRIPTION_LIMIT, Kind},
    },
};

/// The bundled skills. They come after the user's, and before the commands.
pub const BUNDLED: [Bundled; 2] = [
    Bundled {
        name: "customize-cloud-agent",
        cost: 444,
        least_cost: 0,
    },
    Bundled {
        name: "github-pr-media",
        cost: 325,
        least_cost: 0,
    },
];

/// How many lines of the body stand in for a missing description.
const LINES_FOR_DESCRIPTION: usize = 3;
/// What starts the line of the skills that are past the budget.
const BY_NAME: &str = "Additional skills available (invoke by name): ";
/// How long that line may get.
const LONGEST_BY_NAME: usize = 5000;

/// An XML list by the kind of root and then by name. Past the budget, it gives names alone.
pub struct Catalog;

impl CatalogFormat for Catalog {
    fn budget_rule(&self) -> &'static str {
        "15,000 characters, or `SKILL_CHAR_BUDGET`; the skills past it are listed by name, in up to 5,000 more"
    }

    fn lists(&self, skill: &Skill) -> bool {
        !skill.file.header.hidden_from_model
    }

    fn sort(&self, skills: &mut [&Skill], roots: &[Arc<Root>]) {
        skills.sort_by_cached_key(|skill| (Group::of(skill, roots), skill.name.clone()));
    }

    fn description(&self, skill: &Skill, _settings: &CatalogSettings) -> String {
        if !catalog::lacks_description(skill) {
            return skill.file.header.description.clone();
        }
        let source = skill.source().unwrap_or_default();
        let lines = frontmatter::body(&source).lines().map(str::trim);
        let first_lines: Vec<_> = lines
            .filter(|line| !line.is_empty() && !line.starts_with('#'))
            .take(LINES_FOR_DESCRIPTION)
            .collect();
        first_lines
            .join(" ")
            .chars()
            .take(DESCRIPTION_LIMIT)
            .collect()
    }

    fn entry(&self, skill: &Skill, description: &str, _folders: &[PathBuf]) -> String {
        format!(
            "<skill>\n  <name>{}</name>\n  <description>{}</description>\n  <location>{}</location>\n</skill>",
            skill.name,
            escaped(description),
            location(skill)
        )
    }

    fn cost(&self, entry: &str) -> usize {
        entry.encode_utf16().count() + 1
    }

    fn framed(&self, mut entries: String, catalog: &catalog::Catalog) -> String {
        let with_fit = |fit| catalog.entries.iter().filter(move |entry| entry.fit == fit);
        let names: Vec<_> = with_fit(Fit::NameOnly)
            .map(|entry| entry.skill.name())
            .collect();
        if !names.is_empty() {
            entries += BY_NAME;
            entries += &names.join(", ");
            let left_out = with_fit(Fit::Dropped).count();
            if left_out > 0 {
                entries += &format!("... and {left_out} more");
            }
            entries += "\n";
        }
        catalog::xml_frame(&entries)
    }

    fn cut(&self, catalog: &mut catalog::Catalog, budget: usize) {
        let mut spent = 0;
        let mut bundled = Some(catalog.gauge.bundled);
        let mut line_length = BY_NAME.len();
        for position in 0..catalog.entries.len() {
            let entry = &catalog.entries[position];
            if entry.skill.root.kind == Kind::Command {
                spent += bundled.take().unwrap_or(0);
            }
            spent += entry.cost;
            if spent <= budget {
                continue;
            }

            line_length += entry.skill.name.len();
            let fit = if line_length <= LONGEST_BY_NAME {
                Fit::NameOnly
            } else {
                Fit::Dropped
            };
            line_length += ", ".len();
            catalog.cut_entry(position, String::new(), fit);
            // Its name stands in the closing line instead.
            catalog.entries[position].text.clear();
        }
    }
}

/// The parts of the list, in their order.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Group {
    Project,
    /// One of the user's own roots, by its position.
    User(Option<usize>),
    Plugins,
    Added,
    Commands,
}

impl Group {
    fn of(skill: &Skill, roots: &[Arc<Root>]) -> Self {
        match skill.scope() {
            _ if skill.root.kind == Kind::Command => Self::Commands,
            Scope::Project => Self::Project,
            Scope::Plugin => Self::Plugins,
            _ if skill.root.is_added => Self::Added,
            _ => Self::User(roots.iter().position(|root| Arc::ptr_eq(root, &skill.root))),
        }
    }
}

fn location(skill: &Skill) -> &'static str {
    match skill.scope() {
        Scope::Project => "project",
        Scope::Plugin => "plugin",
        _ if skill.root.is_added => "custom",
        _ => "user",
    }
}

fn escaped(text: &str) -> String {
    text.replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
        .replace('"', "&quot;")
        .replace('\'', "&apos;")
}
