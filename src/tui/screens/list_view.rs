//! What the screens with one long list share: a cursor, a filter line, scrolling, and the look of a row.

use crossterm::event::{Event as Input, MouseButton, MouseEvent, MouseEventKind};
use ratatui::{
    buffer::Buffer,
    layout::{Constraint, Layout, Margin, Position, Rect},
    style::{Modifier, Style},
    text::{Line, Span},
    widgets::{Block, BorderType, Widget},
};

use crate::{
    core::sys::text,
    tui::{
        keymap,
        keymap::Movement,
        text::{Doc, Motion, Viewport, WHEEL_ROWS, query_line, scroll_bar, span, type_into},
        theme,
    },
};

/// How many rows are kept in sight above and below the cursor.
const SCROLL_MARGIN: usize = 3;

/// The keys while a filter is being typed.
pub const WHILE_FILTERING: [(&str, &str); 3] =
    [("enter", "keep"), ("esc", "clear"), ("↑↓", "move")];

/// The motion of a key that goes up or down.
pub fn motion_of(movement: Movement) -> Option<Motion> {
    match movement {
        Movement::Down => Some(Motion::By(1)),
        Movement::Up => Some(Motion::By(-1)),
        Movement::PageDown => Some(Motion::Pages(1)),
        Movement::PageUp => Some(Motion::Pages(-1)),
        Movement::Top => Some(Motion::Top),
        Movement::Bottom => Some(Motion::Bottom),
        Movement::Left | Movement::Right | Movement::Open | Movement::Back => None,
    }
}

/// What an input means while a filter is being typed.
pub enum Typed {
    Done,
    Dropped,
    Moved(Motion),
    /// The filter is now this.
    Edited(String),
    Other,
}

impl Typed {
    pub fn of(input: &Input, filter: &str) -> Self {
        let key = input
            .as_key_event()
            .map(keymap::name_of)
            .unwrap_or_default();
        let mut edited = filter.to_owned();
        if key == "enter" {
            Self::Done
        } else if key == "esc" || key == "ctrl-c" {
            Self::Dropped
        } else if let Some(motion) = Motion::of_key_while_typing(&key) {
            Self::Moved(motion)
        } else if type_into(&mut edited, input) {
            Self::Edited(edited)
        } else {
            Self::Other
        }
    }
}

/// Where the user is in a list of rows, and what they filter it by.
pub struct ListView<Row> {
    rows: Vec<Row>,
    cursor: usize,
    /// The position of the first row that shows.
    top: usize,
    /// Where the rows were last drawn.
    pub area: Rect,
    pub filter: String,
    pub is_typing: bool,
}

impl<Row> Default for ListView<Row> {
    fn default() -> Self {
        Self {
            rows: Vec::new(),
            cursor: 0,
            top: 0,
            area: Rect::default(),
            filter: String::new(),
            is_typing: false,
        }
    }
}

impl<Row: Copy> ListView<Row> {
    pub fn rows(&self) -> &[Row] {
        &self.rows
    }

    /// Replaces the rows. The cursor keeps its index, clamped to the new length.
    pub fn set_rows(&mut self, rows: Vec<Row>) {
        self.cursor = self.cursor.min(rows.len().saturating_sub(1));
        self.rows = rows;
    }

    pub fn selected(&self) -> Option<Row> {
        self.rows.get(self.cursor).copied()
    }

    /// Selects the first row that is wanted. Without one, the cursor stays.
    pub fn select(&mut self, is_wanted: impl Fn(&Row) -> bool) {
        if let Some(position) = self.rows.iter().position(is_wanted) {
            self.cursor = position;
        }
    }

    pub fn go(&mut self, motion: Motion) {
        self.cursor = motion.move_cursor(self.cursor, self.rows.len(), self.area.height);
    }

    /// Whether each word of the filter is in one of these texts.
    pub fn lets_through(&self, texts: &[&str]) -> bool {
        if self.filter.is_empty() {
            return true;
        }
        let whole = texts.join(" ").to_lowercase();
        self.filter
            .to_lowercase()
            .split_whitespace()
            .all(|word| whole.contains(word))
    }

    /// Passes input to the filter. Returns whether it was consumed.
    pub fn type_in(&mut self, input: &Input) -> bool {
        match Typed::of(input, &self.filter) {
            Typed::Done => self.is_typing = false,
            Typed::Dropped => {
                self.is_typing = false;
                self.filter.clear();
            }
            Typed::Moved(motion) => self.go(motion),
            Typed::Edited(filter) => {
                self.filter = filter;
                self.cursor = 0;
            }
            Typed::Other => return false,
        }
        true
    }

    /// Follows the wheel, or selects the row that is clicked. Says whether one was clicked.
    pub fn point(&mut self, mouse: MouseEvent) -> bool {
        match mouse.kind {
            MouseEventKind::ScrollDown => self.go(Motion::By(WHEEL_ROWS)),
            MouseEventKind::ScrollUp => self.go(Motion::By(-WHEEL_ROWS)),
            MouseEventKind::Down(MouseButton::Left)
                if self.area.contains(Position::new(mouse.column, mouse.row)) =>
            {
                let clicked = self.top + usize::from(mouse.row - self.area.y);
                if clicked < self.rows.len() {
                    self.cursor = clicked;
                    return true;
                }
            }
            _ => {}
        }
        false
    }

    /// Draws the filter and the rows that show. The scroll bar goes on the border to the right of the area.
    pub fn draw(&mut self, area: Rect, buffer: &mut Buffer, text_of: impl Fn(Row) -> RowText) {
        let filter_height = u16::from(self.is_typing || !self.filter.is_empty());
        let [filter, area] =
            Layout::vertical([Constraint::Length(filter_height), Constraint::Fill(1)]).areas(area);
        query_line(" / ", &self.filter, filter.width, self.is_typing).render(filter, buffer);
        self.area = area;
        if area.is_empty() {
            return;
        }

        self.top = top_for(self.cursor, self.top, self.rows.len(), area.height);
        for (line, position) in area.rows().zip(self.top..self.rows.len()) {
            text_of(self.rows[position]).render(line, buffer);
            if position == self.cursor {
                buffer.set_style(line, theme::SELECTED.add_modifier(Modifier::BOLD));
            }
        }
        let last_top = self.rows.len().saturating_sub(area.height.into());
        if last_top > 0 {
            let track = Rect {
                x: area.right(),
                width: 1,
                ..area
            };
            scroll_bar(self.top, last_top, self.rows.len(), track, buffer);
        }
    }
}

/// The scroll offset nearest to `top` that keeps the cursor visible, with a margin of rows around it.
pub fn top_for(cursor: usize, top: usize, length: usize, height: u16) -> usize {
    let height = usize::from(height);
    let margin = (height / 4).min(SCROLL_MARGIN);
    let highest = cursor.saturating_sub(margin);
    let lowest = (cursor + margin + 1).saturating_sub(height);
    top.min(highest)
        .max(lowest)
        .min(length.saturating_sub(height))
}

/// The content of one row. `text` is truncated to fit between `lead` and `tail`.
#[derive(Default)]
pub struct RowText {
    pub lead: Vec<Span<'static>>,
    pub text: String,
    pub style: Style,
    pub tail: Vec<Span<'static>>,
}

impl RowText {
    pub fn render(self, line: Rect, buffer: &mut Buffer) {
        let tail = Line::from(self.tail).right_aligned();
        let mut start = Line::from(self.lead);
        let room = usize::from(line.width).saturating_sub(start.width() + tail.width());
        start.push_span(span(
            &text::fit(&text::visible(&self.text), room),
            self.style,
        ));
        tail.render(line, buffer);
        start.render(line, buffer);
    }
}

pub fn border(title: &str, has_keys: bool) -> Block<'static> {
    Block::bordered()
        .border_type(BorderType::Rounded)
        .border_style(if has_keys {
            theme::ACCENT
        } else {
            theme::BORDER
        })
        .title(span(title, theme::TITLE))
}

/// Draws a bordered pane with a text in it.
pub fn draw_text_pane(
    title: &str,
    doc: &Doc,
    viewport: &mut Viewport,
    area: Rect,
    buffer: &mut Buffer,
) {
    border(title, false).render(area, buffer);
    let inside = area.inner(Margin::new(2, 1));
    if !inside.is_empty() {
        viewport.draw(doc, None, inside, area.right() - 1, buffer);
    }
}
