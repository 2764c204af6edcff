//! Claude Code's plugins: those in its registry, and those that lie among the skills.

use std::{
    collections::BTreeMap,
    path::{Component, Path, PathBuf},
    sync::Arc,
};

use serde::{Deserialize, de::IgnoredAny};

use super::settings::{Enabled, Layer};
use crate::core::{
    host::{
        Host, Reason, Root,
        plugins::{self, Install, MANIFEST, Manifest, Plugin, PluginState, Strings},
        settings::Reader,
    },
    skill::header::Kind,
    sys::{config_file::Dialect, env::Env, file},
};

/// An entry of `known_marketplaces.json`.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct KnownMarketplace {
    source: MarketplaceSource,
    install_location: PathBuf,
}

#[derive(Deserialize)]
struct MarketplaceSource {
    /// Such as "github" or "directory".
    #[serde(rename = "source")]
    kind: String,
}

/// A marketplace's own `marketplace.json`.
#[derive(Deserialize)]
struct Marketplace {
    plugins: Vec<MarketplaceEntry>,
}

#[derive(Deserialize)]
struct MarketplaceEntry {
    name: String,
    source: EntrySource,
    skills: Option<Strings>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum EntrySource {
    /// A folder of the marketplace.
    Path(PathBuf),
    Remote(IgnoredAny),
}

impl MarketplaceEntry {
    fn path(&self) -> Option<&Path> {
        match &self.source {
            EntrySource::Path(path) => Some(path),
            EntrySource::Remote(_) => None,
        }
    }
}

/// The folder with the registry and the cache.
pub fn folder(env: &Env) -> PathBuf {
    env.path_var("CLAUDE_CODE_PLUGIN_CACHE_DIR")
        .unwrap_or_else(|| Host::Claude.home(env).join("plugins"))
}

/// Lists the plugins that are installed for the user or for this project, and whether each is on.
pub fn installed(reader: &mut Reader, layers: &[Layer]) -> Vec<Plugin> {
    let env = reader.env;
    let registry = plugins::registry(reader, &folder(env));
    let marketplaces: BTreeMap<String, KnownMarketplace> = reader
        .read(&folder(env).join("known_marketplaces.json"), Dialect::Json)
        .unwrap_or_default();
    let applies_here = |install: &Install| {
        install
            .project_path
            .as_ref()
            .is_none_or(|path| env.project().starts_with(path))
    };

    let mut found = Vec::new();
    for (id, installs) in registry {
        let Some(install) = installs.into_iter().find(applies_here) else {
            continue;
        };
        let (name, marketplace) = id.split_once('@').unwrap_or((&id, ""));
        let mut plugin = read_installed(reader, name, install, marketplaces.get(marketplace));
        plugin.state = state(reader, layers, &id);
        plugin.id = id;
        found.push(plugin);
    }
    found
}

fn read_installed(
    reader: &mut Reader,
    name: &str,
    install: Install,
    marketplace: Option<&KnownMarketplace>,
) -> Plugin {
    let entry = marketplace.and_then(|marketplace| entry_in(reader, marketplace, name));
    let path_in_marketplace = entry.as_ref().and_then(MarketplaceEntry::path);
    let folder = match (marketplace, path_in_marketplace) {
        // A marketplace that is a local folder is loaded from there, not from its copy in the cache.
        (Some(marketplace), Some(path)) if marketplace.source.kind == "directory" => marketplace
            .install_location
            .join(path)
            .components()
            .collect(),
        _ => install.install_path,
    };
    let manifest = Manifest::read(reader, &folder).unwrap_or_default();
    let mut plugin = from_manifest(name, folder, &manifest);

    if let Some(paths) = entry.as_ref().and_then(|entry| entry.skills.as_ref()) {
        // Plugins that share a marketplace's top folder would otherwise each load all of its skills.
        if path_in_marketplace
            .is_some_and(|path| path.components().all(|part| part == Component::CurDir))
        {
            plugin.skill_roots.clear();
        }
        plugin
            .skill_roots
            .extend(paths.paths_inside(&plugin.folder));
    }
    plugin
}

fn entry_in(reader: &mut Reader, known: &KnownMarketplace, name: &str) -> Option<MarketplaceEntry> {
    let path = known
        .install_location
        .join(".claude-plugin/marketplace.json");
    let marketplace: Marketplace = reader.read(&path, Dialect::Json)?;
    marketplace
        .plugins
        .into_iter()
        .find(|entry| entry.name == name)
}

/// Makes a plugin. The manifest's `skills` add to the usual folder, and its `commands` replace theirs.
fn from_manifest(fallback_name: &str, folder: PathBuf, manifest: &Manifest) -> Plugin {
    let mut plugin = Plugin::new(manifest.name.as_deref().unwrap_or(fallback_name), folder);
    plugin.capabilities = manifest.capabilities();
    if let Some(paths) = &manifest.skills {
        plugin
            .skill_roots
            .extend(paths.paths_inside(&plugin.folder));
    }
    plugin.command_roots = match &manifest.commands {
        Some(paths) => paths.paths_inside(&plugin.folder),
        None => vec![plugin.folder.join("commands")],
    };
    plugin
}

fn state(reader: &Reader, layers: &[Layer], id: &str) -> PluginState {
    let advice = format!("Run `claude plugin enable {id}`.");
    for layer in layers.iter().rev() {
        match layer.settings.enabled_plugins.get(id) {
            Some(Enabled::Flag(false)) => {
                return PluginState::Off(reader.off_by("enabledPlugins", &layer.path, advice));
            }
            Some(_) => return PluginState::On,
            None => {}
        }
    }
    let reason = Reason::new(
        format!("no enabledPlugins setting names the plugin {id}"),
        advice,
    );
    PluginState::NotEnabled(Arc::new(reason))
}

/// Finds the skill folders that hold a manifest, which Claude Code also loads as plugins.
pub fn bundled(reader: &mut Reader, roots: &[Root]) -> Vec<Plugin> {
    let mut found = Vec::new();
    for root in roots
        .iter()
        .filter(|root| root.kind == Kind::Skill && root.plugin.is_none())
    {
        for folder in file::children(&root.path) {
            if folder.join(MANIFEST).exists()
                && let Some(manifest) = Manifest::read(reader, &folder)
            {
                found.push(from_manifest(
                    &file::name_of(&folder),
                    folder.clone(),
                    &manifest,
                ));
            }
        }
    }
    found
}
