//! A text to read, with a key for each answer.

use crossterm::event::Event;
use ratatui::{buffer::Buffer, layout::Rect};

use super::{Button, Frame, Gesture, Reaction, centred, width_in};
use crate::tui::{
    step::Step,
    text::{Doc, Motion, Viewport},
};

#[derive(Clone)]
pub struct Sheet {
    title: String,
    doc: Doc,
    buttons: Vec<Button>,
    /// Work that would be lost with the sheet.
    pub(super) held: Option<String>,
    viewport: Viewport,
    hints: Vec<(Rect, String)>,
}

impl Sheet {
    pub fn new(title: impl Into<String>, doc: Doc) -> Self {
        Self {
            title: title.into(),
            doc,
            buttons: Vec::new(),
            held: None,
            viewport: Viewport::default(),
            hints: Vec::new(),
        }
    }

    pub fn holding(self, work: String) -> Self {
        Self {
            held: Some(work).filter(|work| !work.is_empty()),
            ..self
        }
    }

    pub fn button(mut self, key: &'static str, label: impl Into<String>, step: Step) -> Self {
        self.buttons.push(Button {
            key,
            label: label.into(),
            step,
        });
        self
    }

    pub fn button_if(
        self,
        applies: bool,
        key: &'static str,
        label: impl Into<String>,
        step: impl FnOnce() -> Step,
    ) -> Self {
        if applies {
            self.button(key, label, step())
        } else {
            self
        }
    }

    pub(super) fn react(&mut self, input: &Event) -> Reaction {
        let step_of = |key: &str| {
            self.buttons
                .iter()
                .find(|button| button.key == key)
                .map(|button| button.step.clone())
        };
        match Gesture::of(input, &self.hints) {
            Gesture::Key(key) if let Some(step) = step_of(&key) => {
                return Reaction::Close(Some(step));
            }
            Gesture::Key(key)
                if matches!(key.as_str(), "esc" | "q" | "n")
                    || key == "enter" && self.buttons.is_empty() =>
            {
                return match step_of("esc") {
                    None if self.held.is_some() => Reaction::Keep(super::question_about_draft()),
                    step => Reaction::Close(step),
                };
            }
            Gesture::Key(key) if key == "space" => self.viewport.go(Motion::Pages(1)),
            Gesture::Key(key) => Motion::of_key(&key, true)
                .into_iter()
                .for_each(|motion| self.viewport.go(motion)),
            Gesture::Scroll(motion) => self.viewport.go(motion),
            Gesture::Click(_) | Gesture::Other => {}
        }
        Reaction::Stay
    }

    pub(super) fn draw(&mut self, body: Rect, buffer: &mut Buffer) {
        let mut hints: Vec<_> = self
            .buttons
            .iter()
            .map(|button| (button.key, button.label.as_str()))
            .collect();
        if hints.iter().all(|(key, _)| *key != "esc") {
            hints.push(("esc", if hints.is_empty() { "close" } else { "cancel" }));
        }
        let frame = Frame {
            title: &self.title,
            hints,
        };
        let width = width_in(body, if self.doc.blocks.len() > 3 { 112 } else { 84 });
        let rows = self
            .doc
            .rows(width.saturating_sub(4))
            .take(body.height.into())
            .count();
        let area = centred(body, width, rows + frame.height(width));
        let inner;
        (inner, self.hints) = frame.draw(area, buffer);
        self.viewport.draw(
            &self.doc,
            None,
            inner,
            area.right().saturating_sub(1),
            buffer,
        );
    }
}
