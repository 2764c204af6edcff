//! Claude Code's registry of installed plugins, which Mewbo reads too.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use serde::Deserialize;

use crate::core::{agent::settings::Reader, sys::config_file::Dialect};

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
pub fn read(reader: &mut Reader, folder: &Path) -> BTreeMap<String, Vec<Install>> {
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
