//! The system's git, which never prompts.

use std::{ffi::OsStr, path::Path, time::Duration};

use super::{
    env::Env,
    error::{Error, Result},
    process::{self, Output},
    secret,
    task::Task,
};

const TIMEOUT: Duration = Duration::from_secs(600);

/// Runs git in a folder, whatever its exit status.
pub fn attempt<A: AsRef<OsStr>>(
    env: &Env,
    folder: &Path,
    args: impl IntoIterator<Item = A>,
    task: &Task,
) -> Result<Output> {
    let mut command = env.command("git");
    // A repository's own settings must not make a look at its status run a program.
    command
        .arg("-C")
        .arg(folder)
        .args(["-c", "core.fsmonitor=false", "-c", "core.quotePath=false"])
        .args(args);
    command.envs([
        ("GIT_TERMINAL_PROMPT", "0"),
        ("GCM_INTERACTIVE", "never"),
        ("SSH_ASKPASS_REQUIRE", "never"),
        ("GIT_OPTIONAL_LOCKS", "0"),
    ]);
    // Inside a git hook, these would point at the user's repository.
    for var in ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"] {
        command.env_remove(var);
    }
    process::run(command, None, TIMEOUT, task)
}

/// What git printed, or its complaint.
pub fn run<A: AsRef<OsStr>>(
    env: &Env,
    folder: &Path,
    args: impl IntoIterator<Item = A>,
    task: &Task,
) -> Result<Vec<u8>> {
    let output = attempt(env, folder, args, task)?;
    if output.code == 0 {
        Ok(output.stdout)
    } else {
        Err(Error::failed(format!(
            "git: {}",
            secret::redact(&output.complaint())
        )))
    }
}

/// For quick questions about a repository.
pub fn ask<A: AsRef<OsStr>>(
    env: &Env,
    folder: &Path,
    args: impl IntoIterator<Item = A>,
) -> Result<String> {
    Ok(
        String::from_utf8_lossy(&run(env, folder, args, &Task::default())?)
            .trim_end()
            .to_owned(),
    )
}

/// `None` outside a repository.
pub fn ignores(env: &Env, path: &Path) -> Option<bool> {
    let args = [
        OsStr::new("check-ignore"),
        "-q".as_ref(),
        "--".as_ref(),
        path.as_ref(),
    ];
    attempt(env, env.git_root()?, args, &Task::default())
        .ok()
        .filter(|output| output.code < 2)
        .map(|output| output.code == 0)
}
