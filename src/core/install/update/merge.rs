//! The three-way merge of a skill's folder, and the settling of its conflicts.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

use crate::core::{
    change::{Blob, Leaf, Tree},
    skill::{
        file::{SKILL_FILE, is_skill_file},
        frontmatter,
        header::{Header, Kind},
        problem::{Code, Problem},
    },
    sys::{
        diff::{self, Conflicted, Merged},
        error::{Error, Result},
        text,
    },
};

/// The side that wins a conflict.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Keep {
    Mine,
    New,
}

/// A file that could not be merged without a decision.
#[derive(Debug, Clone, PartialEq)]
pub struct Conflict {
    /// From the skill's folder.
    pub path: PathBuf,
    /// What an editor opens. `None` where the file is no text, or one side has none.
    pub draft: Option<String>,
    cause: Cause,
}

#[derive(Debug, Clone, PartialEq)]
enum Cause {
    /// Both sides changed the same lines.
    SameLines(Conflicted),
    /// Both sides changed it, and it cannot be merged as text.
    WholeFile,
    /// It merged, but into a skill with this error.
    Invalid(String),
}

impl Conflict {
    fn new(path: &Path, cause: Cause) -> Self {
        let draft = match &cause {
            Cause::SameLines(lines) => Some(lines.marked.clone()),
            Cause::WholeFile | Cause::Invalid(_) => None,
        };
        Self {
            path: path.to_owned(),
            draft,
            cause,
        }
    }
}

/// The user's version of a skill and the new one, as far as they have been brought together.
#[derive(Debug, Clone, PartialEq)]
pub struct Merge {
    pub mine: Tree,
    /// The result. It holds the user's side of each open conflict.
    pub merged: Tree,
    pub conflicts: Vec<Conflict>,
    /// The files in which the user's side of a conflict was given up.
    pub overruled: BTreeSet<PathBuf>,
    new: Tree,
    folder_name: String,
    has_base: bool,
}

impl Merge {
    /// A merge with nothing to bring in.
    pub fn keeping(folder_name: &str, mine: Tree) -> Self {
        Self::new(folder_name, Some(&mine), mine.clone(), mine.clone())
    }

    /// Merges what each side has changed since `base`. Without a base, every difference is a conflict.
    pub fn new(folder_name: &str, base: Option<&Tree>, mine: Tree, new: Tree) -> Self {
        let (merged, conflicts) = merge_trees(base.unwrap_or(&Tree::default()), &mine, &new);
        let mut merge = Self {
            mine,
            merged,
            conflicts,
            overruled: BTreeSet::new(),
            new,
            folder_name: folder_name.to_owned(),
            has_base: base.is_some(),
        };
        merge.validate();
        merge
    }

    /// What keeps the result from being written, as the end of a sentence.
    pub fn obstacle(&self) -> Option<String> {
        if let Cause::Invalid(error) = &self.conflicts.first()?.cause {
            return Some(format!("the merged skill would not be valid: {error}"));
        }
        let paths: Vec<_> = self
            .conflicts
            .iter()
            .map(|conflict| conflict.path.to_string_lossy())
            .collect();
        let cause = if self.has_base {
            "you and the new version both changed"
        } else {
            "the version that was installed is unknown, so your edits cannot be told from the news in"
        };
        Some(format!("{cause} {}", paths.join(", ")))
    }

    /// Settles every conflict for one side.
    pub fn keep(&mut self, side: Keep) {
        let conflicts = std::mem::take(&mut self.conflicts);
        if conflicts.is_empty() {
            return;
        }
        for conflict in conflicts {
            match (conflict.cause, side) {
                (Cause::SameLines(lines), Keep::Mine) if self.has_base => {
                    self.set_bytes(&conflict.path, lines.with_mine.into());
                }
                (Cause::SameLines(lines), Keep::New) if self.has_base => {
                    self.set_bytes(&conflict.path, lines.with_theirs.into());
                }
                (Cause::SameLines(_) | Cause::WholeFile, _) => {
                    self.take_whole(&conflict.path, side)
                }
                (Cause::Invalid(_), _) => {}
            }
            if side == Keep::New {
                self.overruled.insert(conflict.path);
            }
        }
        self.mend_from(side);
    }

    /// Takes ever more of one side, until the result has no error that this side has not.
    fn mend_from(&mut self, side: Keep) {
        let chosen = self.side(side).clone();
        let path = skill_file_of(&chosen);
        if self.error_beyond(&chosen).is_none() {
            return;
        }
        if side == Keep::New {
            self.overruled.insert(path.clone());
        }

        if let (Some(own), Some(merged)) = (utf8_at(&chosen, &path), utf8_at(&self.merged, &path)) {
            let mended = format!(
                "{}{}",
                split_frontmatter(own).0,
                split_frontmatter(merged).1
            );
            self.set_bytes(&path, mended.into());
        }
        if self.error_beyond(&chosen).is_some() {
            self.take_whole(&path, side);
        }
    }

    /// Settles one conflict with the text that the user made of it. A refused text becomes its draft.
    pub fn settle(&mut self, path: &Path, edited: &str) -> Result<()> {
        let Some(position) = self
            .conflicts
            .iter()
            .position(|conflict| conflict.path == path)
        else {
            return Ok(());
        };
        let conflict = &mut self.conflicts[position];
        if matches!(&conflict.cause, Cause::SameLines(lines) if lines.is_unfinished(edited)) {
            conflict.draft = Some(edited.to_owned());
            return Err(
                Error::refused(format!("{} still has conflict markers", path.display()))
                    .hint("Edit it again, or choose a side."),
            );
        }

        self.conflicts.remove(position);
        self.set_bytes(path, edited.into());
        self.validate();
        match self.conflicts.first() {
            Some(Conflict {
                cause: Cause::Invalid(error),
                ..
            }) => Err(
                Error::refused(format!("the edited skill is not valid: {error}"))
                    .hint("Edit it again, or choose a side."),
            ),
            _ => Ok(()),
        }
    }

    /// Once all else is settled, an error that the user's version has not is a conflict too.
    fn validate(&mut self) {
        if !self.conflicts.is_empty() || self.merged == self.mine {
            return;
        }
        if let Some(error) = self.error_beyond(&self.mine) {
            let path = skill_file_of(&self.merged);
            let draft = utf8_at(&self.merged, &path).map(str::to_owned);
            self.conflicts.push(Conflict {
                path,
                draft,
                cause: Cause::Invalid(error.message),
            });
        }
    }

    /// The first error of the result that is of no kind that `version` has.
    fn error_beyond(&self, version: &Tree) -> Option<Problem> {
        let known: Vec<_> = errors_of(version, &self.folder_name)
            .iter()
            .map(|error| error.code)
            .collect();
        errors_of(&self.merged, &self.folder_name)
            .into_iter()
            .find(|error| !known.contains(&error.code))
    }

    fn side(&self, side: Keep) -> &Tree {
        match side {
            Keep::Mine => &self.mine,
            Keep::New => &self.new,
        }
    }

    fn set_bytes(&mut self, path: &Path, bytes: Vec<u8>) {
        if let Some(Leaf::File(blob)) = self.merged.0.get_mut(path) {
            blob.bytes = bytes.into();
        }
    }

    /// Makes a path what it is on one side, where it may be a folder or lie below what is a file on the other.
    fn take_whole(&mut self, path: &Path, side: Keep) {
        for (other, _) in leaves_around(&self.merged, path) {
            self.merged.0.remove(&other);
        }
        let chosen = leaves_around(self.side(side), path);
        self.merged.0.extend(chosen);
    }
}

/// The leaves at a path, below it, and on the way to it.
fn leaves_around(tree: &Tree, path: &Path) -> Vec<(PathBuf, Leaf)> {
    let above = path
        .ancestors()
        .skip(1)
        .filter_map(|step| tree.0.get_key_value(step));
    above
        .chain(tree.at_and_below(path))
        .map(|(path, leaf)| (path.clone(), leaf.clone()))
        .collect()
}

fn skill_file_of(tree: &Tree) -> PathBuf {
    let found = tree
        .0
        .keys()
        .find(|path| path.iter().count() == 1 && is_skill_file(path));
    found.cloned().unwrap_or_else(|| SKILL_FILE.into())
}

fn utf8_at<'a>(tree: &'a Tree, path: &Path) -> Option<&'a str> {
    match tree.0.get(path) {
        Some(Leaf::File(blob)) => str::from_utf8(&blob.bytes).ok(),
        _ => None,
    }
}

fn split_frontmatter(source: &str) -> (&str, &str) {
    let body = frontmatter::body(source.trim_start_matches('\u{feff}'));
    source.split_at(source.len() - body.len())
}

/// The errors that `check` would find in a skill with these files, in a folder of this name.
fn errors_of(tree: &Tree, folder_name: &str) -> Vec<Problem> {
    let blob = match tree.0.get(&skill_file_of(tree)) {
        Some(Leaf::File(blob)) => blob,
        Some(Leaf::Link(_)) => return Vec::new(),
        Some(Leaf::EmptyFolder) | None => {
            return vec![Problem::new(Code::Unreadable, "it has no SKILL.md")];
        }
    };
    let header = Header::read(&text::decode(&blob.bytes), Kind::Skill);
    let mut problems = Vec::from_iter(header.mismatch(folder_name));
    problems.extend(header.problems);
    problems.retain(|problem| problem.is_error() && problem.code != Code::MetadataNotText);
    problems
}

fn merge_trees(base: &Tree, mine: &Tree, theirs: &Tree) -> (Tree, Vec<Conflict>) {
    let mut merged = Tree::default();
    let mut conflicts = Vec::new();
    let paths: BTreeSet<_> = mine.0.keys().chain(theirs.0.keys()).collect();
    for path in paths {
        let own = mine.0.get(path);
        let kept =
            merge_leaves(base.0.get(path), own, theirs.0.get(path)).unwrap_or_else(|cause| {
                conflicts.push(Conflict::new(path, cause));
                own.cloned()
            });
        if let Some(leaf) = kept {
            merged.0.insert(path.clone(), leaf);
        }
    }

    // One side may have a file where the other has a folder.
    let paths: Vec<_> = merged.0.keys().cloned().collect();
    for pair in paths.windows(2) {
        if pair[1].starts_with(&pair[0]) && merged.0.remove(&pair[0]) != Some(Leaf::EmptyFolder) {
            conflicts.push(Conflict::new(&pair[0], Cause::WholeFile));
        }
    }
    (merged, conflicts)
}

fn merge_leaves(
    was: Option<&Leaf>,
    own: Option<&Leaf>,
    new: Option<&Leaf>,
) -> Result<Option<Leaf>, Cause> {
    if own == new || was == new {
        return Ok(own.cloned());
    }
    if was == own {
        return Ok(new.cloned());
    }
    let (Some(Leaf::File(own)), Some(Leaf::File(new))) = (own, new) else {
        return Err(Cause::WholeFile);
    };
    let was = match was {
        Some(Leaf::File(blob)) => blob,
        _ => &Blob::new([]),
    };
    let mode = if own.is_executable() == was.is_executable() {
        new.mode
    } else {
        own.mode
    };
    let bytes = if own.bytes == new.bytes || new.bytes == was.bytes {
        own.bytes.clone()
    } else if own.bytes == was.bytes {
        new.bytes.clone()
    } else {
        merge_texts(as_text(was)?, as_text(own)?, as_text(new)?)?
            .into_bytes()
            .into()
    };
    Ok(Some(Leaf::File(Blob { bytes, mode })))
}

fn as_text(blob: &Blob) -> Result<&str, Cause> {
    str::from_utf8(&blob.bytes)
        .ok()
        .filter(|text| !text.contains('\0'))
        .ok_or(Cause::WholeFile)
}

fn merge_texts(base: &str, mine: &str, theirs: &str) -> Result<String, Cause> {
    // An editor that changed every line's end has changed no line.
    let end = text::line_end(mine.as_bytes());
    let like_mine = |text: &str| {
        if text::line_end(text.as_bytes()) == end {
            text.to_owned()
        } else {
            text::with_lf(text).replace('\n', end)
        }
    };
    match diff::merge(&like_mine(base), mine, &like_mine(theirs), "new") {
        Merged::Clean(text) => Ok(text),
        Merged::Conflicted(lines) => Err(Cause::SameLines(lines)),
    }
}
