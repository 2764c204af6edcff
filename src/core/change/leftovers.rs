//! Clearing the drafts and staging folders that a killed run left behind.
//!
//! Before it writes, a run records where it may leave some. If that record is still there later, the run was killed.

use std::{
    collections::BTreeSet,
    fs,
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize};

use super::{journal, plan::Change, write::STAGING};
use crate::core::{
    files::Node,
    sys::{
        env::Env,
        error::Result,
        file, store,
        store::{FileLock, Record},
        stored_path::StoredPath,
    },
};

/// The places that a run is writing in.
#[derive(Serialize, Deserialize)]
struct Unfinished {
    /// Folders that may directly hold a draft or a staging folder.
    folders: BTreeSet<StoredPath>,
    /// Folders that may hold a draft at any depth, if they are updated file by file.
    trees: BTreeSet<StoredPath>,
    /// The journal that may hold an unfinished entry.
    journal: StoredPath,
}

impl Unfinished {
    /// The places that these changes write in.
    fn of(env: &Env, changes: &[&Change]) -> Self {
        let mut folders = BTreeSet::new();
        let mut trees = BTreeSet::new();
        for change in changes {
            folders.insert(StoredPath::from(file::parent(&change.path)));
            if let Some(staging) = &change.staging {
                folders.insert(StoredPath::from(file::parent(staging)));
            }
            if matches!(change.before, Node::Folder(_)) && matches!(change.after, Node::Folder(_)) {
                trees.insert(StoredPath(change.path.clone()));
            }
        }
        Self {
            folders,
            trees,
            journal: StoredPath(journal::folder(env)),
        }
    }
}

impl Record for Unfinished {
    const VERSION: u32 = 1;
}

fn note_path(env: &Env) -> PathBuf {
    env.state_dir().join("unfinished.json")
}

/// Clears up after a killed run, unless another run is writing now. It costs one look at a file otherwise.
pub fn clear_leftovers(env: &Env) {
    if note_path(env).exists()
        && let Some(lock) = store::try_lock(env)
    {
        clear(env, &lock);
    }
}

/// Clears up after a killed run.
pub(super) fn clear(env: &Env, _held: &FileLock) {
    let path = note_path(env);
    let Ok(Some(unfinished)) = store::load::<Unfinished>(&path) else {
        return;
    };
    for StoredPath(folder) in &unfinished.folders {
        clear_in(folder, 1);
    }
    for StoredPath(tree) in &unfinished.trees {
        clear_in(tree, usize::MAX);
    }
    let StoredPath(journal_folder) = &unfinished.journal;
    journal::prune(journal_folder);
    fs::remove_file(path).ok();
}

/// Deletes a folder's staging folder, and its drafts down to this depth.
fn clear_in(folder: &Path, depth: usize) {
    file::remove_own_folder(&folder.join(STAGING)).ok();
    let entries = walkdir::WalkDir::new(folder)
        .follow_root_links(false)
        .max_depth(depth);
    for entry in entries.into_iter().flatten() {
        if file::name_of(entry.path()).starts_with(file::DRAFT_PREFIX) {
            fs::remove_file(entry.path()).ok();
        }
    }
}

/// Runs `write`, having noted where these changes may leave something if it is killed.
pub(super) fn guard<T>(
    env: &Env,
    changes: &[&Change],
    held: &FileLock,
    write: impl FnOnce() -> Result<T>,
) -> Result<T> {
    let unfinished = Unfinished::of(env, changes);
    // A full disk must not keep an undo from making room.
    store::save(&note_path(env), &unfinished).ok();

    let written = write();
    if written.is_ok() {
        fs::remove_file(note_path(env)).ok();
    } else {
        clear(env, held);
    }
    written
}

#[cfg(test)]
mod tests {
    #[test]
    fn what_was_stored_opens_whole() {
        crate::testing::assert_opens_whole::<super::Unfinished>("1/unfinished.json");
    }
}
