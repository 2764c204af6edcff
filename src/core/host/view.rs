//! Seeing skills through one host's eyes, or through those of all.

use std::{fmt, str::FromStr};

use serde::{Deserialize, Serialize};

use super::{Host, agent::Agent, agents::all, rules::Rules};
use crate::core::sys::error::Error;

/// Whose eyes the skills are seen with.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Default, Deserialize)]
#[serde(try_from = "String")]
pub enum View {
    /// Every root of every host.
    #[default]
    All,
    /// What this host really loads.
    Host(Host),
}

impl View {
    /// The `all` view, and then each host's.
    pub fn every() -> impl Iterator<Item = Self> {
        std::iter::once(Self::All).chain(Host::all().map(Self::Host))
    }

    /// The view's agent. The `all` view has a neutral one of its own.
    pub fn agent(self) -> &'static Agent {
        match self {
            Self::All => &all::AGENT,
            Self::Host(host) => host.agent(),
        }
    }

    pub fn rules(self) -> &'static Rules {
        &self.agent().rules
    }

    pub fn host(self) -> Option<Host> {
        match self {
            Self::All => None,
            Self::Host(host) => Some(host),
        }
    }

    /// Its position in `every`.
    pub(super) fn index(self) -> usize {
        match self {
            Self::All => 0,
            Self::Host(host) => host as usize + 1,
        }
    }
}

impl fmt::Display for View {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::All => f.pad("all"),
            Self::Host(host) => host.fmt(f),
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
            "there is no host \"{name}\"; choose from {known}"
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
