//! Watching on macOS, where every watch covers a whole tree, and each change to the watches restarts them all.
//!
//! A watch on each ancestor would therefore watch `/`. So a few trees hold the skills, and what lies outside
//! them is looked at on a timer.

use std::{
    cmp::Reverse,
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use foldhash::HashSet;
use notify::{PathOp, RecommendedWatcher, Watcher as _};

use super::{Listener, OutOfWatches, WatchList, Watches, polled::PolledPaths};
use crate::core::sys::file;

/// macOS allows a twelfth of the open-file limit in watches. That limit is 256 unless the user has raised it.
const MAX_TREES: usize = 16;
/// A folder that holds this many of the trees is watched in their place.
const SIBLINGS_TO_JOIN: usize = 3;
/// Folders as high up as `/Users/name` see too many other changes to be watched.
const LEAST_DEPTH: usize = 3;

pub struct TreeWatches {
    native: RecommendedWatcher,
    /// The top folders of the watched trees.
    watched: HashSet<PathBuf>,
    polled: PolledPaths,
}

impl TreeWatches {
    pub fn new(native: RecommendedWatcher, listener: Listener) -> Self {
        Self {
            native,
            watched: HashSet::default(),
            polled: PolledPaths::start(listener),
        }
    }
}

impl Watches for TreeWatches {
    fn follow(&mut self, watch_list: &WatchList) -> Result<bool, OutOfWatches> {
        let mut trees = choose_trees(&watch_list.folders);
        trees.retain(|top| top.is_dir());

        let has_new_trees = !trees.is_subset(&self.watched);
        let mut changes: Vec<_> = self
            .watched
            .difference(&trees)
            .map(PathOp::unwatch)
            .collect();
        changes.extend(trees.difference(&self.watched).map(PathOp::watch_recursive));
        while let Err(error) = self.native.update_paths(changes) {
            if error.origin.is_none()
                || matches!(error.source.kind, notify::ErrorKind::MaxFilesWatch)
            {
                return Err(OutOfWatches);
            }
            // That folder has just been deleted, which polling will report.
            changes = error.remaining;
        }

        let has_new_polled = self.polled.follow(outside_of(&trees, watch_list));
        self.watched = trees;
        Ok(has_new_trees || has_new_polled)
    }
}

/// The top folders of a few trees that together hold as many of the folders as can be.
fn choose_trees(folders: &HashSet<PathBuf>) -> HashSet<PathBuf> {
    let mut tops: HashSet<&Path> = folders
        .iter()
        .map(PathBuf::as_path)
        .filter(|folder| is_deep(folder))
        .collect();

    let mut children: BTreeMap<&Path, usize> = BTreeMap::new();
    for top in count_by_top(&tops, folders).into_keys() {
        *children.entry(file::parent(top)).or_default() += 1;
    }
    for (parent, count) in children {
        if count >= SIBLINGS_TO_JOIN && is_deep(parent) {
            tops.insert(parent);
        }
    }

    let mut largest: Vec<_> = count_by_top(&tops, folders).into_iter().collect();
    largest.sort_by_key(|(_, count)| Reverse(*count));
    largest
        .into_iter()
        .take(MAX_TREES)
        .map(|(top, _)| top.to_owned())
        .collect()
}

fn is_deep(folder: &Path) -> bool {
    folder.ancestors().count() > LEAST_DEPTH
}

/// How many of the folders lie in each of the outermost tops.
fn count_by_top<'a>(
    tops: &HashSet<&Path>,
    folders: &'a HashSet<PathBuf>,
) -> BTreeMap<&'a Path, usize> {
    let mut counts = BTreeMap::new();
    for folder in folders {
        if let Some(top) = folder.ancestors().filter(|step| tops.contains(step)).last() {
            *counts.entry(top).or_default() += 1;
        }
    }
    counts
}

/// The part of a list that the trees do not hold.
fn outside_of(trees: &HashSet<PathBuf>, watch_list: &WatchList) -> WatchList {
    let is_outside = |path: &Path| !path.ancestors().any(|step| trees.contains(step));
    WatchList {
        folders: watch_list
            .folders
            .iter()
            .filter(|folder| is_outside(folder))
            .cloned()
            .collect(),
        paths: watch_list
            .paths
            .iter()
            .filter(|path| is_outside(file::parent(path)))
            .cloned()
            .collect(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn set(paths: impl IntoIterator<Item = impl Into<PathBuf>>) -> HashSet<PathBuf> {
        paths.into_iter().map(Into::into).collect()
    }

    #[test]
    fn a_root_is_one_tree_and_its_ancestors_are_left_to_the_timer() {
        let root = "/Users/me/.claude/skills";
        let mut folders = set((0..5000).map(|number| format!("{root}/s{number}")));
        folders.extend(set([
            root,
            "/Users/me",
            "/Users/me/kit/a",
            "/Users/me/kit/b",
            "/Users/me/kit/c",
        ]));
        let paths = set([
            "/Users",
            "/Users/me/.claude/settings.json",
            root,
            "/Users/me/.claude/skills/s1",
        ]);

        let trees = choose_trees(&folders);
        assert_eq!(trees, set([root, "/Users/me/kit"]));

        let polled = outside_of(&trees, &WatchList { folders, paths });
        assert_eq!(polled.folders, set(["/Users/me"]));
        assert_eq!(
            polled.paths,
            set(["/Users", "/Users/me/.claude/settings.json", root])
        );
    }

    #[test]
    fn scattered_skills_take_no_more_trees_than_the_system_allows() {
        let folders = set((0..40).map(|number| format!("/Users/me/p{number}/skill")));
        let trees = choose_trees(&folders);
        assert_eq!(trees.len(), MAX_TREES);

        let polled = outside_of(
            &trees,
            &WatchList {
                folders,
                paths: HashSet::default(),
            },
        );
        assert_eq!(polled.folders.len(), 40 - MAX_TREES);
    }
}
