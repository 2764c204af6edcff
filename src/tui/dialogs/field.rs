//! One field of a form.

use std::path::PathBuf;

use crossterm::event::Event;
use ratatui::{
    buffer::Buffer,
    layout::{Position, Rect},
    style::{Modifier, Style},
    text::{Line, Text},
    widgets::Widget,
};
use tui_textarea::{CursorMove, TextArea, WrapMode};

use super::frame::Gesture;
use crate::{
    core::sys::{
        env::Env,
        error::{Error, Result},
        text,
    },
    tui::{
        text::{Motion, span},
        theme,
    },
};

/// How many edits can be undone.
const UNDO_STEPS: usize = 10_000;
/// How many rows a field for many lines has at least.
const PAGE_ROWS: usize = 12;
/// Only this many lines are measured for a field's height.
const LINES_MEASURED: usize = 60;

#[derive(Clone, PartialEq)]
enum Kind {
    /// A name, a path or a number. It is quick to retype, so it does not count as a draft.
    Line,
    /// Short free text. Enter submits it, and discarding it needs confirmation.
    Sentence,
    /// Multi-line free text. Enter starts a new line.
    Page,
    /// The options, and the index of the selected one.
    Choice(Vec<&'static str>, usize),
}

#[derive(Clone)]
pub struct Field {
    /// Shown only in a form with several fields.
    pub(super) label: &'static str,
    kind: Kind,
    editor: TextArea<'static>,
    /// The text that counts as unchanged.
    initial: String,
    /// Where it was last drawn.
    pub(super) area: Rect,
}

impl Field {
    fn new(label: &'static str, kind: Kind, text: &str) -> Self {
        Self {
            label,
            kind,
            editor: editor_with(text),
            initial: text.to_owned(),
            area: Rect::default(),
        }
    }

    /// A field for a name, a path or a number.
    pub fn line(label: &'static str, text: &str) -> Self {
        Self::new(label, Kind::Line, text)
    }

    /// A line whose usual value is replaced as soon as the user types.
    pub fn preset(label: &'static str, text: &str) -> Self {
        let mut field = Self::line(label, text);
        field.editor.select_all();
        field
    }

    /// A field for a sentence or two of the user's own.
    pub fn sentence(label: &'static str, text: &str) -> Self {
        Self::new(label, Kind::Sentence, text)
    }

    /// A field for many lines, with the cursor on the first blank line after the text.
    pub fn page(label: &'static str, text: &str) -> Self {
        let mut field = Self::new(label, Kind::Page, text);
        let lines = field.editor.lines();
        let blank_at_end = lines
            .iter()
            .rev()
            .take_while(|line| line.trim().is_empty())
            .count();
        for _ in 1..blank_at_end.min(lines.len() - 1) {
            field.editor.move_cursor(CursorMove::Up);
        }
        field
    }

    /// A field for choosing among some words, with the first chosen.
    pub fn choice(label: &'static str, options: &[&'static str]) -> Self {
        Self::new(label, Kind::Choice(options.to_vec(), 0), "")
    }

    /// Replaces the text but not `initial`, so that the new text counts as a change.
    pub fn changed_to(self, text: &str) -> Self {
        Self {
            editor: editor_with(text),
            ..self
        }
    }

    pub fn text(&self) -> String {
        self.editor.lines().join("\n")
    }

    /// The trimmed text, or `None` if it is blank.
    pub fn optional_text(&self) -> Option<String> {
        let text = self.text().trim().to_owned();
        if text.is_empty() { None } else { Some(text) }
    }

    /// The text as a path, from the project or from `~`.
    pub fn path(&self, env: &Env) -> Result<PathBuf> {
        match self.optional_text() {
            Some(path) => Ok(env.expand(path)),
            None => Err(Error::failed("no path is given").hint("Type one.")),
        }
    }

    pub fn number(&self) -> Result<f64> {
        self.text().trim().parse().map_err(|_| {
            Error::failed(format!("\"{}\" needs a number", self.label))
                .hint("Type one such as 0.74.")
        })
    }

    /// The text as a whole number from 1 to `most`.
    pub fn count(&self, most: usize) -> Result<usize> {
        match self.text().trim().parse() {
            Ok(count) if (1..=most).contains(&count) => Ok(count),
            _ => Err(Error::failed(format!(
                "\"{}\" needs a whole number from 1 to {most}",
                self.label
            ))),
        }
    }

    /// The position of the chosen word.
    pub fn chosen(&self) -> usize {
        match self.kind {
            Kind::Choice(_, chosen) => chosen,
            Kind::Line | Kind::Sentence | Kind::Page => 0,
        }
    }

    /// The text of a free-text field, if it differs from the initial text.
    pub(super) fn draft(&self) -> Option<String> {
        let text = self.text();
        let is_draft =
            matches!(self.kind, Kind::Sentence | Kind::Page) && text.trim() != self.initial.trim();
        if is_draft { Some(text) } else { None }
    }

    /// Whether Enter starts a new line in it.
    pub(super) fn takes_enter(&self) -> bool {
        self.kind == Kind::Page
    }

    pub(super) fn react(&mut self, gesture: Gesture, input: &Event) {
        if let Kind::Choice(options, chosen) = &mut self.kind {
            match gesture {
                Gesture::Key(key) if key == "left" => {
                    *chosen = (*chosen + options.len() - 1) % options.len()
                }
                Gesture::Key(key) if key == "right" || key == "space" => {
                    *chosen = (*chosen + 1) % options.len()
                }
                Gesture::Click(position) if self.area.contains(position) => {
                    *chosen = (*chosen + 1) % options.len()
                }
                _ => {}
            }
            return;
        }
        match (gesture, input) {
            (Gesture::Key(key), _) if key == "ctrl-u" && self.kind == Kind::Line => {
                self.editor = editor_with("")
            }
            (Gesture::Key(key), _)
                if !self.takes_enter()
                    && matches!(key.as_str(), "tab" | "ctrl-m" | "ctrl-j" | "alt-enter") => {}
            (Gesture::Scroll(Motion::By(rows)), _) => self.editor.scroll((rows as i16, 0)),
            (Gesture::Click(position), _) => self.click(position),
            (_, Event::Paste(pasted)) => self.paste(pasted),
            (_, Event::Key(key)) => {
                self.editor.input(*key);
            }
            _ => {}
        }
    }

    fn click(&mut self, position: Position) {
        if !self.area.contains(position) {
            return;
        }
        let (rows_scrolled, _) = self.editor.scroll_offset();
        let row = usize::from(position.y - self.area.y + rows_scrolled);
        let in_text = self
            .editor
            .screen_to_data(row, usize::from(position.x - self.area.x));
        self.editor
            .move_cursor(CursorMove::Jump(in_text.0 as _, in_text.1 as _));
    }

    fn paste(&mut self, pasted: &str) {
        let pasted = text::with_lf(pasted);
        if self.kind == Kind::Line {
            self.editor
                .insert_str(pasted.trim_end_matches('\n').replace('\n', " "));
        } else {
            self.editor.insert_str(pasted);
        }
    }

    /// How many rows it would like at a width.
    pub(super) fn wanted_rows(&self, width: u16) -> usize {
        if let Kind::Choice(options, chosen) = &self.kind {
            return option_rows(options, *chosen, width).len();
        }

        let room = usize::from(width.saturating_sub(1).max(1));
        let typed: usize = self
            .editor
            .lines()
            .iter()
            .take(LINES_MEASURED)
            .map(|line| line.len() / room + 1)
            .sum();
        if self.kind == Kind::Page {
            typed.max(PAGE_ROWS)
        } else {
            typed
        }
    }

    pub(super) fn draw(&mut self, area: Rect, is_focused: bool, buffer: &mut Buffer) {
        self.area = area;
        if let Kind::Choice(options, chosen) = &self.kind {
            let mut rows = option_rows(options, *chosen, area.width);
            if is_focused && let Some(last) = rows.last_mut() {
                last.push_span(span("←→ to change", theme::BORDER));
            }
            Text::from(rows).render(area, buffer);
            return;
        }
        if area.width <= 1 || area.height == 0 {
            return;
        }
        let cursor = if is_focused {
            Style::new().add_modifier(Modifier::REVERSED)
        } else {
            Style::new()
        };
        self.editor.set_cursor_style(cursor);
        self.editor.render(area, buffer);

        // The text area draws its text unescaped, and a pasted text may hold control characters.
        for position in area.positions() {
            if buffer[position].symbol().contains(text::is_invisible) {
                buffer[position].set_symbol("\u{fffd}");
            }
        }
    }
}

fn editor_with(text: &str) -> TextArea<'static> {
    let mut editor = TextArea::new(text.split('\n').map(str::to_owned).collect());
    editor.set_wrap_mode(WrapMode::WordOrGlyph);
    editor.set_cursor_line_style(Style::new());
    editor.set_max_histories(UNDO_STEPS);
    editor.move_cursor(CursorMove::Bottom);
    editor.move_cursor(CursorMove::End);
    editor
}

/// The options side by side, in as many rows as the width demands.
fn option_rows(options: &[&str], chosen: usize, width: u16) -> Vec<Line<'static>> {
    let mut rows: Vec<Line> = Vec::new();
    for (position, option) in options.iter().enumerate() {
        let label = if position == chosen {
            span(&format!("● {option}   "), theme::PLAIN)
        } else {
            span(&format!("○ {option}   "), theme::QUIET)
        };
        match rows.last_mut() {
            Some(row) if row.width() + label.width() <= usize::from(width) => row.push_span(label),
            _ => rows.push(label.into()),
        }
    }
    rows
}
