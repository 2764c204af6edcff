//! The Skills pane: a tree by scope and root, or a flat list while it is ranked.

mod columns;
mod draw;

use std::{cmp::Reverse, path::Path, sync::Arc};

use crossterm::event::Event;
use foldhash::HashSet;
use ratatui::layout::Rect;

use super::filter::{Closeness, Filter};
use crate::tui::{
    app::App,
    arrangement::{Arrangement, Group},
    messages::SkillOrder,
    screens::list_view::Typed,
    snapshot::{ScanState, Snapshot},
    text::Motion,
};

/// One row, by its position among the arrangement's groups or the snapshot's skills.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Row {
    Group(usize),
    Skill(usize),
}

#[derive(Default)]
pub struct Tree {
    rows: Vec<Row>,
    /// The headings that the rows refer to.
    arrangement: Arc<Arrangement>,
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
    pub order: SkillOrder,
}

impl Tree {
    /// The selected skill's position in the snapshot.
    pub fn selected(&self) -> Option<usize> {
        match self.selected_row()? {
            Row::Skill(index) => Some(index),
            Row::Group(_) => None,
        }
    }

    pub fn selected_group(&self) -> Option<&Group> {
        match self.selected_row()? {
            Row::Group(index) => self.arrangement.groups.get(index),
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

    /// Selects the row at terminal row `y`. A group is folded or unfolded.
    pub fn click(&mut self, app: &App, y: u16) {
        let Some(offset) = y.checked_sub(self.area.y) else {
            return;
        };
        let clicked = self.top + usize::from(offset);
        if offset < self.area.height && clicked < self.rows.len() {
            self.cursor = clicked;
            self.has_moved = true;
            self.toggle_fold(app);
        }
    }

    /// Folds or unfolds the selected row, if it is a group.
    pub fn toggle_fold(&mut self, app: &App) {
        if let Some(key) = self.selected_group().map(|group| group.key.clone()) {
            if !self.folded.remove(&key) {
                self.folded.insert(key);
            }
            self.rebuild(app);
        }
    }

    /// Folds an open group. From any other row, it goes to the group that holds it.
    pub fn fold_or_go_up(&mut self, app: &App) {
        let selected = self.selected_group();
        if selected.is_some_and(|group| !self.folded.contains(&group.key)) {
            self.toggle_fold(app);
            return;
        }
        let holds_selected = |row: &Row| match (row, selected) {
            (Row::Skill(_), _) => false,
            (Row::Group(_), None) => true,
            (Row::Group(index), Some(selected)) => {
                selected.is_inner && !self.arrangement.groups[*index].is_inner
            }
        };
        self.cursor = self.rows[..self.cursor]
            .iter()
            .rposition(holds_selected)
            .unwrap_or(self.cursor);
    }

    /// Unfolds a folded group, and goes into an open one.
    pub fn unfold_or_go_down(&mut self, app: &App) {
        if self
            .selected_group()
            .is_some_and(|group| self.folded.contains(&group.key))
        {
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
        if let Some(group) = self.selected_group() {
            let scores = self.scores(app, snapshot);
            positions.extend(self.passing(group, &scores));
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

    /// Selects the skill with this real file. If it is hidden, the filter and the folds are cleared.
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

    pub fn set_order(&mut self, app: &App, order: SkillOrder) {
        self.order = order;
        self.top = 0;
        self.arrange(app);
        self.rebuild(app);
        self.select(None);
    }

    /// Passes input to the filter. Returns whether it was consumed.
    pub fn type_filter(&mut self, app: &App, input: &Event) -> bool {
        match Typed::of(input, &self.filter) {
            Typed::Done => self.is_typing = false,
            Typed::Dropped => {
                self.is_typing = false;
                self.set_filter(app, String::new());
            }
            Typed::Moved(motion) => self.go(motion),
            Typed::Edited(filter) => self.set_filter(app, filter),
            Typed::Other => return false,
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
        let selected_key = self.selected_group().map(|group| group.key.clone());
        let selected_file = earlier
            .zip(self.selected())
            .map(|(earlier, index)| &earlier.skills()[index].file.real);
        let earlier_cursor = self.cursor;

        self.arrange(app);
        let same_group = self
            .arrangement
            .groups
            .iter()
            .position(|group| Some(&group.key) == selected_key.as_ref());
        let same_row = selected_file
            .and_then(|real| snapshot.index_of(real))
            .map(Row::Skill)
            .or(same_group.map(Row::Group));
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

    /// Rebuilds the rows, if their order or the filter depends on the insights.
    pub fn follow_insights(&mut self, app: &App) {
        if !matches!(self.order, SkillOrder::Name | SkillOrder::Cost) || self.filter.contains(':') {
            self.follow_scan(app, app.snapshot.as_deref());
        }
    }

    fn arrange(&mut self, app: &App) {
        if let Some(snapshot) = &app.snapshot {
            self.arrangement = match self.order {
                SkillOrder::Source => {
                    Arc::new(Arrangement::by_source(&snapshot.deck, &app.insights.survey))
                }
                _ => snapshot.by_root.clone(),
            };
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
    fn scores(&self, app: &App, snapshot: &Snapshot) -> Vec<Option<Closeness>> {
        let mut filter = Filter::parse(&self.filter);
        let mut scores: Vec<_> = snapshot
            .skills()
            .iter()
            .zip(&snapshot.marks)
            .map(|(skill, marks)| filter.score(skill, marks, &app.insights))
            .collect();
        // Loose matches would be marked along with the ones that were meant.
        if scores.iter().any(|score| *score >= Some(Closeness::Part)) {
            for score in &mut scores {
                score.take_if(|score| *score < Closeness::Part);
            }
        }
        scores
    }

    /// Makes the rows for the present snapshot, filter, order and folds.
    fn rebuild(&mut self, app: &App) {
        let Some(snapshot) = &app.snapshot else {
            return;
        };
        let scores = self.scores(app, snapshot);
        let has_words = Filter::parse(&self.filter).has_words();
        self.is_flat = has_words || !matches!(self.order, SkillOrder::Name | SkillOrder::Source);
        if !self.is_flat {
            self.rows = self.grouped_rows(&scores);
            return;
        }

        let skills = snapshot.skills();
        let mut ranked = self.arrangement.order.clone();
        ranked.retain(|index| scores[*index].is_some());
        if has_words {
            ranked.sort_by_key(|index| {
                (
                    Reverse(scores[*index]),
                    skills[*index].name().len(),
                    skills[*index].status(),
                )
            });
        } else if self.order == SkillOrder::Usage {
            ranked.sort_by_cached_key(|index| Reverse(app.insights.uses(&skills[*index])));
        } else if self.order == SkillOrder::Size {
            ranked.sort_by_cached_key(|index| Reverse(app.insights.survey.tokens(&skills[*index])));
        } else {
            ranked.sort_by_key(|index| Reverse(snapshot.costs[*index]));
        }
        self.rows = ranked.into_iter().map(Row::Skill).collect();
    }

    fn grouped_rows(&self, scores: &[Option<Closeness>]) -> Vec<Row> {
        let mut rows = Vec::new();
        let mut scope_is_folded = false;
        for (index, group) in self.arrangement.groups.iter().enumerate() {
            if self.passing(group, scores).next().is_none() {
                continue;
            }
            let is_folded = self.folded.contains(&group.key);
            if !group.is_inner {
                scope_is_folded = is_folded;
                rows.push(Row::Group(index));
            } else if !scope_is_folded {
                rows.push(Row::Group(index));
                if !is_folded {
                    rows.extend(self.passing(group, scores).map(Row::Skill));
                }
            }
        }
        rows
    }

    /// The positions of a group's skills that pass the filter.
    fn passing(&self, group: &Group, scores: &[Option<Closeness>]) -> impl Iterator<Item = usize> {
        self.arrangement
            .members(group)
            .iter()
            .copied()
            .filter(|index| scores[*index].is_some())
    }
}
