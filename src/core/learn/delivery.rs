//! Whether a skill's learnings reach each host's model, and by which route.

use serde::Serialize;

use super::registration::Registration;
use crate::core::{
    host::{Host, Skill, rules::Rendering, settings::claude::Layers},
    memory::{Memory, Tier},
    render::permission::Permissions,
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

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Delivery {
    pub host: Host,
    pub arrives: bool,
    /// The route, or the obstacle.
    pub how: String,
    pub fix: Option<Fix>,
}

impl Delivery {
    pub fn summary(&self) -> String {
        format!(
            "{} {}",
            if self.arrives {
                "arrives"
            } else {
                "does not arrive:"
            },
            self.how
        )
    }
}

/// What is the same for every skill.
pub struct DeliveryRoutes<'a> {
    env: &'a Env,
    layers: Layers,
    pub hook: Registration,
}

/// Why a skill's own loader would print nothing of these learnings, if it ran.
fn silence(env: &Env, kind: LoaderKind, memory: &Memory) -> Option<(&'static str, Fix)> {
    let is_misread = !memory.learnings().is_empty() && memory.injected().trim_ascii().is_empty();
    match kind {
        LoaderKind::Script if !env.project().join(loader::SCRIPT_PATH).exists() => Some((
            "its loader's script is not in this project",
            Fix::EnableLoader,
        )),
        LoaderKind::OneLiner | LoaderKind::Script if is_misread => {
            Some(("its loader cannot read the file", Fix::RepairFile))
        }
        LoaderKind::Ours if env.which("skilldeck").is_none() => Some((
            "its loader does not find skilldeck on PATH",
            Fix::InstallHook,
        )),
        LoaderKind::Prose
            if memory
                .winner()
                .is_some_and(|file| file.tier != Tier::Specweave) =>
        {
            Some((
                "its prose line names only the .specweave tier",
                Fix::InstallHook,
            ))
        }
        _ => None,
    }
}

/// The hook keeps quiet for such a skill, so that the model does not get the learnings twice.
pub fn own_loader_prints(env: &Env, skill: &Skill, memory: &Memory) -> bool {
    skill.file.loader.as_ref().is_some_and(|loader| {
        loader.kind == LoaderKind::Ours || silence(env, loader.kind, memory).is_none()
    })
}

impl<'a> DeliveryRoutes<'a> {
    pub fn new(env: &'a Env) -> Self {
        let layers = Layers::of(env);
        Self {
            env,
            hook: Registration::read(env, &layers),
            layers,
        }
    }

    /// Why Claude Code would refuse the skill's loader, and so abort the skill.
    pub fn refusal(&self, skill: &Skill) -> Option<String> {
        let (loader, source) = (skill.file.loader.as_ref()?, skill.source().ok()?);
        let command = command::find(frontmatter::body(&source), Syntax::Spaced)
            .into_iter()
            .find(|command| command.span == loader.span)?;
        Permissions::new(&self.layers, skill).refusal(self.env, &command.script)
    }

    pub fn to(&self, host: Host, skill: &Skill, memory: &Memory) -> Delivery {
        let by = |how: String| Delivery {
            host,
            arrives: true,
            how,
            fix: None,
        };
        let stopped = |how: &str, fix| Delivery {
            host,
            arrives: false,
            how: how.to_owned(),
            fix,
        };
        let kind = skill.file.loader.as_ref().map(|loader| loader.kind);
        let silence = kind.and_then(|kind| silence(self.env, kind, memory));
        let rendering = host.rules().rendering;
        match (kind, silence) {
            _ if rendering == Rendering::Claude && self.refusal(skill).is_some() => stopped(
                "its permissions refuse the loader, which aborts the skill",
                Some(Fix::EnableLoader),
            ),
            _ if rendering == Rendering::Claude
                && self.hook == Registration::Working
                && !own_loader_prints(self.env, skill, memory) =>
            {
                by("by the hook".into())
            }
            (Some(LoaderKind::Prose), None) => by("if the model follows the prose line".into()),
            _ if !matches!(
                rendering,
                Rendering::Claude | Rendering::Mewbo | Rendering::Opencode
            ) =>
            {
                stopped("it runs no commands", None)
            }
            (Some(LoaderKind::Ours), Some((cause, _))) => stopped(cause, None),
            (_, Some((cause, fix))) => stopped(cause, Some(fix)),
            (Some(kind), None) if rendering == Rendering::Opencode => {
                by(format!("by {kind}, when typed as a command"))
            }
            (Some(kind), None) => by(format!("by {kind}")),
            (None, _) if rendering != Rendering::Claude => {
                stopped("the skill has no loader", Some(Fix::EnableLoader))
            }
            (None, _) => match &self.hook {
                Registration::Broken { cause, .. } => stopped(cause, Some(Fix::InstallHook)),
                _ => stopped("there is no loader and no hook", Some(Fix::InstallHook)),
            },
        }
    }

    /// For the view's host, or else the present hosts that load the skill.
    pub fn to_all(
        &self,
        skill: &Skill,
        memory: &Memory,
        present: enumset::EnumSet<Host>,
    ) -> Vec<Delivery> {
        let hosts = skill.view.host().map_or_else(
            || {
                Some(skill.hosts & present)
                    .filter(|hosts| !hosts.is_empty())
                    .unwrap_or(skill.hosts & (Host::Claude | Host::Codex))
            },
            Into::into,
        );
        hosts
            .iter()
            .map(|host| self.to(host, skill, memory))
            .collect()
    }

    /// The memory's own problems, and whether anything loads it for this skill.
    pub fn problems(&self, skill: &Skill, memory: &Memory) -> Vec<FileProblem> {
        let mut problems = memory.problems();
        let hooked = self.hook == Registration::Working && skill.hosts.contains(Host::Claude);
        if let Some(file) = memory
            .winner()
            .filter(|file| !file.learnings.is_empty() && skill.file.loader.is_none() && !hooked)
        {
            problems.push(
                Problem::new(
                    Code::MemoryNotLoaded,
                    format!("{} has learnings, but nothing loads them", skill.name()),
                )
                .in_file(&file.path),
            );
        }
        problems
    }
}
