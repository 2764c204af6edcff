//! Plugins and extensions, and the formats that several agents share for them.

pub mod marketplace;
pub mod registry;

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use crate::core::{
    agent::{Reason, settings::Reader},
    skill::repository::plugin::{CommandRoot, MANIFEST, Manifest},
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
    pub command_roots: Vec<CommandRoot>,
    /// The capabilities that every skill of the plugin needs.
    pub capabilities: Vec<String>,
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
            bounds: None,
            folder,
            capabilities: Vec::new(),
            state: PluginState::On,
        }
    }
}

impl PluginState {
    /// The state of a plugin that the agent refuses, with the cause and what to do.
    pub fn refused(cause: impl Into<String>, advice: &'static str) -> Self {
        Self::NotLoaded(Arc::new(Reason::new(cause, advice)))
    }
}

/// Reads the manifest of the plugin in a folder, if it has a valid one.
pub fn manifest_in(reader: &mut Reader, folder: &Path) -> Option<Manifest> {
    reader.read(&folder.join(MANIFEST), Dialect::Json)
}
