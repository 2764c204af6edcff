//! A dialog of fields. It is kept until its job has succeeded, so a failure never loses what was typed.

use crossterm::event::Event;
use ratatui::{
    buffer::Buffer,
    layout::{Constraint, Layout, Rect},
    widgets::Widget,
};

use super::{
    DialogArea, Field, Reaction, ask_about_draft, frame,
    frame::{DrawnHints, Frame, Gesture, Hint},
};
use crate::{
    core::sys::{
        env::Env,
        error::{Error, Result},
        remedy::Remedy,
    },
    tui::{
        step::Step,
        text::{Doc, Viewport, span},
        theme,
    },
};

const WIDTH: u16 = 92;
/// A form goes beside the list only where it gets this many columns.
const LEAST_WIDTH_BESIDE_LIST: u16 = 70;
const MAX_NOTE_ROWS: usize = 8;

/// What one form asks for and does. Each flow defines its own, as a struct with a named `Field` for each answer.
pub trait FormContent: CloneContent + Send {
    /// The fields, from top to bottom.
    fn fields(&mut self) -> Vec<&mut Field>;

    /// What the form says around its fields.
    fn text(&self, env: &Env) -> FormText;

    /// What to do with the answers. An error shows in the form.
    fn submit(&self, env: &Env) -> Result<Step>;

    /// Handles a key of this form's own.
    fn press(&mut self, _key: &str) -> Pressed {
        Pressed::OtherKey
    }

    /// Where leaving the form leads, if not simply back to the screen.
    fn way_back(&self) -> Option<Step> {
        None
    }

    /// Unsaved text outside the fields, which only this form and its `way_back` step hold.
    fn held_work(&self) -> Option<String> {
        None
    }

    fn placement(&self) -> FormPosition {
        FormPosition::Centre
    }
}

/// The result of `FormContent::press`.
pub enum Pressed {
    /// The content does not handle this key.
    OtherKey,
    Handled,
    /// The key submits the form.
    Submit,
}

/// Where a form opens, if the screen has such a place.
#[derive(Clone, Copy, PartialEq)]
pub enum FormPosition {
    Centre,
    /// Beside the screen's list, so that what it is about stays in sight.
    BesideList,
    /// On the selected row, which it edits.
    OnSelectedRow,
}

/// Lets a form be cloned without knowing its content's type. Every content that is `Clone` has this.
pub trait CloneContent {
    fn clone_content(&self) -> Box<dyn FormContent>;
}

impl<T: FormContent + Clone + 'static> CloneContent for T {
    fn clone_content(&self) -> Box<dyn FormContent> {
        Box::new(self.clone())
    }
}

impl Clone for Box<dyn FormContent> {
    fn clone(&self) -> Self {
        self.clone_content()
    }
}

/// What a form says around its fields.
pub struct FormText {
    pub title: String,
    /// What shows below the fields.
    pub notes: Doc,
    /// The key that submits, and any keys of the form's own.
    pub hints: Vec<Hint>,
}

impl FormText {
    /// The text of a form with one note, which Enter submits. `verb` is the word for what that does.
    pub fn new(title: impl Into<String>, note: &str, verb: &str) -> Self {
        let mut notes = Doc::default();
        notes.text(note, theme::QUIET);
        Self {
            title: title.into(),
            notes,
            hints: vec![Hint::new("enter", verb)],
        }
    }
}

#[derive(Clone)]
pub struct Form {
    content: Box<dyn FormContent>,
    /// The position of the field that gets the keys.
    focus: usize,
    /// Why the last submission failed.
    error: Option<Error>,
    hints: DrawnHints,
}

impl Form {
    pub fn new(content: impl FormContent + 'static) -> Self {
        Self {
            content: Box::new(content),
            focus: 0,
            error: None,
            hints: DrawnHints::default(),
        }
    }

    pub fn show_error(&mut self, error: Error) {
        self.error = Some(error);
    }

    /// The unsaved text that would be lost if the browser exited now.
    pub fn draft(&self) -> Option<String> {
        self.typed_draft().or_else(|| self.content.held_work())
    }

    /// The text of the free-text fields that the user has changed, if any.
    fn typed_draft(&self) -> Option<String> {
        let mut content = self.content.clone();
        let drafts: Vec<_> = content
            .fields()
            .iter()
            .filter_map(|field| field.draft())
            .collect();
        if drafts.is_empty() {
            None
        } else {
            Some(drafts.join("\n"))
        }
    }

    pub(super) fn react(&mut self, input: &Event, env: &Env) -> Reaction {
        let gesture = self.hints.gesture(input);
        if let Gesture::Key(key) = &gesture
            && let Some(reaction) = self.press(key, env)
        {
            return reaction;
        }

        let mut fields = self.content.fields();
        if let Gesture::Click(position) = gesture
            && let Some(clicked) = fields
                .iter()
                .position(|field| field.area.contains(position))
        {
            self.focus = clicked;
        }
        fields[self.focus].react(gesture, input);
        Reaction::Stay
    }

    /// Handles a key that belongs to the form. `None` leaves the key to the focused field.
    fn press(&mut self, key: &str, env: &Env) -> Option<Reaction> {
        let fields = self.content.fields();
        let count = fields.len();
        let field_takes_enter = fields[self.focus].takes_enter();
        match key {
            "esc" if self.typed_draft().is_some() => return Some(ask_about_draft()),
            "esc" => return Some(Reaction::Close(self.content.way_back())),
            "ctrl-s" => return Some(self.submit(env)),
            "enter" if !field_takes_enter => return Some(self.submit(env)),
            "tab" | "down" if count > 1 => self.focus = (self.focus + 1) % count,
            "shift-tab" | "up" if count > 1 => self.focus = (self.focus + count - 1) % count,
            _ => match self.content.press(key) {
                Pressed::OtherKey => return None,
                Pressed::Handled => {}
                Pressed::Submit => return Some(self.submit(env)),
            },
        }
        Some(Reaction::Stay)
    }

    fn submit(&mut self, env: &Env) -> Reaction {
        self.error = None;
        match self.content.submit(env) {
            Ok(Step::Work(job)) => Reaction::Submit(job),
            Ok(step) => Reaction::Close(Some(step)),
            Err(error) => {
                self.error = Some(error);
                Reaction::Stay
            }
        }
    }

    pub(super) fn draw(&mut self, dialog_area: &DialogArea, buffer: &mut Buffer) {
        let FormText {
            title,
            mut notes,
            mut hints,
        } = self.content.text(&dialog_area.app.context.env);
        if let Some(error) = &self.error {
            notes.error(error, &dialog_area.app.keymap);
            if error
                .remedies
                .iter()
                .any(|remedy| !matches!(remedy, Remedy::Advice(_)))
            {
                notes.text("Close this form first, with esc.", theme::QUIET);
            }
        }
        if self.content.fields().len() > 1 {
            hints.push(Hint::new("tab", "next field"));
        }
        hints.push(Hint::new("esc", "cancel"));
        let frame = Frame {
            title: &title,
            hints,
        };

        let placement = self.content.placement();
        let place = match placement {
            FormPosition::Centre => None,
            FormPosition::BesideList => dialog_area
                .beside_list
                .filter(|side| side.width >= LEAST_WIDTH_BESIDE_LIST),
            FormPosition::OnSelectedRow => dialog_area.selected_row,
        };
        let width = place.map_or(dialog_area.width(WIDTH), |place| place.width);
        let inner_width = width.saturating_sub(4);
        let field_rows = self.field_rows(inner_width);
        let note_rows = notes.rows(inner_width).take(MAX_NOTE_ROWS).count();
        let height = field_rows.iter().sum::<usize>().max(2) + 1 + note_rows + frame.height(width);
        let area = match (placement, place) {
            (FormPosition::BesideList, Some(side)) => at_bottom_of(side, height),
            (FormPosition::OnSelectedRow, Some(row)) => around(row, height).clamp(dialog_area.body),
            _ => dialog_area.centred(width, height),
        };

        let inner = frame.draw(area, &mut self.hints, buffer);
        let rows = [
            Constraint::Min(1),
            Constraint::Length(1),
            Constraint::Length(note_rows as u16),
        ];
        let [fields_area, rule_area, notes_area] = Layout::vertical(rows).areas(inner);
        self.draw_fields(fields_area, &field_rows, buffer);
        frame::draw_rule(rule_area, buffer);
        Viewport::default().draw(&notes, None, notes_area, frame::right_edge(area), buffer);
    }

    /// The width of the column of labels. A lone field has none, since the title names it.
    fn label_width(&mut self) -> u16 {
        match &self.content.fields()[..] {
            [_] => 0,
            fields => fields
                .iter()
                .map(|field| field.label.len() as u16 + 2)
                .max()
                .unwrap_or(0),
        }
    }

    fn field_rows(&mut self, width: u16) -> Vec<usize> {
        let width = width.saturating_sub(self.label_width());
        self.content
            .fields()
            .iter()
            .map(|field| field.wanted_rows(width))
            .collect()
    }

    fn draw_fields(&mut self, area: Rect, rows: &[usize], buffer: &mut Buffer) {
        let columns =
            Layout::horizontal([Constraint::Length(self.label_width()), Constraint::Fill(1)]);
        // If the fields do not all fit, the first ones are skipped so that the focused one is visible.
        let mut first_shown = 0;
        while first_shown < self.focus
            && rows[first_shown..=self.focus].iter().sum::<usize>() > area.height.into()
        {
            first_shown += 1;
        }

        let mut left = area;
        for (position, field) in self
            .content
            .fields()
            .into_iter()
            .enumerate()
            .skip(first_shown)
        {
            let is_last = position + 1 == rows.len();
            let height = if is_last {
                left.height
            } else {
                rows[position].min(left.height.into()) as u16
            };
            let [label_area, field_area] = columns.areas(Rect { height, ..left });
            left = Rect {
                y: left.y + height,
                height: left.height - height,
                ..left
            };

            let is_focused = position == self.focus;
            span(
                field.label,
                if is_focused { theme::KEY } else { theme::QUIET },
            )
            .render(label_area, buffer);
            field.draw(field_area, is_focused, buffer);
        }
    }
}

/// An area at the bottom of `side`. It is at least as tall as the lower panes, so that it covers them.
fn at_bottom_of(side: Rect, wanted_height: usize) -> Rect {
    let least = usize::from(side.height / 3).clamp(10, 14);
    let height = wanted_height.max(least).min(side.height.into()) as u16;
    Rect {
        y: side.bottom() - height,
        height,
        ..side
    }
}

/// The area of a form whose first field lies on a row.
fn around(row: Rect, height: usize) -> Rect {
    Rect {
        y: row.y.saturating_sub(1),
        height: height as u16,
        ..row
    }
}
