//! The three-way merge of two folders, file by file. It knows nothing of skills.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

use crate::core::{
    files::{Blob, Leaf, Tree},
    sys::{
        diff,
        diff::{Conflicted, Merged},
        text,
    },
};

/// A file that could not be merged without a decision.
#[derive(Debug, Clone, PartialEq)]
pub struct Conflict {
    /// The file's path from the skill's folder.
    pub path: PathBuf,
    /// The text that an editor opens. It is `None` where the file is no text, or one side has none.
    pub draft: Option<String>,
    pub(super) cause: Cause,
}

#[derive(Debug, Clone, PartialEq)]
pub(super) enum Cause {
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
            Cause::SameLines(lines) => Some(lines.marked()),
            Cause::WholeFile | Cause::Invalid(_) => None,
        };
        Self {
            path: path.to_owned(),
            draft,
            cause,
        }
    }
}

/// Merges what each side has changed since `base`, and gives the result and its conflicts.
///
/// The result holds the user's side of each file that both have changed.
pub(super) fn merge_trees(base: &Tree, mine: &Tree, new: &Tree) -> (Tree, Vec<Conflict>) {
    let mut merged = Tree::default();
    let mut conflicts = Vec::new();

    let paths: BTreeSet<_> = mine.leaves.keys().chain(new.leaves.keys()).collect();
    for path in paths {
        let my_leaf = mine.leaves.get(path);
        let kept = match merge_leaves(base.leaves.get(path), my_leaf, new.leaves.get(path)) {
            Ok(leaf) => leaf,
            Err(cause) => {
                conflicts.push(Conflict::new(path, cause));
                my_leaf.cloned()
            }
        };
        if let Some(leaf) = kept {
            merged.leaves.insert(path.clone(), leaf);
        }
    }

    conflicts.extend(remove_leaves_above_others(&mut merged));
    (merged, conflicts)
}

/// Takes out each leaf that has other paths below it, and gives the conflicts among them.
///
/// One side may have a file where the other has a folder. An empty folder that the other side has
/// filled is no conflict.
fn remove_leaves_above_others(merged: &mut Tree) -> Vec<Conflict> {
    let mut conflicts = Vec::new();
    let paths: Vec<_> = merged.leaves.keys().cloned().collect();
    // In sorted order, what lies below a path comes right after it.
    for (path, next_path) in paths.iter().zip(paths.iter().skip(1)) {
        if !next_path.starts_with(path) {
            continue;
        }
        let removed = merged.leaves.remove(path);
        if removed != Some(Leaf::EmptyFolder) {
            conflicts.push(Conflict::new(path, Cause::WholeFile));
        }
    }
    conflicts
}

/// Merges what stands at one path. `None` means that a version has nothing there.
fn merge_leaves(
    base: Option<&Leaf>,
    mine: Option<&Leaf>,
    new: Option<&Leaf>,
) -> Result<Option<Leaf>, Cause> {
    if mine == new || base == new {
        return Ok(mine.cloned());
    }
    if base == mine {
        return Ok(new.cloned());
    }

    // Line ends that git has changed are no reason to keep a file that the new version has dropped.
    if let (Some(base), Some(mine), None) = (base, mine, new)
        && base.is_alike(mine)
    {
        return Ok(None);
    }

    let (Some(Leaf::File(mine)), Some(Leaf::File(new))) = (mine, new) else {
        return Err(Cause::WholeFile);
    };
    let merged = match base {
        Some(Leaf::File(base)) => merge_files(base, mine, new)?,
        _ => merge_files(&Blob::new([]), mine, new)?,
    };
    Ok(Some(Leaf::File(merged)))
}

/// Merges a file's mode and its bytes, each by itself.
fn merge_files(base: &Blob, mine: &Blob, new: &Blob) -> Result<Blob, Cause> {
    let mode = if mine.is_executable() == base.is_executable() {
        new.mode
    } else {
        mine.mode
    };
    let bytes = if mine.bytes == new.bytes || new.bytes == base.bytes {
        mine.bytes.clone()
    } else if mine.bytes == base.bytes {
        new.bytes.clone()
    } else {
        let merged = merge_texts(as_text(base)?, as_text(mine)?, as_text(new)?)?;
        merged.into_bytes().into()
    };
    Ok(Blob { bytes, mode })
}

fn as_text(blob: &Blob) -> Result<&str, Cause> {
    blob.text().ok_or(Cause::WholeFile)
}

fn merge_texts(base: &str, mine: &str, new: &str) -> Result<String, Cause> {
    // Line ends are normalised first, so that an editor's conversion of them does not count as a change.
    let my_line_end = text::line_end(mine.as_bytes());
    let base = with_line_end(base, my_line_end);
    let new = with_line_end(new, my_line_end);

    match diff::merge(&base, mine, &new, "new") {
        Merged::Clean(text) => Ok(text),
        Merged::Conflicted(lines) => Err(Cause::SameLines(lines)),
    }
}

/// The text with this end on every line, unless its first line already ends so.
fn with_line_end(content: &str, line_end: &str) -> String {
    if text::line_end(content.as_bytes()) == line_end {
        content.to_owned()
    } else {
        text::with_lf(content).replace('\n', line_end)
    }
}
