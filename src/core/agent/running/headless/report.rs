//! What an agent's output says of one run, in the same terms for every agent.

use enumset::EnumSetType;
use serde::{Deserialize, Serialize};

/// What is known of a run so far.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct RunReport {
    /// The agent's last message.
    pub answer: String,
    pub calls: Vec<ToolCall>,
    /// The tokens that went to the model and came from it.
    pub tokens: Option<u64>,
    /// The cost in US dollars, which only some agents tell.
    pub cost: Option<f64>,
    pub ending: Option<Ending>,
    /// Why the agent gave up, in its own words.
    pub failure: Option<String>,
    /// The error after which it is asking its model again.
    pub retrying: Option<String>,
}

impl RunReport {
    /// Notes a call, which also shows that the model is answering.
    pub fn add_call(&mut self, tool: Tool, input: String) {
        self.retrying = None;
        self.calls.push(ToolCall { tool, input });
    }
}

/// How an agent's work ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
pub enum Ending {
    #[strum(to_string = "answered")]
    Answered,
    #[strum(to_string = "ran out of turns")]
    OutOfTurns,
    #[strum(to_string = "ran out of time")]
    OutOfTime,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ToolCall {
    pub tool: Tool,
    /// The call's arguments as JSON, or its command.
    pub input: String,
}

/// The kinds of tool that every agent has, under names of its own.
#[derive(Debug, EnumSetType, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Tool {
    Skill,
    Read,
    Search,
    Write,
    Shell,
    Other,
}

impl Tool {
    /// The kind of a tool, by the name that an agent or a task file has for it.
    pub fn named(name: &str) -> Self {
        match name.to_lowercase().as_str() {
            "skill" | "activate_skill" => Self::Skill,
            "read" | "view" | "read_file" | "read_many_files" => Self::Read,
            "glob" | "grep" | "grep_search" | "list_directory" => Self::Search,
            "write" | "edit" | "create" | "write_file" | "replace" | "apply_patch" => Self::Write,
            "bash" | "shell" | "powershell" | "run_shell_command" => Self::Shell,
            _ => Self::Other,
        }
    }
}
