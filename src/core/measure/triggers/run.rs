//! Putting a trigger set's queries to a judge, with a view's catalogue to choose from.

use std::sync::Arc;

use super::{
    Trigger,
    evaluation::{Evaluation, QueryOutcome, Ruling},
    judge,
    judge::Judge,
};
use crate::core::{
    agent::{
        Listing, Skill,
        catalog::{Catalog, CatalogEntry, Fit},
    },
    context::Context,
    skill::ranking::index::{Index, IndexedSkill},
    sys::{
        env::Env,
        error::{Error, Result},
        monitor::Monitor,
        remedy::Remedy,
    },
};

/// A view's catalogue, in which one skill's description can be swapped.
pub struct TriggerTest<'a> {
    catalog: Catalog<'a>,
    /// The skill under test.
    skill: &'a Skill,
    judge: Judge,
}

impl<'a> TriggerTest<'a> {
    /// Sets a skill against the rest of a view's catalogue.
    ///
    /// An installed skill is refused if the catalogue leaves it out. One from
    /// elsewhere is tested as if it were in the catalogue.
    pub fn new(
        context: &'a Context,
        listing: &'a Listing,
        skill: &'a Skill,
        judge: Judge,
    ) -> Result<Self> {
        let catalog = context.catalog(listing);
        let is_listed = catalog
            .entries
            .iter()
            .any(|entry| entry.skill.file.real == skill.file.real);
        let is_in_root = !listing.inventory.paths_to(&skill.file.real).is_empty();
        if !is_listed && is_in_root && !skill.is_uninstalled() {
            return Err(not_in_catalog(&context.env, skill));
        }
        Ok(Self {
            catalog,
            skill,
            judge,
        })
    }

    /// Like `run`, with another description for the skill under test.
    pub fn run_with(
        &self,
        env: &Env,
        description: &str,
        triggers: &[Trigger],
        monitor: &Monitor,
    ) -> Result<Evaluation> {
        self.judge_queries(
            env,
            &self.skill.with_description(description),
            triggers,
            monitor,
        )
    }

    pub fn run(&self, env: &Env, triggers: &[Trigger], monitor: &Monitor) -> Result<Evaluation> {
        self.judge_queries(env, self.skill, triggers, monitor)
    }

    fn judge_queries(
        &self,
        env: &Env,
        skill: &Skill,
        triggers: &[Trigger],
        monitor: &Monitor,
    ) -> Result<Evaluation> {
        let catalog = self.catalog.with_skill(skill);
        let is_own = |entry: &&CatalogEntry| entry.skill.name() == skill.name();
        let own_entry = catalog.entries.iter().find(is_own);
        let mut choices: Vec<_> = catalog
            .entries
            .iter()
            .filter(|entry| entry.fit != Fit::Dropped)
            .collect();
        // The skill under test comes last, so that it loses a tie.
        choices.sort_by_key(is_own);
        let index = index_of(&choices);

        let mut rulings = Vec::new();
        for (done, trigger) in triggers.iter().enumerate() {
            monitor.check()?;
            monitor.advance("Judging queries", done as u64, triggers.len() as u64);
            let query = &trigger.query;
            let chosen = match &self.judge {
                Judge::Proxy => judge::choose_by_ranking(&index, query),
                Judge::Model(model) => {
                    judge::choose_by_model(env, model, &choices, query, monitor)?
                }
            };
            let chosen_skill = chosen.map(|position| choices[position].skill);
            rulings.push(ruling(trigger, skill, chosen_skill));
        }
        Ok(Evaluation {
            judge: self.judge.clone(),
            rulings,
            fit: own_entry.map_or(Fit::Dropped, |entry| entry.fit),
            shows_description: own_entry.is_some_and(|entry| !entry.description.is_empty()),
        })
    }
}

/// An index of what the catalogue shows of each skill, in the same order.
fn index_of(choices: &[&CatalogEntry]) -> Index {
    let document = |entry: &&CatalogEntry| {
        Arc::new(IndexedSkill::new(
            entry.skill.name(),
            &entry.description,
            "",
        ))
    };
    Index::new(choices.iter().map(document).collect())
}

fn ruling(trigger: &Trigger, tested: &Skill, chosen: Option<&Skill>) -> Ruling {
    let chosen = chosen.map(Skill::name);
    let outcome = match (trigger.should_trigger, chosen == Some(tested.name())) {
        (true, true) => QueryOutcome::Hit,
        (true, false) => QueryOutcome::Miss,
        (false, true) => QueryOutcome::FalseTrigger,
        (false, false) => QueryOutcome::LeftAlone,
    };
    Ruling {
        query: trigger.query.clone(),
        should_trigger: trigger.should_trigger,
        chosen: chosen.map(str::to_owned),
        outcome,
    }
}

fn not_in_catalog(env: &Env, skill: &Skill) -> Error {
    let cause = match skill.reason(env) {
        Some(reason) => reason.text,
        None => "it is hidden from the model".to_owned(),
    };
    let name = skill.name();
    let message = format!("{name} is not in the catalogue, so no query can trigger it: {cause}");
    Error::refused(message).hint(Remedy::ShowDetails)
}
