//! Telling the skills that a repository offers from those that it merely contains.

use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};

use super::find::{Candidate, Offer};
use crate::core::{skill::naming::folder_name, sys::file};

const FIXTURE_FOLDERS: [&str; 9] = [
    "test",
    "tests",
    "__tests__",
    "fixture",
    "fixtures",
    "__fixtures__",
    "testdata",
    "test-data",
    "evals",
];
const EXAMPLE_FOLDERS: [&str; 6] = [
    "example",
    "examples",
    "sample",
    "samples",
    "template",
    "templates",
];
/// The folders in which a skill keeps its own files.
const RESOURCE_FOLDERS: [&str; 3] = ["references", "assets", "scripts"];

/// Why a skill is left out unless it is asked for. It displays as what the skill is.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
pub enum Omission {
    #[strum(to_string = "marked internal")]
    Internal,
    /// It lies in an agent's folder, beside manifests that declare other skills.
    #[strum(to_string = "the repository's own tooling")]
    Tooling,
    #[strum(to_string = "part of another skill")]
    Part,
    #[strum(to_string = "an example")]
    Example,
    #[strum(to_string = "a test fixture")]
    Fixture,
    #[strum(to_string = "a mirror of another")]
    Mirror,
}

/// What the names of some nested folders say about all that lies in them.
pub fn of_folders(path: &Path) -> Option<Omission> {
    if has_folder_among(path, &FIXTURE_FOLDERS) {
        Some(Omission::Fixture)
    } else if has_folder_among(path, &EXAMPLE_FOLDERS) {
        Some(Omission::Example)
    } else {
        None
    }
}

fn has_folder_among(path: &Path, names: &[&str]) -> bool {
    path.iter()
        .any(|folder| names.iter().any(|name| folder.eq_ignore_ascii_case(name)))
}

impl Offer {
    /// Whether it lies in a folder of the kind in which a skill keeps its own files.
    pub fn is_among_resources(&self) -> bool {
        has_folder_among(file::parent(&self.inside), &RESOURCE_FOLDERS)
    }
}

/// Gives each candidate its omission, and sorts them by name. `start` is the folder that the user has named.
pub(super) fn judge(mut candidates: Vec<Candidate>, start: &Path) -> Vec<Offer> {
    let surroundings = Surroundings {
        start,
        skill_folders: candidates
            .iter()
            .map(|candidate| candidate.offer.inside.clone())
            .collect(),
        has_declared_skills: candidates
            .iter()
            .any(|candidate| candidate.offer.plugin.is_some()),
    };
    for candidate in &mut candidates {
        candidate.offer.omission = surroundings.omission_of(candidate);
    }
    if candidates
        .iter()
        .all(|candidate| candidate.offer.omission.is_some())
    {
        // A repository of nothing but examples offers those.
        for candidate in &mut candidates {
            if !candidate.is_internal {
                candidate.offer.omission = None;
            }
        }
    }

    // The original comes before its mirrors.
    candidates.sort_by_cached_key(|candidate| {
        let offer = &candidate.offer;
        (
            offer.omission,
            surroundings.is_in_agent_folder(offer),
            candidate.is_link,
            offer.plugin.is_none(),
            offer.inside.iter().count(),
        )
    });
    mark_mirrors(&mut candidates, &surroundings);

    let mut offers: Vec<_> = candidates
        .into_iter()
        .map(|candidate| candidate.offer)
        .collect();
    mark_namesakes(&mut offers);
    offers.sort_by_cached_key(|offer| folder_name(&offer.name));
    offers
}

/// What one skill's omission depends on, beside the skill itself.
struct Surroundings<'a> {
    start: &'a Path,
    skill_folders: HashSet<PathBuf>,
    has_declared_skills: bool,
}

impl Surroundings<'_> {
    fn below_start<'b>(&self, offer: &'b Offer) -> &'b Path {
        offer
            .inside
            .strip_prefix(self.start)
            .unwrap_or(&offer.inside)
    }

    /// Whether it lies in a folder such as `.claude`.
    fn is_in_agent_folder(&self, offer: &Offer) -> bool {
        self.below_start(offer).to_string_lossy().starts_with('.')
    }

    fn omission_of(&self, candidate: &Candidate) -> Option<Omission> {
        let offer = &candidate.offer;
        let path = self.below_start(offer);
        if offer.inside == self.start {
            return None;
        }
        if candidate.is_internal {
            return Some(Omission::Internal);
        }
        if offer.plugin.is_some() {
            return None;
        }

        // A skill may well be called "test", so only the folders above it count.
        if let Some(omission) = of_folders(file::parent(path)) {
            Some(omission)
        } else if path == Path::new("template") || candidate.is_template {
            Some(Omission::Example)
        } else if self.is_part_of_another(offer) {
            Some(Omission::Part)
        } else if self.has_declared_skills && self.is_in_agent_folder(offer) {
            Some(Omission::Tooling)
        } else {
            None
        }
    }

    fn is_part_of_another(&self, offer: &Offer) -> bool {
        let above = file::parent(&offer.inside);
        let Some(outer) = offer
            .inside
            .ancestors()
            .skip(1)
            .find(|folder| self.skill_folders.contains(*folder))
        else {
            return false;
        };
        let between = above.strip_prefix(outer).unwrap_or(above);
        if outer == self.start {
            // A SKILL.md at the top often introduces a collection, so only its resource folders count as part of it.
            has_folder_among(between, &RESOURCE_FOLDERS)
        } else {
            !between.starts_with("skills")
        }
    }
}

/// Marks as a mirror each candidate that is a link to an earlier one, its exact copy, or its variant for one agent.
fn mark_mirrors(candidates: &mut [Candidate], surroundings: &Surroundings) {
    let mut files = HashSet::default();
    let mut texts = HashSet::default();
    let mut names = HashSet::default();
    for Candidate {
        offer,
        real_file,
        is_link,
        text_hash,
        ..
    } in candidates
    {
        let is_same_file = !files.insert(real_file.clone());
        let is_same_text =
            text_hash.is_some() && !texts.insert((offer.name.clone(), text_hash.clone()));
        let is_same_name = !names.insert(offer.name.clone());
        let is_stale_link = *is_link && !real_file.exists();

        let is_variant = surroundings.is_in_agent_folder(offer) && (is_same_name || is_stale_link);
        if (is_same_file || is_same_text || is_variant) && offer.inside != surroundings.start {
            offer.omission = Some(Omission::Mirror);
        }
    }
}

/// Marks the skills that share a name. For an offered skill, only the other offered ones count.
fn mark_namesakes(offers: &mut [Offer]) {
    let mut offered: HashMap<String, usize> = HashMap::default();
    let mut all: HashMap<String, usize> = HashMap::default();
    for offer in offers.iter() {
        *all.entry(folder_name(&offer.name)).or_default() += 1;
        if offer.omission.is_none() {
            *offered.entry(folder_name(&offer.name)).or_default() += 1;
        }
    }
    for offer in offers {
        let counts = if offer.omission.is_none() {
            &offered
        } else {
            &all
        };
        offer.has_namesake = counts[&folder_name(&offer.name)] > 1;
    }
}
