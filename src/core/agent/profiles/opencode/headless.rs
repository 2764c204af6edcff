//! Running `opencode run`.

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

/// The user's settings files. A later one overrides an earlier one.
const SETTINGS_FILES: &[&str] = &["config.json", "opencode.json", "opencode.jsonc"];
/// The settings that say how to log in and which model to use.
const LOGIN_KEYS: &[&str] = &[
    "model",
    "small_model",
    "provider",
    "enabled_providers",
    "disabled_providers",
];
/// The variables that would bring the user's other settings back in.
const SETTINGS_VARIABLES: &[&str] = &[
    "OPENCODE_CONFIG",
    "OPENCODE_CONFIG_DIR",
    "OPENCODE_PERMISSION",
];

pub struct Run;

/// The login settings of the user's files. They may hold a key, so they are never written to a file.
fn login_settings(env: &Env) -> Result<Map<String, Value>> {
    let home = Agent::Opencode.home(env);
    let mut paths: Vec<_> = SETTINGS_FILES.iter().map(|name| home.join(name)).collect();
    paths.extend(env.path_var("OPENCODE_CONFIG"));
    let mut settings = Map::new();
    for path in paths {
        let in_file: Option<Map<String, Value>> = config_file::read(&path, Dialect::Jsonc)?;
        settings.extend(in_file.unwrap_or_default());
    }
    settings.retain(|key, _| LOGIN_KEYS.contains(&key.as_str()));
    Ok(settings)
}

impl Headless for Run {
    fn program(&self) -> &'static str {
        "opencode"
    }

    fn skills_folder(&self) -> &'static str {
        ".agents/skills"
    }

    fn model(&self, env: &Env) -> Result<Option<String>> {
        let settings = login_settings(env)?;
        Ok(settings
            .get("model")
            .and_then(Value::as_str)
            .map(str::to_owned))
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
        // No flag hides `~/.opencode/skills`, so the home changes. The login is among the data files.
        let last_model = env
            .state_dir()
            .with_file_name("opencode")
            .join("model.json");
        place.link("opencode/model.json", &last_model)?;
        for variable in ["HOME", "XDG_CONFIG_HOME", "XDG_STATE_HOME"] {
            command.env(variable, &place.home);
        }
        command.env("XDG_DATA_HOME", env.data_dir().with_file_name(""));
        command.env("XDG_CACHE_HOME", env.cache_dir().with_file_name(""));
        command.env("OPENCODE_DB", ":memory:");
        for variable in SETTINGS_VARIABLES {
            command.env_remove(variable);
        }

        // Without `--dir` it works in `$PWD`, and without a title it asks the model for one.
        command
            .args([
                "run", "--pure", "--format", "json", "--title", "task", "--dir",
            ])
            .arg(&place.workspace);

        let mut settings = Value::Object(login_settings(env)?);
        settings["snapshot"] = json!(false);
        settings["share"] = json!("disabled");
        match role {
            Role::Worker { shell, max_turns } => {
                // The last rule that matches wins.
                settings["permission"] = json!({
                    "*": "deny", "read": "allow", "glob": "allow", "grep": "allow", "edit": "allow", "skill": "allow",
                    "bash": if shell == ShellAccess::Allowed { "allow" } else { "deny" },
                    "external_directory": "deny",
                });
                settings["agent"]["build"]["steps"] = json!(max_turns);
            }
            Role::Model { rules } => {
                settings["agent"]["plain"] =
                    json!({"mode": "primary", "prompt": rules, "permission": {"*": "deny"}});
                command.args(["--agent", "plain"]);
            }
        }
        command.env(
            "OPENCODE_CONFIG_CONTENT",
            with_absolute_files(env, &settings.to_string()),
        );
        Ok(())
    }

    fn read_event(&self, line: &[u8], report: &mut RunReport) -> serde_json::Result<()> {
        match serde_json::from_slice(line)? {
            Event::ToolUse { part } => {
                report.add_call(Tool::named(&part.tool), part.state.input.to_string())
            }
            Event::Text { part } => report.answer = part.text,
            Event::StepFinish { part } => {
                *report.tokens.get_or_insert(0) += part.tokens.total;
                *report.cost.get_or_insert(0.0) += part.cost;
                // No event marks the end, but the process exits after its last step.
                report.ending = Some(Ending::Answered);
            }
            Event::Error { error } => {
                report.failure = Some(error.data.message.unwrap_or(error.name))
            }
            Event::Other => {}
        }
        Ok(())
    }
}

/// Makes each `{file:…}` in the settings lead to the same file from another home.
fn with_absolute_files(env: &Env, settings: &str) -> String {
    let in_home = format!("{{file:{}/", env.home().display());
    let beside_settings = format!("{{file:{}/", Agent::Opencode.home(env).display());
    settings
        .replace("{file:~/", &in_home)
        .replace("{file:./", &beside_settings)
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Event {
    ToolUse {
        part: ToolPart,
    },
    Text {
        part: TextPart,
    },
    StepFinish {
        part: StepPart,
    },
    Error {
        error: RunError,
    },
    #[serde(other)]
    Other,
}

#[derive(Deserialize)]
struct ToolPart {
    tool: String,
    state: ToolState,
}

#[derive(Deserialize)]
struct ToolState {
    #[serde(default)]
    input: Value,
}

#[derive(Deserialize)]
struct TextPart {
    text: String,
}

#[derive(Deserialize)]
struct StepPart {
    tokens: Tokens,
    cost: f64,
}

#[derive(Deserialize)]
struct Tokens {
    #[serde(default)]
    total: u64,
}

#[derive(Deserialize)]
struct RunError {
    name: String,
    #[serde(default)]
    data: RunErrorData,
}

#[derive(Default, Deserialize)]
struct RunErrorData {
    message: Option<String>,
}
