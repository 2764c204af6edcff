//! Running `opencode run`.

use std::{path::Path, process::Command};

use enumset::EnumSet;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::core::{
    agent::{
        running::{
            headless,
            headless::{
                Ending, Headless, ModelChoice, Role, RunFolders, RunReport, ShellAccess, Tool,
                settings, settings::Carried,
            },
        },
        settings::Reader,
    },
    sys::{config_file, config_file::Dialect, env::Env, error::Result, file, text, text::regex},
};

/// The variables that would bring the user's other settings back in.
const SETTINGS_VARIABLES: &[&str] = &[
    "OPENCODE_CONFIG",
    "OPENCODE_CONFIG_DIR",
    "OPENCODE_PERMISSION",
];

/// The settings that bring in skills, instructions, hooks or servers, and those that a run writes anew.
const TAKEN_OUT: &[&str] = &[
    "agent",
    "command",
    "default_agent",
    "formatter",
    "instructions",
    "lsp",
    "mcp",
    "mode",
    "permission",
    "plugin",
    "skills",
    "tools",
];
/// All that is taken from a project's settings. Others can run a command or redirect the login.
const HARMLESS: &[&str] = &["agent", "default_agent", "model", "permission"];
/// What a run takes from the one of OpenCode's own agents that answers the user.
const OF_DEFAULT_AGENT: &[&str] = &[
    "model",
    "options",
    "reasoningEffort",
    "temperature",
    "thinking",
    "top_p",
    "variant",
];
/// After so many turns that bring nothing, the provider is out. OpenCode would ask for ever.
const MOST_EMPTY_TURNS: u32 = 3;

pub struct Run;

/// The settings with which the user's OpenCode works in this project. They may hold a key, so they never go into a file.
fn users_settings(env: &Env) -> Result<Carried> {
    let mut all = Carried::new();
    for path in super::settings::files(env) {
        let source = file::read_optional(&path)?.unwrap_or_default();
        let source = with_absolute_files(env, file::parent(&path), &text::decode(&source).text);
        let in_file =
            config_file::parse(&path, source.as_bytes(), Dialect::Jsonc)?.unwrap_or_default();
        settings::merge(
            &mut all,
            if env.is_in_project(&path) {
                settings::only(in_file, HARMLESS)
            } else {
                in_file
            },
        );
    }
    for (variable, frame) in [
        ("OPENCODE_CONFIG_CONTENT", None),
        ("OPENCODE_PERMISSION", Some("permission")),
    ] {
        let content = env.var(variable).unwrap_or_default();
        let given: Option<Value> =
            config_file::parse(Path::new(variable), content.as_bytes(), Dialect::Jsonc)?;
        match (given, frame) {
            (Some(given), Some(key)) => settings::impose(&mut all, json!({key: given})),
            (Some(given), None) => settings::impose(&mut all, given),
            (None, _) => {}
        }
    }
    Ok(all)
}

/// Makes each `{file:…}` in a file's settings lead to the same file from anywhere.
fn with_absolute_files(env: &Env, folder: &Path, source: &str) -> String {
    let absolute = |found: &regex::Captures| {
        let path = if found[1].starts_with('~') {
            env.expand(&found[1])
        } else {
            folder.join(&found[1])
        };
        format!("{{file:{}}}", path.display())
    };
    regex!(r"\{file:([^}]+)\}")
        .replace_all(source, absolute)
        .into_owned()
}

fn default_agent(all: &Carried) -> Carried {
    settings::table(
        all,
        &[
            "agent",
            settings::at(all, &["default_agent"])
                .as_str()
                .unwrap_or("build"),
        ],
    )
}

/// Allows a tool, and then repeats the user's rules for it. The last rule that matches wins.
fn allowed_as_for_user(all: &Carried, tool: &str) -> Value {
    let mut rules = Carried::from_iter([("*".to_owned(), json!("allow"))]);
    for holder in [all, &default_agent(all)] {
        let own = match settings::at(holder, &["permission", tool]) {
            Value::Object(own) => own.clone(),
            Value::Null => continue,
            for_all => Carried::from_iter([("*".to_owned(), for_all.clone())]),
        };
        for (pattern, decision) in own {
            rules.shift_remove(&pattern);
            rules.insert(
                pattern,
                json!(if decision == "deny" { "deny" } else { "allow" }),
            );
        }
    }
    rules.into()
}

fn permissions_for(all: &Carried, role: Role) -> Value {
    let mut permissions = json!({"*": "deny"});
    match role {
        Role::Worker { shell, .. } => {
            permissions["skill"] = json!("allow");
            for tool in ["read", "glob", "grep", "edit"] {
                permissions[tool] = allowed_as_for_user(all, tool);
            }
            if shell == ShellAccess::Allowed {
                permissions["bash"] = allowed_as_for_user(all, "bash");
            }
            permissions["external_directory"] = json!("deny");
        }
        Role::Chooser(_) => permissions["skill"] = allowed_as_for_user(all, "skill"),
        Role::Model { .. } => {}
    }
    permissions
}

/// Gives OpenCode mirrors without its settings files, plugins and tools. Only a chooser keeps skills and instructions.
fn mirror_folders(
    env: &Env,
    place: &mut RunFolders,
    role: Role,
    command: &mut Command,
) -> Result<()> {
    let is_hidden =
        |name: &str| !(role.is_chooser() && ["skill", "skills", "AGENTS.md"].contains(&name));
    let home = place.mirror("home", env.home())?;
    home.hide_in(".opencode", |name| is_hidden(name) && name != "bin")?;
    if !role.is_chooser() {
        home.hide([".agents", ".claude/skills", ".claude/CLAUDE.md"])?;
    }
    let config = place.mirror("config", &env.config_home())?;
    config.hide_in("opencode", is_hidden)?;
    if let Some(project) = place.mirror_project(env)? {
        for folder in env
            .up_to_project()
            .map(|folder| file::relative(env.project(), folder))
        {
            project.hide(["opencode.json", "opencode.jsonc"].map(|name| folder.join(name)))?;
            project.hide_in(folder.join(".opencode"), is_hidden)?;
        }
    }

    command
        .env("HOME", &home.path)
        .env("XDG_CONFIG_HOME", &config.path)
        .env("OPENCODE_DB", ":memory:");
    // The login is among the data files, and the last model among the state.
    for (variable, ours) in [
        ("XDG_DATA_HOME", env.data_dir()),
        ("XDG_CACHE_HOME", env.cache_dir()),
        ("XDG_STATE_HOME", env.state_dir()),
    ] {
        command.env(variable, file::parent(&ours));
    }
    for variable in SETTINGS_VARIABLES {
        command.env_remove(variable);
    }
    Ok(())
}

impl Headless for Run {
    fn program(&self) -> &'static str {
        "opencode"
    }

    fn skills_folder(&self) -> &'static str {
        ".agents/skills"
    }

    fn model(&self, env: &Env) -> Result<ModelChoice> {
        let all = users_settings(env)?;
        let agent = default_agent(&all);
        let name = settings::at(&agent, &["model"])
            .as_str()
            .or(settings::at(&all, &["model"]).as_str());
        Ok(ModelChoice::new(name, &all))
    }

    fn set_up(
        &self,
        env: &Env,
        place: &mut RunFolders,
        role: Role,
        command: &mut Command,
    ) -> Result<()> {
        mirror_folders(env, place, role, command)?;
        let all = users_settings(env)?;
        let mut agent = json!(settings::only(default_agent(&all), OF_DEFAULT_AGENT));
        agent["permission"] = permissions_for(&all, role);
        if let Role::Model { rules } = role {
            agent["prompt"] = json!(rules);
        }
        // Plugins are hooks, except those through which the user logs in.
        let mut logins = settings::at(&all, &["plugin"])
            .as_array()
            .cloned()
            .unwrap_or_default();
        logins.retain(|plugin| {
            plugin
                .as_str()
                .is_some_and(|name| regex!(r"\bo?auth\b").is_match(name))
        });

        // Without `--dir` it works in `$PWD`, and without a title it asks the model for one.
        command
            .args(["run", "--format", "json", "--title", "task", "--dir"])
            .arg(&place.workspace);
        if logins.is_empty() {
            command.arg("--pure");
        }
        let mut carried = settings::without(all, TAKEN_OUT);
        settings::impose(
            &mut carried,
            json!({"snapshot": false, "share": "disabled", "autoupdate": false, "plugin": logins, "agent": {"build": agent}}),
        );
        if role.is_chooser() {
            let mut roots = super::settings::read(&mut Reader::new(env)).roots;
            roots.extend(
                env.path_var("OPENCODE_CONFIG_DIR")
                    .map(|folder| folder.join("skills")),
            );
            let paths: Vec<_> = roots
                .iter()
                .map(|root| place.mirrored(root).to_string_lossy().into_owned())
                .collect();
            settings::impose(&mut carried, json!({"skills": {"paths": paths}}));
        }
        command.env("OPENCODE_CONFIG_CONTENT", json!(carried).to_string());
        Ok(())
    }

    fn read_event(&self, line: &[u8], report: &mut RunReport) -> serde_json::Result<()> {
        match serde_json::from_slice(line)? {
            Event::ToolUse { part } => {
                report.add_named_call(&part.tool, &part.tool, &part.state.input);
                report.add_result(
                    &part.tool,
                    part.state.output.or(part.state.error).unwrap_or_default(),
                );
            }
            Event::Text { part } => report.answer = part.text,
            Event::StepFinish { part } => part.add_to(report),
            Event::Error { error } => {
                report.failure = Some(error.data.message.unwrap_or(error.name))
            }
            Event::Other => {}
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
struct TextPart {
    text: String,
}

#[derive(Deserialize)]
struct StepPart {
    tokens: Tokens,
    cost: f64,
    reason: Option<String>,
}

impl StepPart {
    fn add_to(self, report: &mut RunReport) {
        *report.tokens.get_or_insert(0) += self.tokens.total;
        *report.cost.get_or_insert(0.0) += self.cost;
        let earlier_empty_turns = std::mem::take(&mut report.empty_turns);
        // No event marks the end, but the process exits after its last step.
        match self.reason.as_deref() {
            Some("tool-calls") => report.turns += 1,
            Some("content-filter") => report.ending = Some(Ending::Declined),
            Some(reason @ ("unknown" | "error" | "other")) => {
                report.empty_turns = earlier_empty_turns + 1;
                report.retrying = Some(format!(
                    "its provider ended a reply for the reason \"{reason}\""
                ));
                if report.empty_turns >= MOST_EMPTY_TURNS {
                    report.failure = report.retrying.take();
                }
            }
            _ => report.ending = Some(Ending::Answered),
        }
    }
}

#[derive(Deserialize)]
struct ToolState {
    #[serde(default)]
    input: Value,
    output: Option<String>,
    error: Option<String>,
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
