//! Applying one view's rules to the inventory: which files it loads, and by what names.

use std::{borrow::Cow, collections::hash_map::Entry, path::Path, sync::Arc};

use foldhash::HashMap;

use super::{
    Inventory, Root, Status, View, Why,
    rules::{Collision, Gating, Identity, Route, Rules},
    switches::Position,
    walk::Place,
};
use crate::core::{
    skill::header::{FileTrait, Kind},
    sys::file,
};

/// The characters that `Identity::FileSafeName` replaces.
const UNSAFE_IN_FILE_NAMES: [char; 9] = [':', '\\', '/', '<', '>', '*', '?', '"', '|'];

/// What a view makes of one real file, by the way to it that fares best.
#[derive(Clone)]
pub struct Verdict {
    /// The position of that way's root among the view's roots.
    pub root: u32,
    /// The position of that way in the inventory's places.
    pub place: u32,
    pub why: Why,
}

/// A view's verdicts, at the position of each file's first place. A file outside the view's roots has none.
pub type Verdicts = Vec<Option<Verdict>>;

/// Judges every file in a view's roots.
pub fn resolve(inventory: &Inventory, view: View, capabilities: &[String]) -> Verdicts {
    let count = inventory.places.len();
    let mut resolver = Resolver {
        inventory,
        view,
        capabilities,
        verdicts: vec![None; count],
        winners: HashMap::with_capacity_and_hasher(count, Default::default()),
    };
    for (root, root_position) in inventory.layout.roots(view).iter().zip(0..) {
        for position in inventory.places_in(root) {
            resolver.visit(root, root_position, position);
        }
    }
    resolver.verdicts
}

struct Resolver<'a> {
    inventory: &'a Inventory,
    view: View,
    capabilities: &'a [String],
    verdicts: Verdicts,
    /// For each name, the position of the place that took it first.
    winners: HashMap<Cow<'a, str>, usize>,
}

impl Resolver<'_> {
    /// Judges one place, and keeps the verdict if its file has no better one.
    fn visit(&mut self, root: &Root, root_position: u32, position: usize) {
        let first = self.inventory.firsts[position] as usize;
        let earlier = self.verdicts[first]
            .as_ref()
            .map(|verdict| verdict.why.status());
        let already_has_its_name = matches!(
            earlier,
            Some(Status::Active | Status::Ambiguous | Status::Gated)
        );
        if already_has_its_name {
            return;
        }

        let why = self.judge(root, position);
        if earlier.is_none_or(|status| why.status() < status) {
            self.verdicts[first] = Some(Verdict {
                root: root_position,
                place: position as u32,
                why,
            });
        }
    }

    fn judge(&mut self, root: &Root, position: usize) -> Why {
        let inventory = self.inventory;
        let rules = self.view.rules();
        let place = &inventory.places[position];
        if let Some(why) = why_skipped(rules, root, place) {
            return why;
        }

        let name = name_in(rules, root, place);
        let switches = &inventory.layout.settings(self.view).switches;
        if let Position::Off(reason) = switches.position(&name, &place.file.real) {
            return Why::Off(reason.clone());
        }

        let winner = match self.winners.entry(name) {
            Entry::Occupied(taken) => *taken.get(),
            Entry::Vacant(free) => {
                free.insert(position);
                return why_gated(rules.gating, root, place, self.capabilities)
                    .unwrap_or(Why::Loaded);
            }
        };
        let winner_path = inventory.places[winner].path.clone();
        if rules.collision == Collision::FirstWins {
            return Why::BeatenBy(winner_path);
        }
        if let Some(verdict) = &mut self.verdicts[inventory.firsts[winner] as usize] {
            verdict.why = Why::Beside(place.path.clone());
        }
        Why::Beside(winner_path)
    }
}

/// Why a host would not load this place, whatever other skills there are.
fn why_skipped(rules: &Rules, root: &Root, place: &Place) -> Option<Why> {
    let header = &place.file.header;
    if place.depth > root.walk.depth {
        return Some(Why::TooDeep);
    }
    if let Some(route) = (place.route & root.walk.avoids).iter().next() {
        return Some(Why::Route(route));
    }
    if let Some(barrier) = &root.barrier {
        return Some(barrier.clone());
    }
    if let Some(file_trait) = (header.traits & rules.skips).iter().next() {
        return Some(Why::FileTrait(file_trait));
    }
    if rules.identity == Identity::MatchingName
        && header.name.as_deref() != Some(&folder_name(&place.path))
    {
        return Some(Why::NameMismatch);
    }
    None
}

/// Names the capabilities that a skill or its plugin needs, and that are not given.
fn why_gated(gating: Gating, root: &Root, place: &Place, given: &[String]) -> Option<Why> {
    let header = &place.file.header;
    let mut needed: Vec<String> = match gating {
        Gating::None => return None,
        Gating::ListOnly if header.traits.contains(FileTrait::CapabilitiesAsText) => Vec::new(),
        Gating::ListOnly | Gating::AnyForm => header.capabilities.to_vec(),
    };
    if let Some(plugin) = &root.plugin {
        needed.extend_from_slice(&plugin.capabilities);
    }
    needed.retain(|name| !given.contains(name));
    if needed.is_empty() {
        return None;
    }
    needed.sort();
    needed.dedup();
    Some(Why::Lacks(Arc::from(needed)))
}

/// What a view calls the skill at a place.
pub fn name_in<'a>(rules: &Rules, root: &Root, place: &'a Place) -> Cow<'a, str> {
    let bare = match root.kind {
        Kind::Command => command_name(root, place).into(),
        Kind::Skill => skill_name(rules.identity, place),
    };
    match &root.plugin {
        Some(plugin) if rules.prefixes_plugins => format!("{}:{bare}", plugin.name).into(),
        _ => bare,
    }
}

fn skill_name(identity: Identity, place: &Place) -> Cow<'_, str> {
    match (identity, place.file.header.name.as_deref()) {
        (Identity::Folder, _) => folder_name(&place.path),
        (Identity::FileSafeName, Some(name)) if name.contains(UNSAFE_IN_FILE_NAMES) => {
            name.replace(UNSAFE_IN_FILE_NAMES, "-").into()
        }
        (_, Some(name)) => name.into(),
        (Identity::NameOrRealFolder, None) if !place.route.contains(Route::LinkedFile) => {
            folder_name(&place.file.real)
        }
        (_, None) => folder_name(&place.path),
    }
}

/// Names a command after its path in the root: `group/name.md` and `group/name/SKILL.md` are both `group:name`.
fn command_name(root: &Root, place: &Place) -> String {
    let named = match place.file.kind {
        Kind::Skill => file::parent(&place.path).to_owned(),
        Kind::Command => place.path.with_extension(""),
    };
    match named.strip_prefix(&root.path) {
        Ok(inside) if !inside.as_os_str().is_empty() => inside.to_string_lossy().replace('/', ":"),
        _ => file::name_of(&named).into_owned(),
    }
}

fn folder_name(file: &Path) -> Cow<'_, str> {
    file::name_of(file::parent(file))
}
