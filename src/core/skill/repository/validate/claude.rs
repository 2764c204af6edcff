//! Claude Code's manifests. `claude plugin validate` rejects every fault here, and some make it drop the plugin.

use std::path::{Path, PathBuf};

use foldhash::HashSet;
use jsonc_parser::ast::{Object, StringLit, Value};

use super::{
    Checker,
    Effect::{Dropped, Tolerated},
    Form,
};
use crate::core::{skill::repository::plugin, sys::text::regex};

/// What each half of a plugin's id, `plugin@marketplace`, may be.
const NAME: &str = r"^[A-Za-z0-9][A-Za-z0-9._-]*$";

/// The marketplaces that stand for plugins which come from none.
const RESERVED: [&str; 4] = ["inline", "builtin", "skills-dir", "synced"];

/// The fields that only describe a plugin.
const DESCRIBING: [(&str, Form); 8] = [
    ("$schema", Form::Text),
    ("displayName", Form::Text),
    ("description", Form::Text),
    ("author", Form::Person),
    ("homepage", Form::Url),
    ("repository", Form::Text),
    ("license", Form::Text),
    ("keywords", Form::Texts),
];

/// The fields that loading depends on, beside the parts.
const DECIDING: [(&str, Form); 6] = [
    ("version", Form::Text),
    ("defaultEnabled", Form::Flag),
    ("settings", Form::Object),
    ("channels", Form::List),
    ("dependencies", Form::List),
    ("userConfig", Form::Objects),
];

/// A part of a plugin, which its manifest gives by one path or by a list of them.
struct Part {
    key: &'static str,
    /// What a path must end in. With none, it may be a folder's.
    endings: &'static [&'static str],
    /// Whether an object may stand in a path's place.
    can_be_inline: bool,
}

const PARTS: [Part; 7] = [
    Part {
        key: "skills",
        endings: &[],
        can_be_inline: false,
    },
    Part {
        key: "commands",
        endings: &[],
        can_be_inline: true,
    },
    Part {
        key: "agents",
        endings: &[".md"],
        can_be_inline: false,
    },
    Part {
        key: "hooks",
        endings: &[".json"],
        can_be_inline: true,
    },
    Part {
        key: "mcpServers",
        endings: &[".json", ".mcpb", ".dxt"],
        can_be_inline: true,
    },
    Part {
        key: "lspServers",
        endings: &[".json"],
        can_be_inline: true,
    },
    Part {
        key: "outputStyles",
        endings: &[],
        can_be_inline: false,
    },
];

/// The fields that each kind of remote source needs.
const SOURCES: [(&str, &[&str]); 4] = [
    ("github", &["repo"]),
    ("url", &["url"]),
    ("npm", &["package"]),
    ("git-subdir", &["url", "path"]),
];

pub fn check_marketplace(checker: &mut Checker, top: &Object, folder: &Path) {
    check_name(checker, top, "marketplace");
    if let Some(name) = top.get_string("name")
        && RESERVED.contains(&name.value.to_lowercase().as_str())
    {
        checker.report(
            Dropped,
            name,
            format!("the name \"{}\" is reserved", name.value),
        );
    }
    if top.get("owner").is_none() {
        checker.report(Dropped, top, "the marketplace has no owner");
    }
    checker.expect(Dropped, top, "owner", Form::Person);
    let Some(plugins) = top.get_array("plugins") else {
        checker.report(Dropped, top, "the marketplace has no list of plugins");
        return;
    };
    let plugin_root = top
        .get_object("metadata")
        .and_then(|metadata| metadata.get_string("pluginRoot"));
    let mut names = HashSet::default();
    for entry in &plugins.elements {
        let Value::Object(entry) = entry else {
            checker.report(Dropped, entry, "an entry of plugins is not an object");
            continue;
        };
        if let Some(name) = entry.get_string("name")
            && !names.insert(&name.value)
        {
            checker.report(
                Tolerated,
                name,
                format!("two plugins are named {}", name.value),
            );
        }
        let plugin_folder = check_source(checker, entry, folder, plugin_root);
        check_plugin(checker, entry, plugin_folder.as_deref());
    }
}

/// Checks where a listed plugin is said to lie, and gives its folder if that is in this repository.
fn check_source(
    checker: &mut Checker,
    entry: &Object,
    marketplace: &Path,
    plugin_root: Option<&StringLit>,
) -> Option<PathBuf> {
    let source = match entry.get("source").map(|field| &field.value) {
        Some(Value::StringLit(source)) => source,
        Some(Value::Object(remote)) => {
            check_remote(checker, remote);
            return None;
        }
        _ => {
            checker.report(Dropped, entry, "the plugin has no source");
            return None;
        }
    };
    match plugin_root {
        Some(root) if !source.value.starts_with('.') => check_exists(
            checker,
            source,
            &plugin::path_inside(marketplace, &root.value)?,
        ),
        _ => check_path(checker, source, Some(marketplace)),
    }
}

/// New kinds of source come with new releases, so an unknown one needs only some address.
fn check_remote(checker: &mut Checker, remote: &Object) {
    let kind = remote.get_string("source").map(|kind| &*kind.value);
    if let Some((kind, needed)) = SOURCES.iter().find(|(known, _)| Some(*known) == kind) {
        for key in needed.iter().filter(|key| remote.get_string(key).is_none()) {
            checker.report(Dropped, remote, format!("the {kind} source has no {key}"));
        }
    } else if kind.is_none() || remote.properties.len() < 2 {
        checker.report(
            Dropped,
            remote,
            "the source does not say both its kind and its address",
        );
    }
}

/// Checks a plugin's own manifest, or its entry in a marketplace.
pub fn check_plugin(checker: &mut Checker, plugin: &Object, folder: Option<&Path>) {
    check_name(checker, plugin, "plugin");
    for (key, form) in DESCRIBING {
        checker.expect(Tolerated, plugin, key, form);
    }
    for (key, form) in DECIDING {
        checker.expect(Dropped, plugin, key, form);
    }
    for part in &PARTS {
        for value in values_under(plugin, part.key) {
            check_part(checker, part, value, folder);
        }
    }
    check_entries(checker, plugin, "mcpServers", &["command", "url", "type"]);
    check_entries(checker, plugin, "userConfig", &["type"]);
}

fn check_part(checker: &mut Checker, part: &Part, value: &Value, folder: Option<&Path>) {
    let key = part.key;
    let written = match value {
        Value::StringLit(written) => written,
        Value::Object(_) if part.can_be_inline => return,
        _ => {
            return checker.report(
                Dropped,
                value,
                format!("{key} holds something that is not a path"),
            );
        }
    };
    if !part.endings.is_empty()
        && !part
            .endings
            .iter()
            .any(|ending| written.value.ends_with(ending))
    {
        let message = format!(
            "{key} holds the path {}, which does not end in {}",
            written.value,
            part.endings.join(" or ")
        );
        return checker.report(Dropped, written, message);
    }
    if key == "mcpServers" && written.value.contains("://") {
        return;
    }
    if let Some(path) = check_path(checker, written, folder)
        && key == "skills"
        && path.is_file()
    {
        checker.report(
            Tolerated,
            written,
            format!("{} is a file, and not a skill's folder", written.value),
        );
    }
}

/// Checks that each entry of an object is an object with one of these keys.
fn check_entries(checker: &mut Checker, plugin: &Object, key: &str, one_of: &[&str]) {
    for entry in plugin
        .get_object(key)
        .iter()
        .flat_map(|object| &object.properties)
    {
        let is_complete = entry
            .value
            .as_object()
            .is_some_and(|object| one_of.iter().any(|needed| object.get(needed).is_some()));
        if !is_complete {
            checker.report(
                Dropped,
                entry,
                format!(
                    "the entry {} of {key} has no {}",
                    entry.name.as_str(),
                    one_of.join(" or ")
                ),
            );
        }
    }
}

fn check_name(checker: &mut Checker, object: &Object, what: &str) {
    match object.get_string("name") {
        None => checker.report(Dropped, object, format!("the {what} has no name")),
        Some(name) if !regex!(NAME).is_match(&name.value) => {
            let effect = if name.value.is_empty() || name.value.contains(' ') {
                Dropped
            } else {
                Tolerated
            };
            checker.report(
                effect,
                name,
                format!(
                    "the name \"{}\" is not letters, digits, dots, hyphens and underscores",
                    name.value
                ),
            );
        }
        Some(_) => {}
    }
}

/// Checks a path that starts at a folder, and gives where it leads if something is there.
fn check_path(
    checker: &mut Checker,
    written: &StringLit,
    folder: Option<&Path>,
) -> Option<PathBuf> {
    if written.value != "." && !written.value.starts_with("./") {
        checker.report(
            Dropped,
            written,
            format!("the path {} does not start with ./", written.value),
        );
        return None;
    }
    check_exists(checker, written, folder?)
}

fn check_exists(checker: &mut Checker, written: &StringLit, folder: &Path) -> Option<PathBuf> {
    let cause = match plugin::path_inside(folder, &written.value) {
        Some(path) if path.exists() => return Some(path),
        Some(_) => "leads to nothing",
        None => "leaves its folder",
    };
    checker.report(
        Tolerated,
        written,
        format!("the path {} {cause}", written.value),
    );
    None
}

/// The value of a field, or its items if it is a list.
fn values_under<'a>(object: &'a Object<'a>, key: &str) -> Vec<&'a Value<'a>> {
    match object.get(key).map(|field| &field.value) {
        Some(Value::Array(list)) => list.elements.iter().collect(),
        Some(value) => vec![value],
        None => Vec::new(),
    }
}
