//! The Optimization pane: what is known of whether the skill helps, the next step, and a bench's grid.

mod cell;
mod grid;
mod summary;

use ratatui::buffer::Buffer;

use self::grid::Cursor;
pub use self::summary::Summary;
use super::layout::Inside;
use crate::{
    core::measure::bench::Side,
    tui::{
        keymap::SkillsAction,
        screens::skills::detail::Detail,
        step::Step,
        text::{Motion, Viewport},
    },
};

#[derive(Default)]
pub struct OptimizationPane {
    cursor: Cursor,
    viewport: Viewport,
}

impl OptimizationPane {
    /// Moves the cursor in the grid. Past either end, or without a grid, it scrolls instead.
    pub fn go(&mut self, motion: Motion, detail: &Detail) {
        let count = detail.results().map_or(0, |results| results.rows.len());
        let moved = motion.move_cursor(self.cursor.row, count, self.viewport.area.height);
        if moved == self.cursor.row || motion == Motion::Top {
            self.viewport.go(motion);
        } else {
            self.viewport.reveal();
        }
        self.cursor.row = moved;
    }

    /// Moves the cursor to a version's column. Says whether it has moved.
    pub fn turn_to(&mut self, side: Side, detail: &Detail) -> bool {
        let moves = detail.results().is_some() && self.cursor.side != side;
        self.cursor.side = side;
        moves
    }

    /// Selects the cell at a position of the terminal. Says whether it was selected already.
    pub fn click(&mut self, x: u16, y: u16) -> bool {
        let Some(row) = self.viewport.item_at(y) else {
            return false;
        };
        let clicked = Cursor {
            row,
            side: grid::side_at(x.saturating_sub(self.viewport.area.x)),
        };
        let was_selected = self.cursor == clicked;
        self.cursor = clicked;
        was_selected
    }

    /// Opens the selected cell. Without a grid, it offers the ways to optimize.
    pub fn open(&self, detail: &Detail) -> Step {
        match detail.results() {
            Some(results) if self.cursor.row < results.rows.len() => {
                cell::open(detail, results, self.cursor.row, self.cursor.side)
            }
            _ => Step::act(SkillsAction::Optimize),
        }
    }

    /// Draws the pane, and gives a remark for the border.
    pub fn draw(
        &mut self,
        detail: &Detail,
        is_focused: bool,
        inside: Inside,
        buffer: &mut Buffer,
    ) -> Option<String> {
        let mut doc = detail.summary.above_grid.clone();
        if let Some(results) = detail.results() {
            self.cursor.row = self.cursor.row.min(results.rows.len().saturating_sub(1));
            grid::add(
                &mut doc,
                results,
                is_focused.then_some(self.cursor),
                inside.area.width,
            );
            doc.gap();
        }
        doc.nest(&[], detail.summary.below_grid.clone());
        self.viewport.draw(
            &doc,
            is_focused.then_some(self.cursor.row),
            inside.area,
            inside.edge,
            buffer,
        );

        if is_focused && detail.results().is_some() {
            Some("←→ version".to_owned())
        } else {
            None
        }
    }
}
