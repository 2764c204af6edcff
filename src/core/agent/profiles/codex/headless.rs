//! Running `codex exec`.

use std::{collections::BTreeMap, path::Path, process::Command};

use enumset::EnumSet;
use serde::{Deserialize, de::IgnoredAny};
use serde_json::json;

use crate::core::{
    agent::{
        Agent,
        running::headless::{Ending, Headless, Role, RunFolders, RunReport, ShellAccess, Tool},
    },
    sys::{config_file, config_file::Dialect, env::Env, error::Result, file},
};

/// Overrides of the user's settings that hold in every role.
const ISOLATION: &[&str] = &[
    "approval_policy=never",
    "web_search=disabled",
    "notify=[]",
    "developer_instructions=''",
    "skills.config=[]",
    "skills.bundled.enabled=false",
    "features.apps=false",
    "features.memories=false",
];

pub struct Exec;

#[derive(Default, Deserialize)]
#[serde(default)]
struct UserConfig {
    model: Option<String>,
    mcp_servers: BTreeMap<String, IgnoredAny>,
}

impl UserConfig {
    fn read(env: &Env) -> Result<Self> {
        let path = Agent::Codex.home(env).join("config.toml");
        Ok(config_file::read(&path, Dialect::Toml)?.unwrap_or_default())
    }
}

/// The overrides that keep Codex's shell in the workspace and off the network. Unless the user has allowed a shell, it
/// reads only what any program needs to start, and Codex itself.
fn confinement(env: &Env, place: &RunFolders, shell: ShellAccess) -> Result<[String; 2]> {
    let mut access = vec![format!(
        "{}='write'",
        json!(place.workspace.to_string_lossy())
    )];
    match shell {
        ShellAccess::Allowed => access.push("':root'='read'".to_owned()),
        ShellAccess::Withheld => {
            access.push("':minimal'='read'".to_owned());
            if let Some(program) = env.which("codex") {
                access.push(format!(
                    "{}='read'",
                    json!(installation_of(&file::resolve(&program)).to_string_lossy())
                ));
            }
        }
    }
    Ok([
        "default_permissions='skilldeck'".to_owned(),
        format!(
            "permissions.skilldeck={{filesystem={{{}}}}}",
            access.join(",")
        ),
    ])
}

/// What the sandbox must see to start Codex again: its packages where npm has installed it, or else the program.
fn installation_of(program: &Path) -> &Path {
    program
        .ancestors()
        .find(|folder| folder.ends_with("@openai"))
        .unwrap_or(program)
}

impl Headless for Exec {
    fn program(&self) -> &'static str {
        "codex"
    }

    fn skills_folder(&self) -> &'static str {
        ".agents/skills"
    }

    fn model(&self, env: &Env) -> Result<Option<String>> {
        Ok(UserConfig::read(env)?.model)
    }

    fn tools(&self, shell: ShellAccess) -> EnumSet<Tool> {
        // It reads, searches and loads skills through its shell, so those cannot be told apart.
        match shell {
            ShellAccess::Allowed => Tool::Write | Tool::Shell,
            ShellAccess::Withheld => Tool::Write.into(),
        }
    }

    fn reach(&self, _env: &Env, shell: ShellAccess) -> &'static str {
        match shell {
            ShellAccess::Allowed => {
                "Its shell can read your files, but it writes only in a temporary workspace and has no network."
            }
            ShellAccess::Withheld => {
                "Codex cannot load a skill without its shell, so it has one. That sees only a temporary workspace and the system's programs, and has no network."
            }
        }
    }

    fn set_up(
        &self,
        env: &Env,
        place: &RunFolders,
        role: Role,
        command: &mut Command,
    ) -> Result<()> {
        // No flag hides the user's AGENTS.md and skills, but another home does.
        let users_home = Agent::Codex.home(env);
        place.link(".codex/auth.json", &users_home.join("auth.json"))?;
        place.link(".codex/config.toml", &users_home.join("config.toml"))?;
        place.link(".codex/.env", &users_home.join(".env"))?;
        command
            .env("HOME", &place.home)
            .env("CODEX_HOME", place.home.join(".codex"));
        // Codex does not set up its sandbox's helper in a home that lies below its temporary folder.
        let temporary = place.write("tmp/.keep", "")?.with_file_name("");
        command.env("TMPDIR", temporary);

        command.args([
            "exec",
            "--json",
            "--ephemeral",
            "--skip-git-repo-check",
            "--ignore-rules",
        ]);
        command.args(["--disable", "hooks", "--disable", "plugins"]);

        let mut overrides: Vec<String> = ISOLATION.iter().map(ToString::to_string).collect();
        for server in UserConfig::read(env)?.mcp_servers.keys() {
            overrides.push(format!("mcp_servers.{server}.enabled=false"));
        }
        // Codex would otherwise record its trust in the workspace, in the user's own settings.
        overrides.push(format!(
            "projects={{{}={{trust_level='untrusted'}}}}",
            json!(place.workspace.to_string_lossy())
        ));
        match role {
            Role::Worker { shell, .. } => {
                overrides.extend(confinement(env, place, shell)?);
            }
            Role::Model { rules } => {
                command.args(["-s", "read-only", "--disable", "shell_tool"]);
                overrides.push("skills.include_instructions=false".into());
                overrides.push(format!("developer_instructions={}", json!(rules)));
            }
        }

        for setting in overrides {
            command.args(["-c", &setting]);
        }
        command.arg("-");
        Ok(())
    }

    fn read_event(&self, line: &[u8], report: &mut RunReport) -> serde_json::Result<()> {
        match serde_json::from_slice(line)? {
            Event::ItemCompleted { item } => match item {
                Item::CommandExecution { command } => report.add_call(Tool::Shell, command),
                Item::FileChange { changes } => {
                    for change in changes {
                        report.add_call(Tool::Write, change.path);
                    }
                }
                Item::AgentMessage { text } => report.answer = text,
                Item::Other => {}
            },
            Event::TurnCompleted { usage } => {
                report.tokens = Some(usage.input_tokens + usage.output_tokens);
                report.ending = Some(Ending::Answered);
            }
            Event::TurnFailed { error } => report.failure = Some(error.message),
            Event::Error(error) => report.retrying = Some(error.message),
            Event::Other => {}
        }
        Ok(())
    }
}

#[derive(Deserialize)]
#[serde(tag = "type")]
enum Event {
    #[serde(rename = "item.completed")]
    ItemCompleted { item: Item },
    #[serde(rename = "turn.completed")]
    TurnCompleted { usage: Usage },
    #[serde(rename = "turn.failed")]
    TurnFailed { error: ErrorMessage },
    /// This is often a mere retry.
    #[serde(rename = "error")]
    Error(ErrorMessage),
    #[serde(other)]
    Other,
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Item {
    CommandExecution {
        command: String,
    },
    FileChange {
        changes: Vec<FileChange>,
    },
    AgentMessage {
        text: String,
    },
    #[serde(other)]
    Other,
}

#[derive(Deserialize)]
struct FileChange {
    path: String,
}

#[derive(Deserialize)]
struct Usage {
    input_tokens: u64,
    output_tokens: u64,
}

#[derive(Deserialize)]
struct ErrorMessage {
    message: String,
}
