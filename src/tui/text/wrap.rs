//! Breaking a block into rows, by graphemes and display width.

use ratatui::{
    style::Style,
    text::{Line, Span},
};
use unicode_segmentation::UnicodeSegmentation;
use unicode_width::UnicodeWidthStr;

use super::doc::{Block, Content, Spans};
use crate::tui::theme;

/// What stands between two cells of a table's row.
const BETWEEN_CELLS: &str = " │ ";
/// The least width that a margin must leave for the text. Otherwise the margin is dropped.
const LEAST_ROOM: usize = 8;
/// The narrowest that a table's column is squeezed to.
const NARROWEST_COLUMN: usize = 4;

/// One character as a person sees it, with its style.
struct Grapheme<'a> {
    text: &'a str,
    style: Style,
}

impl Grapheme<'_> {
    fn is_space(&self) -> bool {
        self.text == " "
    }
}

/// Breaks a block into rows.
/// There is at least one, and none is wider than `width` unless a single grapheme is.
pub fn rows(block: &Block, width: u16) -> Vec<Line<'static>> {
    let width = usize::from(width);
    let margin = width_of(&block.first).max(width_of(&block.rest));
    let keeps_margin = margin == 0 || margin + LEAST_ROOM <= width;
    let room = if keeps_margin { width - margin } else { width };
    let room = room.max(1);

    let rows = match &block.content {
        Content::Text(spans) if keeps_margin => text_rows(spans, room),
        Content::Text(spans) => {
            let with_lead = [&block.first[..], &spans[..]].concat();
            text_rows(&with_lead, room)
        }
        Content::Cells(cells, natural_widths) => match column_widths(natural_widths, room) {
            Some(widths) => cells_side_by_side(cells, &widths),
            None => text_rows(&join_cells(cells), room),
        },
        Content::Rule(natural_widths) => vec![rule(natural_widths.as_deref(), room)],
    };

    let mut lines = Vec::with_capacity(rows.len());
    for (index, row) in rows.into_iter().enumerate() {
        let lead: &[Span<'static>] = if !keeps_margin {
            &[]
        } else if index == 0 {
            &block.first
        } else {
            &block.rest
        };
        let line: Line<'static> = lead.iter().cloned().chain(row).collect();
        lines.push(line);
    }
    lines
}

/// Measures how many columns of the screen some spans take.
pub fn width_of(spans: &[Span]) -> usize {
    spans.iter().map(Span::width).sum()
}

/// Joins a table's cells into one run of text, with a bar between each two.
pub fn join_cells(cells: &[Spans]) -> Spans {
    cells.join(&Span::styled(BETWEEN_CELLS, theme::BORDER))
}

/// Breaks a text into rows: at a space where there is one, and otherwise anywhere.
fn text_rows(spans: &[Span<'static>], room: usize) -> Vec<Spans> {
    if width_of(spans) <= room {
        return vec![spans.to_vec()];
    }

    let graphemes = split_graphemes(spans);
    let mut rest = &graphemes[..];
    let mut rows = Vec::new();
    while !rest.is_empty() {
        let fitting = count_fitting(rest, room).max(1);
        if let Some(space) = space_to_break_at(rest, fitting) {
            rows.push(join_graphemes(&rest[..space]));
            rest = &rest[space + 1..];
        } else {
            rows.push(join_graphemes(&rest[..fitting]));
            rest = &rest[fitting..];
        }
    }
    rows
}

fn split_graphemes<'a>(spans: &'a [Span<'static>]) -> Vec<Grapheme<'a>> {
    let mut graphemes = Vec::new();
    for span in spans {
        let style = span.style;
        for text in span.content.graphemes(true) {
            graphemes.push(Grapheme { text, style });
        }
    }
    graphemes
}

/// Makes one span of each run of graphemes that share a style.
fn join_graphemes(graphemes: &[Grapheme]) -> Spans {
    let mut spans = Vec::new();
    for run in graphemes.chunk_by(|left, right| left.style == right.style) {
        let text: String = run.iter().map(|grapheme| grapheme.text).collect();
        spans.push(Span::styled(text, run[0].style));
    }
    spans
}

/// Counts how many of the first graphemes fit in a row.
fn count_fitting(graphemes: &[Grapheme], room: usize) -> usize {
    let mut used = 0;
    for (index, grapheme) in graphemes.iter().enumerate() {
        used += grapheme.text.width();
        if used > room {
            return index;
        }
    }
    graphemes.len()
}

/// Finds the last space among the graphemes that fit, or right after them.
/// An indent is no place to break, and a text that fits whole needs none.
fn space_to_break_at(graphemes: &[Grapheme], fitting: usize) -> Option<usize> {
    let indent = graphemes
        .iter()
        .take_while(|grapheme| grapheme.is_space())
        .count();
    let after_indent = graphemes.get(indent..=fitting)?;
    let space = after_indent.iter().rposition(Grapheme::is_space)?;
    Some(indent + space)
}

/// Draws a line across the room, or under a table's columns where those stand side by side.
fn rule(natural_widths: Option<&[usize]>, room: usize) -> Spans {
    let line = if let Some(natural_widths) = natural_widths
        && let Some(widths) = column_widths(natural_widths, room)
    {
        let stretches: Vec<String> = widths.iter().map(|width| "─".repeat(*width)).collect();
        stretches.join("─┼─")
    } else {
        "─".repeat(room)
    };
    vec![Span::styled(line, theme::BORDER)]
}

/// Shares the room among a table's columns: narrow ones keep their width, and the others share
/// the rest. Gives `None` where they cannot stand side by side.
fn column_widths(natural_widths: &[usize], room: usize) -> Option<Vec<usize>> {
    let bars = natural_widths.len().saturating_sub(1);
    let room = room.checked_sub(bars * BETWEEN_CELLS.width())?;

    for widest in (NARROWEST_COLUMN..=room).rev() {
        let widths = natural_widths.iter().map(|width| widest.min(*width));
        if widths.clone().sum::<usize>() <= room {
            return Some(widths.collect());
        }
    }
    None
}

/// Lays out one row of a table, with each cell wrapped in its column.
fn cells_side_by_side(cells: &[Spans], widths: &[usize]) -> Vec<Spans> {
    let mut wrapped_cells = Vec::new();
    for (cell, &width) in cells.iter().zip(widths) {
        wrapped_cells.push(text_rows(cell, width.max(1)));
    }
    let height = wrapped_cells.iter().map(Vec::len).max().unwrap_or(1);

    let mut rows = Vec::new();
    for index in 0..height {
        let mut pieces = Vec::new();
        for (cell_rows, &width) in wrapped_cells.iter().zip(widths) {
            let piece = cell_rows.get(index).map(Vec::as_slice).unwrap_or_default();
            pieces.push(padded(piece, width));
        }
        rows.push(join_cells(&pieces));
    }
    rows
}

/// Adds spaces after some spans, up to a width.
fn padded(spans: &[Span<'static>], width: usize) -> Spans {
    let missing = width.saturating_sub(width_of(spans));
    let padding = [Span::raw(" ".repeat(missing))];
    [spans, &padding[..]].concat()
}
