//! Running an agent without a terminal: on a task, or as a plain model.

mod folders;
mod report;
pub mod settings;

use std::{
    path::PathBuf,
    process::Command,
    time::{Duration, Instant},
};

use enumset::EnumSet;

pub use self::{
    folders::{Mirror, RunFolders},
    report::{Ending, LoadedSkill, RunReport, Tool, ToolCall},
    settings::ModelChoice,
};
use crate::core::{
    agent::Agent,
    sys::{
        env::Env,
        error::{Error, ErrorKind, Result},
        monitor::Monitor,
        process, secret, text,
        text::regex,
    },
};

/// The variable that is set for an agent or a model command that skilldeck starts, so that our hooks can tell.
pub const INSIDE_CALL: &str = "SKILLDECK_MODEL_CALL";

/// The most characters of an agent's error output that an error repeats.
const LONGEST_COMPLAINT: usize = 400;

/// How an agent says that its provider has declined this one request.
const DECLINED: &str = r"(?i)content[ _-]?(?:filter|policy)|usage polic|flagged|safety (?:filter|reason|setting)|PROHIBITED_CONTENT";
/// How many turns an agent that can look around has to come to a skill.
const TURNS_TO_CHOOSE: u32 = 4;

/// How one agent is run with all of the user's settings, but without their hooks, servers and history.
pub trait Headless: Sync {
    fn program(&self) -> &'static str;

    /// The folder of a workspace from which it loads skills.
    fn skills_folder(&self) -> &'static str;

    fn model(&self, env: &Env) -> Result<ModelChoice>;

    /// The tools that it has for a task, as far as its output tells them apart.
    fn tools(&self, shell: ShellAccess) -> EnumSet<Tool>;

    /// What it can touch while it works on a task, as a sentence.
    fn reach(&self, env: &Env, shell: ShellAccess) -> &'static str;

    /// What it can touch while it chooses a skill, as a sentence.
    fn reach_while_choosing(&self) -> &'static str {
        "It sees this project and your skills, and has no tool but the one that loads a skill. It is stopped there."
    }

    /// Adds the flags and variables for a role to its command, and makes the files and mirrors that those name.
    fn set_up(
        &self,
        env: &Env,
        place: &mut RunFolders,
        role: Role,
        command: &mut Command,
    ) -> Result<()>;

    /// Takes in one line of its output.
    fn read_event(&self, line: &[u8], report: &mut RunReport) -> serde_json::Result<()>;
}

/// What an agent is started as.
#[derive(Debug, Clone, Copy)]
pub enum Role<'a> {
    /// It works on a task in the workspace, without the user's skills and instructions.
    Worker {
        shell: ShellAccess,
        max_turns: u32,
        /// What even a shell must not read, since it would give the skill or the checks away.
        hidden: &'a [PathBuf],
    },
    /// It gets a request in the user's project, with their whole catalogue, and is stopped once it has chosen a skill.
    Chooser(Option<&'a Swap>),
    /// It answers one question by these rules, with its tools off.
    Model { rules: &'a str },
}

/// A text that an agent gets in the place of a skill's own, for one run.
#[derive(Debug, Clone, serde::Serialize)]
pub struct Swap {
    /// The path by which the agent comes to the skill.
    pub path: PathBuf,
    pub text: String,
    /// The folder of the plugin that holds it.
    pub plugin: Option<PathBuf>,
}

impl Role<'_> {
    pub fn is_chooser(self) -> bool {
        matches!(self, Self::Chooser(_))
    }

    /// How it ends, if it has to be stopped now.
    fn stop_at(self, report: &RunReport) -> Option<Ending> {
        match self {
            Self::Chooser(_) if report.loaded.is_some() || report.turns >= TURNS_TO_CHOOSE => {
                Some(Ending::Answered)
            }
            Self::Worker { max_turns, .. } if report.turns >= max_turns => Some(Ending::OutOfTurns),
            _ => None,
        }
    }
}

impl Swap {
    fn put_into(&self, env: &Env, place: &RunFolders) -> Result<()> {
        let Some((mirror, inside)) = place.mirror_of(&self.path) else {
            let message = format!(
                "{} cannot be given another text for one run where it lies",
                env.short(&self.path)
            );
            return Err(Error::refused(message)
                .hint("Try it from a project, or with a model as the judge."));
        };
        if let Some((mirror, plugin)) = self
            .plugin
            .as_ref()
            .and_then(|folder| place.mirror_of(folder))
        {
            mirror.copy_in(plugin)?;
        }
        mirror.write(inside, &self.text)
    }
}

/// Whether the user allows commands to run.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default, serde::Serialize)]
pub enum ShellAccess {
    Allowed,
    #[default]
    Withheld,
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

    /// What it prints for its version. That is empty if it will not say.
    pub fn release(self, env: &Env) -> Result<String> {
        // Even this leaves files in an agent's folder, so it gets the variables of a run.
        let mut place = RunFolders::new(env)?;
        let of_run = self.command(env, &mut place, Role::Model { rules: "" })?;
        let mut command = env.command(self.headless.program());
        command.envs(
            of_run
                .get_envs()
                .filter_map(|(name, value)| Some((name, value?))),
        );
        command.arg("--version").current_dir(&place.workspace);
        let output = process::run(command, None, Duration::from_secs(30), &Monitor::default());
        Ok(output
            .map(|output| text::one_line(&text::decode(&output.stdout).text))
            .unwrap_or_default())
    }

    /// Gives the agent a prompt, and follows it to its end.
    ///
    /// Whatever is not the agent's own doing is an error: a failed login, a rate limit, a crash.
    pub fn run(
        self,
        env: &Env,
        place: &mut RunFolders,
        role: Role,
        prompt: &str,
        time_limit: Duration,
        monitor: &Monitor,
    ) -> Result<RunReport> {
        let command = self.command(env, place, role)?;
        let mut report = RunReport::default();
        let began = Instant::now();
        let mut last_event_at = began;
        let mut is_stopped = false;
        let read_line = |line: &[u8]| {
            // Agents print warnings among their events. A stream without a readable ending is caught below.
            if self.headless.read_event(line, &mut report).is_ok() {
                last_event_at = Instant::now();
            }
            if let Some(ending) = role.stop_at(&report) {
                report.ending = Some(ending);
            } else if report.failure.is_none() {
                return Ok(());
            }
            is_stopped = true;
            Err(Error::failed("it was stopped"))
        };
        let input = Some(prompt.as_bytes().to_vec());
        match process::run_leaving_nothing(command, input, time_limit, monitor, read_line) {
            Ok(output) => self.after_exit(report, &output),
            Err(_) if is_stopped => self.unless_failed(report),
            Err(error) if error.kind == ErrorKind::Failed && began.elapsed() >= time_limit => {
                self.after_time_limit(report, last_event_at.elapsed(), time_limit)
            }
            Err(error) if error.kind == ErrorKind::Failed => {
                Err(error.reworded(|what| format!("{}: {what}", self.agent.title())))
            }
            Err(error) => Err(error),
        }
    }

    fn command(self, env: &Env, place: &mut RunFolders, role: Role) -> Result<Command> {
        let mut command = env.command(self.headless.program());
        if let Role::Chooser(swap) = role {
            place.work_in_project(env);
            // From the real project, an agent would also find the skill's own text in the folders above.
            if swap.is_some() {
                place.mirror_project(env)?;
            }
        }
        self.headless.set_up(env, place, role, &mut command)?;
        if let Role::Chooser(Some(swap)) = role {
            swap.put_into(env, place)?;
        }
        command
            .current_dir(&place.workspace)
            .env("PWD", &place.workspace)
            .env(INSIDE_CALL, "1");
        Ok(command)
    }

    /// A request that the provider declines is that request's failure, and no outage.
    fn unless_failed(self, mut report: RunReport) -> Result<RunReport> {
        match report.failure.take() {
            Some(failure) if regex!(DECLINED).is_match(&failure) => {
                report.ending = Some(Ending::Declined)
            }
            Some(failure) => return Err(self.failed(&failure)),
            None => {}
        }
        Ok(report)
    }

    fn after_exit(self, report: RunReport, output: &process::Output) -> Result<RunReport> {
        match (report.ending, output.code) {
            (Some(Ending::OutOfTurns | Ending::Declined), _) | (Some(_), 0) => Ok(report),
            (None, _) if let Some(reason) = &report.retrying => Err(self.failed(reason)),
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
        if let Some(reason) = &report.retrying {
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
    let tools = Tool::Skill | Tool::Read | Tool::Glob | Tool::Search | Tool::Write | Tool::Edit;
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
