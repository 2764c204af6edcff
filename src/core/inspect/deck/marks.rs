//! What a list shows beside each skill's name.

use foldhash::HashMap;
use rayon::prelude::*;

use super::Deck;
use crate::core::{
    agent::Skill,
    install::{lock_state::LockState, provenance::Receipt},
    measure::optimize::OptimizationState,
    skill::problem::Severity,
    sys::{file, outline::Tone, text},
};

/// What is known about one skill at a glance.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Marks {
    /// How many learnings its winning memory file has.
    pub learnings: usize,
    pub has_memory_problem: bool,
    pub optimization: OptimizationState,
    /// Whether it differs from what was installed.
    pub is_edited: bool,
    /// Whether it is not what the project's lock names.
    pub is_off_lock: bool,
    /// The severity of its worst problem.
    pub problem: Option<Severity>,
}

/// A short word for something that is not ordinary about a skill.
pub struct Badge {
    pub text: String,
    pub tone: Tone,
}

impl Badge {
    pub fn new(text: impl ToString, tone: Tone) -> Self {
        Self {
            text: text.to_string(),
            tone,
        }
    }
}

impl Marks {
    /// The marks of each skill in a deck.
    pub fn of_all(deck: &Deck) -> Vec<Self> {
        let edited_folders = Receipt::edited_folders(deck.env());
        let lock_states: HashMap<_, _> = deck
            .locked()
            .iter()
            .map(|locked| (locked.folder.as_path(), locked.lock_state))
            .collect();
        let marks_of = |skill: &Skill| {
            let folder = file::parent(&skill.file.real);
            let lock_state = lock_states.get(folder).copied();
            let memory = deck.memories.get(&*skill.memory_name());
            Self {
                learnings: memory.map_or(0, |memory| memory.learnings().len()),
                has_memory_problem: memory.is_some_and(|memory| !memory.problems().is_empty()),
                optimization: shown_state(deck, skill),
                // A teammate's update that came in through git does not count as a local edit.
                is_edited: edited_folders.contains(folder) && lock_state != Some(LockState::Locked),
                is_off_lock: lock_state.is_some_and(|lock_state| lock_state != LockState::Locked),
                problem: skill
                    .problems()
                    .iter()
                    .filter(|problem| {
                        deck.check_rules.reports(problem.code) && deck.matters(skill, problem.code)
                    })
                    .map(|problem| problem.severity())
                    .min(),
            }
        };
        deck.skills().par_iter().map(marks_of).collect()
    }

    pub fn has_problem(self) -> bool {
        self.problem.is_some() || self.has_memory_problem
    }

    /// The skill's badges, the most important first. Its status is not among them.
    pub fn badges(self, skill: &Skill) -> Vec<Badge> {
        let mut badges = Vec::new();
        match self.problem {
            Some(Severity::Error) => badges.push(Badge::new(Severity::Error, Tone::Bad)),
            Some(severity) => badges.push(Badge::new(severity, Tone::Warning)),
            None => {}
        }
        if let Some(agent) = skill.contested.iter().next() {
            badges.push(Badge::new(format!("≠{agent}"), Tone::Warning));
        }
        if self.is_off_lock {
            badges.push(Badge::new("≠lock", Tone::Warning));
        }
        if self.has_memory_problem {
            badges.push(Badge::new("learnings!", Tone::Warning));
        } else if self.learnings > 0 {
            badges.push(Badge::new(
                text::count(self.learnings, "learning"),
                Tone::Plain,
            ));
        }
        if self.optimization != OptimizationState::Raw {
            badges.push(Badge::new(self.optimization, self.optimization.tone()));
        }
        if self.is_edited {
            badges.push(Badge::new("edited", Tone::Plain));
        }
        badges
    }
}

/// SpecMem counts a promoted text as stale, but that needs no badge.
fn shown_state(deck: &Deck, skill: &Skill) -> OptimizationState {
    match deck.store.state(skill) {
        OptimizationState::Stale if deck.store.status(skill).is_promoted() => {
            OptimizationState::Raw
        }
        state => state,
    }
}
