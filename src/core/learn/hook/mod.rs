//! skilldeck's hooks: putting them into the agents' settings, and answering when an agent calls them.

mod answer;
mod delivered;
pub mod install;
pub mod log;
pub(super) mod message;
pub mod status;

use std::path::PathBuf;

pub use self::answer::{answer, reflect_later};
use crate::core::{
    host::{Host, hooks::Hooks},
    sys::error::{At, Error, Result},
};

/// The agent whose hooks are meant where none is named.
pub const DEFAULT_HOST: Host = Host::Claude;

/// The agents that can have our hooks.
pub fn hosts() -> impl Iterator<Item = Host> {
    Host::all().filter(|host| host.agent().hooks.is_some())
}

fn hooks_of(host: Host) -> Result<&'static dyn Hooks> {
    host.agent()
        .hooks
        .ok_or_else(|| Error::refused(format!("skilldeck has no hooks for {}", host.title())))
}

fn this_program() -> Result<PathBuf> {
    std::env::current_exe().at("find", "this program".as_ref())
}
