//! Running Gemini CLI without a terminal.

use std::process::Command;

use enumset::EnumSet;
use serde::Deserialize;
use serde_json::{Map, Value, json};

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

/// The files in `.gemini` that hold a login.
const LOGIN_FILES: &[&str] = &[
    "oauth_creds.json",
    "google_accounts.json",
    "gemini-credentials.json",
];
/// The type of error that ends a run at its limit of turns.
const TURN_LIMIT_ERROR: &str = "FatalTurnLimitedError";

pub struct NonInteractive;

/// The part of the user's settings that a run keeps.
#[derive(Default, Deserialize)]
#[serde(default)]
struct UserSettings {
    security: Map<String, Value>,
    privacy: Map<String, Value>,
    model: ModelSetting,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ModelSetting {
    name: Option<String>,
}

impl UserSettings {
    fn read(env: &Env) -> Result<Self> {
        let path = Agent::Gemini.home(env).join("settings.json");
        Ok(config_file::read(&path, Dialect::JsonWithComments)?.unwrap_or_default())
    }
}

impl Headless for NonInteractive {
    fn program(&self) -> &'static str {
        "gemini"
    }

    fn skills_folder(&self) -> &'static str {
        ".agents/skills"
    }

    fn model(&self, env: &Env) -> Result<Option<String>> {
        let variable = env.var("GEMINI_MODEL").map(str::to_owned);
        Ok(variable.or(UserSettings::read(env)?.model.name))
    }

    fn tools(&self, shell: ShellAccess) -> EnumSet<Tool> {
        headless::usual_tools(shell)
    }

    fn reach(&self, _env: &Env, shell: ShellAccess) -> &'static str {
        match shell {
            ShellAccess::Withheld => headless::ONLY_THE_WORKSPACE,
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
        // With the real home, the user's GEMINI.md would be loaded and the conversation saved.
        let users_home = Agent::Gemini.home(env);
        for name in LOGIN_FILES {
            place.link(&format!(".gemini/{name}"), &users_home.join(name))?;
        }
        place.link(".gemini/.env", &users_home.join(".env"))?;
        place.link(".env", &users_home.with_file_name(".env"))?;
        command
            .env("GEMINI_CLI_HOME", &place.home)
            .env("GEMINI_CLI_TRUST_WORKSPACE", "true");

        let user = UserSettings::read(env)?;
        let mut settings = json!({
            "security": user.security,
            "privacy": user.privacy,
            "general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false},
        });
        if let Some(name) = user.model.name {
            settings["model"]["name"] = json!(name);
        }

        let policy = match role {
            Role::Worker { shell, max_turns } => {
                settings["model"]["maxSessionTurns"] = json!(max_turns);
                // Without a terminal, the tool that loads a skill is missing until a rule allows it.
                let mut policy = rule("activate_skill", "allow");
                policy += &rule("web_fetch", "deny");
                policy += &rule("google_web_search", "deny");
                let shell_decision = match shell {
                    ShellAccess::Allowed => "allow",
                    ShellAccess::Withheld => "deny",
                };
                policy += &rule("run_shell_command", shell_decision);
                policy
            }
            Role::Model { rules } => {
                command.env("GEMINI_SYSTEM_MD", place.write("system.md", rules)?);
                rule("*", "deny")
            }
        };

        place.write(".gemini/settings.json", &settings.to_string())?;
        command.args([
            "-o",
            "stream-json",
            "--approval-mode",
            "auto_edit",
            "--policy",
        ]);
        command.arg(place.write("policy.toml", &policy)?);
        Ok(())
    }

    fn read_event(&self, line: &[u8], report: &mut RunReport) -> serde_json::Result<()> {
        match serde_json::from_slice(line)? {
            Event::Message { role, content } if role == "assistant" => report.answer += &content,
            Event::ToolUse {
                tool_name,
                parameters,
            } => {
                // Text before a tool call is not the final answer.
                report.answer.clear();
                report.add_call(Tool::named(&tool_name), parameters.to_string());
            }
            Event::Result {
                status,
                error,
                stats,
            } => {
                report.tokens = stats.map(|stats| stats.total_tokens);
                match error {
                    Some(error) if error.kind == TURN_LIMIT_ERROR => {
                        report.ending = Some(Ending::OutOfTurns)
                    }
                    Some(error) => report.failure = Some(error.message),
                    None if status == "success" => report.ending = Some(Ending::Answered),
                    None => report.failure = Some(status),
                }
            }
            Event::Message { .. } | Event::Other => {}
        }
        Ok(())
    }
}

fn rule(tool: &str, decision: &str) -> String {
    format!("[[rule]]\ntoolName = \"{tool}\"\ndecision = \"{decision}\"\npriority = 900\n")
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Event {
    Message {
        role: String,
        content: String,
    },
    ToolUse {
        tool_name: String,
        parameters: Value,
    },
    Result {
        status: String,
        error: Option<RunError>,
        stats: Option<Stats>,
    },
    #[serde(other)]
    Other,
}

#[derive(Deserialize)]
struct RunError {
    #[serde(rename = "type")]
    kind: String,
    message: String,
}

#[derive(Deserialize)]
struct Stats {
    total_tokens: u64,
}
