//! Which tasks and checks a bench can use. Whatever it cannot is named and left out, and never passed.

use std::time::Duration;

use enumset::EnumSet;
use serde::{Deserialize, Serialize};

use super::{
    Options, grade,
    tasks::{BenchTask, Check, Test, fixture},
};
use crate::core::{
    files::Tree,
    host::{
        Skill,
        headless::{Runner, Shell, Tool},
    },
    remedy::Remedy,
    sys::{
        env::Env,
        error::{Error, Result},
        text,
    },
};

const DEFAULT_TIME_LIMIT: Duration = Duration::from_secs(300);
const DEFAULT_MAX_TURNS: u32 = 30;
/// How the reason ends for whatever is left out only because the user has not allowed commands.
const NOT_ALLOWED: &str = "commands are not allowed";

/// A task with its fixtures read, and with only the checks that can be applied.
#[derive(Debug, Clone)]
pub struct ReadyTask {
    pub task: BenchTask,
    /// What the agent is sent: the prompt, and the names of the files that come with it.
    pub(super) message: String,
    pub(super) workspace: Tree,
    pub(super) workspace_fingerprint: String,
    pub(super) time_limit: Duration,
    pub(super) max_turns: u32,
}

/// A task or a check that a bench cannot use, with the reason.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct LeftOut {
    pub task: String,
    /// The check's text, unless the whole task is left out.
    pub check: Option<String>,
    pub reason: String,
}

impl LeftOut {
    /// Whether it would be used if the user allowed commands.
    pub fn needs_commands(&self) -> bool {
        self.reason.ends_with(NOT_ALLOWED)
    }

    /// What is left out and why, on one line.
    pub fn describe(&self) -> String {
        const QUOTE_LENGTH: usize = 60;
        match &self.check {
            Some(check) => format!(
                "{}: \"{}\": {}",
                self.task,
                text::shorten(&text::one_line(check), QUOTE_LENGTH),
                self.reason
            ),
            None => format!("{}: {}", self.task, self.reason),
        }
    }
}

#[derive(Default)]
pub struct Selection {
    pub tasks: Vec<ReadyTask>,
    pub left_out: Vec<LeftOut>,
}

/// Sorts tasks and their checks into those that this agent can run with these options, and the others.
pub fn select(
    env: &Env,
    skill: &Skill,
    tasks: Vec<BenchTask>,
    runner: Runner,
    options: &Options,
) -> Result<Selection> {
    let tools = runner.headless.tools(options.shell);
    let mut selection = Selection::default();
    for mut task in tasks {
        let workspace = fixture::read(env, &task, &skill.file.real)?;
        let mut obstacle = task_obstacle(env, &task, &workspace, options.shell);
        if obstacle.is_none() {
            selection.drop_unusable_checks(&mut task, tools, options.shell);
            if task.checks.is_empty() {
                obstacle = Some("it has no check that can be applied".into());
            }
        }
        match obstacle {
            Some(reason) => selection.left_out.push(LeftOut {
                task: task.id,
                check: None,
                reason,
            }),
            None => selection.add(task, workspace, options),
        }
    }
    if selection.tasks.is_empty() {
        return Err(nothing_to_run(&selection.left_out));
    }
    Ok(selection)
}

impl Selection {
    fn drop_unusable_checks(&mut self, task: &mut BenchTask, tools: EnumSet<Tool>, shell: Shell) {
        for check in std::mem::take(&mut task.checks) {
            match check_obstacle(&check, tools, shell) {
                Some(reason) => self.left_out.push(LeftOut {
                    task: task.id.clone(),
                    check: Some(check.text),
                    reason,
                }),
                None => task.checks.push(check),
            }
        }
    }

    fn add(&mut self, task: BenchTask, workspace: Tree, options: &Options) {
        let ready = ReadyTask {
            message: message_of(&task),
            workspace_fingerprint: workspace.fingerprint(),
            workspace,
            time_limit: options
                .time_limit
                .or(task.time_limit)
                .unwrap_or(DEFAULT_TIME_LIMIT),
            max_turns: task.max_turns.unwrap_or(DEFAULT_MAX_TURNS),
            task,
        };

        // The same task twice would count as two pieces of evidence.
        match self.tasks.iter().find(|earlier| earlier.is_same_as(&ready)) {
            Some(earlier) => {
                let reason = format!("it repeats the task {}", earlier.task.id);
                self.left_out.push(LeftOut {
                    task: ready.task.id,
                    check: None,
                    reason,
                });
            }
            None => self.tasks.push(ready),
        }
    }
}

impl ReadyTask {
    fn is_same_as(&self, other: &Self) -> bool {
        self.message == other.message
            && self.workspace_fingerprint == other.workspace_fingerprint
            && self.task.setup == other.task.setup
            && self.task.checks == other.task.checks
    }

    pub(super) fn needs_judge(&self) -> bool {
        self.task.checks.iter().any(Check::is_prose)
    }
}

fn message_of(task: &BenchTask) -> String {
    let announced = task.fixtures.iter().filter(|fixture| fixture.is_announced);
    let paths: Vec<_> = announced
        .map(|fixture| fixture.destination.to_string_lossy())
        .collect();
    if paths.is_empty() {
        return task.prompt.clone();
    }
    format!(
        "{}\n\nInput files: {}",
        task.prompt.trim_end(),
        paths.join(", ")
    )
}

/// Why a task cannot be run, if it cannot.
fn task_obstacle(env: &Env, task: &BenchTask, workspace: &Tree, shell: Shell) -> Option<String> {
    if task.obstacle.is_some() {
        return task.obstacle.clone();
    }
    if let Some(path) = task
        .fixtures
        .iter()
        .find_map(|fixture| fixture.missing_path())
    {
        return Some(format!("its fixture {} is missing", env.short(path)));
    }

    if shell == Shell::Allowed {
        return None;
    }
    if !task.setup.is_empty() {
        return Some(format!("it runs a command, and {NOT_ALLOWED}"));
    }
    let setting = fixture::agent_setting_in(workspace)?;
    Some(format!(
        "its fixture {} could make the agent run a command, and {NOT_ALLOWED}",
        setting.display()
    ))
}

/// Why a check cannot be applied, if it cannot.
fn check_obstacle(check: &Check, tools: EnumSet<Tool>, shell: Shell) -> Option<String> {
    let needed_tools = match &check.test {
        Test::Command { .. } if shell == Shell::Withheld => {
            return Some(format!("it runs a command, and {NOT_ALLOWED}"));
        }
        Test::ToolUsed { tool, .. } => EnumSet::only(*tool),
        Test::ToolOrder { before, after } => *before | *after,
        _ => EnumSet::empty(),
    };
    if needed_tools.contains(Tool::Skill) || !needed_tools.is_subset(tools) {
        return Some("the agent is not given that tool, or its output does not show it".into());
    }
    grade::flaw_of(check)
}

fn nothing_to_run(left_out: &[LeftOut]) -> Error {
    const REASONS_SHOWN: usize = 3;
    let reasons: Vec<_> = left_out
        .iter()
        .take(REASONS_SHOWN)
        .map(LeftOut::describe)
        .collect();
    let error = Error::failed(format!("no task can be run ({})", reasons.join("; ")));
    if left_out.iter().any(LeftOut::needs_commands) {
        error.hint(Remedy::AllowCommands)
    } else {
        error.hint(Remedy::DraftTasks)
    }
}
