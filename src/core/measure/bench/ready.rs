//! Which tasks and checks a bench can use. Whatever it cannot is named and left out, and never passed.

use std::time::Duration;

use enumset::EnumSet;
use serde::{Deserialize, Serialize};

use super::{
    Options, grade,
    tasks::{Check, Task, Test, fixture},
};
use crate::core::{
    agent::{
        Skill,
        running::headless::{Runner, ShellAccess, Tool},
    },
    files::Tree,
    sys::{
        env::Env,
        error::{Error, Result},
        remedy::Remedy,
        text,
    },
};

const DEFAULT_TIME_LIMIT: Duration = Duration::from_secs(300);
const DEFAULT_MAX_TURNS: u32 = 30;

/// A task with its fixtures read, and with only the checks that can be applied.
#[derive(Debug, Clone)]
pub struct ReadyTask {
    pub task: Task,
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
    /// Whether it would be used if the user allowed commands.
    #[serde(skip)]
    pub needs_commands: bool,
}

/// Why a task or a check cannot be used.
enum Obstacle {
    /// The user has not allowed commands. The text says what needs one.
    NeedsCommands(String),
    Other(String),
}

impl LeftOut {
    fn new(task: String, check: Option<String>, obstacle: Obstacle) -> Self {
        let (reason, needs_commands) = match obstacle {
            Obstacle::NeedsCommands(cause) => {
                (format!("{cause}, and commands are not allowed"), true)
            }
            Obstacle::Other(reason) => (reason, false),
        };
        Self {
            task,
            check,
            reason,
            needs_commands,
        }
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
    tasks: Vec<Task>,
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
                obstacle = Some(Obstacle::Other(
                    "it has no check that can be applied".into(),
                ));
            }
        }
        match obstacle {
            Some(obstacle) => selection
                .left_out
                .push(LeftOut::new(task.id, None, obstacle)),
            None => selection.add(task, workspace, options),
        }
    }
    if selection.tasks.is_empty() {
        return Err(nothing_to_run(&selection.left_out));
    }
    Ok(selection)
}

impl Selection {
    fn drop_unusable_checks(&mut self, task: &mut Task, tools: EnumSet<Tool>, shell: ShellAccess) {
        for check in std::mem::take(&mut task.checks) {
            match check_obstacle(&check, tools, shell) {
                Some(obstacle) => {
                    self.left_out
                        .push(LeftOut::new(task.id.clone(), Some(check.text), obstacle))
                }
                None => task.checks.push(check),
            }
        }
    }

    fn add(&mut self, task: Task, workspace: Tree, options: &Options) {
        let ready = ReadyTask {
            message: message_of(&task),
            workspace_fingerprint: workspace.fingerprint(),
            workspace,
            time_limit: options
                .runs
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
                self.left_out
                    .push(LeftOut::new(ready.task.id, None, Obstacle::Other(reason)));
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

fn message_of(task: &Task) -> String {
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
fn task_obstacle(env: &Env, task: &Task, workspace: &Tree, shell: ShellAccess) -> Option<Obstacle> {
    if task.obstacle.is_some() {
        return task.obstacle.clone().map(Obstacle::Other);
    }
    if let Some(path) = task
        .fixtures
        .iter()
        .find_map(|fixture| fixture.missing_path())
    {
        let reason = format!("its fixture {} is missing", env.short(path));
        return Some(Obstacle::Other(reason));
    }

    if shell == ShellAccess::Allowed {
        return None;
    }
    if !task.setup.is_empty() {
        return Some(Obstacle::NeedsCommands("it runs a command".into()));
    }
    let setting = fixture::agent_setting_in(workspace)?;
    let cause = format!(
        "its fixture {} could make the agent run a command",
        setting.display()
    );
    Some(Obstacle::NeedsCommands(cause))
}

/// Why a check cannot be applied, if it cannot.
fn check_obstacle(check: &Check, tools: EnumSet<Tool>, shell: ShellAccess) -> Option<Obstacle> {
    let needed_tools = match &check.test {
        Test::Command { .. } if shell == ShellAccess::Withheld => {
            return Some(Obstacle::NeedsCommands("it runs a command".into()));
        }
        Test::ToolUsed { call, .. } => EnumSet::only(call.tool),
        Test::ToolOrder { before, after } => before.tool | after.tool,
        _ => EnumSet::empty(),
    };
    if needed_tools.contains(Tool::Skill) || !needed_tools.is_subset(tools) {
        let reason = "the agent is not given that tool, or its output does not show it";
        return Some(Obstacle::Other(reason.into()));
    }
    grade::flaw_of(check).map(Obstacle::Other)
}

fn nothing_to_run(left_out: &[LeftOut]) -> Error {
    const REASONS_SHOWN: usize = 3;
    let reasons: Vec<_> = left_out
        .iter()
        .take(REASONS_SHOWN)
        .map(LeftOut::describe)
        .collect();
    let error = Error::failed(format!("no task can be run ({})", reasons.join("; ")));
    if left_out.iter().any(|item| item.needs_commands) {
        error.hint(Remedy::AllowCommands)
    } else {
        error.hint(Remedy::DraftTasks)
    }
}
