//! What each change replaced, kept for `undo`.
//!
//! An entry is a numbered folder with `entry.json` and a copy of each replaced path. A folder without
//! `entry.json` is from a run that was killed before it changed anything.

use std::{
    fs,
    path::{Path, PathBuf},
};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{
    apply,
    node::Node,
    plan::{Change, Plan},
};
use crate::core::sys::{
    env::Env,
    error::{At, Error, Result},
    file,
    store::{self, Record},
};

const KEPT_ENTRIES: usize = 100;
const KEPT_BYTES: u64 = 512 << 20;
const ENTRY_FILE: &str = "entry.json";

#[derive(Serialize, Deserialize)]
struct Entry {
    title: String,
    at: Timestamp,
    bytes: u64,
    steps: Vec<Step>,
    created_folders: Vec<PathBuf>,
}

impl Record for Entry {
    const VERSION: u32 = 1;
}

#[derive(Serialize, Deserialize)]
struct Step {
    path: PathBuf,
    /// The fingerprint of what the change left there.
    after: String,
    staging: Option<PathBuf>,
    quiet: bool,
}

/// The way back from the last change.
#[derive(Debug, Clone, PartialEq)]
pub struct Undo {
    pub plan: Plan,
    entry: PathBuf,
    created_folders: Vec<PathBuf>,
}

fn folder(env: &Env) -> PathBuf {
    env.project_state_dir().join("journal")
}

fn newest_first(env: &Env) -> impl Iterator<Item = PathBuf> {
    file::children(&folder(env)).into_iter().rev().filter(|entry| number_of(entry).is_some())
}

fn number_of(entry: &Path) -> Option<u64> {
    file::name_of(entry).parse().ok()
}

fn last(env: &Env) -> Result<(PathBuf, Entry)> {
    for folder in newest_first(env) {
        if let Some(entry) = store::load(&folder.join(ENTRY_FILE))? {
            return Ok((folder, entry));
        }
    }
    Err(Error::refused("there is nothing to undo")
        .hint("Only changes that skilldeck made from this project can be undone."))
}

pub(super) fn record(env: &Env, title: &str, changes: &[&Change], created_folders: &[PathBuf]) -> Result<PathBuf> {
    let number = newest_first(env).next().and_then(|newest| number_of(&newest)).unwrap_or(0) + 1;
    let folder = folder(env).join(format!("{number:08}"));
    let step = |change: &&Change| Step {
        path: change.path.clone(),
        after: change.after.fingerprint(),
        staging: change.staging.clone(),
        quiet: change.quiet,
    };
    let entry = Entry {
        title: title.to_owned(),
        at: Timestamp::now(),
        bytes: changes.iter().map(|change| change.before.size()).sum(),
        steps: changes.iter().map(step).collect(),
        created_folders: created_folders.to_vec(),
    };
    let write = || {
        store::create_private(&folder)?;
        for (index, change) in changes.iter().enumerate() {
            change.before.create(&folder.join(index.to_string())).at("keep a copy for undo in", &folder)?;
        }
        store::save(&folder.join(ENTRY_FILE), &entry)
    };
    write().inspect_err(|_| drop(fs::remove_dir_all(&folder)))?;
    Ok(folder)
}

/// Drops the oldest entries past the bounds. The newest always stays, and so does any that we cannot read.
pub(super) fn prune(env: &Env) {
    let mut bytes = 0;
    for (age, folder) in newest_first(env).enumerate() {
        let Ok(entry) = store::load::<Entry>(&folder.join(ENTRY_FILE)) else { continue };
        bytes += entry.as_ref().map_or(0, |entry| entry.bytes);
        if entry.is_none() || age >= KEPT_ENTRIES || (age > 0 && bytes > KEPT_BYTES) {
            discard(&folder).ok();
        }
    }
}

fn discard(entry: &Path) -> Result<()> {
    // The record goes first: without its copies, it would claim that the files never existed.
    fs::remove_file(entry.join(ENTRY_FILE)).ok();
    fs::remove_dir_all(entry).at("remove", entry)
}

pub fn plan_undo(env: &Env) -> Result<Undo> {
    let (folder, entry) = last(env)?;
    let mut plan = Plan::new(format!("Undo: {}", entry.title));
    for (index, step) in entry.steps.into_iter().enumerate().rev() {
        let (now, earlier) = (Node::read(&step.path)?, Node::read(&folder.join(index.to_string()))?);
        // A step that a kill prevented is already as it was.
        if now.fingerprint() != step.after && now != earlier {
            return Err(Error::refused(format!(
                "cannot undo \"{}\": {} has changed since",
                entry.title,
                env.short(&step.path)
            ))
            .hint(format!(
                "The earlier content is in {}. `skilldeck undo --forget` drops this step, to reach those before it.",
                env.short(&folder)
            )));
        }
        plan.changes.push(Change {
            path: step.path,
            before: now,
            after: earlier,
            staging: step.staging,
            quiet: step.quiet,
        });
    }
    Ok(Undo { plan, entry: folder, created_folders: entry.created_folders })
}

pub fn undo(env: &Env, undo: &Undo) -> Result<()> {
    let _lock = store::lock(env)?;
    if last(env)?.0 != undo.entry {
        return Err(Error::refused("another change was made in the meantime").hint("Nothing was undone. Try again."));
    }
    apply::perform(&apply::verified(&undo.plan)?).map_err(|failure| failure.error)?;
    apply::remove_empty(&undo.created_folders);
    discard(&undo.entry)
}

/// Drops the last entry without touching any file, once `agreed` has seen its title.
pub fn forget_last(env: &Env, agreed: impl FnOnce(&str) -> Result<bool>) -> Result<String> {
    let (folder, entry) = last(env)?;
    if agreed(&entry.title)? {
        let _lock = store::lock(env)?;
        discard(&folder)?;
    }
    Ok(entry.title)
}

/// Empties this project's journal.
pub fn forget_all(env: &Env) -> Result<()> {
    newest_first(env).try_for_each(|entry| discard(&entry))
}
