//! Styled text that is made once, off the event loop, and wrapped only where it shows.

mod deliveries;
mod doc;
pub mod highlight;
pub mod markdown;
mod query;
mod reports;
mod viewport;
mod wrap;

use ratatui::{style::Style, text::Span};

pub use self::{
    deliveries::extent_sign,
    doc::Doc,
    query::{query_line, type_into},
    viewport::{Motion, Viewport, scroll_bar},
};
use crate::core::sys::text;

/// Styles a text on one line, with nothing invisible in it. Text from outside reaches the terminal only through this.
pub fn span(content: &str, style: Style) -> Span<'static> {
    let safe = text::visible(content)
        .replace('\t', "    ")
        .replace('\n', " ");
    Span::styled(safe, style)
}
