//! A project's `.skilldeck.toml`. It comes with any clone, so it can choose only what `check` reports.

use std::path::{Path, PathBuf};

use serde::Deserialize;

use crate::core::{
    agent::Agent,
    skill::problem::Code,
    sys::{config_file, config_file::Dialect, env::Env, error::Result},
};

const FILE: &str = ".skilldeck.toml";
const VERSION: u32 = 1;

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ProjectSettings {
    #[serde(rename = "version")]
    _version: Option<u32>,
    pub check: CheckSettings,
}

/// Its `[check]` table.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct CheckSettings {
    /// The kinds of problem that are not reported.
    pub ignore: Vec<Code>,
    /// The agents that the skills have to work in, instead of those that are present.
    #[serde(rename = "hosts")]
    pub agents: Option<Vec<Agent>>,
}

impl ProjectSettings {
    /// Where the file may lie, nearest first.
    pub fn places(env: &Env) -> impl Iterator<Item = PathBuf> {
        env.up_to_project().map(|folder| folder.join(FILE))
    }

    /// The file that counts, if there is one.
    pub fn path(env: &Env) -> Option<PathBuf> {
        Self::places(env).find(|path| path.exists())
    }

    /// Reads the project's file. Without one, it gives the defaults.
    pub fn of(env: &Env) -> Result<Self> {
        match Self::path(env) {
            Some(path) => Self::load(&path),
            None => Ok(Self::default()),
        }
    }

    fn load(path: &Path) -> Result<Self> {
        super::settings::refuse_newer(path, VERSION)?;
        let settings = config_file::read(path, Dialect::Toml).map_err(|error| {
            error.hint("This file can hold only [check], with the lists ignore and hosts.")
        })?;
        Ok(settings.unwrap_or_default())
    }
}
