//! Choosing the view, and the capabilities that gated skills get.

use std::collections::BTreeSet;

use jiff::Timestamp;

use crate::{
    core::{
        agent::{Agent, View},
        context::settings::Remembered,
        sys::error::Result,
    },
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
    let mut current = None;
    for (position, view) in View::every().enumerate() {
        let is_other_tool = view.agent().is_some_and(|agent| {
            matches!(agent, Agent::Wave | Agent::Mewbo) && !present.contains(agent)
        });
        if view == app.context.view {
            current = Some(items.len());
        } else if is_other_tool {
            continue;
        }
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

    Step::open(Menu::new("See the skills as", "choose", items).with_current(current))
}

/// Stores something for the next start.
pub enum Remember {
    View(View),
    Grouping(SkillOrder),
    ActivitySeen(Timestamp),
}

impl Job for Remember {
    fn run(&self, work: &Work) -> Result<Vec<Step>> {
        Remembered::change(work.env(), |remembered| match *self {
            Self::View(view) => remembered.view = Some(view),
            Self::Grouping(order) => remembered.groups_by_source = order == SkillOrder::Source,
            Self::ActivitySeen(time) => remembered.activity_seen = Some(time),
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
