//! Putting a trigger set's queries to a judge, with a view's catalogue to choose from.

use std::sync::Arc;

use super::{
    Trigger,
    evaluation::{Evaluation, Outcome, Ruling},
    judge::{self, Choice, Judge},
};
use crate::core::{
    context::Context,
    host::{
        Listing, Skill,
        catalog::{Catalog, Fit},
    },
    ranking::index::{Document, Index},
    remedy::Remedy,
    sys::{
        env::Env,
        error::{Error, Result},
        task::Task,
        text,
    },
};

/// A view's catalogue, in which one skill's description can be swapped.
pub struct TriggerTest {
    /// The name of the skill under test.
    name: String,
    rivals: Vec<Rival>,
    judge: Judge,
    /// Whether the catalogue's budget cuts the description of the skill under test.
    over_budget: bool,
}

/// A skill of the catalogue with another name than the one under test.
struct Rival {
    name: String,
    description: String,
    document: Arc<Document>,
}

impl Rival {
    fn new(skill: &Skill) -> Self {
        let description = text::one_line(skill.description());
        Self {
            name: skill.name().to_owned(),
            document: document(skill.name(), &description),
            description,
        }
    }
}

impl TriggerTest {
    /// Sets a skill against the rest of a view's catalogue.
    ///
    /// A skill that the scan has found is refused if the catalogue leaves it out. One from
    /// elsewhere is tested as if it were in the catalogue.
    pub fn new(context: &Context, listing: &Listing, skill: &Skill, judge: Judge) -> Result<Self> {
        let catalog = Catalog::new(listing, context.budget());
        let own_entry = catalog
            .entries
            .iter()
            .find(|entry| entry.skill.file.real == skill.file.real);
        if own_entry.is_none() && !listing.inventory.paths_to(&skill.file.real).is_empty() {
            return Err(not_in_catalog(&context.env, skill));
        }

        let rivals = catalog
            .entries
            .iter()
            .filter(|entry| entry.skill.name() != skill.name())
            .map(|entry| Rival::new(entry.skill))
            .collect();
        Ok(Self {
            name: skill.name().to_owned(),
            rivals,
            judge,
            over_budget: own_entry.is_some_and(|entry| entry.fit != Fit::Whole),
        })
    }

    /// Has the judge choose a skill for each query, with `description` for the skill under test.
    pub fn run(
        &self,
        env: &Env,
        description: &str,
        triggers: &[Trigger],
        task: &Task,
    ) -> Result<Evaluation> {
        let choices = self.choices(description);
        let index = self.index(description);

        let mut rulings = Vec::new();
        for (done, trigger) in triggers.iter().enumerate() {
            task.check()?;
            task.advance("Judging queries", done as u64, triggers.len() as u64);
            let query = &trigger.query;
            let chosen = match &self.judge {
                Judge::Proxy => judge::choose_by_ranking(&index, query),
                Judge::Model(model) => judge::choose_by_model(env, model, &choices, query, task)?,
            };
            rulings.push(ruling(trigger, &choices, chosen));
        }

        Ok(Evaluation {
            judge: self.judge.clone(),
            rulings,
            over_budget: self.over_budget,
        })
    }

    /// The skills to choose from. The one under test is the last, so that it loses a tie.
    fn choices<'a>(&'a self, description: &'a str) -> Vec<Choice<'a>> {
        let mut choices = Vec::new();
        for rival in &self.rivals {
            choices.push(Choice {
                name: &rival.name,
                description: &rival.description,
            });
        }
        choices.push(Choice {
            name: &self.name,
            description,
        });
        choices
    }

    /// An index of the same skills, in the same order.
    fn index(&self, description: &str) -> Index {
        let mut documents: Vec<_> = self
            .rivals
            .iter()
            .map(|rival| Arc::clone(&rival.document))
            .collect();
        documents.push(document(&self.name, description));
        Index::new(documents)
    }
}

/// A skill's document without its body, which an agent does not see before it chooses.
fn document(name: &str, description: &str) -> Arc<Document> {
    Arc::new(Document::new(name, description, ""))
}

/// The ruling on a query, given the position of the judge's choice.
fn ruling(trigger: &Trigger, choices: &[Choice], chosen: Option<usize>) -> Ruling {
    let own_position = choices.len() - 1;
    let was_triggered = chosen == Some(own_position);
    let outcome = match (trigger.should_trigger, was_triggered) {
        (true, true) => Outcome::Hit,
        (true, false) => Outcome::Miss,
        (false, true) => Outcome::FalseTrigger,
        (false, false) => Outcome::LeftAlone,
    };
    Ruling {
        query: trigger.query.clone(),
        should_trigger: trigger.should_trigger,
        chosen: chosen.map(|position| choices[position].name.to_owned()),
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
