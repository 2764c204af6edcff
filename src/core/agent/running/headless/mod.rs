//! Running an agent without a terminal: on a task, or as a plain model.

mod report;

use std::{
    path::{Path, PathBuf},
    process::Command,
    time::{Duration, Instant},
};

use enumset::EnumSet;

pub use self::report::{Ending, RunReport, Tool, ToolCall};
use crate::core::{
    agent::Agent,
    sys::{
        env::Env,
        error::{At, Error, ErrorKind, Result},
        file,
        monitor::Monitor,
        process,
        scratch::Scratch,
        secret, text,
    },
};

/// The variable that is set for an agent or a model command that skilldeck starts, so that our hooks can tell.
pub const INSIDE_CALL: &str = "SKILLDECK_MODEL_CALL";

/// The most characters of an agent's error output that an error repeats.
const LONGEST_COMPLAINT: usize = 400;

/// How one agent is run with the user's login, but without their skills, hooks, instructions and history.
pub trait Headless: Sync {
    fn program(&self) -> &'static str;

    /// The folder of a workspace from which it loads skills.
    fn skills_folder(&self) -> &'static str;

    /// The model that the user has chosen for it, if they have.
    fn model(&self, env: &Env) -> Result<Option<String>>;

    /// The tools that it has for a task, as far as its output tells them apart.
    fn tools(&self, shell: ShellAccess) -> EnumSet<Tool>;

    /// What it can touch while it works on a task, as a sentence.
    fn reach(&self, env: &Env, shell: ShellAccess) -> &'static str;

    /// Adds the flags and variables for a role to its command, and writes the files that those name.
    fn set_up(
        &self,
        env: &Env,
        place: &RunFolders,
        role: Role,
        command: &mut Command,
    ) -> Result<()>;

    /// Takes in one line of its output.
    fn read_event(&self, line: &[u8], report: &mut RunReport) -> serde_json::Result<()>;
}

/// Whether the user allows commands to run.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default, serde::Serialize)]
pub enum ShellAccess {
    Allowed,
    #[default]
    Withheld,
}

/// What an agent is started as.
#[derive(Debug, Clone, Copy)]
pub enum Role<'a> {
    /// It works on a task in the workspace.
    Worker { shell: ShellAccess, max_turns: u32 },
    /// It answers one question by these rules, with its tools off.
    Model { rules: &'a str },
}

/// The temporary folders of one run.
pub struct RunFolders {
    /// The folder in which the agent works.
    pub workspace: PathBuf,
    /// The folder for the agent's own settings and state, which stands in for the user's home.
    pub home: PathBuf,
    _scratch: Scratch,
}

impl RunFolders {
    /// Makes both folders, empty.
    pub fn new(env: &Env) -> Result<Self> {
        let scratch = Scratch::new()?;
        // Agents look for instructions and skills in the folders above the one in which they work.
        if scratch.path().starts_with(env.home()) {
            let message = "temporary files are kept in your home folder, where an agent would find your own skills and instructions";
            return Err(Error::failed(message).hint("Set TMPDIR to a folder outside it."));
        }
        let workspace = scratch.path().join("work");
        let home = scratch.path().join("home");
        for folder in [&workspace, &home] {
            file::create_folders_with_mode(folder, 0o700).at("create", folder)?;
        }
        Ok(Self {
            workspace,
            home,
            _scratch: scratch,
        })
    }

    /// Writes a file into the stand-in home, and gives its path.
    pub fn write(&self, relative: &str, content: &str) -> Result<PathBuf> {
        let path = self.home.join(relative);
        file::create_folders(file::parent(&path)).at("create", &path)?;
        std::fs::write(&path, content).at("write", &path)?;
        Ok(path)
    }

    /// Links one of the user's files into the stand-in home, if it exists. A login is never copied.
    pub fn link(&self, relative: &str, target: &Path) -> Result<()> {
        let path = self.home.join(relative);
        file::create_folders(file::parent(&path)).at("create", &path)?;
        if target.exists() {
            std::os::unix::fs::symlink(target, &path).at("link", &path)?;
        }
        Ok(())
    }
}

/// An agent that is installed, and that skilldeck can run.
#[derive(Clone, Copy)]
pub struct Runner {
    pub agent: Agent,
    pub headless: &'static dyn Headless,
}

impl Runner {
    /// The agents that skilldeck knows how to run.
    pub fn agents() -> impl Iterator<Item = Agent> {
        Agent::all().filter(|agent| agent.profile().headless.is_some())
    }

    /// The runnable agents that are on PATH, the present ones first.
    pub fn installed(env: &Env) -> Vec<Self> {
        let mut runners: Vec<_> = Self::agents()
            .filter_map(|agent| Self::of(env, agent).ok())
            .collect();
        runners.sort_by_key(|runner| !runner.agent.is_present(env));
        runners
    }

    /// The agent that the user has named, or else the first that is installed.
    pub fn choose(env: &Env, named: Option<Agent>) -> Result<Self> {
        if let Some(agent) = named {
            return Self::of(env, agent);
        }
        if let Some(first) = Self::installed(env).into_iter().next() {
            return Ok(first);
        }

        let titles: Vec<_> = Self::agents().map(Agent::title).collect();
        let hint = format!("Install one of these, and log in: {}.", titles.join(", "));
        Err(Error::failed("no agent that can run tasks is on PATH").hint(hint))
    }

    pub fn of(env: &Env, agent: Agent) -> Result<Self> {
        let title = agent.title();
        let Some(headless) = agent.profile().headless else {
            return Err(Error::failed(format!("skilldeck cannot run {title}")));
        };
        if env.which(headless.program()).is_none() {
            let message = format!(
                "{title} is not installed: `{}` is not on PATH",
                headless.program()
            );
            return Err(Error::failed(message).hint("Install it, or choose another agent."));
        }
        Ok(Self { agent, headless })
    }

    /// Gives the agent a prompt, and follows it to its end.
    ///
    /// Whatever is not the agent's own doing is an error: a failed login, a rate limit, a crash.
    pub fn run(
        self,
        env: &Env,
        place: &RunFolders,
        role: Role,
        prompt: &str,
        time_limit: Duration,
        monitor: &Monitor,
    ) -> Result<RunReport> {
        let mut command = env.command(self.headless.program());
        command
            .current_dir(&place.workspace)
            .env("PWD", &place.workspace)
            .env(INSIDE_CALL, "1");
        self.headless.set_up(env, place, role, &mut command)?;

        let mut report = RunReport::default();
        let began = Instant::now();
        let mut last_event_at = began;
        let read_line = |line: &[u8]| {
            // Agents print warnings among their events. A stream without a readable ending is caught below.
            if self.headless.read_event(line, &mut report).is_ok() {
                last_event_at = Instant::now();
            }
            Ok(())
        };
        let input = Some(prompt.as_bytes().to_vec());
        match process::run_leaving_nothing(command, input, time_limit, monitor, read_line) {
            Ok(output) => self.after_exit(report, &output),
            Err(error) if error.kind == ErrorKind::Failed && began.elapsed() >= time_limit => {
                self.after_time_limit(report, last_event_at.elapsed(), time_limit)
            }
            Err(error) if error.kind == ErrorKind::Failed => {
                Err(error.reworded(|what| format!("{}: {what}", self.agent.title())))
            }
            Err(error) => Err(error),
        }
    }

    fn after_exit(self, report: RunReport, output: &process::Output) -> Result<RunReport> {
        if let Some(failure) = &report.failure {
            return Err(self.failed(failure));
        }
        match (report.ending, output.code) {
            (Some(Ending::OutOfTurns), _) | (Some(_), 0) => Ok(report),
            (None, 0) => {
                let message = format!(
                    "{} printed its output in a format that skilldeck does not know",
                    self.agent.title()
                );
                Err(Error::failed(message).hint("Upgrade skilldeck, or choose another agent."))
            }
            (_, code) => Err(self.failed(&format!("it exited {code}: {}", output.complaint()))),
        }
    }

    /// Classifies a timeout. An agent that was still working ran out of time, and one that was waiting for its model
    /// has failed.
    fn after_time_limit(
        self,
        mut report: RunReport,
        silence: Duration,
        time_limit: Duration,
    ) -> Result<RunReport> {
        if let Some(reason) = report.failure.as_ref().or(report.retrying.as_ref()) {
            return Err(self.failed(reason));
        }
        // Gemini CLI and OpenCode retry silently after a rate limit.
        let has_begun = !report.calls.is_empty() || !report.answer.is_empty();
        if !has_begun || silence > time_limit / 2 {
            let message = format!(
                "{} was waiting for its model when the time limit of {} s ran out",
                self.agent.title(),
                time_limit.as_secs()
            );
            return Err(Error::failed(message)
                .hint("It may be rate-limited. Try again later, or allow more time."));
        }
        report.ending = Some(Ending::OutOfTime);
        Ok(report)
    }

    fn failed(self, complaint: &str) -> Error {
        let complaint = text::shorten(
            &text::one_line(&secret::redact(complaint)),
            LONGEST_COMPLAINT,
        );
        Error::failed(format!("{} failed: {complaint}", self.agent.title())).hint(format!(
            "Start `{}` yourself, to see that it is logged in and within its limits.",
            self.headless.program()
        ))
    }
}

/// The tools of an agent that has one of each kind.
pub fn usual_tools(shell: ShellAccess) -> EnumSet<Tool> {
    let tools = Tool::Skill | Tool::Read | Tool::Search | Tool::Write;
    match shell {
        ShellAccess::Allowed => tools | Tool::Shell,
        ShellAccess::Withheld => tools,
    }
}

/// What an agent without a shell can touch.
pub const ONLY_THE_WORKSPACE: &str =
    "It reads and writes files in a temporary workspace, and has no shell.";
/// What an agent whose shell has no sandbox can touch.
pub const ALL_OF_THE_MACHINE: &str =
    "It works in a temporary workspace, but its shell is not confined: it can do whatever you can.";
