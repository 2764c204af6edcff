//! The rows of the Learnings screen: which show, which is selected, and which are marked.

use foldhash::HashSet;

use crate::{
    core::learn::{
        inbox::Finding,
        memory::Tier,
        overview::{Group, ListedLearning, Overview},
    },
    tui::text::Motion,
};

/// One row. Its numbers are positions in the overview.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Row {
    InboxHeading,
    /// The placeholder row of an empty inbox.
    EmptyInbox,
    Finding(usize),
    GroupHeading(usize),
    Learning {
        group: usize,
        entry: usize,
    },
}

/// What a row that can be selected stands for.
#[derive(Clone, Copy)]
pub enum Item<'a> {
    Finding(&'a Finding),
    Learning(&'a Group, &'a ListedLearning),
}

/// What an item is known by from one scan to the next.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Key {
    Finding(String),
    /// `twin` counts the earlier learnings in its file that have the same text.
    Learning {
        memory: String,
        tier: Tier,
        text: String,
        twin: usize,
    },
}

impl<'a> Item<'a> {
    pub fn text(self) -> &'a str {
        match self {
            Self::Finding(finding) => &finding.text,
            Self::Learning(_, entry) => &entry.saved.learning.text,
        }
    }

    fn key(self) -> Key {
        match self {
            Self::Finding(finding) => Key::Finding(finding.id.clone()),
            Self::Learning(_, entry) => Key::Learning {
                memory: entry.saved.memory.clone(),
                tier: entry.saved.tier,
                text: entry.saved.learning.text.clone(),
                twin: entry.twins_before,
            },
        }
    }

    /// Whether each word of a search is in its text, in its skill's name or in a mark.
    fn matches(self, words: &[&str]) -> bool {
        if words.is_empty() {
            return true;
        }
        let searched = match self {
            Self::Finding(finding) => {
                format!("inbox {} {} {}", finding.skill, finding.text, finding.quote)
            }
            Self::Learning(group, entry) => {
                let marks: Vec<_> = group
                    .marks_of(entry)
                    .iter()
                    .map(ToString::to_string)
                    .collect();
                format!(
                    "{} {} {} {}",
                    group.name(),
                    entry.saved.tier.label(),
                    marks.join(" "),
                    self.text()
                )
            }
        };
        let searched = searched.to_lowercase();
        words.iter().all(|word| searched.contains(word))
    }
}

/// The overview as rows.
#[derive(Default)]
pub struct List {
    pub overview: Overview,
    pub search: String,
    /// The rows that pass the search.
    pub rows: Vec<Row>,
    /// The positions in `rows` that can be selected.
    stops: Vec<usize>,
    /// The selected position in `stops`.
    cursor: usize,
    marked: HashSet<Key>,
}

impl List {
    /// Shows a newer overview. The selection and the marks stay on whatever is still there.
    pub fn replace(&mut self, overview: Overview) {
        let selected = self.selected().map(Item::key);
        self.overview = overview;
        if !self.marked.is_empty() {
            let keys = self.all_items().map(Item::key);
            self.marked = keys.filter(|key| self.marked.contains(key)).collect();
        }
        self.rebuild();
        let same = self
            .shown_items()
            .position(|item| Some(item.key()) == selected);
        self.cursor = same
            .unwrap_or(self.cursor)
            .min(self.stops.len().saturating_sub(1));
    }

    pub fn set_search(&mut self, search: String) {
        let selected = self.selected().map(Item::key);
        self.search = search;
        self.rebuild();

        // A search starts at its first match. Clearing it keeps the selection.
        self.cursor = if self.search.is_empty() {
            self.shown_items()
                .position(|item| Some(item.key()) == selected)
                .unwrap_or(0)
        } else {
            0
        };
    }

    fn rebuild(&mut self) {
        let search = self.search.to_lowercase();
        let words: Vec<_> = search.split_whitespace().collect();
        let passes = |row: &Row| self.item(*row).is_some_and(|item| item.matches(&words));

        let mut rows = Vec::new();
        let mut add_section = |heading, members: Vec<Row>| {
            if !members.is_empty() {
                rows.push(heading);
                rows.extend(members);
            }
        };
        if self.overview.inbox.is_empty() && words.is_empty() {
            add_section(Row::InboxHeading, vec![Row::EmptyInbox]);
        }
        add_section(
            Row::InboxHeading,
            (0..self.overview.inbox.len())
                .map(Row::Finding)
                .filter(passes)
                .collect(),
        );
        for (group, Group { entries, .. }) in self.overview.groups.iter().enumerate() {
            let learnings = (0..entries.len()).map(|entry| Row::Learning { group, entry });
            add_section(Row::GroupHeading(group), learnings.filter(passes).collect());
        }

        self.stops = (0..rows.len())
            .filter(|position| self.item(rows[*position]).is_some())
            .collect();
        self.rows = rows;
    }

    /// What a row stands for. A heading stands for nothing.
    pub fn item(&self, row: Row) -> Option<Item<'_>> {
        match row {
            Row::Finding(position) => Some(Item::Finding(&self.overview.inbox[position])),
            Row::Learning { group, entry } => {
                let group = &self.overview.groups[group];
                Some(Item::Learning(group, &group.entries[entry]))
            }
            Row::InboxHeading | Row::EmptyInbox | Row::GroupHeading(_) => None,
        }
    }

    fn all_items(&self) -> impl Iterator<Item = Item<'_>> {
        let groups = self.overview.groups.iter();
        let learnings = groups.flat_map(|group| {
            group
                .entries
                .iter()
                .map(move |entry| Item::Learning(group, entry))
        });
        self.overview
            .inbox
            .iter()
            .map(Item::Finding)
            .chain(learnings)
    }

    fn shown_items(&self) -> impl Iterator<Item = Item<'_>> {
        self.rows.iter().filter_map(|row| self.item(*row))
    }

    pub fn shown_count(&self) -> usize {
        self.stops.len()
    }

    /// The position in `rows` of the selected one.
    pub fn selected_row(&self) -> Option<usize> {
        self.stops.get(self.cursor).copied()
    }

    pub fn selected(&self) -> Option<Item<'_>> {
        self.item(self.rows[self.selected_row()?])
    }

    /// The skill that the selected learning belongs to, or that the selected finding is about.
    pub fn selected_group(&self) -> Option<&Group> {
        match self.selected()? {
            Item::Finding(finding) => self.overview.group(&finding.skill),
            Item::Learning(group, _) => Some(group),
        }
    }

    pub fn go(&mut self, motion: Motion, height: u16) {
        self.cursor = motion.move_cursor(self.cursor, self.stops.len(), height);
    }

    /// Selects a row, or the first below it that can be selected.
    pub fn select_row(&mut self, row: usize) {
        if let Some(cursor) = self.stops.iter().position(|stop| *stop >= row) {
            self.cursor = cursor;
        }
    }

    /// Selects the first item below the next heading.
    pub fn go_to_next_heading(&mut self) {
        if let Some(next) =
            (self.cursor + 1..self.stops.len()).find(|cursor| self.follows_heading(*cursor))
        {
            self.cursor = next;
        }
    }

    pub fn go_to_previous_heading(&mut self) {
        self.cursor = (0..self.cursor)
            .rfind(|cursor| self.follows_heading(*cursor))
            .unwrap_or(0);
    }

    fn follows_heading(&self, cursor: usize) -> bool {
        cursor == 0 || self.stops[cursor] > self.stops[cursor - 1] + 1
    }

    pub fn is_marked(&self, item: Item) -> bool {
        !self.marked.is_empty() && self.marked.contains(&item.key())
    }

    pub fn marked_count(&self) -> usize {
        self.marked.len()
    }

    pub fn toggle_mark(&mut self) {
        if let Some(key) = self.selected().map(Item::key)
            && !self.marked.remove(&key)
        {
            self.marked.insert(key);
        }
    }

    /// Marks all that show, or none if they are all marked.
    pub fn toggle_all_marks(&mut self) {
        let shown: Vec<_> = self.shown_items().map(Item::key).collect();
        if shown.iter().all(|key| self.marked.contains(key)) {
            self.marked.clear();
        } else {
            self.marked.extend(shown);
        }
    }

    pub fn clear_marks(&mut self) {
        self.marked.clear();
    }

    /// What a key acts on: the marked items that show, or else the selected one.
    pub fn chosen(&self) -> Vec<Item<'_>> {
        let marked: Vec<_> = self
            .shown_items()
            .filter(|item| self.is_marked(*item))
            .collect();
        if marked.is_empty() {
            self.selected().into_iter().collect()
        } else {
            marked
        }
    }
}
