//! Updating skills, and settling the conflicts with the user's edits.

mod review;

use self::review::Review;
use super::{hunks, hunks::HoldsMerge};
use crate::{
    core::{
        agent::Skill,
        install::{
            merge::{Disagreement, Keep, Merge},
            update::{UpdateState, Updates},
        },
        sys::error::Result,
    },
    tui::{
        dialogs::Sheet,
        jobs::{Job, Pace, Work},
        step::Step,
    },
};

/// Looks for updates of these skills, or with none given of every installed one.
pub fn check(skills: Vec<Skill>) -> Step {
    Step::work(Check(skills))
}

struct Check(Vec<Skill>);

impl Job for Check {
    fn pace(&self) -> Pace {
        Pace::slow("Looking for updates")
    }

    fn run(&self, work: &Work) -> Result<Vec<Step>> {
        let updates = Updates::check(
            work.env(),
            &work.deck().listing,
            self.0.clone(),
            work.monitor,
        )?;
        updates.keep_sources();
        next_question(work, updates)
    }
}

/// Asks about the first conflict that is left, or else whether to apply the updates.
fn next_question(work: &Work, updates: Updates) -> Result<Vec<Step>> {
    let hand_merged: String = updates.hand_merged().collect();
    for (position, checked) in updates.checked.iter().enumerate() {
        if let Ok(update) = &checked.update
            && update.state() == UpdateState::Conflict
            && let Some(next) = update.merge.next_disagreement()
        {
            return Ok(vec![Step::open(
                conflict_sheet(&updates, position, &update.name, &next).holding(hand_merged),
            )]);
        }
    }
    if let [only] = &updates.checked[..]
        && let Err(error) = &only.update
    {
        return Err(error.clone());
    }

    Review::of(updates).run(work)
}

fn conflict_sheet(updates: &Updates, position: usize, name: &str, next: &Disagreement) -> Sheet {
    let conflicting = Conflicting {
        updates: updates.clone(),
        position,
    };
    let title = format!("The update of {name} conflicts with your edits");
    let mut sheet = hunks::sheet(
        title,
        &conflicting,
        next,
        &["yours".into(), "the new version".into()],
    )
    .button(
        "m",
        "all mine",
        Step::work(KeepAll(conflicting.clone(), Keep::Mine)),
    )
    .button("t", "all new", Step::work(KeepAll(conflicting, Keep::New)));
    if updates.all().count() > 1 {
        let mut others = updates.clone();
        others.checked.remove(position);
        sheet = sheet.button("s", "skip it", Step::work(GoOn(others)));
    }
    sheet
}

/// The updates, and the position of the one that is being settled.
#[derive(Clone)]
struct Conflicting {
    updates: Updates,
    position: usize,
}

impl HoldsMerge for Conflicting {
    fn merge(&mut self) -> Option<&mut Merge> {
        Some(
            &mut self.updates.checked[self.position]
                .update
                .as_mut()
                .ok()?
                .merge,
        )
    }

    fn go_on(self) -> Step {
        Step::work(GoOn(self.updates))
    }
}

struct KeepAll(Conflicting, Keep);

impl Job for KeepAll {
    fn run(&self, work: &Work) -> Result<Vec<Step>> {
        let mut conflicting = self.0.clone();
        if let Some(merge) = conflicting.merge() {
            merge.keep(self.1);
        }
        next_question(work, conflicting.updates)
    }
}

struct GoOn(Updates);

impl Job for GoOn {
    fn run(&self, work: &Work) -> Result<Vec<Step>> {
        next_question(work, self.0.clone())
    }
}
