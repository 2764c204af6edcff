//! Printing a table.

use std::{io, io::IsTerminal};

use unicode_width::UnicodeWidthStr;

use super::{Console, Stream};
use crate::core::sys::{outline::Tone, text};

/// A longer cell does not widen its column; it shifts the rest of its own row to the right.
const WIDEST_COLUMN: usize = 48;
const GAP: usize = 2;
/// The last column gets this much room, however narrow the terminal is.
const LEAST_ROOM: usize = 20;

/// One cell of a table, on one line.
pub struct Cell {
    tone: Tone,
    text: String,
}

impl Cell {
    pub fn new(tone: Tone, text: impl ToString) -> Self {
        let text = text::visible(&text::one_line(&text.to_string())).into_owned();
        Self { tone, text }
    }

    pub fn plain(text: impl ToString) -> Self {
        Self::new(Tone::Plain, text)
    }
}

impl Console {
    /// Prints rows under their heads. On a terminal, the last column is cut to the width that is left.
    pub fn table<const COLUMNS: usize>(
        &mut self,
        heads: [&str; COLUMNS],
        mut rows: Vec<[Cell; COLUMNS]>,
    ) {
        rows.insert(0, heads.map(|head| Cell::new(Tone::Quiet, head)));
        let mut widths = Vec::new();
        for column in 0..COLUMNS - 1 {
            let widest = rows
                .iter()
                .map(|row| row[column].text.width())
                .max()
                .unwrap_or(0);
            widths.push(widest.min(WIDEST_COLUMN) + GAP);
        }
        let room = room_after(widths.iter().sum());

        for mut row in rows {
            for (cell, width) in row.iter_mut().zip(&widths) {
                cell.text += &" ".repeat(width.saturating_sub(cell.text.width()).max(1));
            }
            row[COLUMNS - 1].text = text::fit(&row[COLUMNS - 1].text, room);
            self.styled(
                Stream::Out,
                &row.each_ref().map(|cell| (cell.tone, cell.text.as_str())),
            );
        }
    }
}

fn room_after(taken: usize) -> usize {
    if io::stdout().is_terminal()
        && let Ok((width, _)) = crossterm::terminal::size()
    {
        return usize::from(width).saturating_sub(taken).max(LEAST_ROOM);
    }
    usize::MAX
}
