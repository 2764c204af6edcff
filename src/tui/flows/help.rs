//! The help: every action with its keys, which can be searched and run.

use crate::tui::{
    dialogs::{Item, Menu},
    keymap::{Action, Keymap},
    step::Step,
    text::span,
    theme,
};

/// How many of an action's keys show.
const KEYS_SHOWN: usize = 2;

pub fn open(keymap: &Keymap) -> Step {
    let mut items = Vec::new();
    for action in Action::all() {
        let keys: Vec<_> = keymap.keys(action).take(KEYS_SHOWN).collect();
        let row = action.row();
        let line = [
            span(&format!("{:10}", row.topic), theme::QUIET),
            span(&format!("{:16}", keys.join(" ")), theme::KEY),
            span(row.help, theme::PLAIN),
        ];
        items.push(Item::new(line).step(Step::Act(action)));
    }
    Step::open(Menu::new("Help", "run it", items).searchable())
}
