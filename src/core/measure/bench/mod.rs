//! Running a skill's tasks through an agent, with and without a change, to see whether it helps.

mod consent;
mod copy;
mod grade;
mod judge;
mod kept;
mod ready;
mod results;
mod run;
mod schedule;
pub mod tasks;
pub mod verdict;
mod version;

use std::{collections::HashSet, path::PathBuf, sync::Mutex, time::Duration};

pub use self::{
    consent::Cost,
    grade::flaw_of,
    ready::{LeftOut, ReadyTask},
    results::{Cell, Results, Side},
    run::{Graded, Run},
    verdict::{Comparison, Verdict},
    version::{Against, Version},
};
use crate::core::{
    agent::{
        Agent, Skill,
        running::headless::{Runner, ShellAccess},
    },
    context::Context,
    learn::memory::Memory,
    model::Model,
    skill::header::Kind,
    sys::{
        env::Env,
        error::{Error, Result},
        file,
    },
};

pub const DEFAULT_REPEATS: usize = 3;
pub const MAX_REPEATS: usize = 100;
pub const DEFAULT_JOBS: usize = 3;

#[derive(Debug, Clone)]
pub struct Options {
    /// The file or folder of the tasks, where it is not the usual one.
    pub tasks: Option<PathBuf>,
    pub agent: Option<Agent>,
    /// How often each task is run with each version.
    pub repeats: usize,
    /// How many runs go on at once.
    pub jobs: usize,
    /// The most runs that may be paid for.
    pub max_runs: Option<usize>,
    /// The time limit of a run, instead of each task's own.
    pub time_limit: Option<Duration>,
    /// Whether runs that were kept from an earlier bench are made again.
    pub is_fresh: bool,
    /// Whether the tasks' own commands run, and the agent has a shell.
    pub shell: ShellAccess,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            tasks: None,
            agent: None,
            repeats: DEFAULT_REPEATS,
            jobs: DEFAULT_JOBS,
            max_runs: None,
            time_limit: None,
            is_fresh: false,
            shell: ShellAccess::Withheld,
        }
    }
}

/// A skill, its tasks and an agent, ready for runs. Making one runs nothing.
pub struct Bench {
    /// The context, in which the bench's agent stands in where no model is set up.
    pub context: Context,
    pub skill: Skill,
    /// The skill's text when the bench was made.
    pub source: String,
    pub options: Options,
    pub tasks: Vec<ReadyTask>,
    pub left_out: Vec<LeftOut>,
    learnings: String,
    /// The real paths of the files and folders that describe the tasks.
    task_sources: Vec<PathBuf>,
    runner: Runner,
    /// The agent's model, if the user has chosen one.
    agent_model: Option<String>,
    judge: Model,
    /// The keys of the runs that this bench has paid for.
    paid_for: Mutex<HashSet<String>>,
}

impl Bench {
    /// Reads the tasks and their fixtures, and finds the agent.
    pub fn prepare(context: &Context, skill: &Skill, options: Options) -> Result<Self> {
        let env = &context.env;
        if skill.file.kind != Kind::Skill {
            let message = format!(
                "{} is no skill: only a SKILL.md has tasks",
                skill.path().display()
            );
            return Err(Error::failed(message).hint("Name a skill, its folder or its SKILL.md."));
        }
        let all_tasks = tasks::load(env, skill, options.tasks.as_deref())?;
        let mut task_sources: Vec<_> = all_tasks
            .iter()
            .map(|task| file::resolve(&task.source))
            .collect();
        task_sources.dedup();

        let runner = Runner::choose(env, options.agent)?;
        let selection = ready::select(env, skill, all_tasks, runner, &options)?;
        let context = context.with_agent_as_model(Some(runner.agent));
        Ok(Self {
            skill: skill.clone(),
            source: skill.source()?,
            options,
            tasks: selection.tasks,
            left_out: selection.left_out,
            learnings: Memory::resolve(env, &skill.memory_name())?.section(),
            task_sources,
            runner,
            agent_model: runner.headless.model(env)?,
            judge: Model::choose(&context, None)?,
            context,
            paid_for: Mutex::default(),
        })
    }

    /// The skill as it is, with its learnings.
    pub fn current_version(&self) -> Result<Version> {
        self.version_with("skill", &self.source)
    }

    pub fn agent(&self) -> Agent {
        self.runner.agent
    }

    fn env(&self) -> &Env {
        &self.context.env
    }
}
