//! The Skills pane: a tree by scope and root, or a flat list while it is ranked.

mod draw;

use std::{cmp::Reverse, path::Path, sync::Arc};

use crossterm::event::Event;
use foldhash::HashSet;
use ratatui::layout::Rect;

use super::filter::Filter;
use crate::tui::{
    app::App,
    keymap,
    snapshot::{Group, ScanState, Snapshot},
    text::{self, Motion},
};

/// What the skills are sorted by.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Order {
    #[default]
    Name,
    Usage,
    /// Their characters in the catalogue.
    Cost,
}

/// One row, by its position among the snapshot's groups or skills.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Row {
    Group(usize),
    Skill(usize),
}

/// The pane's state.
#[derive(Default)]
pub struct Tree {
    rows: Vec<Row>,
    /// The position of the selected row.
    cursor: usize,
    /// The position of the first row that shows.
    top: usize,
    /// Where the rows were last drawn.
    area: Rect,
    /// Whether the rows are a ranked list without groups.
    is_flat: bool,
    /// Until the user moves, the first skill stays selected while more are found.
    has_moved: bool,
    /// The keys of the folded groups.
    folded: HashSet<String>,
    /// The real files of the marked skills.
    pub marked: HashSet<Arc<Path>>,
    pub filter: String,
    /// Whether keys go to the filter.
    pub is_typing: bool,
    order: Order,
}

impl Tree {
    /// The selected skill's position in the snapshot.
    pub fn selected(&self) -> Option<usize> {
        match self.selected_row()? {
            Row::Skill(index) => Some(index),
            Row::Group(_) => None,
        }
    }

    pub fn selected_group<'a>(&self, snapshot: &'a Snapshot) -> Option<&'a Group> {
        match self.selected_row()? {
            Row::Group(index) => snapshot.groups.get(index),
            Row::Skill(_) => None,
        }
    }

    fn selected_row(&self) -> Option<Row> {
        self.rows.get(self.cursor).copied()
    }

    pub fn go(&mut self, motion: Motion) {
        self.cursor = motion.move_cursor(self.cursor, self.rows.len(), self.area.height);
        self.has_moved = true;
        if motion == Motion::Top {
            self.top = 0;
        }
    }

    /// Selects the row at a height of the terminal. A group is folded or unfolded.
    pub fn click(&mut self, app: &App, y: u16) {
        let Some(offset) = y.checked_sub(self.area.y) else {
            return;
        };
        let clicked = self.top + usize::from(offset);
        if clicked < self.rows.len() {
            self.cursor = clicked;
            self.has_moved = true;
            self.toggle_fold(app);
        }
    }

    /// Folds or unfolds the selected row, if it is a group.
    pub fn toggle_fold(&mut self, app: &App) {
        if let Some(snapshot) = &app.snapshot
            && let Some(group) = self.selected_group(snapshot)
        {
            if !self.folded.remove(&group.key) {
                self.folded.insert(group.key.clone());
            }
            self.rebuild(app);
        }
    }

    /// Folds an open group. From any other row, it goes to the group that holds it.
    pub fn fold_or_go_up(&mut self, app: &App) {
        let Some(snapshot) = &app.snapshot else {
            return;
        };
        let selected = self.selected_group(snapshot);
        if selected.is_some_and(|group| !self.folded.contains(&group.key)) {
            self.toggle_fold(app);
            return;
        }
        let holds_selected = |row: &Row| match (row, selected) {
            (Row::Skill(_), _) => false,
            (Row::Group(_), None) => true,
            (Row::Group(index), Some(selected)) => {
                selected.is_root && !snapshot.groups[*index].is_root
            }
        };
        self.cursor = self.rows[..self.cursor]
            .iter()
            .rposition(holds_selected)
            .unwrap_or(self.cursor);
    }

    /// Unfolds a folded group, and goes into an open one.
    pub fn unfold_or_go_down(&mut self, app: &App) {
        let selected = app
            .snapshot
            .as_ref()
            .and_then(|snapshot| self.selected_group(snapshot));
        if selected.is_some_and(|group| self.folded.contains(&group.key)) {
            self.toggle_fold(app);
        } else {
            self.go(Motion::By(1));
        }
    }

    /// Marks the selected skill, or all that the selected group shows. Where all are marked, it takes the marks off.
    pub fn toggle_marks(&mut self, app: &App) {
        let Some(snapshot) = &app.snapshot else {
            return;
        };
        let mut positions = Vec::from_iter(self.selected());
        if let Some(group) = self.selected_group(snapshot) {
            let scores = self.scores(snapshot);
            positions.extend(passing(snapshot, group, &scores));
        }

        let files: Vec<_> = positions
            .into_iter()
            .map(|index| snapshot.skills()[index].file.real.clone())
            .collect();
        if files.iter().all(|file| self.marked.contains(file)) {
            for file in &files {
                self.marked.remove(file);
            }
        } else {
            self.marked.extend(files);
        }
        if self.selected().is_some()
            && matches!(self.rows.get(self.cursor + 1), Some(Row::Skill(_)))
        {
            self.go(Motion::By(1));
        }
    }

    /// Selects the skill with this real file. If it is hidden, the filter and the folds give way.
    pub fn reveal(&mut self, app: &App, real: &Path) {
        let Some(index) = app
            .snapshot
            .as_ref()
            .and_then(|snapshot| snapshot.index_of(real))
        else {
            return;
        };
        let row = Row::Skill(index);
        if !self.rows.contains(&row) {
            self.filter.clear();
            self.folded.clear();
            self.rebuild(app);
        }
        self.select(Some(row));
    }

    /// Filters anew, and selects the best match. Clearing the filter keeps the selection.
    pub fn set_filter(&mut self, app: &App, filter: String) {
        let kept = if filter.trim().is_empty() {
            self.selected_row()
        } else {
            None
        };
        self.filter = filter;
        self.top = 0;
        self.rebuild(app);
        self.select(kept);
    }

    pub fn set_order(&mut self, app: &App, order: Order) {
        self.order = order;
        self.top = 0;
        self.rebuild(app);
        self.select(None);
    }

    /// Gives input to the filter. Says whether it was meant for it.
    pub fn type_filter(&mut self, app: &App, input: &Event) -> bool {
        let key = input
            .as_key_event()
            .map(keymap::name_of)
            .unwrap_or_default();
        let mut filter = self.filter.clone();
        if key == "enter" {
            self.is_typing = false;
        } else if key == "esc" || key == "ctrl-c" {
            self.is_typing = false;
            self.set_filter(app, String::new());
        } else if let Some(motion) = Motion::of_key_while_typing(&key) {
            self.go(motion);
        } else if text::type_into(&mut filter, input) {
            self.set_filter(app, filter);
        } else {
            return false;
        }
        true
    }

    /// Marks every skill that the tree shows, or none if all are marked.
    pub fn toggle_all_marks(&mut self, app: &App) {
        let Some(snapshot) = &app.snapshot else {
            return;
        };
        let marked_before = self.marked.len();
        for row in &self.rows {
            if let Row::Skill(index) = row {
                self.marked
                    .insert(snapshot.skills()[*index].file.real.clone());
            }
        }
        if self.marked.len() == marked_before {
            self.marked.clear();
        }
    }

    /// Takes in a new scan. The selection stays, and so does its place on the terminal.
    pub fn follow_scan(&mut self, app: &App, earlier: Option<&Snapshot>) {
        let Some(snapshot) = &app.snapshot else {
            return;
        };
        let same_row = earlier.and_then(|earlier| self.selected_row_in(snapshot, earlier));
        let earlier_cursor = self.cursor;
        self.rebuild(app);

        let is_first_scan = earlier.is_none_or(|earlier| {
            earlier.state == ScanState::Partial || earlier.skills().is_empty()
        });
        if is_first_scan && !self.has_moved {
            self.select(None);
            return;
        }
        let nearest = earlier_cursor.min(self.rows.len().saturating_sub(1));
        self.cursor = same_row
            .and_then(|row| self.position_of(row))
            .unwrap_or(nearest);
        if self.top > 0 {
            self.top = (self.top + self.cursor).saturating_sub(earlier_cursor);
        }

        if !self.marked.is_empty() {
            let files = snapshot.skills().iter().map(|skill| &skill.file.real);
            self.marked = files
                .filter(|file| self.marked.contains(*file))
                .cloned()
                .collect();
        }
    }

    /// The row that is in `later` what the selected row is in `earlier`.
    fn selected_row_in(&self, later: &Snapshot, earlier: &Snapshot) -> Option<Row> {
        match self.selected_row()? {
            Row::Skill(index) => later
                .index_of(&earlier.skills()[index].file.real)
                .map(Row::Skill),
            Row::Group(index) => {
                let key = &earlier.groups[index].key;
                later
                    .groups
                    .iter()
                    .position(|group| group.key == *key)
                    .map(Row::Group)
            }
        }
    }

    fn position_of(&self, row: Row) -> Option<usize> {
        self.rows.iter().position(|other| *other == row)
    }

    /// Selects a row if it shows, and otherwise the first skill.
    fn select(&mut self, row: Option<Row>) {
        let first_skill = || {
            self.rows
                .iter()
                .position(|row| matches!(row, Row::Skill(_)))
        };
        self.cursor = row
            .and_then(|row| self.position_of(row))
            .or_else(first_skill)
            .unwrap_or(0);
    }

    /// How well each skill matches the filter. One that does not pass has no score.
    fn scores(&self, snapshot: &Snapshot) -> Vec<Option<u32>> {
        let mut filter = Filter::parse(&self.filter);
        snapshot
            .skills()
            .iter()
            .zip(&snapshot.marks)
            .map(|(skill, marks)| filter.score(skill, marks))
            .collect()
    }

    /// Makes the rows for the present snapshot, filter, order and folds.
    fn rebuild(&mut self, app: &App) {
        let Some(snapshot) = &app.snapshot else {
            return;
        };
        let scores = self.scores(snapshot);
        let has_words = Filter::parse(&self.filter).has_words();
        self.is_flat = has_words || self.order != Order::Name;
        if !self.is_flat {
            self.rows = self.grouped_rows(snapshot, &scores);
            return;
        }

        let skills = snapshot.skills();
        let mut ranked = snapshot.order.clone();
        ranked.retain(|index| scores[*index].is_some());
        if has_words {
            ranked.sort_by_key(|index| {
                (
                    Reverse(scores[*index]),
                    skills[*index].name().len(),
                    skills[*index].status(),
                )
            });
        } else if self.order == Order::Usage {
            ranked.sort_by_cached_key(|index| {
                Reverse(
                    app.usage
                        .as_ref()
                        .and_then(|usage| usage.of(&skills[*index])),
                )
            });
        } else {
            ranked.sort_by_key(|index| Reverse(snapshot.costs[*index]));
        }
        self.rows = ranked.into_iter().map(Row::Skill).collect();
    }

    fn grouped_rows(&self, snapshot: &Snapshot, scores: &[Option<u32>]) -> Vec<Row> {
        let mut rows = Vec::new();
        let mut scope_is_folded = false;
        for (index, group) in snapshot.groups.iter().enumerate() {
            if passing(snapshot, group, scores).next().is_none() {
                continue;
            }
            let is_folded = self.folded.contains(&group.key);
            if !group.is_root {
                scope_is_folded = is_folded;
                rows.push(Row::Group(index));
            } else if !scope_is_folded {
                rows.push(Row::Group(index));
                if !is_folded {
                    rows.extend(passing(snapshot, group, scores).map(Row::Skill));
                }
            }
        }
        rows
    }
}

/// The positions of a group's skills that pass the filter.
fn passing(
    snapshot: &Snapshot,
    group: &Group,
    scores: &[Option<u32>],
) -> impl Iterator<Item = usize> {
    snapshot
        .members(group)
        .iter()
        .copied()
        .filter(|index| scores[*index].is_some())
}
