//! Plugins and extensions, and the formats that several agents share for them.

pub mod marketplace;
pub mod registry;

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use crate::core::{
    agent::{Reason, settings::Reader},
    skill::repository::{
        plugin,
        plugin::{CommandRoot, MANIFEST, Manifest},
        validate::{self, Effect},
    },
    sys::config_file::Dialect,
};

/// An installed plugin, as one agent sees it.
#[derive(Debug, Clone, PartialEq)]
pub struct Plugin {
    pub name: String,
    /// What its registry calls it: `name@marketplace`.
    pub id: String,
    pub folder: PathBuf,
    /// The folder that its links must not lead out of, if the agent has such a rule.
    pub bounds: Option<PathBuf>,
    pub skill_roots: Vec<PathBuf>,
    /// How deep its skills may lie, where its format is stricter than the agent.
    pub depth: Option<u8>,
    pub command_roots: Vec<CommandRoot>,
    /// The capabilities that every skill of the plugin needs.
    pub capabilities: Vec<String>,
    /// The plugins without which it does not load, each as `name` or as `name@marketplace`.
    pub dependencies: Vec<String>,
    pub state: PluginState,
}

/// Whether an agent loads a plugin.
#[derive(Debug, Clone, PartialEq)]
pub enum PluginState {
    On,
    /// A setting switches it off.
    Off(Arc<Reason>),
    /// It is installed, but nothing switches it on for this agent.
    NotEnabled(Arc<Reason>),
    /// This agent cannot load it.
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
            depth: None,
            bounds: None,
            folder,
            capabilities: Vec::new(),
            dependencies: Vec::new(),
            state: PluginState::On,
        }
    }

    /// The plugin in a folder, if its manifest follows Agent Plugins. It is refused for a fault with one of `fatal`.
    pub fn of_standard(
        reader: &mut Reader,
        name: &str,
        folder: &Path,
        fatal: &[Effect],
    ) -> Option<Self> {
        let manifest = folder.join(plugin::TOP_MANIFEST);
        if !reader.exists(&manifest) || !plugin::follows_standard(&manifest) {
            return None;
        }
        Some(Self {
            state: PluginState::refused_for(&manifest, fatal).unwrap_or(PluginState::On),
            ..Self::new(name, folder.to_owned())
        })
    }
}

impl PluginState {
    /// The state of a plugin whose manifest has a fault with one of these effects.
    pub fn refused_for(manifest: &Path, fatal: &[Effect]) -> Option<Self> {
        let fault = validate::faults_of(manifest)
            .into_iter()
            .find(|fault| fatal.contains(&fault.effect))?;
        let cause = format!(
            "its plugin fails to load, since in its plugin.json {}",
            fault.problem.message
        );
        Some(Self::refused(
            cause,
            "Correct the manifest, or tell the plugin's author.",
        ))
    }

    /// The state of a plugin that the agent refuses, with the cause and what to do.
    pub fn refused(cause: impl Into<String>, advice: &'static str) -> Self {
        Self::NotLoaded(Arc::new(Reason::new(cause, advice)))
    }
}

/// Reads the manifest of the plugin in a folder, if it has a valid one.
pub fn manifest_in(reader: &mut Reader, folder: &Path) -> Option<Manifest> {
    reader.read(&folder.join(MANIFEST), Dialect::Json)
}
