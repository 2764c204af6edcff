//! What stands to the left of nested Markdown: bullets, numbers, and the bars of quotes and code.

use ratatui::text::Span;

use crate::tui::{
    text::{doc::Spans, span},
    theme,
};

/// How many levels of nesting show, in margins and in styles.
pub const DEEPEST: usize = 12;

/// What one list item, quote or code block puts before its rows.
struct Margin {
    /// The prefix of its first row, such as a bullet. It is `None` once that row has been written.
    first: Option<Span<'static>>,
    /// The prefix of all later rows.
    rest: Span<'static>,
}

/// The combined prefixes of all open elements, for the rows of one block.
#[derive(Default)]
pub struct Leads {
    /// What goes before the block's first row.
    pub first: Spans,
    /// What goes before its other rows.
    pub rest: Spans,
}

/// The margins of the elements that are open, the outermost first.
#[derive(Default)]
pub struct Margins {
    open: Vec<Margin>,
}

impl Margins {
    pub fn open_quote(&mut self) {
        let bar = span("▎ ", theme::QUIET);
        self.open.push(Margin {
            first: Some(bar.clone()),
            rest: bar,
        });
    }

    /// Begins the margin of a list item, with its number or else a bullet.
    pub fn open_item(&mut self, number: Option<u64>) {
        let bullet = match number {
            Some(number) => span(&format!("{number}. "), theme::ACCENT),
            None => span("• ", theme::ACCENT),
        };
        let indent = Span::raw(" ".repeat(bullet.width()));
        self.open.push(Margin {
            first: Some(bullet),
            rest: indent,
        });
    }

    pub fn open_code(&mut self) {
        self.open.push(Margin {
            first: None,
            rest: span("│ ", theme::BORDER),
        });
    }

    /// Ends the innermost margin.
    pub fn close(&mut self) {
        self.open.pop();
    }

    /// Whether a quote or an item has begun that has no row yet.
    pub fn awaits_first_row(&self) -> bool {
        self.open.iter().any(|margin| margin.first.is_some())
    }

    /// Returns the prefixes for the next block, and consumes any pending bullets.
    pub fn take_leads(&mut self) -> Leads {
        let mut leads = Leads::default();
        for margin in self.open.iter_mut().take(DEEPEST) {
            let first = margin.first.take().unwrap_or_else(|| margin.rest.clone());
            leads.first.push(first);
            leads.rest.push(margin.rest.clone());
        }
        leads
    }
}
