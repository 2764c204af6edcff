//! Running a program, such as an agent, that starts others. None of them outlives the call.

use std::{
    ffi::OsString,
    process::{Child, Command},
    sync::atomic::{AtomicU64, Ordering},
    thread,
    time::{Duration, Instant},
};

use rustix::process::{Pid, Signal};
use sysinfo::{ProcessRefreshKind, ProcessesToUpdate, System, UpdateKind};

use super::{Output, follow, start};
use crate::core::sys::{
    error::Result,
    monitor::{Monitor, TICK},
};

/// The longest line that is read. An agent prints an image that it has looked at on one line.
const LINE_LIMIT: usize = 32 << 20;
/// How long a program that has been asked to end may take before it is killed.
const TIME_TO_CLEAN_UP: Duration = Duration::from_secs(2);
/// The variable that marks the program's descendants. A process group is not enough, since agents start their shells in
/// new groups.
const FAMILY_VARIABLE: &str = "SKILLDECK_RUN";

/// Like `run_by_line`, but whatever the command has started is ended with it.
pub fn run_leaving_nothing(
    mut command: Command,
    input: Option<Vec<u8>>,
    timeout: Duration,
    monitor: &Monitor,
    mut read_line: impl FnMut(&[u8]) -> Result<()>,
) -> Result<Output> {
    static STARTED: AtomicU64 = AtomicU64::new(0);
    let family = format!(
        "{}-{}-{}",
        std::process::id(),
        jiff::Timestamp::now().as_second(),
        STARTED.fetch_add(1, Ordering::Relaxed)
    );
    command.env(FAMILY_VARIABLE, &family);
    end_with_this_process(&mut command);

    let mut child = start(command, input)?;
    let outcome = follow(
        &mut child,
        timeout,
        LINE_LIMIT,
        monitor,
        Some(&mut read_line),
    );
    end_group(&mut child);
    kill_all_with(&format!("{FAMILY_VARIABLE}={family}").into());
    outcome
}

/// Ends a child's process group. SIGTERM comes before SIGKILL, so that it can delete its temporary files.
fn end_group(child: &mut Child) {
    let group = Pid::from_child(child);
    rustix::process::kill_process_group(group, Signal::TERM).ok();
    let asked_at = Instant::now();
    while matches!(child.try_wait(), Ok(None)) && asked_at.elapsed() < TIME_TO_CLEAN_UP {
        thread::sleep(TICK);
    }
    rustix::process::kill_process_group(group, Signal::KILL).ok();
    child.wait().ok();
}

/// Kills each process that has this entry in its environment.
fn kill_all_with(entry: &OsString) {
    let wanted = ProcessRefreshKind::nothing()
        .without_tasks()
        .with_environ(UpdateKind::Always);
    let Ok(mut system) = System::new() else {
        return;
    };
    system.refresh_processes_specifics(ProcessesToUpdate::All, true, wanted);
    for process in system.processes().values() {
        if process.environ().contains(entry) {
            process.kill();
        }
    }
}

/// Has the system end the command if this process is killed. Only Linux can.
#[cfg(target_os = "linux")]
fn end_with_this_process(command: &mut Command) {
    use std::os::unix::process::CommandExt;

    let ask_for_signal = || {
        Ok(rustix::process::set_parent_process_death_signal(Some(
            Signal::TERM,
        ))?)
    };
    // SAFETY: `prctl` is async-signal-safe, and the closure touches no memory.
    unsafe { command.pre_exec(ask_for_signal) };
}

#[cfg(not(target_os = "linux"))]
fn end_with_this_process(_command: &mut Command) {}

#[cfg(test)]
mod tests {
    use super::*;

    fn run(script: &str, read_line: impl FnMut(&[u8]) -> Result<()>) {
        let mut command = Command::new("/bin/bash");
        command.args(["-c", script]);
        run_leaving_nothing(
            command,
            None,
            Duration::from_secs(600),
            &Monitor::default(),
            read_line,
        )
        .unwrap();
    }

    #[test]
    fn a_helper_in_a_group_of_its_own_is_ended_too() {
        let folder = tempfile::tempdir().unwrap();
        let pipe = folder.path().join("pipe");
        assert!(
            Command::new("mkfifo")
                .arg(&pipe)
                .status()
                .unwrap()
                .success()
        );
        let reader = thread::spawn({
            let pipe = pipe.clone();
            move || std::fs::read_to_string(pipe).unwrap()
        });

        run(
            &format!(
                "set -m; exec 3>{}; (sleep 30; echo survived >&3) &",
                pipe.display()
            ),
            |_| Ok(()),
        );
        assert_eq!(reader.join().unwrap(), "");
    }

    #[test]
    fn a_line_may_hold_an_image() {
        let mut length = 0;
        run("head -c 3000000 /dev/zero", |line| {
            length = line.len();
            Ok(())
        });
        assert_eq!(length, 3_000_000);
    }
}
