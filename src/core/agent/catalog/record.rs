//! An agent's own record of its catalogue. It checks our rules, and tells what the skills without a file cost.

use std::{
    collections::{HashMap, HashSet},
    path::{Path, PathBuf},
};

use jiff::Timestamp;
use rayon::iter::{IntoParallelIterator, ParallelIterator};

use super::{Bundled, Catalog, Fit};
use crate::core::{
    agent::{
        Agent, Inventory, Listing, View,
        running::transcript::{Offered, opening::Opening},
        settings::Reader,
    },
    sys::env::Env,
};

/// What stands before the names of the skills that Claude Code syncs from the user's account.
const SYNCED: &str = "anthropic-skills:";

/// The catalogue of an agent's latest conversation here.
pub struct RecordedCatalog {
    pub opening: Opening,
    /// Whether no file that bears on the catalogue has changed since.
    pub is_fresh: bool,
}

/// How an agent's record differs from our view.
#[derive(Default, PartialEq)]
pub struct Discrepancy {
    pub only_recorded: Vec<String>,
    pub only_expected: Vec<String>,
    /// Whether the model got descriptions, where we expect the opposite.
    pub got_descriptions: Option<bool>,
}

impl RecordedCatalog {
    pub fn read(env: &Env, inventory: &Inventory, agent: Agent) -> Option<Self> {
        let opening = Opening::latest(env, agent)?;
        let mut reader = Reader::new(env);
        (agent.profile().read_settings)(&mut reader);
        let settings = reader
            .consulted
            .iter()
            .chain(&reader.consulted_folders)
            .map(PathBuf::as_path);
        let is_newer = |path: &Path| {
            path.metadata()
                .and_then(|metadata| metadata.modified())
                .is_ok_and(|time| Timestamp::try_from(time).is_ok_and(|time| time > opening.began))
        };
        let mut paths: HashSet<_> = inventory.paths_bearing_on(View::Agent(agent)).collect();
        paths.extend(settings);
        let is_fresh = !paths.into_par_iter().any(is_newer);
        Some(Self { opening, is_fresh })
    }

    /// The skills without a file, given those that are built into our rules.
    pub(super) fn without_files(&self, listing: &Listing, known: &[Bundled]) -> Vec<Bundled> {
        let mut bundled = Vec::new();
        for (name, offered, cost) in self.opening.catalog.entries() {
            let known = known.iter().find(|skill| skill.name == name);
            // An older record may name a skill that has been removed since.
            let has_no_file = known.is_some()
                || name.starts_with(SYNCED)
                || (self.is_fresh && listing.named(name).next().is_none());
            if has_no_file {
                let cut_to = known
                    .filter(|known| known.least_cost < known.cost)
                    .map(|known| known.least_cost);
                let cost = known
                    .filter(|_| offered == Offered::Name)
                    .map_or(cost, |known| known.cost);
                bundled.push(Bundled {
                    name: name.to_owned().into(),
                    cost,
                    least_cost: cut_to.unwrap_or(cost).min(cost),
                });
            }
        }
        if !self.is_fresh {
            for skill in known {
                if self.opening.catalog.offered(&skill.name) == Offered::Absent {
                    bundled.push(skill.clone());
                }
            }
        }
        bundled
    }

    /// Compares a fresh record with the catalogue that our rules give.
    pub fn discrepancy_with(&self, ours: &Catalog) -> Option<Discrepancy> {
        if !self.is_fresh {
            return None;
        }
        let recorded: HashMap<_, _> = self
            .opening
            .catalog
            .entries()
            .map(|(name, offered, _)| (name, offered))
            .collect();
        let expected: HashSet<_> = ours
            .entries
            .iter()
            .map(|entry| entry.skill.name())
            .collect();
        let mut found = Discrepancy::default();
        for (name, ..) in self.opening.catalog.entries() {
            let is_bundled = ours.bundled.iter().any(|skill| skill.name == name);
            if !expected.contains(name) && !is_bundled {
                found.only_recorded.push(name.to_owned());
            }
        }

        // What a budget cuts depends on the model, which a flag may have chosen.
        let is_cut = ours.entries.iter().any(|entry| entry.fit == Fit::Dropped);
        let mut offers = Vec::new();
        for entry in &ours.entries {
            match recorded.get(entry.skill.name()) {
                None if !is_cut => found.only_expected.push(entry.skill.name().to_owned()),
                Some(offered) if ours.gauge.omits_descriptions || !entry.description.is_empty() => {
                    offers.push(*offered)
                }
                _ => {}
            }
        }
        let got_descriptions = offers.iter().any(|offered| *offered != Offered::Name);
        if !offers.is_empty()
            && !ours.gauge.is_over()
            && got_descriptions == ours.gauge.omits_descriptions
        {
            found.got_descriptions = Some(got_descriptions);
        }
        (found != Discrepancy::default()).then_some(found)
    }
}
