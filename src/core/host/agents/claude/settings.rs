//! Claude Code's settings files.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use serde::{Deserialize, de::IgnoredAny};

use super::plugins;
use crate::core::{
    host::{
        Host, Scope,
        hooks::groups::HookGroups,
        settings::{HostSettings, Reader},
        switches::{self, Position, Switch, SwitchEdit, SwitchFormat, Target, Words},
    },
    sys::{
        config_file::Dialect,
        env::Env,
        error::Result,
        json_members::{self, Container},
    },
};

const WORDS: Words = Words {
    on: "on",
    off: "off",
};

/// What one settings file says that concerns skills.
#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Settings {
    skill_overrides: BTreeMap<String, String>,
    pub enabled_plugins: BTreeMap<String, Enabled>,
    pub permissions: Permissions,
    pub hooks: HookGroups,
    pub allow_managed_hooks_only: Option<bool>,
    pub disable_all_hooks: Option<bool>,
    pub disable_skill_shell_execution: Option<bool>,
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
    pub default_mode: Option<String>,
}

/// The user's settings, for every project.
pub fn user_file(env: &Env) -> PathBuf {
    Host::Claude.home(env).join("settings.json")
}

/// A project folder's settings that a team commits.
pub fn shared_file(folder: &Path) -> PathBuf {
    folder.join(".claude/settings.json")
}

/// A project folder's settings that stay on this machine.
pub fn local_file(folder: &Path) -> PathBuf {
    folder.join(".claude/settings.local.json")
}

/// The administrator's settings.
pub fn managed_file(env: &Env) -> PathBuf {
    env.system_dir().join("claude-code/managed-settings.json")
}

/// One settings file.
pub struct Layer {
    pub path: PathBuf,
    pub settings: Settings,
}

/// Reads the settings files that apply and are there, lowest precedence first.
pub fn layers(reader: &mut Reader) -> Vec<Layer> {
    let env = reader.env;

    let mut paths = vec![
        user_file(env),
        shared_file(env.project()),
        local_file(env.top()),
        local_file(env.project()),
        managed_file(env),
    ];
    paths.dedup();

    let mut layers = Vec::new();
    for path in paths {
        if let Some(settings) = reader.read(&path, Dialect::Json) {
            layers.push(Layer { path, settings });
        }
    }
    layers
}

/// A setting's value in the highest file that has one.
pub fn deciding<'a, T>(
    layers: &'a [Layer],
    value: impl Fn(&'a Settings) -> Option<T>,
) -> Option<T> {
    layers.iter().rev().find_map(|layer| value(&layer.settings))
}

/// Reads the switches, the plugins and the catalogue's budget.
pub fn read(reader: &mut Reader) -> HostSettings {
    let layers = layers(reader);
    let mut settings = HostSettings {
        plugins: plugins::installed(reader, &layers),
        budget: reader
            .env
            .var("SLASH_COMMAND_TOOL_CHAR_BUDGET")
            .and_then(|value| value.parse().ok()),
        ..HostSettings::default()
    };
    for layer in &layers {
        for (name, word) in &layer.settings.skill_overrides {
            settings
                .switches
                .push(switch_of(reader, name, word, &layer.path));
        }
    }
    settings
}

fn switch_of(reader: &Reader, name: &str, word: &str, file: &Path) -> Switch {
    let target = Target::Name(name.to_owned());
    let position = match word {
        "off" => return reader.switch_off(target, "skillOverrides", file),
        "name-only" => Position::NameOnly,
        "user-invocable-only" => Position::UserOnly,
        _ => Position::On,
    };
    Switch::with_word(target, position, word, file)
}

/// The `skillOverrides` map.
pub struct SkillOverrides;

impl SwitchFormat for SkillOverrides {
    fn file(&self, env: &Env, scope: Scope) -> PathBuf {
        if scope == Scope::Project {
            local_file(env.top())
        } else {
            user_file(env)
        }
    }

    fn edit(&self, _env: &Env, path: &Path, old: &[u8], edits: &[SwitchEdit]) -> Result<Vec<u8>> {
        let map = Container::object(&["skillOverrides"]);
        json_members::edit(
            path,
            old,
            Dialect::Json,
            &map,
            &switches::as_object_edits(edits, &WORDS),
        )
    }

    fn reaches_into_plugins(&self) -> bool {
        false
    }
}
