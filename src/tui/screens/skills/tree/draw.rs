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

use super::{Row, Tree, columns::Columns};
use crate::{
    core::{
        agent::{Skill, Status},
        inspect::deck::marks::Badge,
        sys::{outline::Tone, text},
    },
    tui::{
        app::App,
        arrangement::Group,
        insights::Insights,
        messages::SkillOrder,
        screens::{
            list_view,
            skills::{filter::Filter, layout::Inside},
        },
        snapshot::Snapshot,
        text::{query_line, scroll_bar, span},
        theme,
    },
};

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
            if self.filter.trim() == "is:unused"
                && let Some(since) = app.insights.usage.as_ref().and_then(|usage| usage.since)
            {
                let record = format!("since {} ", since.strftime("%F"));
                Line::from(span(&record, theme::QUIET))
                    .right_aligned()
                    .render(area, buffer);
            }
            area = Rect {
                y: area.y + 1,
                height: area.height - 1,
                ..area
            };
        }
        self.area = area;
        let last_top = self.rows.len().saturating_sub(area.height.into());
        self.top = list_view::top_for(self.cursor, self.top, self.rows.len(), area.height);

        let columns = Columns::new(snapshot, area.width);
        let heading =
            Line::from(span(&format!("{} ", columns.heading()), theme::QUIET)).right_aligned();
        if heading.width() > 1 && !self.rows.is_empty() {
            heading.render(
                Rect {
                    y: inside.area.y - 1,
                    height: 1,
                    ..area
                },
                buffer,
            );
        }

        let mut filter = Filter::parse(&self.filter);
        for (line, position) in area.rows().zip(self.top..self.rows.len()) {
            let text = match self.rows[position] {
                Row::Group(index) => self.group_text(&self.arrangement.groups[index]),
                Row::Skill(index) => self.skill_text(
                    &snapshot.skills()[index],
                    self.badges(snapshot, &app.insights, index),
                    columns.cells(&snapshot.skills()[index], &app.insights),
                    columns.agents.len(),
                    &mut filter,
                ),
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

    fn remark(&self) -> Option<String> {
        let mut remarks = Vec::new();
        if !self.marked.is_empty() {
            remarks.push(format!("{} marked", self.marked.len()));
        }
        if self.order != SkillOrder::Name {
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
        let (indent, style) = if group.is_inner {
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
        skill: &Skill,
        badges: Vec<Badge>,
        mut cells: Vec<Span<'static>>,
        agent_count: usize,
        filter: &mut Filter,
    ) -> RowText {
        let indent = if self.is_flat { "" } else { "  " };
        let mark = if self.marked.contains(&skill.file.real) {
            "● "
        } else {
            "  "
        };
        let lead = format!("{indent}{mark}");
        let name = span(skill.name(), theme::PLAIN).content;

        let whole_room = usize::from(self.area.width).saturating_sub(lead.width() + 1);
        let room_beside =
            |cells: &[Span]| whole_room.saturating_sub(cells.iter().map(Span::width).sum());
        // The name comes before all else in its row, and then the agents.
        if name.width() > room_beside(&cells) {
            cells.truncate(agent_count);
        }
        if name.width() > room_beside(&cells) {
            cells.clear();
        }
        let room = room_beside(&cells);
        let first_tone = badges.first().map(|badge| badge.tone);
        let badges = badges_that_fit(badges, name.width(), room);
        let shown_name = text::fit(&name, room);

        let matches = filter.matches_in(&name);
        let name_style = match first_tone {
            // The name takes the colour of a warning that has no room.
            Some(tone @ (Tone::Bad | Tone::Warning)) if badges.is_empty() => theme::tone(tone),
            _ if skill.status().is_loaded() || skill.is_second_copy() || skill.is_uninstalled() => {
                theme::PLAIN
            }
            _ => theme::QUIET,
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
        left.extend(badges.iter().map(badge_span));
        let mut right = Line::from(cells);
        right.push_span(" ");
        RowText { left, right }
    }

    /// A skill's badges, the most important first.
    fn badges(&self, snapshot: &Snapshot, insights: &Insights, index: usize) -> Vec<Badge> {
        let skill = &snapshot.skills()[index];
        let mut badges = Vec::new();
        if self.order == SkillOrder::Cost {
            badges.push(Badge::new(
                format!("{} ch", snapshot.costs[index]),
                Tone::Plain,
            ));
        }
        if insights.reach.found_in(skill).is_grave {
            badges.push(Badge::new("grave", Tone::Bad));
        }
        let is_said_by_heading = skill.is_uninstalled() && !self.is_flat;
        if skill.status() != Status::Active && !is_said_by_heading {
            badges.push(Badge::new(skill.status_words(), skill.tone()));
        }
        badges.extend(snapshot.marks[index].badges(skill));
        // A flat list has no scope headings, so the scope becomes a badge.
        if self.is_flat && matches!(self.order, SkillOrder::Name | SkillOrder::Source) {
            badges.push(Badge::new(skill.scope(), Tone::Quiet));
        }
        badges
    }
}

/// Drops badges from the end until they fit beside the whole name.
fn badges_that_fit(mut badges: Vec<Badge>, name_width: usize, room: usize) -> Vec<Badge> {
    while !badges.is_empty() && width_of(&badges) + name_width > room {
        badges.pop();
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
    span(&format!(" {}", badge.text), style)
}
