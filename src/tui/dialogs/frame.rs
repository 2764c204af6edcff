//! A dialog's border, with its title and key hints, and the translation of input events into gestures.

use crossterm::event::{Event, MouseButton, MouseEventKind};
use ratatui::{
    buffer::Buffer,
    layout::{Margin, Position, Rect},
    text::Line,
    widgets::{Block, BorderType, Clear, Widget},
};

use crate::{
    core::sys::text,
    tui::{
        keymap,
        text::{Motion, WHEEL_ROWS, span},
        theme, view,
    },
};

/// A key of a dialog, and the word for what it does.
#[derive(Clone)]
pub struct Hint {
    key: &'static str,
    word: String,
}

impl Hint {
    pub fn new(key: &'static str, word: impl Into<String>) -> Self {
        Self {
            key,
            word: word.into(),
        }
    }
}

pub enum Gesture {
    /// A key by its name, or a click on its hint.
    Key(String),
    Scroll(Motion),
    Click(Position),
    Other,
}

/// Where a dialog's hints were last drawn.
#[derive(Clone, Default)]
pub struct DrawnHints {
    keys: Vec<(Rect, &'static str)>,
}

impl DrawnHints {
    /// Tells what an input means. Ctrl-C leaves a dialog just as Esc does.
    pub fn gesture(&self, input: &Event) -> Gesture {
        match input {
            Event::Key(key) => match keymap::name_of(*key) {
                name if name == "ctrl-c" => Gesture::Key("esc".into()),
                name => Gesture::Key(name),
            },
            Event::Mouse(mouse) => match mouse.kind {
                MouseEventKind::ScrollDown => Gesture::Scroll(Motion::By(WHEEL_ROWS)),
                MouseEventKind::ScrollUp => Gesture::Scroll(Motion::By(-WHEEL_ROWS)),
                MouseEventKind::Down(MouseButton::Left) => {
                    self.click(Position::new(mouse.column, mouse.row))
                }
                _ => Gesture::Other,
            },
            _ => Gesture::Other,
        }
    }

    fn click(&self, position: Position) -> Gesture {
        match self.keys.iter().find(|(area, _)| area.contains(position)) {
            Some((_, key)) => Gesture::Key((*key).to_owned()),
            None => Gesture::Click(position),
        }
    }
}

/// A dialog's border. The hints lie on its lower edge, and take more rows where it is narrow.
pub struct Frame<'a> {
    pub title: &'a str,
    pub hints: Vec<Hint>,
}

/// A hint, and its offset from the first.
struct PlacedHint {
    key: &'static str,
    line: Line<'static>,
    row: u16,
    column: u16,
}

impl Frame<'_> {
    /// The rows that the frame itself takes at a width.
    pub fn height(&self, width: u16) -> usize {
        2 + usize::from(self.extra_rows(width))
    }

    /// Draws the frame, notes where its hints are, and gives the area inside.
    pub fn draw(&self, area: Rect, drawn: &mut DrawnHints, buffer: &mut Buffer) -> Rect {
        let title = text::fit(self.title, usize::from(area.width.saturating_sub(4)));
        let border = Block::bordered()
            .border_type(BorderType::Rounded)
            .border_style(theme::ACCENT);
        Clear.render(area, buffer);
        border
            .title(span(&format!(" {title} "), theme::TITLE))
            .render(area, buffer);

        let extra_rows = self.extra_rows(area.width);
        drawn.keys.clear();
        for hint in self.place_hints(area.width) {
            let y = area.bottom().saturating_sub(1 + extra_rows - hint.row);
            let hint_area = Rect::new(area.x + 1 + hint.column, y, hint.line.width() as u16, 1)
                .intersection(area);
            hint.line.render(hint_area, buffer);
            drawn.keys.push((hint_area, hint.key));
        }

        let inner = area.inner(Margin::new(2, 1));
        Rect {
            height: inner.height.saturating_sub(extra_rows),
            ..inner
        }
    }

    fn extra_rows(&self, width: u16) -> u16 {
        self.place_hints(width).last().map_or(0, |last| last.row)
    }

    fn place_hints(&self, width: u16) -> Vec<PlacedHint> {
        let mut placed = Vec::new();
        let mut row = 0;
        let mut column = 0;
        for Hint { key, word } in &self.hints {
            let line = view::hint(key, word);
            let length = line.width() as u16;
            if column > 0 && column + length > width.saturating_sub(2) {
                row += 1;
                column = 0;
            }
            placed.push(PlacedHint {
                key,
                line,
                row,
                column,
            });
            column += length;
        }
        placed
    }
}

/// The column of a dialog's right border, where a scroll bar goes.
pub fn right_edge(area: Rect) -> u16 {
    area.right().saturating_sub(1)
}

/// Draws a line across the first row of an area.
pub fn draw_rule(area: Rect, buffer: &mut Buffer) {
    span(&"─".repeat(area.width.into()), theme::BORDER).render(area, buffer);
}
