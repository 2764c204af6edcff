//! Running `codex exec`.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    process::Command,
};

use enumset::EnumSet;
use serde::Deserialize;
use serde_json::json;

use super::printed_files;
use crate::core::{
    agent::{
        Agent,
        running::headless::{
            Ending, Headless, LoadedSkill, ModelChoice, Role, RunFolders, RunReport, ShellAccess,
            Tool, settings, settings::Carried,
        },
        settings::Reader,
    },
    sys::{config_file::Dialect, env::Env, error::Result, file, text::regex},
};

/// Overrides of the user's settings that hold in every role.
const ISOLATION: &[&str] = &[
    "approval_policy=never",
    "web_search=disabled",
    "notify=[]",
    "features.hooks=false",
    "features.apps=false",
    "features.memories=false",
    "features.skill_mcp_dependency_install=false",
];
const WITHOUT_OWN_SKILLS: &[&str] = &[
    "features.plugins=false",
    "developer_instructions=''",
    "skills.config=[]",
    "skills.bundled.enabled=false",
];
/// The entries of Codex's folder that it writes to as it runs.
const STATE: &str = r"sqlite|sessions$|^(?:log|\.?tmp|memories|shell_snapshots)$|\.jsonl$";
const SKILLS_AND_INSTRUCTIONS: &[&str] = &["skills", "plugins", "AGENTS.md", "AGENTS.override.md"];
/// What a trusted project's settings can say of the model.
const MODEL_KEYS: &[&str] = &["model", "model_reasoning_effort", "model_verbosity"];

pub struct Exec;

/// The user's settings, under those of the project if they trust it.
fn users_settings(env: &Env) -> Result<Carried> {
    let mut all = Carried::new();
    for path in super::settings::files(env) {
        settings::merge(&mut all, settings::read(&path, Dialect::Toml)?);
    }
    Ok(all)
}

/// A text as a TOML key or value.
fn quoted(text: impl AsRef<Path>) -> String {
    json!(text.as_ref().to_string_lossy()).to_string()
}

/// An override for a whole table, since Codex splits a dotted key even inside quotes.
fn table(name: &str, entries: impl IntoIterator<Item = (impl AsRef<Path>, String)>) -> String {
    let entries: Vec<_> = entries
        .into_iter()
        .map(|(key, value)| format!("{}={value}", quoted(key)))
        .collect();
    format!("{name}={{{}}}", entries.join(","))
}

fn servers_off(servers: &Carried) -> String {
    table(
        "mcp_servers",
        servers
            .keys()
            .map(|name| (name, "{enabled=false}".to_owned())),
    )
}

fn plugins_servers_off(env: &Env) -> Result<String> {
    let mut entries = Vec::new();
    for plugin in super::settings::read(&mut Reader::new(env)).plugins {
        let declared = settings::read(&plugin.folder.join(".mcp.json"), Dialect::Json)?;
        let servers = if declared.contains_key("mcpServers") {
            settings::table(&declared, &["mcpServers"])
        } else {
            declared
        };
        entries.push((plugin.id, format!("{{{}}}", servers_off(&servers))));
    }
    Ok(table("plugins", entries))
}

/// What the user's own permission profile lets Codex read, and what it denies.
fn users_access(env: &Env, all: &Carried) -> BTreeMap<PathBuf, &'static str> {
    const LONGEST_CHAIN: usize = 10;
    let mut access = BTreeMap::new();
    let mut name = settings::at(all, &["default_permissions"])
        .as_str()
        .or(Some(":workspace"));
    for _ in 0..LONGEST_CHAIN {
        let Some(profile) = name else {
            break;
        };
        if profile.starts_with(':') {
            access.entry(":root".into()).or_insert("read");
        }
        for (path, right) in settings::table(all, &["permissions", profile, "filesystem"]) {
            let path = if path.starts_with('~') {
                env.expand(path)
            } else {
                path.into()
            };
            match right.as_str() {
                Some("deny" | "none") => access.entry(path).or_insert("deny"),
                Some(_) => access.entry(path).or_insert("read"),
                None => continue,
            };
        }
        name = settings::at(all, &["permissions", profile, "extends"]).as_str();
    }
    access
}

/// The overrides that keep Codex's shell off the network and from writing outside the workspace. Unless the user has
/// allowed a shell, it reads only the workspace, what any program needs to start, and Codex itself.
fn confinement(env: &Env, all: &Carried, place: &RunFolders, role: Role) -> Vec<String> {
    let mut overrides = vec!["default_permissions='skilldeck'".to_owned()];
    let mut access = users_access(env, all);
    if !matches!(
        role,
        Role::Worker {
            shell: ShellAccess::Allowed,
            ..
        }
    ) {
        access.retain(|_, right| *right == "deny");
        overrides.push("shell_environment_policy.inherit='core'".into());
    }
    access.insert(":minimal".into(), "read");
    if let Some(program) = env.which("codex") {
        access.insert(installation_of(&file::resolve(&program)).to_owned(), "read");
    }
    if let Role::Worker { hidden, .. } = role {
        access.extend(hidden.iter().map(|path| (path.clone(), "deny")));
        access.insert(place.workspace.clone(), "write");
    } else {
        access.entry(place.workspace.clone()).or_insert("read");
    }
    let filesystem = table(
        "filesystem",
        access
            .into_iter()
            .map(|(path, right)| (path, quoted(right))),
    );
    overrides.push(format!("permissions.skilldeck={{{filesystem}}}"));
    overrides
}

/// Gives Codex mirrors of the home and of its own folder, since no flag hides AGENTS.md and the user's skills.
fn mirror_homes(
    env: &Env,
    all: &Carried,
    place: &mut RunFolders,
    role: Role,
    command: &mut Command,
) -> Result<Vec<String>> {
    let home = place.mirror("home", env.home())?;
    if !role.is_chooser() {
        home.hide([".agents", ".codex/skills"])?;
    }
    // Codex does not set up its sandbox's helper in a home that lies below its temporary folder.
    command
        .env("HOME", &home.path)
        .env("TMPDIR", place.folder("tmp")?);

    let real = Agent::Codex.home(env);
    let may_use_keyring = matches!(
        settings::at(all, &["cli_auth_credentials_store"]).as_str(),
        Some("keyring" | "auto")
    );
    if may_use_keyring && !real.join("auth.json").exists() {
        // A login in the keyring is filed under the folder's path, so the skills there are switched off one by one.
        command.env("CODEX_HOME", &real);
        if role.is_chooser() {
            return Ok(Vec::new());
        }
        let skills = file::children(&real.join("skills"));
        let entries: Vec<_> = skills
            .iter()
            .map(|folder| format!("{{path={},enabled=false}}", quoted(folder.join("SKILL.md"))))
            .collect();
        return Ok(vec![format!("skills.config=[{}]", entries.join(","))]);
    }

    let own = place.mirror("codex", &real)?;
    own.hide_in("", |name| regex!(STATE).is_match(name))?;
    if !role.is_chooser() {
        own.hide(SKILLS_AND_INSTRUCTIONS)?;
    }
    command.env("CODEX_HOME", &own.path);
    Ok(Vec::new())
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

    fn model(&self, env: &Env) -> Result<ModelChoice> {
        let all = users_settings(env)?;
        Ok(ModelChoice::new(
            settings::at(&all, &["model"]).as_str(),
            &all,
        ))
    }

    fn reach_while_choosing(&self) -> &'static str {
        "Codex loads a skill through its shell, and is stopped there. That can only read this project and the system's programs, and has no network."
    }

    fn set_up(
        &self,
        env: &Env,
        place: &mut RunFolders,
        role: Role,
        command: &mut Command,
    ) -> Result<()> {
        let all = users_settings(env)?;
        command.args([
            "exec",
            "--json",
            "--ephemeral",
            "--skip-git-repo-check",
            "--ignore-rules",
        ]);
        let mut overrides: Vec<String> = ISOLATION.iter().map(ToString::to_string).collect();
        let mut servers = settings::table(&all, &["mcp_servers"]);
        if role.is_chooser() {
            overrides.push("agents.enabled=false".into());
            overrides.push(plugins_servers_off(env)?);
        } else {
            overrides.extend(WITHOUT_OWN_SKILLS.iter().map(ToString::to_string));
            overrides.extend(
                settings::only(all.clone(), MODEL_KEYS)
                    .iter()
                    .map(|(key, value)| format!("{key}={value}")),
            );
            // Codex refuses an entry for a server that it does not know, and the workspace has no project's.
            let own = settings::read(&Agent::Codex.home(env).join("config.toml"), Dialect::Toml)?;
            servers = settings::table(&own, &["mcp_servers"]);
        }
        overrides.push(servers_off(&servers));
        overrides.extend(mirror_homes(env, &all, place, role, command)?);

        // Without an answer, Codex would record its trust in the workspace, in the user's own settings.
        let is_trusted = role.is_chooser() && super::settings::is_trusted(env);
        let trust = format!(
            "{{trust_level='{}'}}",
            if is_trusted { "trusted" } else { "untrusted" }
        );
        overrides.push(table("projects", [(&place.workspace, trust)]));
        overrides.extend(confinement(env, &all, place, role));
        if let Role::Model { rules } = role {
            overrides.push("features.shell_tool=false".into());
            overrides.push("skills.include_instructions=false".into());
            overrides.push(format!("developer_instructions={}", json!(rules)));
        }

        for setting in overrides {
            command.args(["-c", &setting]);
        }
        command.arg("-");
        Ok(())
    }

    fn read_event(&self, line: &[u8], report: &mut RunReport) -> serde_json::Result<()> {
        match serde_json::from_slice(line)? {
            Event::ItemStarted {
                item: Item::CommandExecution { id, command, .. },
            } => start_command(report, &id, command),
            Event::ItemCompleted { item } => match item {
                Item::CommandExecution {
                    id,
                    command,
                    aggregated_output,
                    exit_code,
                } => {
                    if !report.waiting.contains_key(&id) {
                        start_command(report, &id, command);
                    }
                    report.add_result(
                        &id,
                        format!("{aggregated_output}\nexit code {}", exit_code.unwrap_or(-1)),
                    );
                    // Codex does not mark its turns, but the calls of one run side by side.
                    report.turns += u32::from(report.waiting.is_empty());
                }
                Item::FileChange { changes } => {
                    for FileChange { path, kind } in changes {
                        report.add_call(
                            &path,
                            if kind == "add" {
                                Tool::Write
                            } else {
                                Tool::Edit
                            },
                            path.clone(),
                        );
                        report.add_result(&path, kind);
                    }
                    report.turns += 1;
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
            Event::ItemStarted { .. } | Event::Other => {}
        }
        Ok(())
    }

    fn tools(&self, shell: ShellAccess) -> EnumSet<Tool> {
        // It reads, searches and loads skills through its shell, so those cannot be told apart.
        match shell {
            ShellAccess::Allowed => Tool::Write | Tool::Edit | Tool::Shell,
            ShellAccess::Withheld => Tool::Write | Tool::Edit,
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
}

#[derive(Deserialize)]
#[serde(tag = "type")]
enum Event {
    #[serde(rename = "item.started")]
    ItemStarted { item: Item },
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
struct Usage {
    input_tokens: u64,
    output_tokens: u64,
}

#[derive(Deserialize)]
struct ErrorMessage {
    message: String,
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Item {
    CommandExecution {
        #[serde(default)]
        id: String,
        command: String,
        #[serde(default)]
        aggregated_output: String,
        exit_code: Option<i32>,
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
    #[serde(default)]
    kind: String,
}

fn start_command(report: &mut RunReport, id: &str, command: String) {
    // The command is the shell, its flag and the script.
    let script = shlex::split(&command)
        .filter(|words| words.len() == 3 && words[1].starts_with('-'))
        .and_then(|mut words| words.pop());
    let printed = [script.as_deref().unwrap_or_default(), &command]
        .into_iter()
        .flat_map(printed_files::skills_printed_by)
        .next();
    report.loaded = report.loaded.take().or(printed.map(LoadedSkill::File));
    report.add_call(id, Tool::Shell, command);
}
