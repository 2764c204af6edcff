//! The base of a merge: the version of a skill that the user's edits started from.
//!
//! A receipt knows what skilldeck installed on this machine, and a lock knows what was installed last by anyone.
//! They differ once a teammate's update has come in by git. The receipt's base would then make the teammate's
//! changes look like the user's, and a later version that takes one of them back would be ignored.

use std::path::Path;

use crate::core::{
    change::{Blob, Leaf, Tree},
    install::{
        fetch::Fetched,
        lock,
        package::Package,
        provenance::{Installer, Provenance},
    },
    skill::{file::SKILL_FILE, frontmatter, header::Header},
    sys::{
        diff::{self, Side},
        env::Env,
        error::Result,
        git,
        task::Task,
        text,
    },
};

/// Finds the base, or gives `None` where it cannot be known.
pub fn find(
    env: &Env,
    provenance: &Provenance,
    mine: &Tree,
    new: &Package,
    fetched: &Fetched,
    task: &Task,
) -> Result<Option<Tree>> {
    let locked_hash = provenance.hash.as_deref().filter(|hash| !hash.is_empty());
    let locked_version = |hash: &str| {
        if hash == new.hash {
            Some(new.tree.clone())
        } else if is_untouched(mine, new, hash) {
            Some(vouched_for(&mine.without_litter(), &new.tree))
        } else {
            fetched
                .version_with_hash(env, new, hash, task)
                .map(|package| package.tree)
        }
    };

    let Some(receipt) = &provenance.receipt else {
        return Ok(match locked_hash {
            Some(hash) => locked_version(hash),
            None if provenance.installer == Installer::Gh
                && differs_only_in_metadata(mine, new) =>
            {
                Some(new.tree.clone())
            }
            None => None,
        });
    };
    let installed = receipt.base(env)?;
    let Some(hash) = locked_hash else {
        return Ok(Some(installed));
    };
    let lock_agrees =
        lock::hash(&installed) == hash || receipt.stands_in_for.as_deref() == Some(hash);
    if lock_agrees || installed.without_litter() == mine.without_litter() {
        return Ok(Some(installed));
    }

    let Some(locked) = locked_version(hash) else {
        return Ok(None);
    };
    // Where git ignores the skill's files, a pull has brought the lock alone.
    let files_follow_lock = is_tracked(env, &provenance.folder, task)
        || distance(&locked, mine) <= distance(&installed, mine);
    Ok(Some(if files_follow_lock { locked } else { installed }))
}

/// Whether the installed files are those that the hash was made of.
fn is_untouched(mine: &Tree, new: &Package, hash: &str) -> bool {
    let mut as_hashed = mine.without_litter();
    if lock::hash(mine) == hash || lock::hash(&as_hashed) == hash {
        return true;
    }
    // `npx skills` leaves this file out of its copy, but not out of its hash.
    if let Some(leaf) = new.tree.0.get(Path::new("metadata.json")) {
        as_hashed
            .0
            .entry("metadata.json".into())
            .or_insert_with(|| leaf.clone());
    }
    lock::hash(&as_hashed) == hash
}

fn is_tracked(env: &Env, folder: &Path, task: &Task) -> bool {
    git::run(env, folder, ["ls-files", "--", "."], task).is_ok_and(|listed| !listed.is_empty())
}

/// How many lines differ between two versions.
fn distance(one: &Tree, other: &Tree) -> usize {
    let content = |tree: &Tree, path: &Path| match tree.0.get(path) {
        Some(Leaf::File(blob)) => text::decode(&blob.bytes).text.into_owned(),
        _ => String::new(),
    };
    let only_in_other = other.0.keys().filter(|path| !one.0.contains_key(*path));
    let mut changed = 0;
    for path in one.0.keys().chain(only_in_other) {
        let lines = diff::lines(&content(one, path), &content(other, path));
        changed += lines
            .iter()
            .filter(|line| matches!(line.side, Side::Added | Side::Removed))
            .count();
    }
    changed
}

/// The lock's hash covers only the bytes of regular files. A link or a mode may still be the user's own.
fn vouched_for(mine: &Tree, new: &Tree) -> Tree {
    let as_installed = |(path, blob): (&Path, &Blob)| {
        let mode = if let Some(Leaf::File(new)) = new.0.get(path) {
            new.mode
        } else {
            blob.mode
        };
        (
            path.to_owned(),
            Leaf::File(Blob {
                mode,
                ..blob.clone()
            }),
        )
    };
    Tree(
        mine.files()
            .filter(|(path, _)| !lock::is_vendored(path))
            .map(as_installed)
            .collect(),
    )
}

/// gh rewrites the frontmatter to hold its provenance.
fn differs_only_in_metadata(mine: &Tree, new: &Package) -> bool {
    let Some(Leaf::File(blob)) = mine.0.get(Path::new(SKILL_FILE)) else {
        return false;
    };
    let text = text::decode(&blob.bytes).text;
    let others_match = new
        .tree
        .0
        .iter()
        .all(|(path, leaf)| path == SKILL_FILE || mine.0.get(path) == Some(leaf));
    others_match
        && frontmatter::body(&text).trim() == frontmatter::body(&new.text).trim()
        && Header::of_text(&text).description == new.header.description
}
