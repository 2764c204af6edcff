//! The grid of a bench's results, with a row for each task and a column for each version.

use ratatui::{style::Modifier, text::Span};

use crate::{
    core::{
        measure::bench::{Cell, Results, Side},
        sys::text,
    },
    tui::{
        text::{Doc, span},
        theme,
    },
};

/// The width of a version's column, with the space after it.
const COLUMN_WIDTH: usize = 11;

/// The selected cell.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Cursor {
    pub row: usize,
    pub side: Side,
}

/// The version whose column is at `x`, counted from the grid's left edge.
pub fn side_at(x: u16) -> Side {
    if usize::from(x) < COLUMN_WIDTH {
        Side::Skill
    } else {
        Side::Baseline
    }
}

/// Adds a heading, and one line for each task. A line's item number is its task's position.
pub fn add(doc: &mut Doc, results: &Results, cursor: Option<Cursor>, width: u16) {
    let [label, baseline_label] =
        Side::BOTH.map(|side| text::shorten(results.label_of(side), COLUMN_WIDTH - 2));
    doc.gap();
    doc.line([span(
        &format!(" {label:COLUMN_WIDTH$}{baseline_label:COLUMN_WIDTH$}task"),
        theme::QUIET,
    )]);

    let room = usize::from(width)
        .saturating_sub(2 * COLUMN_WIDTH + 1)
        .max(1);
    for (position, row) in results.rows.iter().enumerate() {
        let mut spans = Vec::new();
        for side in Side::BOTH {
            let is_selected = cursor
                == Some(Cursor {
                    row: position,
                    side,
                });
            spans.push(cell(row.cell(side), results.repeats, is_selected));
        }
        // A bare number says nothing of the task.
        let is_number = row.id.chars().all(|sign| sign.is_ascii_digit());
        let name = if is_number {
            format!("{} {}", row.id, text::one_line(&row.prompt))
        } else {
            row.id.clone()
        };
        spans.push(span(
            &format!(" {}", text::shorten(&name, room)),
            theme::PLAIN,
        ));
        doc.item(position, |doc| doc.line(spans));
    }
}

fn cell(cell: &Cell, repeats: usize, is_selected: bool) -> Span<'static> {
    let (words, style) = if cell.runs.len() == repeats {
        (format!("{:.2}", cell.score()), theme::tone(cell.tone()))
    } else {
        (format!("{}/{repeats}", cell.runs.len()), theme::QUIET)
    };
    if is_selected {
        span(
            &format!("{:COLUMN_WIDTH$}", format!("[{words}]")),
            style.add_modifier(Modifier::BOLD),
        )
    } else {
        span(&format!("{:COLUMN_WIDTH$}", format!(" {words}")), style)
    }
}
