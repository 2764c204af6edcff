//! skilldeck's hooks: putting them into the agents' settings, and answering when an agent calls them.

mod answer;
mod delivered;
pub mod install;
pub mod log;
pub(super) mod message;
mod program;
pub mod status;

use std::path::PathBuf;

pub use self::answer::{answer, reflect_later};
use crate::core::{
    agent::{Agent, running::hooks::Hooks},
    sys::error::{At, Error, Result},
};

/// The agent whose hooks are meant where none is named.
pub const DEFAULT_AGENT: Agent = Agent::Claude;

pub fn agents() -> impl Iterator<Item = Agent> {
    Agent::all().filter(|agent| agent.profile().hooks.is_some())
}

fn hooks_of(agent: Agent) -> Result<&'static dyn Hooks> {
    agent
        .profile()
        .hooks
        .ok_or_else(|| Error::refused(format!("skilldeck has no hooks for {}", agent.title())))
}

fn this_program() -> Result<PathBuf> {
    std::env::current_exe().at("find", "this program".as_ref())
}
