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
    plan::Change,
    write::{self, Backup},
};
use crate::core::sys::{
    env::Env,
    error::{At, Error, Result},
    file,
    store::{self, Record},
    stored_path::{self, StoredPath},
};

/// The most entries that are kept.
const KEPT_ENTRIES: usize = 100;
/// The most bytes of copies that are kept, unless the newest entry alone has more.
const KEPT_BYTES: u64 = 512 << 20;
const ENTRY_FILE: &str = "entry.json";

/// One applied plan.
#[derive(Serialize, Deserialize)]
pub(super) struct Entry {
    /// The title of the plan.
    pub title: String,
    /// When the plan was applied.
    at: Timestamp,
    /// The size of all its copies.
    pub bytes: u64,
    /// What it did at each path, in order.
    #[serde(rename = "steps")]
    pub paths: Vec<ChangedPath>,
    /// The folders that it created on its way, deepest first.
    pub created_folders: Vec<StoredPath>,
}

impl Record for Entry {
    const VERSION: u32 = 1;
}

/// What an applied plan did at one path.
#[derive(Serialize, Deserialize)]
pub(super) struct ChangedPath {
    #[serde(with = "stored_path")]
    pub path: PathBuf,
    /// The fingerprint of the copy. The first release wrote none.
    pub before: Option<String>,
    /// The fingerprint of what the change left there.
    pub after: String,
    /// That fingerprint without the files that running a skill leaves, where there were some.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub after_without_litter: Option<String>,
    /// Where a folder is best prepared before it is swapped back in.
    pub staging: Option<StoredPath>,
    /// Whether this was our own bookkeeping, which no preview shows.
    pub quiet: bool,
}

impl From<&Change> for ChangedPath {
    fn from(change: &Change) -> Self {
        Self {
            path: change.path.clone(),
            before: Some(change.before.fingerprint()),
            after: change.after.fingerprint(),
            after_without_litter: change
                .after
                .without_litter()
                .map(|clean| clean.fingerprint()),
            staging: change.staging.clone().map(StoredPath),
            quiet: change.quiet,
        }
    }
}

/// The folder that holds this project's entries.
pub(super) fn folder(env: &Env) -> PathBuf {
    env.project_state_dir().join("journal")
}

/// Where an entry keeps what its change with this index replaced.
pub(super) fn backup(entry: &Path, index: usize) -> Backup {
    Backup {
        copy: entry.join(index.to_string()),
        links: entry.join(format!("{index}.links")),
    }
}

/// The folders of the entries in a journal, the newest first.
fn newest_first(journal: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    file::children(journal)
        .into_iter()
        .rev()
        .filter(|entry| number_of(entry).is_some())
}

fn number_of(entry: &Path) -> Option<u64> {
    file::name_of(entry).parse().ok()
}

/// An entry, and the folder that holds it.
pub(super) struct StoredEntry {
    pub folder: PathBuf,
    pub entry: Entry,
}

impl StoredEntry {
    pub fn identity(&self) -> LastChange {
        LastChange {
            title: self.entry.title.clone(),
            folder: self.folder.clone(),
            at: self.entry.at,
        }
    }
}

/// The newest entry. It refuses where there is none.
pub(super) fn last(env: &Env) -> Result<StoredEntry> {
    for folder in newest_first(&folder(env)) {
        if let Some(entry) = store::load(&folder.join(ENTRY_FILE))? {
            return Ok(StoredEntry { folder, entry });
        }
    }
    Err(Error::refused("there is nothing to undo")
        .hint("Only changes that skilldeck made from this project can be undone."))
}

/// The folder for a new entry, numbered one above the newest.
fn next_entry_folder(journal: &Path) -> PathBuf {
    let newest = newest_first(journal).next();
    let number = newest.as_deref().and_then(number_of).unwrap_or(0) + 1;
    journal.join(format!("{number:08}"))
}

/// Writes an entry for changes that are about to be made, and gives its folder.
pub(super) fn record(
    env: &Env,
    title: &str,
    changes: &[&Change],
    created_folders: &[PathBuf],
) -> Result<PathBuf> {
    let folder = next_entry_folder(&folder(env));
    store::create_private(&folder)?;
    for (index, change) in changes.iter().enumerate() {
        let backup = backup(&folder, index);
        write::back_up(&change.path, &change.before, &change.after, &backup)
            .at("keep a copy for undo in", &folder)?;
    }

    let entry = Entry {
        title: title.to_owned(),
        at: Timestamp::now(),
        bytes: changes.iter().map(|change| change.before.size()).sum(),
        paths: changes
            .iter()
            .map(|change| ChangedPath::from(*change))
            .collect(),
        created_folders: created_folders.iter().cloned().map(StoredPath).collect(),
    };
    store::save(&folder.join(ENTRY_FILE), &entry)?;
    Ok(folder)
}

/// Drops unfinished entries, and the oldest past the bounds. The newest stays, and so does any that we cannot read.
pub(super) fn prune(journal: &Path) {
    let mut kept_entries = 0;
    let mut kept_bytes = 0;
    for folder in newest_first(journal) {
        let is_kept = match store::load::<Entry>(&folder.join(ENTRY_FILE)) {
            Ok(Some(entry)) => {
                kept_entries += 1;
                kept_bytes += entry.bytes;
                let is_newest = kept_entries == 1;
                let is_within_bounds = kept_entries <= KEPT_ENTRIES && kept_bytes <= KEPT_BYTES;
                is_newest || is_within_bounds
            }
            Ok(None) => false,
            Err(_) => true,
        };
        if !is_kept {
            discard(&folder).ok();
        }
    }
}

/// Deletes an entry.
pub(super) fn discard(entry: &Path) -> Result<()> {
    // The record goes first, so that a kill leaves an unfinished entry and not one that lacks its copies.
    fs::remove_file(entry.join(ENTRY_FILE)).ok();
    file::remove_own_folder(entry).at("remove", entry)
}

/// The newest change in the journal, as the user has been told of it.
#[derive(Debug, Clone, PartialEq)]
pub struct LastChange {
    /// The title of its plan.
    pub title: String,
    pub(super) folder: PathBuf,
    /// When it was applied. An undone change's folder is used again, so that alone does not identify it.
    at: Timestamp,
}

impl LastChange {
    /// Looks it up. This refuses where there is none.
    pub fn find(env: &Env) -> Result<Self> {
        Ok(last(env)?.identity())
    }

    /// Drops it from the journal without touching any file.
    pub fn forget(&self, env: &Env) -> Result<()> {
        let _lock = store::lock(env)?;
        self.ensure_still_last(env)?;
        discard(&self.folder)
    }

    /// Refuses where another run has changed the journal since. The caller holds the lock.
    pub(super) fn ensure_still_last(&self, env: &Env) -> Result<()> {
        if Self::find(env)? != *self {
            return Err(Error::refused("another change was made in the meantime")
                .hint("Nothing was undone. Try again."));
        }
        Ok(())
    }
}

/// Empties this project's journal.
pub fn forget_all(env: &Env) -> Result<()> {
    for entry in newest_first(&folder(env)) {
        discard(&entry)?;
    }
    Ok(())
}
