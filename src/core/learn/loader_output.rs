//! What a skill's own loader gives one agent's model. The hook delivers learnings only where the loader falls short.

use super::delivery::Fix;
use crate::core::{
    agent::{Agent, Skill, prompt::Commands},
    learn::{
        loader_output::copy::Audiences,
        memory::{Memory, Tier, copy, copy::CopyState},
    },
    skill::{loader, loader::LoaderKind},
    sys::env::Env,
};

/// What a skill's own loader delivers.
pub enum LoaderOutput {
    /// It has no loader, or one that this agent does not run.
    Missing,
    Fails {
        cause: &'static str,
        fix: Option<Fix>,
    },
    /// Its awk prints only a part of the section.
    MissesSome,
    Delivers(LoaderKind),
    /// The agent runs the loader only where the person types the skill.
    DeliversWhenTyped(LoaderKind),
    /// Its copy is not allowed to hold the learnings, and only points at their file.
    PointsToFile,
    HasStaleCopy,
}

impl LoaderOutput {
    /// Works out the route. `commands_are_off` is asked only if that matters, since it reads settings.
    pub fn of(
        env: &Env,
        audiences: &Audiences,
        agent: Agent,
        skill: &Skill,
        memory: &Memory,
        commands_are_off: impl FnOnce() -> bool,
    ) -> Self {
        let Some(loader) = &skill.file.loader else {
            return Self::Missing;
        };
        match (loader.kind, agent.profile().prompt.commands) {
            (LoaderKind::Copy, _) if copy::holds_winner(skill, memory) => {
                Self::Delivers(LoaderKind::Copy)
            }
            (LoaderKind::Copy, _) => match copy::state(env, audiences, skill, memory) {
                CopyState::Authors => Self::Missing,
                CopyState::Current => Self::Delivers(LoaderKind::Copy),
                CopyState::PointsToFile => Self::PointsToFile,
                CopyState::Stale => Self::HasStaleCopy,
            },
            (LoaderKind::Prose, _) => {
                failure(env, loader.kind, memory).unwrap_or(Self::Delivers(loader.kind))
            }
            (_, Commands::NotRun) => Self::Missing,
            _ if commands_are_off() => Self::Fails {
                cause: "a setting keeps its loader from running",
                fix: None,
            },
            (kind, Commands::Run(_)) => failure(env, kind, memory).unwrap_or(Self::Delivers(kind)),
            (kind, Commands::RunWhenTyped(_)) => {
                failure(env, kind, memory).unwrap_or(Self::DeliversWhenTyped(kind))
            }
        }
    }
}

/// Why a loader would give the model none of the learnings, if that is so.
fn failure(env: &Env, kind: LoaderKind, memory: &Memory) -> Option<LoaderOutput> {
    let is_misread = !memory.learnings().is_empty() && memory.injected().trim_ascii().is_empty();
    let (cause, fix) = match kind {
        LoaderKind::Script if !env.folder().join(loader::SCRIPT_PATH).exists() => (
            "its loader's script is not in this project",
            Some(Fix::EnableLoader),
        ),
        LoaderKind::OneLiner | LoaderKind::Script | LoaderKind::Prose | LoaderKind::Custom
            if memory.read_by_one_liner() != memory.winner() =>
        {
            (
                "its loader looks only in the folder where the agent starts",
                None,
            )
        }
        LoaderKind::OneLiner | LoaderKind::Script if is_misread => {
            ("its loader cannot read the file", Some(Fix::RepairFile))
        }
        LoaderKind::OneLiner | LoaderKind::Script if !awk_prints_all(memory) => {
            return Some(LoaderOutput::MissesSome);
        }
        LoaderKind::Skilldeck if env.which("skilldeck").is_none() => {
            ("its loader does not find skilldeck on PATH", None)
        }
        LoaderKind::Prose
            if memory
                .winner()
                .is_some_and(|file| file.tier != Tier::Specweave) =>
        {
            ("its prose line names only the .specweave tier", None)
        }
        _ => return None,
    };
    Some(LoaderOutput::Fails { cause, fix })
}

fn awk_prints_all(memory: &Memory) -> bool {
    let printed = String::from_utf8_lossy(&memory.injected()).into_owned();
    let mut rest = printed.as_str();
    for line in memory
        .learnings()
        .iter()
        .flat_map(|learning| learning.text.lines())
    {
        match rest.split_once(line) {
            Some((_, after)) => rest = after,
            None => return false,
        }
    }
    true
}
