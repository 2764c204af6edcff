//! What shared code needs of an agent that limits which of a skill's commands may run.

use crate::core::{
    agent::Skill,
    change::Plan,
    sys::{env::Env, error::Result},
};

/// How one agent limits a skill's commands.
pub trait Permissions: Sync {
    /// Reads the rules that apply in this project.
    fn read(&self, env: &Env) -> Box<dyn CommandRules>;

    /// Plans the narrowest rule that lets skilldeck's own loader run in this skill.
    fn allow_loader(&self, plan: &mut Plan, env: &Env, skill: &Skill) -> Result<()>;
}

/// An agent's rules on commands, as they stand in one project.
pub trait CommandRules {
    /// Whether a setting keeps every command from running. The skill then loads without their output.
    fn runs_none(&self) -> bool;

    /// Why the agent would refuse one of a skill's commands, if it would.
    fn refusal(&self, env: &Env, skill: &Skill, script: &str) -> Option<String>;
}
