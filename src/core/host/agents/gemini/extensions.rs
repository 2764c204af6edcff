//! Gemini CLI's extensions, which are its plugins.

use std::{collections::BTreeMap, path::Path, sync::Arc};

use serde::Deserialize;

use crate::core::{
    host::{
        Host, Reason,
        plugins::{Plugin, PluginState},
        settings::Reader,
    },
    sys::{config_file::Dialect, file, wildcard::Wildcard},
};

#[derive(Deserialize)]
struct Manifest {
    name: String,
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
    let extensions = Host::Gemini.home(env).join("extensions");
    let enablement_file = extensions.join("extension-enablement.json");
    let enablements: BTreeMap<String, Enablement> = reader
        .read(&enablement_file, Dialect::Json)
        .unwrap_or_default();

    let mut plugins = Vec::new();
    for folder in reader.subfolders(&extensions) {
        let Some(Manifest { name }) =
            reader.read(&folder.join("gemini-extension.json"), Dialect::Json)
        else {
            plugins.push(without_manifest(&folder));
            continue;
        };
        let mut plugin = Plugin::new(&name, folder);
        if enablements
            .get(&name)
            .is_some_and(|enablement| enablement.is_off_in(env.project()))
        {
            let advice = format!("Run `gemini extensions enable {name}`.");
            plugin.state = PluginState::Off(reader.off_by("an override", &enablement_file, advice));
        }
        plugins.push(plugin);
    }
    plugins
}

fn without_manifest(folder: &Path) -> Plugin {
    let reason = Reason::new(
        "its extension has no valid gemini-extension.json",
        "Add that file, with a name and a version.",
    );
    Plugin {
        state: PluginState::NotLoaded(Arc::new(reason)),
        ..Plugin::new(&file::name_of(folder), folder.to_owned())
    }
}
