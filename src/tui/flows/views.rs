//! Choosing the view, and the capabilities that gated skills get.

use std::collections::BTreeSet;

use crate::{
    core::{agent::View, context::settings::Remembered, sys::error::Result},
    tui::{
        app::App,
        dialogs::{Batch, Item, Menu},
        jobs::{Job, Work},
        messages::SkillOrder,
        step::Step,
        text::span,
        theme,
    },
};

/// The shortcut keys of the views, in order. Views after the tenth have none.
const KEYS: [&str; 10] = ["0", "1", "2", "3", "4", "5", "6", "7", "8", "9"];

pub fn choose_view(app: &App) -> Step {
    let present = app
        .snapshot
        .as_ref()
        .map(|snapshot| snapshot.deck.listing.present_agents())
        .unwrap_or_default();
    let mut items = Vec::new();
    for (position, view) in View::every().enumerate() {
        let rules = view.rules();
        let presence = if view.agent().is_some_and(|agent| present.contains(agent)) {
            "present"
        } else {
            ""
        };
        let key = KEYS.get(position).copied().unwrap_or(" ");
        items.push(Item::keyed(
            key,
            &format!("{view:9}{:12}", rules.title),
            &format!("{presence:9}{}", rules.basis),
            Step::SetView(view),
        ));
    }
    let current = View::every().position(|view| view == app.context.view);
    Step::open(Menu::new("See the skills as", "choose", items).with_current(current))
}

/// Stores the view for the next start.
pub struct RememberView(pub View);

impl Job for RememberView {
    fn run(&self, work: &Work) -> Result<Vec<Step>> {
        Remembered::change(work.env(), |remembered| remembered.view = Some(self.0))?;
        Ok(Vec::new())
    }
}

/// Stores for the next start whether the tree groups by source.
pub struct RememberGrouping(pub SkillOrder);

impl Job for RememberGrouping {
    fn run(&self, work: &Work) -> Result<Vec<Step>> {
        Remembered::change(work.env(), |remembered| {
            remembered.groups_by_source = self.0 == SkillOrder::Source
        })?;
        Ok(Vec::new())
    }
}

/// Lists the capabilities that are given or that some skill needs, for marking.
pub fn choose_capabilities(app: &App) -> Step {
    let given = &app.context.capabilities;
    let mut names: BTreeSet<_> = given.iter().cloned().collect();
    if let Some(snapshot) = &app.snapshot {
        names.extend(
            snapshot
                .skills()
                .iter()
                .flat_map(|skill| skill.capabilities())
                .cloned(),
        );
    }
    if names.is_empty() {
        return Step::say("No skill here needs a capability.");
    }
    let items = names
        .iter()
        .map(|name| Item::new([span(name, theme::PLAIN)]).marked(given.contains(name)));
    let menu = Menu::new("Capabilities", "apply", items);
    Step::open(menu.marking(Capabilities {
        names: names.into_iter().collect(),
    }))
}

struct Capabilities {
    names: Vec<String>,
}

impl Batch for Capabilities {
    fn step(&self, marked: &[usize], _selected: usize) -> Step {
        Step::SetCapabilities(
            marked
                .iter()
                .map(|position| self.names[*position].clone())
                .collect(),
        )
    }
}
