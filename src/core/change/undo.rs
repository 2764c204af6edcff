//! Taking back the last change, once the journal and the files are known to allow it.

use std::path::{Path, PathBuf};

use super::{
    apply, journal,
    journal::{ChangedPath, JournalEntry, PastChange, StoredEntry},
    leftovers,
    plan::{Change, Plan},
};
use crate::core::{
    files::Node,
    sys::{
        env::Env,
        error::{Error, Result},
        remedy::Remedy,
        stored_path::StoredPath,
    },
};

#[derive(Debug, Clone, PartialEq)]
pub struct Undo {
    pub plan: Plan,
    undone: PastChange,
    /// The folders that the change created, which go if they are empty afterwards.
    created_folders: Vec<PathBuf>,
}

/// Plans to undo the last change. It refuses if a stored copy is damaged, or if a file has changed since.
pub fn plan_undo(env: &Env) -> Result<Undo> {
    let stored = journal::last(env)?;
    let undone = stored.summary();
    let StoredEntry { folder, entry, .. } = stored;
    let copies = verified_copies(env, &folder, &entry)?;

    let mut plan = Plan::new(format!("Undo: {}", entry.title));
    let paths_with_copies = entry.paths.into_iter().zip(copies);
    for (index, (changed, mut earlier)) in paths_with_copies.enumerate().rev() {
        let now = Node::read(&changed.path)?;
        // The mode that a file has now is the user's choice, unless it is the one that the change gave it.
        let mut mode = None;
        if let Node::File(now) = &now
            && let Node::File(earlier) = &mut earlier
        {
            if changed.mode.is_some() && changed.mode == now.mode {
                mode = earlier.mode;
            } else {
                earlier.mode = now.mode;
            }
        }
        if !can_go_back(&changed, &now, &earlier) {
            return Err(changed_since(env, &folder, &entry.title, &changed.path));
        }
        plan.push(Change {
            staging: changed.staging.map(|StoredPath(path)| path),
            backup: Some(journal::backup(&folder, index)),
            quiet: changed.quiet,
            mode,
            ..Change::new(changed.path, now, earlier)
        });
    }

    let created_folders = entry
        .created_folders
        .into_iter()
        .map(|StoredPath(path)| path)
        .collect();
    Ok(Undo {
        plan,
        undone,
        created_folders,
    })
}

/// The refusal for a path that somebody has changed after the entry in `folder` was made.
fn changed_since(env: &Env, folder: &Path, title: &str, path: &Path) -> Error {
    let path = env.short(path);
    let folder = env.short(folder);
    Error::refused(format!("cannot undo \"{title}\": {path} has changed since"))
        .hint(format!("The earlier content is in {folder}."))
        .and_hint(Remedy::ForgetStep)
}

/// The refusal for an entry in `folder` whose copy, which `what` names, cannot be trusted.
fn damaged(env: &Env, folder: &Path, title: &str, what: &str) -> Error {
    let message = format!("cannot undo \"{title}\": {what} is missing or damaged");
    let folder = env.short(folder);
    Error::refused(message)
        .hint(format!("Nothing was touched. What is left is in {folder}."))
        .and_hint(Remedy::ForgetStep)
}

/// What each path held before the change. A missing copy would read as an absent path, so each copy is verified.
fn verified_copies(env: &Env, folder: &Path, entry: &JournalEntry) -> Result<Vec<Node>> {
    let mut copies = Vec::new();
    for (index, changed) in entry.paths.iter().enumerate() {
        let copy = Node::read(&journal::backup(folder, index).copy)?;
        if !is_sound_copy(changed, &copy) {
            let what = format!("the stored copy of {}", env.short(&changed.path));
            return Err(damaged(env, folder, &entry.title, &what));
        }
        copies.push(copy);
    }

    // A stored entry may lack the fingerprints of its copies, so their total size is checked too.
    let bytes: u64 = copies.iter().map(Node::size).sum();
    if bytes != entry.bytes {
        return Err(damaged(env, folder, &entry.title, "a stored copy"));
    }
    Ok(copies)
}

/// Whether a copy agrees with what the journal recorded of it.
fn is_sound_copy(changed: &ChangedPath, copy: &Node) -> bool {
    match &changed.before {
        Some(fingerprint) => copy.fingerprint() == *fingerprint,
        // Only paths that changed are recorded, so one that was deleted must have a copy.
        None => *copy != Node::Absent || changed.after != Node::Absent.fingerprint(),
    }
}

/// Whether putting the earlier version back loses nothing that the user has done since.
fn can_go_back(changed: &ChangedPath, now: &Node, earlier: &Node) -> bool {
    // A kill prevented this part of the change, or came between the two renames that stand in for a swap.
    if now == earlier || matches!((now, earlier), (Node::Absent, Node::Folder(_))) {
        return true;
    }
    if is_as_left(changed, now) {
        return true;
    }
    now.without_litter()
        .is_some_and(|clean| is_as_left(changed, &clean))
}

/// Whether a node is what the change left, with or without the litter that it had then.
fn is_as_left(changed: &ChangedPath, node: &Node) -> bool {
    let fingerprint = node.fingerprint();
    changed.after == fingerprint || changed.after_without_litter == Some(fingerprint)
}

/// Takes the change back, and drops its entry from the journal.
pub fn undo(env: &Env, undo: &Undo) -> Result<()> {
    let lock = apply::lock(env)?;
    undo.undone.ensure_still_last(env)?;

    let changes = apply::verified_changes(&undo.plan)?;
    leftovers::guard(env, &changes, &lock, || perform_or_roll_back(&changes))?;

    apply::remove_empty(&undo.created_folders);
    journal::discard(&undo.undone.folder)
}

fn perform_or_roll_back(changes: &[&Change]) -> Result<()> {
    if let Err(failure) = apply::perform(changes) {
        apply::roll_back(&changes[..=failure.index], None);
        return Err(failure.error);
    }
    Ok(())
}
