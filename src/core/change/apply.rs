//! Carrying out a plan, so that each path is either all old or all new at every moment.

use std::{
    collections::BTreeSet,
    fs,
    path::{Path, PathBuf},
};

use super::{
    journal, leftovers,
    node::Node,
    plan::{Change, Plan},
    write::{self, Backup},
};
use crate::core::{
    remedy::Remedy,
    sys::{
        env::Env,
        error::{At, Error, Result},
        store::{self, Lock},
    },
};

/// Applies a plan that was made earlier. It refuses if a file has changed in the meantime.
pub fn apply(env: &Env, plan: &Plan) -> Result<()> {
    apply_locked(env, plan, &lock(env)?)
}

/// Plans and applies under one lock, so that writers who do not wait for a person never collide.
pub fn apply_fresh(env: &Env, make: impl FnOnce() -> Result<Plan>) -> Result<Plan> {
    let lock = lock(env)?;
    let plan = make()?;
    apply_locked(env, &plan, &lock)?;
    Ok(plan)
}

/// Waits for other writers, and clears up if the last one was killed.
pub(super) fn lock(env: &Env) -> Result<Lock> {
    let lock = store::lock(env)?;
    leftovers::clear(env, &lock);
    Ok(lock)
}

fn apply_locked(env: &Env, plan: &Plan, lock: &Lock) -> Result<()> {
    let changes = verified(plan)?;
    if changes.is_empty() {
        return Ok(());
    }
    let new_folders = missing_folders(&changes);
    leftovers::guard(env, &changes, lock, || {
        // The journal comes first: after a kill, whatever was replaced can still be brought back.
        let entry = journal::record(env, &plan.title, &changes, &new_folders)?;
        let Err(failure) = perform(&changes) else {
            journal::prune(&journal::folder(env));
            return Ok(());
        };
        if roll_back(&changes[..=failure.index], |index| {
            Some(journal::backup(&entry, index))
        }) {
            remove_empty(&new_folders);
            journal::discard(&entry).ok();
            return Err(failure.error);
        }
        Err(failure.error.hint(Remedy::UndoPartialChange))
    })
}

/// The changes that do something, once each is known to start from what is on disk.
pub(super) fn verified(plan: &Plan) -> Result<Vec<&Change>> {
    let changes: Vec<_> = plan
        .changes()
        .iter()
        .filter(|change| change.before != change.after)
        .collect();
    for change in &changes {
        if Node::read(&change.path)? != change.before {
            return Err(Error::refused(format!(
                "{} changed after this was planned",
                change.path.display()
            ))
            .hint("Nothing was written. Try again."));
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
        write::put(
            &change.path,
            &change.after,
            change.staging.as_deref(),
            change.backup.as_ref(),
        )
        .at("write", &change.path)
        .map_err(|error| Failure { index, error })?;
    }
    Ok(())
}

/// Puts back what these changes replaced, wholly or in part. Says whether all of it is back.
pub(super) fn roll_back(changes: &[&Change], backup_of: impl Fn(usize) -> Option<Backup>) -> bool {
    let mut all_are_back = true;
    for (index, change) in changes.iter().enumerate().rev() {
        if Node::read(&change.path).is_ok_and(|now| now == change.before) {
            continue;
        }
        let backup = backup_of(index);
        all_are_back &= write::put(
            &change.path,
            &change.before,
            change.staging.as_deref(),
            backup.as_ref(),
        )
        .is_ok();
    }
    all_are_back
}

/// The folders that the changes will create on their way, deepest first.
fn missing_folders(changes: &[&Change]) -> Vec<PathBuf> {
    let mut missing = BTreeSet::new();
    for change in changes {
        missing.extend(
            change
                .path
                .ancestors()
                .skip(1)
                .take_while(|folder| !folder.exists()),
        );
    }
    missing.into_iter().rev().map(Path::to_owned).collect()
}

/// Removes those of the folders that hold nothing.
pub(super) fn remove_empty(folders: &[PathBuf]) {
    for folder in folders {
        fs::remove_dir(folder).ok();
    }
}
