//! Which changes to a skill would do something, so that no other is offered.

use std::slice;

use super::Deck;
use crate::core::{
    agent::{Scope, Skill, placement::Destination},
    inspect::diagnose::check,
    install::{adopt, provenance::ProvenanceReader},
    switch::{self, levels},
};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Flip {
    On,
    /// It would go off for all of the user's projects, or for this one.
    Off(Destination),
}

#[derive(Debug, Clone, Copy, Default)]
pub struct SkillOptions {
    /// Whether it is the user's to edit and remove, and not a plugin's or an agent's.
    pub is_users: bool,
    pub flip: Option<Flip>,
    pub can_be_repaired: bool,
    /// Whether adopting would merge it with another copy.
    pub has_copies: bool,
    /// Whether its source is known, so that it can be updated.
    pub is_tracked: bool,
}

impl SkillOptions {
    pub fn of(deck: &Deck, skill: &Skill) -> Self {
        let env = deck.env();
        let has_problem = skill
            .problems()
            .iter()
            .any(|problem| deck.matters(skill, problem.code));
        Self {
            is_users: !matches!(skill.scope(), Scope::Plugin | Scope::System),
            flip: flip_of(deck, skill),
            can_be_repaired: has_problem && !check::plan_repairs(slice::from_ref(skill)).is_empty(),
            has_copies: adopt::has_copies(env, &deck.listing, skill),
            is_tracked: matches!(ProvenanceReader::new(env).provenance(skill), Ok(Some(_))),
        }
    }
}

fn flip_of(deck: &Deck, skill: &Skill) -> Option<Flip> {
    let listing = &deck.listing;
    if switch::is_off_somewhere(listing, skill) {
        return Some(Flip::On);
    }
    let can_switch = |agent| {
        levels::obstacle(deck.env(), listing, agent, &listing.seen_by(skill, agent)).is_none()
    };
    let reach = Destination::of(listing.owning_scope(skill)).unwrap_or_default();
    (listing.agents_in_question() & skill.agents)
        .iter()
        .any(can_switch)
        .then_some(Flip::Off(reach))
}
