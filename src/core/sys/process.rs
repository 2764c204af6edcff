//! Child processes with a deadline, an output limit and no way to reach the terminal.

use std::{
    fs::File,
    io::{self, Read, Write},
    os::{
        fd::OwnedFd,
        unix::process::{CommandExt, ExitStatusExt},
    },
    process::{Child, Command, Stdio},
    thread,
    time::{Duration, Instant},
};

use rustix::{
    event::{PollFd, PollFlags, Timespec},
    process::{Pid, Signal},
};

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
        let said = if self.stderr.trim_ascii().is_empty() {
            &self.stdout
        } else {
            &self.stderr
        };
        String::from_utf8_lossy(said).trim().to_owned()
    }
}

/// How long the pipes of a command that has exited are still read. A helper that it left running holds them open.
const GRACE: Duration = Duration::from_millis(200);

/// Runs a command to its end. Past the deadline or the output limit, or on cancellation, its whole group is killed.
pub fn run(
    mut command: Command,
    input: Option<Vec<u8>>,
    timeout: Duration,
    task: &Task,
) -> Result<Output> {
    command
        .stdin(if input.is_some() {
            Stdio::piped()
        } else {
            Stdio::null()
        })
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
        Error::failed(format!(
            "cannot start {}: {cause}",
            command.get_program().display()
        ))
        .hint("Check that it is installed and on PATH.")
    })
}

/// One of a child's two outputs.
struct Pipe {
    /// `None` once it has ended.
    open: Option<File>,
    bytes: Vec<u8>,
}

impl Pipe {
    fn new(end: Option<impl Into<OwnedFd>>) -> io::Result<Self> {
        let open = end.map(|end| File::from(end.into()));
        if let Some(file) = &open {
            rustix::io::ioctl_fionbio(file, true)?;
        }
        Ok(Self {
            open,
            bytes: Vec::new(),
        })
    }

    /// Reads what has arrived, without waiting for more.
    fn read(&mut self) -> Result<()> {
        let Some(file) = &self.open else {
            return Ok(());
        };
        let room = OUTPUT_LIMIT + 1 - self.bytes.len();
        let read = file.take(room as u64).read_to_end(&mut self.bytes);
        if self.bytes.len() > OUTPUT_LIMIT {
            return Err(Error::failed(format!(
                "printed more than the limit of {} MiB",
                OUTPUT_LIMIT >> 20
            )));
        }
        if !read.is_err_and(|cause| cause.kind() == io::ErrorKind::WouldBlock) {
            self.open = None;
        }
        Ok(())
    }
}

/// Waits a moment, or until one of the pipes has something to read.
fn wait_for_output(pipes: [&Pipe; 2]) {
    let open = pipes.into_iter().filter_map(|pipe| pipe.open.as_ref());
    let mut watched: Vec<_> = open.map(|file| PollFd::new(file, PollFlags::IN)).collect();
    // With both pipes closed, the exit is only an instant away.
    let moment = if watched.is_empty() {
        Duration::from_millis(1)
    } else {
        TICK
    };
    rustix::event::poll(&mut watched, Timespec::try_from(moment).ok().as_ref()).ok();
}

fn collect(child: &mut Child, timeout: Duration, task: &Task) -> Result<Output> {
    let lost = |cause: io::Error| Error::failed(format!("could not be followed: {cause}"));
    let mut stdout = Pipe::new(child.stdout.take()).map_err(lost)?;
    let mut stderr = Pipe::new(child.stderr.take()).map_err(lost)?;
    let began = Instant::now();
    let mut exited_at = None;
    loop {
        task.check()?;
        let status = child.try_wait().map_err(lost)?;
        stdout.read()?;
        stderr.read()?;

        if let Some(status) = status {
            let have_ended = stdout.open.is_none() && stderr.open.is_none();
            if have_ended || exited_at.get_or_insert_with(Instant::now).elapsed() > GRACE {
                let code = status
                    .code()
                    .unwrap_or_else(|| 128 + status.signal().unwrap_or(0));
                return Ok(Output {
                    code,
                    stdout: stdout.bytes,
                    stderr: stderr.bytes,
                });
            }
        } else if began.elapsed() > timeout {
            return Err(Error::failed(format!(
                "timed out after {}s",
                timeout.as_secs()
            )));
        }
        wait_for_output([&stdout, &stderr]);
    }
}

/// One word for a POSIX shell, whatever the text holds.
pub fn quote(word: &str) -> String {
    shlex::try_quote(&word.replace('\0', ""))
        .map(Into::into)
        .unwrap_or_default()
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
        assert_eq!(
            shell("sleep 600 & sleep 600", Duration::ZERO)
                .err()
                .unwrap()
                .message,
            "timed out after 0s"
        );
    }

    #[test]
    fn a_command_is_done_when_it_exits_though_its_helper_holds_the_pipe() {
        let output = shell("sleep 600 & echo $!", Duration::from_secs(60)).unwrap();
        let helper = Pid::from_raw(
            String::from_utf8(output.stdout)
                .unwrap()
                .trim()
                .parse()
                .unwrap(),
        )
        .unwrap();
        assert_eq!(output.code, 0);
        assert_eq!(rustix::process::kill_process(helper, Signal::KILL), Ok(()));
    }

    #[test]
    fn endless_output_is_a_failure() {
        assert!(
            shell("yes", Duration::from_secs(600))
                .err()
                .unwrap()
                .message
                .contains("1 MiB")
        );
    }
}
