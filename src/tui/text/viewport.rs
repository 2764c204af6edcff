//! The part of a text that shows. Its position is a block and a row in it, so nothing above it is ever wrapped.

use ratatui::{buffer::Buffer, layout::Rect, widgets::Widget};

use super::{Doc, wrap};
use crate::tui::theme;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Motion {
    By(isize),
    Pages(isize),
    Top,
    Bottom,
}

impl Motion {
    /// The keys that move in a dialog. Letters count only where they are not being typed.
    pub fn of_key(key: &str, letters: bool) -> Option<Self> {
        Some(match (key, letters) {
            ("down" | "ctrl-n", _) | ("j", true) => Self::By(1),
            ("up" | "ctrl-p", _) | ("k", true) => Self::By(-1),
            ("pagedown", _) | ("ctrl-d", true) => Self::Pages(1),
            ("pageup", _) | ("ctrl-u", true) => Self::Pages(-1),
            ("home", _) | ("g", true) => Self::Top,
            ("end", _) | ("G", true) => Self::Bottom,
            _ => return None,
        })
    }

    /// Moves a cursor in a list.
    pub fn applied(self, cursor: usize, length: usize, page: u16) -> usize {
        match self {
            Self::By(rows) => cursor.saturating_add_signed(rows),
            Self::Pages(pages) => cursor.saturating_add_signed(pages * (page.max(2) as isize - 1)),
            Self::Top => 0,
            Self::Bottom => length,
        }
        .min(length.saturating_sub(1))
    }
}

type Position = (usize, usize);

#[derive(Debug, Clone, Default)]
pub struct Viewport {
    top: Position,
    /// Rows to scroll at the next draw, which knows the text and the width.
    pending: isize,
    reveal: bool,
    pub area: Rect,
    /// The item of each row that was drawn.
    items: Vec<Option<usize>>,
}

impl Viewport {
    pub fn go(&mut self, motion: Motion) {
        match motion {
            Motion::By(rows) => self.pending += rows,
            Motion::Pages(pages) => self.pending += pages * (self.area.height.max(2) as isize - 1),
            Motion::Top => (self.top, self.pending) = ((0, 0), 0),
            Motion::Bottom => (self.top, self.pending) = ((usize::MAX, 0), 0),
        }
    }

    /// Scrolls to the selected item at the next draw.
    pub fn reveal(&mut self) {
        self.reveal = true;
    }

    pub fn item_at(&self, row: u16) -> Option<usize> {
        *self.items.get(usize::from(row.checked_sub(self.area.y)?))?
    }

    /// The first item in sight.
    pub fn first_item(&self) -> Option<usize> {
        self.items.iter().flatten().next().copied()
    }

    /// The scroll bar goes in the column of `edge`.
    pub fn draw(
        &mut self,
        doc: &Doc,
        selected: Option<usize>,
        area: Rect,
        edge: u16,
        buffer: &mut Buffer,
    ) {
        let (blocks, height) = (&doc.blocks, usize::from(area.height));
        let rows_in = |block: usize| wrap::rows(&blocks[block], area.width).len();
        // The position that lies some rows above the start of a block.
        let above = |mut block: usize, mut rows: usize| {
            while let Some(earlier) = block.checked_sub(1).filter(|_| rows > 0) {
                match rows_in(earlier).checked_sub(rows) {
                    Some(row) => return (earlier, row),
                    None => (block, rows) = (earlier, rows - rows_in(earlier)),
                }
            }
            (block, 0)
        };
        let last = above(blocks.len(), height);
        let (block, row) = self.top.min(last);
        let row = row as isize + std::mem::take(&mut self.pending);
        self.top = if row < 0 {
            above(block, row.unsigned_abs())
        } else {
            (block, row as usize)
        };
        while self.top < last && self.top.1 >= rows_in(self.top.0) {
            self.top = (self.top.0 + 1, self.top.1 - rows_in(self.top.0));
        }
        let is_selected = |block: &super::doc::Block| selected.is_some() && block.item == selected;
        if std::mem::take(&mut self.reveal)
            && let Some((first, end)) = blocks
                .iter()
                .position(is_selected)
                .zip(blocks.iter().rposition(is_selected))
        {
            self.top = self
                .top
                .max(above(end + 1, height.saturating_sub(1)))
                .min(above(
                    first,
                    if selected == Some(0) {
                        height / 2 + height / 4
                    } else {
                        1
                    },
                ));
        }
        self.top = self.top.min(last);
        let rows = blocks[self.top.0..]
            .iter()
            .flat_map(|block| {
                wrap::rows(block, area.width)
                    .into_iter()
                    .map(move |row| (row, block))
            })
            .skip(self.top.1);
        (self.area, self.items) = (area, Vec::new());
        for (line, (row, block)) in area.rows().zip(rows) {
            row.render(line, buffer);
            if is_selected(block) {
                buffer.set_style(line, theme::SELECTED);
            }
            self.items.push(block.item);
        }
        if last > (0, 0) {
            let position = if self.top == last {
                last.0.max(1)
            } else {
                self.top.0
            };
            scroll_bar(
                position,
                last.0.max(1),
                blocks.len(),
                Rect {
                    x: edge,
                    width: 1,
                    ..area
                },
                buffer,
            );
        }
    }
}

/// `position` runs from 0 to `furthest`, in a text of `length`.
pub fn scroll_bar(
    position: usize,
    furthest: usize,
    length: usize,
    track: Rect,
    buffer: &mut Buffer,
) {
    let height = usize::from(track.height);
    let thumb = (height * length.saturating_sub(furthest) / length.max(1))
        .max(1)
        .min(height);
    for row in track
        .intersection(buffer.area)
        .rows()
        .skip((height - thumb) * position.min(furthest) / furthest.max(1))
        .take(thumb)
    {
        buffer[(row.x, row.y)].set_symbol("┃");
    }
}
