//! Running a prompt's commands as its agent does.

use std::{panic, thread, time::Duration};

use super::Prompt;
use crate::core::{
    agent::{
        View,
        prompt::{Origin, Part, Shell},
    },
    sys::{env::Env, error::Result, monitor::Monitor, process},
};

const TIMEOUT: Duration = Duration::from_secs(30);
/// The most commands that run at the same time.
const SIDE_BY_SIDE: usize = 32;

/// What a prompt's commands gave.
#[derive(Debug, Clone, PartialEq)]
pub struct Outputs {
    commands: Commands,
    /// One for each script.
    parts: Vec<Part>,
}

/// All that decides what a prompt's commands do.
#[derive(Debug, Clone, PartialEq)]
struct Commands {
    view: View,
    scripts: Vec<String>,
    /// The skill's arguments, where the shell passes them on, and otherwise nothing.
    arguments: String,
}

impl Commands {
    fn of(prompt: &Prompt) -> Self {
        let passes_arguments = prompt.shell().is_some_and(|shell| shell.passes_arguments());
        let arguments = if passes_arguments {
            prompt.arguments.trim()
        } else {
            ""
        };
        Self {
            view: prompt.view,
            scripts: prompt.pending().into_iter().map(str::to_owned).collect(),
            arguments: arguments.to_owned(),
        }
    }
}

impl Outputs {
    /// Runs a prompt's pending commands. A command that fails gives an output too, which says so.
    pub(super) fn of(prompt: &Prompt, env: &Env, monitor: &Monitor) -> Result<Self> {
        let commands = Commands::of(prompt);
        let mut parts = Vec::new();
        if let Some(shell) = prompt.shell() {
            let batch_size = if shell.runs_side_by_side() {
                SIDE_BY_SIDE
            } else {
                1
            };
            for batch in commands.scripts.chunks(batch_size) {
                monitor.advance(
                    "Running commands",
                    parts.len() as u64,
                    commands.scripts.len() as u64,
                );
                parts.extend(run_together(
                    shell,
                    env,
                    batch,
                    &commands.arguments,
                    monitor,
                ));
                monitor.check()?;
            }
        }
        Ok(Self { commands, parts })
    }

    /// The outputs, if they are those of this prompt's pending commands.
    pub(super) fn parts_for(&self, prompt: &Prompt) -> Option<&[Part]> {
        if self.commands != Commands::of(prompt) {
            return None;
        }
        Some(self.parts.as_slice())
    }

    pub fn failures(&self) -> usize {
        self.parts
            .iter()
            .filter(|part| matches!(part.origin, Origin::Failed(_)))
            .count()
    }
}

fn run_together(
    shell: &dyn Shell,
    env: &Env,
    scripts: &[String],
    arguments: &str,
    monitor: &Monitor,
) -> Vec<Part> {
    thread::scope(|scope| {
        let mut threads = Vec::new();
        for script in scripts {
            threads.push(scope.spawn(move || run(shell, env, script, arguments, monitor)));
        }

        let mut parts = Vec::new();
        for thread in threads {
            match thread.join() {
                Ok(part) => parts.push(part),
                Err(crash) => panic::resume_unwind(crash),
            }
        }
        parts
    })
}

fn run(shell: &dyn Shell, env: &Env, script: &str, arguments: &str, monitor: &Monitor) -> Part {
    let failure = match process::run(
        shell.command(env, script, arguments),
        None,
        TIMEOUT,
        monitor,
    ) {
        Ok(output) if shell.accepts(script, &output) => {
            let text = shell.shape(&String::from_utf8_lossy(&output.stdout));
            return Part::new(Origin::Output(script.to_owned()), text);
        }
        Ok(output) => format!(
            "[ERROR: command exited {}: {}]",
            output.code,
            output.complaint()
        ),
        Err(error) => format!("[ERROR: command {error}: {script}]"),
    };
    Part::new(Origin::Failed(script.to_owned()), failure)
}
