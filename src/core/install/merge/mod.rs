//! The three-way merge of a skill's folder, and the settling of its conflicts.

mod by_hunk;
mod trees;

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

use self::trees::{Cause, merge_trees};
pub use self::{
    by_hunk::{Disagreement, HunkChoice},
    trees::Conflict,
};
use crate::core::{
    files::{Leaf, Tree},
    skill::{
        file::SKILL_FILE,
        frontmatter,
        header::{Header, Kind},
        problem::{Code, Problem},
    },
    source::package,
    sys::{
        error::{Error, Result},
        text,
    },
};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Keep {
    /// The installed version, with the user's edits.
    Mine,
    /// The new version from the source.
    New,
}

/// The user's version of a skill and the new one, as far as they have been brought together.
#[derive(Debug, Clone, PartialEq)]
pub struct Merge {
    /// The installed version, with the user's edits.
    pub mine: Tree,
    /// The result. It holds the user's side of each open conflict.
    pub merged: Tree,
    /// The conflicts that are still open.
    pub conflicts: Vec<Conflict>,
    /// The files in which the user's side of a conflict was given up.
    pub overruled: BTreeSet<PathBuf>,
    /// What the user has written while settling conflicts.
    pub by_hand: Vec<String>,
    new: Tree,
    /// The name of the skill's folder, which the name in its frontmatter has to match.
    folder_name: String,
    /// Whether the version that the user's edits started from is known.
    has_base: bool,
}

impl Merge {
    /// A merge with nothing to bring in.
    pub fn keeping(folder_name: &str, mine: Tree) -> Self {
        Self::new(folder_name, Some(&mine), mine.clone(), mine.clone())
    }

    /// Merges what each side has changed since `base`. Without a base, every difference is a
    /// conflict.
    pub fn new(folder_name: &str, base: Option<&Tree>, mine: Tree, new: Tree) -> Self {
        let (merged, conflicts) = merge_trees(base.unwrap_or(&Tree::default()), &mine, &new);
        let mut merge = Self {
            mine,
            merged,
            conflicts,
            overruled: BTreeSet::new(),
            by_hand: Vec::new(),
            new,
            folder_name: folder_name.to_owned(),
            has_base: base.is_some(),
        };
        merge.add_conflict_if_invalid();
        merge
    }

    /// Says what keeps the result from being written, if anything does, as the end of a sentence.
    pub fn obstacle(&self) -> Option<String> {
        let first = self.conflicts.first()?;
        if let Cause::Invalid(error) = &first.cause {
            return Some(format!("the merged skill would not be valid: {error}"));
        }

        let paths: Vec<_> = self
            .conflicts
            .iter()
            .map(|conflict| conflict.path.to_string_lossy())
            .collect();
        let reason = if self.has_base {
            "you and the new version both changed"
        } else {
            "the version that was installed is unknown, so your edits cannot be told from the news in"
        };
        Some(format!("{reason} {}", paths.join(", ")))
    }

    /// Settles every conflict for one side.
    pub fn keep(&mut self, side: Keep) {
        let conflicts = std::mem::take(&mut self.conflicts);
        if conflicts.is_empty() {
            return;
        }

        for Conflict { path, cause, .. } in conflicts {
            match cause {
                Cause::SameLines(lines) if self.has_base => {
                    let settled = match side {
                        Keep::Mine => lines.with_mine(),
                        Keep::New => lines.with_theirs(),
                    };
                    self.set_bytes(&path, settled.into_bytes());
                }
                Cause::SameLines(_) | Cause::WholeFile => self.take_whole(&path, side),
                Cause::Invalid(_) => {}
            }
            if side == Keep::New {
                self.overruled.insert(path);
            }
        }
        self.repair_from(side);
    }

    /// Settles one conflict with the text that the user made of it. A refused text becomes its
    /// draft.
    pub fn settle(&mut self, path: &Path, edited: &str) -> Result<()> {
        let position = self
            .conflicts
            .iter()
            .position(|conflict| conflict.path == path);
        let Some(position) = position else {
            return Ok(());
        };

        let conflict = &mut self.conflicts[position];
        if let Cause::SameLines(lines) = &conflict.cause
            && lines.is_unfinished(edited)
        {
            conflict.draft = Some(edited.to_owned());
            let message = format!("{} still has conflict markers", path.display());
            return Err(refuse_edit(message));
        }

        self.conflicts.remove(position);
        self.set_bytes(path, edited.into());
        self.add_conflict_if_invalid();
        if let Some(first) = self.conflicts.first()
            && let Cause::Invalid(error) = &first.cause
        {
            let message = format!("the edited skill is not valid: {error}");
            return Err(refuse_edit(message));
        }
        Ok(())
    }

    /// Falls back on one side's frontmatter, and then on its whole SKILL.md, until the result has no error that this
    /// side lacks.
    fn repair_from(&mut self, side: Keep) {
        let chosen = self.version(side).clone();
        if self.error_beyond(&chosen).is_none() {
            return;
        }
        let path = skill_file_of(&chosen);
        if side == Keep::New {
            self.overruled.insert(path.clone());
        }

        if let Some(chosen_text) = utf8_at(&chosen, &path)
            && let Some(merged_text) = utf8_at(&self.merged, &path)
        {
            let (chosen_frontmatter, _) = split_frontmatter(chosen_text);
            let (_, merged_body) = split_frontmatter(merged_text);
            let repaired = format!("{chosen_frontmatter}{merged_body}");
            self.set_bytes(&path, repaired.into_bytes());
        }
        if self.error_beyond(&chosen).is_some() {
            self.take_whole(&path, side);
        }
    }

    /// Once all conflicts are settled, adds one if the result has an error that the user's version lacks.
    fn add_conflict_if_invalid(&mut self) {
        if !self.conflicts.is_empty() || self.merged == self.mine {
            return;
        }
        let Some(error) = self.error_beyond(&self.mine) else {
            return;
        };

        let path = skill_file_of(&self.merged);
        let draft = utf8_at(&self.merged, &path).map(str::to_owned);
        self.conflicts.push(Conflict {
            path,
            draft,
            cause: Cause::Invalid(error.message),
        });
    }

    /// The first error in the result whose code does not occur in `version`.
    fn error_beyond(&self, version: &Tree) -> Option<Problem> {
        let known_codes: Vec<_> = errors_of(version, &self.folder_name)
            .iter()
            .map(|error| error.code)
            .collect();
        errors_of(&self.merged, &self.folder_name)
            .into_iter()
            .find(|error| !known_codes.contains(&error.code))
    }

    fn version(&self, side: Keep) -> &Tree {
        match side {
            Keep::Mine => &self.mine,
            Keep::New => &self.new,
        }
    }

    fn set_bytes(&mut self, path: &Path, bytes: Vec<u8>) {
        if let Some(Leaf::File(blob)) = self.merged.leaves.get_mut(path) {
            blob.bytes = bytes.into();
        }
    }

    /// Replaces a path in the result with one side's version of it.
    ///
    /// On that side it may be a folder, or lie below what is a file on the other side.
    fn take_whole(&mut self, path: &Path, side: Keep) {
        for (replaced_path, _) in leaves_around(&self.merged, path) {
            self.merged.leaves.remove(&replaced_path);
        }
        let chosen = leaves_around(self.version(side), path);
        self.merged.leaves.extend(chosen);
    }
}

fn refuse_edit(message: String) -> Error {
    Error::refused(message).hint("Edit it again, or choose a side.")
}

/// The leaves at a path, below it, and on the way to it.
fn leaves_around(tree: &Tree, path: &Path) -> Vec<(PathBuf, Leaf)> {
    let above = path
        .ancestors()
        .skip(1)
        .filter_map(|step| tree.leaves.get_key_value(step));
    above
        .chain(tree.at_and_below(path))
        .map(|(path, leaf)| (path.clone(), leaf.clone()))
        .collect()
}

/// The path of a version's SKILL.md, or the usual one if it has none.
fn skill_file_of(tree: &Tree) -> PathBuf {
    match package::skill_file_in(tree) {
        Some(path) => path.clone(),
        None => PathBuf::from(SKILL_FILE),
    }
}

fn utf8_at<'a>(tree: &'a Tree, path: &Path) -> Option<&'a str> {
    match tree.leaves.get(path) {
        Some(Leaf::File(blob)) => str::from_utf8(&blob.bytes).ok(),
        _ => None,
    }
}

/// Splits a SKILL.md into its frontmatter, with any byte order mark, and its body.
fn split_frontmatter(source: &str) -> (&str, &str) {
    let body = frontmatter::body(source.trim_start_matches('\u{feff}'));
    source.split_at(source.len() - body.len())
}

/// The errors that `check` would find in a skill with these files, in a folder of this name.
fn errors_of(tree: &Tree, folder_name: &str) -> Vec<Problem> {
    let blob = match tree.leaves.get(&skill_file_of(tree)) {
        Some(Leaf::File(blob)) => blob,
        Some(Leaf::Link(_)) => return Vec::new(),
        Some(Leaf::EmptyFolder) | None => {
            return vec![Problem::new(Code::Unreadable, "it has no SKILL.md")];
        }
    };
    let header = Header::read(&text::decode(&blob.bytes), Kind::Skill);

    let mut problems = Vec::new();
    if let Some(mismatch) = header.mismatch(folder_name) {
        problems.push(mismatch);
    }
    problems.extend(header.problems);
    // A field that is too long is installed with a warning, and so is no reason to stop an update.
    problems.retain(|problem| problem.is_error() && !package::is_too_long(problem));
    problems
}
