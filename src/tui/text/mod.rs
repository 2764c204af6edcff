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
use super::theme;
use crate::core::sys::text;

/// Makes a one-line span with control characters made visible. Outside text reaches the terminal only through this.
pub fn span(content: &str, style: Style) -> Span<'static> {
    let safe = text::visible(content)
        .replace('\t', "    ")
        .replace('\n', " ");
    Span::styled(safe, style)
}

/// A bar of some length that is as full as `part` is of `whole`.
pub fn bar(part: usize, whole: usize, is_alarming: bool, length: usize) -> [Span<'static>; 2] {
    let full = (part * length).div_ceil(whole.max(1)).min(length);
    let style = if is_alarming {
        theme::WARNING
    } else {
        theme::GOOD
    };
    [
        span(&"█".repeat(full), style),
        span(&"░".repeat(length - full), theme::BORDER),
    ]
}

/// How many rows one notch of the wheel moves.
pub const WHEEL_ROWS: isize = 3;
