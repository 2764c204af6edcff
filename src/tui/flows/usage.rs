//! How often each skill was used.

use std::sync::Arc;

use crate::{
    core::{
        sys::{error::Result, text},
        usage::{Row, Usage, Uses},
    },
    tui::{
        dialogs::{Item, Menu},
        jobs::{Job, Pace, Work},
        screens::skills::{Jump, Message, Order},
        step::Step,
        text::span,
        theme,
    },
};

pub fn list() -> Step {
    Step::work(CountUses::ThenList)
}

pub fn sort_tree() -> Step {
    Step::work(CountUses::ThenSortTree)
}

enum CountUses {
    ThenList,
    ThenSortTree,
}

impl Job for CountUses {
    fn pace(&self) -> Pace {
        Pace::slow("Counting uses")
    }

    fn run(&self, work: &Work) -> Result<Vec<Step>> {
        let usage = Arc::new(Usage::read(work.env(), &work.deck().listing, work.task)?);
        let shown = match self {
            Self::ThenSortTree => Message::SetOrder(Order::Usage).into(),
            Self::ThenList => {
                let title = format!(
                    "Usage, from {}",
                    text::count(usage.transcripts, "transcript")
                );
                let rows = usage.rows(work.context(), &work.deck().listing);
                Step::open(Menu::new(title, "go to it", rows.iter().map(item)).searchable())
            }
        };
        Ok(vec![Step::SetUsage(usage), shown])
    }
}

fn item(row: &Row) -> Item {
    let was_used = row.uses.is_some_and(|uses| uses.count > 0);
    let line = [
        span(&format!("{:32} ", row.skill.name()), theme::STRONG),
        span(
            &format!("{:32}", Uses::describe(row.uses)),
            if was_used { theme::PLAIN } else { theme::QUIET },
        ),
        span(
            &format!("{:>5} characters in the catalogue", row.cost),
            theme::QUIET,
        ),
    ];
    Item::new(line).step(Step::from(Jump::to(row.skill)))
}
