//! Composing a frame: the header, the screen, its dialogs and the footer. Drawing does no I/O.

mod footer;
mod header;

use ratatui::{
    buffer::Buffer,
    layout::{Constraint, Layout, Rect},
    text::Line,
    widgets::Widget,
};

use super::{dialogs::DialogArea, keymap::Action, state::State, step::Step, text::span, theme};

/// A place where a click takes a step.
pub struct Hotspot {
    pub area: Rect,
    pub step: Step,
}

/// A short line of text, which may be clickable.
pub struct Label {
    line: Line<'static>,
    step: Option<Step>,
}

impl Label {
    pub fn new(line: impl Into<Line<'static>>) -> Self {
        Self {
            line: line.into(),
            step: None,
        }
    }

    /// A key, and the word for what it does.
    pub fn hint(key: &str, word: &str) -> Self {
        Self::new(hint(key, word))
    }

    pub fn on_click(self, step: Step) -> Self {
        Self {
            step: Some(step),
            ..self
        }
    }

    /// Makes a click do what an action's key does.
    pub fn acting(self, action: impl Into<Action>) -> Self {
        self.on_click(Step::act(action))
    }

    fn width(&self) -> u16 {
        self.line.width() as u16
    }
}

/// A key, and the word for what it does.
pub fn hint(key: &str, word: &str) -> Line<'static> {
    Line::from_iter([
        span(&format!(" {key} "), theme::KEY),
        span(&format!("{word} "), theme::QUIET),
    ])
}

/// A frame that is being drawn, and what can be clicked in it.
pub struct Canvas<'a> {
    pub buffer: &'a mut Buffer,
    hotspots: Vec<Hotspot>,
}

impl Canvas<'_> {
    /// Draws a label at the left of a row, cut where it has to be, and gives the rest of the row.
    pub fn label(&mut self, row: Rect, label: Label) -> Rect {
        let [area, rest] =
            Layout::horizontal([Constraint::Length(label.width()), Constraint::Fill(1)]).areas(row);
        label.line.render(area, self.buffer);
        if let Some(step) = label.step {
            self.hotspots.push(Hotspot { area, step });
        }
        rest
    }

    /// Draws labels from the left, leaving out those that do not fit whole.
    pub fn labels_that_fit(&mut self, mut row: Rect, labels: impl IntoIterator<Item = Label>) {
        for label in labels {
            if label.width() <= row.width {
                row = self.label(row, label);
            }
        }
    }

    /// Draws a label at the right of a row, and gives the rest of the row.
    fn label_at_right(&mut self, row: Rect, label: Label) -> Rect {
        let [rest, area] =
            Layout::horizontal([Constraint::Fill(1), Constraint::Length(label.width())]).areas(row);
        self.labels_that_fit(area, [label]);
        rest
    }
}

pub fn draw(state: &mut State, buffer: &mut Buffer) {
    let [top, body, bottom] = Layout::vertical([
        Constraint::Length(1),
        Constraint::Fill(1),
        Constraint::Length(1),
    ])
    .areas(buffer.area);
    let mut canvas = Canvas {
        buffer,
        hotspots: Vec::new(),
    };

    header::draw(state, top, &mut canvas);
    let has_keys = state.dialogs.is_empty();
    state
        .screens
        .shown_mut()
        .draw(&state.app, has_keys, body, &mut canvas);
    draw_dialogs(state, body, canvas.buffer);
    footer::draw(state, bottom, &mut canvas);

    state.palette.apply(canvas.buffer);
    state.hotspots = canvas.hotspots;
}

/// Draws the topmost dialog. A question about a draft keeps the draft in sight below it.
fn draw_dialogs(state: &mut State, body: Rect, buffer: &mut Buffer) {
    let dialog_area = DialogArea {
        app: &state.app,
        body,
        beside_list: state.screens.shown().area_beside_list(),
        selected_row: state.screens.shown().selected_row(),
    };
    let Some((top, others)) = state.dialogs.split_last_mut() else {
        return;
    };
    if let Some(below) = others.last_mut()
        && below.draft().is_some()
    {
        below.draw(&dialog_area, buffer);
    }
    top.draw(&dialog_area, buffer);
}
