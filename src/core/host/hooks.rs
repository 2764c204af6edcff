//! What shared code needs of an agent's hooks, through which skilldeck delivers learnings and hears of corrections.

use std::path::PathBuf;

use crate::core::{
    change::Plan,
    sys::{env::Env, error::Result, file},
};

/// One agent's hooks: how skilldeck's are registered, and how the agent talks to them.
pub trait Hooks: Sync {
    /// Tells whether the agent's settings have skilldeck's hooks, and whether they would run.
    fn registration(&self, env: &Env) -> Registration;

    /// Plans adding the hooks, which run `command`, or correcting those that are there.
    fn install(&self, plan: &mut Plan, env: &Env, command: &str, scope: HookScope) -> Result<()>;

    /// Plans taking skilldeck's hooks out, and no others.
    fn uninstall(&self, plan: &mut Plan, env: &Env, scope: HookScope) -> Result<()>;

    /// Reads what the agent has sent to a hook.
    fn read_call(&self, env: &Env, input: &[u8]) -> Result<HookCall>;

    /// What a hook prints so that the agent gives this text to its model.
    fn reply(&self, call: &HookCall, text: &str) -> String;
}

/// Whose settings the hooks go into.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum HookScope {
    /// The user's, for every project.
    User,
    /// This project's local ones, which are not committed.
    Project,
}

/// The state of skilldeck's hooks in an agent's settings.
#[derive(Debug, Clone, PartialEq)]
pub enum Registration {
    Absent,
    /// They are in this file, but would not run.
    Broken {
        file: PathBuf,
        cause: String,
    },
    Working,
}

/// One call of a hook by an agent.
pub struct HookCall {
    /// The agent's own name for the event, which a reply may have to repeat.
    pub event_name: String,
    /// The project that the agent was started in, where it says so.
    pub project: Option<PathBuf>,
    pub event: HookEvent,
}

/// What an agent tells a hook.
pub enum HookEvent {
    /// The person has typed this skill, or the model has called it.
    SkillUsed(String),
    /// The agent has finished a turn, which is in this transcript.
    TurnEnded(PathBuf),
    /// Something that does not concern skilldeck.
    Other,
}

/// The program that a hook's command runs, if the hook is skilldeck's.
pub(super) fn our_program(command: &str) -> Option<String> {
    let words = shlex::split(command)?;
    let [program, hook, run] = &words[..] else {
        return None;
    };
    let is_ours =
        hook == "hook" && run == "run" && file::name_of(program.as_ref()).starts_with("skilldeck");
    is_ours.then(|| program.clone())
}

/// Whether a shell would find this program.
pub(super) fn is_found(env: &Env, program: &str) -> bool {
    if program.contains('/') {
        file::is_executable(program.as_ref())
    } else {
        env.which(program).is_some()
    }
}
