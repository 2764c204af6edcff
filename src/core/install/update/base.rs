//! The base of a merge: the version of a skill that the user's edits started from.
//!
//! A receipt knows what skilldeck installed on this machine, and a lock knows what was installed
//! last by anyone. They differ once a teammate's update has come in by git. The receipt's base
//! would then make the teammate's changes look like the user's, and a later version that takes
//! one of them back would be ignored.

use std::{cell::OnceCell, path::Path};

use foldhash::HashMap;

use crate::core::{
    files::{Blob, Leaf, Tree},
    install::provenance::{Installer, Provenance, Receipt},
    skill::{file::SKILL_FILE, frontmatter, header::Header},
    source::{fetch::Fetched, package::Package, pin, pin::Pin},
    sys::{diff, diff::DiffSide, env::Env, error::Result, file, git, monitor::Monitor, text},
};

/// The version that the user's edits started from.
pub struct Base {
    pub tree: Tree,
    /// Its commit, where that is known.
    pub commit: Option<String>,
}

/// Looks for the bases of the skills of one update.
pub struct Bases<'a> {
    env: &'a Env,
    monitor: &'a Monitor,
    /// Every receipt by the name of its skill's folder, once one has been looked for that way.
    receipts_by_name: OnceCell<HashMap<String, Vec<Receipt>>>,
}

impl<'a> Bases<'a> {
    pub fn new(env: &'a Env, monitor: &'a Monitor) -> Self {
        Self {
            env,
            monitor,
            receipts_by_name: OnceCell::new(),
        }
    }

    /// Finds a skill's base, or gives `None` where it cannot be known.
    ///
    /// `mine` is the skill's folder as it stands, and `new` is the newest version in `fetched`.
    pub fn find(
        &self,
        provenance: &Provenance,
        mine: &Tree,
        new: &Package,
        fetched: &Fetched,
    ) -> Result<Option<Base>> {
        let env = self.env;
        let pin = &provenance.pin;
        let Some(receipt) = &provenance.receipt else {
            if !pin.is_empty() {
                return Ok(self.locked_version(provenance, mine, new, fetched));
            }
            let is_same =
                provenance.installer == Installer::Gh && differs_only_in_metadata(mine, new);
            return Ok(is_same.then(|| Base::of(new)));
        };

        let installed = Base {
            tree: receipt.base(env)?,
            commit: receipt.commit.clone(),
        };
        let lock_agrees = pin.is_empty()
            || receipt.is_of_version(env, pin)
            || receipt.stands_in_for.as_ref() == Some(&pin.hash);
        if lock_agrees || installed.tree.is_alike(mine) {
            return Ok(Some(installed));
        }

        let Some(locked) = self.locked_version(provenance, mine, new, fetched) else {
            return Ok(None);
        };
        // If git ignores the skill's files, a pull updates the lock but not the files.
        let files_follow_lock = git::tracks(env, &provenance.folder)
            || changed_lines(&locked.tree, mine) <= changed_lines(&installed.tree, mine);
        Ok(Some(if files_follow_lock { locked } else { installed }))
    }

    /// Finds the version that the lock names: the new one, the installed one, one that was installed elsewhere on this
    /// machine, or an earlier one in git.
    fn locked_version(
        &self,
        provenance: &Provenance,
        mine: &Tree,
        new: &Package,
        fetched: &Fetched,
    ) -> Option<Base> {
        let pin = &provenance.pin;
        if pin.names(&new.pin) {
            return Some(Base::of(new));
        }
        if pin.matches(mine) || pin.matches(&new.with_uncopied_file(mine)) {
            let commit = pin.commit.clone().or_else(|| {
                fetched.commit_with_hash(&provenance.source.subpath, &[&pin.hash], self.monitor)
            });
            return Some(Base {
                tree: hashed_part(&mine.without_litter(), &new.tree),
                commit,
            });
        }
        if let Some(tree) = self.kept_elsewhere(&new.name, pin) {
            return Some(Base {
                tree,
                commit: pin.commit.clone(),
            });
        }
        Some(Base::of(&provenance.wanted().pinned(
            fetched,
            pin,
            self.monitor,
        )?))
    }

    /// Finds the version in the receipt of another folder. Receipts are keyed by path, so a project that was renamed or
    /// cloned again has its receipts under the old path.
    fn kept_elsewhere(&self, name: &str, pin: &Pin) -> Option<Tree> {
        let by_name = self.receipts_by_name.get_or_init(|| {
            let mut by_name: HashMap<_, Vec<_>> = HashMap::default();
            for receipt in Receipt::all(self.env) {
                by_name
                    .entry(file::name_of(&receipt.folder).into_owned())
                    .or_default()
                    .push(receipt);
            }
            by_name
        });
        let receipt = by_name
            .get(name)?
            .iter()
            .find(|receipt| receipt.is_of_version(self.env, pin))?;
        receipt.base(self.env).ok()
    }
}

impl Base {
    fn of(version: &Package) -> Self {
        Self {
            tree: version.tree.clone(),
            commit: version.pin.commit.clone(),
        }
    }
}

/// The part of the installed files that a lock's hash covers, with the modes of the new version.
///
/// The hash covers only the bytes of regular files. A link or a mode may still be the user's own.
fn hashed_part(mine: &Tree, new: &Tree) -> Tree {
    let mut hashed = Tree::default();
    for (path, blob) in mine.files() {
        if pin::is_vendored(path) {
            continue;
        }
        let own = Leaf::File(blob.clone());
        let leaf = match new.leaves.get(path) {
            Some(new_leaf) if new_leaf.is_alike(&own) => new_leaf.clone(),
            Some(Leaf::File(new_blob)) => Leaf::File(Blob {
                mode: new_blob.mode,
                ..blob.clone()
            }),
            _ => own,
        };
        hashed.leaves.insert(path.to_owned(), leaf);
    }
    hashed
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
            .filter(|line| matches!(line.side, DiffSide::Added | DiffSide::Removed))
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
