//! The Skills pane: a tree by scope and root, or a flat list while it is ranked.

use std::{cmp::Reverse, path::Path, sync::Arc};

use crossterm::event::Event;
use foldhash::HashSet;
use ratatui::{
    buffer::Buffer,
    layout::Rect,
    style::Modifier,
    text::{Line, Span},
    widgets::Widget,
};
use unicode_segmentation::UnicodeSegmentation;
use unicode_width::UnicodeWidthStr;

use super::filter::{Filter, Order};
use crate::{
    core::{
        host::Status,
        sys::{outline::Tone, text},
        usage::Usage,
    },
    tui::{
        keymap,
        text::{self as ui, Motion, scroll_bar, span},
        theme,
        workers::{Group, Snapshot},
    },
};

/// By index into the world.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Row {
    Group(u32),
    Skill(u32),
}

#[derive(Default)]
pub struct Tree {
    rows: Vec<Row>,
    cursor: usize,
    top: usize,
    area: Rect,
    is_flat: bool,
    /// Until the user moves, the first skill stays selected while more are found.
    has_moved: bool,
    folded: HashSet<String>,
    pub marked: HashSet<Arc<Path>>,
    pub filter: String,
    pub is_typing: bool,
    order: Order,
    pub usage: Option<Arc<Usage>>,
}

impl Tree {
    pub fn selected(&self) -> Option<usize> {
        if let Row::Skill(index) = self.rows.get(self.cursor)? {
            Some(*index as usize)
        } else {
            None
        }
    }

    pub fn group<'a>(&self, snapshot: &'a Snapshot) -> Option<&'a Group> {
        if let Row::Group(index) = self.rows.get(self.cursor)? {
            snapshot.groups.get(*index as usize)
        } else {
            None
        }
    }

    fn rebuild(&mut self, snapshot: &Snapshot) {
        let (mut filter, skills) = (Filter::parse(&self.filter), snapshot.deck.skills());
        let scores: Vec<_> = skills
            .iter()
            .zip(&snapshot.marks)
            .map(|(skill, marks)| filter.score(skill, marks))
            .collect();
        let matching = |group: &Group| {
            snapshot.order[group.range.clone()]
                .iter()
                .copied()
                .filter(|index| scores[*index as usize].is_some())
        };
        self.is_flat = filter.has_words() || self.order != Order::Name;
        self.rows.clear();
        if self.is_flat {
            let mut ranked: Vec<_> = snapshot
                .groups
                .iter()
                .filter(|group| group.is_root)
                .flat_map(matching)
                .map(|index| index as usize)
                .collect();
            match self.order {
                _ if filter.has_words() => ranked.sort_by_key(|index| {
                    (
                        Reverse(scores[*index]),
                        skills[*index].name().len(),
                        skills[*index].status(),
                    )
                }),
                Order::Usage => ranked.sort_by_cached_key(|index| {
                    Reverse(
                        self.usage
                            .as_ref()
                            .and_then(|usage| usage.of(&skills[*index])),
                    )
                }),
                Order::Cost | Order::Name => {
                    ranked.sort_by_key(|index| Reverse(snapshot.costs[*index]))
                }
            }
            return self
                .rows
                .extend(ranked.into_iter().map(|index| Row::Skill(index as u32)));
        }
        let mut scope_is_folded = false;
        for (group, index) in snapshot
            .groups
            .iter()
            .zip(0..)
            .filter(|(group, _)| matching(group).next().is_some())
        {
            let is_folded = self.folded.contains(&group.key);
            scope_is_folded = if group.is_root {
                scope_is_folded
            } else {
                is_folded
            };
            self.rows
                .extend((!group.is_root || !scope_is_folded).then_some(Row::Group(index)));
            if group.is_root && !scope_is_folded && !is_folded {
                self.rows.extend(matching(group).map(Row::Skill));
            }
        }
    }

    fn select(&mut self, row: Option<Row>) {
        let first_skill = || {
            self.rows
                .iter()
                .position(|row| matches!(row, Row::Skill(_)))
        };
        self.cursor = row
            .and_then(|row| self.rows.iter().position(|other| *other == row))
            .or_else(first_skill)
            .unwrap_or(0);
    }

    /// Keeps the selection, and its place on the screen, across a rescan.
    pub fn follow(&mut self, old: Option<&Snapshot>, new: &Snapshot) {
        let same = old
            .zip(self.rows.get(self.cursor))
            .and_then(|(old, row)| match *row {
                Row::Skill(index) => new
                    .index_of(&old.deck.skills()[index as usize].file.real)
                    .map(|index| Row::Skill(index as u32)),
                Row::Group(index) => new
                    .groups
                    .iter()
                    .position(|group| group.key == old.groups[index as usize].key)
                    .map(|index| Row::Group(index as u32)),
            });
        let (cursor, is_first_scan) = (
            self.cursor,
            old.is_none_or(|old| !old.is_complete || old.deck.skills().is_empty()),
        );
        self.rebuild(new);
        match same.filter(|row| self.rows.contains(row)) {
            _ if is_first_scan && !self.has_moved => return self.select(None),
            Some(row) => self.select(Some(row)),
            None => self.cursor = cursor.min(self.rows.len().saturating_sub(1)),
        }
        if self.top > 0 {
            self.top = (self.top + self.cursor).saturating_sub(cursor);
        }
        if !self.marked.is_empty() {
            self.marked = new
                .deck
                .skills()
                .iter()
                .map(|skill| &skill.file.real)
                .filter(|real| self.marked.contains(*real))
                .cloned()
                .collect();
        }
    }

    pub fn reveal(&mut self, real: &Path, snapshot: &Snapshot) {
        let row = snapshot
            .index_of(real)
            .map(|index| Row::Skill(index as u32));
        if row.is_some_and(|row| !self.rows.contains(&row)) {
            self.filter.clear();
            self.folded.clear();
            self.rebuild(snapshot);
        }
        self.select(row.or(self.rows.get(self.cursor).copied()));
    }

    pub fn go(&mut self, motion: Motion) {
        (self.cursor, self.has_moved) = (
            motion.applied(self.cursor, self.rows.len(), self.area.height),
            true,
        );
        if motion == Motion::Top {
            self.top = 0;
        }
    }

    pub fn click(&mut self, row: u16, snapshot: &Snapshot) {
        if let Some(clicked) = row
            .checked_sub(self.area.y)
            .map(|row| self.top + usize::from(row))
            .filter(|row| *row < self.rows.len())
        {
            (self.cursor, self.has_moved) = (clicked, true);
            if self.selected().is_none() {
                self.fold(None, snapshot);
            }
        }
    }

    /// Folds, unfolds, or with `None` does whichever applies. From inside a group, folding first moves to the group.
    pub fn fold(&mut self, wanted: Option<bool>, snapshot: &Snapshot) {
        let group = self.group(snapshot);
        match group.filter(|group| wanted != Some(self.folded.contains(&group.key))) {
            Some(group) => {
                if !self.folded.remove(&group.key) {
                    self.folded.insert(group.key.clone());
                }
                self.rebuild(snapshot);
            }
            None if wanted == Some(true) => {
                let is_parent = |row: &Row| matches!(row, Row::Group(index) if group.is_none_or(|own| own.is_root && !snapshot.groups[*index as usize].is_root));
                self.cursor = self.rows[..self.cursor]
                    .iter()
                    .rposition(is_parent)
                    .unwrap_or(self.cursor);
            }
            None => self.go(Motion::By(1)),
        }
    }

    /// Marks the selected skill, or all that a group shows.
    pub fn mark(&mut self, snapshot: &Snapshot) {
        let (mut filter, skills) = (Filter::parse(&self.filter), snapshot.deck.skills());
        let in_group = self
            .group(snapshot)
            .into_iter()
            .flat_map(|group| &snapshot.order[group.range.clone()])
            .map(|index| *index as usize);
        let reals: Vec<_> = in_group
            .filter(|index| {
                filter
                    .score(&skills[*index], &snapshot.marks[*index])
                    .is_some()
            })
            .chain(self.selected())
            .map(|index| &skills[index].file.real)
            .collect();
        if reals.iter().all(|real| self.marked.contains(*real)) {
            for real in reals {
                self.marked.remove(real);
            }
        } else {
            self.marked.extend(reals.into_iter().cloned());
        }
        if self.selected().is_some()
            && matches!(self.rows.get(self.cursor + 1), Some(Row::Skill(_)))
        {
            self.go(Motion::By(1));
        }
    }

    /// The best match is selected, and clearing the filter keeps it.
    pub fn set_filter(&mut self, text: String, snapshot: Option<&Snapshot>) {
        let kept = self
            .rows
            .get(self.cursor)
            .copied()
            .filter(|_| text.trim().is_empty());
        (self.filter, self.top) = (text, 0);
        snapshot
            .into_iter()
            .for_each(|snapshot| self.rebuild(snapshot));
        self.select(kept);
    }

    pub fn set_order(&mut self, order: Order, snapshot: Option<&Snapshot>) {
        (self.order, self.top) = (order, 0);
        snapshot
            .into_iter()
            .for_each(|snapshot| self.rebuild(snapshot));
        self.select(None);
    }

    /// Says whether the input was meant for the filter.
    pub fn type_filter(&mut self, input: &Event, snapshot: Option<&Snapshot>) -> bool {
        let (key, mut text) = (
            input
                .as_key_event()
                .map(keymap::name_of)
                .unwrap_or_default(),
            self.filter.clone(),
        );
        match key.as_str() {
            "enter" => self.is_typing = false,
            "esc" | "ctrl-c" => {
                self.is_typing = false;
                self.set_filter(String::new(), snapshot);
            }
            _ if let Some(motion) = Motion::of_key(&key, false) => self.go(motion),
            _ if ui::type_into(&mut text, input) => self.set_filter(text, snapshot),
            _ => return false,
        }
        true
    }

    /// Gives the remark for the border.
    pub fn draw(
        &mut self,
        snapshot: &Snapshot,
        mut area: Rect,
        edge: u16,
        buffer: &mut Buffer,
    ) -> Option<String> {
        if self.is_typing || !self.filter.is_empty() {
            ui::query_line(" / ", &self.filter, area.width, self.is_typing).render(area, buffer);
            area = Rect {
                y: area.y + 1,
                height: area.height - 1,
                ..area
            };
        }
        let height = usize::from(area.height);
        let (margin, furthest) = ((height / 4).min(3), self.rows.len().saturating_sub(height));
        self.top = self
            .top
            .min(self.cursor.saturating_sub(margin))
            .max((self.cursor + margin + 1).saturating_sub(height))
            .min(furthest);
        self.area = area;
        let mut filter =
            (self.is_flat && !self.filter.is_empty()).then(|| Filter::parse(&self.filter));
        for (line, (index, row)) in area.rows().zip(self.rows.iter().enumerate().skip(self.top)) {
            let (left, right) = match *row {
                Row::Group(group) => self.group_row(&snapshot.groups[group as usize], area.width),
                Row::Skill(skill) => {
                    self.skill_row(snapshot, skill as usize, filter.as_mut(), area.width)
                }
            };
            Line::from(right).right_aligned().render(line, buffer);
            Line::from(left).render(line, buffer);
            if index == self.cursor {
                buffer.set_style(line, theme::SELECTED.add_modifier(Modifier::BOLD));
            }
        }
        if furthest > 0 {
            scroll_bar(
                self.top,
                furthest,
                self.rows.len(),
                Rect {
                    x: edge,
                    width: 1,
                    ..area
                },
                buffer,
            );
        }
        let remarks = [
            (!self.marked.is_empty()).then(|| format!("{} marked", self.marked.len())),
            (self.order != Order::Name).then(|| format!("by {}", self.order)),
            (!self.filter.is_empty()).then(|| {
                format!(
                    "{} found",
                    self.rows
                        .iter()
                        .filter(|row| matches!(row, Row::Skill(_)))
                        .count()
                )
            }),
        ];
        Some(
            remarks
                .into_iter()
                .flatten()
                .collect::<Vec<_>>()
                .join(" · "),
        )
        .filter(|remark| !remark.is_empty())
    }

    fn group_row(&self, group: &Group, width: u16) -> (Vec<Span<'static>>, Vec<Span<'static>>) {
        let lead = format!(
            "{}{} ",
            if group.is_root { " " } else { "" },
            if self.folded.contains(&group.key) {
                "▸"
            } else {
                "▾"
            }
        );
        let count = format!(" {} ", group.skills);
        let label = text::fit(
            &text::visible(&group.label),
            usize::from(width).saturating_sub(lead.width() + count.len()),
        );
        (
            vec![
                span(&lead, theme::QUIET),
                span(
                    &label,
                    if group.is_root {
                        theme::ACCENT
                    } else {
                        theme::TITLE
                    },
                ),
            ],
            vec![span(&count, theme::QUIET)],
        )
    }

    fn skill_row(
        &self,
        snapshot: &Snapshot,
        index: usize,
        filter: Option<&mut Filter>,
        width: u16,
    ) -> (Vec<Span<'static>>, Vec<Span<'static>>) {
        let (skill, status) = (
            &snapshot.deck.skills()[index],
            snapshot.deck.skills()[index].status(),
        );
        let measure = match self.order {
            Order::Name => None,
            Order::Cost => Some(format!("{} ch", snapshot.costs[index])),
            Order::Usage => Some(
                self.usage
                    .as_ref()
                    .and_then(|usage| usage.of(skill))
                    .map_or_else(|| "unknown".into(), |uses| format!("{}×", uses.count)),
            ),
        };
        let own = (status != Status::Active).then(|| (status.to_string(), status.tone()));
        let scope = self
            .is_flat
            .then(|| (skill.scope().to_string(), Tone::Quiet))
            .filter(|_| measure.is_none());
        let mut badges: Vec<_> = measure
            .map(|measure| (measure, Tone::Plain))
            .into_iter()
            .chain(own)
            .chain(snapshot.marks[index].badges(skill))
            .chain(scope)
            .collect();
        let lead = format!(
            "{}{}",
            if self.is_flat { "" } else { "  " },
            if self.marked.contains(&skill.file.real) {
                "● "
            } else {
                "  "
            }
        );
        let (name, room) = (
            span(skill.name(), theme::PLAIN).content,
            usize::from(width).saturating_sub(lead.width() + 1),
        );
        let needed = |badges: &[(String, Tone)]| {
            badges
                .iter()
                .map(|(badge, _)| badge.width() + 1)
                .sum::<usize>()
        };
        // The first badge is the one that matters most, so a long name gives way to it alone.
        while needed(&badges)
            + if badges.len() > 1 {
                name.width()
            } else {
                name.width().min(10)
            }
            > room
            && badges.pop().is_some()
        {}
        let (matches, style) = (
            filter
                .map(|filter| filter.matches(&name))
                .unwrap_or_default(),
            if status.is_loaded() {
                theme::PLAIN
            } else {
                theme::QUIET
            },
        );
        let shown = text::fit(&name, room.saturating_sub(needed(&badges)));
        let letters = shown.graphemes(true).zip(0..).map(|(letter, at)| {
            Span::styled(
                letter.to_owned(),
                if matches.contains(&at) {
                    theme::MATCH
                } else {
                    style
                },
            )
        });
        let badge = |(badge, tone): &(String, Tone)| {
            span(
                &format!("{badge} "),
                if *tone == Tone::Plain {
                    theme::INJECTED
                } else {
                    theme::tone(*tone)
                },
            )
        };
        (
            [span(&lead, theme::KEY)]
                .into_iter()
                .chain(letters)
                .collect(),
            badges.iter().map(badge).collect(),
        )
    }
}
