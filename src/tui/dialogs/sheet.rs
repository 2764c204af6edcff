//! A text to read, with a key for each answer.

use crossterm::event::Event;
use ratatui::buffer::Buffer;

use super::{
    Button, DialogArea, Reaction, ask_about_draft, frame,
    frame::{DrawnHints, Frame, Gesture, Hint},
};
use crate::tui::{
    step::Step,
    text::{Doc, Motion, Viewport},
};

/// The widths of a sheet with up to three lines, and of a longer one.
const NARROW: u16 = 84;
const WIDE: u16 = 112;

#[derive(Clone)]
pub struct Sheet {
    title: String,
    doc: Doc,
    buttons: Vec<Button>,
    /// Work that would be lost with the sheet.
    pub(super) draft: Option<String>,
    /// The key whose step leaves the sheet open.
    aside: Option<&'static str>,
    /// The line that is picked out.
    line: Option<usize>,
    viewport: Viewport,
    hints: DrawnHints,
}

impl Sheet {
    pub fn new(title: impl Into<String>, doc: Doc) -> Self {
        Self {
            title: title.into(),
            doc,
            buttons: Vec::new(),
            draft: None,
            aside: None,
            line: None,
            viewport: Viewport::default(),
            hints: DrawnHints::default(),
        }
    }

    /// Records unsaved text that only this sheet's buttons hold, so that closing the sheet asks first.
    pub fn holding(mut self, work: String) -> Self {
        if !work.is_empty() {
            self.draft = Some(work);
        }
        self
    }

    /// Adds a key that closes the sheet and takes a step. The step for "esc" runs however the sheet is dismissed.
    pub fn button(mut self, key: &'static str, label: impl Into<String>, step: Step) -> Self {
        self.buttons.push(Button {
            key,
            label: label.into(),
            step,
        });
        self
    }

    /// Adds a key that opens something on top of the sheet.
    pub fn aside(mut self, key: &'static str, label: &str, step: Step) -> Self {
        self.aside = Some(key);
        self.button(key, label, step)
    }

    /// Starts at a line of a numbered text.
    pub fn at(mut self, line: Option<usize>) -> Self {
        self.line = line;
        self.viewport.reveal();
        self
    }

    fn step_for(&self, key: &str) -> Option<Step> {
        let button = self.buttons.iter().find(|button| button.key == key)?;
        Some(button.step.clone())
    }

    pub(super) fn react(&mut self, input: &Event) -> Reaction {
        match self.hints.gesture(input) {
            Gesture::Key(key) => return self.press(&key),
            Gesture::Scroll(motion) => self.viewport.go(motion),
            Gesture::Click(_) | Gesture::Other => {}
        }
        Reaction::Stay
    }

    fn press(&mut self, key: &str) -> Reaction {
        if let Some(step) = self.step_for(key) {
            return if self.aside == Some(key) {
                Reaction::StayAnd(step)
            } else {
                Reaction::Close(Some(step))
            };
        }
        match key {
            "esc" | "q" | "n" => return self.leave(),
            "enter" if self.buttons.is_empty() => return self.leave(),
            "space" => self.viewport.go(Motion::Pages(1)),
            _ => {
                if let Some(motion) = Motion::of_key(key) {
                    self.viewport.go(motion);
                }
            }
        }
        Reaction::Stay
    }

    fn leave(&self) -> Reaction {
        match self.step_for("esc") {
            None if self.draft.is_some() => ask_about_draft(),
            step => Reaction::Close(step),
        }
    }

    pub(super) fn draw(&mut self, dialog_area: &DialogArea, buffer: &mut Buffer) {
        let mut hints: Vec<_> = self
            .buttons
            .iter()
            .map(|button| Hint::new(button.key, &button.label))
            .collect();
        if self.buttons.iter().all(|button| button.key == "E") {
            hints.push(Hint::new("esc", "close"));
        } else if self.buttons.iter().all(|button| button.key != "esc") {
            hints.push(Hint::new("esc", "cancel"));
        }
        let frame = Frame {
            title: &self.title,
            hints,
        };

        let width = dialog_area.width(if self.doc.blocks.len() > 3 {
            WIDE
        } else {
            NARROW
        });
        let rows = self
            .doc
            .rows(width.saturating_sub(4))
            .take(dialog_area.body.height.into())
            .count();
        let area = dialog_area.centred(width, rows + frame.height(width));
        let inner = frame.draw(area, &mut self.hints, buffer);
        self.viewport
            .draw(&self.doc, self.line, inner, frame::right_edge(area), buffer);
    }
}
