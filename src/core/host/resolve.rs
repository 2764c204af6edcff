//! Applies one view's rules to the inventory.

use std::{borrow::Cow, collections::hash_map::Entry, path::Path, sync::Arc};

use foldhash::HashMap;

use super::{
    Inventory, Root, Status, View, Why,
    rules::{Collision, Gating, Identity, Route, Rules},
    settings::Position,
    walk::Place,
};
use crate::core::{
    skill::header::{FileTrait, Kind},
    sys::file,
};

/// The fate of one real file, and the way to it that fares best.
#[derive(Clone)]
pub struct Verdict {
    /// Into the view's roots.
    pub root: u32,
    pub place: u32,
    pub why: Why,
}

/// Indexed by the first place of each file; `None` for a file outside the view's roots.
pub type Verdicts = Vec<Option<Verdict>>;

pub fn resolve(inventory: &Inventory, view: View, capabilities: &[String]) -> Verdicts {
    let (rules, settings) = (view.rules(), inventory.layout.settings(view));
    let mut verdicts: Verdicts = vec![None; inventory.places.len()];
    let mut winners: HashMap<Cow<str>, usize> =
        HashMap::with_capacity_and_hasher(inventory.places.len(), Default::default());
    for (root, root_index) in inventory.layout.roots(view).iter().zip(0..) {
        for index in inventory.places_in(root) {
            let (place, first) = (&inventory.places[index], inventory.firsts[index] as usize);
            let earlier = verdicts[first].as_ref().map(|verdict| verdict.why.status());
            if earlier.is_some_and(|status| status <= Status::Gated) {
                continue;
            }
            let name = name_in(rules, root, place);
            let off = || match settings.switches.position(&name, &place.file.real) {
                Position::Off(reason) => Some(Why::Off(reason.clone())),
                _ => None,
            };
            let why = obstacle(rules, root, place)
                .or_else(off)
                .unwrap_or_else(|| match winners.entry(name) {
                    Entry::Vacant(free) => {
                        free.insert(index);
                        lacking(rules.gating, root, place, capabilities).unwrap_or(Why::Loaded)
                    }
                    Entry::Occupied(taken) if rules.collision == Collision::FirstWins => {
                        Why::BeatenBy(inventory.places[*taken.get()].path.clone())
                    }
                    Entry::Occupied(taken) => {
                        if let Some(rival) = &mut verdicts[inventory.firsts[*taken.get()] as usize]
                        {
                            rival.why = Why::Beside(place.path.clone());
                        }
                        Why::Beside(inventory.places[*taken.get()].path.clone())
                    }
                });
            if earlier.is_none_or(|status| why.status() < status) {
                verdicts[first] = Some(Verdict {
                    root: root_index,
                    place: index as u32,
                    why,
                });
            }
        }
    }
    verdicts
}

fn obstacle(rules: &Rules, root: &Root, place: &Place) -> Option<Why> {
    let header = &place.file.header;
    let file_trait = (header.traits & rules.skips)
        .iter()
        .next()
        .map(Why::FileTrait);
    let route = (place.route & root.walk.avoids)
        .iter()
        .next()
        .map(Why::Route);
    let too_deep = (place.depth > root.walk.depth).then_some(Why::TooDeep);
    let mismatch = || {
        (rules.identity == Identity::MatchingName
            && header.name.as_deref() != Some(&folder_name(&place.path)))
        .then_some(Why::NameMismatch)
    };
    too_deep
        .or(route)
        .or_else(|| root.barrier.clone())
        .or(file_trait)
        .or_else(mismatch)
}

fn lacking(gating: Gating, root: &Root, place: &Place, given: &[String]) -> Option<Why> {
    let header = &place.file.header;
    let own = match gating {
        Gating::None => return None,
        Gating::ListOnly if header.traits.contains(FileTrait::CapabilitiesAsText) => &[][..],
        _ => &header.capabilities,
    };
    let mut missing: Vec<_> = own
        .iter()
        .chain(root.plugin.iter().flat_map(|plugin| &plugin.capabilities))
        .filter(|name| !given.contains(name))
        .cloned()
        .collect();
    missing.sort();
    missing.dedup();
    (!missing.is_empty()).then(|| Why::Lacks(Arc::from(missing)))
}

fn folder_name(path: &Path) -> Cow<'_, str> {
    file::name_of(file::parent(path))
}

/// What a view calls the skill at a place.
pub fn name_in<'a>(rules: &Rules, root: &Root, place: &'a Place) -> Cow<'a, str> {
    let declared = place.file.header.name.as_deref();
    let bare = match (rules.identity, declared) {
        _ if root.kind == Kind::Command => command_name(root, place).into(),
        (Identity::Folder, _) => folder_name(&place.path),
        (Identity::FileSafeName, Some(name)) if name.contains(UNSAFE) => {
            name.replace(UNSAFE, "-").into()
        }
        (_, Some(name)) => name.into(),
        // Codex knows a linked folder only by its real path.
        (_, None)
            if rules.collision == Collision::AllListed
                && !place.route.contains(Route::LinkedFile) =>
        {
            folder_name(&place.file.real)
        }
        (_, None) => folder_name(&place.path),
    };
    match &root.plugin {
        Some(plugin) if rules.prefixes_plugins => format!("{}:{bare}", plugin.name).into(),
        _ => bare,
    }
}

const UNSAFE: [char; 9] = [':', '\\', '/', '<', '>', '*', '?', '"', '|'];

/// `group/name.md` and `group/name/SKILL.md` are both `group:name`.
fn command_name(root: &Root, place: &Place) -> String {
    let named = if place.file.kind == Kind::Skill {
        file::parent(&place.path).to_owned()
    } else {
        place.path.with_extension("")
    };
    match named.strip_prefix(&root.path) {
        Ok(inside) if !inside.as_os_str().is_empty() => inside.to_string_lossy().replace('/', ":"),
        _ => file::name_of(&named).into_owned(),
    }
}
