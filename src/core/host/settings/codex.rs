//! Codex's `config.toml` and its plugin cache.

use std::{collections::BTreeMap, path::Path};

use serde::Deserialize;

use super::{HostSettings, Position, Reader, Switch, Target};
use crate::core::{
    host::{
        Host,
        plugins::{Manifest, Plugin, PluginState},
    },
    sys::{config_file::Dialect, file},
};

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
    config: Vec<Entry>,
    max_context_tokens: Option<usize>,
}

#[derive(Deserialize)]
struct Entry {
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

pub fn read(reader: &mut Reader) -> HostSettings {
    let env = reader.env;
    let home = Host::Codex.home(env);
    let mut settings = HostSettings::default();
    for path in [
        env.system_dir().join("codex/config.toml"),
        home.join("config.toml"),
    ] {
        let config: Config = reader.read(&path, Dialect::Toml).unwrap_or_default();
        for entry in config.skills.config {
            let target = match (entry.path, entry.name) {
                (Some(file), None) => Target::File(file::resolve(&env.expand(file))),
                (None, Some(name)) => Target::Name(name),
                _ => continue,
            };
            settings.switches.push(match entry.enabled {
                Some(false) => reader.switch_off(target, "[[skills.config]]", &path),
                _ => Switch::with_word(target, Position::On, "enabled", &path),
            });
        }
        for (id, entry) in config.plugins {
            let Some(mut plugin) = cached(reader, &home, &id) else {
                continue;
            };
            if entry.enabled == Some(false) {
                plugin.state = PluginState::Off(reader.off(
                    &format!("[plugins.\"{id}\"]"),
                    &path,
                    "Set enabled = true there.",
                ));
            }
            settings.plugins.push(plugin);
        }
        // Codex counts four bytes to a token, and caps the setting.
        settings.budget = config
            .skills
            .max_context_tokens
            .map(|tokens| tokens.min(10_000) * 4)
            .or(settings.budget);
        settings.lists_descriptions = config
            .features
            .omit_skill_descriptions
            .map_or(settings.lists_descriptions, |omit| !omit);
    }
    settings
}

fn cached(reader: &mut Reader, home: &Path, id: &str) -> Option<Plugin> {
    let (name, market) = id.split_once('@')?;
    let versions = reader.children(&home.join("plugins/cache").join(market).join(name));
    let numbers = |path: &Path| {
        file::name_of(path)
            .split('.')
            .map(|part| part.parse().unwrap_or(0))
            .collect::<Vec<u64>>()
    };
    let folder = versions
        .into_iter()
        .max_by_key(|path| (path.ends_with("local"), numbers(path)))?;
    let own = reader.read(&folder.join(".codex-plugin/plugin.json"), Dialect::Json);
    let manifest: Manifest = own
        .or_else(|| Manifest::read(reader, &folder))
        .unwrap_or_default();
    let mut plugin = Plugin::new(manifest.name.as_deref().unwrap_or(name), folder);
    if let Some(paths) = manifest.skills {
        plugin.skill_roots = paths.inside(&plugin.folder);
    }
    Some(plugin)
}
