//! Pi's packages, which bring skills without a prefix.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::{Path, PathBuf},
};

use serde::Deserialize;

use super::{
    settings::{self, Layer},
    switches::Patterns,
};
use crate::core::{
    agent::{
        Scope,
        settings::{
            AgentSettings, Reader,
            plugins::{Plugin, PluginState},
        },
    },
    skill::repository::plugin::Strings,
    sys::{config_file::Dialect, file, text::regex, wildcard::Wildcard},
};

/// The parts of a package. A manifest that names any of them replaces the usual folders of all.
const PARTS: [&str; 4] = ["extensions", "skills", "prompts", "themes"];

/// A repository's address in any of its spellings, without the `@ref` that may follow.
const GIT_SOURCE: &str = r"^(?:git:)?(?:[a-z+]+://)?(?:[^@/]+@)?(?<host>[^/:@]+)(?::\d+)?[/:](?<path>[^@#]+?)(?:\.git)?/?(?:[@#].*)?$";

#[derive(Deserialize)]
#[serde(untagged)]
pub enum PackageEntry {
    Source(String),
    Filtered {
        source: String,
        skills: Option<Vec<String>>,
    },
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct PackageJson {
    name: Option<String>,
    pi: BTreeMap<String, Strings>,
}

/// Adds the packages as plugins, and their filters as switches. The project's replace the user's.
pub fn read(reader: &mut Reader, layers: &[Layer], settings: &mut AgentSettings) {
    let mut known = BTreeSet::new();
    for layer in layers {
        for entry in &layer.settings.packages {
            let (source, filter) = match entry {
                PackageEntry::Source(source) => (source, None),
                PackageEntry::Filtered { source, skills } => (source, skills.as_ref()),
            };
            let place = installed_at(source);
            let folder = settings::path_from(
                reader.env,
                layer.folder(),
                place.as_deref().unwrap_or(source),
            );
            if !known.insert(place.map_or(folder.clone(), PathBuf::from)) || !reader.exists(&folder)
            {
                continue;
            }

            let manifest: PackageJson = reader
                .read(&folder.join("package.json"), Dialect::Json)
                .unwrap_or_default();
            let mut plugin = Plugin::new(
                manifest.name.as_deref().unwrap_or(&file::name_of(&folder)),
                folder.clone(),
            );
            plugin.id = source.clone();
            let declared = manifest.pi.get("skills").map(Strings::as_slice);
            let (overrides, paths): (Vec<_>, Vec<_>) = declared
                .unwrap_or_default()
                .iter()
                .map(String::as_str)
                .partition(|entry| entry.starts_with(['!', '+', '-']));
            let names_parts = PARTS.iter().any(|part| manifest.pi.contains_key(*part));
            if declared.is_some() || (names_parts && matches!(entry, PackageEntry::Source(_))) {
                plugin.skill_roots = paths
                    .iter()
                    .flat_map(|path| roots_at(reader, &folder, path))
                    .collect();
            }

            let mut entries = overrides;
            match filter {
                Some(patterns) if patterns.is_empty() => {
                    plugin.state = PluginState::Off(reader.off_by(
                        "an empty list of skills",
                        &layer.path,
                        "Run `pi config`.",
                    ));
                }
                Some(patterns) => entries.extend(patterns.iter().map(String::as_str)),
                None => {}
            }
            let patterns = Patterns {
                entries,
                file: &layer.path,
                scope: Scope::Plugin,
                below: &folder,
                base: &folder,
            };
            patterns.add_to(&mut settings.switches, reader);
            settings.plugins.push(plugin);
        }
    }
}

/// Where Pi installs a package, from the folder of the settings that name it. A local one stays where it is.
fn installed_at(source: &str) -> Option<String> {
    if let Some(spec) = source.strip_prefix("npm:") {
        let name = regex!("^@?[^@]+").find(spec.trim())?.as_str();
        return Some(format!("npm/node_modules/{name}"));
    }
    if !source.starts_with("git:") && !source.contains("://") {
        return None;
    }
    let found = regex!(GIT_SOURCE).captures(source)?;
    Some(format!("git/{}/{}", &found["host"], &found["path"]))
}

/// The roots that a manifest's path means, with each `*` and `?` filled in.
fn roots_at(reader: &mut Reader, package: &Path, written: &str) -> Vec<PathBuf> {
    let mut paths = vec![package.to_owned()];
    // A root is searched at any depth, so `**` adds nothing to what stands before it.
    for part in written.split('/').take_while(|part| *part != "**") {
        if part.contains(['*', '?']) {
            let pattern = Wildcard::new(part);
            paths = paths
                .iter()
                .flat_map(|path| reader.children(path))
                .collect();
            paths.retain(|path| {
                pattern.matches(&file::name_of(path)) && !file::name_of(path).starts_with('.')
            });
        } else {
            paths = paths
                .iter()
                .map(|path| settings::path_from(reader.env, path, part))
                .collect();
        }
    }
    paths.into_iter().map(settings::root_at).collect()
}
