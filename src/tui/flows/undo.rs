//! Taking back the last change.

use jiff::Timestamp;

use crate::{
    core::{
        change,
        change::{PastChange, Undo},
        sys::{error::Result, text},
    },
    tui::{
        dialogs::{Item, Menu, Sheet},
        jobs::{Job, Work},
        step::Step,
        text::{Doc, span},
        theme,
    },
};

/// Shows what undoing would write, and asks.
pub fn offer() -> Step {
    Step::work(OfferUndo)
}

struct OfferUndo;

impl Job for OfferUndo {
    fn run(&self, work: &Work) -> Result<Vec<Step>> {
        let last = PastChange::last(work.env())?;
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
        Ok(vec![Step::open(sheet.button(
            "H",
            "past changes",
            Step::work(ListChanges),
        ))])
    }
}

struct ListChanges;

impl Job for ListChanges {
    fn run(&self, work: &Work) -> Result<Vec<Step>> {
        let now = Timestamp::now();
        let mut items = Vec::new();
        for change in PastChange::all(work.env())? {
            let facts = format!("{:16}{:9}", text::ago(change.at, now), change.reach);
            let mut preview = Doc::default();
            for path in &change.paths {
                preview.text(&work.env().short(path), theme::QUIET);
            }
            let line = [
                span(&facts, theme::QUIET),
                span(&change.title, theme::PLAIN),
            ];
            // Changes are taken back in order, so only the newest is on offer.
            let undo = items.is_empty().then(offer);
            items.push(Item::new(line).preview(preview).step(undo));
        }
        Ok(vec![Step::open(Menu::new(
            "Past changes, the newest first",
            "undo",
            items,
        ))])
    }
}

impl Job for Undo {
    fn run(&self, work: &Work) -> Result<Vec<Step>> {
        change::undo(work.env(), self)?;
        Ok(vec![Step::Rescan, Step::say(&self.plan.title)])
    }
}

struct Forget(PastChange);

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
