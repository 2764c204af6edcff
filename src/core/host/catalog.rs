//! The names and descriptions that a model gets before it has chosen a skill.

use std::path::Path;

use serde::Serialize;

use super::{
    Listing, Scope, Skill, Status,
    rules::{CatalogFormat, Collision},
    settings::{HostSettings, Position},
};
use crate::core::{
    skill::{frontmatter, header::FileTrait, markdown, yaml::Yaml},
    sys::{file, text},
};

const CLAUDE_CAP: usize = 1536;
const CODEX_CAP: usize = 1024;

/// What the budget does to an entry.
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

pub struct Entry<'a> {
    pub skill: &'a Skill,
    /// What the model gets.
    pub text: String,
    /// In characters, before any cut.
    pub cost: usize,
    pub fit: Fit,
    description: String,
}

pub struct Catalog<'a> {
    pub entries: Vec<Entry<'a>>,
    pub gauge: Gauge,
    format: CatalogFormat,
    /// Codex's aliases stand for these.
    roots: Vec<&'a Path>,
}

/// The catalogue's size before any cut against its budget, in characters.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Gauge {
    pub total: usize,
    pub budget: Option<usize>,
}

impl Gauge {
    pub fn is_over(self) -> bool {
        self.budget.is_some_and(|budget| self.total > budget)
    }
}

impl<'a> Catalog<'a> {
    /// `budget` replaces the host's own.
    pub fn new(listing: &'a Listing, budget: Option<usize>) -> Self {
        let (rules, settings) = (
            listing.view.rules(),
            listing.inventory.layout.settings(listing.view),
        );
        let format = rules.catalog.format;
        let mut skills: Vec<_> = listing
            .skills
            .iter()
            .filter(|skill| is_listed(skill, settings))
            .collect();
        match format {
            CatalogFormat::Codex => skills.sort_by_key(|skill| {
                (
                    skill.scope() != Scope::System,
                    skill.scope(),
                    &skill.name,
                    &skill.path,
                )
            }),
            CatalogFormat::Gemini => skills.sort_by_cached_key(|skill| {
                std::cmp::Reverse(
                    listing
                        .inventory
                        .layout
                        .roots(listing.view)
                        .iter()
                        .position(|root| root.path == skill.root.path),
                )
            }),
            CatalogFormat::Opencode => skills.sort_by_key(|skill| &skill.name),
            _ => {}
        }
        if rules.collision == Collision::Race {
            skills.dedup_by_key(|skill| &skill.name);
        }
        let mut catalog = Self {
            entries: Vec::new(),
            gauge: Gauge::default(),
            format,
            roots: Vec::new(),
        };
        for skill in skills {
            if format == CatalogFormat::Codex && !catalog.roots.contains(&&*skill.root.path) {
                catalog.roots.push(&skill.root.path);
            }
            let description = description(skill, format, settings);
            let text = catalog.line(skill, &description);
            catalog.entries.push(Entry {
                skill,
                cost: text.chars().count() + 1,
                text,
                fit: Fit::Whole,
                description,
            });
        }
        catalog.gauge = Gauge {
            total: catalog.entries.iter().map(|entry| entry.cost).sum(),
            budget: budget.or(settings.budget).or(rules.catalog.budget),
        };
        match catalog.gauge.budget.filter(|_| catalog.gauge.is_over()) {
            Some(budget) if format == CatalogFormat::Codex => catalog.shorten_evenly(budget),
            Some(budget) => catalog.drop_descriptions(budget),
            None => {}
        }
        catalog
    }

    fn line(&self, skill: &Skill, description: &str) -> String {
        let name = &skill.name;
        match self.format {
            CatalogFormat::Gemini | CatalogFormat::Opencode => format!(
                "  <skill>\n    <name>{name}</name>\n    <description>{description}</description>\n    <location>{}</location>\n  </skill>",
                skill.path.display()
            ),
            CatalogFormat::Codex => {
                let alias = self
                    .roots
                    .iter()
                    .position(|root| *root == skill.root.path)
                    .unwrap_or_default();
                let inside = skill
                    .path
                    .strip_prefix(&skill.root.path)
                    .unwrap_or(&skill.path);
                format!(
                    "- {name}: {description}{}(file: r{alias}/{})",
                    if description.is_empty() { "" } else { " " },
                    inside.display()
                )
            }
            _ if description.is_empty() => format!("- {name}"),
            CatalogFormat::Claude if let Some(alias) = claude_alias(skill) => {
                format!("- {name} ({alias}): {description}")
            }
            _ => format!("- {name}: {description}"),
        }
    }

    fn bare_costs(&self) -> Vec<usize> {
        self.entries
            .iter()
            .map(|entry| self.line(entry.skill, "").chars().count() + 1)
            .collect()
    }

    fn cut(&mut self, index: usize, description: &str, fit: Fit) {
        let text = self.line(self.entries[index].skill, description);
        (self.entries[index].text, self.entries[index].fit) = (text, fit);
    }

    /// Names always stay. A description stays whole while it fits, in the order of the list.
    fn drop_descriptions(&mut self, budget: usize) {
        let bare = self.bare_costs();
        let mut left = budget.saturating_sub(bare.iter().sum());
        for (index, bare) in bare.into_iter().enumerate() {
            match left.checked_sub(self.entries[index].cost - bare) {
                Some(rest) => left = rest,
                None => self.cut(index, "", Fit::NameOnly),
            }
        }
    }

    /// Every description gets the same room, and where even the names do not fit, the last skills go.
    fn shorten_evenly(&mut self, budget: usize) {
        let bare = self.bare_costs();
        let left = budget.saturating_sub(bare.iter().sum());
        let needs = |room: usize| {
            self.entries
                .iter()
                .zip(&bare)
                .map(|(entry, bare)| (entry.cost - bare).min(room))
                .sum::<usize>()
        };
        let room = (0..=CODEX_CAP)
            .collect::<Vec<_>>()
            .partition_point(|room| needs(*room) <= left)
            .saturating_sub(1);
        let mut spent = 0;
        for (index, bare) in bare.into_iter().enumerate() {
            spent += bare;
            if spent > budget {
                self.entries[index].fit = Fit::Dropped;
            } else if self.entries[index].cost - bare > room {
                let kept: String = self.entries[index]
                    .description
                    .chars()
                    .take(room.saturating_sub(1))
                    .collect();
                self.cut(
                    index,
                    &kept,
                    if kept.is_empty() {
                        Fit::NameOnly
                    } else {
                        Fit::Shortened
                    },
                );
            }
        }
    }

    pub fn summary(&self) -> String {
        let against = self.gauge.budget.map_or_else(
            || "; no budget is known".into(),
            |budget| format!(" against a budget of {budget}"),
        );
        let is_bare = self.format == CatalogFormat::Codex
            && self
                .entries
                .iter()
                .all(|entry| entry.description.is_empty());
        let omitted = if is_bare {
            "; Codex leaves descriptions out by default"
        } else {
            ""
        };
        let cut = Some(
            self.entries
                .iter()
                .filter(|entry| entry.fit != Fit::Whole)
                .count(),
        )
        .filter(|cut| *cut > 0);
        format!(
            "{}, {} characters{against}{}{omitted}",
            text::count(self.entries.len(), "skill"),
            self.gauge.total,
            cut.map(|cut| format!("; {cut} would be cut"))
                .unwrap_or_default()
        )
    }

    /// The entries as the model gets them, without the host's own instructions around them.
    pub fn text(&self) -> String {
        let lines: String = self
            .entries
            .iter()
            .filter(|entry| entry.fit != Fit::Dropped)
            .map(|entry| format!("{}\n", entry.text))
            .collect();
        match self.format {
            _ if lines.is_empty() => lines,
            CatalogFormat::Gemini | CatalogFormat::Opencode => {
                format!("<available_skills>\n{lines}</available_skills>\n")
            }
            CatalogFormat::Codex => {
                let roots: String = self
                    .roots
                    .iter()
                    .enumerate()
                    .map(|(index, root)| format!("- `r{index}` = `{}`\n", root.display()))
                    .collect();
                format!("### Skill roots\n{roots}### Available skills\n{lines}")
            }
            CatalogFormat::Plain | CatalogFormat::Claude | CatalogFormat::Mewbo => lines,
        }
    }
}

fn is_listed(skill: &Skill, settings: &HostSettings) -> bool {
    let (rules, header) = (skill.view.rules().catalog, &skill.file.header);
    let undescribed = header.traits.contains(FileTrait::NoDescription);
    matches!(skill.status(), Status::Active | Status::Ambiguous)
        && !(rules.honours_hiding
            && header.hidden_from_model
            && !(rules.format == CatalogFormat::Claude && loses_fields(skill)))
        && !matches!(
            settings.switches.position(&skill.name, &skill.file.real),
            Position::UserOnly
        )
        && match rules.format {
            CatalogFormat::Claude => {
                let is_plugin_command = skill.root.plugin.is_some() && skill.folder().is_none();
                !(header.has_paths || (undescribed && is_plugin_command))
            }
            CatalogFormat::Codex => !only_on_request(skill),
            CatalogFormat::Opencode => !undescribed,
            _ => true,
        }
}

/// Claude Code loads such a file, but as if it had no frontmatter.
fn loses_fields(skill: &Skill) -> bool {
    !skill
        .file
        .header
        .traits
        .is_disjoint(FileTrait::BrokenYaml | FileTrait::NoFrontmatter)
}

fn only_on_request(skill: &Skill) -> bool {
    let policy = file::read_text(&file::parent(&skill.file.real).join("agents/openai.yaml"))
        .ok()
        .and_then(|source| Yaml::parse(&source).ok());
    policy.is_some_and(|policy| {
        policy.get("policy").get("allow_implicit_invocation").flag() == Some(false)
    })
}

fn claude_alias(skill: &Skill) -> Option<String> {
    let declared =
        skill.file.header.name.as_deref().filter(|name| {
            !name.contains(' ') && skill.folder().is_some() && !loses_fields(skill)
        })?;
    let alias = skill.root.plugin.as_ref().map_or_else(
        || declared.to_owned(),
        |plugin| format!("{}:{declared}", plugin.name),
    );
    (alias != *skill.name).then_some(alias)
}

fn description(skill: &Skill, format: CatalogFormat, settings: &HostSettings) -> String {
    let header = &skill.file.header;
    let unwritten = !header.traits.is_disjoint(
        FileTrait::NoDescription | FileTrait::EmptyDescription | FileTrait::NestedDescription,
    );
    match format {
        _ if matches!(
            settings.switches.position(&skill.name, &skill.file.real),
            Position::NameOnly
        ) =>
        {
            String::new()
        }
        CatalogFormat::Claude => {
            let own = if unwritten || loses_fields(skill) {
                first_body_line(skill)
            } else {
                skill.description().to_owned()
            };
            let both = header
                .when_to_use
                .as_ref()
                .map_or_else(|| own.clone(), |when| format!("{own} - {}", when.trim()));
            text::shorten(&text::one_line(&both), CLAUDE_CAP)
                .replace('<', "&lt;")
                .replace('>', "&gt;")
        }
        CatalogFormat::Codex if !settings.lists_descriptions => String::new(),
        CatalogFormat::Codex => text::shorten(&text::one_line(skill.description()), CODEX_CAP),
        CatalogFormat::Gemini | CatalogFormat::Opencode if unwritten => String::new(),
        CatalogFormat::Gemini | CatalogFormat::Opencode => skill.description().to_owned(),
        CatalogFormat::Mewbo => skill.description().chars().take(1024).collect(),
        CatalogFormat::Plain => text::one_line(skill.description()),
    }
}

fn first_body_line(skill: &Skill) -> String {
    let source = skill.source().unwrap_or_default();
    let body = if skill.file.header.traits.contains(FileTrait::NoFrontmatter) {
        &source
    } else {
        frontmatter::body(&source)
    };
    text::shorten(markdown::first_line(body), 100)
}
