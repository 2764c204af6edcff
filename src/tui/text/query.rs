//! A one-line query, as the filter and the search have it.

use crossterm::event::{Event, KeyCode, KeyModifiers};
use ratatui::text::Line;
use unicode_width::UnicodeWidthStr;

use super::span;
use crate::{core::sys::text, tui::theme};

/// A paste is cut after this many characters.
const LONGEST_PASTE: usize = 2000;

/// Applies a key or a paste to a query. Returns whether the input was consumed.
pub fn type_into(query: &mut String, input: &Event) -> bool {
    if let Event::Paste(pasted) = input {
        query.push_str(&text::shorten(&text::one_line(pasted), LONGEST_PASTE));
        return true;
    }
    let Event::Key(key) = input else {
        return false;
    };
    match (key.code, key.modifiers - KeyModifiers::SHIFT) {
        (KeyCode::Char(letter), KeyModifiers::NONE) => query.push(letter),
        (KeyCode::Backspace, KeyModifiers::NONE) | (KeyCode::Char('h'), KeyModifiers::CONTROL) => {
            query.pop();
        }
        (KeyCode::Char('u'), KeyModifiers::CONTROL) => query.clear(),
        (KeyCode::Char('w'), KeyModifiers::CONTROL) | (KeyCode::Backspace, _) => {
            let last_word = query.trim_end().rfind(' ').map_or(0, |space| space + 1);
            query.truncate(last_word);
        }
        _ => return false,
    }
    true
}

/// Renders a query after its prefix. If it is too long, its end is shown.
pub fn query_line(lead: &str, query: &str, width: u16, has_cursor: bool) -> Line<'static> {
    let room = usize::from(width).saturating_sub(lead.width() + 1);
    let mut shown = "";
    for (start, _) in query.char_indices().rev().take(room) {
        if query[start..].width() > room {
            break;
        }
        shown = &query[start..];
    }
    let cursor = if has_cursor { "▏" } else { "" };
    Line::from_iter([
        span(lead, theme::KEY),
        span(shown, theme::PLAIN),
        span(cursor, theme::ACCENT),
    ])
}
