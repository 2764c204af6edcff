//! Breaking a block into rows, by graphemes and display width.

use ratatui::{
    style::Style,
    text::{Line, Span},
};
use unicode_segmentation::UnicodeSegmentation;
use unicode_width::UnicodeWidthStr;

use super::doc::{Block, Content, Spans};
use crate::tui::theme;

const BETWEEN_CELLS: &str = " │ ";
/// A margin gives way where it would leave less room than this.
const LEAST_ROOM: usize = 8;

fn width_of(spans: &[Span]) -> usize {
    spans.iter().map(Span::width).sum()
}

/// At least one row, and none wider than `width` unless a single grapheme is.
pub fn rows(block: &Block, width: u16) -> Vec<Line<'static>> {
    let (width, margin) = (
        usize::from(width),
        width_of(&block.first).max(width_of(&block.rest)),
    );
    let has_margin = margin == 0 || margin + LEAST_ROOM <= width;
    let room = if has_margin { width - margin } else { width }.max(1);
    let rows = match &block.content {
        Content::Text(spans) if has_margin => words(spans, room),
        Content::Text(spans) => words(&[&block.first[..], spans].concat(), room),
        Content::Cells(cells, natural) => match columns(natural, room) {
            Some(widths) => table_row(cells, &widths),
            None => words(
                &cells.join(&Span::styled(BETWEEN_CELLS, theme::BORDER)),
                room,
            ),
        },
        Content::Rule(natural) => {
            let widths = natural
                .as_ref()
                .and_then(|natural| columns(natural, room))
                .unwrap_or_else(|| vec![room]);
            vec![vec![Span::styled(
                widths
                    .iter()
                    .map(|width| "─".repeat(*width))
                    .collect::<Vec<_>>()
                    .join("─┼─"),
                theme::BORDER,
            )]]
        }
    };
    let lead = |index: usize| {
        if index == 0 {
            &block.first
        } else {
            &block.rest
        }
        .iter()
        .filter(move |_| has_margin)
        .cloned()
    };
    rows.into_iter()
        .enumerate()
        .map(|(index, row)| lead(index).chain(row).collect())
        .collect()
}

/// Breaks after a space where there is one, and otherwise anywhere.
fn words(spans: &[Span<'static>], room: usize) -> Vec<Spans> {
    if width_of(spans) <= room {
        return vec![spans.to_vec()];
    }
    let cells: Vec<(&str, Style)> = spans
        .iter()
        .flat_map(|span| {
            span.content
                .graphemes(true)
                .map(|grapheme| (grapheme, span.style))
        })
        .collect();
    let (mut rows, mut rest) = (Vec::new(), &cells[..]);
    while !rest.is_empty() {
        let fitting = rest
            .iter()
            .scan(0, |used, (grapheme, _)| {
                Some(*used + grapheme.width()).inspect(|now| *used = *now)
            })
            .take_while(|used| *used <= room)
            .count()
            .max(1);
        let indent = rest
            .iter()
            .take_while(|(grapheme, _)| *grapheme == " ")
            .count();
        let space = rest
            .get(indent..=fitting)
            .and_then(|shown| shown.iter().rposition(|(grapheme, _)| *grapheme == " "))
            .map(|space| space + indent);
        let (end, next) = space.map_or((fitting, fitting), |space| (space, space + 1));
        rows.push(
            rest[..end]
                .chunk_by(|a, b| a.1 == b.1)
                .map(|run| {
                    Span::styled(run.iter().map(|cell| cell.0).collect::<String>(), run[0].1)
                })
                .collect(),
        );
        rest = &rest[next..];
    }
    rows
}

/// Narrow columns keep their width, and the others share the rest. `None` where they cannot stand side by side.
fn columns(natural: &[usize], room: usize) -> Option<Vec<usize>> {
    let room = room.checked_sub(BETWEEN_CELLS.width() * natural.len().saturating_sub(1))?;
    let cap = (4..=room)
        .rev()
        .find(|cap| natural.iter().map(|width| width.min(cap)).sum::<usize>() <= room)?;
    Some(natural.iter().map(|width| cap.min(*width)).collect())
}

fn table_row(cells: &[Spans], widths: &[usize]) -> Vec<Spans> {
    let wrapped: Vec<_> = cells
        .iter()
        .zip(widths)
        .map(|(cell, width)| words(cell, (*width).max(1)))
        .collect();
    let row = |index: usize| {
        let padded = wrapped.iter().zip(widths).map(|(cell, width)| {
            let own = cell.get(index).map_or(&[][..], Vec::as_slice);
            [
                own,
                &[Span::raw(" ".repeat(width.saturating_sub(width_of(own))))],
            ]
            .concat()
        });
        padded
            .collect::<Vec<_>>()
            .join(&Span::styled(BETWEEN_CELLS, theme::BORDER))
    };
    (0..wrapped.iter().map(Vec::len).max().unwrap_or(1))
        .map(row)
        .collect()
}
