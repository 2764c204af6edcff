//! The list of agents. Each has a folder here that fills in a `Profile`.

pub(super) mod all;
pub mod claude;
mod codex;
mod copilot;
mod cursor;
mod gemini;
mod mewbo;
mod opencode;
mod pi;
#[cfg(test)]
mod reference;
mod wave;

use std::path::PathBuf;

use enumset::{EnumSet, EnumSetType};
use serde::{Deserialize, Serialize};

use super::{discovery::rules::Rules, profile::Profile};
use crate::core::sys::env::Env;

/// A coding agent that loads skills.
#[derive(
    Debug,
    EnumSetType,
    Hash,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    strum::Display,
    strum::EnumString,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Agent {
    Claude,
    Codex,
    Gemini,
    Opencode,
    Copilot,
    Pi,
    Cursor,
    /// Wave, which runs pipelines of other agents.
    Wave,
    Mewbo,
}

impl Agent {
    pub fn profile(self) -> &'static Profile {
        match self {
            Self::Claude => &claude::PROFILE,
            Self::Codex => &codex::PROFILE,
            Self::Gemini => &gemini::PROFILE,
            Self::Opencode => &opencode::PROFILE,
            Self::Copilot => &copilot::PROFILE,
            Self::Pi => &pi::PROFILE,
            Self::Cursor => &cursor::PROFILE,
            Self::Wave => &wave::PROFILE,
            Self::Mewbo => &mewbo::PROFILE,
        }
    }

    pub fn all() -> impl Iterator<Item = Self> {
        EnumSet::all().into_iter()
    }

    /// The product's name, such as "Claude Code".
    pub fn title(self) -> &'static str {
        self.rules().title
    }

    /// Two letters that stand for it in a narrow column.
    pub fn initials(self) -> &'static str {
        self.rules().initials
    }

    pub fn rules(self) -> &'static Rules {
        &self.profile().rules
    }

    /// The folder of its user settings.
    pub fn home(self, env: &Env) -> PathBuf {
        let (base, path) = self.rules().home;
        base.resolve(env).join(path).components().collect()
    }

    pub fn present(env: &Env) -> EnumSet<Self> {
        Self::all().filter(|agent| agent.is_present(env)).collect()
    }

    /// Whether this user or this project shows signs of using it.
    pub fn is_present(self, env: &Env) -> bool {
        if self.home(env).exists() {
            return true;
        }
        let is_in_project = |marker: &&str| {
            env.up_to_project()
                .any(|folder| folder.join(marker).exists())
        };
        self.rules().markers.iter().any(is_in_project)
    }
}
