//! Reviewing the skills that are there, and accepting their grave facts.

use std::{path::Path, sync::Arc};

use enumset::EnumSet;
use foldhash::HashMap;
use rayon::prelude::*;

use crate::core::{
    agent::Skill,
    change::Plan,
    inspect::deck::Deck,
    review::{Fact, FactKind, Facts, Ledger},
    sys::{
        env::Env,
        error::Result,
        outline::{Section, Tone},
        text,
    },
};

/// One skill with its facts.
#[derive(Clone)]
pub struct Reviewed {
    pub skill: Skill,
    pub facts: Facts,
    /// Its grave facts that have not been accepted.
    pub open: Vec<Fact>,
}

impl Reviewed {
    pub fn of(env: &Env, ledger: &Ledger, skill: &Skill) -> Result<Self> {
        let facts = match skill.folder() {
            Some(_) => Facts::of_folder(skill.path()),
            None => Facts::of_prompt(skill.path(), skill.source()),
        };
        Ok(Self {
            open: ledger.open_among(env, ledger_name(skill), &facts)?,
            skill: skill.clone(),
            facts,
        })
    }

    pub fn each(env: &Env, ledger: &Ledger, skills: &[Skill]) -> Result<Vec<Self>> {
        skills
            .par_iter()
            .map(|skill| Self::of(env, ledger, skill))
            .collect()
    }

    pub fn is_accepted(&self, fact: &Fact) -> bool {
        fact.kind.is_grave() && !self.open.contains(fact)
    }

    /// Its facts, with how many of the grave ones have been accepted.
    pub fn outline(&self, title: &str) -> Section {
        let mut section = Section::new(title);
        self.facts.describe(&mut section, "");
        // The grave facts are the first rows.
        for (row, fact) in section.rows.iter_mut().zip(self.facts.grave()) {
            if self.is_accepted(fact) {
                row.text.insert_str(0, "accepted: ");
                row.tone = Tone::Quiet;
            }
        }
        section
    }
}

/// The name in its frontmatter, which is the same in every view and before it is installed.
fn ledger_name(skill: &Skill) -> &str {
    skill.file.header.name.as_deref().unwrap_or(skill.name())
}

/// Plans accepting the open facts of some skills.
pub fn plan_accept(env: &Env, ledger: &Ledger, reviewed: &[Reviewed]) -> Result<Plan> {
    let count = reviewed.iter().map(|one| one.open.len()).sum();
    let mut plan = Plan::new(format!("Accept {}", text::count(count, "grave fact")));
    for one in reviewed {
        ledger.accept(&mut plan, env, ledger_name(&one.skill), &one.open)?;
    }
    Ok(plan)
}

/// What a list needs to know of every skill's facts.
#[derive(Default)]
pub struct Reach {
    by_file: HashMap<Arc<Path>, KindsFound>,
}

#[derive(Clone, Copy, Default)]
pub struct KindsFound {
    pub kinds: EnumSet<FactKind>,
    /// Whether it has a grave fact that has not been accepted.
    pub is_grave: bool,
}

impl Reach {
    pub fn of(deck: &Deck) -> Result<Self> {
        let sum_up = |skill: &Skill| {
            let reviewed = Reviewed::of(deck.env(), &Ledger::Users, skill)?;
            let found = KindsFound {
                kinds: reviewed.facts.all().iter().map(|fact| fact.kind).collect(),
                is_grave: !reviewed.open.is_empty(),
            };
            Ok((skill.file.real.clone(), found))
        };
        Ok(Self {
            by_file: deck
                .skills()
                .par_iter()
                .map(sum_up)
                .collect::<Result<_>>()?,
        })
    }

    pub fn found_in(&self, skill: &Skill) -> KindsFound {
        self.by_file
            .get(&skill.file.real)
            .copied()
            .unwrap_or_default()
    }
}
