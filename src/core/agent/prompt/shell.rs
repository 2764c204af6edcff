//! How an agent runs the commands that are embedded in a skill.

use std::{path::PathBuf, process::Command};

use crate::core::sys::{env::Env, process::Output};

/// One agent's way of running a skill's commands, and of putting their output into the prompt.
pub trait Shell: Sync {
    /// The process that runs one command. `arguments` is what followed the skill's name.
    fn command(&self, env: &Env, script: &str, arguments: &str) -> Command;

    /// Turns a command's output into the text that goes into the prompt.
    fn shape(&self, printed: &str) -> String;

    /// Whether the agent counts a command with this output and exit code as a success.
    fn accepts(&self, _script: &str, output: &Output) -> bool {
        output.code == 0
    }

    /// Whether `command` passes the arguments to the script, so that its output depends on them.
    fn passes_arguments(&self) -> bool {
        false
    }

    /// Whether a skill's commands run at the same time.
    fn runs_side_by_side(&self) -> bool {
        true
    }

    /// Whether one failed command keeps the whole skill from the model.
    fn aborts_on_failure(&self) -> bool {
        false
    }
}

/// A POSIX shell that runs this script.
pub fn sh(env: &Env, script: &str) -> Command {
    with_script(env, "/bin/sh".into(), script)
}

/// Bash, or where there is none a POSIX shell, that runs this script.
pub fn bash(env: &Env, script: &str) -> Command {
    with_script(
        env,
        env.which("bash").unwrap_or_else(|| "/bin/sh".into()),
        script,
    )
}

fn with_script(env: &Env, shell: PathBuf, script: &str) -> Command {
    let mut command = env.command(shell);
    command.args(["-c", "--", script]);
    command
}
