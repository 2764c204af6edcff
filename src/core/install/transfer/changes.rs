//! What an export can carry of a skill's files, and what it has to leave behind.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::{Path, PathBuf},
};

use super::{CarriedFile, Files, link_leaves};
use crate::core::{
    files::{FileRole, Leaf, Privacy, Tree},
    skill::file::is_skill_file,
};

/// The largest file that is carried.
const FILE_SIZE_LIMIT: usize = 256 << 10;
/// The most that is carried of one version of a skill, or of its edits.
const SKILL_SIZE_LIMIT: usize = 1 << 20;

/// What turns one tree into another.
pub struct TreeEdits {
    pub carried: Files,
    /// The paths that are too large, or links that leave the skill.
    pub left_behind: Vec<String>,
}

impl TreeEdits {
    pub fn between(base: &Tree, edited: &Tree) -> Self {
        let paths: BTreeSet<_> = base
            .leaves
            .keys()
            .chain(edited.leaves.keys())
            .filter(|path| FileRole::of(path) == FileRole::Own)
            .collect();
        let mut changed = Vec::new();
        for path in paths {
            let old = file_or_link_at(base, path);
            let new = file_or_link_at(edited, path);
            if old != new && !old.zip(new).is_some_and(|(old, new)| old.is_alike(new)) {
                changed.push((path, new));
            }
        }
        // The SKILL.md and the small files come first, so that the size limit drops the fewest files.
        changed.sort_by_key(|(path, leaf)| (!is_skill_file(path), size_of(*leaf)));

        let mut carried = Files::new();
        let mut left_behind = Vec::new();
        let mut total = 0;
        for (path, leaf) in changed {
            let size = size_of(leaf);
            let leaves_skill =
                matches!(leaf, Some(Leaf::Link(target)) if link_leaves(path, target));
            let fits = size <= FILE_SIZE_LIMIT && total + size <= SKILL_SIZE_LIMIT;
            if fits
                && !leaves_skill
                && let Some(path) = path.to_str()
            {
                total += size;
                carried.insert(path.to_owned(), CarriedFile::of(leaf));
            } else {
                left_behind.push(path.display().to_string());
            }
        }
        Self {
            carried,
            left_behind,
        }
    }
}

/// Takes out of an installed skill the files that an export leaves out, such as dependencies and private or oversized
/// files.
pub fn take_uncarried(
    installed: &mut Tree,
    base: &Tree,
    private: &BTreeMap<PathBuf, Privacy>,
) -> Tree {
    let TreeEdits {
        carried: installed_differs,
        left_behind,
    } = TreeEdits::between(base, installed);
    let is_uncarried = |path: &Path| {
        FileRole::of(path) != FileRole::Own
            || (private.contains_key(path)
                && installed_differs.contains_key(&*path.to_string_lossy()))
            || (!is_skill_file(path) && left_behind.contains(&path.display().to_string()))
    };
    Tree {
        leaves: installed
            .leaves
            .extract_if(.., |path, _| is_uncarried(path))
            .collect(),
    }
}

fn file_or_link_at<'a>(tree: &'a Tree, path: &Path) -> Option<&'a Leaf> {
    tree.leaves
        .get(path)
        .filter(|leaf| **leaf != Leaf::EmptyFolder)
}

fn size_of(leaf: Option<&Leaf>) -> usize {
    match leaf {
        Some(Leaf::File(blob)) => blob.bytes.len(),
        _ => 0,
    }
}
