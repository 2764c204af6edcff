//! Drawing a menu.

use ratatui::{
    buffer::Buffer,
    layout::{Constraint, Layout, Rect},
    text::Line,
    widgets::Widget,
};

use super::Menu;
use crate::tui::{
    dialogs::{
        DialogArea, frame,
        frame::{Frame, Hint},
    },
    text,
    text::{scroll_bar, span},
    theme,
};

const NARROWEST: usize = 44;
const WIDEST: usize = 124;
/// Only this many items are measured for the width.
const ITEMS_MEASURED: usize = 200;
/// A preview of more rows is likely to need scrolling.
const LONG_PREVIEW: usize = 12;

impl Menu {
    pub(in crate::tui::dialogs) fn draw(&mut self, dialog_area: &DialogArea, buffer: &mut Buffer) {
        let frame = Frame {
            title: &self.title,
            hints: self.hints_now(),
        };
        let width = dialog_area.width(self.wanted_width() as u16);
        let filter_rows = u16::from(self.filter.is_some());
        let height =
            self.items.len() + self.preview_rows + usize::from(filter_rows) + frame.height(width);
        let area = dialog_area.centred(width, height);
        let inner = frame.draw(area, &mut self.hints, buffer);

        // The preview gets the rows that the list leaves, or half of the dialog if that is more, but no more than it
        // needs.
        let left_by_list = usize::from(inner.height).saturating_sub(self.items.len() + 1);
        let preview_rows = self
            .preview_rows
            .min(left_by_list.max(usize::from(inner.height / 2)));
        let rows = [
            Constraint::Length(filter_rows),
            Constraint::Fill(1),
            Constraint::Length(preview_rows as u16),
        ];
        let [filter_area, list_area, preview_area] = Layout::vertical(rows).areas(inner);

        if let Some(filter) = &self.filter {
            let mut line = text::query_line("/ ", filter, filter_area.width, true);
            if filter.is_empty() {
                line.push_span(span("type to filter", theme::BORDER));
            }
            line.render(filter_area, buffer);
        }
        self.draw_list(list_area, frame::right_edge(area), buffer);
        self.draw_preview(preview_area, frame::right_edge(area), buffer);
    }

    fn hints_now(&self) -> Vec<Hint> {
        let mut hints = Vec::new();
        if self.batch.is_some() {
            hints.extend([
                Hint::new("enter", self.verb),
                Hint::new("space", "mark"),
                Hint::new("ctrl-a", "all"),
            ]);
        } else if let Some(item) = self.selected() {
            if item.step.is_some() {
                hints.push(Hint::new("enter", self.verb));
            }
            hints.extend(
                item.buttons
                    .iter()
                    .map(|button| Hint::new(button.key, &button.label)),
            );
        }
        if self.preview_rows > LONG_PREVIEW {
            hints.push(Hint::new("tab", "scroll below"));
        }
        hints.push(Hint::new("esc", "close"));
        hints
    }

    fn wanted_width(&self) -> usize {
        if self.preview_rows > 0 {
            return WIDEST;
        }
        let widest_item = self
            .items
            .iter()
            .take(ITEMS_MEASURED)
            .map(|item| item.line.width())
            .max()
            .unwrap_or(0);
        (widest_item + 8)
            .max(self.title.len() + 6)
            .clamp(NARROWEST, WIDEST)
    }

    fn draw_list(&mut self, area: Rect, edge: u16, buffer: &mut Buffer) {
        let height = usize::from(area.height);
        self.list_area = area;
        self.top = self
            .top
            .min(self.cursor)
            .max((self.cursor + 1).saturating_sub(height));

        for (row, index) in area.rows().zip(self.top..self.shown.len()) {
            let item = &self.items[self.shown[index]];
            let mut line = item.line.clone();
            if self.batch.is_some() {
                line.spans.insert(
                    0,
                    span(if item.is_marked { "[x] " } else { "[ ] " }, theme::KEY),
                );
            }
            let is_cut = line.width() > usize::from(row.width);
            line.render(row, buffer);
            if is_cut {
                Line::from("…").right_aligned().render(row, buffer);
            }
            if index == self.cursor {
                buffer.set_style(row, theme::SELECTED);
            }
        }
        if self.shown.len() > height {
            let bar = Rect {
                x: edge,
                width: 1,
                ..area
            };
            scroll_bar(
                self.top,
                self.shown.len() - height,
                self.shown.len(),
                bar,
                buffer,
            );
        }
    }

    fn draw_preview(&mut self, area: Rect, edge: u16, buffer: &mut Buffer) {
        if area.height > 1
            && let Some(position) = self.shown.get(self.cursor)
        {
            frame::draw_rule(area, buffer);
            let below_rule = Rect {
                y: area.y + 1,
                height: area.height - 1,
                ..area
            };
            self.preview.draw(
                &self.items[*position].preview,
                None,
                below_rule,
                edge,
                buffer,
            );
        }
    }
}
