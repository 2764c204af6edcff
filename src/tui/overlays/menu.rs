//! A list to choose from, with more about the selected item below it.

use crossterm::event::Event;
use ratatui::{
    buffer::Buffer,
    layout::{Constraint, Layout, Rect},
    text::{Line, Span},
    widgets::Widget,
};

use super::{Button, Frame, Gesture, Reaction, centred, width_in};
use crate::{
    core::install::fetch::{Fetched, Offer},
    tui::{
        flows::install,
        step::Step,
        text::{self, Doc, Motion, Viewport, scroll_bar, span},
        theme,
    },
};

#[derive(Clone, Default)]
pub struct Item {
    line: Line<'static>,
    /// In lower case, for the filter.
    words: String,
    /// Chooses it at once.
    key: Option<&'static str>,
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
    pub fn keyed(key: &'static str, label: &str, remark: &str, step: Step) -> Self {
        Self {
            key: Some(key),
            ..Self::new([
                span(&format!("{key}  "), theme::KEY),
                span(label, theme::PLAIN),
                span(&format!("  {remark}"), theme::QUIET),
            ])
            .step(step)
        }
    }

    pub fn step(self, step: impl Into<Option<Step>>) -> Self {
        Self {
            step: step.into(),
            ..self
        }
    }

    pub fn preview(self, preview: Doc) -> Self {
        Self { preview, ..self }
    }

    pub fn marked(self, is_marked: bool) -> Self {
        Self { is_marked, ..self }
    }

    pub fn button(mut self, key: &'static str, label: &str, step: Step) -> Self {
        self.buttons.push(Button {
            key,
            label: label.into(),
            step,
        });
        self
    }
}

/// What the marked items of a menu stand for, in the items' order.
#[derive(Clone)]
pub enum Batch {
    Capabilities(Vec<String>),
    Offers(Fetched, Vec<Offer>),
}

#[derive(Clone)]
pub struct Menu {
    title: String,
    items: Vec<Item>,
    /// What Enter does.
    verb: &'static str,
    /// `None` where letters are keys and not a filter.
    filter: Option<String>,
    batch: Option<Batch>,
    /// The items that pass the filter.
    shown: Vec<usize>,
    cursor: usize,
    top: usize,
    list: Rect,
    preview: Viewport,
    preview_rows: usize,
    hints: Vec<(Rect, String)>,
}

impl Menu {
    pub fn new(
        title: impl Into<String>,
        verb: &'static str,
        items: impl IntoIterator<Item = Item>,
    ) -> Self {
        let items: Vec<_> = items.into_iter().collect();
        let preview_rows = items
            .iter()
            .map(|item| {
                item.preview.blocks.len() * 3 / 2 + usize::from(!item.preview.blocks.is_empty()) * 2
            })
            .max()
            .unwrap_or(0);
        let (shown, list, preview) = (
            (0..items.len()).collect(),
            Rect::default(),
            Viewport::default(),
        );
        Self {
            title: title.into(),
            items,
            verb,
            filter: None,
            batch: None,
            shown,
            cursor: 0,
            top: 0,
            list,
            preview,
            preview_rows,
            hints: Vec::new(),
        }
    }

    pub fn searchable(self) -> Self {
        Self {
            filter: Some(String::new()),
            ..self
        }
    }

    pub fn marking(self, batch: Batch) -> Self {
        Self {
            batch: Some(batch),
            ..self
        }
    }

    pub fn at(self, cursor: usize) -> Self {
        Self { cursor, ..self }
    }

    fn go(&mut self, motion: Motion) {
        (self.cursor, self.preview) = (
            motion.applied(self.cursor, self.shown.len(), self.list.height),
            Viewport::default(),
        );
    }

    fn toggle(&mut self) {
        self.shown
            .get(self.cursor)
            .into_iter()
            .for_each(|index| self.items[*index].is_marked ^= true);
    }

    fn choose(&mut self) -> Reaction {
        let Some(selected) = self.shown.get(self.cursor).copied() else {
            return Reaction::Stay;
        };
        let marked = |index: &usize| self.items[*index].is_marked;
        let marked: Vec<_> = (0..self.items.len()).filter(marked).collect();
        match &self.batch {
            None => self.items[selected]
                .step
                .clone()
                .map_or(Reaction::Stay, |step| Reaction::Close(Some(step))),
            Some(Batch::Capabilities(names)) => Reaction::Close(Some(Step::SetCapabilities(
                marked
                    .into_iter()
                    .map(|index| names[index].clone())
                    .collect(),
            ))),
            Some(Batch::Offers(fetched, offers)) => {
                let chosen = if marked.is_empty() {
                    vec![selected]
                } else {
                    marked
                };
                Reaction::Close(Some(Step::work(install::Job::Read(
                    fetched.clone(),
                    chosen
                        .into_iter()
                        .map(|index| offers[index].clone())
                        .collect(),
                ))))
            }
        }
    }

    pub(super) fn react(&mut self, input: &Event) -> Reaction {
        let has_letters = self.filter.is_none();
        let own_buttons = self
            .shown
            .get(self.cursor)
            .map_or(&[][..], |index| &self.items[*index].buttons);
        match Gesture::of(input, &self.hints) {
            Gesture::Key(key)
                if let Some(button) = own_buttons.iter().find(|button| button.key == key) =>
            {
                return Reaction::Close(Some(button.step.clone()));
            }
            Gesture::Key(key)
                if let Some(item) = self.items.iter().find(|item| item.key == Some(&key)) =>
            {
                return Reaction::Close(item.step.clone());
            }
            Gesture::Key(key) if key == "esc" || key == "q" && has_letters => {
                return Reaction::Close(None);
            }
            Gesture::Key(key) if key == "enter" => return self.choose(),
            Gesture::Key(key) if key == "space" && self.batch.is_some() => self.toggle(),
            Gesture::Key(key) if key == "ctrl-a" && self.batch.is_some() => {
                let all = self.shown.iter().all(|index| self.items[*index].is_marked);
                self.shown
                    .iter()
                    .for_each(|index| self.items[*index].is_marked = !all);
            }
            Gesture::Key(key) if key == "tab" || key == "shift-tab" => self
                .preview
                .go(Motion::Pages(if key == "tab" { 1 } else { -1 })),
            Gesture::Key(key) if let Some(motion) = Motion::of_key(&key, has_letters) => {
                self.go(motion)
            }
            Gesture::Scroll(motion)
                if input
                    .as_mouse_event()
                    .is_some_and(|mouse| mouse.row >= self.list.bottom()) =>
            {
                self.preview.go(motion)
            }
            Gesture::Scroll(motion) => self.go(motion),
            Gesture::Click(at)
                if self.list.contains(at)
                    && self.top + usize::from(at.y - self.list.y) < self.shown.len() =>
            {
                let clicked = self.top + usize::from(at.y - self.list.y);
                let was_selected = std::mem::replace(&mut self.cursor, clicked) == clicked;
                if self.batch.is_some() {
                    self.toggle();
                } else if was_selected || self.preview_rows == 0 {
                    return self.choose();
                }
            }
            _ => {
                if let Some(filter) = self.filter.as_mut().and_then(|filter| {
                    text::type_into(filter, input).then(|| filter.to_lowercase())
                }) {
                    self.shown = (0..self.items.len())
                        .filter(|index| {
                            filter
                                .split(' ')
                                .all(|word| self.items[*index].words.contains(word))
                        })
                        .collect();
                    self.go(Motion::Top);
                }
            }
        }
        Reaction::Stay
    }

    pub(super) fn draw(&mut self, body: Rect, buffer: &mut Buffer) {
        let selected = self.shown.get(self.cursor).map(|index| &self.items[*index]);
        let mut hints = Vec::from_iter(
            (self.batch.is_some() || selected.is_some_and(|item| item.step.is_some()))
                .then_some(("enter", self.verb)),
        );
        hints.extend(
            [("space", "mark"), ("ctrl-a", "all")]
                .into_iter()
                .filter(|_| self.batch.is_some()),
        );
        hints.extend(
            selected
                .iter()
                .flat_map(|item| &item.buttons)
                .map(|button| (button.key, button.label.as_str())),
        );
        hints.extend((self.preview_rows > 12).then_some(("tab", "scroll below")));
        hints.push(("esc", "close"));
        let frame = Frame {
            title: &self.title,
            hints,
        };
        let widest = self
            .items
            .iter()
            .take(200)
            .map(|item| item.line.width() + 8)
            .max()
            .unwrap_or(0)
            .max(self.title.len() + 6);
        let width = width_in(
            body,
            if self.preview_rows > 0 {
                124
            } else {
                widest.clamp(44, 124) as u16
            },
        );
        let area = centred(
            body,
            width,
            self.items.len()
                + self.preview_rows
                + usize::from(self.filter.is_some())
                + frame.height(width),
        );
        let (inner, drawn) = frame.draw(area, buffer);
        let below = self.preview_rows.min(
            usize::from(inner.height)
                .saturating_sub(self.items.len() + 1)
                .max(usize::from(inner.height) / 2),
        ) as u16;
        let [query, list, preview] = Layout::vertical([
            Constraint::Length(self.filter.is_some().into()),
            Constraint::Fill(1),
            Constraint::Length(below),
        ])
        .areas(inner);
        if let Some(filter) = &self.filter {
            let mut line = text::query_line("/ ", filter, query.width, true);
            line.push_span(span(
                if filter.is_empty() {
                    "type to filter"
                } else {
                    ""
                },
                theme::BORDER,
            ));
            line.render(query, buffer);
        }
        let (height, edge) = (usize::from(list.height), area.right().saturating_sub(1));
        self.top = self
            .top
            .min(self.cursor)
            .max((self.cursor + 1).saturating_sub(height));
        for (row, (position, index)) in list
            .rows()
            .zip(self.shown.iter().enumerate().skip(self.top))
        {
            let item = &self.items[*index];
            let mark = self
                .batch
                .as_ref()
                .map(|_| span(if item.is_marked { "[x] " } else { "[ ] " }, theme::KEY));
            let line: Line = mark.into_iter().chain(item.line.iter().cloned()).collect();
            (&line).render(row, buffer);
            if line.width() > usize::from(row.width) {
                Line::from("…").right_aligned().render(row, buffer);
            }
            if position == self.cursor {
                buffer.set_style(row, theme::SELECTED);
            }
        }
        if self.shown.len() > height {
            scroll_bar(
                self.top,
                self.shown.len() - height,
                self.shown.len(),
                Rect {
                    x: edge,
                    width: 1,
                    ..list
                },
                buffer,
            );
        }
        if let Some(item) = selected.filter(|_| preview.height > 1) {
            span(&"─".repeat(preview.width.into()), theme::BORDER).render(preview, buffer);
            self.preview.draw(
                &item.preview,
                None,
                Rect {
                    y: preview.y + 1,
                    height: preview.height - 1,
                    ..preview
                },
                edge,
                buffer,
            );
        }
        (self.list, self.hints) = (list, drawn);
    }
}
