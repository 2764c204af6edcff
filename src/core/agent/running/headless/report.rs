//! What an agent's output says of one run, in the same terms for every agent.

use std::{collections::HashMap, path::PathBuf};

use enumset::EnumSetType;
use serde::{Deserialize, Serialize};
use serde_json::Value;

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
    /// The first skill that the model asked for.
    pub loaded: Option<LoadedSkill>,
    /// The model that answered, which only some agents tell.
    pub model: Option<String>,
    /// How many turns have ended in tool calls. It is counted only for agents that keep no limit themselves.
    pub turns: u32,
    /// How many turns in a row have brought nothing.
    pub empty_turns: u32,
    /// The ids of the calls that wait for their results, each with the call's position.
    pub waiting: HashMap<String, usize>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum LoadedSkill {
    Named(String),
    File(PathBuf),
}

impl RunReport {
    /// Notes a call, which also shows that the model is answering.
    pub fn add_call(&mut self, id: &str, tool: Tool, input: String) {
        self.retrying = None;
        self.waiting.insert(id.to_owned(), self.calls.len());
        self.calls.push(ToolCall {
            tool,
            input,
            result: String::new(),
        });
    }

    /// Notes a call of a tool that takes JSON, and the skill if it loads one.
    pub fn add_named_call(&mut self, id: &str, name: &str, input: &Value) {
        let tool = Tool::named(name);
        if tool == Tool::Skill
            && let Some(skill) = input["skill"].as_str().or(input["name"].as_str())
        {
            self.loaded
                .get_or_insert(LoadedSkill::Named(skill.trim_start_matches('/').to_owned()));
        }
        self.add_call(id, tool, input.to_string());
    }

    pub fn add_result(&mut self, id: &str, result: String) {
        if let Some(position) = self.waiting.remove(id) {
            self.calls[position].result = result;
        }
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
    #[strum(to_string = "had its request declined by the provider")]
    Declined,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ToolCall {
    pub tool: Tool,
    /// The call's arguments as JSON, or its command.
    pub input: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub result: String,
}

/// The kinds of tool that every agent has, under names of its own.
#[derive(Debug, EnumSetType, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Tool {
    Skill,
    Read,
    Glob,
    Search,
    Write,
    Edit,
    Shell,
    Other,
}

impl Tool {
    /// The kind of a tool, by the name that an agent or a task file has for it.
    pub fn named(name: &str) -> Self {
        match name.to_lowercase().as_str() {
            "skill" | "activate_skill" => Self::Skill,
            "read" | "view" | "read_file" | "read_many_files" => Self::Read,
            "glob" | "list_directory" => Self::Glob,
            "grep" | "grep_search" => Self::Search,
            "write" | "create" | "write_file" => Self::Write,
            "edit" | "replace" | "apply_patch" => Self::Edit,
            "bash" | "shell" | "powershell" | "run_shell_command" => Self::Shell,
            _ => Self::Other,
        }
    }
}
