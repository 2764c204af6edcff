//! Every skill file in every root, read once for all views.

use std::{
    ops::Range,
    path::{Path, PathBuf},
    sync::{Arc, OnceLock},
};

use foldhash::HashMap;
use rayon::prelude::*;

use super::{
    Layout, Root, View,
    rules::Route,
    walk::{Folder, Found, Known, Place, Walker},
};
use crate::core::{
    skill::{
        header::Kind,
        problem::{Code, FileProblem, Problem},
    },
    sys::{file, watch::WatchList},
};

/// How many entries of a root are read between two chances to show what has been found.
const BATCH: usize = 512;

pub struct Inventory {
    pub layout: Arc<Layout>,
    pub(super) places: Vec<Place>,
    /// For each place, the first place with the same real file.
    pub(super) firsts: Vec<u32>,
    by_root: HashMap<(PathBuf, Kind), Range<usize>>,
    /// Positions in `places`, by the real file.
    by_file: OnceLock<HashMap<Arc<Path>, Vec<usize>>>,
    folders: Vec<PathBuf>,
    /// Problems of roots and settings, not of skills.
    pub problems: Vec<FileProblem>,
}

impl Inventory {
    /// Files that have not changed since `previous` are not read again. `partial` gets ever larger parts of the result.
    pub fn scan(
        layout: Layout,
        previous: Option<&Self>,
        mut partial: Option<&mut dyn FnMut(Self)>,
    ) -> Self {
        let layout = Arc::new(layout);
        let known: Known = previous
            .iter()
            .flat_map(|earlier| &earlier.places)
            .map(|place| (place.file.real.as_os_str(), &place.file))
            .collect();
        let roots = layout.roots(View::All);
        let other_roots: Vec<_> = roots.iter().map(|root| root.path.as_path()).collect();
        let (mut found, mut by_root, mut next_report) =
            (Found::default(), HashMap::default(), BATCH / 2);
        for root in roots {
            let own = layout
                .roots(layout.view)
                .iter()
                .find(|own| own.path == root.path)
                .unwrap_or(root)
                .walk;
            let nested = !own.avoids.contains(Route::InsideSkill) && own.depth > 1;
            let walker = Walker {
                kind: root.kind,
                depth: own.depth.max(root.walk.depth),
                nested,
                known: &known,
                other_roots: &other_roots,
            };
            let start = found.places.len();
            if !root.path.is_dir() {
                not_a_folder(root, &walker, &mut found);
                by_root.insert((root.path.clone(), root.kind), start..found.places.len());
                continue;
            }
            let folder = Folder::root(&root.path);
            let entries = folder.entries(&mut found);
            for batch in entries.chunks(if partial.is_some() { BATCH } else { usize::MAX }) {
                let walked = batch.par_iter().fold(Found::default, |mut found, entry| {
                    walker.top_entry(&folder, entry, &mut found);
                    found
                });
                walked
                    .collect::<Vec<_>>()
                    .into_iter()
                    .for_each(|part| found.append(part));
                by_root.insert((root.path.clone(), root.kind), start..found.places.len());
                if let Some(report) = partial
                    .as_mut()
                    .filter(|_| found.places.len() >= next_report)
                {
                    next_report = found.places.len() * 4;
                    report(Self::new(
                        layout.clone(),
                        Found {
                            places: found.places.clone(),
                            ..Found::default()
                        },
                        by_root.clone(),
                    ));
                }
            }
        }
        Self::new(layout, found, by_root)
    }

    fn new(
        layout: Arc<Layout>,
        found: Found,
        by_root: HashMap<(PathBuf, Kind), Range<usize>>,
    ) -> Self {
        let mut seen = HashMap::with_capacity_and_hasher(found.places.len(), Default::default());
        let firsts = found
            .places
            .iter()
            .zip(0..)
            .map(|(place, index)| *seen.entry(place.file.real.as_os_str()).or_insert(index))
            .collect();
        let problems = layout
            .problems
            .iter()
            .cloned()
            .chain(found.problems)
            .collect();
        Self {
            layout,
            places: found.places,
            firsts,
            by_root,
            by_file: OnceLock::new(),
            folders: found.folders,
            problems,
        }
    }

    pub(super) fn places_in(&self, root: &Root) -> Range<usize> {
        self.by_root
            .get(&(root.path.clone(), root.kind))
            .cloned()
            .unwrap_or_default()
    }

    /// How many skill files were found in a root.
    pub fn count_in(&self, root: &Root) -> usize {
        self.places_in(root).len()
    }

    /// Every path by which a real file is reached.
    pub fn paths_to(&self, real: &Path) -> Vec<&Path> {
        let by_file = self.by_file.get_or_init(|| {
            let mut by_file: HashMap<_, Vec<usize>> = HashMap::default();
            for (position, place) in self.places.iter().enumerate() {
                by_file
                    .entry(place.file.real.clone())
                    .or_default()
                    .push(position);
            }
            by_file
        });
        let positions = by_file.get(real).into_iter().flatten();
        positions
            .map(|position| &*self.places[*position].path)
            .collect()
    }

    /// Adds whatever would change the result of a scan.
    pub fn watch(&self, watch_list: &mut WatchList) {
        self.layout
            .consulted
            .iter()
            .for_each(|path| watch_list.path(path));
        self.layout
            .consulted_folders
            .iter()
            .for_each(|folder| watch_list.folder(folder));
        self.layout
            .roots(View::All)
            .iter()
            .for_each(|root| watch_list.folder(&root.path));
        self.folders
            .iter()
            .for_each(|folder| watch_list.existing_folder(folder));
        for place in &self.places {
            watch_list.existing_folder(file::parent(&place.file.real));
            if !place
                .route
                .is_disjoint(Route::LinkedFile | Route::LinkedFolder)
                || !place.file.is_readable()
            {
                watch_list.path(&place.path);
            }
        }
    }
}

fn not_a_folder(root: &Root, walker: &Walker, found: &mut Found) {
    if root.kind == Kind::Command && root.plugin.is_some() && root.path.is_file() {
        found.places.push(walker.lone_file(&root.path));
    } else if root.path.is_symlink() && !root.path.exists() {
        found.problems.push(
            Problem::new(Code::BrokenLink, "this root is a link that leads nowhere")
                .in_file(&root.path),
        );
    } else if root.scope == super::Scope::Extra {
        found.problems.push(
            Problem::new(Code::RootMissing, "this extra root is not a folder").in_file(&root.path),
        );
    }
}
