//! The skill files as a scan would find them once a plan has been applied.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    sync::Arc,
};

use enumset::EnumSet;
use foldhash::HashSet;

use crate::core::{
    agent::{
        Root,
        discovery::{rules::Route, walk::Place},
    },
    change::Plan,
    files::{Blob, Leaf, Node},
    skill::{
        file::{SKILL_FILE, SkillFile},
        header::Kind,
    },
    sys::file,
};

/// The disk, with a plan's steps laid over it.
pub struct Overlay<'a> {
    steps: BTreeMap<&'a Path, &'a Node>,
}

enum Found<'a> {
    Nothing,
    Link(PathBuf),
    /// A file that the plan writes.
    Written(&'a Blob),
    /// A folder, or a file that stays as it is.
    Other,
}

impl<'a> Overlay<'a> {
    pub fn new(plan: &'a Plan) -> Self {
        let steps = plan.steps().map(|step| (step.path.as_path(), &step.after));
        Self {
            steps: steps.collect(),
        }
    }

    /// The places of one root, given those that it has now.
    pub fn places_in(&self, root: &Root, present: &[Place]) -> Vec<Place> {
        let mut places: Vec<_> = present
            .iter()
            .filter_map(|place| self.changed(place))
            .collect();
        if root.kind != Kind::Skill || root.plugin.is_some() || root.repository.is_some() {
            return places;
        }

        let real_root = file::resolve(&root.path);
        let known: HashSet<_> = places.iter().map(|place| place.path.clone()).collect();
        let known_count = places.len();
        let in_root = self
            .steps
            .range(real_root.as_path()..)
            .take_while(|(path, _)| path.starts_with(&real_root));
        for (folder, _) in in_root {
            let inside = file::relative(&real_root, folder);
            let path: Arc<Path> = root.path.join(&inside).join(SKILL_FILE).into();
            if !known.contains(&path)
                && let Some(real) = self.resolve(&path)
            {
                let route = if real.starts_with(folder) {
                    EnumSet::empty()
                } else {
                    Route::LinkedFolder.into()
                };
                places.push(Place {
                    path,
                    file: self.read(real, Kind::Skill),
                    depth: inside.iter().count() as u8,
                    route,
                });
            }
        }
        if places.len() > known_count {
            places.sort_by(|one, other| one.path.cmp(&other.path));
        }
        places
    }

    /// A place as it will be after the plan, or `None` if its file will be gone.
    fn changed(&self, place: &Place) -> Option<Place> {
        let is_linked = !place
            .route
            .is_disjoint(Route::LinkedFile | Route::LinkedFolder);
        if !is_linked && self.step_at_or_above(&place.file.real).is_none() {
            return Some(place.clone());
        }

        let real = self.resolve(&place.path)?;
        let mut changed = place.clone();
        if real != *place.file.real {
            changed.route |= Route::LinkedFolder;
        }
        if real != *place.file.real || self.step_at_or_above(&real).is_some() {
            changed.file = self.read(real, place.file.kind);
        }
        Some(changed)
    }

    fn read(&self, real: PathBuf, kind: Kind) -> Arc<SkillFile> {
        Arc::new(match self.at(&real) {
            Found::Written(blob) => SkillFile::parse(real.into(), kind, &blob.bytes),
            _ => SkillFile::load(&real, kind),
        })
    }

    /// The real path after the plan, or `None` if nothing will be there.
    pub fn resolve(&self, path: &Path) -> Option<PathBuf> {
        let real = file::follow(path, |real| match self.at(real) {
            Found::Link(target) => Some(target),
            _ => None,
        })?;
        (!matches!(self.at(&real), Found::Nothing)).then_some(real)
    }

    /// The first link on a path that the plan leaves dangling.
    pub fn dead_link_on<'p>(&self, path: &'p Path) -> Option<&'p Path> {
        let first_gone = path
            .ancestors()
            .filter(|step| self.resolve(step).is_none())
            .last()?;
        let stays = matches!(self.at(&file::resolve_parent(first_gone)), Found::Link(_));
        (stays && first_gone.exists()).then_some(first_gone)
    }

    fn step_at_or_above<'p>(&self, real: &'p Path) -> Option<(&'p Path, &'a Node)> {
        real.ancestors()
            .find_map(|path| Some((path, *self.steps.get(path)?)))
    }

    fn at(&self, real: &Path) -> Found<'a> {
        let Some((top, node)) = self.step_at_or_above(real) else {
            return match real.read_link() {
                Ok(target) => Found::Link(target),
                Err(_) if real.exists() => Found::Other,
                Err(_) => Found::Nothing,
            };
        };
        let inside = file::relative(top, real);
        match node {
            Node::File(blob) if top == real => Found::Written(blob),
            Node::Link(target) if top == real => Found::Link(target.clone()),
            Node::Folder(tree) => match tree.leaves.get(&inside) {
                Some(Leaf::File(blob)) => Found::Written(blob),
                Some(Leaf::Link(target)) => Found::Link(target.clone()),
                _ if tree.at_and_below(&inside).next().is_some() => Found::Other,
                _ => Found::Nothing,
            },
            _ => Found::Nothing,
        }
    }
}
