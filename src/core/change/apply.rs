//! Carrying out a plan, so that each path is either all old or all new at every moment.

use std::{
    fs::{self, Permissions},
    io,
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
};

use rustix::{
    fs::{CWD, RenameFlags, renameat_with},
    io::Errno,
};

use super::{
    journal,
    node::Node,
    plan::{Change, Plan},
};
use crate::core::sys::{
    env::Env,
    error::{At, Error, Result},
    file,
    store::{self, Lock},
};

/// Applies a plan that was made earlier. It refuses if a file has changed in the meantime.
pub fn apply(env: &Env, plan: &Plan) -> Result<()> {
    apply_locked(env, plan, &store::lock(env)?)
}

/// Plans and applies under one lock, so that writers who do not wait for a person never collide.
pub fn apply_fresh(env: &Env, make: impl FnOnce() -> Result<Plan>) -> Result<Plan> {
    let lock = store::lock(env)?;
    let plan = make()?;
    apply_locked(env, &plan, &lock)?;
    Ok(plan)
}

fn apply_locked(env: &Env, plan: &Plan, _held: &Lock) -> Result<()> {
    let changes = verified(plan)?;
    if changes.is_empty() {
        return Ok(());
    }
    let folders = missing_folders(&changes);
    // The journal comes first: after a kill, whatever was replaced can still be brought back.
    let entry = journal::record(env, &plan.title, &changes, &folders)?;
    match perform(&changes) {
        Ok(()) => {
            journal::prune(env);
            Ok(())
        }
        Err(Failure { error, rolled_back: true }) => {
            remove_empty(&folders);
            fs::remove_dir_all(entry).ok();
            Err(error)
        }
        Err(Failure { error, .. }) => {
            Err(error.hint("Part of the change was made. Once the cause is gone, `skilldeck undo` takes it back."))
        }
    }
}

/// The changes that do something, once each is known to start from what is on disk.
pub(super) fn verified(plan: &Plan) -> Result<Vec<&Change>> {
    let changes: Vec<_> = plan.changes.iter().filter(|change| change.before != change.after).collect();
    for change in &changes {
        if Node::read(&change.path)? != change.before {
            return Err(Error::refused(format!("{} changed after this was planned", change.path.display()))
                .hint("Nothing was written. Try again."));
        }
    }
    Ok(changes)
}

pub(super) struct Failure {
    pub error: Error,
    rolled_back: bool,
}

/// Makes every change, or puts back those already made.
pub(super) fn perform(changes: &[&Change]) -> Result<(), Failure> {
    for (done, change) in changes.iter().enumerate() {
        if let Err(error) = put(change, &change.after) {
            let stuck = changes[..done].iter().rev().filter(|change| put(change, &change.before).is_err()).count();
            return Err(Failure { error, rolled_back: stuck == 0 });
        }
    }
    Ok(())
}

fn put(change: &Change, node: &Node) -> Result<()> {
    let path = &change.path;
    let is_folder = path.symlink_metadata().is_ok_and(|meta| meta.is_dir());
    match (node, &change.staging) {
        (Node::File(blob), _) if !is_folder => file::write_atomically(path, &blob.bytes, blob.mode),
        (Node::Absent, _) if !is_folder => fs::remove_file(path),
        (_, Some(staging)) => {
            // A killed run may have left one behind.
            clear(staging);
            let swapped = fs::create_dir_all(staging)
                .and_then(|()| tempfile::tempdir_in(staging))
                .and_then(|own| swap_in(path, node, &own.keep()));
            clear(staging);
            swapped
        }
        (_, None) => Err(io::ErrorKind::IsADirectory.into()),
    }
    .at("write", path)
}

fn subfolders(top: &Path) -> impl Iterator<Item = walkdir::DirEntry> {
    walkdir::WalkDir::new(top).follow_root_links(false).into_iter().flatten().filter(|entry| entry.file_type().is_dir())
}

fn clear(staging: &Path) {
    subfolders(staging).for_each(|folder| drop(fs::set_permissions(folder.path(), Permissions::from_mode(0o700))));
    fs::remove_dir_all(staging).ok();
}

/// A folder that was closed to others stays closed.
fn keep_folder_modes(old: &Path, new: &Path) -> io::Result<()> {
    for folder in subfolders(new) {
        let before = old
            .join(folder.path().strip_prefix(new).unwrap_or(new))
            .symlink_metadata()
            .ok()
            .filter(fs::Metadata::is_dir);
        before.map_or(Ok(()), |before| {
            fs::set_permissions(folder.path(), Permissions::from_mode(before.permissions().mode() | 0o700))
        })?;
    }
    Ok(())
}

fn swap_in(path: &Path, node: &Node, staging: &Path) -> io::Result<()> {
    let (new, old) = (staging.join("new"), staging.join("old"));
    fs::create_dir_all(file::parent(path))?;
    node.create(&new)?;
    keep_folder_modes(path, &new)?;
    if *node == Node::Absent {
        return fs::rename(path, old);
    }
    match renameat_with(CWD, &new, CWD, path, RenameFlags::EXCHANGE) {
        Err(Errno::NOENT) => fs::rename(new, path),
        // NFS and WSL's Windows drives cannot exchange. The journal covers the moment between these two renames.
        Err(Errno::INVAL | Errno::NOSYS | Errno::NOTSUP) => {
            let moved = fs::rename(path, &old);
            fs::rename(new, path).inspect_err(|_| drop(moved.and_then(|()| fs::rename(old, path))))
        }
        exchanged => Ok(exchanged?),
    }
}

/// The folders that the changes will create on their way, deepest first.
fn missing_folders(changes: &[&Change]) -> Vec<PathBuf> {
    let missing =
        changes.iter().flat_map(|change| change.path.ancestors().skip(1).take_while(|folder| !folder.exists()));
    missing.collect::<std::collections::BTreeSet<_>>().into_iter().rev().map(Path::to_owned).collect()
}

pub(super) fn remove_empty(folders: &[PathBuf]) {
    for folder in folders {
        fs::remove_dir(folder).ok();
    }
}
