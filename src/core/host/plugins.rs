//! Plugins and extensions, and the manifest and registry formats that several hosts share.

use std::{
    collections::BTreeMap,
    path::{Component, Path, PathBuf},
    sync::Arc,
};

use serde::{Deserialize, de::IgnoredAny};

use super::{Reason, settings::Reader};
use crate::core::sys::config_file::Dialect;

/// Where a plugin's manifest lies in its folder.
pub const MANIFEST: &str = ".claude-plugin/plugin.json";

/// An installed plugin, as one host sees it.
#[derive(Debug, Clone, PartialEq)]
pub struct Plugin {
    pub name: String,
    /// What its registry calls it: `name@marketplace`.
    pub id: String,
    pub folder: PathBuf,
    pub skill_roots: Vec<PathBuf>,
    pub command_roots: Vec<PathBuf>,
    /// The capabilities that every skill of the plugin needs.
    pub capabilities: Vec<String>,
    pub state: PluginState,
}

/// Whether a host loads a plugin.
#[derive(Debug, Clone, PartialEq)]
pub enum PluginState {
    On,
    /// A setting switches it off.
    Off(Arc<Reason>),
    /// It is installed, but nothing switches it on for this host.
    NotEnabled(Arc<Reason>),
    /// This host cannot load it.
    NotLoaded(Arc<Reason>),
}

impl Plugin {
    /// A plugin that is on, and has its skills in `skills/`.
    pub fn new(name: &str, folder: PathBuf) -> Self {
        Self {
            name: name.to_owned(),
            id: name.to_owned(),
            skill_roots: vec![folder.join("skills")],
            command_roots: Vec::new(),
            folder,
            capabilities: Vec::new(),
            state: PluginState::On,
        }
    }
}

/// A manifest's field that holds one string or a list of them.
#[derive(Debug, Deserialize)]
#[serde(untagged)]
pub enum Strings {
    One(String),
    Many(Vec<String>),
    /// Any other form, which names nothing.
    Other(IgnoredAny),
}

impl Strings {
    fn as_slice(&self) -> &[String] {
        match self {
            Self::One(string) => std::slice::from_ref(string),
            Self::Many(strings) => strings,
            Self::Other(_) => &[],
        }
    }

    /// The strings as paths in a plugin's folder, without those that would leave it.
    pub fn paths_inside(&self, folder: &Path) -> Vec<PathBuf> {
        let mut paths = Vec::new();
        for path in self.as_slice() {
            let stays_inside = Path::new(path)
                .components()
                .all(|part| matches!(part, Component::Normal(_) | Component::CurDir));
            if stays_inside {
                paths.push(folder.join(path).components().collect());
            }
        }
        paths
    }
}

/// What a plugin's `plugin.json` says about its skills.
#[derive(Debug, Default, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct Manifest {
    pub name: Option<String>,
    pub skills: Option<Strings>,
    pub commands: Option<Strings>,
    requires_capabilities: Option<Strings>,
}

impl Manifest {
    /// Reads the manifest of the plugin in a folder, if it has a valid one.
    pub fn read(reader: &mut Reader, folder: &Path) -> Option<Self> {
        reader.read(&folder.join(MANIFEST), Dialect::Json)
    }

    /// The capabilities that the plugin needs.
    pub fn capabilities(&self) -> Vec<String> {
        match &self.requires_capabilities {
            Some(names) => names.as_slice().to_vec(),
            None => Vec::new(),
        }
    }
}

/// One installed copy of a plugin.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Install {
    pub install_path: PathBuf,
    /// The one project that it was installed for.
    pub project_path: Option<PathBuf>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Registry {
    plugins: BTreeMap<String, Installs>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Installs {
    Version2(Vec<Install>),
    Version1(Install),
}

/// Reads a folder's `installed_plugins.json`, and gives each plugin's installs by its id.
pub fn registry(reader: &mut Reader, folder: &Path) -> BTreeMap<String, Vec<Install>> {
    let registry: Registry = reader
        .read(&folder.join("installed_plugins.json"), Dialect::Json)
        .unwrap_or_default();
    let mut by_id = BTreeMap::new();
    for (id, installs) in registry.plugins {
        let installs = match installs {
            Installs::Version2(installs) => installs,
            Installs::Version1(install) => vec![install],
        };
        by_id.insert(id, installs);
    }
    by_id
}
