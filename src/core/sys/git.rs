//! Running the system's git in such a way that it never prompts.

use std::{ffi::OsStr, path::Path, time::Duration};

use super::{
    env::Env,
    error::{Error, Result},
    process::{self, Output},
    secret,
    task::Task,
};

const TIMEOUT: Duration = Duration::from_secs(600);

/// Runs git in a folder, and gives its output whatever its exit status.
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
        // Some failures are told apart by their words.
        ("LC_ALL", "C"),
    ]);
    // Inside a git hook, these would point at the user's repository.
    for var in [
        "GIT_DIR",
        "GIT_WORK_TREE",
        "GIT_INDEX_FILE",
        "GIT_COMMON_DIR",
        "GIT_OBJECT_DIRECTORY",
    ] {
        command.env_remove(var);
    }

    process::run(command, None, TIMEOUT, task)
}

/// Runs git in a folder, and gives what it printed. A failure is an error in git's own words.
pub fn run<A: AsRef<OsStr>>(
    env: &Env,
    folder: &Path,
    args: impl IntoIterator<Item = A>,
    task: &Task,
) -> Result<Vec<u8>> {
    let output = attempt(env, folder, args, task)?;
    if output.code != 0 {
        let complaint = secret::redact(&output.complaint());
        return Err(Error::failed(format!("git: {complaint}")));
    }
    Ok(output.stdout)
}

/// Runs a quick git command, which cannot be cancelled, and gives what it printed as text.
pub fn read_text<A: AsRef<OsStr>>(
    env: &Env,
    folder: &Path,
    args: impl IntoIterator<Item = A>,
) -> Result<String> {
    let printed = run(env, folder, args, &Task::default())?;
    Ok(String::from_utf8_lossy(&printed).trim_end().to_owned())
}

/// Whether git ignores a path. Gives `None` outside a repository, or where git fails.
pub fn ignores(env: &Env, path: &Path) -> Option<bool> {
    const IGNORED: i32 = 0;
    const NOT_IGNORED: i32 = 1;

    let args = [
        OsStr::new("check-ignore"),
        OsStr::new("-q"),
        OsStr::new("--"),
        path.as_os_str(),
    ];
    let output = attempt(env, env.git_root()?, args, &Task::default()).ok()?;
    match output.code {
        IGNORED => Some(true),
        NOT_IGNORED => Some(false),
        _ => None,
    }
}
