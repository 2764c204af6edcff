//! The menus that only change what is shown.

use std::collections::BTreeSet;

use strum::IntoEnumIterator;

use super::reports;
use crate::{
    core::{context::Context, host::View},
    tui::{
        keymap::{Action, Keymap},
        overlays::{Batch, Item, Menu},
        panes::filter::{Order, Tag},
        step::Step,
        text::span,
        theme,
        workers::Snapshot,
    },
};

pub fn help(keymap: &Keymap) -> Menu {
    let item = |action: Action| {
        let keys = keymap.keys(action).take(2).collect::<Vec<_>>().join(" ");
        Item::new([
            span(&format!("{:10}", action.topic()), theme::QUIET),
            span(&format!("{keys:16}"), theme::KEY),
            span(action.help(), theme::PLAIN),
        ])
        .step(Step::Act(action))
    };
    Menu::new("Help", "run it", Action::iter().map(item)).searchable()
}

pub fn views(current: View, snapshot: Option<&Snapshot>) -> Menu {
    let item = |(view, key): (View, &'static str)| {
        let is_present = view.host().zip(snapshot).is_some_and(|(host, snapshot)| {
            snapshot
                .deck
                .listing
                .inventory
                .layout
                .present
                .contains(host)
        });
        let remark = format!(
            "{:9}{}",
            if is_present { "present" } else { "" },
            view.rules().evidence
        );
        Item::keyed(
            key,
            &format!("{view:9}{:12}", view.rules().title),
            &remark,
            Step::SetView(view),
        )
    };
    let items = View::every()
        .zip(["0", "1", "2", "3", "4", "5", "6", "7", "8", "9"])
        .map(item);
    Menu::new("See the skills as", "choose", items)
        .at(View::every().position(|view| view == current).unwrap_or(0))
}

pub fn capabilities(context: &Context, snapshot: Option<&Snapshot>) -> Step {
    let needed = snapshot
        .iter()
        .flat_map(|snapshot| snapshot.deck.skills())
        .flat_map(|skill| skill.capabilities());
    let names = Vec::from_iter(
        needed
            .chain(&context.capabilities)
            .cloned()
            .collect::<BTreeSet<_>>(),
    );
    if names.is_empty() {
        return Step::Say("No skill here needs a capability.".into());
    }
    let items = names.iter().map(|name| {
        Item::new([span(name, theme::PLAIN)]).marked(context.capabilities.contains(name))
    });
    Step::open(Menu::new("Capabilities", "apply", items).marking(Batch::Capabilities(names)))
}

/// Choosing a tag adds it to the filter, or takes it out.
pub fn filters(current: &str) -> Menu {
    let item = |tag: Tag| {
        let name = tag.to_string();
        let (is_on, kind) = (
            current.split_whitespace().any(|word| word == name),
            name.split_inclusive(':')
                .next()
                .filter(|kind| *kind != "is:")
                .unwrap_or(&name),
        );
        let words: Vec<_> = current
            .split_whitespace()
            .filter(|word| !word.starts_with(kind))
            .chain((!is_on).then_some(&*name))
            .collect();
        Item::new([
            span(if is_on { "● " } else { "  " }, theme::KEY),
            span(&format!("{name:18}"), theme::PLAIN),
            span(&tag.meaning(), theme::QUIET),
        ])
        .step(Step::SetFilter(words.join(" ")))
    };
    Menu::new("Filter by", "switch", Tag::all().map(item)).searchable()
}

pub fn orders() -> Menu {
    let items = [
        Item::keyed("n", "Name", "as a tree", Step::SetOrder(Order::Name)),
        Item::keyed(
            "u",
            "Usage",
            "from Claude Code's and Codex's transcripts",
            Step::work(reports::Job::Usage { list: false }),
        ),
        Item::keyed(
            "c",
            "Cost",
            "characters in the catalogue",
            Step::SetOrder(Order::Cost),
        ),
    ];
    Menu::new("Sort by", "sort", items)
}
