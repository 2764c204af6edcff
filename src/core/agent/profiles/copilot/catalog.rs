//! How Copilot CLI lists skills for its model.

use std::{
    borrow::Cow,
    path::{Path, PathBuf},
    sync::Arc,
};

use foldhash::{HashMap, HashSet};

use crate::core::{
    agent::{
        Root, Scope, Skill, catalog,
        catalog::{Bundled, CatalogFormat, CatalogSettings, Fit},
        discovery::root::Approach,
    },
    skill::{
        frontmatter,
        header::{DESCRIPTION_LIMIT, Kind},
    },
};

/// The bundled skills. They come after the user's, and before the commands.
pub const BUNDLED: [Bundled; 2] = [
    Bundled {
        name: Cow::Borrowed("customize-cloud-agent"),
        cost: 444,
        least_cost: 0,
    },
    Bundled {
        name: Cow::Borrowed("github-pr-media"),
        cost: 325,
        least_cost: 0,
    },
];

/// How many lines of the body stand in for a missing description.
const LINES_FOR_DESCRIPTION: usize = 3;
/// What starts the line of the skills that are past the budget.
pub const BY_NAME: &str = "Additional skills available (invoke by name): ";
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
        let runs = runs_of(roots, skills);
        skills
            .sort_by_cached_key(|skill| (runs.get(skill.root.path.as_path()), skill.name.clone()));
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
            catalog::xml_escaped(description),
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
            // The skill is named in the `BY_NAME` line instead.
            catalog.entries[position].text.clear();
        }
    }
}

/// What Copilot CLI calls the source of a root's skills.
#[derive(PartialEq)]
enum Source<'a> {
    Project,
    Inherited,
    Personal(&'a Path),
    Plugin,
    Custom,
    Commands,
}

impl<'a> Source<'a> {
    fn of(root: &'a Root, project: Option<&Path>) -> Self {
        if root.kind == Kind::Command {
            return Self::Commands;
        }
        match root.approach {
            Approach::FromProject if root.owner() == project => Self::Project,
            Approach::FromProject | Approach::InPackage => Self::Inherited,
            Approach::Added | Approach::ThroughSets | Approach::OfOtherAgent => Self::Custom,
            Approach::Known if root.plugin.is_some() => Self::Plugin,
            Approach::Known => Self::Personal(&root.path),
        }
    }
}

/// Numbers the roots in use, so that neighbours of one source share a number. Each such run is sorted by name.
fn runs_of<'a>(roots: &'a [Arc<Root>], skills: &[&Skill]) -> HashMap<&'a Path, usize> {
    let project = roots.first().and_then(|root| root.owner());
    let in_use: HashSet<_> = skills.iter().map(|skill| &skill.root.path).collect();
    let roots: Vec<_> = roots
        .iter()
        .filter(|root| in_use.contains(&root.path))
        .collect();
    let mut runs = HashMap::default();
    for (number, run) in roots
        .chunk_by(|a, b| Source::of(a, project) == Source::of(b, project))
        .enumerate()
    {
        runs.extend(run.iter().map(|root| (root.path.as_path(), number)));
    }
    runs
}

fn location(skill: &Skill) -> &'static str {
    match skill.root.approach {
        Approach::FromProject | Approach::InPackage => "project",
        Approach::Added | Approach::ThroughSets | Approach::OfOtherAgent => "custom",
        Approach::Known if skill.scope() == Scope::Plugin => "plugin",
        Approach::Known => "user",
    }
}
