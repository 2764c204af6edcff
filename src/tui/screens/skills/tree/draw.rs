//! Drawing the Skills pane.

use ratatui::{
    buffer::Buffer,
    layout::Rect,
    style::Modifier,
    text::{Line, Span},
    widgets::Widget,
};
use unicode_segmentation::UnicodeSegmentation;
use unicode_width::UnicodeWidthStr;

use super::{Order, Row, Tree};
use crate::{
    core::{
        deck::marks::Badge,
        host::Status,
        sys::{outline::Tone, text},
    },
    tui::{
        app::App,
        screens::skills::{filter::Filter, layout::Inside},
        snapshot::{Group, Snapshot},
        text::{query_line, scroll_bar, span},
        theme,
    },
};

/// How many rows are kept in sight above and below the cursor.
const SCROLL_MARGIN: usize = 3;
/// A name is cut to no fewer columns to make room for its first badge.
const SHORTEST_NAME: usize = 10;

/// What one row shows at its two ends.
struct RowText {
    left: Line<'static>,
    right: Line<'static>,
}

impl Tree {
    /// Draws the filter and the rows, and gives a remark for the border.
    pub fn draw(
        &mut self,
        app: &App,
        snapshot: &Snapshot,
        inside: Inside,
        buffer: &mut Buffer,
    ) -> Option<String> {
        let mut area = inside.area;
        if self.is_typing || !self.filter.is_empty() {
            query_line(" / ", &self.filter, area.width, self.is_typing).render(area, buffer);
            area = Rect {
                y: area.y + 1,
                height: area.height - 1,
                ..area
            };
        }
        self.area = area;
        let last_top = self.rows.len().saturating_sub(area.height.into());
        self.scroll_to_cursor(last_top);

        let mut filter = Filter::parse(&self.filter);
        for (line, position) in area.rows().zip(self.top..self.rows.len()) {
            let text = match self.rows[position] {
                Row::Group(index) => self.group_text(&snapshot.groups[index]),
                Row::Skill(index) => self.skill_text(app, snapshot, index, &mut filter),
            };
            text.right.right_aligned().render(line, buffer);
            text.left.render(line, buffer);
            if position == self.cursor {
                buffer.set_style(line, theme::SELECTED.add_modifier(Modifier::BOLD));
            }
        }
        if last_top > 0 {
            scroll_bar(
                self.top,
                last_top,
                self.rows.len(),
                Rect {
                    x: inside.edge,
                    width: 1,
                    ..area
                },
                buffer,
            );
        }
        self.remark()
    }

    fn scroll_to_cursor(&mut self, last_top: usize) {
        let height = usize::from(self.area.height);
        let margin = (height / 4).min(SCROLL_MARGIN);
        let highest = self.cursor.saturating_sub(margin);
        let lowest = (self.cursor + margin + 1).saturating_sub(height);
        self.top = self.top.min(highest).max(lowest).min(last_top);
    }

    fn remark(&self) -> Option<String> {
        let mut remarks = Vec::new();
        if !self.marked.is_empty() {
            remarks.push(format!("{} marked", self.marked.len()));
        }
        if self.order != Order::Name {
            remarks.push(format!("by {}", self.order));
        }
        if !self.filter.is_empty() {
            let found = self
                .rows
                .iter()
                .filter(|row| matches!(row, Row::Skill(_)))
                .count();
            remarks.push(format!("{found} found"));
        }
        if remarks.is_empty() {
            None
        } else {
            Some(remarks.join(" · "))
        }
    }

    fn group_text(&self, group: &Group) -> RowText {
        let (indent, style) = if group.is_root {
            (" ", theme::ACCENT)
        } else {
            ("", theme::TITLE)
        };
        let arrow = if self.folded.contains(&group.key) {
            "▸"
        } else {
            "▾"
        };
        let lead = format!("{indent}{arrow} ");
        let count = format!(" {} ", group.range.len());
        let room = usize::from(self.area.width).saturating_sub(lead.width() + count.len());
        let label = text::fit(&text::visible(&group.label), room);
        RowText {
            left: Line::from_iter([span(&lead, theme::QUIET), span(&label, style)]),
            right: span(&count, theme::QUIET).into(),
        }
    }

    fn skill_text(
        &self,
        app: &App,
        snapshot: &Snapshot,
        index: usize,
        filter: &mut Filter,
    ) -> RowText {
        let skill = &snapshot.skills()[index];
        let indent = if self.is_flat { "" } else { "  " };
        let mark = if self.marked.contains(&skill.file.real) {
            "● "
        } else {
            "  "
        };
        let lead = format!("{indent}{mark}");
        let name = span(skill.name(), theme::PLAIN).content;

        let room = usize::from(self.area.width).saturating_sub(lead.width() + 1);
        let badges = badges_that_fit(self.badges(app, snapshot, index), name.width(), room);
        let shown_name = text::fit(&name, room.saturating_sub(width_of(&badges)));

        let matches = filter.matches_in(&name);
        let name_style = if skill.status().is_loaded() {
            theme::PLAIN
        } else {
            theme::QUIET
        };
        let mut left = Line::from(span(&lead, theme::KEY));
        for (letter, position) in shown_name.graphemes(true).zip(0..) {
            let style = if matches.contains(&position) {
                theme::MATCH
            } else {
                name_style
            };
            left.push_span(Span::styled(letter.to_owned(), style));
        }
        RowText {
            left,
            right: badges.iter().map(badge_span).collect(),
        }
    }

    /// A skill's badges, the most important first.
    fn badges(&self, app: &App, snapshot: &Snapshot, index: usize) -> Vec<Badge> {
        let skill = &snapshot.skills()[index];
        let mut badges = Vec::new();
        match self.order {
            Order::Name => {}
            Order::Cost => badges.push(Badge::new(
                format!("{} ch", snapshot.costs[index]),
                Tone::Plain,
            )),
            Order::Usage => match app.usage.as_ref().and_then(|usage| usage.of(skill)) {
                Some(uses) => badges.push(Badge::new(format!("{}×", uses.count), Tone::Plain)),
                None => badges.push(Badge::new("unknown", Tone::Plain)),
            },
        }
        if skill.status() != Status::Active {
            badges.push(Badge::new(skill.status(), skill.status().tone()));
        }
        badges.extend(snapshot.marks[index].badges(skill));
        // No heading says the scope in a filtered list.
        if self.is_flat && self.order == Order::Name {
            badges.push(Badge::new(skill.scope(), Tone::Quiet));
        }
        badges
    }
}

/// Drops badges from the end until they fit beside a name. A long name gives way to the first badge alone.
fn badges_that_fit(mut badges: Vec<Badge>, name_width: usize, room: usize) -> Vec<Badge> {
    while badges.len() > 1 && width_of(&badges) + name_width > room {
        badges.pop();
    }
    if width_of(&badges) + name_width.min(SHORTEST_NAME) > room {
        badges.clear();
    }
    badges
}

fn width_of(badges: &[Badge]) -> usize {
    badges.iter().map(|badge| badge.text.width() + 1).sum()
}

fn badge_span(badge: &Badge) -> Span<'static> {
    let style = if badge.tone == Tone::Plain {
        theme::INJECTED
    } else {
        theme::tone(badge.tone)
    };
    span(&format!("{} ", badge.text), style)
}
