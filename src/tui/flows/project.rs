//! What concerns the project as a whole: its context for skills, and SpecMem's agent memory.

use super::changes;
use crate::{
    core::{
        change,
        inspect::search::{vectors, vectors::Readiness},
        learn::specweave::ProjectContext,
        measure::optimize::specmem::agent_memory,
        sys::error::Result,
    },
    tui::{
        dialogs::{Item, Menu, Sheet},
        jobs::{Job, Pace, Work},
        step::Step,
        text::Doc,
        theme,
    },
};

pub fn show_context() -> Step {
    Step::work(ShowContext)
}

struct ShowContext;

impl Job for ShowContext {
    fn run(&self, work: &Work) -> Result<Vec<Step>> {
        let context = ProjectContext::read(work.env());
        let mut doc = Doc::default();
        if let Some(warning) = &context.warning {
            doc.text(warning, theme::WARNING);
        }
        doc.text(&context.to_string(), theme::PLAIN);
        Ok(vec![Step::open(Sheet::new(
            "What `skilldeck context` prints",
            doc,
        ))])
    }
}

/// Asks from which texts the agent memory should be built.
pub fn offer_build() -> Step {
    let items = [
        Item::keyed(
            "s",
            "From the sources",
            "",
            Step::work(Build {
                uses_optimized: false,
            }),
        ),
        Item::keyed(
            "o",
            "With the accepted optimized texts",
            "",
            Step::work(Build {
                uses_optimized: true,
            }),
        ),
    ];
    Step::open(Menu::new(
        "Build .specmem/agent_memory.json",
        "build",
        items,
    ))
}

/// Writes the agent memory, and then makes the search's missing vectors.
struct Build {
    uses_optimized: bool,
}

impl Job for Build {
    fn pace(&self) -> Pace {
        Pace::slow("Building")
    }

    fn run(&self, work: &Work) -> Result<Vec<Step>> {
        let deck = work.deck();
        let plan = change::apply_fresh(work.env(), || {
            agent_memory::plan(work.env(), &deck.listing, &deck.store, self.uses_optimized)
        })?;
        // The written file is reported now, since making the vectors can take minutes.
        for step in changes::done(work, &plan) {
            (work.report)(step);
        }

        let store = self.uses_optimized.then_some(&deck.store);
        match vectors::make_all(work.env(), &deck.listing, store, work.monitor)? {
            Readiness::Broken(error) => Err(error),
            Readiness::Ready(_) | Readiness::NoModel | Readiness::TooManyMissing(_) => {
                Ok(Vec::new())
            }
        }
    }
}
