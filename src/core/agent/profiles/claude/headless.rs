//! Running Claude Code in print mode.

use std::{collections::BTreeMap, process::Command};

use enumset::EnumSet;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::core::{
    agent::{
        Agent,
        running::{
            headless,
            headless::{Ending, Headless, Role, RunFolders, RunReport, ShellAccess, Tool},
        },
    },
    sys::{config_file, config_file::Dialect, env::Env, error::Result},
};

/// How often a request is tried again. Claude's own ten take minutes to report a failed login.
const RETRIES: &str = "3";
const FILE_TOOLS: &str = "Read,Write,Edit,Glob,Grep,Skill";

pub struct PrintMode;

/// The part of the user's settings that says how to log in and which model to use.
#[derive(Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Login {
    #[serde(skip_serializing_if = "Option::is_none")]
    model: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    api_key_helper: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    aws_auth_refresh: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    aws_credential_export: Option<String>,
    /// These may hold a key, so they are passed on as variables and never written to a file.
    #[serde(skip_serializing)]
    env: BTreeMap<String, Value>,
}

impl Login {
    fn read(env: &Env) -> Result<Self> {
        let path = Agent::Claude.home(env).join("settings.json");
        Ok(config_file::read(&path, Dialect::Json)?.unwrap_or_default())
    }

    fn variables(&self) -> impl Iterator<Item = (&String, String)> {
        self.env.iter().map(|(name, value)| match value {
            Value::String(text) => (name, text.clone()),
            number_or_flag => (name, number_or_flag.to_string()),
        })
    }
}

impl Headless for PrintMode {
    fn program(&self) -> &'static str {
        "claude"
    }

    fn skills_folder(&self) -> &'static str {
        ".claude/skills"
    }

    fn model(&self, env: &Env) -> Result<Option<String>> {
        let login = Login::read(env)?;
        let in_settings = login.env.get("ANTHROPIC_MODEL").and_then(Value::as_str);
        let variable = in_settings.or(env.var("ANTHROPIC_MODEL"));
        Ok(variable.map(str::to_owned).or(login.model))
    }

    fn tools(&self, shell: ShellAccess) -> EnumSet<Tool> {
        headless::usual_tools(shell)
    }

    fn reach(&self, env: &Env, shell: ShellAccess) -> &'static str {
        match shell {
            ShellAccess::Withheld => headless::ONLY_THE_WORKSPACE,
            ShellAccess::Allowed if has_sandbox(env) => {
                "It works in a temporary workspace. Its shell can read your files, and write only there."
            }
            ShellAccess::Allowed => headless::ALL_OF_THE_MACHINE,
        }
    }

    fn set_up(
        &self,
        env: &Env,
        place: &RunFolders,
        role: Role,
        command: &mut Command,
    ) -> Result<()> {
        // Loading only the project's settings hides the user's skills, hooks and instructions. It hides
        // their login settings too, so those are passed on. A fresh home would lose a subscription's login.
        let login = Login::read(env)?;
        command
            .env("CLAUDE_CODE_MAX_RETRIES", RETRIES)
            .envs(login.variables());

        command.args(["-p", "--output-format", "stream-json", "--verbose"]);
        command.args([
            "--setting-sources",
            "project",
            "--strict-mcp-config",
            "--no-session-persistence",
        ]);
        command.args([
            "--permission-mode",
            "acceptEdits",
            "--permission-prompts",
            "none",
        ]);

        let mut settings = json!(login);
        settings["disableAllHooks"] = json!(true);
        settings["disableBundledSkills"] = json!(true);
        settings["autoMemoryEnabled"] = json!(false);
        match role {
            Role::Worker { shell, max_turns } => {
                command.args(["--max-turns", &max_turns.to_string()]);
                let (tools, allowed) = match shell {
                    ShellAccess::Allowed => (format!("{FILE_TOOLS},Bash"), "Skill,Bash"),
                    ShellAccess::Withheld => (FILE_TOOLS.to_owned(), "Skill"),
                };
                command.args(["--tools", &tools, "--allowedTools", allowed]);
                if shell == ShellAccess::Allowed && has_sandbox(env) {
                    settings["sandbox"] = json!({"enabled": true, "failIfUnavailable": true, "allowUnsandboxedCommands": false});
                }
            }
            Role::Model { rules } => {
                command.args(["--tools", "", "--system-prompt", rules]);
            }
        }

        // Claude attaches a file that its prompt names after an `@`, unless reading it is denied.
        settings["permissions"] = json!({"deny": ["Read(~/**)"]});
        command
            .arg("--settings")
            .arg(place.write("settings.json", &settings.to_string())?);
        Ok(())
    }

    fn read_event(&self, line: &[u8], report: &mut RunReport) -> serde_json::Result<()> {
        match serde_json::from_slice(line)? {
            Event::Assistant { message } => {
                for block in message.content {
                    match block {
                        Block::ToolUse { name, input } => {
                            report.add_call(Tool::named(&name), input.to_string())
                        }
                        Block::Text { text } => report.answer = text,
                        Block::Other => {}
                    }
                }
            }
            Event::System { subtype, error } if subtype == "api_retry" => {
                report.retrying = Some(error.to_string())
            }
            Event::Result(outcome) => outcome.add_to(report),
            Event::System { .. } | Event::Other => {}
        }
        Ok(())
    }
}

/// Whether Claude can confine its shell on this machine.
fn has_sandbox(env: &Env) -> bool {
    cfg!(target_os = "macos") || (env.which("bwrap").is_some() && env.which("socat").is_some())
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Event {
    System {
        subtype: String,
        #[serde(default)]
        error: Value,
    },
    Assistant {
        message: Message,
    },
    Result(Outcome),
    #[serde(other)]
    Other,
}

#[derive(Deserialize)]
struct Message {
    content: Vec<Block>,
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Block {
    Text {
        text: String,
    },
    ToolUse {
        name: String,
        input: Value,
    },
    #[serde(other)]
    Other,
}

#[derive(Deserialize)]
struct Outcome {
    subtype: String,
    is_error: bool,
    result: Option<String>,
    total_cost_usd: Option<f64>,
    usage: Option<Usage>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Usage {
    input_tokens: u64,
    cache_creation_input_tokens: u64,
    cache_read_input_tokens: u64,
    output_tokens: u64,
}

impl Outcome {
    fn add_to(self, report: &mut RunReport) {
        report.cost = self.total_cost_usd;
        report.tokens = self.usage.map(|usage| {
            usage.input_tokens
                + usage.cache_creation_input_tokens
                + usage.cache_read_input_tokens
                + usage.output_tokens
        });
        // After a failed login the subtype is still "success", so only `is_error` tells.
        if self.subtype == "error_max_turns" {
            report.ending = Some(Ending::OutOfTurns);
        } else if self.is_error {
            report.failure = Some(self.result.unwrap_or(self.subtype));
        } else {
            report.answer = self.result.unwrap_or_default();
            report.ending = Some(Ending::Answered);
        }
    }
}
