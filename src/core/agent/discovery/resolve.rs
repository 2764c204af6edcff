//! Applying one view's rules to the inventory: which files it loads, and by what names.

use std::{borrow::Cow, collections::hash_map::Entry, sync::Arc};

use foldhash::{HashMap, HashSet};

use super::{
    naming,
    naming::EnclosingPlugins,
    rules::{Collision, Gating, Identity, Prefix, Route, Rules},
    walk::Place,
};
use crate::core::{
    agent::{
        Inventory, Root, Scope, Status, View, Why,
        discovery::root::Approach,
        settings::switches::{Position, Switched},
    },
    skill::header::{FileTrait, Kind},
    sys::file,
};

/// A view's status for one real file. Where several places lead to the file, the best status counts.
#[derive(Clone)]
pub struct FileStatus {
    /// The position of that place's root among the view's roots.
    pub root: u32,
    /// The position of that place in the inventory.
    pub place: u32,
    pub why: Why,
    /// The plugin name that prefixes the skill's name.
    pub prefix: Option<Arc<str>>,
}

/// A view's statuses, at the position of each file's first place. A file outside the view's roots has `None`.
pub type FileStatuses = Vec<Option<FileStatus>>;

/// Judges every file in a view's roots.
pub fn resolve(inventory: &Inventory, view: View, capabilities: &[String]) -> FileStatuses {
    let count = inventory.places.len();
    let roots = inventory.layout.roots(view);
    let count_in_view = roots.iter().map(|root| inventory.count_in(root)).sum();
    let store = roots
        .iter()
        .filter(|root| root.approach == Approach::ThroughSets);
    let in_sets = store
        .flat_map(|root| inventory.places_in(root))
        .map(|position| inventory.firsts[position])
        .collect();
    let mut resolver = Resolver {
        in_sets,
        inventory,
        view,
        capabilities,
        statuses: vec![None; count],
        winners: HashMap::with_capacity_and_hasher(count_in_view, Default::default()),
        names_of_several_plugins: names_of_several_plugins(inventory, view),
        enclosing_plugins: EnclosingPlugins::default(),
        replaced_for_model: HashSet::default(),
    };
    for (root, root_position) in roots.iter().zip(0..) {
        for position in inventory.places_in(root) {
            resolver.visit(root, root_position, position);
        }
    }
    resolver.statuses
}

struct Resolver<'a> {
    inventory: &'a Inventory,
    view: View,
    capabilities: &'a [String],
    statuses: FileStatuses,
    /// The first places of the skills that are in sets, in the one view that has their store.
    in_sets: HashSet<u32>,
    /// For each name, the position of the place that took it first.
    winners: HashMap<Cow<'a, str>, usize>,
    names_of_several_plugins: HashSet<Cow<'a, str>>,
    enclosing_plugins: EnclosingPlugins,
    /// The positions of winners that are hidden from the model, which gets another copy instead.
    replaced_for_model: HashSet<usize>,
}

impl Resolver<'_> {
    /// Works out the status of one place, and keeps it unless its file already has a better one.
    fn visit(&mut self, root: &Root, root_position: u32, position: usize) {
        let first = self.inventory.firsts[position] as usize;
        let earlier = self.statuses[first]
            .as_ref()
            .map(|resolved| resolved.why.status());
        let is_decided = matches!(
            earlier,
            Some(Status::Active | Status::Ambiguous | Status::Gated)
        ) || (earlier == Some(Status::Disabled)
            && self
                .view
                .profile()
                .switches
                .is_some_and(|format| format.goes_by_path()));
        // A skill of a set is the user's, though a project has links to it.
        let is_link_to_set =
            root.approach != Approach::ThroughSets && self.in_sets.contains(&(first as u32));
        if is_decided || is_link_to_set {
            return;
        }

        let prefix = self.prefix(root, &self.inventory.places[position]);
        let why = self.judge(root, position, prefix.as_deref());
        if earlier.is_none_or(|status| why.status() < status) {
            self.statuses[first] = Some(FileStatus {
                root: root_position,
                place: position as u32,
                why,
                prefix,
            });
        }
    }

    /// The plugin's name that the view puts in front of a skill's.
    fn prefix(&mut self, root: &Root, place: &Place) -> Option<Arc<str>> {
        let layout = &self.inventory.layout;
        let bare_name = || naming::bare_name(self.view.rules().identity, root, place);
        let is_given = match (root.prefix, &root.plugin) {
            // This reads each skill's folder, so it is done only for the view in use and for present agents.
            (Prefix::NearestManifest(name_in), None) if layout.is_in_question(self.view) => {
                return self
                    .enclosing_plugins
                    .of_skill(file::parent(&place.file.real), name_in);
            }
            (_, None) | (Prefix::Never, _) => false,
            (Prefix::Always | Prefix::NearestManifest(_), Some(_)) => true,
            (Prefix::AmongPlugins, Some(_)) => {
                let name = bare_name();
                self.names_of_several_plugins.contains(&name) && !self.winners.contains_key(&name)
            }
            (Prefix::WhereTaken, Some(plugin)) => {
                let winner = self.winners.get(&bare_name());
                winner.is_some_and(|winner| self.plugin_at(*winner) != Some(&plugin.name))
            }
        };
        let plugin = root.plugin.as_ref()?;
        is_given.then(|| plugin.name.as_str().into())
    }

    /// The name of the plugin in which a place that has been judged was found.
    fn plugin_at(&self, position: usize) -> Option<&String> {
        let resolved = self.statuses[self.inventory.firsts[position] as usize].as_ref()?;
        let root = &self.inventory.layout.roots(self.view)[resolved.root as usize];
        root.plugin.as_ref().map(|plugin| &plugin.name)
    }

    fn judge(&mut self, root: &Root, position: usize, prefix: Option<&str>) -> Why {
        let inventory = self.inventory;
        let rules = self.view.rules();
        let place = &inventory.places[position];
        if let Some(why) = why_skipped(rules, root, place) {
            return why;
        }

        if root.approach == Approach::ThroughSets && inventory.paths_to(&place.file.real).len() < 2
        {
            return Why::InOtherSet;
        }
        let name = naming::full_name(rules.identity, root, place, prefix);
        let switches = &inventory.layout.settings(self.view).switches;
        let switched = Switched {
            name: &name,
            real: &place.file.real,
            path: &place.path,
            scope: root.scope,
        };
        if let Position::Off(reason) = switches.position(switched) {
            return Why::Off(reason.clone());
        }
        // A skill that waits for certain files takes no name until then.
        if root.approach == Approach::InPackage
            && let Some(package) = root.owner()
        {
            return Why::InPackage(package.into());
        }
        if root.honours_paths
            && let Some(patterns) = &place.file.header.paths
            && !place.file.header.traits.contains(FileTrait::BrokenYaml)
        {
            return Why::OnPaths(patterns.clone());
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
        if self.view.profile().catalog.falls_back_on_shadowed()
            && inventory.places[winner].file.header.hidden_from_model
            && !place.file.header.hidden_from_model
            && self.replaced_for_model.insert(winner)
        {
            return Why::ForModel(winner_path);
        }
        if rules.collision == Collision::FirstWins {
            return Why::BeatenBy(winner_path);
        }
        if let Some(resolved) = &mut self.statuses[inventory.firsts[winner] as usize] {
            resolved.why = Why::Beside(place.path.clone());
        }
        Why::Beside(winner_path)
    }
}

/// Why an agent would not load this place, whatever other skills there are.
fn why_skipped(rules: &Rules, root: &Root, place: &Place) -> Option<Why> {
    let header = &place.file.header;
    if root.scope == Scope::User
        && place.depth > 1
        && (place.route & root.walk.avoids).contains(Route::Synced)
    {
        return Some(Why::Synced);
    }
    if place.depth > root.walk.depth {
        return Some(Why::TooDeep(root.walk.depth));
    }
    let mut avoids = root.walk.avoids;
    if root.loose_files.count_at(place.depth)
        && place.path.extension().is_some_and(|ending| ending == "md")
    {
        avoids -= Route::OtherCase;
    }
    if let Some(route) = (place.route & avoids).iter().next() {
        return Some(Why::Route(route));
    }
    if let Some(barrier) = &root.barrier {
        return Some(barrier.clone());
    }
    if leaves_its_plugin(root, place) {
        return Some(Why::OutsidePlugin);
    }

    let mut skips = rules.skips;
    if place.file.kind == Kind::Command {
        skips -= FileTrait::NoFrontmatter;
    }
    if let Some(file_trait) = (header.traits & skips).iter().next() {
        return Some(Why::FileTrait(file_trait));
    }
    if rules.identity == Identity::MatchingName
        && header.name.as_deref() != Some(&naming::folder_name(&place.path))
    {
        return Some(Why::NameMismatch);
    }
    if rules.identity == Identity::HyphenatedName && !naming::has_plain_name(place) {
        return Some(Why::UnusualName);
    }
    None
}

/// Whether a link leads further out of a plugin than its agent allows.
fn leaves_its_plugin(root: &Root, place: &Place) -> bool {
    let is_linked = !place
        .route
        .is_disjoint(Route::LinkedFile | Route::LinkedFolder);
    let bounds = root
        .plugin
        .as_ref()
        .and_then(|plugin| plugin.bounds.as_ref());
    is_linked && bounds.is_some_and(|bounds| !place.file.real.starts_with(bounds))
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

/// The names under which several plugins have a skill.
fn names_of_several_plugins(inventory: &Inventory, view: View) -> HashSet<Cow<'_, str>> {
    let rules = view.rules();
    let mut first_plugins = HashMap::default();
    let mut shared = HashSet::default();
    for root in inventory.layout.roots(view) {
        let (Some(plugin), Prefix::AmongPlugins) = (&root.plugin, root.prefix) else {
            continue;
        };
        for place in &inventory.places[inventory.places_in(root)] {
            if why_skipped(rules, root, place).is_none() {
                let name = naming::bare_name(rules.identity, root, place);
                if *first_plugins.entry(name.clone()).or_insert(&plugin.name) != &plugin.name {
                    shared.insert(name);
                }
            }
        }
    }
    shared
}
