//! Gemini CLI's settings, and its trust in the project folder.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    sync::Arc,
};

use serde::Deserialize;

use super::extensions;
use crate::core::{
    agent::{
        Agent, Reason, Scope,
        running::hooks::groups::HookGroups,
        settings::{
            AgentSettings, Reader,
            json_switches::{JsonSwitches, Shape},
            switches::{Level, SwitchEdit, SwitchFormat, Target, Value},
        },
    },
    sys::{config_file::Dialect, env::Env, error::Result, file},
};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Settings {
    skills: Skills,
    admin: Admin,
    security: Security,
    pub hooks: HookGroups,
    pub hooks_config: HooksConfig,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct HooksConfig {
    pub enabled: Option<bool>,
    /// The hooks that are switched off, each by its name or else by its command.
    pub disabled: Vec<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Skills {
    enabled: Option<bool>,
    disabled: Vec<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Admin {
    skills: Skills,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Security {
    folder_trust: FolderTrust,
}

#[derive(Default, Deserialize)]
struct FolderTrust {
    enabled: Option<bool>,
}

/// What `trustedFolders.json` says of a folder.
#[derive(Deserialize, PartialEq)]
enum Trust {
    #[serde(rename = "TRUST_FOLDER")]
    Folder,
    #[serde(rename = "TRUST_PARENT")]
    Parent,
    #[serde(rename = "DO_NOT_TRUST")]
    Denied,
}

pub struct Layer {
    pub path: PathBuf,
    pub settings: Settings,
}

impl Layer {
    fn read(reader: &mut Reader, path: PathBuf) -> Self {
        let settings = reader
            .read(&path, Dialect::JsonWithComments)
            .unwrap_or_default();
        Self { path, settings }
    }
}

pub fn user_file(env: &Env) -> PathBuf {
    Agent::Gemini.home(env).join("settings.json")
}

/// The administrator's settings.
fn system_file(env: &Env) -> PathBuf {
    env.path_var("GEMINI_CLI_SYSTEM_SETTINGS_PATH")
        .unwrap_or_else(|| env.system_folder(super::SYSTEM).join("settings.json"))
}

pub fn file_in(folder: &Path) -> PathBuf {
    folder.join(".gemini/settings.json")
}

/// The settings files, and whether the project's count.
pub struct Layers {
    /// The user's, the project's and the system's, which is their order of precedence from the lowest.
    pub all: Vec<Layer>,
    /// Why the folder is not trusted. Its settings are then not applied, and no hook runs.
    pub untrusted: Option<Arc<Reason>>,
}

impl Layers {
    pub fn read(reader: &mut Reader) -> Self {
        let env = reader.env;
        let user = Layer::read(reader, user_file(env));
        let system = Layer::read(reader, system_file(env));
        let mut all = vec![user, system];

        let checks_trust =
            file_that_turns_off(&all, |settings| settings.security.folder_trust.enabled).is_none();
        let untrusted = if checks_trust {
            why_untrusted(reader)
        } else {
            None
        };
        all.insert(1, Layer::read(reader, file_in(env.folder())));
        Self { all, untrusted }
    }
}

/// Reads the switches and the extensions.
pub fn read(reader: &mut Reader) -> AgentSettings {
    let Layers {
        all: mut layers,
        untrusted,
    } = Layers::read(reader);
    if untrusted.is_some() {
        layers.remove(1);
    }
    let mut settings = AgentSettings {
        project_barred: untrusted,
        ..AgentSettings::default()
    };

    let system_file = system_file(reader.env);
    for layer in &layers {
        for name in &layer.settings.skills.disabled {
            let target = Target::NameInAnyCase(name.clone());
            let switch = reader.switch_off(target, "skills.disabled", &layer.path);
            settings
                .switches
                .push(switch.managed_if(layer.path == system_file));
        }
    }
    if let Some(path) = file_that_turns_off(&layers, |settings| settings.skills.enabled) {
        settings
            .switches
            .push(reader.switch_off(Target::Everything, "skills.enabled", path));
    }
    if let Some(path) = file_that_turns_off(&layers, |settings| settings.admin.skills.enabled) {
        settings
            .switches
            .push(reader.switch_off(Target::Everything, "admin.skills.enabled", path));
    }
    settings.plugins = extensions::installed(reader);
    settings
}

/// The highest file that sets a flag, if it sets it to false.
pub fn file_that_turns_off(layers: &[Layer], flag: fn(&Settings) -> Option<bool>) -> Option<&Path> {
    let deciding = layers
        .iter()
        .rfind(|layer| flag(&layer.settings).is_some())?;
    (flag(&deciding.settings) == Some(false)).then_some(&deciding.path)
}

/// Why the project folder is not trusted, if it is not. The most specific rule that covers it decides.
fn why_untrusted(reader: &mut Reader) -> Option<Arc<Reason>> {
    let env = reader.env;
    let path = env
        .path_var("GEMINI_CLI_TRUSTED_FOLDERS_PATH")
        .unwrap_or_else(|| Agent::Gemini.home(env).join("trustedFolders.json"));
    let mut rules: BTreeMap<PathBuf, Trust> = reader
        .read(&path, Dialect::JsonWithComments)
        .unwrap_or_default();
    rules.retain(|folder, trust| {
        let covered = if *trust == Trust::Parent {
            file::parent(folder)
        } else {
            folder
        };
        env.folder().starts_with(file::resolve(covered))
    });

    let deciding = rules
        .iter()
        .max_by_key(|(folder, _)| folder.as_os_str().len());
    if env.flag("GEMINI_CLI_TRUST_WORKSPACE")
        || deciding.is_some_and(|(_, trust)| *trust != Trust::Denied)
    {
        return None;
    }
    Some(Arc::new(Reason::new(
        "Gemini CLI reads no project skills in a folder that is not trusted",
        format!(
            "Trust the folder in Gemini CLI, which records it in {}.",
            env.short(&path)
        ),
    )))
}

/// The `skills.disabled` list.
pub struct DisabledSkills;

impl SwitchFormat for DisabledSkills {
    fn file(&self, env: &Env, scope: Scope) -> PathBuf {
        if scope == Scope::Project {
            file_in(env.folder())
        } else {
            user_file(env)
        }
    }

    fn value_of(&self, level: Level) -> Option<Value> {
        (level == Level::Off).then_some(Value::Off)
    }

    fn edit(&self, _env: &Env, path: &Path, old: &[u8], edits: &[SwitchEdit]) -> Result<Vec<u8>> {
        let switches = JsonSwitches {
            dialect: Dialect::JsonWithComments,
            keys: &["skills", "disabled"],
            shape: Shape::List,
        };
        switches.edit(path, old, edits)
    }
}
