//! Running a trigger set: for each query, which skill of the catalogue would be chosen?
//!
//! A trigger set is a list of queries, each marked with whether it should make an agent load the
//! skill.

mod by_agent;
pub mod describe;
mod evaluation;
mod judge;
mod run;
pub mod start;

use std::path::{Path, PathBuf};

use serde::Deserialize;

pub use self::{
    evaluation::{Evaluation, QueryOutcome, Ruling},
    judge::Judge,
    run::TriggerTest,
};
use super::private_tests;
use crate::core::{
    agent::Skill,
    sys::{
        config_file,
        config_file::Dialect,
        env::Env,
        error::{Error, Result},
        file,
        remedy::Remedy,
        text,
    },
};

const FORMAT_HINT: &str = r#"Write a list such as [{"query": "…", "should_trigger": true}], with near misses marked false."#;

#[derive(Debug, Clone, PartialEq, Deserialize)]
pub struct Trigger {
    /// A request, as a user would put it to an agent.
    pub query: String,
    /// Whether the request should make the agent load the skill.
    pub should_trigger: bool,
}

/// The file in which a skill keeps its own trigger set.
pub fn default_path(skill: &Skill) -> PathBuf {
    file::parent(&skill.path).join("evals/triggers.json")
}

impl Trigger {
    /// Spacing and case do not make another query.
    pub fn has_query(&self, query: &str) -> bool {
        text::one_line(&self.query).to_lowercase() == text::one_line(query).to_lowercase()
    }
}

/// Reads the set in a file, or by default the skill's own together with the user's private triggers for it.
pub fn load(env: &Env, skill: &Skill, named: Option<&Path>) -> Result<Vec<Trigger>> {
    let path = named.map_or_else(|| default_path(skill), |path| env.expand(path));
    let mut triggers = read(&path)?;
    if path == default_path(skill) {
        let private = read(&private_tests::triggers_path(env, skill))?;
        triggers.retain(|own| !private.iter().any(|trigger| trigger.has_query(&own.query)));
        triggers.extend(private);
    }

    if triggers.is_empty() {
        let message = format!("there are no trigger queries in {}", path.display());
        return Err(Error::failed(message).hint(Remedy::StartTriggers));
    }
    Ok(triggers)
}

/// Whether the skill has a set of its own, or the user has one for it. Neither is read.
pub fn exist_for(env: &Env, skill: &Skill) -> bool {
    default_path(skill).exists() || private_tests::triggers_path(env, skill).exists()
}

/// The triggers in one file, which need not exist.
pub(super) fn read(path: &Path) -> Result<Vec<Trigger>> {
    let triggers: Vec<Trigger> = config_file::read(path, Dialect::Json)
        .map_err(|error| error.hint(FORMAT_HINT))?
        .unwrap_or_default();
    if triggers
        .iter()
        .any(|trigger| trigger.query.trim().is_empty())
    {
        let message = format!("{} has an empty query", path.display());
        return Err(Error::failed(message).hint(FORMAT_HINT));
    }
    Ok(triggers)
}
