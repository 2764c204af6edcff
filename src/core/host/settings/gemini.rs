//! Gemini CLI's settings, folder trust and extensions.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    sync::Arc,
};

use serde::Deserialize;

use super::{HostSettings, Reader, Switches, Target};
use crate::core::{
    host::{
        Host, Reason,
        plugins::{Plugin, PluginState},
    },
    sys::{config_file::Dialect, file, wildcard::Wildcard},
};

#[derive(Default, Deserialize)]
#[serde(default)]
struct Settings {
    skills: Skills,
    admin: Admin,
    security: Security,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Skills {
    enabled: Option<bool>,
    disabled: Vec<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Admin {
    skills: Skills,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Security {
    folder_trust: FolderTrust,
}

#[derive(Default, Deserialize)]
struct FolderTrust {
    enabled: Option<bool>,
}

#[derive(Deserialize, PartialEq)]
enum Trust {
    #[serde(rename = "TRUST_FOLDER")]
    Folder,
    #[serde(rename = "TRUST_PARENT")]
    Parent,
    #[serde(rename = "DO_NOT_TRUST")]
    Denied,
}

pub fn read(reader: &mut Reader) -> HostSettings {
    let (env, home) = (reader.env, Host::Gemini.home(reader.env));
    let mut load = |path: PathBuf| {
        (
            reader
                .read::<Settings>(&path, Dialect::JsonWithComments)
                .unwrap_or_default(),
            path,
        )
    };
    let mut layers = vec![
        load(home.join("settings.json")),
        load(env.system_dir().join("gemini-cli/settings.json")),
    ];
    let project = load(env.project().join(".gemini/settings.json"));
    let asks_for_trust = layers
        .iter()
        .rev()
        .find_map(|(settings, _)| settings.security.folder_trust.enabled)
        != Some(false);
    let project_barred = if asks_for_trust {
        distrust(reader, &home)
    } else {
        None
    };
    if project_barred.is_none() {
        layers.insert(1, project);
    }
    let mut switches = Switches::default();
    for (settings, path) in &layers {
        for name in &settings.skills.disabled {
            switches.push(reader.switch_off(
                Target::NameInAnyCase(name.clone()),
                "skills.disabled",
                path,
            ));
        }
    }
    let mut master = |setting, value: fn(&Settings) -> Option<bool>| {
        if let Some((false, path)) = layers
            .iter()
            .rev()
            .find_map(|(settings, path)| Some((value(settings)?, path)))
        {
            switches.push(reader.switch_off(Target::Everything, setting, path));
        }
    };
    master("skills.enabled", |settings| settings.skills.enabled);
    master("admin.skills.enabled", |settings| {
        settings.admin.skills.enabled
    });
    HostSettings {
        switches,
        project_barred,
        plugins: extensions(reader, &home),
        ..HostSettings::default()
    }
}

/// The most specific rule that covers the project decides.
fn distrust(reader: &mut Reader, home: &Path) -> Option<Arc<Reason>> {
    let env = reader.env;
    let path = env
        .path_var("GEMINI_CLI_TRUSTED_FOLDERS_PATH")
        .unwrap_or_else(|| home.join("trustedFolders.json"));
    let rules: BTreeMap<PathBuf, Trust> = reader
        .read(&path, Dialect::JsonWithComments)
        .unwrap_or_default();
    let covers = |(folder, trust): &(&PathBuf, &Trust)| {
        env.project()
            .starts_with(file::resolve(if **trust == Trust::Parent {
                file::parent(folder)
            } else {
                folder
            }))
    };
    let deciding = rules
        .iter()
        .filter(covers)
        .max_by_key(|(folder, _)| folder.as_os_str().len());
    let trusted = env.flag("GEMINI_CLI_TRUST_WORKSPACE")
        || deciding.is_some_and(|(_, trust)| *trust != Trust::Denied);
    let remedy = format!(
        "Trust the folder in Gemini CLI, which records it in {}.",
        env.short(&path)
    );
    (!trusted).then(|| {
        Arc::new(Reason::new(
            "Gemini CLI reads no project skills in a folder that is not trusted",
            remedy,
        ))
    })
}

#[derive(Deserialize)]
struct Extension {
    name: String,
}

#[derive(Deserialize)]
struct Enablement {
    overrides: Vec<String>,
}

fn extensions(reader: &mut Reader, home: &Path) -> Vec<Plugin> {
    let enablement_file = home.join("extensions/extension-enablement.json");
    let enablement: BTreeMap<String, Enablement> = reader
        .read(&enablement_file, Dialect::Json)
        .unwrap_or_default();
    let here = format!("{}/", reader.env.project().display());
    let mut found = Vec::new();
    for folder in reader.children(&home.join("extensions")) {
        let manifest =
            reader.read::<Extension>(&folder.join("gemini-extension.json"), Dialect::Json);
        let mut plugin = Plugin::new(
            &manifest.as_ref().map_or_else(
                || file::name_of(&folder),
                |known| known.name.as_str().into(),
            ),
            folder.clone(),
        );
        let overrides = enablement
            .get(&plugin.name)
            .map_or(&[][..], |entry| &entry.overrides);
        let deciding = overrides
            .iter()
            .rfind(|rule| Wildcard::new(rule.trim_start_matches('!')).matches(&here));
        if manifest.is_none() {
            plugin.state = PluginState::NotLoaded(Arc::new(Reason::new(
                "its extension has no valid gemini-extension.json",
                "Add that file, with a name and a version.",
            )));
        } else if deciding.is_some_and(|rule| rule.starts_with('!')) {
            plugin.state = PluginState::Off(reader.off(
                "an override",
                &enablement_file,
                format!("Run `gemini extensions enable {}`.", plugin.name),
            ));
        }
        found.push(plugin);
    }
    found
}
