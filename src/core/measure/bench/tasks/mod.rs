//! A skill's tasks, from whichever of the usual formats they are in.

mod check;
pub mod draft;
mod eval_yaml;
mod evals_json;
mod find;
pub mod fixture;
mod pattern;
mod plugin_case;
mod vally;

use std::{
    collections::HashSet,
    path::{Path, PathBuf},
    time::Duration,
};

pub use self::{
    check::{CallPattern, Check, Count, Subject, Test},
    fixture::{Fixture, FixtureSource},
};
use crate::core::{
    agent::Skill,
    measure::private_tests,
    sys::{
        env::Env,
        error::{Error, Result},
        file,
        remedy::Remedy,
    },
};

/// The most tasks that one bench takes.
const MAX_TASKS: usize = 1000;

/// A request to an agent, and the checks on what it does.
#[derive(Debug, Clone, PartialEq)]
pub struct Task {
    /// Its name. No other task of its set has the same.
    pub id: String,
    pub prompt: String,
    /// The file or the folder that describes it, which an agent must never see.
    pub source: PathBuf,
    pub fixtures: Vec<Fixture>,
    /// Shell commands that prepare the workspace.
    pub setup: Vec<String>,
    pub checks: Vec<Check>,
    /// What a good answer is like, for the judge.
    pub reference: Option<String>,
    pub time_limit: Option<Duration>,
    pub max_turns: Option<u32>,
    pub is_model_written: bool,
    /// Why it cannot be run at all, if it cannot.
    pub obstacle: Option<String>,
}

impl Task {
    pub fn new(id: impl Into<String>, prompt: impl Into<String>, source: &Path) -> Self {
        Self {
            id: id.into(),
            prompt: prompt.into(),
            source: source.to_owned(),
            fixtures: Vec::new(),
            setup: Vec::new(),
            checks: Vec::new(),
            reference: None,
            time_limit: None,
            max_turns: None,
            is_model_written: false,
            obstacle: None,
        }
    }
}

/// Reads the tasks at a path that the user has named, or else those that lie where a skill's usually do.
pub fn load(env: &Env, skill: &Skill, named: Option<&Path>) -> Result<Vec<Task>> {
    let skill_folder = file::parent(&skill.file.real);
    let sources = match named {
        Some(path) => find::at(&file::resolve(&env.expand(path))),
        None => usual_sources(env, skill),
    };
    let mut tasks = Vec::new();
    for source in &sources {
        tasks.extend(read(source, skill_folder)?);
    }

    if tasks.is_empty() {
        let message = match named {
            Some(path) => format!("there are no tasks in {}", path.display()),
            None => format!("{} has no tasks", skill.name()),
        };
        return Err(Error::failed(message).hint(Remedy::DraftTasks));
    }
    if tasks.len() > MAX_TASKS {
        let message = format!(
            "there are {} tasks, and the limit is {MAX_TASKS}",
            tasks.len()
        );
        return Err(Error::failed(message).hint("Name a file with fewer."));
    }
    make_ids_unique(&mut tasks);
    Ok(tasks)
}

/// Whether any file of tasks lies where a skill's usually do. None of them is read.
pub fn exist_for(env: &Env, skill: &Skill) -> bool {
    !usual_sources(env, skill).is_empty()
}

fn usual_sources(env: &Env, skill: &Skill) -> Vec<PathBuf> {
    let mut sources = find::by_convention(file::parent(&skill.file.real));
    sources.extend(private_tests::task_files(env, skill));
    sources
}

fn read(source: &Path, skill_folder: &Path) -> Result<Vec<Task>> {
    let name = file::name_of(source).to_lowercase();
    let tasks = if source.is_dir() {
        vec![plugin_case::read(source)?]
    } else if name.ends_with(".yaml") || name.ends_with(".yml") {
        eval_yaml::read(source, skill_folder)?
    } else {
        evals_json::read(source, skill_folder)?
    };
    match tasks
        .iter()
        .find(|task| task.prompt.trim().is_empty() && task.obstacle.is_none())
    {
        Some(task) => Err(malformed(
            source,
            format!("the task {} has no prompt", task.id),
        )),
        None => Ok(tasks),
    }
}

fn make_ids_unique(tasks: &mut [Task]) {
    let mut taken = HashSet::new();
    for task in tasks {
        let own_id = task.id.clone();
        let mut number = 1;
        while !taken.insert(task.id.clone()) {
            number += 1;
            task.id = format!("{own_id} ({number})");
        }
    }
}

fn malformed(path: &Path, cause: impl std::fmt::Display) -> Error {
    Error::failed(format!(
        "cannot read the tasks in {}: {cause}",
        path.display()
    ))
    .hint("docs/bench.md describes the formats.")
}
