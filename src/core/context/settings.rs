//! The user's own settings file. A project's settings can change only what is checked.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::core::{
    agent::{View, catalog::Budgets, others::OtherAgent},
    sys::{config_file, config_file::Dialect, env::Env, error::Result, store, store::Record},
};

const VERSION: u32 = 1;

/// The content of `config.toml`. The manual describes each field.
#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    #[serde(rename = "version")]
    _version: Option<u32>,
    pub roots: Vec<PathBuf>,
    pub other_agents: Vec<OtherAgent>,
    pub view: Option<View>,
    pub capabilities: Vec<String>,
    pub theme: ThemeChoice,
    pub mouse: Option<bool>,
    /// Look for changes on a timer too, for file systems that report none.
    pub poll: bool,
    /// From an action's name to its keys.
    pub keys: BTreeMap<String, Vec<String>>,
    /// Catalogue budgets in characters, by view.
    pub budgets: Budgets,
    pub model: ModelSettings,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ThemeChoice {
    #[default]
    Auto,
    Dark,
    Light,
    /// The terminal's own sixteen colours.
    Ansi,
    Mono,
}

/// The chat model that rewrites and judges: a server, or a command.
#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ModelSettings {
    pub name: Option<String>,
    pub base_url: Option<String>,
    /// A shell command that reads a prompt and prints a reply.
    pub command: Option<String>,
    /// How long to wait for a reply, in seconds.
    pub timeout: Option<u64>,
    /// Whether this model also reads what the user has typed to their agents, to find corrections.
    pub reflect: bool,
}

impl Settings {
    pub fn path(env: &Env) -> PathBuf {
        env.config_home().join("skilldeck/config.toml")
    }

    pub fn wants_mouse(&self) -> bool {
        self.mouse.unwrap_or(true)
    }

    /// Reads the settings. A missing file gives the defaults, and one of a newer version is refused.
    pub fn load(path: &Path) -> Result<Self> {
        refuse_newer(path, VERSION)?;
        Ok(config_file::read(path, Dialect::Toml)?.unwrap_or_default())
    }
}

/// Refuses a TOML file of a newer version, before its unknown keys can be taken for mistakes.
pub(super) fn refuse_newer(path: &Path, known: u32) -> Result<()> {
    #[derive(Deserialize)]
    struct Header {
        version: Option<u32>,
    }
    let header: Option<Header> = config_file::read(path, Dialect::Toml)?;
    let version = header.and_then(|header| header.version);
    store::refuse_newer(path, version.unwrap_or(known), known)
}

/// What the browser carries over to its next start.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Remembered {
    pub view: Option<View>,
    /// Whether the tree groups skills by their source, and not by their root.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub groups_by_source: bool,
    /// When the user last looked at Activity.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub activity_seen: Option<Timestamp>,
}

impl Record for Remembered {
    const VERSION: u32 = 1;
}

impl Remembered {
    fn path(env: &Env) -> PathBuf {
        env.state_dir().join("browser.json")
    }

    pub fn load(env: &Env) -> Result<Self> {
        Ok(store::load(&Self::path(env))?.unwrap_or_default())
    }

    /// Changes what is stored, unless the file is of a newer version.
    pub fn change(env: &Env, change: impl FnOnce(&mut Self)) -> Result<()> {
        let mut remembered = Self::load(env)?;
        change(&mut remembered);
        store::save(&Self::path(env), &remembered)
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn what_was_stored_opens_whole() {
        crate::testing::assert_opens_whole::<super::Remembered>("1/browser-by-source.json");
    }
}
