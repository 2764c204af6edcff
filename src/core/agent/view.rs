//! Views: the skills as one agent sees them, or as all agents do together.

use std::{fmt, str::FromStr};

use serde::{Deserialize, Serialize};

use super::{Agent, discovery::rules::Rules, profile::Profile, profiles::all};
use crate::core::sys::error::Error;

/// Whose eyes the skills are seen with.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Default, Deserialize)]
#[serde(try_from = "String")]
pub enum View {
    /// Every root of every agent.
    #[default]
    All,
    /// What this agent really loads.
    Agent(Agent),
}

impl View {
    /// The `all` view, and then each agent's.
    pub fn every() -> impl Iterator<Item = Self> {
        std::iter::once(Self::All).chain(Agent::all().map(Self::Agent))
    }

    /// The profile of the view's agent. The `all` view has a neutral one of its own.
    pub fn profile(self) -> &'static Profile {
        match self {
            Self::All => &all::PROFILE,
            Self::Agent(agent) => agent.profile(),
        }
    }

    pub fn rules(self) -> &'static Rules {
        &self.profile().rules
    }

    pub fn agent(self) -> Option<Agent> {
        match self {
            Self::All => None,
            Self::Agent(agent) => Some(agent),
        }
    }

    /// Its position in `every`.
    pub(super) fn index(self) -> usize {
        match self {
            Self::All => 0,
            Self::Agent(agent) => agent as usize + 1,
        }
    }
}

impl fmt::Display for View {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::All => f.pad("all"),
            Self::Agent(agent) => agent.fmt(f),
        }
    }
}

impl FromStr for View {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        if let Some(view) = Self::every().find(|view| view.to_string().eq_ignore_ascii_case(name)) {
            return Ok(view);
        }
        let known: Vec<_> = Self::every().map(|view| view.to_string()).collect();
        let known = known.join(", ");
        Err(Error::failed(format!(
            "there is no agent \"{name}\"; choose from {known}"
        )))
    }
}

impl TryFrom<String> for View {
    type Error = Error;

    fn try_from(name: String) -> Result<Self, Error> {
        name.parse()
    }
}

impl Serialize for View {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
