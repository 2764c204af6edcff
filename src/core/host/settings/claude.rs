//! Claude Code's settings files and its plugin registry.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    sync::Arc,
};

use serde::{Deserialize, de::IgnoredAny};

use super::{HostSettings, Position, Reader, Switch, Switches, Target};
use crate::core::{
    host::{
        Host, Reason,
        plugins::{self, Manifest, Paths, Plugin, PluginState},
    },
    sys::{config_file::Dialect, env::Env},
};

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Settings {
    skill_overrides: BTreeMap<String, String>,
    enabled_plugins: BTreeMap<String, Enabled>,
    pub permissions: Permissions,
    pub hooks: BTreeMap<String, Vec<HookGroup>>,
    pub disable_all_hooks: Option<bool>,
    pub disable_skill_shell_execution: Option<bool>,
}

#[derive(Debug, Deserialize)]
#[serde(untagged)]
enum Enabled {
    Flag(bool),
    /// A list of versions.
    Other(IgnoredAny),
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Permissions {
    pub allow: Vec<String>,
    pub deny: Vec<String>,
    pub default_mode: Option<String>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct HookGroup {
    pub hooks: Vec<Hook>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Hook {
    pub command: String,
}

pub fn user_file(env: &Env) -> PathBuf {
    Host::Claude.home(env).join("settings.json")
}

pub fn shared_file(folder: &Path) -> PathBuf {
    folder.join(".claude/settings.json")
}

pub fn local_file(folder: &Path) -> PathBuf {
    folder.join(".claude/settings.local.json")
}

/// The settings files that apply, lowest precedence first.
pub struct Layers(pub Vec<(PathBuf, Settings)>);

impl Layers {
    pub fn read(reader: &mut Reader) -> Self {
        let env = reader.env;
        let managed = env.system_dir().join("claude-code/managed-settings.json");
        let mut paths = vec![
            user_file(env),
            shared_file(env.project()),
            local_file(env.top()),
            local_file(env.project()),
            managed,
        ];
        paths.dedup();
        Self(
            paths
                .into_iter()
                .filter_map(|path| {
                    reader
                        .read(&path, Dialect::Json)
                        .map(|settings| (path, settings))
                })
                .collect(),
        )
    }

    pub fn of(env: &Env) -> Self {
        Self::read(&mut Reader::new(env))
    }

    /// The value from the highest file that has one.
    pub fn last<'a, T>(&'a self, value: impl Fn(&'a Settings) -> Option<T>) -> Option<T> {
        self.0
            .iter()
            .rev()
            .find_map(|(_, settings)| value(settings))
    }
}

pub(super) fn read(reader: &mut Reader) -> HostSettings {
    let layers = Layers::read(reader);
    let mut switches = Switches::default();
    for (file, settings) in &layers.0 {
        for (name, value) in &settings.skill_overrides {
            let target = Target::Name(name.clone());
            switches.push(match value.as_str() {
                "off" => reader.switch_off(target, "skillOverrides", file),
                "name-only" => Switch::with_word(target, Position::NameOnly, value, file),
                "user-invocable-only" => Switch::with_word(target, Position::UserOnly, value, file),
                _ => Switch::with_word(target, Position::On, value, file),
            });
        }
    }
    let budget = reader
        .env
        .var("SLASH_COMMAND_TOOL_CHAR_BUDGET")
        .and_then(|value| value.parse().ok());
    HostSettings {
        switches,
        plugins: installed(reader, &layers),
        budget,
        ..HostSettings::default()
    }
}

pub fn plugins_folder(env: &Env) -> PathBuf {
    env.path_var("CLAUDE_CODE_PLUGIN_CACHE_DIR")
        .unwrap_or_else(|| Host::Claude.home(env).join("plugins"))
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct KnownMarketplace {
    source: MarketplaceSource,
    install_location: PathBuf,
}

#[derive(Deserialize)]
struct MarketplaceSource {
    source: String,
}

#[derive(Deserialize)]
struct Marketplace {
    plugins: Vec<MarketplaceEntry>,
}

#[derive(Deserialize)]
struct MarketplaceEntry {
    name: String,
    source: EntrySource,
    skills: Option<Paths>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum EntrySource {
    Path(PathBuf),
    Remote(IgnoredAny),
}

fn installed(reader: &mut Reader, layers: &Layers) -> Vec<Plugin> {
    let (env, base) = (reader.env, plugins_folder(reader.env));
    let registry = plugins::registry(reader, &base);
    let known: BTreeMap<String, KnownMarketplace> = reader
        .read(&base.join("known_marketplaces.json"), Dialect::Json)
        .unwrap_or_default();
    let mut found = Vec::new();
    for (id, installs) in registry {
        let applies = |install: &plugins::Install| {
            install
                .project_path
                .as_ref()
                .is_none_or(|path| env.project().starts_with(path))
        };
        let Some(install) = installs.into_iter().find(applies) else {
            continue;
        };
        let (name, market) = id.split_once('@').unwrap_or((&id, ""));
        let market = known.get(market);
        let listed = market.and_then(|market| {
            reader.read::<Marketplace>(
                &market
                    .install_location
                    .join(".claude-plugin/marketplace.json"),
                Dialect::Json,
            )
        });
        let entry =
            listed.and_then(|listed| listed.plugins.into_iter().find(|entry| entry.name == name));
        let source = entry.as_ref().and_then(|entry| match &entry.source {
            EntrySource::Path(path) => Some(path.clone()),
            EntrySource::Remote(_) => None,
        });
        // A marketplace that is a local folder is loaded from there, not from its copy in the cache.
        let live = market
            .filter(|market| market.source.source == "directory")
            .zip(source.as_ref());
        let folder = live.map_or(install.install_path, |(market, source)| {
            market.install_location.join(source).components().collect()
        });
        let manifest = Manifest::read(reader, &folder).unwrap_or_default();
        let mut plugin = Plugin::claude_style(name, folder, manifest);
        if let Some(paths) = entry.and_then(|entry| entry.skills) {
            // Plugins that share a marketplace's top folder would otherwise each load all of its skills.
            if source.is_some_and(|source| source.components().all(|part| part.as_os_str() == "."))
            {
                plugin.skill_roots.clear();
            }
            plugin.skill_roots.extend(paths.inside(&plugin.folder));
        }
        plugin.state = state(reader, layers, &id);
        plugin.id = id;
        found.push(plugin);
    }
    found
}

fn state(reader: &Reader, layers: &Layers, id: &str) -> PluginState {
    let remedy = format!("Run `claude plugin enable {id}`.");
    match layers
        .0
        .iter()
        .rev()
        .find_map(|(file, settings)| Some((file, settings.enabled_plugins.get(id)?)))
    {
        Some((file, Enabled::Flag(false))) => {
            PluginState::Off(reader.off("enabledPlugins", file, remedy))
        }
        Some(_) => PluginState::On,
        None => PluginState::NotEnabled(Arc::new(Reason::new(
            format!("no enabledPlugins setting names the plugin {id}"),
            remedy,
        ))),
    }
}
