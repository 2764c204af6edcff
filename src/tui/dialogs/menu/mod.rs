//! A list to choose from, with more about the selected item below it.

mod draw;

use std::sync::Arc;

use crossterm::event::Event;
use ratatui::{
    layout::{Position, Rect},
    text::{Line, Span},
};

use super::{
    Button, Reaction,
    frame::{DrawnHints, Gesture},
};
use crate::tui::{
    step::Step,
    text,
    text::{Doc, Motion, Viewport, span},
    theme,
};

#[derive(Clone, Default)]
pub struct Item {
    line: Line<'static>,
    /// The line's text in lower case, for the filter.
    words: String,
    /// A word for it. Typing that brings it to the top.
    name: &'static str,
    /// The key that chooses it at once.
    key: Option<String>,
    /// Whether it stays out of the list until the filter finds it.
    is_hidden: bool,
    /// What choosing it does.
    step: Option<Step>,
    /// What else can be done with it.
    buttons: Vec<Button>,
    preview: Doc,
    is_marked: bool,
}

impl Item {
    pub fn new(spans: impl IntoIterator<Item = Span<'static>>) -> Self {
        let line: Line = spans.into_iter().collect();
        Self {
            words: line.to_string().to_lowercase(),
            line,
            ..Self::default()
        }
    }

    /// A choice with a key of its own.
    pub fn keyed(key: &str, label: &str, remark: &str, step: Step) -> Self {
        let line = [
            span(&format!("{key}  "), theme::KEY),
            span(label, theme::PLAIN),
            span(&format!("  {remark}"), theme::QUIET),
        ];
        Self::new(line).step(step).with_key(key)
    }

    pub fn with_key(self, key: &str) -> Self {
        Self {
            key: Some(key.to_owned()),
            ..self
        }
    }

    /// Lets the filter find it by words that it does not show.
    pub fn also_found_by(mut self, words: &str) -> Self {
        self.words += &format!(" {}", words.to_lowercase());
        self
    }

    pub fn named(self, name: &'static str) -> Self {
        Self {
            name,
            ..self.also_found_by(name)
        }
    }

    pub fn only_when_searched(self) -> Self {
        Self {
            is_hidden: true,
            ..self
        }
    }

    pub fn step(self, step: impl Into<Option<Step>>) -> Self {
        Self {
            step: step.into(),
            ..self
        }
    }

    /// Sets what shows below the list while it is selected.
    pub fn preview(self, preview: Doc) -> Self {
        Self { preview, ..self }
    }

    pub fn marked(self, is_marked: bool) -> Self {
        Self { is_marked, ..self }
    }

    /// Adds another key that works while it is selected.
    pub fn button(mut self, key: &'static str, label: &str, step: Step) -> Self {
        self.buttons.push(Button {
            key,
            label: label.into(),
            step,
        });
        self
    }
}

/// What choosing does in a menu whose items are marked first.
pub trait Batch: Send + Sync {
    /// The step for the items at these positions. `selected` is the one under the cursor.
    fn step(&self, marked: &[usize], selected: usize) -> Step;
}

#[derive(Clone)]
pub struct Menu {
    title: String,
    items: Vec<Item>,
    /// The word for what Enter does.
    verb: &'static str,
    /// What has been typed, in a menu where letters filter and are not keys.
    filter: Option<String>,
    batch: Option<Arc<dyn Batch>>,
    /// Whether it stays open below what a choice opens.
    stays: bool,
    /// Where leaving it leads, if not simply back to the screen.
    way_back: Option<Step>,
    /// Unsaved text that only this menu's steps hold.
    pub(super) draft: Option<String>,
    /// The positions of the items that pass the filter.
    shown: Vec<usize>,
    /// The selected position in `shown`.
    cursor: usize,
    /// The position in `shown` of the list's first row.
    top: usize,
    list_area: Rect,
    preview: Viewport,
    /// How many rows the longest preview is likely to take.
    preview_rows: usize,
    hints: DrawnHints,
}

impl Menu {
    pub fn new(
        title: impl Into<String>,
        verb: &'static str,
        items: impl IntoIterator<Item = Item>,
    ) -> Self {
        let items: Vec<_> = items.into_iter().collect();
        let preview_rows = match items.iter().map(|item| item.preview.blocks.len()).max() {
            None | Some(0) => 0,
            // Some lines wrap, and there is a rule above.
            Some(lines) => lines * 3 / 2 + 2,
        };
        Self {
            title: title.into(),
            shown: (0..items.len())
                .filter(|position| !items[*position].is_hidden)
                .collect(),
            items,
            verb,
            filter: None,
            batch: None,
            stays: false,
            way_back: None,
            draft: None,
            cursor: 0,
            top: 0,
            list_area: Rect::default(),
            preview: Viewport::default(),
            preview_rows,
            hints: DrawnHints::default(),
        }
    }

    /// Makes typing filter the items.
    pub fn searchable(self) -> Self {
        Self {
            filter: Some(String::new()),
            ..self
        }
    }

    pub fn staying(self) -> Self {
        Self {
            stays: true,
            ..self
        }
    }

    /// Lets several items be marked, and chosen together.
    pub fn marking(self, batch: impl Batch + 'static) -> Self {
        Self {
            batch: Some(Arc::new(batch)),
            ..self
        }
    }

    /// Sets the step to take when the menu is dismissed. `work` is the unsaved text that the step holds, or empty.
    pub fn leading_back(self, step: Step, work: String) -> Self {
        Self {
            way_back: Some(step),
            draft: if work.is_empty() { None } else { Some(work) },
            ..self
        }
    }

    /// Selects an item to begin with.
    pub fn starting_at(self, cursor: usize) -> Self {
        Self { cursor, ..self }
    }

    /// Marks and selects the item that applies now.
    pub fn with_current(mut self, current: Option<usize>) -> Self {
        for (position, item) in self.items.iter_mut().enumerate() {
            let sign = if current == Some(position) {
                "● "
            } else {
                "  "
            };
            item.line.spans.insert(0, span(sign, theme::GOOD));
        }
        Self {
            cursor: current.unwrap_or(0),
            ..self
        }
    }

    fn selected(&self) -> Option<&Item> {
        self.shown
            .get(self.cursor)
            .map(|position| &self.items[*position])
    }

    pub(super) fn react(&mut self, input: &Event) -> Reaction {
        match self.hints.gesture(input) {
            Gesture::Key(key) => return self.press(&key, input),
            Gesture::Click(position) => return self.click(position),
            Gesture::Scroll(motion) => {
                let is_over_preview = input
                    .as_mouse_event()
                    .is_some_and(|mouse| mouse.row >= self.list_area.bottom());
                if is_over_preview {
                    self.preview.go(motion);
                } else {
                    self.go(motion);
                }
            }
            Gesture::Other => self.type_filter(input),
        }
        Reaction::Stay
    }

    fn press(&mut self, key: &str, input: &Event) -> Reaction {
        if let Some(selected) = self.selected()
            && let Some(button) = selected.buttons.iter().find(|button| button.key == key)
        {
            return Reaction::Close(Some(button.step.clone()));
        }
        if let Some(item) = self
            .items
            .iter()
            .find(|item| item.key.as_deref() == Some(key))
        {
            return Reaction::Close(item.step.clone());
        }

        let letters_are_keys = self.filter.is_none();
        let motion = if letters_are_keys {
            Motion::of_key(key)
        } else {
            Motion::of_key_while_typing(key)
        };
        match key {
            "esc" => return Reaction::Close(self.way_back.clone()),
            "q" if letters_are_keys => return Reaction::Close(self.way_back.clone()),
            "enter" => return self.choose(),
            "space" if self.batch.is_some() => self.toggle_mark(),
            "ctrl-a" if self.batch.is_some() => self.toggle_all_marks(),
            "tab" => self.preview.go(Motion::Pages(1)),
            "shift-tab" => self.preview.go(Motion::Pages(-1)),
            _ => match motion {
                Some(motion) => self.go(motion),
                None => self.type_filter(input),
            },
        }
        Reaction::Stay
    }

    /// A click marks or chooses an item. With previews, the first click only selects it, so that they can be read.
    fn click(&mut self, position: Position) -> Reaction {
        if !self.list_area.contains(position) {
            return Reaction::Stay;
        }
        let clicked = self.top + usize::from(position.y - self.list_area.y);
        if clicked >= self.shown.len() {
            return Reaction::Stay;
        }
        let was_selected = clicked == self.cursor;
        if !was_selected {
            self.cursor = clicked;
            self.preview = Viewport::default();
        }
        if self.batch.is_some() {
            self.toggle_mark();
        } else if was_selected || self.preview_rows == 0 {
            return self.choose();
        }
        Reaction::Stay
    }

    fn go(&mut self, motion: Motion) {
        self.cursor = motion.move_cursor(self.cursor, self.shown.len(), self.list_area.height);
        self.preview = Viewport::default();
    }

    fn type_filter(&mut self, input: &Event) {
        let Some(filter) = &mut self.filter else {
            return;
        };
        if !text::type_into(filter, input) {
            return;
        }
        let filter = filter.to_lowercase();
        let passes = |position: &usize| {
            let item = &self.items[*position];
            !(item.is_hidden && filter.is_empty())
                && filter.split(' ').all(|word| item.words.contains(word))
        };
        self.shown = (0..self.items.len()).filter(passes).collect();
        self.shown
            .sort_by_key(|position| !self.items[*position].name.starts_with(&filter));
        self.go(Motion::Top);
    }

    fn toggle_mark(&mut self) {
        if let Some(position) = self.shown.get(self.cursor) {
            let item = &mut self.items[*position];
            item.is_marked = !item.is_marked;
        }
    }

    fn toggle_all_marks(&mut self) {
        let all_are_marked = self
            .shown
            .iter()
            .all(|position| self.items[*position].is_marked);
        for position in &self.shown {
            self.items[*position].is_marked = !all_are_marked;
        }
    }

    fn choose(&self) -> Reaction {
        let Some(&selected) = self.shown.get(self.cursor) else {
            return Reaction::Stay;
        };
        if let Some(batch) = &self.batch {
            let marked: Vec<_> = (0..self.items.len())
                .filter(|position| self.items[*position].is_marked)
                .collect();
            return Reaction::Close(Some(batch.step(&marked, selected)));
        }
        match &self.items[selected].step {
            Some(step) if self.stays => Reaction::StayAnd(step.clone()),
            Some(step) => Reaction::Close(Some(step.clone())),
            None => Reaction::Stay,
        }
    }
}
