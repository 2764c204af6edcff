//! The command that a hook runs: writing it, and recognising it in settings.

use serde::Serialize;

use crate::core::{
    agent::Agent,
    sys::{file, process},
};

/// Whose settings the hooks go into. Where several are installed, only the first in this order answers.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, strum::Display, strum::EnumString,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum HookScope {
    /// The user's, for every project.
    User,
    /// This project's, on this machine.
    Project,
    /// This project's, in a form that a team can commit.
    Shared,
}

impl HookScope {
    pub const ALL: [Self; 3] = [Self::User, Self::Project, Self::Shared];
}

/// A call of `skilldeck hook run`.
#[derive(Debug, Clone, PartialEq)]
pub struct HookCommand {
    /// The name or the path of skilldeck.
    pub program: String,
    pub agent: Agent,
    /// Where it was installed. An installed command may lack `--scope`, and then always answers.
    pub scope: Option<HookScope>,
}

impl HookCommand {
    /// The program and its arguments.
    pub fn words(&self) -> Vec<String> {
        let mut words = vec![self.program.clone(), "hook".into(), "run".into()];
        words.extend(["--agent".into(), self.agent.to_string()]);
        if let Some(scope) = self.scope {
            words.extend(["--scope".into(), scope.to_string()]);
        }
        words
    }

    /// The command for a shell. It always exits with 0, since agents take a failure as an order to block or to retry.
    pub fn script(&self) -> String {
        let quoted: Vec<_> = self
            .words()
            .iter()
            .map(|word| process::quote(word))
            .collect();
        format!("{} 2>/dev/null || true", quoted.join(" "))
    }

    /// Reads a shell command, if it is one of ours.
    pub fn from_script(script: &str) -> Option<Self> {
        let unguarded = script.strip_suffix(" || true").unwrap_or(script);
        let bare = unguarded.strip_suffix(" 2>/dev/null").unwrap_or(unguarded);
        Self::from_words(&shlex::split(bare)?)
    }

    /// Reads a program and its arguments, if they are one of our commands.
    pub fn from_words(words: &[String]) -> Option<Self> {
        let words: Vec<_> = words.iter().map(String::as_str).collect();
        let [program, "hook", "run", flags @ ..] = &words[..] else {
            return None;
        };
        let has_our_name = file::name_of(program.as_ref()).starts_with("skilldeck");
        let (agent, scope) = match flags {
            ["--agent", agent, "--scope", scope] => {
                (agent.parse().ok()?, Some(scope.parse().ok()?))
            }
            ["--agent", agent] if has_our_name => (agent.parse().ok()?, None),
            [] if has_our_name => (Agent::Claude, None),
            _ => return None,
        };
        Some(Self {
            program: (*program).to_owned(),
            agent,
            scope,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_command_is_known_again_whatever_its_program_is_called() {
        let command = HookCommand {
            program: "/my tools/it's sd".into(),
            agent: Agent::Gemini,
            scope: Some(HookScope::Project),
        };
        assert_eq!(HookCommand::from_script(&command.script()), Some(command));
        assert!(HookCommand::from_script("/bin/skilldeck hook run").is_some());
        assert!(HookCommand::from_script("other hook run").is_none());
        assert!(HookCommand::from_script("skilldeck hook run; say done").is_none());
    }
}
