//! The part of a text that shows, and the ways to scroll it.
//! Its position is a block and a row in it, so nothing above it is ever wrapped.

use std::mem;

use ratatui::{buffer::Buffer, layout::Rect, widgets::Widget};

use super::{Doc, doc::Block, wrap};
use crate::tui::theme;

/// A move of a cursor or of a viewport. Positive numbers go down.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Motion {
    By(isize),
    Pages(isize),
    Top,
    Bottom,
}

impl Motion {
    /// Gives the motion that a key stands for in a dialog.
    pub fn of_key(key: &str) -> Option<Self> {
        Self::of_key_while_typing(key).or_else(|| Self::of_letter(key))
    }

    /// Like `of_key`, but without the vi keys, which a text field needs for itself.
    pub fn of_key_while_typing(key: &str) -> Option<Self> {
        match key {
            "down" | "ctrl-n" => Some(Self::By(1)),
            "up" | "ctrl-p" => Some(Self::By(-1)),
            "pagedown" => Some(Self::Pages(1)),
            "pageup" => Some(Self::Pages(-1)),
            "home" => Some(Self::Top),
            "end" => Some(Self::Bottom),
            _ => None,
        }
    }

    /// Gives the motion of one of vi's keys.
    fn of_letter(key: &str) -> Option<Self> {
        match key {
            "j" => Some(Self::By(1)),
            "k" => Some(Self::By(-1)),
            "ctrl-d" => Some(Self::Pages(1)),
            "ctrl-u" => Some(Self::Pages(-1)),
            "g" => Some(Self::Top),
            "G" => Some(Self::Bottom),
            _ => None,
        }
    }

    /// Moves a cursor in a list of `length` rows, of which `height` show at a time.
    pub fn move_cursor(self, cursor: usize, length: usize, height: u16) -> usize {
        let wanted = match self {
            Self::By(rows) => cursor.saturating_add_signed(rows),
            Self::Pages(pages) => cursor.saturating_add_signed(pages * rows_per_page(height)),
            Self::Top => 0,
            Self::Bottom => length,
        };
        wanted.min(length.saturating_sub(1))
    }
}

/// Says how far a page moves: by all the rows that show but one, and at least by one.
fn rows_per_page(height: u16) -> isize {
    height.max(2) as isize - 1
}

/// A row of a wrapped text. Positions compare in reading order.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Position {
    block: usize,
    /// The row within that block.
    row: usize,
}

impl Position {
    const START: Self = Self { block: 0, row: 0 };

    /// A position past the end of any text. The next draw brings it back to the last page.
    const END: Self = Self {
        block: usize::MAX,
        row: 0,
    };
}

/// A text at one width. A block is wrapped only when its rows are asked for.
struct WrappedText<'a> {
    blocks: &'a [Block],
    width: u16,
}

impl WrappedText<'_> {
    fn height_of(&self, block: usize) -> usize {
        wrap::rows(&self.blocks[block], self.width).len()
    }

    /// Finds the position that lies some rows above the start of a block, or the text's start.
    fn above(&self, mut block: usize, mut rows: usize) -> Position {
        while block > 0 && rows > 0 {
            block -= 1;
            let height = self.height_of(block);
            if height >= rows {
                let row = height - rows;
                return Position { block, row };
            }
            rows -= height;
        }
        Position { block, row: 0 }
    }

    /// Moves a position by some rows. It stops counting blocks once it has reached `limit`.
    fn scrolled(&self, from: Position, rows: isize, limit: Position) -> Position {
        let row = from.row as isize + rows;
        let mut position = if row < 0 {
            self.above(from.block, row.unsigned_abs())
        } else {
            Position {
                block: from.block,
                row: row as usize,
            }
        };

        while position < limit {
            let height = self.height_of(position.block);
            if position.row < height {
                break;
            }
            position.block += 1;
            position.row -= height;
        }
        position
    }
}

/// A window on a text, which remembers how far it is scrolled.
#[derive(Debug, Clone, Default)]
pub struct Viewport {
    /// The first row that shows.
    top: Position,
    /// Rows to scroll at the next draw, which knows the text and the width.
    pending_rows: isize,
    /// Whether the next draw scrolls to the selected item.
    should_reveal: bool,
    /// Where it was last drawn.
    pub area: Rect,
    /// The item of each row that was drawn.
    items: Vec<Option<usize>>,
}

impl Viewport {
    /// Scrolls by a motion, which shows at the next draw.
    pub fn go(&mut self, motion: Motion) {
        match motion {
            Motion::By(rows) => self.pending_rows += rows,
            Motion::Pages(pages) => self.pending_rows += pages * rows_per_page(self.area.height),
            Motion::Top => self.jump_to(Position::START),
            Motion::Bottom => self.jump_to(Position::END),
        }
    }

    fn jump_to(&mut self, position: Position) {
        self.top = position;
        self.pending_rows = 0;
    }

    /// Scrolls to the selected item at the next draw.
    pub fn reveal(&mut self) {
        self.should_reveal = true;
    }

    /// Gives the item that was drawn on a row of the screen.
    pub fn item_at(&self, row: u16) -> Option<usize> {
        let index = usize::from(row.checked_sub(self.area.y)?);
        self.items.get(index).copied().flatten()
    }

    /// Gives the first item in sight.
    pub fn first_item(&self) -> Option<usize> {
        self.items.iter().flatten().next().copied()
    }

    /// Carries out the scrolling that waits, and draws the rows that then show.
    /// A text that does not fit gets a scroll bar in the column `bar_column`.
    pub fn draw(
        &mut self,
        doc: &Doc,
        selected: Option<usize>,
        area: Rect,
        bar_column: u16,
        buffer: &mut Buffer,
    ) {
        self.area = area;
        let text = WrappedText {
            blocks: &doc.blocks,
            width: area.width,
        };
        let last_page = text.above(doc.blocks.len(), usize::from(area.height));

        let pending_rows = mem::take(&mut self.pending_rows);
        self.top = text.scrolled(self.top.min(last_page), pending_rows, last_page);
        let should_reveal = mem::take(&mut self.should_reveal);
        if should_reveal && let Some(item) = selected {
            self.scroll_to_item(&text, item);
        }
        self.top = self.top.min(last_page);

        self.draw_rows(&doc.blocks, selected, buffer);
        if last_page > Position::START {
            self.draw_scroll_bar(last_page, doc.blocks.len(), bar_column, buffer);
        }
    }

    /// Scrolls as little as it takes to show an item, with a row to spare on each side.
    /// Of an item that is too tall, the start shows.
    fn scroll_to_item(&mut self, text: &WrappedText, item: usize) {
        let is_of_item = |block: &Block| block.item == Some(item);
        let Some(first_block) = text.blocks.iter().position(is_of_item) else {
            return;
        };
        let Some(last_block) = text.blocks.iter().rposition(is_of_item) else {
            return;
        };

        let height = usize::from(self.area.height);
        // The cursor cannot reach the rows above the first item, so more of them are shown with it.
        let rows_before = if item == 0 {
            height / 2 + height / 4
        } else {
            1
        };
        let shows_its_end = text.above(last_block + 1, height.saturating_sub(1));
        let shows_its_start = text.above(first_block, rows_before);
        self.top = self.top.max(shows_its_end).min(shows_its_start);
    }

    /// Fills the area with rows from the top position on, and notes the item of each.
    fn draw_rows(&mut self, blocks: &[Block], selected: Option<usize>, buffer: &mut Buffer) {
        self.items.clear();
        let mut screen_rows = self.area.rows();
        let mut hidden_rows = self.top.row;

        for block in &blocks[self.top.block..] {
            if self.items.len() == usize::from(self.area.height) {
                return;
            }
            let is_selected = selected.is_some() && block.item == selected;
            for row in wrap::rows(block, self.area.width) {
                if hidden_rows > 0 {
                    hidden_rows -= 1;
                    continue;
                }
                let Some(screen_row) = screen_rows.next() else {
                    return;
                };
                row.render(screen_row, buffer);
                if is_selected {
                    buffer.set_style(screen_row, theme::SELECTED);
                }
                self.items.push(block.item);
            }
        }
    }

    /// Draws a scroll bar that counts in blocks, since the rows out of sight are not known.
    fn draw_scroll_bar(
        &self,
        last_page: Position,
        block_count: usize,
        column: u16,
        buffer: &mut Buffer,
    ) {
        let furthest = last_page.block.max(1);
        let position = if self.top == last_page {
            furthest
        } else {
            self.top.block
        };
        let track = Rect {
            x: column,
            width: 1,
            ..self.area
        };
        scroll_bar(position, furthest, block_count, track, buffer);
    }
}

/// Draws the thumb of a scroll bar on its track.
/// `position` runs from 0 to `furthest`, in a text of `length`.
pub fn scroll_bar(
    position: usize,
    furthest: usize,
    length: usize,
    track: Rect,
    buffer: &mut Buffer,
) {
    let height = usize::from(track.height);
    let in_sight = length.saturating_sub(furthest);
    let thumb_height = (height * in_sight / length.max(1)).max(1).min(height);
    let thumb_top = (height - thumb_height) * position.min(furthest) / furthest.max(1);

    let on_screen = track.intersection(buffer.area);
    for row in on_screen.rows().skip(thumb_top).take(thumb_height) {
        buffer[(row.x, row.y)].set_symbol("┃");
    }
}
