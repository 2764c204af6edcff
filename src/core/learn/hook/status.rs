//! The state of the hooks in every agent.

use std::path::PathBuf;

use crate::core::{
    agent::{Agent, running::hooks::Registration, settings::Reader},
    skill::problem::FileProblem,
    sys::{env::Env, outline::Tone, watch::WatchList},
};

/// Our hooks in one agent.
pub struct HookStatus {
    pub agent: Agent,
    pub is_present: bool,
    pub registration: Registration,
    /// The files that hold them.
    pub files: Vec<PathBuf>,
    /// The settings files that could not be read.
    pub problems: Vec<FileProblem>,
}

impl HookStatus {
    /// Whether the user has the agent, or still has hooks in its settings.
    pub fn is_worth_showing(&self) -> bool {
        self.is_present || !self.files.is_empty()
    }

    /// The state in a phrase.
    pub fn summary(&self) -> &str {
        match &self.registration {
            Registration::Working => "working",
            Registration::Stopped(obstacle) => &obstacle.cause,
            Registration::Absent if !self.problems.is_empty() => {
                "unknown, since a settings file is malformed"
            }
            Registration::Absent if self.is_present => "not installed",
            Registration::Absent => "not installed, and the agent is not present",
        }
    }

    pub fn tone(&self) -> Tone {
        match self.registration {
            Registration::Working => Tone::Good,
            Registration::Absent if !self.is_present => Tone::Quiet,
            Registration::Absent | Registration::Stopped(_) => Tone::Warning,
        }
    }
}

/// Reads the settings of each agent that can have our hooks.
pub fn of_all(env: &Env) -> Vec<HookStatus> {
    let mut all = Vec::new();
    for agent in Agent::all() {
        let Some(hooks) = agent.profile().hooks else {
            continue;
        };
        let mut reader = Reader::new(env);
        let setup = hooks.read_setup(&mut reader);
        all.push(HookStatus {
            agent,
            is_present: agent.is_present(env),
            registration: setup.registration(env),
            files: setup
                .installations
                .into_iter()
                .map(|installation| installation.file)
                .collect(),
            problems: reader.problems,
        });
    }
    all
}

/// Adds the files that decide whether the hooks run in these agents to a watch list.
pub fn watch(env: &Env, agents: impl IntoIterator<Item = Agent>, watch_list: &mut WatchList) {
    let mut reader = Reader::new(env);
    for hooks in agents.into_iter().filter_map(|agent| agent.profile().hooks) {
        hooks.read_setup(&mut reader);
    }
    for path in &reader.consulted {
        watch_list.add_path(path);
    }
}
