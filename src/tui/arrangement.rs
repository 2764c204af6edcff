//! The order of the tree's skills, and its headings.

use std::{ops::Range, sync::Arc};

use indexmap::IndexMap;
use rayon::prelude::*;

use crate::core::{
    agent::{Scope, Skill, Why},
    inspect::deck::{Deck, survey::Survey},
    skill::header::Kind,
};

/// A heading in the tree: a scope, or a root or a source within it.
#[derive(Debug, Clone, PartialEq)]
pub struct Group {
    pub label: String,
    /// What identifies it from one scan to the next.
    pub key: String,
    /// Whether it is nested under a scope's heading.
    pub is_inner: bool,
    /// Where its skills are in `Arrangement::order`.
    pub range: Range<usize>,
}

/// The skills of a deck under their headings.
#[derive(Debug, Default)]
pub struct Arrangement {
    /// The skills' positions in the deck, by heading and then by name.
    pub order: Vec<usize>,
    /// Each scope, followed by the headings within it.
    pub groups: Vec<Group>,
}

/// A top-level heading. They show in the order in which they sort.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Section {
    /// The skills of the repository that the user is working in.
    Repository,
    Scope(Scope),
    /// The skills outside the view's roots.
    NotRead,
}

impl Section {
    fn of(skill: &Skill) -> Self {
        if skill.is_uninstalled() {
            Self::Repository
        } else if skill.why == Why::Elsewhere {
            Self::NotRead
        } else {
            Self::Scope(skill.scope())
        }
    }
}

/// The positions of the skills under each inner heading, by its section and its label.
type Members = IndexMap<(Section, String), Vec<usize>>;

impl Arrangement {
    pub fn by_root(deck: &Deck) -> Self {
        let mut members = Members::new();
        let mut start = 0;
        let are_together = |a: &Skill, b: &Skill| {
            Arc::ptr_eq(&a.root, &b.root) && a.plugin_name() == b.plugin_name()
        };
        for neighbours in deck.skills().chunk_by(are_together) {
            let first = &neighbours[0];
            let heading = (Section::of(first), root_label(deck, first));
            members
                .entry(heading)
                .or_default()
                .extend(start..start + neighbours.len());
            start += neighbours.len();
        }
        Self::of(deck, members)
    }

    /// Groups by source or plugin. Skills with neither are grouped by root, after the others.
    pub fn by_source(deck: &Deck, survey: &Survey) -> Self {
        let mut members = Members::new();
        let mut others = Members::new();
        for (index, skill) in deck.skills().iter().enumerate() {
            let section = Section::of(skill);
            match survey.source(skill) {
                Some(source) => members
                    .entry((section, source.to_owned()))
                    .or_default()
                    .push(index),
                None => others
                    .entry((section, root_label(deck, skill)))
                    .or_default()
                    .push(index),
            }
        }
        members.sort_keys();
        for (heading, positions) in others {
            members.entry(heading).or_default().extend(positions);
        }
        Self::of(deck, members)
    }

    fn of(deck: &Deck, members: Members) -> Self {
        let mut headings: Vec<_> = members.into_iter().collect();
        // The stable sort keeps roots in order of precedence. A repository's plugins have none, so they sort by label.
        headings.sort_by_cached_key(|((section, label), _)| match section {
            Section::Repository => (*section, Some(label.clone())),
            Section::Scope(_) | Section::NotRead => (*section, None),
        });

        let lower_case = |index: &usize| {
            deck.skills()[*index]
                .name()
                .bytes()
                .map(|byte| byte.to_ascii_lowercase())
        };
        headings
            .par_iter_mut()
            .for_each(|(_, positions)| positions.sort_by(|a, b| lower_case(a).cmp(lower_case(b))));

        let mut arrangement = Self::default();
        for within in headings.chunk_by(|((a, _), _), ((b, _), _)| a == b) {
            let ((section, _), _) = &within[0];
            let section = match section {
                Section::Repository => "not installed · this repository".to_owned(),
                Section::Scope(scope) => scope.to_string(),
                Section::NotRead => format!("not read by {}", deck.listing.view),
            };
            let start = arrangement.order.len();
            let count: usize = within.iter().map(|(_, positions)| positions.len()).sum();
            arrangement.groups.push(Group {
                label: section.clone(),
                key: section.clone(),
                is_inner: false,
                range: start..start + count,
            });

            for ((_, label), positions) in within {
                let start = arrangement.order.len();
                arrangement.groups.push(Group {
                    label: label.clone(),
                    key: format!("{section} {label}"),
                    is_inner: true,
                    range: start..start + positions.len(),
                });
                arrangement.order.extend(positions);
            }
        }
        arrangement
    }

    /// The positions of a group's skills.
    pub fn members(&self, group: &Group) -> &[usize] {
        &self.order[group.range.clone()]
    }
}

fn root_label(deck: &Deck, skill: &Skill) -> String {
    match (&skill.root.plugin, skill.root.kind) {
        (Some(plugin), Kind::Command) => format!("{} commands", plugin.name),
        (Some(plugin), Kind::Skill) => plugin.name.clone(),
        (None, _) => skill.heading(deck.env()),
    }
}
