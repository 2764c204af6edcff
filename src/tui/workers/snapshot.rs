//! A deck, with all that the tree and the header need already worked out.

use std::{
    ops::Range,
    path::Path,
    sync::{
        OnceLock,
        atomic::{AtomicU64, Ordering},
    },
};

use rayon::prelude::*;

use crate::core::{
    deck::{Deck, Marks},
    host::{
        Skill, Status, Why,
        catalog::{Catalog, Gauge},
    },
    learn::inbox,
    optimize::policy::{self, Policy},
    skill::header::Kind,
};

/// A scope, or a root within it.
#[derive(Debug, Clone, PartialEq)]
pub struct Group {
    pub label: String,
    /// The same from one scan to the next.
    pub key: String,
    pub is_root: bool,
    /// Into `World::order`.
    pub range: Range<usize>,
    pub skills: usize,
}

pub struct Snapshot {
    /// Differs for every world.
    pub number: u64,
    /// Of the scan that was last asked for when this was made.
    pub scan: u64,
    /// False while the first scan is still finding skills.
    pub is_complete: bool,
    pub is_polling: bool,
    pub deck: Deck,
    pub marks: Vec<Marks>,
    /// Each skill's characters in the catalogue.
    pub costs: Vec<u32>,
    /// The skills by scope, root and name.
    pub order: Vec<u32>,
    pub groups: Vec<Group>,
    pub gauge: Gauge,
    pub shadowed: usize,
    pub problems: usize,
    pub inbox: usize,
    policy: OnceLock<Option<Policy>>,
}

impl Snapshot {
    pub fn new(deck: Deck, scan: u64, is_complete: bool, is_polling: bool) -> Self {
        static MADE: AtomicU64 = AtomicU64::new(0);
        let (marks, skills) = (deck.marks(), deck.skills());
        let mut costs = vec![0; skills.len()];
        let gauge = is_complete.then(|| {
            let catalog = Catalog::new(&deck.listing, deck.context.budget());
            catalog
                .entries
                .iter()
                .filter_map(|entry| Some((skills.element_offset(entry.skill)?, entry.cost)))
                .for_each(|(index, cost)| costs[index] = cost as u32);
            catalog.gauge
        });
        let (order, groups) = grouped(&deck);
        Self {
            number: MADE.fetch_add(1, Ordering::Relaxed),
            shadowed: skills
                .iter()
                .filter(|skill| skill.status() == Status::Shadowed)
                .count(),
            problems: marks
                .iter()
                .filter(|marks| marks.problem.is_some() || marks.memory_trouble)
                .count()
                + deck.listing.inventory.problems.len(),
            inbox: inbox::waiting(deck.env()).map_or(0, |waiting| waiting.len()),
            gauge: gauge.unwrap_or_default(),
            policy: OnceLock::new(),
            scan,
            is_complete,
            is_polling,
            deck,
            marks,
            costs,
            order,
            groups,
        }
    }

    pub fn index_of(&self, real: &Path) -> Option<usize> {
        self.deck
            .skills()
            .iter()
            .position(|skill| skill.file.real.as_os_str() == real.as_os_str())
    }

    /// This asks git, once.
    pub fn policy(&self) -> Option<Policy> {
        *self
            .policy
            .get_or_init(|| policy::of_workspace(self.deck.env(), &self.deck.store))
    }
}

fn grouped(deck: &Deck) -> (Vec<u32>, Vec<Group>) {
    let (skills, indices) = (deck.skills(), Vec::from_iter(0..deck.skills().len() as u32));
    let skill = |index: &u32| &skills[*index as usize];
    let section = |skill: &Skill| {
        (
            skill.why == Why::Elsewhere,
            Some(skill.scope()).filter(|_| skill.why != Why::Elsewhere),
        )
    };
    let mut roots: Vec<_> = indices
        .chunk_by(|a, b| std::sync::Arc::ptr_eq(&skill(a).root, &skill(b).root))
        .map(<[u32]>::to_vec)
        .collect();
    roots.sort_by_key(|root| section(skill(&root[0])));
    let lower = |index: &u32| {
        skill(index)
            .name()
            .bytes()
            .map(|byte| byte.to_ascii_lowercase())
    };
    roots
        .par_iter_mut()
        .for_each(|root| root.sort_by(|a, b| lower(a).cmp(lower(b))));
    let (mut order, mut groups) = (Vec::with_capacity(skills.len()), Vec::new());
    for same in roots.chunk_by(|a, b| section(skill(&a[0])) == section(skill(&b[0]))) {
        let scope = section(skill(&same[0][0])).1.map_or_else(
            || format!("not read by {}", deck.listing.view),
            |scope| scope.to_string(),
        );
        let mut group = |label: String, key, is_root, start: usize, skills: usize| {
            groups.push(Group {
                label,
                key,
                is_root,
                range: start..start + skills,
                skills,
            })
        };
        group(
            scope.clone(),
            scope.clone(),
            false,
            order.len(),
            same.iter().map(Vec::len).sum(),
        );
        for members in same {
            let root = &skill(&members[0]).root;
            let label = root.plugin.as_ref().map_or_else(
                || deck.env().short(&root.path),
                |plugin| {
                    format!(
                        "{}{}",
                        plugin.name,
                        if root.kind == Kind::Command {
                            " commands"
                        } else {
                            ""
                        }
                    )
                },
            );
            group(
                label,
                format!("{scope} {}", root.path.display()),
                true,
                order.len(),
                members.len(),
            );
            order.extend(members);
        }
    }
    (order, groups)
}
