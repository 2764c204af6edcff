//! A menu of the catalogue that the chosen agent sends to its language model.

use crate::{
    core::{
        host::catalog::{Entry, Fit, Gauge},
        sys::{error::Result, text},
    },
    tui::{
        dialogs::{Item, Menu},
        jobs::{Job, Work},
        screens::skills::Jump,
        step::Step,
        text::{Doc, span},
        theme,
    },
};

/// A description in the list is cut after this many characters.
const LONGEST_DESCRIPTION: usize = 100;

pub fn open() -> Step {
    Step::work(ShowCatalog)
}

struct ShowCatalog;

impl Job for ShowCatalog {
    fn run(&self, work: &Work) -> Result<Vec<Step>> {
        let listing = &work.deck().listing;
        let catalog = work.context().catalog(listing);
        let title = format!("Catalogue of {}: {}", listing.view, catalog.gauge.summary());
        let mut items: Vec<_> = catalog
            .gauges()
            .iter()
            .filter(|gauge| gauge.budget.is_some())
            .map(budget_item)
            .collect();
        items.extend(catalog.entries.iter().map(item));
        let menu = Menu::new(title, "go to it", items);
        Ok(vec![Step::open(menu.searchable())])
    }
}

/// An agent's budget, with where it comes from.
fn budget_item(gauge: &Gauge) -> Item {
    let style = if gauge.is_over() {
        theme::WARNING
    } else {
        theme::GOOD
    };
    let line = [
        span(&format!("{}: ", gauge.view.rules().title), theme::STRONG),
        span(&gauge.summary(), style),
    ];
    let mut preview = Doc::default();
    preview.text(&gauge.notes().join("\n"), theme::PLAIN);
    Item::new(line).preview(preview)
}

fn item(entry: &Entry) -> Item {
    let fit_label = if entry.fit == Fit::Whole {
        String::new()
    } else {
        format!("{}  ", entry.fit)
    };
    let line = [
        span(&format!("{:>5}  ", entry.cost), theme::QUIET),
        span(&format!("{:28} ", entry.skill.name()), theme::STRONG),
        span(&fit_label, theme::WARNING),
        span(
            &text::shorten(entry.skill.description(), LONGEST_DESCRIPTION),
            theme::QUIET,
        ),
    ];
    let mut preview = Doc::default();
    preview.text(&entry.text, theme::PLAIN);
    Item::new(line)
        .preview(preview)
        .step(Step::from(Jump::to(entry.skill)))
}
