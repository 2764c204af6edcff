//! Running Gemini CLI without a terminal.

use std::process::Command;

use enumset::EnumSet;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::core::{
    agent::{
        Agent,
        running::{
            headless,
            headless::{
                Ending, Headless, Mirror, ModelChoice, Role, RunFolders, RunReport, ShellAccess,
                Tool, settings, settings::Carried,
            },
        },
        settings::{Reader, plugins::PluginState},
    },
    sys::{config_file::Dialect, env::Env, error::Result, file},
};

/// The type of error that ends a run at its limit of turns.
const TURN_LIMIT_ERROR: &str = "FatalTurnLimitedError";

/// The settings that bring in skills, instructions, hooks or servers. Of `tools`, the bans are kept.
const TAKEN_OUT: &[&str] = &[
    "context",
    "extensions",
    "hooks",
    "mcp",
    "mcpServers",
    "skills",
    "tools",
];
/// What Gemini CLI writes to as it runs. It always saves the conversation.
const STATE: &[&str] = &[
    "history",
    "projects.json",
    "state.json",
    "tmp",
    "trusted_hooks.json",
];
const SKILLS_AND_INSTRUCTIONS: &[&str] = &[
    ".agents",
    ".gemini/GEMINI.md",
    ".gemini/agents",
    ".gemini/commands",
    ".gemini/extensions",
    ".gemini/skills",
];
const SETTINGS: &str = ".gemini/settings.json";

/// A rule of the user's own lies between these, so that it can forbid more and allow no more.
const LOWEST: u32 = 0;
const HIGHEST: u32 = 999;

pub struct NonInteractive;

fn is_trusted(env: &Env) -> bool {
    super::settings::read(&mut Reader::new(env))
        .project_barred
        .is_none()
}

fn own_settings(env: &Env) -> Result<Carried> {
    settings::read(
        &Agent::Gemini.home(env).join("settings.json"),
        Dialect::JsonWithComments,
    )
}

fn project_settings(env: &Env) -> Result<Carried> {
    if !is_trusted(env) {
        return Ok(Carried::new());
    }
    settings::read(&env.folder().join(SETTINGS), Dialect::JsonWithComments)
}

/// The settings with which the user's Gemini CLI works in this project.
fn users_settings(env: &Env) -> Result<Carried> {
    let mut all = own_settings(env)?;
    settings::merge(&mut all, project_settings(env)?);
    Ok(all)
}

/// Settings without hooks, and without further folders that an `@` could reach into.
fn for_choosing(mut all: Carried) -> Carried {
    let context = settings::without(settings::table(&all, &["context"]), &["includeDirectories"]);
    all.insert("context".into(), context.into());
    settings::impose(&mut all, json!({"hooksConfig": {"enabled": false}}));
    all
}

fn set_up_chooser(env: &Env, place: &mut RunFolders, home: &Mirror) -> Result<()> {
    let of_project = project_settings(env)?;
    // Without a terminal, Gemini CLI does not start in a folder that is not trusted. It would load nothing from there.
    if !is_trusted(env) {
        place.leave_project();
    } else if (of_project.contains_key("hooksConfig") || of_project.contains_key("context"))
        && let Some(project) = place.mirror_project(env)?
    {
        project.write(
            file::relative(env.project(), &env.folder().join(SETTINGS)),
            json!(for_choosing(of_project)).to_string(),
        )?;
    }

    // Extensions are switched by the folder's path, so in another folder those that are off here are hidden.
    if place.workspace != env.folder() {
        home.hide([".gemini/extensions/extension-enablement.json"])?;
        let extensions = super::settings::read(&mut Reader::new(env)).plugins;
        let is_off = |name: &str| {
            extensions.iter().any(|one| {
                one.state != PluginState::On && (one.name == name || one.folder.ends_with(name))
            })
        };
        home.hide_in(".gemini/extensions", is_off)?;
    }
    Ok(())
}

fn rule(tool: &str, decision: &str, priority: u32) -> String {
    format!("[[rule]]\ntoolName = \"{tool}\"\ndecision = \"{decision}\"\npriority = {priority}\n")
}

fn policy_for(role: Role) -> String {
    // Without a terminal, the tool that loads a skill is missing until a rule allows it.
    let rules = match role {
        Role::Worker { shell, .. } => vec![
            rule("activate_skill", "allow", HIGHEST),
            rule("web_fetch", "deny", HIGHEST),
            rule("google_web_search", "deny", HIGHEST),
            match shell {
                ShellAccess::Allowed => rule("run_shell_command", "allow", LOWEST),
                ShellAccess::Withheld => rule("run_shell_command", "deny", HIGHEST),
            },
        ],
        Role::Chooser(_) => vec![
            rule("*", "deny", HIGHEST - 1),
            rule("activate_skill", "allow", HIGHEST),
        ],
        Role::Model { .. } => vec![rule("*", "deny", HIGHEST)],
    };
    rules.concat()
}

impl Headless for NonInteractive {
    fn program(&self) -> &'static str {
        "gemini"
    }

    fn skills_folder(&self) -> &'static str {
        ".agents/skills"
    }

    fn model(&self, env: &Env) -> Result<ModelChoice> {
        let all = users_settings(env)?;
        Ok(ModelChoice::new(
            env.var("GEMINI_MODEL")
                .or(settings::at(&all, &["model", "name"]).as_str()),
            &all,
        ))
    }

    fn set_up(
        &self,
        env: &Env,
        place: &mut RunFolders,
        role: Role,
        command: &mut Command,
    ) -> Result<()> {
        let real = Agent::Gemini.home(env);
        let home = place.mirror("home", file::parent(&real))?;
        home.hide_in(".gemini", |name| STATE.contains(&name))?;
        command
            .env("GEMINI_CLI_HOME", &home.path)
            .env("GEMINI_CLI_TRUST_WORKSPACE", "true");

        let mut all;
        if role.is_chooser() {
            set_up_chooser(env, place, &home)?;
            all = for_choosing(own_settings(env)?);
        } else {
            home.hide(SKILLS_AND_INSTRUCTIONS)?;
            all = users_settings(env)?;
            let bans = settings::only(settings::table(&all, &["tools"]), &["exclude"]);
            all = settings::without(all, TAKEN_OUT);
            settings::impose(&mut all, json!({"tools": bans}));
        }
        match role {
            Role::Worker { max_turns, .. } => {
                settings::impose(&mut all, json!({"model": {"maxSessionTurns": max_turns}}))
            }
            Role::Chooser(_) => {
                settings::impose(&mut all, json!({"model": {"maxSessionTurns": 2}}))
            }
            Role::Model { rules } => {
                command.env("GEMINI_SYSTEM_MD", place.write("system.md", rules)?);
            }
        }
        settings::impose(
            &mut all,
            json!({"general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false}}),
        );
        home.write(SETTINGS, json!(all).to_string())?;

        command.args([
            "-o",
            "stream-json",
            "--approval-mode",
            "auto_edit",
            "--allowed-mcp-server-names",
            "none",
        ]);
        command
            .arg("--policy")
            .arg(place.write("policy.toml", &policy_for(role))?);
        if real.join("policies").is_dir() {
            command.arg("--policy").arg(real.join("policies"));
        }
        Ok(())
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

    fn read_event(&self, line: &[u8], report: &mut RunReport) -> serde_json::Result<()> {
        match serde_json::from_slice(line)? {
            Event::Message { role, content } if role == "assistant" => report.answer += &content,
            Event::Init { model } => report.model = model,
            Event::Error { message } => report.retrying = Some(message),
            Event::ToolResult {
                tool_id,
                status,
                output,
            } => report.add_result(&tool_id, output.unwrap_or(status)),
            Event::ToolUse {
                tool_id,
                tool_name,
                parameters,
            } => {
                // Text before a tool call is not the final answer.
                report.answer.clear();
                report.add_named_call(&tool_id, &tool_name, &parameters);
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
                    None => report.failure = report.retrying.take().or(Some(status)),
                }
            }
            Event::Message { .. } | Event::Other => {}
        }
        Ok(())
    }
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Event {
    Message {
        role: String,
        content: String,
    },
    Init {
        model: Option<String>,
    },
    Error {
        message: String,
    },
    ToolResult {
        tool_id: String,
        status: String,
        output: Option<String>,
    },
    ToolUse {
        #[serde(default)]
        tool_id: String,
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
