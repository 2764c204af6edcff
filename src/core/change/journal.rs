//! What each change replaced, kept for `undo`.
//!
//! An entry is a numbered folder with `entry.json` and a copy of each replaced path. A folder without
//! `entry.json` is from a run that was killed before it changed anything.

use std::{
    collections::{BTreeSet, VecDeque},
    fs,
    path::{Path, PathBuf},
};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{plan::Change, write, write::Backup};
use crate::core::sys::{
    env::Env,
    error::{At, Error, Result},
    file, hash, store,
    store::Record,
    stored_path,
    stored_path::StoredPath,
};

/// The most entries that are kept.
const KEPT_ENTRIES: usize = 100;
/// The most bytes of copies that are kept, unless the newest entry alone has more.
const KEPT_BYTES: u64 = 512 << 20;
const JOURNAL: &str = "journal";
const ENTRY_FILE: &str = "entry.json";

/// One applied plan.
#[derive(Serialize, Deserialize)]
pub(super) struct JournalEntry {
    pub title: String,
    at: Timestamp,
    /// The size of all its copies.
    pub bytes: u64,
    /// What it did at each path, in order.
    #[serde(rename = "steps")]
    pub paths: Vec<ChangedPath>,
    /// The folders that it created on its way, deepest first.
    pub created_folders: Vec<StoredPath>,
}

impl Record for JournalEntry {
    const VERSION: u32 = 1;
}

/// What an applied plan did at one path.
#[derive(Serialize, Deserialize)]
pub(super) struct ChangedPath {
    #[serde(with = "stored_path")]
    pub path: PathBuf,
    /// The fingerprint of the copy. A stored record may lack this.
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
    /// The mode that the change gave the file, if it gave one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub mode: Option<u32>,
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
            mode: change.mode,
        }
    }
}

/// The folder that holds this project's entries.
pub(super) fn folder(env: &Env) -> PathBuf {
    env.project_state_dir().join(JOURNAL)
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
    pub entry: JournalEntry,
    reach: ChangeScope,
}

impl StoredEntry {
    pub fn summary(&self) -> PastChange {
        let shown = self.entry.paths.iter().filter(|changed| !changed.quiet);
        PastChange {
            title: self.entry.title.clone(),
            at: self.entry.at,
            reach: self.reach,
            paths: shown.map(|changed| changed.path.clone()).collect(),
            folder: self.folder.clone(),
        }
    }
}

/// Whose files a change has touched.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum ChangeScope {
    /// Only those of the project in which it was made. It can be undone from there.
    Project,
    /// Some of the user's own. It can be undone from any project.
    User,
}

impl ChangeScope {
    /// The scope of an entry in the state folder `state`, which is named by a hash of its project's path.
    fn of(env: &Env, entry: &JournalEntry, state: &Path) -> Self {
        let is_project = |folder: &Path| {
            hash::of_path(folder) == file::name_of(state) && !env.home().starts_with(folder)
        };
        let mut shown = entry.paths.iter().filter(|changed| !changed.quiet);
        if shown.all(|changed| changed.path.ancestors().any(is_project)) {
            Self::Project
        } else {
            Self::User
        }
    }
}

/// The entries that can be undone from this project, the newest first.
fn undoable(env: &Env) -> Result<Vec<StoredEntry>> {
    let own_states = env.project_state_dirs();
    let mut journals = Vec::new();
    for state in file::children(&env.all_projects_state_dir()) {
        let is_own = own_states.contains(&state);
        let mut entries = VecDeque::new();
        for folder in newest_first(&state.join(JOURNAL)) {
            let entry = match store::load::<JournalEntry>(&folder.join(ENTRY_FILE)) {
                Ok(Some(entry)) => entry,
                Err(error) if is_own && entries.is_empty() => return Err(error),
                // Entries older than an unreadable one may depend on it, so they are left out too.
                Err(_) => break,
                Ok(None) => continue,
            };
            let reach = ChangeScope::of(env, &entry, &state);
            if is_own || reach == ChangeScope::User {
                entries.push_back(StoredEntry {
                    folder,
                    entry,
                    reach,
                });
            }
        }
        journals.push(entries);
    }

    // Each journal keeps its own order, even where the clock was set back.
    let time_of_first =
        |entries: &VecDeque<StoredEntry>| entries.front().map(|stored| stored.entry.at);
    let mut all = Vec::new();
    while let Some(newest) = journals
        .iter_mut()
        .max_by_key(|entries| time_of_first(entries))
        && let Some(stored) = newest.pop_front()
    {
        all.push(stored);
    }
    Ok(all)
}

/// The newest entry that can be undone from this project. It refuses where there is none.
pub(super) fn last(env: &Env) -> Result<StoredEntry> {
    undoable(env)?.into_iter().next().ok_or_else(|| {
        Error::refused("there is nothing to undo")
            .hint("A change to another project can be undone from there.")
    })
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

    let entry = JournalEntry {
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
        let is_kept = match store::load::<JournalEntry>(&folder.join(ENTRY_FILE)) {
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

pub(super) fn discard(entry: &Path) -> Result<()> {
    // The record goes first, so that a kill leaves an unfinished entry and not one that lacks its copies.
    fs::remove_file(entry.join(ENTRY_FILE)).ok();
    file::remove_own_folder(entry).at("remove", entry)
}

/// A change in the journal, as the user is told of it.
#[derive(Debug, Clone, PartialEq)]
pub struct PastChange {
    pub title: String,
    pub at: Timestamp,
    pub reach: ChangeScope,
    /// What it has written or deleted.
    pub paths: Vec<PathBuf>,
    pub(super) folder: PathBuf,
}

impl PastChange {
    /// Those that can be undone from this project, in the order in which they would be.
    pub fn all(env: &Env) -> Result<Vec<Self>> {
        Ok(undoable(env)?.iter().map(StoredEntry::summary).collect())
    }

    /// The change that `undo` would take back. This refuses where there is none.
    pub fn last(env: &Env) -> Result<Self> {
        Ok(last(env)?.summary())
    }

    /// Drops it from the journal without touching any file.
    pub fn forget(&self, env: &Env) -> Result<()> {
        let _lock = store::lock(env)?;
        self.ensure_still_last(env)?;
        discard(&self.folder)
    }

    /// Refuses where another run has changed the journal since. The caller holds the lock.
    pub(super) fn ensure_still_last(&self, env: &Env) -> Result<()> {
        if Self::last(env)? != *self {
            return Err(Error::refused("another change was made in the meantime")
                .hint("Nothing was undone. Try again."));
        }
        Ok(())
    }
}

/// Every path that a change in any project's journal has touched.
pub fn changed_paths(env: &Env) -> BTreeSet<PathBuf> {
    let mut paths = BTreeSet::new();
    for state in file::children(&env.all_projects_state_dir()) {
        for folder in newest_first(&state.join(JOURNAL)) {
            if let Ok(Some(entry)) = store::load::<JournalEntry>(&folder.join(ENTRY_FILE)) {
                paths.extend(entry.paths.into_iter().map(|changed| changed.path));
            }
        }
    }
    paths
}

/// Empties this project's journal.
pub fn forget_all(env: &Env) -> Result<()> {
    for entry in newest_first(&folder(env)) {
        discard(&entry)?;
    }
    Ok(())
}
