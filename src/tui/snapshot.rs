//! The result of one scan, with all that the tree and the header need already worked out.

use std::{
    ops::Range,
    path::Path,
    sync::{
        Arc, OnceLock,
        atomic::{AtomicU64, Ordering},
    },
};

use rayon::prelude::*;

use super::keymap::Keymap;
use crate::core::{
    deck::{Deck, marks::Marks},
    host::{Root, Scope, Skill, Status, Why, catalog::Gauge},
    learn::inbox,
    optimize::policy::{self, Policy},
    skill::header::Kind,
};

/// How far a scan has come, and how it will be kept current.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ScanState {
    /// The first scan is still finding skills.
    Partial,
    /// It is complete, and the file system reports changes.
    Watched,
    /// It is complete, and is repeated on a timer.
    Polled,
}

/// A heading in the tree: a scope, or a root within it.
#[derive(Debug, Clone, PartialEq)]
pub struct Group {
    pub label: String,
    /// What identifies it from one scan to the next.
    pub key: String,
    pub is_root: bool,
    /// Where its skills are in `Snapshot::order`.
    pub range: Range<usize>,
}

/// One scan. It is made off the event loop, and never changes.
pub struct Snapshot {
    /// A number that no other snapshot has.
    pub id: u64,
    /// The number of the scan that was last asked for when this was made.
    pub scan: u64,
    pub state: ScanState,
    pub deck: Deck,
    /// The keys under the deck's settings, for texts that are made off the event loop.
    pub keymap: Keymap,
    /// The marks of each skill in the deck.
    pub marks: Vec<Marks>,
    /// Each skill's characters in the catalogue.
    pub costs: Vec<usize>,
    /// The skills' positions in the deck, by scope, root and name.
    pub order: Vec<usize>,
    /// Each scope, followed by its roots.
    pub groups: Vec<Group>,
    /// The view's catalogue, or in the `all` view that of the fullest agent.
    pub gauge: Gauge,
    /// How many skills are shadowed.
    pub shadowed: usize,
    /// How many skills, roots and settings files have a problem.
    pub problems: usize,
    /// How many findings wait in the inbox.
    pub inbox: usize,
    policy: OnceLock<Option<Policy>>,
}

impl Snapshot {
    pub fn new(deck: Deck, scan: u64, state: ScanState) -> Self {
        static MADE: AtomicU64 = AtomicU64::new(0);

        let skills = deck.skills();
        let marks = Marks::of_all(&deck);
        let mut costs = vec![0; skills.len()];
        let mut gauge = Gauge::default();
        if state != ScanState::Partial {
            let catalog = deck.context.catalog(&deck.listing);
            gauge = catalog.gauges().remove(0);
            for entry in &catalog.entries {
                if let Some(index) = skills.element_offset(entry.skill) {
                    costs[index] = entry.cost;
                }
            }
        }
        let (order, groups) = arrange(&deck);

        Self {
            id: MADE.fetch_add(1, Ordering::Relaxed),
            scan,
            state,
            keymap: Keymap::new(&deck.context).unwrap_or_default(),
            shadowed: skills
                .iter()
                .filter(|skill| skill.status() == Status::Shadowed)
                .count(),
            problems: marks.iter().filter(|marks| marks.has_problem()).count()
                + deck.listing.inventory.problems.len(),
            inbox: inbox::waiting(deck.env()).map_or(0, |waiting| waiting.len()),
            policy: OnceLock::new(),
            deck,
            marks,
            costs,
            order,
            groups,
            gauge,
        }
    }

    pub fn skills(&self) -> &[Skill] {
        self.deck.skills()
    }

    /// The position of the skill with this real file.
    pub fn index_of(&self, real: &Path) -> Option<usize> {
        self.skills()
            .iter()
            .position(|skill| skill.file.real.as_os_str() == real.as_os_str())
    }

    /// The positions of a group's skills, by name.
    pub fn members(&self, group: &Group) -> &[usize] {
        &self.order[group.range.clone()]
    }

    /// Whether git sees the artifacts. The first call asks git.
    pub fn policy(&self) -> Option<Policy> {
        *self
            .policy
            .get_or_init(|| policy::of_workspace(self.deck.env(), &self.deck.store))
    }

    /// Whether the terminal would show the same for another snapshot.
    pub fn looks_like(&self, other: &Self) -> bool {
        self.deck.is_same_as(&other.deck)
            && self.marks == other.marks
            && self.inbox == other.inbox
            && self.gauge == other.gauge
            && self.state == other.state
    }
}

/// A top-level heading. They show in the order in which they sort.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Section {
    Scope(Scope),
    /// The skills outside the view's roots.
    NotRead,
}

/// The skills of one root.
struct RootMembers<'a> {
    root: &'a Root,
    section: Section,
    /// Positions in the deck.
    members: Vec<usize>,
}

/// Puts the skills in the tree's order, and makes the headings.
fn arrange(deck: &Deck) -> (Vec<usize>, Vec<Group>) {
    let mut order = Vec::with_capacity(deck.skills().len());
    let mut groups = Vec::new();
    for roots in by_root(deck.skills()).chunk_by(|a, b| a.section == b.section) {
        let section = match roots[0].section {
            Section::Scope(scope) => scope.to_string(),
            Section::NotRead => format!("not read by {}", deck.listing.view),
        };
        let count: usize = roots.iter().map(|root| root.members.len()).sum();
        groups.push(Group {
            label: section.clone(),
            key: section.clone(),
            is_root: false,
            range: order.len()..order.len() + count,
        });

        for RootMembers { root, members, .. } in roots {
            groups.push(Group {
                label: root_label(deck, root),
                key: format!("{section} {}", root.path.display()),
                is_root: true,
                range: order.len()..order.len() + members.len(),
            });
            order.extend(members);
        }
    }
    (order, groups)
}

/// Splits the skills by root, with the roots by section and each one's skills by name.
fn by_root(skills: &[Skill]) -> Vec<RootMembers<'_>> {
    let mut roots = Vec::new();
    let mut start = 0;
    for neighbours in skills.chunk_by(|a, b| Arc::ptr_eq(&a.root, &b.root)) {
        let first = &neighbours[0];
        let section = if first.why == Why::Elsewhere {
            Section::NotRead
        } else {
            Section::Scope(first.scope())
        };
        roots.push(RootMembers {
            root: &first.root,
            section,
            members: (start..start + neighbours.len()).collect(),
        });
        start += neighbours.len();
    }
    roots.sort_by_key(|root| root.section);

    let lower_case = |index: &usize| {
        skills[*index]
            .name()
            .bytes()
            .map(|byte| byte.to_ascii_lowercase())
    };
    roots.par_iter_mut().for_each(|root| {
        root.members
            .sort_by(|a, b| lower_case(a).cmp(lower_case(b)))
    });
    roots
}

fn root_label(deck: &Deck, root: &Root) -> String {
    match (&root.plugin, root.kind) {
        (Some(plugin), Kind::Command) => format!("{} commands", plugin.name),
        (Some(plugin), Kind::Skill) => plugin.name.clone(),
        (None, _) => deck.env().short(&root.path),
    }
}
