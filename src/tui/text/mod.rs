//! Styled text that is made once, off the event loop, and wrapped only where it shows.

mod doc;
pub mod highlight;
pub mod markdown;
mod viewport;
mod wrap;

use crossterm::event::{Event, KeyCode, KeyModifiers};
pub use doc::Doc;
use ratatui::{style::Style, text::Span};
pub use viewport::{Motion, Viewport, scroll_bar};

use crate::core::sys::text;

/// The only way in which text from outside reaches the screen: on one line, with nothing invisible in it.
pub fn span(content: &str, style: Style) -> Span<'static> {
    Span::styled(
        text::visible(content)
            .replace('\t', "    ")
            .replace('\n', " "),
        style,
    )
}

/// Edits a one-line query. Says whether the input was meant for it.
pub fn type_into(query: &mut String, input: &Event) -> bool {
    match input {
        Event::Paste(pasted) => query.push_str(&text::shorten(&text::one_line(pasted), 2000)),
        Event::Key(key) => match (key.code, key.modifiers - KeyModifiers::SHIFT) {
            (KeyCode::Char(c), KeyModifiers::NONE) => query.push(c),
            (KeyCode::Backspace, KeyModifiers::NONE)
            | (KeyCode::Char('h'), KeyModifiers::CONTROL) => drop(query.pop()),
            (KeyCode::Char('u'), KeyModifiers::CONTROL) => query.clear(),
            (KeyCode::Char('w'), KeyModifiers::CONTROL) | (KeyCode::Backspace, _) => {
                query.truncate(query.trim_end().rfind(' ').map_or(0, |space| space + 1))
            }
            _ => return false,
        },
        _ => return false,
    }
    true
}

/// A query with its cursor, showing its end where it is too long.
pub fn query_line(
    lead: &str,
    query: &str,
    width: u16,
    has_cursor: bool,
) -> ratatui::text::Line<'static> {
    use unicode_width::UnicodeWidthStr;
    let room = usize::from(width).saturating_sub(lead.width() + 1);
    let start = query
        .char_indices()
        .rev()
        .take(room)
        .map(|(at, _)| at)
        .take_while(|at| query[*at..].width() <= room)
        .last()
        .unwrap_or(query.len());
    [
        span(lead, super::theme::KEY),
        span(&query[start..], super::theme::PLAIN),
        span(if has_cursor { "▏" } else { "" }, super::theme::ACCENT),
    ]
    .into_iter()
    .collect()
}
