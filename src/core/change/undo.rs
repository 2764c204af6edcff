//! Taking back the last change, once the journal and the files are known to allow it.

use std::path::{Path, PathBuf};

use super::{
    apply,
    journal::{self, ChangedPath, Entry},
    leftovers,
    node::Node,
    plan::{Change, Plan},
};
use crate::core::{
    remedy::Remedy,
    sys::{
        env::Env,
        error::{Error, Result},
    },
};

/// The way back from the last change.
#[derive(Debug, Clone, PartialEq)]
pub struct Undo {
    /// What it will write.
    pub plan: Plan,
    entry: PathBuf,
    created_folders: Vec<PathBuf>,
}

/// Plans the way back. It refuses if a stored copy is damaged, or if a file has changed since.
pub fn plan_undo(env: &Env) -> Result<Undo> {
    let (folder, entry) = journal::last(env)?;
    let copies = verified_copies(env, &folder, &entry)?;

    let mut plan = Plan::new(format!("Undo: {}", entry.title));
    for (index, (changed, mut earlier)) in entry.paths.into_iter().zip(copies).enumerate().rev() {
        let now = Node::read(&changed.path)?;
        // No plan changes the mode of a single file, so the one that it has now is the user's choice.
        if let (Node::File(now), Node::File(earlier)) = (&now, &mut earlier) {
            earlier.mode = now.mode;
        }
        if !can_go_back(&changed, &now, &earlier) {
            let message = format!(
                "cannot undo \"{}\": {} has changed since",
                entry.title,
                env.short(&changed.path)
            );
            return Err(Error::refused(message)
                .hint(format!("The earlier content is in {}.", env.short(&folder)))
                .and_hint(Remedy::ForgetStep));
        }
        plan.push(Change {
            path: changed.path,
            before: now,
            after: earlier,
            staging: changed.staging.map(|staging| staging.0),
            backup: Some(journal::backup(&folder, index)),
            quiet: changed.quiet,
        });
    }
    let created_folders = entry
        .created_folders
        .into_iter()
        .map(|folder| folder.0)
        .collect();
    Ok(Undo {
        plan,
        entry: folder,
        created_folders,
    })
}

/// What each path held before the change. A missing copy reads as "nothing was there", so none is taken on trust.
fn verified_copies(env: &Env, folder: &Path, entry: &Entry) -> Result<Vec<Node>> {
    let damaged = |what: String| {
        Error::refused(format!(
            "cannot undo \"{}\": {what} is missing or damaged",
            entry.title
        ))
        .hint(format!(
            "Nothing was touched. What is left is in {}.",
            env.short(folder)
        ))
        .and_hint(Remedy::ForgetStep)
    };
    let mut copies = Vec::new();
    for (index, changed) in entry.paths.iter().enumerate() {
        let copy = Node::read(&journal::backup(folder, index).copy)?;
        let is_sound = match &changed.before {
            Some(fingerprint) => copy.fingerprint() == *fingerprint,
            // Only paths that changed are recorded, so one that was deleted must have a copy.
            None => copy != Node::Absent || changed.after != Node::Absent.fingerprint(),
        };
        if !is_sound {
            return Err(damaged(format!(
                "the stored copy of {}",
                env.short(&changed.path)
            )));
        }
        copies.push(copy);
    }
    // For the first release's entries, which have no fingerprints of their copies, the size has to tell.
    if copies.iter().map(Node::size).sum::<u64>() != entry.bytes {
        return Err(damaged("a stored copy".into()));
    }
    Ok(copies)
}

/// Whether putting the earlier version back loses nothing that the user has done since.
fn can_go_back(changed: &ChangedPath, now: &Node, earlier: &Node) -> bool {
    // A kill prevented this part of the change, or came between the two renames that stand in for a swap.
    if now == earlier || matches!((now, earlier), (Node::Absent, Node::Folder(_))) {
        return true;
    }
    let expected = changed
        .after_without_litter
        .as_ref()
        .unwrap_or(&changed.after);
    let matches = |node: &Node| {
        let fingerprint = node.fingerprint();
        fingerprint == changed.after || fingerprint == *expected
    };
    matches(now) || now.without_litter().is_some_and(|clean| matches(&clean))
}

/// Takes the change back, and drops its entry from the journal.
pub fn undo(env: &Env, undo: &Undo) -> Result<()> {
    let lock = apply::lock(env)?;
    if journal::last(env)?.0 != undo.entry {
        return Err(Error::refused("another change was made in the meantime")
            .hint("Nothing was undone. Try again."));
    }
    let changes = apply::verified(&undo.plan)?;
    leftovers::guard(env, &changes, &lock, || {
        apply::perform(&changes).map_err(|failure| {
            apply::roll_back(&changes[..=failure.index], |_| None);
            failure.error
        })
    })?;
    apply::remove_empty(&undo.created_folders);
    journal::discard(&undo.entry)
}
