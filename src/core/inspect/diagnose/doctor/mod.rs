//! The doctor: everything that is wrong across the roots, the memories, the artifacts and the hooks.

mod catalogs;
pub mod cures;
mod memories;
mod skills;
mod surroundings;

use std::path::PathBuf;

use rayon::prelude::*;
use strum::IntoEnumIterator;

use super::{Tally, check};
use crate::core::{
    agent::{Scope, Skill, Status, placement::Destination},
    inspect::{
        deck::{Deck, other_tools::OtherTool},
        search::similar::Descriptions,
    },
    learn::delivery::DeliveryRoutes,
    skill::{
        extensibility::Extensibility,
        problem::{Code, FileProblem, Problem},
    },
    sys::{
        diff::DiffLine,
        outline::{Section, Tone},
        remedy::Remedy,
        text,
    },
};

pub struct Diagnosis {
    pub roots: Vec<ScannedRoot>,
    /// The problems, errors first.
    pub problems: Vec<PlacedProblem>,

    /// How many of the view's skills take in learnings in each way.
    pub totals: Vec<(Extensibility, usize)>,
}

#[derive(Debug, Clone)]
pub struct ScannedRoot {
    pub path: PathBuf,
    pub scope: Scope,
    pub exists: bool,
    /// How many skill files were found in it.
    pub skills: usize,
}

/// A problem, with where it is and whatever helps to mend it.
#[derive(Debug, Clone)]
pub struct PlacedProblem {
    pub path: PathBuf,
    pub problem: Problem,
    /// The position in the deck of the skill that it concerns, if it concerns one.
    pub skill: Option<usize>,
    /// What to do in this very case, beside what holds for all problems of its kind.
    pub remedy: Option<Remedy>,
    /// How two copies differ, where that is the problem.
    pub diff: Vec<DiffLine>,
    /// Whether it concerns only the skill's author.
    pub is_for_authors: bool,
    /// Whose skills to adopt, where that would mend it.
    pub adoption: Option<Destination>,
}

impl PlacedProblem {
    /// Whether its path names a file, and not a folder. The name tells, so that drawing needs no I/O.
    pub fn is_about_file(&self) -> bool {
        self.path.extension().is_some()
    }

    fn new(code: Code, message: impl Into<String>, path: impl Into<PathBuf>) -> Self {
        Problem::new(code, message).in_file(path).into()
    }

    fn about(self, skill: Option<usize>) -> Self {
        Self { skill, ..self }
    }
}

impl From<FileProblem> for PlacedProblem {
    fn from(FileProblem { path, problem }: FileProblem) -> Self {
        Self {
            path,
            problem,
            skill: None,
            remedy: None,
            diff: Vec::new(),
            is_for_authors: false,
            adoption: None,
        }
    }
}

impl Diagnosis {
    /// Examines a deck and what surrounds it.
    pub fn of(deck: &Deck) -> Self {
        let inventory = &deck.listing.inventory;
        let routes = DeliveryRoutes::new(deck.env());

        let skills: Vec<_> = in_view(deck)
            .filter(|(_, skill)| skill.status() != Status::Unchecked)
            .collect();
        let checked: Vec<_> = skills
            .par_iter()
            .map(|(_, skill)| skill.thorough_problems(&deck.check_rules))
            .collect();
        let in_manifests =
            check::manifest_problems(check::manifests_of(&deck.listing), &deck.check_rules);

        let mut problems: Vec<PlacedProblem> =
            inventory.problems.iter().cloned().map(Into::into).collect();
        problems.extend(in_manifests.into_iter().map(PlacedProblem::from));
        // The deck would keep its own, which is large, for as long as the browser is open.
        let descriptions = Descriptions::new(&deck.listing);
        for ((index, _), own) in skills.into_iter().zip(checked) {
            problems.extend(skills::problems_of(
                deck,
                &routes,
                &descriptions,
                index,
                own,
            ));
        }
        drop(descriptions);
        problems.extend(skills::misnamed_files(deck));
        problems.extend(skills::duplicates(deck));
        problems.extend(memories::problems(deck, &routes));
        problems.extend(catalogs::problems(deck));
        problems.extend(surroundings::problems(deck));
        problems.retain(|placed| deck.check_rules.reports(placed.problem.code));
        for placed in &mut problems {
            if let Some(index) = placed.skill {
                placed.is_for_authors |= !deck.matters(&deck.skills()[index], placed.problem.code);
            }
        }
        problems.sort_by_key(|placed| placed.problem.severity());

        let mut roots = Vec::new();
        for root in inventory.layout.notable_roots(deck.env()) {
            roots.push(ScannedRoot {
                path: root.path.clone(),
                scope: root.scope,
                exists: root.path.exists(),
                skills: inventory.count_in(root),
            });
        }

        let mut totals = Vec::new();
        for category in Extensibility::iter() {
            let count = in_view(deck)
                .filter(|(_, skill)| skill.extensibility() == category)
                .count();
            totals.push((category, count));
        }
        Self {
            roots,
            problems,
            totals,
        }
    }

    pub fn tally(&self) -> Tally {
        Tally::of(self.problems.iter().map(|placed| &placed.problem))
    }

    pub fn skill_count(&self) -> usize {
        self.totals.iter().map(|(_, count)| count).sum()
    }

    /// A report of the roots that were looked in.
    pub fn outline(&self, deck: &Deck) -> Vec<Section> {
        let env = deck.env();
        let mut roots = Section::new("Roots");
        let mut absent = Vec::new();
        for root in &self.roots {
            let path = env.short(&root.path);
            if root.exists {
                roots.row(
                    root.scope,
                    format!("{path}: {}", text::count(root.skills, "skill")),
                );
            } else {
                absent.push(path);
            }
        }
        if self.skill_count() == 0 {
            roots.toned("absent", absent.join(", "), Tone::Quiet);
        }
        if !deck.other_tools.contains(OtherTool::SpecWeave) {
            return vec![roots];
        }
        let mut totals = Section::new("Extensibility");
        for (category, count) in &self.totals {
            totals.row(category, count);
        }
        vec![roots, totals]
    }

    /// The problems that matter to someone who uses the skills.
    pub fn for_users(&self) -> impl Iterator<Item = &PlacedProblem> {
        self.problems.iter().filter(|placed| !placed.is_for_authors)
    }
}

/// The skills in the view's own roots, each with its position in the deck.
fn in_view(deck: &Deck) -> impl Iterator<Item = (usize, &Skill)> {
    deck.skills()
        .iter()
        .enumerate()
        .filter(|(_, skill)| skill.is_in_view())
}
