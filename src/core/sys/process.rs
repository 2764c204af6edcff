//! Child processes with a deadline, an output limit and no way to reach the terminal.

use std::{
    io::{Read, Write},
    os::unix::process::{CommandExt, ExitStatusExt},
    process::{Child, Command, Stdio},
    sync::mpsc,
    thread,
    time::{Duration, Instant},
};

use rustix::process::{Pid, Signal};

use super::{
    error::{Error, Result},
    task::{TICK, Task},
};

pub const OUTPUT_LIMIT: usize = 1 << 20;

pub struct Output {
    /// As a shell reports it: 128 plus the signal, where one ended the process.
    pub code: i32,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
}

impl Output {
    /// What the process had to say about its failure.
    pub fn complaint(&self) -> String {
        let said = if self.stderr.trim_ascii().is_empty() { &self.stdout } else { &self.stderr };
        String::from_utf8_lossy(said).trim().to_owned()
    }
}

enum Stream {
    Stdout,
    Stderr,
}

/// Runs a command to its end. Past the deadline or the output limit, or on cancellation, its whole group is killed.
pub fn run(mut command: Command, input: Option<Vec<u8>>, timeout: Duration, task: &Task) -> Result<Output> {
    command
        .stdin(if input.is_some() { Stdio::piped() } else { Stdio::null() })
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    let mut child = spawn_apart(&mut command)?;
    if let Some((mut stdin, input)) = child.stdin.take().zip(input) {
        thread::spawn(move || stdin.write_all(&input));
    }
    let outcome = collect(&mut child, timeout, task);
    if outcome.is_err() {
        // Killing only the shell would leave its children running, with our pipes open.
        rustix::process::kill_process_group(Pid::from_child(&child), Signal::KILL).ok();
        child.wait().ok();
    }
    outcome
}

/// Starts a command as the leader of its own process group, with no controlling terminal to prompt on.
pub fn spawn_apart(command: &mut Command) -> Result<Child> {
    // SAFETY: `setsid` is async-signal-safe, and the closure touches no memory.
    unsafe { command.pre_exec(|| Ok(rustix::process::setsid().map(drop)?)) };
    command.spawn().map_err(|cause| {
        Error::failed(format!("cannot start {}: {cause}", command.get_program().display()))
            .hint("Check that it is installed and on PATH.")
    })
}

fn collect(child: &mut Child, timeout: Duration, task: &Task) -> Result<Output> {
    let (sender, receiver) = mpsc::channel();
    drain(child.stdout.take(), Stream::Stdout, sender.clone());
    drain(child.stderr.take(), Stream::Stderr, sender);
    let began = Instant::now();
    let (mut stdout, mut stderr) = (Vec::new(), Vec::new());
    loop {
        task.check()?;
        if began.elapsed() > timeout {
            return Err(Error::failed(format!("timed out after {}s", timeout.as_secs())));
        }
        match receiver.recv_timeout(TICK) {
            Ok((_, bytes)) if bytes.len() > OUTPUT_LIMIT => {
                return Err(Error::failed(format!("printed more than the limit of {} MiB", OUTPUT_LIMIT >> 20)));
            }
            Ok((Stream::Stdout, bytes)) => stdout = bytes,
            Ok((Stream::Stderr, bytes)) => stderr = bytes,
            Err(mpsc::RecvTimeoutError::Timeout) => {}
            Err(mpsc::RecvTimeoutError::Disconnected) => match child.try_wait() {
                Ok(Some(status)) => {
                    let code = status.code().unwrap_or_else(|| 128 + status.signal().unwrap_or(0));
                    return Ok(Output { code, stdout, stderr });
                }
                Ok(None) => thread::sleep(Duration::from_millis(1)),
                Err(cause) => return Err(Error::failed(cause.to_string())),
            },
        }
    }
}

fn drain(pipe: Option<impl Read + Send + 'static>, stream: Stream, sender: mpsc::Sender<(Stream, Vec<u8>)>) {
    let Some(pipe) = pipe else { return };
    thread::spawn(move || {
        let mut bytes = Vec::new();
        pipe.take(OUTPUT_LIMIT as u64 + 1).read_to_end(&mut bytes).ok();
        sender.send((stream, bytes)).ok();
    });
}

/// One word for a POSIX shell, whatever the text holds.
pub fn quote(word: &str) -> String {
    shlex::try_quote(&word.replace('\0', "")).map(Into::into).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shell(script: &str, timeout: Duration) -> Result<Output> {
        let mut command = Command::new("/bin/sh");
        command.args(["-c", script]);
        run(command, None, timeout, &Task::default())
    }

    #[test]
    fn a_deadline_ends_a_command_whose_child_holds_the_pipe() {
        assert_eq!(shell("sleep 600 & sleep 600", Duration::ZERO).err().unwrap().message, "timed out after 0s");
    }

    #[test]
    fn endless_output_is_a_failure() {
        assert!(shell("yes", Duration::from_secs(600)).err().unwrap().message.contains("1 MiB"));
    }
}
