//! What shared code needs of an agent's hooks, through which skilldeck delivers learnings and hears of corrections.

mod call;
mod command;
pub mod groups;
pub mod payload;
pub mod script;
mod setup;

use std::path::{Path, PathBuf};

pub use self::{
    call::{HookCall, HookEvent, Mention, MentionKind},
    command::{HookCommand, HookScope},
    setup::{HookSetup, InstalledHooks, Obstacle, ObstacleKind, Registration},
};
use crate::core::{
    agent::settings::Reader,
    change::Plan,
    sys::{env::Env, error::Result},
};

/// How long an agent waits for one of our hooks.
pub const TIMEOUT_SECONDS: u64 = 20;

/// One agent's hooks: how skilldeck's are registered, and how the agent talks to them.
pub trait Hooks: Sync {
    fn file(&self, env: &Env, scope: HookScope) -> PathBuf;

    /// Finds our hooks in the agent's settings, and whatever would keep them from running.
    fn read_setup(&self, reader: &mut Reader) -> HookSetup;

    /// Plans adding the hooks to a file, or correcting those that are there.
    fn install(&self, plan: &mut Plan, file: &Path, command: &HookCommand) -> Result<()>;

    /// Plans taking skilldeck's hooks out of a file, and no others.
    fn uninstall(&self, plan: &mut Plan, file: &Path) -> Result<()>;

    /// What the user must agree to in the agent before hooks of this scope run, as a sentence.
    fn trust_needed(&self, scope: HookScope) -> Option<&'static str>;

    /// Reads what the agent has sent to a hook.
    fn read_call(&self, env: &Env, input: &[u8]) -> Result<HookCall>;

    /// What a hook prints so that the agent gives this text to its model.
    fn reply(&self, call: &HookCall, text: &str) -> String;

    /// How much text the agent takes from a hook without cutting it.
    fn capacity(&self) -> Capacity;

    /// Whether the agent may write a turn to its transcript only after it has called the hook for the turn's end.
    fn transcript_lags(&self) -> bool {
        false
    }

    /// The ways of using a skill in which no hook reaches the model that follows it.
    fn blind_spots(&self, _reader: &mut Reader) -> BlindSpots {
        BlindSpots::default()
    }
}

/// How much text a hook may give.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Capacity {
    Unlimited,
    /// So many characters, as JavaScript counts them.
    Characters(usize),
    Bytes(usize),
}

impl Capacity {
    /// How much of the capacity a text takes.
    pub fn size_of(self, text: &str) -> usize {
        match self {
            Self::Characters(_) => text.encode_utf16().count(),
            Self::Unlimited | Self::Bytes(_) => text.len(),
        }
    }

    /// The largest size that fits.
    pub fn limit(self) -> usize {
        match self {
            Self::Unlimited => usize::MAX,
            Self::Characters(limit) | Self::Bytes(limit) => limit,
        }
    }

    /// What is left once a text has been given.
    pub fn after(self, text: &str) -> Self {
        let left = self.limit().saturating_sub(self.size_of(text));
        match self {
            Self::Unlimited => Self::Unlimited,
            Self::Characters(_) => Self::Characters(left),
            Self::Bytes(_) => Self::Bytes(left),
        }
    }
}

/// The ways of using a skill that an agent's hooks miss.
#[derive(Debug, Default)]
pub struct BlindSpots {
    /// Whether the hook comes too late where the model calls a skill with `context: fork`.
    pub called_forks: bool,
    pub preloads: Vec<Preload>,
}

/// A skill that a subagent starts with, and so never calls.
#[derive(Debug)]
pub struct Preload {
    pub skill: String,
    pub subagent: String,
}
