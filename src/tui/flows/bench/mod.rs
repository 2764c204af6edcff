//! Running a skill's tasks: how to run them, consent for that, the run, and a look at its results.

mod consent;
pub mod draft;
mod form;
mod run;

pub use self::{consent::ask_to_run, form::ask_how, run::showing_grid};
use super::review::Review;
use crate::{
    core::{agent::Skill, context::Context, measure::bench::tasks, sys::error::Result},
    tui::{
        dialogs::{Item, Menu},
        step::Step,
    },
};

#[derive(Clone)]
pub enum Purpose {
    /// To compare the skill with a baseline.
    Compare,
    /// To edit it in rounds.
    Improve,
    /// To judge a candidate.
    Prove(Box<Review>),
}

/// Starts a bench. For a skill without tasks, it first asks where to get some.
pub fn start(context: &Context, skill: &Skill) -> Result<Step> {
    let form = ask_how(context, skill, Purpose::Compare)?;
    if tasks::exist_for(&context.env, skill) {
        return Ok(form);
    }
    let items = [
        draft::item(context, skill),
        Item::keyed("f", "Take tasks from a file or a folder", "", form),
    ];
    Ok(Step::open(Menu::new(
        format!("{} has no tasks", skill.name()),
        "choose",
        items,
    )))
}
