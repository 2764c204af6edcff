//! The changes to locks that one operation makes, gathered so that each lock is rewritten once.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use foldhash::{HashMap, HashSet};
use serde_json::Map;

use super::{FILE, Lock, LockEntry, global_path, known_version, load};
use crate::core::{
    change::Plan,
    skill::naming::folder_name,
    source::package::Package,
    sys::{
        config_file,
        config_file::Dialect,
        env::Env,
        error::{Error, Result},
        store, text,
    },
};

/// A change to one skill's entry in a project's lock.
struct EntryEdit {
    name: String,
    /// The new entry, or `None` to take the skill out.
    entry: Option<LockEntry>,
}

#[derive(Default)]
pub struct LockEdits {
    /// The edits to each project's lock, by the project's folder.
    projects: BTreeMap<PathBuf, Vec<EntryEdit>>,
    /// The skills to take out of the global lock, from which `npx skills update` would bring them
    /// back.
    removed_globally: HashSet<String>,
    added_globally: Vec<EntryEdit>,
}

impl LockEdits {
    /// Makes a project's lock name this version of a skill.
    pub fn set(&mut self, project: &Path, name: &str, package: &Package) {
        self.push(project, name, Some(LockEntry::of(package, project)));
    }

    pub fn set_entry(&mut self, project: &Path, name: &str, entry: LockEntry) {
        self.push(project, name, Some(entry));
    }

    pub fn set_globally(&mut self, name: &str, entry: LockEntry) {
        self.added_globally.push(EntryEdit {
            name: name.to_owned(),
            entry: Some(entry),
        });
    }

    pub fn remove(&mut self, project: &Path, name: &str) {
        self.push(project, name, None);
    }

    pub fn remove_globally(&mut self, name: &str) {
        self.removed_globally.insert(name.to_owned());
    }

    pub fn add_to(self, plan: &mut Plan, env: &Env) -> Result<()> {
        for (project, edits) in self.projects {
            let path = project.join(FILE);
            plan.edit(&path, |old| edit_lock(&path, old, edits))?;
        }
        if !self.added_globally.is_empty() {
            let path = global_path(env);
            plan.edit(&path, |old| edit_lock(&path, old, self.added_globally))?;
        }
        if !self.removed_globally.is_empty() {
            plan_global_removals(plan, env, &self.removed_globally)?;
        }
        Ok(())
    }

    fn push(&mut self, project: &Path, name: &str, entry: Option<LockEntry>) {
        let edits = self.projects.entry(project.to_owned()).or_default();
        edits.push(EntryEdit {
            name: name.to_owned(),
            entry,
        });
    }
}

/// Plans taking skills out of the global lock. A lock that cannot be read is left as it is.
fn plan_global_removals(plan: &mut Plan, env: &Env, names: &HashSet<String>) -> Result<()> {
    let path = global_path(env);
    let Ok(Some(lock)) = load(&path) else {
        return Ok(());
    };

    if !lock
        .skills
        .keys()
        .any(|key| names.contains(&folder_name(key)))
    {
        return Ok(());
    }

    plan.edit(&path, |old| {
        config_file::edit_json(&path, old, Dialect::Json, |root| {
            let skills = root.get("skills")?;
            let mut removed = Vec::new();
            for property in skills.object_value()?.properties() {
                if names.contains(&folder_name(&property.decoded_name()?)) {
                    removed.push(property.into());
                }
            }
            config_file::edit_members(&skills, &removed, &[])
        })
    })
}

/// The bytes of a lock after these edits. They stay as they are if no entry changes.
fn edit_lock(path: &Path, old: &[u8], edits: Vec<EntryEdit>) -> Result<Vec<u8>> {
    let empty = Lock {
        version: known_version(path),
        skills: BTreeMap::new(),
        other_fields: Map::new(),
    };
    let mut lock = config_file::parse(path, old, Dialect::Json)?.unwrap_or(empty);
    store::refuse_newer(path, lock.version, known_version(path))?;

    // An entry keeps the spelling of its key. Of several keys for one folder, the first counts.
    let old_skills = lock.skills.clone();
    let mut keys_by_folder: HashMap<String, &String> = HashMap::default();
    for key in old_skills.keys() {
        keys_by_folder.entry(folder_name(key)).or_insert(key);
    }

    for EntryEdit { name, entry } in edits {
        let key = match keys_by_folder.get(&folder_name(&name)) {
            Some(&known_key) => known_key.clone(),
            None => name,
        };
        if let Some(entry) = entry {
            let json = if path.ends_with(FILE) {
                serde_json::to_value(entry)
            } else {
                entry.to_global_json()
            };
            lock.skills
                .insert(key, json.map_err(|cause| unwritable(path, cause))?);
        } else {
            lock.skills.remove(&key);
        }
    }
    if lock.skills == old_skills {
        return Ok(old.to_vec());
    }

    let json = serde_json::to_string_pretty(&lock).map_err(|cause| unwritable(path, cause))?;
    Ok(text::encode_with_line_ends_of(old, &format!("{json}\n")))
}

fn unwritable(path: &Path, cause: serde_json::Error) -> Error {
    Error::failed(format!("cannot write {}: {cause}", path.display()))
}
