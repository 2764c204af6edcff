//! Codex's plugins: its cache of them, and their manifests.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use serde::Deserialize;

use super::settings;
use crate::core::{
    agent::{
        Agent,
        settings::{
            Reader,
            plugins::{Plugin, PluginState, marketplace::HeldMarketplace},
        },
    },
    skill::repository::{plugin, plugin::Manifest, validate::Effect},
    sys::{config_file, config_file::Dialect, env::Env, file},
};

/// Where a plugin's manifest may lie. The first that is there counts.
const MANIFESTS: [&str; 3] = [
    ".codex-plugin/plugin.json",
    plugin::MANIFEST,
    ".cursor-plugin/plugin.json",
];
/// Where Codex puts the skills that it has made from a plugin's commands.
const MIGRATED_COMMANDS: &str = ".codex-plugin/migrated-command-skills";

/// The folder with a folder for each marketplace, and in that one for each plugin.
pub fn cache(env: &Env) -> PathBuf {
    Agent::Codex.home(env).join("plugins/cache")
}

/// The part of `config.toml` that names marketplaces.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Config {
    marketplaces: BTreeMap<String, Declared>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Declared {
    /// "git" or "local".
    source_type: String,
    source: String,
    #[serde(rename = "ref")]
    reference: Option<String>,
}

/// The marketplaces that the user has added.
pub fn marketplaces(env: &Env) -> Vec<HeldMarketplace> {
    let config: Config = Reader::new(env)
        .read(&settings::user_file(env), Dialect::Toml)
        .unwrap_or_default();
    let copies = Agent::Codex.home(env).join(".tmp/marketplaces");
    let mut held = Vec::new();
    for (name, declared) in config.marketplaces {
        held.push(if declared.source_type == "git" {
            HeldMarketplace {
                folder: copies.join(name),
                url: Some(declared.source),
                reference: declared.reference,
            }
        } else {
            HeldMarketplace {
                folder: env.expand(declared.source),
                url: None,
                reference: None,
            }
        });
    }
    held
}

/// Finds a plugin in the cache: its `local` version, or else its newest.
pub fn cached(reader: &mut Reader, id: &str) -> Option<Plugin> {
    let (name, marketplace) = id.split_once('@')?;
    let versions = reader.subfolders(&cache(reader.env).join(marketplace).join(name));
    let folder = versions
        .into_iter()
        .max_by_key(|version| (version.ends_with("local"), version_numbers(version)))?;

    let standard_name = standard_name_in(&folder).unwrap_or_else(|| name.to_owned());
    if let Some(plugin) = Plugin::of_standard(reader, &standard_name, &folder, &[Effect::Dropped]) {
        return Some(Plugin {
            id: id.to_owned(),
            depth: Some(1),
            bounds: Some(file::resolve(&folder)),
            ..plugin
        });
    }
    let manifest_file = reader.first_of(&folder, &MANIFESTS);
    let manifest: Option<Manifest> =
        manifest_file.and_then(|path| reader.read(&path, Dialect::Json));
    let mut plugin = match &manifest {
        Some(manifest) => Plugin::new(&name_in(manifest, &folder), folder),
        None => Plugin {
            state: PluginState::refused(
                "its plugin has no valid plugin.json",
                "Add .codex-plugin/plugin.json.",
            ),
            ..Plugin::new(name, folder)
        },
    };
    plugin.id = id.to_owned();

    if let Some(manifest) = &manifest {
        let declared = declared_roots(manifest, &plugin.folder);
        if !declared.is_empty() {
            plugin.skill_roots = declared;
        }
    }
    plugin
        .skill_roots
        .push(plugin.folder.join(MIGRATED_COMMANDS));
    Some(plugin)
}

/// The manifest's roots of skills. Codex passes over a path without `./`, and over the plugin's own folder.
fn declared_roots(manifest: &Manifest, folder: &Path) -> Vec<PathBuf> {
    let mut roots = Vec::new();
    for written in manifest.skills.iter().flat_map(|paths| paths.as_slice()) {
        if written.starts_with("./")
            && let Some(root) = plugin::path_inside(folder, written)
            && root != folder
        {
            roots.push(root);
        }
    }
    roots
}

/// The name of the plugin whose manifest a folder holds.
pub fn name_of_plugin_in(folder: &Path) -> Option<String> {
    if let Some(name) = standard_name_in(folder) {
        return Some(name);
    }
    let path = MANIFESTS
        .iter()
        .map(|path| folder.join(path))
        .find(|path| path.is_file())?;
    let manifest = config_file::read(&path, Dialect::Json).ok()??;
    Some(name_in(&manifest, folder))
}

fn standard_name_in(folder: &Path) -> Option<String> {
    let path = folder.join(plugin::TOP_MANIFEST);
    if !path.is_file() || !plugin::follows_standard(&path) {
        return None;
    }
    config_file::read::<Manifest>(&path, Dialect::Json)
        .ok()??
        .name
}

fn name_in(manifest: &Manifest, folder: &Path) -> String {
    match &manifest.name {
        Some(name) if !name.trim().is_empty() => name.clone(),
        _ => file::name_of(folder).into_owned(),
    }
}

fn version_numbers(folder: &Path) -> Vec<u64> {
    file::name_of(folder)
        .split('.')
        .map(|part| part.parse().unwrap_or(0))
        .collect()
}
