//! The result of one scan, with all that the tree and the header need already worked out.

use std::{
    path::Path,
    sync::{
        Arc, OnceLock,
        atomic::{AtomicU64, Ordering},
    },
};

use super::{arrangement::Arrangement, keymap::Keymap};
use crate::core::{
    agent::{Skill, Status, catalog::Gauge},
    inspect::deck::{Deck, marks::Marks},
    learn::inbox,
    measure::optimize::{policy, policy::Policy},
};

/// How far a scan has come, and how it will be kept current.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ScanState {
    /// The first scan is still in progress, so skills may be missing.
    Partial,
    /// It is complete, and the file system reports changes.
    Watched,
    /// It is complete, and is repeated on a timer.
    Polled,
}

/// One scan. It is made off the event loop, and never changes.
pub struct Snapshot {
    /// A number that no other snapshot has.
    pub id: u64,
    /// The sequence number of the latest scan request when this was made.
    pub scan: u64,
    pub state: ScanState,
    pub deck: Deck,
    /// The keys under the deck's settings, for texts that are made off the event loop.
    pub keymap: Keymap,
    /// The marks of each skill in the deck.
    pub marks: Vec<Marks>,
    /// Each skill's characters in the catalogue.
    pub costs: Vec<usize>,
    pub by_root: Arc<Arrangement>,
    /// The view's catalogue, or in the `all` view those of the agents, the fullest first. A partial scan has none.
    pub gauges: Vec<Gauge>,
    /// Nine names in ten are no wider than this.
    pub usual_name_width: usize,
    /// How many skills are shadowed.
    pub shadowed: usize,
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
        let mut gauges = Vec::new();
        if state != ScanState::Partial {
            let catalog = deck.context.catalog(&deck.listing);

            for entry in &catalog.entries {
                if let Some(index) = skills.element_offset(entry.skill) {
                    costs[index] = entry.cost;
                }
            }
            gauges = catalog.into_gauges();
        }

        let mut name_widths: Vec<_> = skills.iter().map(|skill| skill.name().len()).collect();
        name_widths.sort_unstable();
        Self {
            usual_name_width: name_widths
                .get(name_widths.len() * 9 / 10)
                .copied()
                .unwrap_or(0),
            id: MADE.fetch_add(1, Ordering::Relaxed),
            scan,
            state,
            keymap: Keymap::new(&deck.context).unwrap_or_default(),
            shadowed: skills
                .iter()
                .filter(|skill| skill.status() == Status::Shadowed && !skill.is_second_copy())
                .count(),
            by_root: Arc::new(Arrangement::by_root(&deck)),
            inbox: inbox::waiting(deck.env()).map_or(0, |waiting| waiting.len()),
            policy: OnceLock::new(),
            deck,
            marks,
            costs,
            gauges,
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
            && self.gauges == other.gauges
            && self.state == other.state
    }
}
