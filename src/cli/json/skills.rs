//! The answers of `list`, `show`, `render` and `catalog`.

use std::borrow::Cow;

use rayon::prelude::*;
use serde::Serialize;
use serde_json::value::{RawValue, to_raw_value};

use super::{diagnose::Problem, path};
use crate::{
    cli::remedies,
    core::{
        agent::{Agent, Scope, Skill, Status, View, catalog, catalog::Fit},
        inspect::{
            deck::{Deck, details, details::Details},
            render::Prompt,
        },
        measure::optimize::OptimizationState,
        skill::{extensibility::Extensibility, problem, sections, tokens},
    },
};

/// The answer of `list`.
#[derive(Serialize)]
pub struct List {
    /// Each is a `Summary`, serialised in advance so that this can run in parallel.
    skills: Vec<Box<RawValue>>,
    /// The problems of roots and settings.
    problems: Vec<Problem>,
}

impl List {
    pub fn new(deck: &Deck) -> Self {
        let row = |skill| {
            let summary = Summary::new(deck, skill, &skill.problems());
            to_raw_value(&summary).expect("a summary holds only texts, lists and records")
        };
        Self {
            skills: deck.skills().par_iter().map(row).collect(),
            problems: Problem::list_with_paths(&deck.listing.inventory.problems),
        }
    }
}

/// What both `list` and `show` say of a skill.
#[derive(Serialize)]
struct Summary<'a> {
    name: &'a str,
    description: &'a str,
    path: Cow<'a, str>,
    scope: Scope,
    /// The plugin that it was installed with, or that declares it.
    plugin: Option<&'a str>,
    status: Status,
    reason: Option<String>,
    remedy: Option<String>,
    /// The agents that load this copy.
    #[serde(rename = "hosts")]
    agents: Vec<Agent>,
    /// The present agents that load another copy instead.
    contested_by: Vec<Agent>,
    extensibility: Extensibility,
    optimization: OptimizationState,
    problems: Vec<Problem>,
}

impl<'a> Summary<'a> {
    fn new(deck: &Deck, skill: &'a Skill, problems: &[problem::Problem]) -> Self {
        let reason = skill.reason(deck.env());
        Self {
            name: skill.name(),
            description: skill.description(),
            path: path(skill.path()),
            scope: skill.scope(),
            plugin: skill.plugin_name(),
            status: skill.status(),
            reason: reason.as_ref().map(|reason| reason.text.clone()),
            remedy: reason
                .and_then(|reason| reason.remedy)
                .as_ref()
                .map(remedies::words),
            agents: skill.agents.iter().collect(),
            contested_by: skill.contested.iter().collect(),
            extensibility: skill.extensibility(),
            optimization: deck.store.state(skill),
            problems: Problem::list(problems),
        }
    }
}

/// The answer of `show`.
#[derive(Serialize)]
pub struct Shown<'a> {
    #[serde(flatten)]
    summary: Summary<'a>,
    allowed_tools: Option<&'a [String]>,
    model_invocable: bool,
    user_invocable: bool,
    capabilities: Vec<&'a String>,
    /// Every path by which the file is reached.
    locations: Vec<Cow<'a, str>>,
    matrix: Vec<InAgent<'a>>,
    #[serde(rename = "rivals")]
    namesakes: Vec<OtherSkill<'a>>,
    look_alikes: Vec<OtherSkill<'a>>,
    pipelines: &'a [String],
    sections: Vec<Section<'a>>,
}

/// The answer of `split` without a section.
#[derive(Serialize)]
pub struct Sections<'a> {
    sections: Vec<Section<'a>>,
}

impl<'a> Sections<'a> {
    pub fn new(sections: &'a [sections::SkillSection]) -> Self {
        Self {
            sections: sections.iter().map(Section::new).collect(),
        }
    }
}

#[derive(Serialize)]
struct Section<'a> {
    heading: &'a str,
    level: usize,
    line: usize,
    tokens: usize,
}

impl<'a> Section<'a> {
    fn new(section: &'a sections::SkillSection) -> Self {
        Self {
            heading: &section.title,
            level: section.level,
            line: section.line,
            tokens: section.tokens,
        }
    }
}

#[derive(Serialize)]
struct InAgent<'a> {
    #[serde(rename = "host")]
    agent: Agent,
    present: bool,
    name: &'a str,
    status: Status,
    reason: Option<String>,
}

#[derive(Serialize)]
struct OtherSkill<'a> {
    name: &'a str,
    path: Cow<'a, str>,
    status: Status,
    drifted: bool,
}

impl<'a> Shown<'a> {
    pub fn new(deck: &'a Deck, details: &'a Details) -> Self {
        let skill = &details.skill;
        let in_agent = |seen: &'a details::InAgent| InAgent {
            agent: seen.agent,
            present: seen.is_present,
            name: seen.skill.name(),
            status: seen.skill.status(),
            reason: seen.skill.reason(deck.env()).map(|reason| reason.text),
        };
        let other = |skill: &'a Skill| OtherSkill {
            name: skill.name(),
            path: path(skill.path()),
            status: skill.status(),
            drifted: false,
        };
        let namesake = |namesake: &'a details::Namesake| OtherSkill {
            drifted: !namesake.drift.is_empty(),
            ..other(&namesake.skill)
        };

        Self {
            summary: Summary::new(deck, skill, &details.problems),
            allowed_tools: skill.allowed_tools(),
            model_invocable: !skill.file.header.hidden_from_model,
            user_invocable: !skill.file.header.hidden_from_user,
            capabilities: skill.capabilities().collect(),
            locations: deck
                .listing
                .inventory
                .paths_to(&skill.file.real)
                .into_iter()
                .map(path)
                .collect(),
            matrix: details.agents.iter().map(in_agent).collect(),
            namesakes: details.namesakes.iter().map(namesake).collect(),
            look_alikes: details
                .look_alikes
                .iter()
                .map(|look_alike| other(look_alike.skill))
                .collect(),
            pipelines: &details.pipelines,
            sections: details.sections.iter().map(Section::new).collect(),
        }
    }
}

/// The answer of `render`.
#[derive(Serialize)]
pub struct Rendered<'a> {
    name: &'a str,
    text: String,
    tokens: usize,
    /// The commands that have not run.
    pending: Vec<&'a str>,
    problems: Vec<Problem>,
}

impl<'a> Rendered<'a> {
    pub fn new(skill: &'a Skill, prompt: &'a Prompt) -> Self {
        let text = prompt.text();
        Self {
            name: skill.name(),
            tokens: tokens::estimate(&text),
            text,
            pending: prompt.pending(),
            problems: Problem::list(prompt.warnings()),
        }
    }
}

/// The answer of `catalog`.
#[derive(Serialize)]
pub struct Catalog<'a> {
    #[serde(rename = "host")]
    agent: View,
    /// In the `all` view, this is the fullest agent's.
    #[serde(flatten)]
    gauge: CatalogGauge,
    /// In the `all` view, each present agent that has a budget, the fullest first.
    agents: Vec<CatalogGauge>,
    skills: Vec<CatalogEntry<'a>>,
    text: String,
}

#[derive(Serialize)]
struct CatalogGauge {
    measured_for: View,
    total: usize,
    bundled: usize,
    budget: Option<usize>,
    budget_basis: Option<String>,
    over_budget: bool,
    cut: usize,
}

impl From<&catalog::Gauge> for CatalogGauge {
    fn from(gauge: &catalog::Gauge) -> Self {
        Self {
            measured_for: gauge.view,
            total: gauge.total,
            bundled: gauge.bundled,
            budget: gauge.limit(),
            budget_basis: gauge.budget.as_ref().map(|budget| budget.basis.clone()),
            over_budget: gauge.is_over(),
            cut: gauge.cut,
        }
    }
}

#[derive(Serialize)]
struct CatalogEntry<'a> {
    name: &'a str,
    path: Cow<'a, str>,
    cost: usize,
    fate: Fit,
}

impl<'a> Catalog<'a> {
    pub fn new(view: View, catalog: &catalog::Catalog<'a>) -> Self {
        let row = |entry: &catalog::CatalogEntry<'a>| CatalogEntry {
            name: entry.skill.name(),
            path: path(entry.skill.path()),
            cost: entry.cost,
            fate: entry.fit,
        };
        let agents = catalog.agents();
        Self {
            agent: view,
            gauge: agents.first().unwrap_or(&catalog.gauge).into(),
            agents: agents.iter().map(Into::into).collect(),
            skills: catalog.entries.iter().map(row).collect(),
            text: catalog.text(),
        }
    }
}
