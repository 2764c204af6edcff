//! Running a trigger set: for each query, which skill of the catalogue would be chosen?
//!
//! A trigger set is a list of queries, each marked with whether it should make an agent load the
//! skill.

mod evaluation;
mod judge;
mod run;

use std::path::{Path, PathBuf};

use serde::Deserialize;

pub use self::{
    evaluation::{Evaluation, QueryOutcome, Ruling},
    judge::Judge,
    run::TriggerTest,
};
use crate::core::{
    agent::{Listing, Skill},
    context::Context,
    sys::{
        config_file,
        config_file::Dialect,
        error::{Error, Result},
        file,
        monitor::Monitor,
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

/// Reads a trigger set. It has to hold at least one query, and no empty one.
pub fn load(path: &Path) -> Result<Vec<Trigger>> {
    let triggers = config_file::read::<Vec<Trigger>>(path, Dialect::Json)
        .map_err(|error| error.hint(FORMAT_HINT))?
        .unwrap_or_default();
    if triggers.is_empty() {
        let message = format!("there are no trigger queries in {}", path.display());
        return Err(Error::failed(message).hint(FORMAT_HINT));
    }

    let has_empty_query = triggers
        .iter()
        .any(|trigger| trigger.query.trim().is_empty());
    if has_empty_query {
        let message = format!("{} has an empty query", path.display());
        return Err(Error::failed(message).hint(FORMAT_HINT));
    }
    Ok(triggers)
}

#[derive(Debug, Clone)]
pub struct Request {
    pub skill: Skill,
    /// The set's file. By default, it is the skill's own.
    pub path: Option<PathBuf>,
    pub judge: Judge,
}

/// Puts each query of a set to the view's catalogue, and tells which skill was chosen.
pub fn evaluate(
    context: &Context,
    listing: &Listing,
    request: &Request,
    monitor: &Monitor,
) -> Result<Evaluation> {
    let skill = &request.skill;
    let triggers = match &request.path {
        Some(path) => load(&context.env.expand(path))?,
        None => load(&default_path(skill))?,
    };
    let test = TriggerTest::new(context, listing, skill, request.judge.clone())?;
    test.run(&context.env, &triggers, monitor)
}
