//! Updating skills, and settling the conflicts with the user's edits.

mod review;

use self::review::Review;
use crate::{
    core::{
        agent::Skill,
        install::update::{Resolution, Update, UpdateState, Updates},
        sys::{env::Env, error::Result},
    },
    tui::{
        dialogs::Sheet,
        jobs::{Job, Pace, Work},
        step::{Editing, Step},
        text::Doc,
        theme,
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
        {
            return Ok(vec![Step::open(
                conflict_sheet(&updates, position, update).holding(hand_merged),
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

fn conflict_sheet(updates: &Updates, position: usize, update: &Update) -> Sheet {
    let mut doc = Doc::default();
    if let Some(refusal) = update.refusal() {
        doc.text(&refusal.message, theme::WARNING);
    }
    for conflict in update.conflicts() {
        doc.heading(&format!(
            "{}: from yours to the new one",
            conflict.path.display()
        ));
        doc.diff(&update.difference(&conflict.path));
    }

    let resolve = |resolution| Resolve {
        updates: updates.clone(),
        position,
        resolution,
    };
    let mut sheet = Sheet::new(
        format!("The update of {} conflicts with your edits", update.name),
        doc,
    )
    .button("m", "keep mine", Step::work(resolve(Resolution::KeepMine)))
    .button(
        "t",
        "take the new",
        Step::work(resolve(Resolution::TakeNew)),
    );
    if update.can_be_edited() {
        sheet = sheet.button(
            "e",
            "resolve in the editor",
            Step::edit(resolve(Resolution::Edit)),
        );
    }
    if updates.all().count() > 1 {
        let mut others = updates.clone();
        others.checked.remove(position);
        sheet = sheet.button("s", "skip it", Step::work(GoOn(others)));
    }
    sheet
}

/// Settles the conflicts of the update at a position. That is a job, unless it needs the editor.
struct Resolve {
    updates: Updates,
    position: usize,
    resolution: Resolution,
}

impl Resolve {
    /// Resolves the conflicts, and goes on to the next question even if that fails.
    fn steps(&self, env: &Env) -> Vec<Step> {
        let mut updates = self.updates.clone();
        let outcome = match &mut updates.checked[self.position].update {
            Ok(update) => update.resolve(env, self.resolution),
            Err(error) => Err(error.clone()),
        };
        let mut steps = vec![Step::work(GoOn(updates))];
        if let Err(error) = outcome {
            steps.push(Step::Fail(error));
        }
        steps
    }
}

impl Job for Resolve {
    fn run(&self, work: &Work) -> Result<Vec<Step>> {
        Ok(self.steps(work.env()))
    }
}

impl Editing for Resolve {
    fn run(&self, env: &Env) -> Vec<Step> {
        self.steps(env)
    }
}

struct GoOn(Updates);

impl Job for GoOn {
    fn run(&self, work: &Work) -> Result<Vec<Step>> {
        next_question(work, self.0.clone())
    }
}
