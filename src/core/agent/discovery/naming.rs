//! What a view calls the skill at a place.

use std::{
    borrow::Cow,
    path::{Path, PathBuf},
    sync::Arc,
};

use foldhash::HashMap;

use super::{
    rules::{Identity, Route},
    walk::Place,
};
use crate::core::{
    agent::Root,
    skill::header::{FileTrait, Kind, NAME_LIMIT},
    sys::{file, text::regex},
};

/// The characters that `Identity::FileSafeName` replaces.
const UNSAFE_IN_FILE_NAMES: [char; 9] = [':', '\\', '/', '<', '>', '*', '?', '"', '|'];

/// A skill's name in a view, with the plugin's name in front if it has one there.
pub fn full_name<'a>(
    identity: Identity,
    root: &Root,
    place: &'a Place,
    prefix: Option<&str>,
) -> Cow<'a, str> {
    let bare = bare_name(identity, root, place);
    match prefix {
        Some(prefix) => format!("{prefix}:{bare}").into(),
        None => bare,
    }
}

/// A skill's name without that of its plugin.
pub fn bare_name<'a>(identity: Identity, root: &Root, place: &'a Place) -> Cow<'a, str> {
    match (identity, root.kind) {
        (Identity::HyphenatedName, _) => {
            let name = declared_or_own_name(place);
            if name.contains(' ') {
                regex!(" +").replace_all(&name, "-").into_owned().into()
            } else {
                name
            }
        }
        (_, Kind::Command) => command_name(root, place).into(),
        (Identity::Folder, Kind::Skill) if root.plugin.is_some() => plugin_skill_name(place),
        (_, Kind::Skill) => skill_name(identity, place),
    }
}

/// Whether an agent with `Identity::HyphenatedName` takes the name that a place would have.
pub fn has_plain_name(place: &Place) -> bool {
    let name = declared_or_own_name(place);
    let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"-_.: ".contains(&byte);
    name.len() <= NAME_LIMIT
        && name.starts_with(|first: char| first.is_ascii_alphanumeric())
        && name.bytes().all(is_allowed)
}

fn declared_or_own_name(place: &Place) -> Cow<'_, str> {
    match (&place.file.header.name, place.file.kind) {
        (Some(name), _) => name.into(),
        (None, Kind::Skill) => folder_name(&place.path),
        (None, Kind::Command) => place.path.file_stem().unwrap_or_default().to_string_lossy(),
    }
}

fn plugin_skill_name(place: &Place) -> Cow<'_, str> {
    let name = if place.route.contains(Route::InRoot) {
        declared_or_own_name(place)
    } else {
        folder_name(&place.path)
    };
    let is_replaced = |sign: char| !sign.is_ascii_alphanumeric() && sign != '_' && sign != '-';
    if name.contains(is_replaced) {
        name.replace(is_replaced, "-").into()
    } else {
        name
    }
}

fn skill_name(identity: Identity, place: &Place) -> Cow<'_, str> {
    match (identity, place.file.header.name.as_deref()) {
        (Identity::Folder, _) => folder_name(&place.path),
        (Identity::TextName, _) if place.file.header.traits.contains(FileTrait::NameNotText) => {
            folder_name(&place.path)
        }
        (Identity::FileSafeName, Some(name)) if name.contains(UNSAFE_IN_FILE_NAMES) => {
            name.replace(UNSAFE_IN_FILE_NAMES, "-").into()
        }
        (_, Some(name)) => name.into(),
        (Identity::NameOrRealFolder, None) if !place.route.contains(Route::LinkedFile) => {
            folder_name(&place.file.real)
        }
        (_, None) => folder_name(&place.path),
    }
}

/// Names a command after its path in the root: `group/name.md` and `group/name/SKILL.md` are both `group:name`.
fn command_name(root: &Root, place: &Place) -> String {
    if let Some(declared) = &root.declared {
        return declared.name.clone();
    }
    let named = match place.file.kind {
        Kind::Skill => file::parent(&place.path).to_owned(),
        Kind::Command => place.path.with_extension(""),
    };
    match named.strip_prefix(&root.path) {
        Ok(inside) if !inside.as_os_str().is_empty() => inside.to_string_lossy().replace('/', ":"),
        _ => file::name_of(&named).into_owned(),
    }
}

pub fn folder_name(file: &Path) -> Cow<'_, str> {
    file::name_of(file::parent(file))
}

/// Finds the plugin that a file lies in. It looks in each folder only once.
#[derive(Default)]
pub struct EnclosingPlugins {
    by_folder: HashMap<PathBuf, Option<Arc<str>>>,
}

impl EnclosingPlugins {
    /// The name of the nearest plugin at or above a skill's folder, given how to read a folder's manifest.
    pub fn of_skill(
        &mut self,
        folder: &Path,
        name_in: fn(&Path) -> Option<String>,
    ) -> Option<Arc<str>> {
        match name_in(folder) {
            Some(name) => Some(name.into()),
            None => self.of_shared_folder(folder.parent()?, name_in),
        }
    }

    fn of_shared_folder(
        &mut self,
        folder: &Path,
        name_in: fn(&Path) -> Option<String>,
    ) -> Option<Arc<str>> {
        if let Some(known) = self.by_folder.get(folder) {
            return known.clone();
        }
        let name = self.of_skill(folder, name_in);
        self.by_folder.insert(folder.to_owned(), name.clone());
        name
    }
}
