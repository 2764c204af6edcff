//! Child processes with a deadline, an output limit and no way to reach the terminal.

mod family;

use std::{
    fs::File,
    io,
    io::{Read, Write},
    os::{
        fd::OwnedFd,
        unix::process::{CommandExt, ExitStatusExt},
    },
    process::{Child, Command, ExitStatus, Stdio},
    thread,
    time::{Duration, Instant},
};

use rustix::{
    event::{PollFd, PollFlags, Timespec},
    process::{Pid, Signal},
};

pub use self::family::run_leaving_nothing;
use super::{
    error::{Error, Result},
    monitor::{Monitor, TICK},
};

/// No more bytes than this of one output are held.
pub const OUTPUT_LIMIT: usize = 1 << 20;
/// How long the pipes of a command that has exited are still read. A helper that it left running holds them open.
const GRACE: Duration = Duration::from_millis(200);

/// How a process ended, and what it printed.
pub struct Output {
    /// The exit code as a shell reports it: 128 plus the signal, where one ended the process.
    pub code: i32,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
}

impl Output {
    /// The text of stderr, or of stdout where stderr is blank.
    pub fn complaint(&self) -> String {
        let said = if self.stderr.trim_ascii().is_empty() {
            &self.stdout
        } else {
            &self.stderr
        };
        String::from_utf8_lossy(said).trim().to_owned()
    }
}

/// Gets each line of a process's stdout as it comes, without its line feed. An error ends the process.
type LineReader<'a> = &'a mut dyn FnMut(&[u8]) -> Result<()>;

/// Runs a command to its end. Past the deadline or the output limit, or on cancellation, its whole group is killed.
pub fn run(
    command: Command,
    input: Option<Vec<u8>>,
    timeout: Duration,
    monitor: &Monitor,
) -> Result<Output> {
    run_up_to(command, input, timeout, OUTPUT_LIMIT, monitor)
}

/// Like `run`, with another limit on each output.
pub fn run_up_to(
    command: Command,
    input: Option<Vec<u8>>,
    timeout: Duration,
    limit: usize,
    monitor: &Monitor,
) -> Result<Output> {
    start_and_follow(command, input, timeout, limit, monitor, None)
}

/// Like `run`, but stdout is handed over line by line and not held, so that the limit is for one line only.
pub fn run_by_line(
    command: Command,
    input: Option<Vec<u8>>,
    timeout: Duration,
    monitor: &Monitor,
    mut read_line: impl FnMut(&[u8]) -> Result<()>,
) -> Result<Output> {
    start_and_follow(
        command,
        input,
        timeout,
        OUTPUT_LIMIT,
        monitor,
        Some(&mut read_line),
    )
}

/// Starts a command as the leader of its own process group, with no controlling terminal to prompt on.
pub fn spawn_apart(command: &mut Command) -> Result<Child> {
    let start_session = || {
        rustix::process::setsid()?;
        Ok(())
    };
    // SAFETY: `setsid` is async-signal-safe, and the closure touches no memory.
    unsafe { command.pre_exec(start_session) };

    command.spawn().map_err(|cause| {
        let program = command.get_program().display();
        Error::failed(format!("cannot start {program}: {cause}"))
            .hint("Check that it is installed and on PATH.")
    })
}

/// Makes one word for a POSIX shell, whatever the text holds.
pub fn quote(word: &str) -> String {
    let without_nul = word.replace('\0', "");
    shlex::try_quote(&without_nul)
        .map(Into::into)
        .unwrap_or_default()
}

/// Starts a command with pipes for its outputs, and feeds it its input.
fn start(mut command: Command, input: Option<Vec<u8>>) -> Result<Child> {
    if input.is_some() {
        command.stdin(Stdio::piped());
    } else {
        command.stdin(Stdio::null());
    }
    command.stdout(Stdio::piped()).stderr(Stdio::piped());

    let mut child = spawn_apart(&mut command)?;
    if let (Some(mut stdin), Some(input)) = (child.stdin.take(), input) {
        thread::spawn(move || stdin.write_all(&input));
    }
    Ok(child)
}

fn start_and_follow(
    command: Command,
    input: Option<Vec<u8>>,
    timeout: Duration,
    limit: usize,
    monitor: &Monitor,
    read_line: Option<LineReader>,
) -> Result<Output> {
    let mut child = start(command, input)?;
    let outcome = follow(&mut child, timeout, limit, monitor, read_line);
    if outcome.is_err() {
        // Killing only the shell would leave its children running, with our pipes open.
        rustix::process::kill_process_group(Pid::from_child(&child), Signal::KILL).ok();
        child.wait().ok();
    }
    outcome
}

/// Reads a child's outputs until it has ended. No more than `limit` bytes of each are held.
fn follow(
    child: &mut Child,
    timeout: Duration,
    limit: usize,
    monitor: &Monitor,
    mut read_line: Option<LineReader>,
) -> Result<Output> {
    let lost = |cause: io::Error| Error::failed(format!("could not be followed: {cause}"));
    let mut stdout = Pipe::new(child.stdout.take(), limit).map_err(lost)?;
    let mut stderr = Pipe::new(child.stderr.take(), limit).map_err(lost)?;
    let began = Instant::now();
    let mut exited_at = None;

    let status = loop {
        monitor.check()?;
        let status = child.try_wait().map_err(lost)?;
        stdout.read();
        stderr.read();
        if let Some(read_line) = &mut read_line {
            stdout.hand_over_lines(read_line)?;
        }
        stdout.check_size()?;
        stderr.check_size()?;

        if let Some(status) = status {
            let are_pipes_closed = stdout.open.is_none() && stderr.open.is_none();
            let since_exit = exited_at.get_or_insert_with(Instant::now).elapsed();
            if are_pipes_closed || since_exit > GRACE {
                break status;
            }
        } else if began.elapsed() > timeout {
            return Err(Error::failed(format!(
                "timed out after {}s",
                timeout.as_secs()
            )));
        }
        wait_for_output([&stdout, &stderr]);
    };

    // The last line may lack its line feed.
    if let Some(read_line) = read_line
        && !stdout.bytes.is_empty()
    {
        read_line(&std::mem::take(&mut stdout.bytes))?;
    }
    Ok(Output {
        code: exit_code(status),
        stdout: stdout.bytes,
        stderr: stderr.bytes,
    })
}

fn exit_code(status: ExitStatus) -> i32 {
    status
        .code()
        .unwrap_or_else(|| 128 + status.signal().unwrap_or(0))
}

struct Pipe {
    /// Our end of it, until the child has closed its own.
    open: Option<File>,
    /// What has been read and not handed over.
    bytes: Vec<u8>,
    limit: usize,
}

impl Pipe {
    fn new(end: Option<impl Into<OwnedFd>>, limit: usize) -> io::Result<Self> {
        let open = end.map(|end| File::from(end.into()));
        if let Some(file) = &open {
            rustix::io::ioctl_fionbio(file, true)?;
        }
        Ok(Self {
            open,
            bytes: Vec::new(),
            limit,
        })
    }

    /// Reads what has arrived without waiting for more, up to one byte past the limit.
    fn read(&mut self) {
        let Some(file) = &self.open else {
            return;
        };
        let room = self.limit + 1 - self.bytes.len();
        let has_more = match file.take(room as u64).read_to_end(&mut self.bytes) {
            Ok(length) => length == room,
            Err(cause) => cause.kind() == io::ErrorKind::WouldBlock,
        };
        if !has_more {
            self.open = None;
        }
    }

    fn hand_over_lines(&mut self, read_line: LineReader) -> Result<()> {
        let Some(last_line_feed) = memchr::memrchr(b'\n', &self.bytes) else {
            return Ok(());
        };
        for line in self.bytes[..last_line_feed].split(|byte| *byte == b'\n') {
            read_line(line)?;
        }
        self.bytes.drain(..=last_line_feed);
        Ok(())
    }

    fn check_size(&self) -> Result<()> {
        if self.bytes.len() > self.limit {
            return Err(Error::failed(format!(
                "printed more than the limit of {} MiB",
                self.limit >> 20
            )));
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

#[cfg(test)]
mod tests {
    use super::*;

    fn shell(script: &str, timeout: Duration) -> Result<Output> {
        let mut command = Command::new("/bin/sh");
        command.args(["-c", script]);
        run(command, None, timeout, &Monitor::default())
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

    fn by_line(script: &str, read_line: impl FnMut(&[u8]) -> Result<()>) -> Result<Output> {
        let mut command = Command::new("/bin/sh");
        command.args(["-c", script]);
        run_by_line(
            command,
            None,
            Duration::from_secs(600),
            &Monitor::default(),
            read_line,
        )
    }

    #[test]
    fn a_line_is_read_while_the_command_still_runs() {
        let outcome = by_line("echo first; sleep 600", |line| {
            Err(Error::failed(String::from_utf8_lossy(line)))
        });
        assert_eq!(outcome.err().unwrap().message, "first");
    }

    #[test]
    fn lines_may_add_up_to_more_than_the_limit() {
        let mut lines = Vec::new();
        let output = by_line("seq 300000; printf last", |line| {
            lines.push(line.to_vec());
            Ok(())
        });
        assert_eq!(output.unwrap().stdout, b"");
        assert_eq!(lines.len(), 300_001);
        assert_eq!(lines[299_999..], [&b"300000"[..], b"last"]);
    }
}
