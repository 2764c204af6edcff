//! Whether a skill's learnings reach each host's model, and by which route.

use std::collections::BTreeMap;

use enumset::EnumSet;
use serde::Serialize;

use crate::core::{
    host::{Host, Skill, hooks::Registration, permissions::CommandRules, prompt::Commands},
    memory::{Memory, Tier},
    skill::{
        command::{self, Syntax},
        frontmatter,
        loader::{self, LoaderKind},
        problem::{Code, FileProblem, Problem},
    },
    sys::env::Env,
};

/// What would make the learnings arrive.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Fix {
    InstallHook,
    EnableLoader,
    RepairFile,
}

/// Whether one skill's learnings reach one host's model.
#[derive(Debug, Clone, PartialEq)]
pub struct Delivery {
    pub host: Host,
    pub arrives: bool,
    /// The route by which they arrive, or what stops them.
    pub how: String,
    pub fix: Option<Fix>,
}

impl Delivery {
    fn arriving(host: Host, route: impl Into<String>) -> Self {
        Self {
            host,
            arrives: true,
            how: route.into(),
            fix: None,
        }
    }

    fn stopped(host: Host, cause: &str, fix: Option<Fix>) -> Self {
        Self {
            host,
            arrives: false,
            how: cause.to_owned(),
            fix,
        }
    }

    /// The outcome in a phrase, without the host's name.
    pub fn summary(&self) -> String {
        let verb = if self.arrives {
            "arrives"
        } else {
            "does not arrive:"
        };
        format!("{verb} {}", self.how)
    }
}

/// The hosts' hooks and permissions, read once so that many skills can be asked about.
pub struct DeliveryRoutes<'a> {
    env: &'a Env,
    /// The state of our hooks in each host that can have them.
    pub hooks: BTreeMap<Host, Registration>,
    /// The rules of each host that limits commands.
    permissions: BTreeMap<Host, Box<dyn CommandRules>>,
}

impl<'a> DeliveryRoutes<'a> {
    pub fn new(env: &'a Env) -> Self {
        let mut routes = Self {
            env,
            hooks: BTreeMap::new(),
            permissions: BTreeMap::new(),
        };
        for host in Host::all() {
            if let Some(hooks) = host.agent().hooks {
                routes.hooks.insert(host, hooks.registration(env));
            }
            if let Some(permissions) = host.agent().permissions {
                routes.permissions.insert(host, permissions.read(env));
            }
        }
        routes
    }

    /// Why a host would refuse a skill's loader, and so abort the skill.
    pub fn loader_refusal(&self, host: Host, skill: &Skill) -> Option<String> {
        let rules = self.permissions.get(&host)?;
        let loader = skill.file.loader.as_ref()?;
        let source = skill.source().ok()?;
        let commands = command::find(frontmatter::body(&source), Syntax::Spaced);
        let command = commands
            .iter()
            .find(|command| command.span == loader.span)?;
        rules.refusal(self.env, skill, &command.script)
    }

    /// The deliveries that matter: to the view's host, or else to the present hosts that load the skill.
    pub fn deliveries(
        &self,
        skill: &Skill,
        memory: &Memory,
        present: EnumSet<Host>,
    ) -> Vec<Delivery> {
        let hosts = match skill.view.host() {
            Some(host) => host.into(),
            // With none of them on this machine, the two most common stand in.
            None if skill.hosts.is_disjoint(present) => skill.hosts & (Host::Claude | Host::Codex),
            None => skill.hosts & present,
        };
        hosts
            .iter()
            .map(|host| self.delivery(host, skill, memory))
            .collect()
    }

    /// A memory's own problems, and one more if nothing loads it for this skill.
    pub fn problems(&self, skill: &Skill, memory: &Memory) -> Vec<FileProblem> {
        let mut problems = memory.problems();
        let is_loaded = skill.file.loader.is_some()
            || skill.hosts.iter().any(|host| self.has_working_hook(host));
        if !is_loaded
            && let Some(winner) = memory.winner()
            && !winner.learnings.is_empty()
        {
            let message = format!("{} has learnings, but nothing loads them", skill.name());
            problems.push(Problem::new(Code::MemoryNotLoaded, message).in_file(&winner.path));
        }
        problems
    }

    fn has_working_hook(&self, host: Host) -> bool {
        self.hooks.get(&host) == Some(&Registration::Working)
    }

    fn delivery(&self, host: Host, skill: &Skill, memory: &Memory) -> Delivery {
        if self.loader_refusal(host, skill).is_some() {
            return Delivery::stopped(
                host,
                "its permissions refuse the loader, which aborts the skill",
                Some(Fix::EnableLoader),
            );
        }
        if self.has_working_hook(host) && !own_loader_prints(self.env, skill, memory) {
            return Delivery::arriving(host, "by the hook");
        }

        let loader = skill.file.loader.as_ref().map(|loader| loader.kind);
        let obstacle = loader.and_then(|kind| loader_obstacle(self.env, kind, memory));
        if loader == Some(LoaderKind::Prose) && obstacle.is_none() {
            return Delivery::arriving(host, "if the model follows the prose line");
        }
        let condition = match host.agent().prompt.commands {
            Commands::NotRun => return Delivery::stopped(host, "it runs no commands", None),
            Commands::Run(_) => "",
            Commands::RunWhenTyped(_) => ", when typed as a command",
        };
        match (loader, obstacle) {
            (None, _) => self.without_loader(host),
            (Some(_), Some(obstacle)) => Delivery::stopped(host, obstacle.cause, obstacle.fix),
            (Some(kind), None) => Delivery::arriving(host, format!("by {kind}{condition}")),
        }
    }

    fn without_loader(&self, host: Host) -> Delivery {
        match self.hooks.get(&host) {
            None => Delivery::stopped(host, "the skill has no loader", Some(Fix::EnableLoader)),
            Some(Registration::Broken { cause, .. }) => {
                Delivery::stopped(host, cause, Some(Fix::InstallHook))
            }
            Some(_) => Delivery::stopped(
                host,
                "there is no loader and no hook",
                Some(Fix::InstallHook),
            ),
        }
    }
}

/// Why a skill's own loader would give the model none of its learnings.
struct Obstacle {
    cause: &'static str,
    fix: Option<Fix>,
}

fn loader_obstacle(env: &Env, kind: LoaderKind, memory: &Memory) -> Option<Obstacle> {
    let is_misread = !memory.learnings().is_empty() && memory.injected().trim_ascii().is_empty();
    let (cause, fix) = match kind {
        LoaderKind::Script if !env.project().join(loader::SCRIPT_PATH).exists() => (
            "its loader's script is not in this project",
            Some(Fix::EnableLoader),
        ),
        LoaderKind::OneLiner | LoaderKind::Script if is_misread => {
            ("its loader cannot read the file", Some(Fix::RepairFile))
        }
        LoaderKind::Skilldeck if env.which("skilldeck").is_none() => {
            ("its loader does not find skilldeck on PATH", None)
        }
        LoaderKind::Prose
            if memory
                .winner()
                .is_some_and(|file| file.tier != Tier::Specweave) =>
        {
            (
                "its prose line names only the .specweave tier",
                Some(Fix::InstallHook),
            )
        }
        _ => return None,
    };
    Some(Obstacle { cause, fix })
}

/// Whether a skill's loader takes care of its learnings. The hook then keeps quiet, so that they do not come twice.
pub fn own_loader_prints(env: &Env, skill: &Skill, memory: &Memory) -> bool {
    match &skill.file.loader {
        Some(loader) => {
            loader.kind == LoaderKind::Skilldeck
                || loader_obstacle(env, loader.kind, memory).is_none()
        }
        None => false,
    }
}

/// The name of the memory files for a skill that an agent has named.
///
/// A skill that is bundled with the agent has no file to be found, but may have learnings.
pub(super) fn memory_name(found: Option<&Skill>, name: &str) -> String {
    match found {
        Some(skill) => skill.memory_name().into_owned(),
        None => name.rsplit(':').next().unwrap_or_default().to_owned(),
    }
}
