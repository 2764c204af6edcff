//! Every skill of a view, with what is known about it at a glance.

pub mod details;

use std::{
    collections::BTreeMap,
    sync::{Arc, OnceLock},
};

use rayon::prelude::*;

use crate::core::{
    context::Context,
    host::{Inventory, Listing, Skill},
    install::provenance::{self, Receipt},
    learn::inbox,
    memory::{self, Memory},
    optimize::{OptimizationState, Store},
    search::similar::Descriptions,
    settings::Settings,
    skill::problem::Severity,
    sys::{env::Env, error::Result, file, outline::Tone, watch::WatchList},
};

/// What the tree shows beside a skill's name.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Marks {
    pub learnings: usize,
    /// A memory file has a problem.
    pub memory_trouble: bool,
    pub optimization: OptimizationState,
    /// It differs from what was installed.
    pub edited: bool,
    /// Its worst problem.
    pub problem: Option<Severity>,
}

impl Marks {
    /// Short words for whatever is not ordinary about a skill, apart from its status.
    pub fn badges(self, skill: &Skill) -> Vec<(String, Tone)> {
        let problem = self.problem.map(|severity| {
            (
                severity.to_string(),
                if severity == Severity::Error {
                    Tone::Bad
                } else {
                    Tone::Warning
                },
            )
        });
        let contested = skill
            .contested
            .iter()
            .next()
            .map(|host| (format!("≠{host}"), Tone::Warning));
        let memory = match (self.learnings, self.memory_trouble) {
            (_, true) => Some(("mem!".into(), Tone::Warning)),
            (0, _) => None,
            (count, _) => Some((format!("mem {count}"), Tone::Plain)),
        };
        let optimization = (self.optimization != OptimizationState::Raw)
            .then(|| (self.optimization.to_string(), self.optimization.tone()));
        [
            problem,
            contested,
            memory,
            optimization,
            self.edited.then(|| ("edited".into(), Tone::Plain)),
        ]
        .into_iter()
        .flatten()
        .collect()
    }
}

/// The skills of one view, as they were when the roots were scanned.
pub struct Deck {
    pub(crate) context: Context,
    pub(crate) listing: Listing,
    pub(crate) store: Store,
    pub(crate) memories: BTreeMap<String, Memory>,
    descriptions: OnceLock<Descriptions>,
}

impl Deck {
    /// Scans every root. A broken file is listed with its problems, so this cannot fail.
    pub fn discover(context: &Context) -> Self {
        Self::of(context, Inventory::scan(context.layout(), None, None))
    }

    pub(crate) fn of(context: &Context, inventory: Inventory) -> Self {
        let listing = Listing::new(Arc::new(inventory), &context.capabilities);
        Self {
            context: context.clone(),
            listing,
            store: Store::open(&context.env),
            memories: Memory::all(&context.env),
            descriptions: OnceLock::new(),
        }
    }

    /// In the view's order of precedence.
    pub fn skills(&self) -> &[Skill] {
        &self.listing.skills
    }

    /// The skill that a name or a path means. A name means the copy that wins.
    pub fn find(&self, name_or_path: &str) -> Result<Skill> {
        self.listing.find(self.env(), name_or_path)
    }

    pub(crate) fn env(&self) -> &Env {
        &self.context.env
    }

    pub(crate) fn index_of(&self, skill: &Skill) -> Option<usize> {
        self.skills()
            .iter()
            .position(|other| Arc::ptr_eq(&other.file, &skill.file))
    }

    /// The loaded skills whose descriptions compete with this one's.
    pub(crate) fn competitors(&self, index: usize) -> Vec<(&Skill, f32)> {
        self.descriptions
            .get_or_init(|| Descriptions::new(&self.listing))
            .competitors(&self.listing, index)
    }

    /// One for each skill.
    pub(crate) fn marks(&self) -> Vec<Marks> {
        let edited = Receipt::edited_folders(self.env());
        let marks = |skill: &Skill| {
            let memory = self.memories.get(&*skill.memory_name());
            Marks {
                learnings: memory.map_or(0, |memory| memory.learnings().len()),
                memory_trouble: memory.is_some_and(|memory| !memory.problems().is_empty()),
                optimization: self.store.state(skill),
                edited: edited.contains(file::parent(&skill.file.real)),
                problem: skill
                    .problems()
                    .iter()
                    .map(|problem| problem.severity())
                    .min(),
            }
        };
        self.skills().par_iter().map(marks).collect()
    }

    /// Whether a look at the disk on the off chance has found nothing new.
    pub(crate) fn looks_like(&self, other: &Self) -> bool {
        let same_file = |a: &Skill, b: &Skill| {
            Arc::ptr_eq(&a.file, &b.file)
                || a.file.stamp.is_none() && !a.file.is_readable() && a.file == b.file
        };
        let same = |(a, b): (&Skill, &Skill)| {
            same_file(a, b) && (&a.path, &a.why, a.hosts) == (&b.path, &b.why, b.hosts)
        };
        self.skills().len() == other.skills().len()
            && self.skills().iter().zip(other.skills()).all(same)
            && (
                &self.memories,
                &self.store,
                &self.listing.inventory.problems,
            ) == (
                &other.memories,
                &other.store,
                &other.listing.inventory.problems,
            )
    }

    /// Everything whose change would alter the deck or its marks.
    pub(crate) fn watch_list(&self) -> WatchList {
        let (env, mut watch_list) = (self.env(), WatchList::default());
        self.listing.inventory.watch(&mut watch_list);
        self.store.watch(&mut watch_list);
        memory::watch(env, &mut watch_list);
        watch_list.folder(&inbox::folder(env));
        watch_list.folder(&provenance::receipts_folder(env));
        // These decide whether a file is committed or ignored.
        [".gitignore", ".git/index"]
            .iter()
            .for_each(|name| watch_list.path(&env.top().join(name)));
        watch_list.path(&Settings::path(env));
        watch_list
    }
}
