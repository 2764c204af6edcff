//! Claude Code's settings files.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    sync::Arc,
};

use indexmap::IndexMap;
use serde::{Deserialize, de::IgnoredAny};

use super::{SYSTEM, budget, caveats, plugins};
use crate::core::{
    agent::{
        Agent, Reason, Scope,
        running::hooks::groups::HookGroups,
        settings::{
            AgentSettings, Reader,
            json_switches::{JsonSwitches, Shape},
            plugins::marketplace::DeclaredMarketplace,
            switches::{Level, Position, Switch, SwitchEdit, SwitchFormat, Target, Value},
        },
    },
    sys::{config_file::Dialect, env::Env, error::Result, file},
};

const NAME_ONLY: &str = "name-only";
const USER_ONLY: &str = "user-invocable-only";
const SWITCHES: JsonSwitches = JsonSwitches {
    dialect: Dialect::Json,
    keys: &["skillOverrides"],
    shape: Shape::Object {
        on: "on",
        off: "off",
        has_short_form: false,
    },
};

/// What one settings file says that concerns skills.
#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Settings {
    skill_overrides: BTreeMap<String, String>,
    /// In the order written, which is that of the catalogue.
    pub enabled_plugins: IndexMap<String, Enabled>,
    pub permissions: Permissions,
    pub sandbox: Sandbox,
    pub hooks: HookGroups,
    pub allow_managed_hooks_only: Option<bool>,
    pub disable_all_hooks: Option<bool>,
    pub disable_skill_shell_execution: Option<bool>,
    pub extra_known_marketplaces: BTreeMap<String, DeclaredMarketplace>,
    pub env: BTreeMap<String, Variable>,
    pub model: Option<String>,
    pub skill_listing_budget_fraction: Option<f64>,
    pub skill_listing_max_desc_chars: Option<usize>,
    pub disable_bundled_skills: Option<bool>,
    strict_plugin_only_customization: Option<PluginsOnly>,
}

/// The value of a variable under `env`. People write numbers there without quotes, too.
#[derive(Debug, Deserialize, strum::Display)]
#[serde(untagged)]
pub enum Variable {
    #[strum(to_string = "{0}")]
    Text(String),
    #[strum(to_string = "{0}")]
    Other(serde_json::Value),
}

/// The kinds of customization that an administrator allows only from plugins.
#[derive(Debug, Deserialize)]
#[serde(untagged)]
enum PluginsOnly {
    Everything(bool),
    Kinds(Vec<String>),
}

impl PluginsOnly {
    fn covers_skills(&self) -> bool {
        match self {
            Self::Everything(is_on) => *is_on,
            Self::Kinds(kinds) => kinds.iter().any(|kind| kind == "skills"),
        }
    }
}

/// A plugin's entry in `enabledPlugins`.
#[derive(Debug, Deserialize)]
#[serde(untagged)]
pub enum Enabled {
    Flag(bool),
    /// A list of versions, which means that it is on.
    Other(IgnoredAny),
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Permissions {
    pub allow: Vec<String>,
    pub deny: Vec<String>,
    pub additional_directories: Vec<PathBuf>,
    pub default_mode: Option<String>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Sandbox {
    pub enabled: Option<bool>,
}

pub fn user_file(env: &Env) -> PathBuf {
    Agent::Claude.home(env).join("settings.json")
}

/// A project folder's settings that a team commits.
pub fn shared_file(folder: &Path) -> PathBuf {
    folder.join(".claude/settings.json")
}

/// A project folder's settings that stay on this machine.
pub fn local_file(folder: &Path) -> PathBuf {
    folder.join(".claude/settings.local.json")
}

/// The settings that stay on this machine and that hold in the whole repository, its worktrees included.
fn repository_file(env: &Env) -> PathBuf {
    local_file(env.main_checkout().as_deref().unwrap_or(env.top()))
}

/// The administrator's settings files, lowest precedence first.
fn managed_files(reader: &mut Reader) -> Vec<PathBuf> {
    let folder = reader.env.system_folder(SYSTEM);
    let mut files = vec![folder.join("managed-settings.json")];
    for path in reader.children(&folder.join("managed-settings.d")) {
        let name = file::name_of(&path);
        if name.ends_with(".json") && !name.starts_with('.') {
            files.push(path);
        }
    }
    files
}

pub struct Layer {
    pub path: PathBuf,
    pub settings: Settings,
    /// Whether it is the administrator's.
    pub is_managed: bool,
}

/// Reads the settings files that apply and are there, lowest precedence first.
pub fn layers(reader: &mut Reader) -> Vec<Layer> {
    let env = reader.env;
    let own_files = [vec![user_file(env)], project_files(env)].concat();

    let mut layers = Vec::new();
    for (paths, is_managed) in [(own_files, false), (managed_files(reader), true)] {
        for path in paths {
            if let Some(settings) = reader.read(&path, Dialect::Json) {
                layers.push(Layer {
                    path,
                    settings,
                    is_managed,
                });
            }
        }
    }
    layers
}

/// The project's files, lowest precedence first. In the home folder, one of them would be the user's own.
pub fn project_files(env: &Env) -> Vec<PathBuf> {
    let mut files = vec![
        shared_file(env.folder()),
        local_file(env.folder()),
        repository_file(env),
    ];
    files.dedup();
    files.retain(|path| *path != user_file(env));
    files
}

/// A setting's value in the highest file that has one.
pub fn deciding<'a, T>(
    layers: &'a [Layer],
    value: impl Fn(&'a Settings) -> Option<T>,
) -> Option<T> {
    layers.iter().rev().find_map(|layer| value(&layer.settings))
}

/// Reads the switches, the plugins and the catalogue's budget.
pub fn read(reader: &mut Reader) -> AgentSettings {
    let layers = layers(reader);
    let barred = plugins_only(reader.env, &layers);
    let mut settings = AgentSettings {
        plugins: plugins::installed(reader, &layers),
        catalog: budget::read(reader.env, &layers),
        project_barred: barred.clone(),
        user_barred: barred,
        ..AgentSettings::default()
    };
    caveats::add_to(&mut settings, reader.env, &layers);
    for layer in &layers {
        for (name, word) in &layer.settings.skill_overrides {
            let switch = switch_of(reader, name, word, &layer.path);
            settings.switches.push(switch.managed_if(layer.is_managed));
        }
    }
    settings
}

/// Why only the administrator's skills and those of plugins are loaded, if that is so.
fn plugins_only(env: &Env, layers: &[Layer]) -> Option<Arc<Reason>> {
    let layer = layers.iter().rfind(|layer| {
        layer.is_managed && layer.settings.strict_plugin_only_customization.is_some()
    })?;
    let restriction = layer.settings.strict_plugin_only_customization.as_ref()?;
    if !restriction.covers_skills() {
        return None;
    }

    let text = format!(
        "strictPluginOnlyCustomization in {} allows only the skills of plugins",
        env.short(&layer.path)
    );
    Some(Arc::new(Reason::new(
        text,
        "Put it into a plugin, or ask the machine's administrator.",
    )))
}

fn switch_of(reader: &Reader, name: &str, word: &str, file: &Path) -> Switch {
    let target = Target::Name(name.to_owned());
    let position = match word {
        "off" => return reader.switch_off(target, "skillOverrides", file),
        NAME_ONLY => Position::NameOnly,
        USER_ONLY => Position::UserOnly,
        _ => Position::On,
    };
    Switch::with_word(target, position, word, file)
}

/// The `skillOverrides` map.
pub struct SkillOverrides;

impl SwitchFormat for SkillOverrides {
    fn file(&self, env: &Env, scope: Scope) -> PathBuf {
        if scope == Scope::Project {
            repository_file(env)
        } else {
            user_file(env)
        }
    }

    fn edit(&self, _env: &Env, path: &Path, old: &[u8], edits: &[SwitchEdit]) -> Result<Vec<u8>> {
        SWITCHES.edit(path, old, edits)
    }

    fn levels(&self) -> &'static [Level] {
        &[Level::Full, Level::NameOnly, Level::WhenTyped, Level::Off]
    }

    fn value_of(&self, level: Level) -> Option<Value> {
        Some(match level {
            Level::Full => Value::On,
            Level::NameOnly => Value::Word(NAME_ONLY.into()),
            Level::WhenTyped => Value::Word(USER_ONLY.into()),
            Level::Off => Value::Off,
        })
    }

    fn plugin_obstacle(&self) -> Option<&'static str> {
        Some("can switch off only the whole plugin")
    }
}
