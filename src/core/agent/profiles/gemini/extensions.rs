//! Gemini CLI's extensions, which are its plugins.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use serde::Deserialize;

use crate::core::{
    agent::{
        Agent,
        settings::{
            Reader,
            plugins::{Plugin, PluginState},
        },
    },
    sys::{config_file::Dialect, file, wildcard::Wildcard},
};

#[derive(Deserialize)]
struct Manifest {
    name: String,
    version: Option<String>,
}

impl Manifest {
    fn is_valid(&self) -> bool {
        let is_allowed = |sign: char| sign.is_ascii_alphanumeric() || sign == '-';
        self.version.is_some() && !self.name.is_empty() && self.name.chars().all(is_allowed)
    }
}

/// How an extension was installed.
#[derive(Deserialize)]
struct Install {
    /// Such as "git" or "link".
    #[serde(rename = "type")]
    kind: String,
    source: PathBuf,
}

/// Where one extension is on and off.
#[derive(Deserialize)]
struct Enablement {
    /// Patterns of folders. The last that matches decides, and one that starts with `!` switches the extension off.
    overrides: Vec<String>,
}

impl Enablement {
    fn is_off_in(&self, project: &Path) -> bool {
        let project = format!("{}/", project.display());
        let deciding = self
            .overrides
            .iter()
            .rfind(|rule| Wildcard::new(rule.trim_start_matches('!')).matches(&project));
        deciding.is_some_and(|rule| rule.starts_with('!'))
    }
}

/// Lists the user's extensions, and whether each is on in this project.
pub fn installed(reader: &mut Reader) -> Vec<Plugin> {
    let env = reader.env;
    let extensions = Agent::Gemini.home(env).join("extensions");
    let enablement_file = extensions.join("extension-enablement.json");
    let enablements: BTreeMap<String, Enablement> = reader
        .read(&enablement_file, Dialect::Json)
        .unwrap_or_default();

    let mut plugins = Vec::new();
    // Of two extensions with a skill of one name, the later wins.
    for installed in reader.subfolders(&extensions).into_iter().rev() {
        let folder = content_of(reader, installed);
        let manifest = reader.read(&folder.join("gemini-extension.json"), Dialect::Json);
        let Some(Manifest { name, .. }) = manifest.filter(Manifest::is_valid) else {
            plugins.push(without_manifest(&folder));
            continue;
        };
        let mut plugin = Plugin::new(&name, folder);
        if enablements
            .get(&name)
            .is_some_and(|enablement| enablement.is_off_in(env.folder()))
        {
            let advice = format!("Run `gemini extensions enable {name}`.");
            plugin.state = PluginState::Off(reader.off_by("an override", &enablement_file, advice));
        }
        plugins.push(plugin);
    }
    plugins
}

/// The folder that an extension is loaded from. For a linked extension, the installed folder holds only a record of the
/// link.
fn content_of(reader: &mut Reader, installed: PathBuf) -> PathBuf {
    let install: Option<Install> = reader.read(
        &installed.join(".gemini-extension-install.json"),
        Dialect::Json,
    );
    match install {
        Some(install) if install.kind == "link" => reader.env.expand(install.source),
        _ => installed,
    }
}

fn without_manifest(folder: &Path) -> Plugin {
    let state = PluginState::refused(
        "its extension has no valid gemini-extension.json",
        "That file needs a version, and a name of letters, digits and hyphens.",
    );
    Plugin {
        state,
        ..Plugin::new(&file::name_of(folder), folder.to_owned())
    }
}
