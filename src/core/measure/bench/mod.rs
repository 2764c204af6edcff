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

use std::path::PathBuf;

pub use self::{
    grade::flaw_of,
    ready::{LeftOut, ReadyTask},
    results::{Cell, Results, Side},
    run::{Graded, Run},
    verdict::{Comparison, Verdict},
    version::{Against, Version},
};
use crate::core::{
    agent::{Agent, Skill, running::headless::ShellAccess},
    context::Context,
    learn::memory::Memory,
    measure::runs::{RunOptions, Runs},
    model::Model,
    skill::header::Kind,
    sys::{
        env::Env,
        error::{Error, Result},
        file,
    },
};

#[derive(Debug, Clone, Default)]
pub struct Options {
    /// The file or folder of the tasks, where it is not the usual one.
    pub tasks: Option<PathBuf>,
    /// Whether the tasks' own commands run, and the agent has a shell.
    pub shell: ShellAccess,
    pub runs: RunOptions,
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
    /// The folders of the skill and of its other copies, which a run must not read.
    copies: Vec<PathBuf>,
    /// The sentence with which the hook hands over the learnings.
    introduction: String,
    runs: Runs,
    judge: Model,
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

        let runs = Runs::prepare(env, options.runs.clone())?;
        let runner = runs.runner;
        let listing = context.listing();
        let copies = listing
            .namesakes(skill)
            .chain([skill])
            .filter_map(Skill::real_folder);

        let copies = copies
            .filter(|folder| !env.home().starts_with(folder))
            .map(ToOwned::to_owned)
            .collect();
        let memory = Memory::resolve(env, &skill.memory_name())?;
        let selection = ready::select(env, skill, all_tasks, runner, &options)?;
        let context = context.with_agent_as_model(Some(runner.agent));
        Ok(Self {
            skill: skill.clone(),
            source: skill.source()?,
            options,
            tasks: selection.tasks,
            left_out: selection.left_out,
            learnings: memory.section(),
            introduction: memory.introduction(env),
            task_sources,
            copies,
            runs,
            judge: Model::choose(&context, None)?,
            context,
        })
    }

    /// The skill as it is, with its learnings.
    pub fn current_version(&self) -> Result<Version> {
        self.version_with("skill", &self.source)
    }

    pub fn agent(&self) -> Agent {
        self.runs.agent()
    }

    fn env(&self) -> &Env {
        &self.context.env
    }
}
