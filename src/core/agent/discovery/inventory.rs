//! Every skill file in every root, read once for all views.

use std::{
    ops::Range,
    path::{Path, PathBuf},
    sync::{Arc, OnceLock},
};

use foldhash::HashMap;
use rayon::prelude::*;

use super::{
    ignore_files,
    rules::Route,
    walk::{Folder, FolderEntry, KnownFiles, Place, WalkResult, Walker},
};
use crate::core::{
    agent::{
        Agent, Layout, Root, Scope, View, catalog::record::RecordedCatalog,
        discovery::rules::LooseFiles,
    },
    skill::{
        header::Kind,
        problem::{Code, FileProblem, Problem},
        repository::Repository,
    },
    sys::{env::Env, file, watch::WatchList},
};

/// How many entries of a root are read between two chances to show what has been found.
const BATCH: usize = 512;

/// For each root, by its path and kind, the positions of its places.
type RootRanges = HashMap<(PathBuf, Kind), Range<usize>>;

pub struct Inventory {
    /// Where the scan looked.
    pub layout: Arc<Layout>,
    /// Every path to a skill file. With links, several can lead to one file.
    pub(super) places: Vec<Place>,
    /// For each place, the position of the first place with the same real file. That position identifies the file.
    pub(super) firsts: Vec<u32>,
    by_root: RootRanges,
    /// Positions in `places`, by the real file.
    by_file: OnceLock<HashMap<Arc<Path>, Vec<usize>>>,
    /// Each agent's own record of its catalogue, by `View::index`. It is read when it is first needed.
    records: Vec<OnceLock<Option<RecordedCatalog>>>,
    /// Folders that hold no skill, but might come to.
    folders: Vec<PathBuf>,
    /// What is wrong with roots and settings. Each skill has its own problems.
    pub problems: Vec<FileProblem>,
}

impl Inventory {
    /// Scans every root. Files that have not changed since `previous` are not read again.
    ///
    /// `show_part` is called with ever larger parts of the result, so that a screen can fill early.
    pub fn scan(
        layout: Layout,
        previous: Option<&Self>,
        mut show_part: Option<&mut dyn FnMut(Self)>,
    ) -> Self {
        let layout = Arc::new(layout);
        let known = previous.map(Self::files_by_path).unwrap_or_default();
        let roots = layout.roots(View::All);
        let root_paths: Vec<_> = roots.iter().map(|root| root.path.as_path()).collect();
        let batch_size = if show_part.is_some() {
            BATCH
        } else {
            usize::MAX
        };

        let mut found = WalkResult::default();
        let mut by_root = RootRanges::default();
        let mut next_part_at = BATCH / 2;
        for root in roots {
            let walker = walker_for(&layout, root, &known, &root_paths);
            let key = (root.path.clone(), root.kind);
            let start = found.places.len();
            if let Some(repository) = root.whole_repository() {
                found.places.extend(places_of(repository, &walker));
                by_root.insert(key, start..found.places.len());
                continue;
            }
            if !root.path.is_dir() {
                look_at_non_folder(root, &walker, &mut found);
                by_root.insert(key, start..found.places.len());
                continue;
            }

            let folder = Folder::root(&root.path);
            for batch in folder.entries(&mut found).chunks(batch_size) {
                walk_in_parallel(&walker, &folder, batch, &mut found);
                by_root.insert(key.clone(), start..found.places.len());
                if let Some(show_part) = &mut show_part
                    && found.places.len() >= next_part_at
                {
                    next_part_at = found.places.len() * 4;
                    let part = WalkResult {
                        places: found.places.clone(),
                        ..WalkResult::default()
                    };
                    show_part(Self::new(layout.clone(), part, by_root.clone()));
                }
            }
            if layout
                .roots_in_question(&root.path)
                .any(|own| own.walk.avoids.contains(Route::Ignored))
            {
                ignore_files::mark(&root.path, &mut found.places[start..]);
            }
        }
        Self::new(layout, found, by_root)
    }

    fn new(layout: Arc<Layout>, found: WalkResult, by_root: RootRanges) -> Self {
        let mut first_by_file =
            HashMap::with_capacity_and_hasher(found.places.len(), Default::default());
        let mut firsts = Vec::with_capacity(found.places.len());
        for (place, position) in found.places.iter().zip(0..) {
            let real = place.file.real.as_os_str();
            let first = *first_by_file.entry(real).or_insert(position);
            firsts.push(first);
        }

        let mut problems = layout.problems.clone();
        problems.extend(found.problems);
        Self {
            layout,
            places: found.places,
            firsts,
            by_root,
            by_file: OnceLock::new(),
            records: View::every().map(|_| OnceLock::new()).collect(),
            folders: found.folders,
            problems,
        }
    }

    /// The same scan with other places. `places_of` gets each root with those that it has now.
    pub(super) fn with_places(
        &self,
        mut places_of: impl FnMut(&Root, &[Place]) -> Vec<Place>,
    ) -> Self {
        let mut found = WalkResult::default();
        let mut by_root = RootRanges::default();
        for root in self.layout.roots(View::All) {
            let start = found.places.len();
            found
                .places
                .extend(places_of(root, &self.places[self.places_in(root)]));
            by_root.insert((root.path.clone(), root.kind), start..found.places.len());
        }
        Self::new(self.layout.clone(), found, by_root)
    }

    fn files_by_path(&self) -> KnownFiles<'_> {
        self.places
            .iter()
            .map(|place| (place.file.real.as_os_str(), &place.file))
            .collect()
    }

    /// The positions of the places in a root.
    pub(super) fn places_in(&self, root: &Root) -> Range<usize> {
        self.by_root
            .get(&(root.path.clone(), root.kind))
            .cloned()
            .unwrap_or_default()
    }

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
        match by_file.get(real) {
            Some(positions) => positions
                .iter()
                .map(|position| &*self.places[*position].path)
                .collect(),
            None => Vec::new(),
        }
    }

    /// What an agent offered its model in its latest conversation here.
    pub fn record_of(&self, env: &Env, agent: Agent) -> Option<&RecordedCatalog> {
        // Reading works in parallel, and so must not run under the cell's lock.
        let cell = &self.records[View::Agent(agent).index()];
        if cell.get().is_none() {
            cell.set(RecordedCatalog::read(env, self, agent)).ok();
        }
        cell.get()?.as_ref()
    }

    /// A view's skill files, and the folders whose times show that one was added or removed.
    pub fn paths_bearing_on(&self, view: View) -> impl Iterator<Item = &Path> {
        self.layout.roots(view).iter().flat_map(|root| {
            let places = self.places[self.places_in(root)].iter();
            let on_the_way =
                places.flat_map(|place| place.path.ancestors().take(usize::from(place.depth) + 1));
            on_the_way.chain([root.path.as_path()])
        })
    }

    /// Adds whatever would change the result of a scan to a watch list.
    pub fn watch(&self, watch_list: &mut WatchList) {
        for path in &self.layout.consulted {
            watch_list.add_path(path);
        }
        for folder in &self.layout.consulted_folders {
            watch_list.add_folder(folder);
        }
        for root in self.layout.roots(View::All) {
            watch_list.add_folder(&root.path);
        }
        if let Some(repository) = &self.layout.repository {
            repository.watch(watch_list);
        }
        for folder in &self.folders {
            watch_list.add_existing_folder(folder);
        }
        for place in &self.places {
            watch_list.add_existing_folder(file::parent(&place.file.real));
            let is_linked = !place
                .route
                .is_disjoint(Route::LinkedFile | Route::LinkedFolder);
            if is_linked || !place.file.is_readable() {
                watch_list.add_path(&place.path);
            }
        }
    }
}

/// A walker that goes as far into a root as the `all` view does, or as the view in use does if that is further.
fn walker_for<'a>(
    layout: &Layout,
    root: &Root,
    known: &'a KnownFiles<'a>,
    root_paths: &'a [&'a Path],
) -> Walker<'a> {
    let in_view = layout
        .roots(layout.view)
        .iter()
        .find(|own| own.path == root.path);
    let walk = in_view.map_or(root.walk, |own| own.walk);
    let loose_files = layout
        .roots_in_question(&root.path)
        .map(|own| own.loose_files)
        .find(|loose_files| *loose_files != LooseFiles::Nowhere);
    Walker {
        kind: root.kind,
        loose_files: loose_files.unwrap_or(LooseFiles::Nowhere),
        max_depth: walk.depth.max(root.walk.depth),
        enters_skills: walk.depth > 1 && !walk.avoids.contains(Route::InsideSkill),
        known,
        all_roots: root_paths,
    }
}

fn places_of(repository: &Repository, walker: &Walker) -> Vec<Place> {
    let files: Vec<_> = repository.skill_files().collect();
    files
        .par_iter()
        .filter_map(|skill_file| walker.place_of(skill_file))
        .collect()
}

fn walk_in_parallel(
    walker: &Walker,
    root: &Folder,
    entries: &[FolderEntry],
    found: &mut WalkResult,
) {
    let parts = entries
        .par_iter()
        .fold(WalkResult::default, |mut part, entry| {
            walker.walk_root_entry(root, entry, &mut part);
            part
        });
    for part in parts.collect::<Vec<_>>() {
        found.append(part);
    }
}

/// Handles a root that is no folder. Most are simply absent, which is no problem.
fn look_at_non_folder(root: &Root, walker: &Walker, found: &mut WalkResult) {
    let is_plugin_command = root.kind == Kind::Command && root.plugin.is_some();
    if is_plugin_command && (root.content().is_some() || root.path.is_file()) {
        found.places.push(Place::of_lone_command(root));
    } else if walker.loose_files == LooseFiles::InRoot && file::has_extension(&root.path, &["md"]) {
        found.places.extend(walker.lone_place(&root.path));
    } else if root.path.is_symlink() && !root.path.exists() {
        let problem = Problem::new(Code::BrokenLink, "this root is a link that leads nowhere");
        found.problems.push(problem.in_file(&root.path));
    } else if root.scope == Scope::Extra {
        let problem = Problem::new(Code::RootMissing, "this extra root is not a folder");
        found.problems.push(problem.in_file(&root.path));
    }
}
