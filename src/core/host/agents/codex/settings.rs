//! Codex's `config.toml` and its plugin cache.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use serde::Deserialize;

use crate::core::{
    host::{
        Host,
        plugins::{Manifest, Plugin, PluginState},
        settings::{HostSettings, Reader},
        switches::{Position, Switch, Target},
    },
    sys::{config_file::Dialect, env::Env, file},
};

/// Codex takes no larger budget than this many tokens.
const MAX_BUDGET_TOKENS: usize = 10_000;
const BYTES_PER_TOKEN: usize = 4;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Config {
    skills: Skills,
    plugins: BTreeMap<String, PluginEntry>,
    features: Features,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Skills {
    config: Vec<SkillEntry>,
    max_context_tokens: Option<usize>,
}

#[derive(Deserialize)]
struct SkillEntry {
    path: Option<String>,
    name: Option<String>,
    enabled: Option<bool>,
}

#[derive(Deserialize)]
struct PluginEntry {
    enabled: Option<bool>,
}

#[derive(Default, Deserialize)]
struct Features {
    omit_skill_descriptions: Option<bool>,
}

/// The user's `config.toml`.
pub fn user_file(env: &Env) -> PathBuf {
    Host::Codex.home(env).join("config.toml")
}

/// Reads the system's settings, and then the user's.
pub fn read(reader: &mut Reader) -> HostSettings {
    let env = reader.env;
    let mut settings = HostSettings {
        omits_descriptions: true,
        ..HostSettings::default()
    };
    for path in [env.system_dir().join("codex/config.toml"), user_file(env)] {
        let config: Config = reader.read(&path, Dialect::Toml).unwrap_or_default();
        for entry in config.skills.config {
            if let Some(switch) = switch_of(reader, entry, &path) {
                settings.switches.push(switch);
            }
        }
        for (id, entry) in config.plugins {
            let Some(mut plugin) = cached_plugin(reader, &id) else {
                continue;
            };
            if entry.enabled == Some(false) {
                let setting = format!("[plugins.\"{id}\"]");
                plugin.state =
                    PluginState::Off(reader.off_by(&setting, &path, "Set enabled = true there."));
            }
            settings.plugins.push(plugin);
        }
        if let Some(tokens) = config.skills.max_context_tokens {
            settings.budget = Some(tokens.min(MAX_BUDGET_TOKENS) * BYTES_PER_TOKEN);
        }
        if let Some(omits) = config.features.omit_skill_descriptions {
            settings.omits_descriptions = omits;
        }
    }
    settings
}

/// The switch that an entry stands for. Codex ignores one with both a path and a name, or with neither.
fn switch_of(reader: &Reader, entry: SkillEntry, settings_file: &Path) -> Option<Switch> {
    let target = match (entry.path, entry.name) {
        (Some(path), None) => Target::File(file::resolve(&reader.env.expand(path))),
        (None, Some(name)) => Target::Name(name),
        _ => return None,
    };
    Some(match entry.enabled {
        Some(false) => reader.switch_off(target, "[[skills.config]]", settings_file),
        _ => Switch::with_word(target, Position::On, "enabled", settings_file),
    })
}

/// Finds a plugin in the cache: its `local` version, or else its newest.
fn cached_plugin(reader: &mut Reader, id: &str) -> Option<Plugin> {
    let (name, marketplace) = id.split_once('@')?;
    let cache = Host::Codex.home(reader.env).join("plugins/cache");
    let versions = reader.subfolders(&cache.join(marketplace).join(name));
    let folder = versions
        .into_iter()
        .max_by_key(|version| (version.ends_with("local"), version_numbers(version)))?;

    let own_manifest = reader.read(&folder.join(".codex-plugin/plugin.json"), Dialect::Json);
    let manifest: Manifest = own_manifest
        .or_else(|| Manifest::read(reader, &folder))
        .unwrap_or_default();
    let mut plugin = Plugin::new(manifest.name.as_deref().unwrap_or(name), folder);
    if let Some(paths) = manifest.skills {
        plugin.skill_roots = paths.paths_inside(&plugin.folder);
    }
    Some(plugin)
}

fn version_numbers(folder: &Path) -> Vec<u64> {
    file::name_of(folder)
        .split('.')
        .map(|part| part.parse().unwrap_or(0))
        .collect()
}
