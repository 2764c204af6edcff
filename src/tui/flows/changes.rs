//! How every flow writes: plan the change, show it where it needs consent, and apply it.

use super::allow;
use crate::{
    core::{
        change,
        change::Plan,
        learn::memory::copy,
        sys::error::{Error, Result},
    },
    tui::{
        dialogs::Sheet,
        jobs::{Job, Work},
        keymap::AppAction,
        messages::Jump,
        remedies,
        step::Step,
        text::Doc,
    },
};

/// Notes of more bytes than this are not repeated in the message after their plan has been applied.
const LONGEST_REMARK: usize = 60;

/// Something that the user has asked to change. Each flow defines its own.
pub trait Change: Send + Sync + 'static {
    /// Asks the core for the plan that makes this change.
    fn plan(&self, work: &Work) -> Result<Plan>;

    /// The step to take after `commit` has applied the change.
    fn afterwards(&self) -> Option<Step> {
        None
    }

    /// What happens if `commit` fails. This is the place to save work that would be lost.
    fn on_failure(&self, _work: &Work, error: Error) -> Result<Vec<Step>> {
        Err(error)
    }
}

/// Shows a change's diff, and asks.
pub fn propose(change: impl Change) -> Step {
    Step::work(Propose(change))
}

/// Makes a change at once. It is planned under the lock, from the files as they are then.
pub fn commit(change: impl Change) -> Step {
    Step::work(Commit(change))
}

/// Any change may touch learnings, and their copies in skills then change with them.
fn plan_with_copies(change: &impl Change, work: &Work) -> Result<Plan> {
    Ok(copy::keep_current(
        change.plan(work)?,
        work.env(),
        &work.deck().listing,
    ))
}

struct Propose<C>(C);

impl<C: Change> Job for Propose<C> {
    fn run(&self, work: &Work) -> Result<Vec<Step>> {
        Ok(vec![offer(work, plan_with_copies(&self.0, work)?)])
    }
}

struct Commit<C>(C);

impl<C: Change> Job for Commit<C> {
    fn run(&self, work: &Work) -> Result<Vec<Step>> {
        let Self(change) = self;
        match change::apply_fresh(work.env(), || plan_with_copies(change, work)) {
            Ok(plan) => {
                let mut steps = done(work, &plan);
                steps.extend(change.afterwards());
                Ok(steps)
            }
            Err(error) => change.on_failure(work, error),
        }
    }
}

/// Applies a plan that the user has seen.
struct Apply<Then> {
    plan: Plan,
    afterwards: Option<Then>,
}

impl<Then: Into<Step> + Clone + Send + Sync> Job for Apply<Then> {
    /// The user has read the plan's notes, so the message repeats them only if they are short.
    fn run(&self, work: &Work) -> Result<Vec<Step>> {
        change::apply(work.env(), &self.plan)?;
        let mut remark = notes(work, &self.plan);
        if remark.is_empty() || remark.len() > LONGEST_REMARK {
            remark = format!("{} undoes it.", work.keys().key(AppAction::Undo));
        }
        let mut steps = vec![
            Step::Rescan,
            Step::say(format!("Done: {}. {remark}", self.plan.title)),
        ];
        if let Some(afterwards) = self.afterwards.clone() {
            steps.push(afterwards.into());
        }
        Ok(steps)
    }
}

/// Asks whether to apply a plan, unless it would change nothing.
pub fn offer(work: &Work, plan: Plan) -> Step {
    if plan.is_empty() {
        return Step::say(format!("Nothing needs to change. {}", notes(work, &plan)));
    }
    Step::open(question(work, Doc::default(), plan))
}

/// Applies a plan that a flow has shown in its own way.
pub fn apply(plan: Plan) -> Step {
    apply_then(plan, None::<Jump>)
}

pub fn apply_then(
    plan: Plan,
    afterwards: Option<impl Into<Step> + Clone + Send + Sync + 'static>,
) -> Step {
    Step::work(Apply { plan, afterwards })
}

/// A sheet that shows a plan after some other text, and applies it on "y".
pub fn question(work: &Work, doc: Doc, plan: Plan) -> Sheet {
    question_then(work, doc, plan, None::<Jump>)
}

/// Like `question`, with a step to take once the plan has been applied.
pub fn question_then(
    work: &Work,
    mut doc: Doc,
    plan: Plan,
    afterwards: Option<impl Into<Step> + Clone + Send + Sync + 'static>,
) -> Sheet {
    doc.gap();
    doc.plan(work.env(), &plan, work.keys());
    let withheld = plan.withheld().to_vec();
    let sheet =
        Sheet::new(&plan.title, doc).button("y", "apply", Step::work(Apply { plan, afterwards }));
    allow::offer_withheld(sheet, work, &withheld)
}

/// The steps after a plan has been applied.
pub fn done(work: &Work, plan: &Plan) -> Vec<Step> {
    let mut remark = notes(work, plan);
    if plan.is_empty() {
        return vec![
            Step::Rescan,
            Step::say(format!("Nothing needed to change. {remark}")),
        ];
    }
    if remark.is_empty() {
        remark = format!("{} undoes it.", work.keys().key(AppAction::Undo));
    }
    vec![
        Step::Rescan,
        Step::say(format!("Done: {}. {remark}", plan.title)),
    ]
}

/// A plan's notes, on one line.
pub fn notes(work: &Work, plan: &Plan) -> String {
    let notes: Vec<_> = plan
        .notes()
        .iter()
        .map(|note| remedies::note(note, work.keys()))
        .collect();
    notes.join(" ")
}
