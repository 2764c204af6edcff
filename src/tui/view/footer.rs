//! The bottom row: a message, or else the keys that matter now and the work that is going on.

use ratatui::{
    layout::Rect,
    widgets::{Clear, Widget},
};

use super::{Canvas, Label};
use crate::{
    core::sys::text,
    tui::{
        keymap::{Action, AppAction, Keymap},
        screens::Offered,
        state::{Message, State},
        text::{Doc, span},
        theme,
    },
};

const SPINNER: [&str; 4] = ["◐", "◓", "◑", "◒"];
/// A long message grows upward to this many rows.
const MAX_MESSAGE_ROWS: u16 = 6;

pub fn draw(state: &State, mut row: Rect, canvas: &mut Canvas) {
    let keys = &state.app.keymap;
    if let Some(message) = &state.message {
        draw_message(message, keys, row, canvas);
        return;
    }
    if !state.dialogs.is_empty() {
        draw_jobs(state, row, canvas);
        return;
    }

    match state.screens.shown().offered(&state.app) {
        Offered::WhileTyping(hints) => {
            canvas.labels_that_fit(row, hints.iter().map(|(key, word)| Label::hint(key, word)))
        }
        Offered::Actions(actions) => {
            row = canvas.label_at_right(row, action_hint(keys, AppAction::Quit.into()));
            row = canvas.label_at_right(row, action_hint(keys, AppAction::Help.into()));
            if !state.jobs.slow().is_empty() {
                row = canvas.label_at_right(row, action_hint(keys, AppAction::Cancel.into()));
            }
            if !state.waiting_dialogs.is_empty() {
                let ready = format!(
                    " {} ready: press {} ",
                    text::count(state.waiting_dialogs.len(), "result"),
                    keys.key(AppAction::Results)
                );
                let label = Label::new(span(&ready, theme::GOOD.patch(theme::STRONG)));
                row = canvas.label_at_right(row, label.acting(AppAction::Results));
            }
            row = draw_jobs(state, row, canvas);

            let mut hints = vec![action_hint(keys, AppAction::Actions.into())];
            for offered in actions {
                if let Some(word) = offered.word
                    && state.concern_for(offered.action).is_none()
                {
                    hints.push(Label::hint(keys.key(offered.action), word).acting(offered.action));
                }
            }
            canvas.labels_that_fit(row, hints);
        }
    }
}

fn action_hint(keys: &Keymap, action: Action) -> Label {
    Label::hint(keys.key(action), action.row().short).acting(action)
}

/// Shows the newest slow job at the right, counts the others, and gives the rest of the row.
fn draw_jobs(state: &State, row: Rect, canvas: &mut Canvas) -> Rect {
    let jobs = state.jobs.slow();
    let Some((newest, others)) = jobs.split_last() else {
        return row;
    };
    let spinner = format!(" {} ", SPINNER[state.ticks % SPINNER.len()]);
    let status = text::fit(
        &text::visible(&newest.status()),
        usize::from(row.width) * 2 / 3,
    );
    let more = if others.is_empty() {
        " ".to_owned()
    } else {
        format!(" +{} more ", others.len())
    };
    let line = vec![
        span(&spinner, theme::ACCENT),
        span(&status, theme::PLAIN),
        span(&more, theme::QUIET),
    ];
    canvas.label_at_right(row, Label::new(line))
}

fn draw_message(message: &Message, keys: &Keymap, row: Rect, canvas: &mut Canvas) {
    let mut doc = Doc::default();
    match message {
        Message::Note(note) => doc.hanging([span(" ✓ ", theme::GOOD)], [span(note, theme::PLAIN)]),
        Message::Error(error) => doc.error(error, keys),
    }
    let lines: Vec<_> = doc
        .rows(row.width)
        .take(row.bottom().min(MAX_MESSAGE_ROWS).into())
        .collect();

    let height = lines.len() as u16;
    let area = Rect {
        y: row.bottom() - height,
        height,
        ..row
    };
    Clear.render(area, canvas.buffer);
    for (line, row) in lines.iter().zip(area.rows()) {
        line.render(row, canvas.buffer);
    }
}
