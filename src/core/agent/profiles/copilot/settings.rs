//! Copilot CLI's settings.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use indexmap::IndexMap;
use serde::Deserialize;

use super::{catalog, plugins, plugins::Installed};
use crate::core::{
    agent::{
        Agent, Scope,
        catalog::Budget,
        settings::{
            AgentSettings, Reader,
            json_switches::{JsonSwitches, Shape},
            plugins::marketplace::DeclaredMarketplace,
            switches::{Level, SwitchEdit, SwitchFormat, Target, Value},
        },
    },
    sys::{config_file::Dialect, env::Env, error::Result, file},
};

const USUAL_BUDGET: usize = 15_000;
const BUDGET_VAR: &str = "SKILL_CHAR_BUDGET";

/// What a settings file says that concerns skills.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Settings {
    disabled_skills: Vec<String>,
    skill_directories: Vec<String>,
    pub enabled_plugins: IndexMap<String, bool>,
    pub extra_known_marketplaces: BTreeMap<String, DeclaredMarketplace>,
}

/// What Copilot CLI itself records in `config.json`.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Records {
    installed_plugins: Vec<Installed>,
    trusted_folders: Vec<PathBuf>,
}

pub struct Layer {
    pub path: PathBuf,
    pub settings: Settings,
}

impl Layer {
    fn read(reader: &mut Reader, path: PathBuf) -> Self {
        let settings = reader.read(&path, Dialect::Jsonc).unwrap_or_default();
        Self { path, settings }
    }
}

pub fn settings_file(env: &Env) -> PathBuf {
    Agent::Copilot.home(env).join("settings.json")
}

/// Reads the user's settings, and the plugins that they or those of a trusted project enable.
pub fn read(reader: &mut Reader) -> AgentSettings {
    let env = reader.env;
    let user = Layer::read(reader, settings_file(env));
    let mut settings = AgentSettings::default();
    for name in &user.settings.disabled_skills {
        let target = Target::Name(name.clone());
        settings
            .switches
            .push(reader.switch_off(target, "disabledSkills", &user.path));
    }
    for root in &user.settings.skill_directories {
        settings.roots.push(env.expand(root));
    }

    let records: Records = reader
        .read(
            &Agent::Copilot.home(env).join("config.json"),
            Dialect::Jsonc,
        )
        .unwrap_or_default();
    let mut layers = vec![user];
    let is_trusted = records
        .trusted_folders
        .iter()
        .any(|folder| env.folder().starts_with(file::resolve(folder)));
    if is_trusted {
        layers.push(Layer::read(
            reader,
            env.top().join(".github/copilot/settings.json"),
        ));
    }

    settings.plugins = plugins::all(reader, &records.installed_plugins, &layers);
    settings.catalog.budget = Some(budget(env));
    settings.catalog.bundled = catalog::BUNDLED.to_vec();
    settings
}

fn budget(env: &Env) -> Budget {
    match env.var(BUDGET_VAR).and_then(|value| value.parse().ok()) {
        Some(characters) if characters > 0 => {
            Budget::new(characters, format!("set by {BUDGET_VAR}"))
        }
        _ => Budget::new(
            USUAL_BUDGET,
            format!("the same for every model, unless {BUDGET_VAR} is set"),
        ),
    }
}

/// The `disabledSkills` list, which only the user's settings have.
pub struct DisabledSkills;

impl SwitchFormat for DisabledSkills {
    fn file(&self, env: &Env, _scope: Scope) -> PathBuf {
        settings_file(env)
    }

    fn value_of(&self, level: Level) -> Option<Value> {
        (level == Level::Off).then_some(Value::Off)
    }

    fn edit(&self, _env: &Env, path: &Path, old: &[u8], edits: &[SwitchEdit]) -> Result<Vec<u8>> {
        let switches = JsonSwitches {
            dialect: Dialect::Jsonc,
            keys: &["disabledSkills"],
            shape: Shape::List,
        };
        switches.edit(path, old, edits)
    }
}
