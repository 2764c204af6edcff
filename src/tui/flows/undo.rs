//! Taking back the last change.

use crate::{
    core::{
        change::{self, LastChange, Undo},
        sys::error::Result,
    },
    tui::{
        dialogs::Sheet,
        jobs::{Job, Work},
        step::Step,
        text::Doc,
    },
};

/// Shows what undoing would write, and asks.
pub fn offer() -> Step {
    Step::work(OfferUndo)
}

struct OfferUndo;

impl Job for OfferUndo {
    fn run(&self, work: &Work) -> Result<Vec<Step>> {
        let last = LastChange::find(work.env())?;
        let mut doc = Doc::default();
        let sheet = match change::plan_undo(work.env()) {
            Ok(undo) => {
                doc.plan(work.env(), &undo.plan, work.keys());
                Sheet::new(&undo.plan.title, doc).button("y", "undo", Step::work(undo))
            }
            // The last change cannot be undone, as when one of its files has been edited since.
            Err(error) => {
                doc.error(&error, work.keys());
                Sheet::new("Undo", doc).button("F", "forget this step", Step::work(Forget(last)))
            }
        };
        Ok(vec![Step::open(sheet)])
    }
}

impl Job for Undo {
    fn run(&self, work: &Work) -> Result<Vec<Step>> {
        change::undo(work.env(), self)?;
        Ok(vec![Step::Rescan, Step::say(&self.plan.title)])
    }
}

struct Forget(LastChange);

impl Job for Forget {
    fn run(&self, work: &Work) -> Result<Vec<Step>> {
        let Self(last) = self;
        last.forget(work.env())?;
        Ok(vec![Step::say(format!(
            "Forgot how to undo: {}",
            last.title
        ))])
    }
}
