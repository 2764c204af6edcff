//! Running Claude Code in print mode.

use std::{collections::BTreeMap, path::PathBuf, process::Command};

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
    },
    sys::{config_file::Dialect, env::Env, error::Result, file},
};

/// How often a request is tried again. Claude's own ten take minutes to report a failed login.
const RETRIES: &str = "3";
const FILE_TOOLS: &str = "Read,Write,Edit,Glob,Grep,Skill";

/// The settings that bring in skills, instructions, hooks or servers. Of `permissions` and `sandbox`, the bans are kept.
const TAKEN_OUT: &[&str] = &[
    "agent",
    "claudeMd",
    "enableAllProjectMcpServers",
    "enabledMcpjsonServers",
    "enabledPlugins",
    "extraKnownMarketplaces",
    "hooks",
    "outputStyle",
    "permissions",
    "sandbox",
    "skillOverrides",
    "statusLine",
];
/// All that a project's settings may say until the user has trusted it. Others can run a command or redirect the login.
const HARMLESS: &[&str] = &[
    "disableBundledSkills",
    "effortLevel",
    "enabledPlugins",
    "model",
    "skillListingBudgetFraction",
    "skillListingMaxDescChars",
    "skillOverrides",
];
/// What Claude Code writes to as it runs.
const STATE: &[&str] = &[
    "backups",
    "debug",
    "file-history",
    "history.jsonl",
    "projects",
    "session-env",
    "sessions",
    "shell-snapshots",
    "telemetry",
    "todos",
];

pub struct PrintMode;

/// The file with the account, the trusted folders and the count of each skill's uses.
fn account_file(env: &Env) -> PathBuf {
    env.path_var("CLAUDE_CONFIG_DIR")
        .as_deref()
        .unwrap_or(env.home())
        .join(".claude.json")
}

fn is_trusted(env: &Env) -> Result<bool> {
    let account = settings::read(&account_file(env), Dialect::Json)?;
    Ok(env.folder().ancestors().any(|folder| {
        settings::at(
            &account,
            &[
                "projects",
                &folder.to_string_lossy(),
                "hasTrustDialogAccepted",
            ],
        ) == true
    }))
}

fn harmless_part(of_project: Carried) -> Carried {
    let denied = settings::at(&of_project, &["permissions", "deny"]).clone();
    let mut part = settings::only(of_project, HARMLESS);
    if denied.is_array() {
        settings::impose(&mut part, json!({"permissions": {"deny": denied}}));
    }
    part
}

/// The settings with which the user's Claude Code works in this project.
fn users_settings(env: &Env) -> Result<Carried> {
    let mut all = settings::read(&super::settings::user_file(env), Dialect::Json)?;
    let is_trusted = is_trusted(env)?;
    for path in super::settings::project_files(env) {
        let of_project = settings::read(&path, Dialect::Json)?;
        settings::merge(
            &mut all,
            if is_trusted {
                of_project
            } else {
                harmless_part(of_project)
            },
        );
    }
    Ok(all)
}

/// Mirrors Claude's folder, so that the run counts no use. The login stays where it is, and can be renewed there.
fn mirror_home(env: &Env, place: &mut RunFolders, command: &mut Command) -> Result<Mirror> {
    let home = place.mirror("claude", &Agent::Claude.home(env))?;
    home.hide(STATE)?;
    if let Some(account) = file::read_optional(&account_file(env))? {
        home.write(".claude.json", account)?;
    }
    let login = env
        .var("CLAUDE_SECURESTORAGE_CONFIG_DIR")
        .or(env.var("CLAUDE_CONFIG_DIR"));
    command
        .env("CLAUDE_CONFIG_DIR", &home.path)
        .env("CLAUDE_SECURESTORAGE_CONFIG_DIR", login.unwrap_or_default());
    Ok(home)
}

/// Has Claude load its settings as usual. In print mode it would trust any project, so a stranger's are cut down first.
fn set_up_chooser(env: &Env, place: &mut RunFolders, home: &Mirror) -> Result<()> {
    if !is_trusted(env)? {
        for path in super::settings::project_files(env) {
            let whole = settings::read(&path, Dialect::Json)?;
            let part = harmless_part(whole.clone());
            if part != whole
                && let Ok(inside) = path.strip_prefix(env.project())
                && let Some(project) = place.mirror_project(env)?
            {
                project.write(inside, json!(part).to_string())?;
            }
        }
    }

    // A plugin that was installed for this project is recorded with the project's path.
    const REGISTRY: &str = "plugins/installed_plugins.json";
    if let Some(project) = place.project_mirror()
        && let Ok(registry) = file::read_text(&home.path.join(REGISTRY))
    {
        let [real, mirrored] =
            [env.project(), &project.path].map(|path| json!(path.to_string_lossy()).to_string());
        home.write(REGISTRY, registry.replace(&real, &mirrored))?;
    }
    Ok(())
}

/// The user's settings for a run that loads none by itself, with their bans but none of their grants.
fn carried_settings(env: &Env, command: &mut Command) -> Result<Carried> {
    let all = users_settings(env)?;
    // These may hold a key, so they are passed as variables.
    for (name, value) in settings::table(&all, &["env"]) {
        command.env(
            name,
            value
                .as_str()
                .map_or_else(|| value.to_string(), str::to_owned),
        );
    }
    let permissions = settings::only(settings::table(&all, &["permissions"]), &["deny"]);
    let filesystem = settings::only(
        settings::table(&all, &["sandbox", "filesystem"]),
        &["denyRead"],
    );
    let mut carried = settings::without(settings::without(all, TAKEN_OUT), &["env"]);
    settings::impose(
        &mut carried,
        json!({"permissions": permissions, "sandbox": {"filesystem": filesystem}, "disableBundledSkills": true}),
    );
    command.args([
        "--setting-sources",
        "project",
        "--permission-mode",
        "acceptEdits",
    ]);
    Ok(carried)
}

impl Headless for PrintMode {
    fn program(&self) -> &'static str {
        "claude"
    }

    fn skills_folder(&self) -> &'static str {
        ".claude/skills"
    }

    fn model(&self, env: &Env) -> Result<ModelChoice> {
        let all = users_settings(env)?;
        let variable = settings::at(&all, &["env", "ANTHROPIC_MODEL"])
            .as_str()
            .or(env.var("ANTHROPIC_MODEL"));
        Ok(ModelChoice::new(
            variable.or(settings::at(&all, &["model"]).as_str()),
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
        command.env("CLAUDE_CODE_MAX_RETRIES", RETRIES);
        command.args([
            "-p",
            "--output-format",
            "stream-json",
            "--verbose",
            "--strict-mcp-config",
            "--no-session-persistence",
        ]);
        command.args(["--permission-prompts", "none"]);
        let mut all = if role.is_chooser() {
            Carried::new()
        } else {
            carried_settings(env, command)?
        };
        let home = mirror_home(env, place, command)?;

        // Without this, Claude attaches any file that a prompt or a skill names after an `@`.
        let confined = json!({"permissions": {"blockReadsOutsideWorkingDirectories": true, "deny": ["Read(~/**)"]}});
        let for_role = match role {
            Role::Worker {
                shell: ShellAccess::Withheld,
                ..
            } => {
                command.args(["--tools", FILE_TOOLS, "--allowedTools", "Skill"]);
                confined
            }
            Role::Worker { hidden, .. } => {
                command.args([
                    "--tools",
                    &format!("{FILE_TOOLS},Bash"),
                    "--allowedTools",
                    "Skill,Bash",
                ]);
                let denied: Vec<_> = hidden
                    .iter()
                    .map(|path| format!("Read(/{})", path.display()))
                    .collect();
                let sandbox = json!({"enabled": has_sandbox(env), "failIfUnavailable": true, "allowUnsandboxedCommands": false});
                json!({"permissions": {"deny": denied}, "sandbox": sandbox})
            }
            Role::Chooser(swap) => {
                set_up_chooser(env, place, &home)?;
                if let Some(plugin) = swap.and_then(|swap| swap.plugin.as_ref()) {
                    command.arg("--plugin-dir").arg(
                        place
                            .mirror("plugin", file::parent(plugin))?
                            .path
                            .join(&*file::name_of(plugin)),
                    );
                }
                command.args([
                    "--tools",
                    "Skill",
                    "--permission-mode",
                    "manual",
                    "--max-turns",
                    "1",
                ]);
                // The call is refused, so that no skill runs.
                json!({"disableSkillShellExecution": true, "permissions": {"ask": ["Skill"], "blockReadsOutsideWorkingDirectories": true}})
            }
            Role::Model { rules } => {
                command.args(["--tools", "", "--system-prompt", rules]);
                confined
            }
        };
        if let Role::Worker { max_turns, .. } = role {
            command.args(["--max-turns", &max_turns.to_string()]);
        }
        settings::impose(&mut all, for_role);
        settings::impose(
            &mut all,
            json!({"disableAllHooks": true, "autoMemoryEnabled": false}),
        );
        command
            .arg("--settings")
            .arg(place.write("settings.json", &json!(all).to_string())?);
        Ok(())
    }

    fn read_event(&self, line: &[u8], report: &mut RunReport) -> serde_json::Result<()> {
        match serde_json::from_slice(line)? {
            Event::Assistant { message } => {
                // Claude Code words its own errors as messages from the model `<synthetic>`.
                report.model = report
                    .model
                    .take()
                    .or(message.model.filter(|model| !model.starts_with('<')));
                for block in message.content {
                    match block {
                        Block::ToolUse { id, name, input } => {
                            report.add_named_call(&id, &name, &input)
                        }
                        Block::Text { text } => report.answer = text,
                        Block::ToolResult { .. } | Block::Other => {}
                    }
                }
            }
            Event::User { message } => {
                for block in message.content {
                    if let Block::ToolResult {
                        tool_use_id,
                        content,
                    } = block
                    {
                        report.add_result(
                            &tool_use_id,
                            content
                                .as_str()
                                .map_or_else(|| content.to_string(), str::to_owned),
                        );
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
    User {
        message: Message,
    },
    Result(Outcome),
    #[serde(other)]
    Other,
}

#[derive(Deserialize)]
struct Outcome {
    subtype: String,
    is_error: bool,
    result: Option<String>,
    total_cost_usd: Option<f64>,
    stop_reason: Option<String>,
    /// By model, and with what forked skills have used.
    #[serde(default, rename = "modelUsage")]
    usage: BTreeMap<String, Usage>,
}

#[derive(Deserialize)]
struct Message {
    content: Vec<Block>,
    model: Option<String>,
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Block {
    Text {
        text: String,
    },
    ToolUse {
        #[serde(default)]
        id: String,
        name: String,
        input: Value,
    },
    ToolResult {
        tool_use_id: String,
        #[serde(default)]
        content: Value,
    },
    #[serde(other)]
    Other,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Usage {
    input_tokens: u64,
    cache_creation_input_tokens: u64,
    cache_read_input_tokens: u64,
    output_tokens: u64,
}

impl Outcome {
    fn add_to(self, report: &mut RunReport) {
        report.cost = self.total_cost_usd;
        for usage in self.usage.values() {
            *report.tokens.get_or_insert(0) += usage.input_tokens
                + usage.cache_creation_input_tokens
                + usage.cache_read_input_tokens
                + usage.output_tokens;
        }
        // After a failed login the subtype is still "success", so only `is_error` tells.
        if self.subtype == "error_max_turns" {
            report.ending = Some(Ending::OutOfTurns);
        } else if self.stop_reason.as_deref() == Some("refusal") {
            report.ending = Some(Ending::Declined);
        } else if self.is_error {
            report.failure = Some(self.result.unwrap_or(self.subtype));
        } else {
            report.answer = self.result.unwrap_or_default();
            report.ending = Some(Ending::Answered);
        }
    }
}
