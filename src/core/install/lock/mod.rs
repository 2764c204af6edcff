//! The lock files of `npx skills`, which record the source and the hash of each installed skill.
//!
//! A project's lock lies in its folder, and one global lock covers the user's own skills.

mod edits;
mod entry;

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

pub use self::{edits::LockEdits, entry::LockEntry};
use crate::core::{
    agent::placement,
    skill::naming::folder_name,
    sys::{
        config_file,
        config_file::Dialect,
        env::Env,
        error::{Error, Result},
        file, store,
    },
};

pub const FILE: &str = placement::LOCK_FILE;
/// The newest format of a project's lock that is understood, and the one that is written.
const PROJECT_VERSION: u32 = 1;
/// The newest format of the global lock that is understood.
const GLOBAL_VERSION: u32 = 3;

/// A lock as it is stored.
#[derive(Serialize, Deserialize)]
struct Lock {
    version: u32,
    /// The entries by skill name. They stay JSON, so that those which are not rewritten keep
    /// every field, in their order.
    skills: BTreeMap<String, Value>,
    #[serde(flatten)]
    other_fields: Map<String, Value>,
}

/// Whether an entry of this folder's name, in the lock of `owner`, would mean this very folder.
///
/// A lock names a skill and not a folder. It means the copy in its owner's `.agents/skills`, if
/// there is one. The owner is a project, or the home for the global lock.
pub fn means(owner: &Path, folder: &Path) -> bool {
    let name = folder.file_name().unwrap_or_default();
    let usual_folder = owner.join(".agents/skills").join(name);
    !usual_folder.exists() || file::resolve(&usual_folder) == folder
}

/// The folder whose lock counts, and whose `.agents/skills` that lock is about.
pub fn owner(env: &Env) -> &Path {
    env.owner_of(FILE)
}

/// The path of the project's lock, which need not exist.
pub fn path(env: &Env) -> PathBuf {
    owner(env).join(FILE)
}

/// The path of the lock that covers the user's own skills.
pub fn global_path(env: &Env) -> PathBuf {
    match env.path_var("XDG_STATE_HOME") {
        Some(state) => state.join("skills/.skill-lock.json"),
        None => env.home().join(".agents/.skill-lock.json"),
    }
}

/// Reads the entries of a project's lock or of the global one, by folder name.
pub fn read(path: &Path) -> Result<BTreeMap<String, LockEntry>> {
    let Some(lock) = load(path)? else {
        return Ok(BTreeMap::new());
    };

    let mut entries = BTreeMap::new();
    for (name, json) in lock.skills {
        let entry = LockEntry::from_json(json).map_err(|cause| {
            let message = format!("the entry {name} of {} is damaged: {cause}", path.display());
            Error::failed(message).hint("Correct it by hand.")
        })?;
        entries.insert(folder_name(&name), entry);
    }
    Ok(entries)
}

/// The path of the project's lock and the error that keeps it from being read, if there is one.
pub fn unreadable(env: &Env) -> Option<(PathBuf, Error)> {
    let path = path(env);
    let error = read(&path).err()?;
    Some((path, error))
}

/// Reads a lock if it exists, and refuses one whose format is too new.
fn load(path: &Path) -> Result<Option<Lock>> {
    let Some(lock) = config_file::read::<Lock>(path, Dialect::Json)? else {
        return Ok(None);
    };
    store::refuse_newer(path, lock.version, known_version(path))?;
    Ok(Some(lock))
}

fn known_version(path: &Path) -> u32 {
    if path.ends_with(FILE) {
        PROJECT_VERSION
    } else {
        GLOBAL_VERSION
    }
}
