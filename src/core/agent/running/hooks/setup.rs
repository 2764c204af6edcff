//! Where skilldeck's hooks are installed in one agent, and whether they would run.

use std::path::{Path, PathBuf};

use super::{HookCommand, HookScope};
use crate::core::sys::{env::Env, file, remedy::Remedy};

/// What one agent's settings say about our hooks.
#[derive(Debug, Default)]
pub struct HookSetup {
    pub installations: Vec<InstalledHooks>,
    /// A setting that would stop any hook that the user installs.
    pub ban: Option<Obstacle>,
}

/// Our hooks in one file.
#[derive(Debug)]
pub struct InstalledHooks {
    pub file: PathBuf,
    pub command: HookCommand,
    /// What keeps the agent from running them, beside a missing program.
    pub obstacle: Option<Obstacle>,
}

/// Why hooks do not run.
#[derive(Debug, Clone, PartialEq)]
pub struct Obstacle {
    pub kind: ObstacleKind,
    /// The file that it comes from.
    pub file: PathBuf,
    /// What it is, as a phrase.
    pub cause: String,
    pub remedy: Remedy,
}

/// The kinds of obstacle, with the one that is easiest to get past first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum ObstacleKind {
    /// The agent waits for the user's trust, which only they can give.
    Untrusted,
    /// Installing the hooks again would mend it.
    Broken,
    /// A setting turns the hooks off.
    Barred,
}

/// The state of skilldeck's hooks in an agent.
#[derive(Debug, Clone, PartialEq)]
pub enum Registration {
    Absent,
    Stopped(Obstacle),
    Working,
}

impl Obstacle {
    /// Trust that the user has yet to give. `advice` says how they give it.
    pub fn untrusted(file: &Path, cause: &str, advice: impl Into<Remedy>) -> Self {
        Self {
            kind: ObstacleKind::Untrusted,
            file: file.to_owned(),
            cause: cause.to_owned(),
            remedy: advice.into(),
        }
    }

    pub fn broken(file: &Path, cause: String) -> Self {
        Self {
            kind: ObstacleKind::Broken,
            file: file.to_owned(),
            cause,
            remedy: Remedy::ReinstallHook,
        }
    }

    /// A setting in a file that turns hooks off.
    pub fn barred(file: &Path, setting: &str) -> Self {
        Self {
            kind: ObstacleKind::Barred,
            file: file.to_owned(),
            cause: format!("{setting} turns the hook off"),
            remedy: Remedy::AllowHooksOrCopy,
        }
    }
}

impl InstalledHooks {
    /// Why these hooks would not run, if that is so.
    pub fn stopped_by(&self, env: &Env) -> Option<Obstacle> {
        let program = &self.command.program;
        let is_found = if program.contains('/') {
            file::is_executable(program.as_ref())
        } else {
            env.which(program).is_some()
        };
        if self.obstacle.is_some() || is_found {
            return self.obstacle.clone();
        }
        let cause = format!("the hook runs {program}, which is not found");
        Some(Obstacle::broken(&self.file, cause))
    }
}

impl HookSetup {
    /// A setup in which the ban, if there is one, is the obstacle of every installation.
    pub fn under(ban: Option<Obstacle>, mut installations: Vec<InstalledHooks>) -> Self {
        if ban.is_some() {
            for installation in &mut installations {
                installation.obstacle = ban.clone();
            }
        }
        Self { installations, ban }
    }

    /// Whether any installation would run, or else the obstacle that is easiest to remove.
    pub fn registration(&self, env: &Env) -> Registration {
        let mut obstacles = Vec::new();
        for installation in &self.installations {
            match installation.stopped_by(env) {
                Some(obstacle) => obstacles.push(obstacle),
                None => return Registration::Working,
            }
        }
        let nearest = obstacles.into_iter().min_by_key(|obstacle| obstacle.kind);
        match nearest.or_else(|| self.ban.clone()) {
            Some(obstacle) => Registration::Stopped(obstacle),
            None => Registration::Absent,
        }
    }

    /// Whether a working installation of an earlier scope answers instead of this scope's.
    pub fn is_answered_before(&self, env: &Env, scope: HookScope) -> bool {
        self.installations.iter().any(|installation| {
            installation.command.scope < Some(scope) && installation.stopped_by(env).is_none()
        })
    }
}
