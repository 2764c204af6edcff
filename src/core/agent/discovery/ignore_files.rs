//! The ignore files inside a root, as Pi reads them.

use std::path::Path;

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use rayon::iter::{IntoParallelRefMutIterator, ParallelIterator};

use crate::core::{
    agent::discovery::{rules::Route, walk::Place},
    sys::file,
};

const NAMES: [&str; 3] = [".gitignore", ".ignore", ".fdignore"];

/// Gives `Route::Ignored` to each place that an ignore file in the root, or on the way to it, matches.
pub fn mark(root: &Path, places: &mut [Place]) {
    let in_root = rules_in(root, root);
    places.par_iter_mut().for_each(|place| {
        let mut steps: Vec<_> = place
            .path
            .ancestors()
            .take(usize::from(place.depth) + 1)
            .collect();
        steps.reverse();
        let mut below_root = Vec::new();
        for step in steps {
            let is_folder = step != &*place.path;
            let deepest_first = below_root.iter().rev().chain(&in_root);
            let verdict = deepest_first
                .map(|rules: &Gitignore| rules.matched(step, is_folder))
                .find(|verdict| !verdict.is_none());
            if verdict.is_some_and(|verdict| verdict.is_ignore()) {
                place.route |= Route::Ignored;
                return;
            }
            if is_folder {
                below_root.extend(rules_in(root, step));
            }
        }
    });
}

/// Unlike git, Pi puts the folder's path before each pattern, and takes a leading slash off.
fn rules_in(root: &Path, folder: &Path) -> Option<Gitignore> {
    let texts: Vec<_> = NAMES
        .iter()
        .filter_map(|name| file::read_optional(&folder.join(name)).ok()?)
        .collect();
    if texts.is_empty() {
        return None;
    }
    let mut builder = GitignoreBuilder::new(root);
    builder.case_insensitive(true).ok()?;
    for bytes in &texts {
        for line in String::from_utf8_lossy(bytes).lines() {
            if line.trim().is_empty() || line.trim().starts_with('#') {
                continue;
            }
            let (negation, pattern) = line.split_at(usize::from(line.starts_with('!')));
            let inside = folder
                .strip_prefix(root)
                .ok()?
                .join(pattern.trim_start_matches('/'));
            // A pattern that is not valid matches nothing.
            builder
                .add_line(None, &format!("{negation}{}", inside.display()))
                .ok();
        }
    }
    builder.build().ok()
}
