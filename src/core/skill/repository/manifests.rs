//! What a repository's marketplace and plugin manifests say that it offers.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

use foldhash::HashMap;
use serde::{
    Deserialize,
    de::{DeserializeOwned, IgnoredAny},
};

use crate::core::{
    skill::{
        file::SKILL_FILE,
        repository::{plugin, plugin::Manifest},
    },
    sys::{config_file, config_file::Dialect, file},
};

/// Where the agents look for a marketplace's list of plugins.
pub const MARKETPLACES: [&str; 5] = [
    plugin::MARKETPLACE,
    ".agents/plugins/marketplace.json",
    ".github/plugin/marketplace.json",
    ".cursor-plugin/marketplace.json",
    ".plugin/marketplace.json",
];
/// Where they look for a plugin's manifest.
pub const MANIFESTS: [&str; 6] = [
    plugin::MANIFEST,
    ".codex-plugin/plugin.json",
    ".github/plugin/plugin.json",
    ".cursor-plugin/plugin.json",
    ".plugin/plugin.json",
    "gemini-extension.json",
];

#[derive(Deserialize)]
struct Marketplace {
    #[serde(default)]
    metadata: Metadata,
    plugins: Vec<Listed>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Metadata {
    /// The folder that the plugins' paths may start from.
    plugin_root: String,
}

#[derive(Deserialize)]
struct Listed {
    source: Option<PluginLocation>,
    #[serde(flatten)]
    manifest: Manifest,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum PluginLocation {
    Path(String),
    Described {
        source: String,
        path: Option<String>,
        url: Option<String>,
    },
    Unknown(IgnoredAny),
}

impl Listed {
    /// The plugin's path, unless it lies in another repository.
    fn path(&self) -> Option<&str> {
        match &self.source {
            None => Some("."),
            Some(PluginLocation::Path(path)) => Some(path),
            Some(PluginLocation::Described { source, path, .. }) if source == "local" => {
                path.as_deref()
            }
            Some(PluginLocation::Described { url, .. }) => {
                url.as_deref().filter(|url| url.starts_with("./"))
            }
            Some(PluginLocation::Unknown(_)) => None,
        }
    }
}

/// The declarations of all the manifests that have been read.
pub struct Declarations<'a> {
    top: &'a Path,
    /// The name of the plugin for each declared folder, which is a skill's or holds skills.
    plugins: HashMap<PathBuf, String>,
    pub remote_plugins: BTreeSet<String>,
    /// Every manifest that was there to be read.
    pub files: BTreeSet<PathBuf>,
}

impl<'a> Declarations<'a> {
    pub fn new(top: &'a Path) -> Self {
        Self {
            top,
            plugins: HashMap::default(),
            remote_plugins: BTreeSet::new(),
            files: BTreeSet::new(),
        }
    }

    /// The plugin that declares the skill in this folder.
    pub fn plugin_of(&self, folder: &Path) -> Option<String> {
        self.plugins
            .get(folder)
            .or_else(|| self.plugins.get(file::parent(folder)))
            .cloned()
    }

    /// Reads the manifests of a folder with these children.
    pub fn read(&mut self, folder: &Path, children: &[PathBuf]) {
        let may_exist = |path: &str| {
            children
                .iter()
                .any(|child| Path::new(path).starts_with(child.file_name().unwrap_or_default()))
        };
        for path in MARKETPLACES {
            if may_exist(path)
                && let Some(marketplace) = self.parse(&folder.join(path))
            {
                self.add_marketplace(folder, &marketplace);
            }
        }
        if MANIFESTS.into_iter().any(may_exist) || may_exist(plugin::TOP_MANIFEST) {
            self.add_own_manifests(folder);
        }
    }

    fn add_marketplace(&mut self, folder: &Path, marketplace: &Marketplace) {
        for listed in &marketplace.plugins {
            let Some(path) = listed.path() else {
                self.remote_plugins.extend(listed.manifest.name.clone());
                continue;
            };
            let below_root = plugin::path_inside(folder, &marketplace.metadata.plugin_root)
                .and_then(|root| plugin::path_inside(&root, path));
            let plugin = match below_root {
                Some(plugin) if plugin.is_dir() => Some(plugin),
                _ => plugin::path_inside(folder, path),
            };
            let Some(plugin) = plugin else {
                continue;
            };
            self.add_plugin(&plugin, &listed.manifest);
            self.add_own_manifests(&plugin);
        }
    }

    fn add_own_manifests(&mut self, plugin: &Path) {
        let at_top = plugin.join(plugin::TOP_MANIFEST);
        if plugin::is_top_manifest(&at_top)
            && let Some(mut manifest) = self.parse::<Manifest>(&at_top)
        {
            // The standard has no field for skills. They lie in `skills`.
            manifest
                .skills
                .take_if(|_| plugin::follows_standard(&at_top));
            self.add_plugin(plugin, &manifest);
        }
        for path in MANIFESTS {
            if let Some(manifest) = self.parse(&plugin.join(path)) {
                self.add_plugin(plugin, &manifest);
            }
        }
    }

    fn add_plugin(&mut self, plugin: &Path, manifest: &Manifest) {
        let name = manifest
            .name
            .clone()
            .unwrap_or_else(|| file::name_of(plugin).into_owned());
        let folders = match &manifest.skills {
            Some(paths) => paths.paths_inside(plugin),
            None if plugin.join(SKILL_FILE).exists() && plugin != self.top => {
                vec![plugin.join("skills"), plugin.to_owned()]
            }
            None => vec![plugin.join("skills")],
        };
        for folder in folders {
            // A plugin may hold a skill as a link to where the repository keeps it.
            let links = file::children(&folder)
                .into_iter()
                .filter(|child| child.is_symlink());
            for declared in links.chain([folder]) {
                self.plugins
                    .entry(file::resolve(&declared))
                    .or_insert_with(|| name.clone());
            }
        }
    }

    /// A manifest that cannot be read declares nothing. Its skills are still found by the walk.
    fn parse<T: DeserializeOwned>(&mut self, path: &Path) -> Option<T> {
        if !path.exists() || !file::resolve(path).starts_with(self.top) {
            return None;
        }
        self.files.insert(path.to_owned());
        config_file::read(path, Dialect::Json).ok()?
    }
}
