//! The base of a merge: the version of a skill that the user's edits started from.
//!
//! A receipt knows what skilldeck installed on this machine, and a lock knows what was installed
//! last by anyone. They differ once a teammate's update has come in by git. The receipt's base
//! would then make the teammate's changes look like the user's, and a later version that takes
//! one of them back would be ignored.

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

/// The file that `npx skills` leaves out of its copy of a skill, but not out of its hash.
const UNCOPIED_FILE: &str = "metadata.json";

/// Finds the base, or gives `None` where it cannot be known.
///
/// `mine` is the skill's folder as it stands, and `new` is the newest version in `fetched`.
pub fn find(
    env: &Env,
    provenance: &Provenance,
    mine: &Tree,
    new: &Package,
    fetched: &Fetched,
    task: &Task,
) -> Result<Option<Tree>> {
    let locked_hash = provenance.hash.as_deref().filter(|hash| !hash.is_empty());

    let Some(receipt) = &provenance.receipt else {
        if let Some(hash) = locked_hash {
            return Ok(locked_version(env, hash, mine, new, fetched, task));
        }
        if provenance.installer == Installer::Gh && differs_only_in_metadata(mine, new) {
            return Ok(Some(new.tree.clone()));
        }
        return Ok(None);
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

    let Some(locked) = locked_version(env, hash, mine, new, fetched, task) else {
        return Ok(None);
    };
    // If git ignores the skill's files, a pull updates the lock but not the files.
    let files_follow_lock = is_tracked(env, &provenance.folder, task)
        || changed_lines(&locked, mine) <= changed_lines(&installed, mine);
    Ok(Some(if files_follow_lock { locked } else { installed }))
}

/// Finds the version with this hash: the new one, the installed one, or an earlier one in git.
fn locked_version(
    env: &Env,
    hash: &str,
    mine: &Tree,
    new: &Package,
    fetched: &Fetched,
    task: &Task,
) -> Option<Tree> {
    if hash == new.hash {
        return Some(new.tree.clone());
    }
    if is_untouched(mine, new, hash) {
        return Some(hashed_part(&mine.without_litter(), &new.tree));
    }
    let earlier = fetched.version_with_hash(env, new, hash, task)?;
    Some(earlier.tree)
}

/// Whether the installed files are those that the hash was made of.
fn is_untouched(mine: &Tree, new: &Package, hash: &str) -> bool {
    let mut as_hashed = mine.without_litter();
    if lock::hash(mine) == hash || lock::hash(&as_hashed) == hash {
        return true;
    }

    if let Some(leaf) = new.tree.leaves.get(Path::new(UNCOPIED_FILE)) {
        as_hashed
            .leaves
            .entry(UNCOPIED_FILE.into())
            .or_insert_with(|| leaf.clone());
    }
    lock::hash(&as_hashed) == hash
}

/// The part of the installed files that a lock's hash covers, with the modes of the new version.
///
/// The hash covers only the bytes of regular files. A link or a mode may still be the user's own.
fn hashed_part(mine: &Tree, new: &Tree) -> Tree {
    let mut hashed = Tree::default();
    for (path, blob) in mine.files() {
        if lock::is_vendored(path) {
            continue;
        }
        let mode = match new.leaves.get(path) {
            Some(Leaf::File(new_blob)) => new_blob.mode,
            _ => blob.mode,
        };
        let leaf = Leaf::File(Blob {
            mode,
            ..blob.clone()
        });
        hashed.leaves.insert(path.to_owned(), leaf);
    }
    hashed
}

/// Whether git tracks any file in this folder.
fn is_tracked(env: &Env, folder: &Path, task: &Task) -> bool {
    git::run(env, folder, ["ls-files", "--", "."], task).is_ok_and(|listed| !listed.is_empty())
}

/// Counts the lines that differ between two versions.
fn changed_lines(one: &Tree, other: &Tree) -> usize {
    let only_in_other = other
        .leaves
        .keys()
        .filter(|path| !one.leaves.contains_key(*path));
    let mut count = 0;
    for path in one.leaves.keys().chain(only_in_other) {
        let lines = diff::lines(&text_at(one, path), &text_at(other, path));
        count += lines
            .iter()
            .filter(|line| matches!(line.side, Side::Added | Side::Removed))
            .count();
    }
    count
}

/// The text of a file, which is empty where the path is no file.
fn text_at(tree: &Tree, path: &Path) -> String {
    match tree.leaves.get(path) {
        Some(Leaf::File(blob)) => text::decode(&blob.bytes).text.into_owned(),
        _ => String::new(),
    }
}

/// Whether the installed skill has the new version's files, body and description.
///
/// The rest of the frontmatter is not compared, since gh rewrites it to hold its provenance.
fn differs_only_in_metadata(mine: &Tree, new: &Package) -> bool {
    let Some(Leaf::File(blob)) = mine.leaves.get(Path::new(SKILL_FILE)) else {
        return false;
    };
    let my_text = text::decode(&blob.bytes).text;

    let other_files_match = new
        .tree
        .leaves
        .iter()
        .all(|(path, leaf)| path == SKILL_FILE || mine.leaves.get(path) == Some(leaf));
    other_files_match
        && frontmatter::body(&my_text).trim() == frontmatter::body(&new.text).trim()
        && Header::of_text(&my_text).description == new.header.description
}
