//! Carrying out a plan, so that each path is either all old or all new at every moment.

use std::{
    collections::BTreeSet,
    fs, io,
    path::{Path, PathBuf},
};

use super::{
    journal, leftovers, links,
    plan::{Change, Plan},
    write,
};
use crate::core::{
    files::{Blob, Node},
    sys::{
        attributes,
        env::Env,
        error::{Error, Result},
        file,
        remedy::Remedy,
        store,
        store::FileLock,
    },
};

/// Applies a plan that was made earlier. It refuses if a file has changed in the meantime.
pub fn apply(env: &Env, plan: &Plan) -> Result<()> {
    let lock = lock(env)?;
    apply_locked(env, plan, &lock)
}

/// Plans and applies under one lock, so that writers that ask for no confirmation never conflict.
pub fn apply_fresh(env: &Env, make: impl FnOnce() -> Result<Plan>) -> Result<Plan> {
    let lock = lock(env)?;
    let plan = make()?;
    apply_locked(env, &plan, &lock)?;
    Ok(plan)
}

/// Waits for other writers, and clears up if the last one was killed.
pub(super) fn lock(env: &Env) -> Result<FileLock> {
    let lock = store::lock(env)?;
    leftovers::clear(env, &lock);
    Ok(lock)
}

fn apply_locked(env: &Env, plan: &Plan, lock: &FileLock) -> Result<()> {
    let changes = verified_changes(plan)?;
    if changes.is_empty() {
        return Ok(());
    }
    links::ensure_agreed(env, plan, lock)?;
    // Receipts hold copies of skills, with whatever is private in them.
    if changes
        .iter()
        .any(|change| change.path.starts_with(file::resolve(&env.data_dir())))
    {
        store::close_to_others(&env.data_dir())?;
    }

    let new_folders = missing_folders(&changes);
    leftovers::guard(env, &changes, lock, || {
        record_and_perform(env, &plan.title, &changes, &new_folders)
    })
}

/// Journals the changes and makes them. If one fails, those before it are rolled back.
fn record_and_perform(
    env: &Env,
    title: &str,
    changes: &[&Change],
    new_folders: &[PathBuf],
) -> Result<()> {
    // The journal comes first: after a kill, whatever was replaced can still be brought back.
    let entry = journal::record(env, title, changes, new_folders)?;
    let Err(failure) = perform(changes) else {
        journal::prune(&journal::folder(env));
        return Ok(());
    };

    let all_are_back = roll_back(&changes[..=failure.index], Some(&entry));
    if !all_are_back {
        return Err(failure.error.hint(Remedy::UndoPartialChange));
    }
    remove_empty(new_folders);
    journal::discard(&entry).ok();
    Err(failure.error)
}

/// The changes that have an effect, after checking that each path is still as it was planned.
pub(super) fn verified_changes(plan: &Plan) -> Result<Vec<&Change>> {
    let changes: Vec<_> = plan
        .changes()
        .iter()
        .filter(|change| change.does_something())
        .collect();
    for change in &changes {
        let expected = if change.is_made {
            &change.after
        } else {
            &change.before
        };
        if Node::read(&change.path)? != *expected {
            let message = format!("{} changed after this was planned", change.path.display());
            return Err(Error::refused(message).hint("Nothing was written. Try again."));
        }
    }
    Ok(changes)
}

/// The change that could not be made, and why.
pub(super) struct Failure {
    pub index: usize,
    pub error: Error,
}

/// Makes the changes in order, up to the first that fails.
pub(super) fn perform(changes: &[&Change]) -> Result<(), Failure> {
    for (index, change) in changes.iter().enumerate() {
        if let Err(cause) = make(change) {
            let error = Error::io("write", &change.path, cause);
            return Err(Failure { index, error });
        }
    }
    Ok(())
}

fn make(change: &Change) -> io::Result<()> {
    let path = &change.path;
    let staging = change.staging.as_deref();
    let backup = change.backup.as_ref();
    let (Some(mode), Node::File(blob)) = (change.mode, &change.after) else {
        return write::put(path, &change.after, staging, backup);
    };

    // The mode is narrowed first, so that neither the old nor the new content is ever readable by too many.
    if let Ok(meta) = path.metadata() {
        attributes::set_mode(path, attributes::mode_of(&meta) & mode)?;
    }
    let with_mode = Node::File(Blob {
        mode: Some(mode),
        ..blob.clone()
    });
    write::put(path, &with_mode, staging, backup)?;
    if change.before != Node::Absent {
        attributes::set_mode(path, mode)?;
    }
    Ok(())
}

/// Puts back what these changes replaced, wholly or in part. Says whether all of it is back.
/// `entry` is the folder in which the journal has copies of it, if it has any.
pub(super) fn roll_back(changes: &[&Change], entry: Option<&Path>) -> bool {
    let mut all_are_back = true;
    for (index, change) in changes.iter().enumerate().rev() {
        if change.is_made || Node::read(&change.path).is_ok_and(|now| now == change.before) {
            continue;
        }
        let staging = change.staging.as_deref();
        let backup = entry.map(|entry| journal::backup(entry, index));
        if write::put(&change.path, &change.before, staging, backup.as_ref()).is_err() {
            all_are_back = false;
        }
    }
    all_are_back
}

/// The folders that the changes will create on their way, deepest first.
fn missing_folders(changes: &[&Change]) -> Vec<PathBuf> {
    let mut missing = BTreeSet::new();
    for change in changes {
        let folders_above = change.path.ancestors().skip(1);
        missing.extend(folders_above.take_while(|folder| !folder.exists()));
    }
    missing.into_iter().rev().map(Path::to_owned).collect()
}

pub(super) fn remove_empty(folders: &[PathBuf]) {
    for folder in folders {
        fs::remove_dir(folder).ok();
    }
}
