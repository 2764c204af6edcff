//! Reviewing updates: what each brings first, the diff on demand, and a choice among them.

use std::sync::Arc;

use crate::{
    core::{
        install::update::{Update, Updates},
        sys::{error::Result, text},
    },
    tui::{
        dialogs::{Batch, Item, Menu, Sheet},
        flows::{
            changes,
            facts::{self, Arriving},
        },
        jobs::{Job, Work},
        step::Step,
        text::{Doc, span},
        theme,
    },
};

/// The available updates, and which of them are chosen. As a job, it shows those and asks whether to apply them.
#[derive(Clone)]
pub struct Review {
    updates: Arc<Updates>,
    /// Positions among the available updates.
    chosen: Vec<usize>,
    shows_diff: bool,
}

impl Review {
    /// Starts with every available update chosen.
    pub fn of(updates: Updates) -> Self {
        Self {
            chosen: (0..updates.available().len()).collect(),
            updates: Arc::new(updates),
            shows_diff: false,
        }
    }

    /// Lists the errors from checking the sources, and the skills that are new in them.
    fn describe_sources(&self, work: &Work) -> Doc {
        let mut doc = Doc::default();
        for error in self.updates.errors() {
            doc.error(error, work.keys());
        }
        for sentence in self.updates.describe_new_skills(work.env()) {
            doc.hanging([span(" + ", theme::GOOD)], [span(&sentence, theme::PLAIN)]);
        }
        doc
    }

    fn nothing_to_apply(&self, work: &Work) -> Step {
        let doc = self.describe_sources(work);
        let title = match self.updates.all().count() {
            0 => "There is nothing to update".to_owned(),
            count => format!("Up to date: {}", text::count(count, "skill")),
        };
        if doc.blocks.is_empty() {
            Step::say(format!("{title}."))
        } else {
            Step::open(Sheet::new(title, doc))
        }
    }

    fn menu(&self, work: &Work) -> Menu {
        let available = self.updates.available();
        let items = available.iter().enumerate().map(|(position, update)| {
            item(work, update).marked(self.chosen.binary_search(&position).is_ok())
        });
        Menu::new("Which skills should be updated?", "go on", items)
            .marking(self.clone())
            .leading_back(
                Step::work(self.clone()),
                self.updates.hand_merged().collect(),
            )
    }
}

impl Job for Review {
    fn run(&self, work: &Work) -> Result<Vec<Step>> {
        let available = self.updates.available();
        if available.is_empty() {
            return Ok(vec![self.nothing_to_apply(work)]);
        }
        let chosen: Vec<_> = self
            .chosen
            .iter()
            .map(|position| available[*position])
            .collect();
        let plan = self
            .updates
            .plan(work.env(), &work.deck().listing, &chosen)
            .map_err(|error| self.updates.keep_hand_merged(work.env(), error))?;

        let mut doc = Doc::default();
        if self.shows_diff {
            doc.plan(work.env(), &plan, work.keys());
        } else {
            doc = self.describe_sources(work);
            doc.notes(&plan, work.keys());
            let outlines: Vec<_> = chosen
                .iter()
                .filter_map(|update| Some(update.summary.as_ref()?.outline(&update.name)))
                .collect();
            doc.sections(&outlines, work.keys());
        }

        let other_side = Step::work(Self {
            shows_diff: !self.shows_diff,
            ..self.clone()
        });
        let mut sheet = Sheet::new(plan.title.clone(), doc)
            .button("y", "apply", changes::apply(plan))
            .button(
                "d",
                if self.shows_diff { "overview" } else { "diff" },
                other_side.clone(),
            );
        let arriving = chosen.iter().filter_map(|update| {
            Some(Arriving {
                facts: update.summary.as_ref()?.facts.clone(),
                package: update.new.clone(),
            })
        });
        sheet = facts::offer_reading(sheet, &Vec::from_iter(arriving));
        if available.len() > 1 {
            sheet = sheet.button("c", "choose", Step::open(self.menu(work)));
        }
        if self.shows_diff {
            sheet = sheet.button("esc", "back", other_side);
        }
        Ok(vec![Step::open(
            sheet.holding(self.updates.hand_merged().collect()),
        )])
    }
}

impl Batch for Review {
    fn step(&self, marked: &[usize], selected: usize) -> Step {
        let chosen = if marked.is_empty() {
            vec![selected]
        } else {
            marked.to_vec()
        };
        Step::work(Self {
            chosen,
            shows_diff: false,
            ..self.clone()
        })
    }
}

fn item(work: &Work, update: &Update) -> Item {
    let mut line = vec![span(
        &format!("{} ", text::column(&update.name, 28)),
        theme::STRONG,
    )];
    let mut preview = Doc::default();
    if let Some(summary) = &update.summary {
        line.push(span(
            &text::count(summary.files.len(), "file"),
            theme::QUIET,
        ));
        if !summary.facts.all().is_empty() {
            line.push(span(
                &format!("  {}", text::count(summary.facts.all().len(), "new fact")),
                theme::WARNING,
            ));
        }
        preview.rows_of(&summary.outline(&update.name), work.keys());
    }
    Item::new(line).preview(preview)
}
