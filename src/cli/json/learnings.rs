//! The answers of `memory`, `hook`, `reflect` and `context`.

use std::borrow::Cow;

use jiff::Timestamp;
use serde::Serialize;

use super::{diagnose::Problem, path};
use crate::{
    cli::remedies,
    core::{
        agent::{
            Agent,
            running::hooks::{ObstacleKind, Registration},
        },
        learn::{
            delivery,
            delivery::{Extent, Fix},
            hook::status::HookStatus,
            inbox,
            inbox::State,
            memory,
            memory::{
                Tier, TierFile, TierState,
                history::{Revision, Sharing},
            },
            overview::Overview,
            specweave,
            status::MemoryStatus,
        },
    },
};

/// The answer of `memory show`.
#[derive(Serialize)]
pub struct Memory<'a> {
    name: &'a str,
    /// The tier that wins.
    tier: Option<Tier>,
    path: Option<Cow<'a, str>>,
    injected: String,
    learnings: Vec<Learning<'a>>,
    tiers: Vec<MemoryFile<'a>>,
    problems: Vec<Problem>,
    delivery: Vec<Delivery<'a>>,
    sharing: Option<Sharing>,
}

#[derive(Serialize)]
struct MemoryFile<'a> {
    tier: Tier,
    path: Cow<'a, str>,
    state: TierState,
    learnings: Vec<Learning<'a>>,
}

#[derive(Serialize)]
struct Learning<'a> {
    text: &'a str,
    date: Option<String>,
}

#[derive(Serialize)]
struct Delivery<'a> {
    #[serde(rename = "host")]
    agent: Agent,
    /// Whether all of the learnings arrive, however the skill is used.
    arrives: bool,
    extent: Extent,
    how: &'a str,
    fix: Option<Fix>,
}

impl<'a> Memory<'a> {
    pub fn new(status: &'a MemoryStatus, sharing: Option<Sharing>) -> Self {
        let memory = &status.memory;
        let file = |file: &'a TierFile| MemoryFile {
            tier: file.tier,
            path: path(&file.path),
            state: file.state,
            learnings: learnings(&file.learnings),
        };
        let delivery = |to: &'a delivery::Delivery| Delivery {
            agent: to.agent,
            arrives: to.extent == Extent::All,
            extent: to.extent,
            how: &to.how,
            fix: to.fix,
        };
        Self {
            name: memory.name(),
            tier: memory.winner().map(|winner| winner.tier),
            path: memory.winner().map(|winner| path(&winner.path)),
            injected: String::from_utf8_lossy(&memory.injected()).into_owned(),
            learnings: learnings(memory.learnings()),
            tiers: memory.tiers().iter().map(file).collect(),
            problems: Problem::list_with_paths(&status.problems),
            delivery: status.deliveries.iter().map(delivery).collect(),
            sharing,
        }
    }
}

fn learnings(learnings: &[memory::Learning]) -> Vec<Learning<'_>> {
    learnings
        .iter()
        .map(|learning| Learning {
            text: &learning.text,
            date: learning.date(),
        })
        .collect()
}

/// The answer of `memory list`.
#[derive(Serialize)]
pub struct AllLearnings<'a> {
    inbox: Vec<Finding<'a>>,
    learnings: Vec<ListedLearning<'a>>,
}

#[derive(Serialize)]
struct ListedLearning<'a> {
    skill: &'a str,
    tier: Tier,
    text: &'a str,
    date: Option<String>,
    masked: bool,
    /// The agents that get it.
    reaches: Vec<Agent>,
    /// Another learning that says nearly the same.
    near_repeat: Option<&'a str>,
}

impl<'a> AllLearnings<'a> {
    pub fn new(overview: &'a Overview) -> Self {
        let mut learnings = Vec::new();
        for group in &overview.groups {
            for entry in &group.entries {
                learnings.push(ListedLearning {
                    skill: group.name(),
                    tier: entry.saved.tier,
                    text: &entry.saved.learning.text,
                    date: entry.saved.learning.date(),
                    masked: entry.is_masked,
                    reaches: group.reached_by(entry),
                    near_repeat: entry.near_repeat.as_deref(),
                });
            }
        }
        Self {
            inbox: Findings::new(&overview.inbox).learnings,
            learnings,
        }
    }
}

/// The answer of `hook status`.
#[derive(Serialize)]
pub struct Hooks<'a> {
    hooks: Vec<HooksOfAgent<'a>>,
}

#[derive(Serialize)]
struct HooksOfAgent<'a> {
    #[serde(rename = "host")]
    agent: Agent,
    present: bool,
    state: HookState,
    cause: Option<&'a str>,
    hint: Option<String>,
    files: Vec<Cow<'a, str>>,
}

#[derive(Serialize)]
#[serde(rename_all = "lowercase")]
enum HookState {
    Absent,
    Untrusted,
    Broken,
    Barred,
    Working,
}

impl<'a> Hooks<'a> {
    pub fn new(all: &'a [HookStatus]) -> Self {
        let mut hooks = Vec::new();
        for status in all {
            let (state, obstacle) = match &status.registration {
                Registration::Absent => (HookState::Absent, None),
                Registration::Working => (HookState::Working, None),
                Registration::Stopped(obstacle) => match obstacle.kind {
                    ObstacleKind::Untrusted => (HookState::Untrusted, Some(obstacle)),
                    ObstacleKind::Broken => (HookState::Broken, Some(obstacle)),
                    ObstacleKind::Barred => (HookState::Barred, Some(obstacle)),
                },
            };
            hooks.push(HooksOfAgent {
                agent: status.agent,
                present: status.is_present,
                state,
                cause: obstacle.map(|obstacle| obstacle.cause.as_str()),
                hint: obstacle.map(|obstacle| remedies::words(&obstacle.remedy)),
                files: status.files.iter().map(|file| path(file)).collect(),
            });
        }
        Self { hooks }
    }
}

/// The answer of `memory inject`.
#[derive(Serialize)]
pub struct Injected<'a> {
    pub text: &'a str,
}

/// The answer of `memory log`.
#[derive(Serialize)]
pub struct Log<'a> {
    commits: Vec<Commit<'a>>,
}

#[derive(Serialize)]
struct Commit<'a> {
    commit: &'a str,
    date: Timestamp,
    author: &'a str,
    subject: &'a str,
}

impl<'a> Log<'a> {
    pub fn new(versions: &'a [Revision]) -> Self {
        let row = |version: &'a Revision| Commit {
            commit: &version.commit,
            date: version.date,
            author: &version.author,
            subject: &version.subject,
        };
        Self {
            commits: versions.iter().map(row).collect(),
        }
    }
}

/// The answer of `reflect`.
#[derive(Serialize)]
pub struct Findings<'a> {
    learnings: Vec<Finding<'a>>,
}

#[derive(Serialize)]
struct Finding<'a> {
    id: &'a str,
    skill: &'a str,
    text: &'a str,
    quote: &'a str,
    conversation: &'a str,
    /// In how many conversations it was said, where that is more than one.
    repeats: usize,
    found_at: Timestamp,
    state: State,
}

impl<'a> Findings<'a> {
    pub fn new(findings: &'a [inbox::Finding]) -> Self {
        let row = |finding: &'a inbox::Finding| Finding {
            id: &finding.id,
            skill: &finding.skill,
            text: &finding.text,
            quote: &finding.quote,
            conversation: &finding.conversation,
            repeats: finding.repeats,
            found_at: finding.found_at,
            state: finding.state,
        };
        Self {
            learnings: findings.iter().map(row).collect(),
        }
    }
}

/// The answer of `context`.
#[derive(Serialize)]
pub struct ProjectContext<'a> {
    settings: Vec<Setting<'a>>,
    warning: Option<&'a str>,
}

#[derive(Serialize)]
struct Setting<'a> {
    section: &'a str,
    key: &'a str,
    value: &'a str,
}

impl<'a> ProjectContext<'a> {
    pub fn new(context: &'a specweave::ProjectContext) -> Self {
        let row = |setting: &'a specweave::Setting| Setting {
            section: setting.section,
            key: setting.key,
            value: &setting.value,
        };
        Self {
            settings: context.settings.iter().map(row).collect(),
            warning: context.warning.as_deref(),
        }
    }
}
