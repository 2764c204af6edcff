//! Plugins and extensions, and the manifest and registry formats that several hosts share.

use std::{
    collections::BTreeMap,
    path::{Component, Path, PathBuf},
    sync::Arc,
};

use serde::Deserialize;

use super::{Reason, settings::Reader};
use crate::core::sys::config_file::Dialect;

pub const MANIFEST: &str = ".claude-plugin/plugin.json";

#[derive(Debug, Clone, PartialEq)]
pub struct Plugin {
    pub name: String,
    /// As its registry knows it: `name@marketplace`.
    pub id: String,
    pub folder: PathBuf,
    pub skill_roots: Vec<PathBuf>,
    pub command_roots: Vec<PathBuf>,
    /// Every skill of the plugin needs these.
    pub capabilities: Vec<String>,
    pub state: PluginState,
}

#[derive(Debug, Clone, PartialEq)]
pub enum PluginState {
    On,
    Off(Arc<Reason>),
    /// Installed, but nothing switches it on for this host.
    NotEnabled(Arc<Reason>),
    /// This host cannot load it.
    NotLoaded(Arc<Reason>),
}

impl Plugin {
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

    /// The manifest's `skills` add to the usual folder, and its `commands` replace theirs.
    pub fn claude_style(fallback_name: &str, folder: PathBuf, manifest: Manifest) -> Self {
        let mut plugin = Self::new(manifest.name.as_deref().unwrap_or(fallback_name), folder);
        plugin.capabilities = manifest.capabilities();
        plugin.skill_roots.extend(
            manifest
                .skills
                .into_iter()
                .flat_map(|paths| paths.inside(&plugin.folder)),
        );
        plugin.command_roots = manifest.commands.map_or_else(
            || vec![plugin.folder.join("commands")],
            |paths| paths.inside(&plugin.folder),
        );
        plugin
    }
}

/// One string or a list of them. Other forms name no folder.
#[derive(Debug, Deserialize)]
#[serde(untagged)]
pub enum Paths {
    One(String),
    Many(Vec<String>),
    Other(serde::de::IgnoredAny),
}

impl Paths {
    fn strings(&self) -> &[String] {
        match self {
            Self::One(path) => std::slice::from_ref(path),
            Self::Many(paths) => paths,
            Self::Other(_) => &[],
        }
    }

    /// Those that stay inside the plugin's folder.
    pub fn inside(self, folder: &Path) -> Vec<PathBuf> {
        let stays = |path: &&String| {
            Path::new(path)
                .components()
                .all(|part| matches!(part, Component::Normal(_) | Component::CurDir))
        };
        self.strings()
            .iter()
            .filter(stays)
            .map(|path| folder.join(path).components().collect())
            .collect()
    }
}

#[derive(Debug, Default, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct Manifest {
    pub name: Option<String>,
    pub skills: Option<Paths>,
    commands: Option<Paths>,
    requires_capabilities: Option<Paths>,
}

impl Manifest {
    pub fn read(reader: &mut Reader, folder: &Path) -> Option<Self> {
        reader.read(&folder.join(MANIFEST), Dialect::Json)
    }

    pub fn capabilities(&self) -> Vec<String> {
        self.requires_capabilities
            .iter()
            .flat_map(Paths::strings)
            .cloned()
            .collect()
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Install {
    pub install_path: PathBuf,
    pub project_path: Option<PathBuf>,
}

/// The installs of each plugin in a folder's `installed_plugins.json`.
pub fn registry(reader: &mut Reader, folder: &Path) -> Vec<(String, Vec<Install>)> {
    #[derive(Deserialize)]
    #[serde(untagged)]
    enum Installs {
        Version2(Vec<Install>),
        Version1(Install),
    }
    #[derive(Default, Deserialize)]
    #[serde(default)]
    struct Registry {
        plugins: BTreeMap<String, Installs>,
    }
    let registry: Registry = reader
        .read(&folder.join("installed_plugins.json"), Dialect::Json)
        .unwrap_or_default();
    let as_list = |installs| match installs {
        Installs::Version2(installs) => installs,
        Installs::Version1(install) => vec![install],
    };
    registry
        .plugins
        .into_iter()
        .map(|(id, installs)| (id, as_list(installs)))
        .collect()
}
