//! Copilot CLI's plugins: those that it has installed, and those of marketplaces that are local folders.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use indexmap::IndexSet;
use serde::Deserialize;

use super::settings::{Layer, Settings, settings_file};
use crate::core::{
    agent::{
        Agent, Reason,
        settings::{
            Reader,
            plugins::{
                Plugin, PluginState,
                marketplace::{HeldMarketplace, MarketplaceEntry},
            },
        },
    },
    skill::{
        file::SKILL_FILE,
        repository::{plugin, plugin::Manifest, validate::Effect},
    },
    sys::{config_file::Dialect, env::Env, file, git},
};

/// Where a plugin's manifest may lie. The first that is there counts.
const MANIFESTS: [&str; 4] = [
    ".plugin/plugin.json",
    plugin::TOP_MANIFEST,
    ".github/plugin/plugin.json",
    plugin::MANIFEST,
];
/// Where a marketplace's list may lie.
const MARKETPLACES: [&str; 4] = [
    "marketplace.json",
    ".plugin/marketplace.json",
    ".github/plugin/marketplace.json",
    plugin::MARKETPLACE,
];

/// Copilot CLI's record of a plugin that it has copied.
#[derive(Deserialize)]
pub struct Installed {
    name: String,
    /// It is empty for a plugin that was installed directly.
    #[serde(default)]
    marketplace: String,
    cache_path: Option<PathBuf>,
    enabled: Option<bool>,
}

impl Installed {
    fn id(&self) -> String {
        if self.marketplace.is_empty() {
            self.name.clone()
        } else {
            format!("{}@{}", self.name, self.marketplace)
        }
    }
}

/// Lists the plugins, and whether each is on. The settings come lowest precedence first.
pub fn all(reader: &mut Reader, installed: &[Installed], layers: &[Layer]) -> Vec<Plugin> {
    let mut ids: IndexSet<String> = installed.iter().map(Installed::id).collect();
    for layer in layers {
        ids.extend(layer.settings.enabled_plugins.keys().cloned());
    }

    let mut plugins = Vec::new();
    for id in ids {
        let (name, marketplace) = id.split_once('@').unwrap_or((&id, ""));
        let record = installed.iter().find(|record| record.id() == id);
        let in_place = in_local_marketplace(reader, layers, name, marketplace);
        if let Some(folder) = in_place.or_else(|| record?.cache_path.clone()) {
            let mut plugin = read_plugin(reader, name, &folder);
            if plugin.state == PluginState::On {
                plugin.state = state(reader, layers, &id, record);
            }
            plugin.id = id;
            plugins.push(plugin);
        }
    }
    plugins
}

/// The marketplaces that the user has added: folders of their own, and the clones in Copilot CLI's cache.
pub fn marketplaces(env: &Env) -> Vec<HeldMarketplace> {
    let settings: Settings = Reader::new(env)
        .read(&settings_file(env), Dialect::Jsonc)
        .unwrap_or_default();
    let mut held = Vec::new();
    for marketplace in settings.extra_known_marketplaces.values() {
        if let Some(folder) = marketplace.local_folder(env) {
            held.push(marketplace.held_in(folder));
        }
    }
    for folder in file::children(&cache_folder(env).join("marketplaces")) {
        let url =
            git::settings_in(env, &folder.join(".git/config")).swap_remove("remote.origin.url");
        held.push(HeldMarketplace {
            folder,
            url,
            reference: None,
        });
    }
    held
}

fn cache_folder(env: &Env) -> PathBuf {
    let in_xdg_cache = || {
        env.path_var("XDG_CACHE_HOME")
            .map(|folder| folder.join("copilot"))
    };
    env.path_var("COPILOT_CACHE_HOME")
        .or_else(in_xdg_cache)
        .unwrap_or_else(|| Agent::Copilot.home(env).join(".cache/copilot"))
}

/// A plugin's folder, if its marketplace is a folder on this machine.
fn in_local_marketplace(
    reader: &mut Reader,
    layers: &[Layer],
    name: &str,
    marketplace: &str,
) -> Option<PathBuf> {
    let declared = layers
        .iter()
        .rev()
        .find_map(|layer| layer.settings.extra_known_marketplaces.get(marketplace))?;
    let top = declared.local_folder(reader.env)?;
    let list = reader.first_of(&top, &MARKETPLACES)?;
    MarketplaceEntry::read(reader, &list, name)?.folder_in(&top)
}

/// The manifest's `skills` replace the usual folder. A plugin with neither may be one skill.
fn read_plugin(reader: &mut Reader, name: &str, folder: &Path) -> Plugin {
    if let Some(plugin) = Plugin::of_standard(
        reader,
        name,
        folder,
        &[Effect::Dropped, Effect::DroppedIfStrict],
    ) {
        return plugin;
    }
    let manifest_file = reader.first_of(folder, &MANIFESTS);
    let manifest: Manifest = manifest_file
        .and_then(|path| reader.read(&path, Dialect::Json))
        .unwrap_or_default();

    let mut plugin = Plugin::new(name, folder.to_owned());
    if let Some(paths) = &manifest.skills {
        plugin.skill_roots = paths.paths_inside(folder);
    } else if !folder.join("skills").exists() && reader.exists(&folder.join(SKILL_FILE)) {
        plugin.skill_roots.push(folder.to_owned());
    }
    plugin
}

fn state(reader: &Reader, layers: &[Layer], id: &str, record: Option<&Installed>) -> PluginState {
    let advice = format!("Set \"{id}\": true under enabledPlugins in Copilot CLI's settings.");
    for layer in layers.iter().rev() {
        match layer.settings.enabled_plugins.get(id) {
            Some(true) => return PluginState::On,
            Some(false) => {
                return PluginState::Off(reader.off_by("enabledPlugins", &layer.path, advice));
            }
            None => {}
        }
    }
    if record.is_some_and(|record| record.marketplace.is_empty() && record.enabled != Some(false)) {
        return PluginState::On;
    }
    let reason = Reason::new(
        format!("no enabledPlugins setting names the plugin {id}"),
        advice,
    );
    PluginState::NotEnabled(Arc::new(reason))
}
