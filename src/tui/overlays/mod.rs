//! The four kinds of dialog. What one says and does is data, which `flows` makes.

mod finder;
mod form;
mod menu;
mod purpose;
mod sheet;

use crossterm::event::{Event, MouseButton, MouseEventKind};
pub use finder::Finder;
pub use form::Form;
pub use menu::{Batch, Item, Menu};
pub use purpose::Purpose;
use ratatui::{
    buffer::Buffer,
    layout::{Constraint, Margin, Position, Rect},
    widgets::{Block, BorderType, Clear, Widget},
};
pub use sheet::Sheet;

use super::{
    flows::Job,
    keymap,
    step::Step,
    text::{Motion, span},
    theme, view,
    workers::Results,
};
use crate::core::sys::{env::Env, error::Error, text};

#[derive(Clone)]
pub enum Overlay {
    Sheet(Box<Sheet>),
    Menu(Box<Menu>),
    Form(Box<Form>),
    Finder(Box<Finder>),
}

macro_rules! overlay_from {
    ($($kind:ident),*) => {
        $(impl From<$kind> for Overlay {
            fn from(overlay: $kind) -> Self {
                Self::$kind(Box::new(overlay))
            }
        })*
    };
}
overlay_from!(Sheet, Menu, Form, Finder);

pub enum Reaction {
    Stay,
    /// The search's question has changed.
    Seek,
    /// Take this step, and stay open.
    Keep(Step),
    /// Start this job, and close once it has worked.
    Submit(Box<Job>),
    Close(Option<Step>),
}

/// An input, as the dialogs need to know it.
enum Gesture {
    Key(String),
    Scroll(Motion),
    Click(Position),
    Other,
}

impl Gesture {
    /// A click on a hint is its key.
    fn of(input: &Event, hints: &[(Rect, String)]) -> Self {
        match input {
            Event::Key(key) if keymap::name_of(*key) == "ctrl-c" => Self::Key("esc".into()),
            Event::Key(key) => Self::Key(keymap::name_of(*key)),
            Event::Mouse(mouse) => match (mouse.kind, Position::new(mouse.column, mouse.row)) {
                (MouseEventKind::ScrollDown, _) => Self::Scroll(Motion::By(3)),
                (MouseEventKind::ScrollUp, _) => Self::Scroll(Motion::By(-3)),
                (MouseEventKind::Down(MouseButton::Left), at) => hints
                    .iter()
                    .find(|(area, _)| area.contains(at))
                    .map_or(Self::Click(at), |(_, key)| Self::Key(key.clone())),
                _ => Self::Other,
            },
            _ => Self::Other,
        }
    }
}

#[derive(Clone)]
pub struct Button {
    pub key: &'static str,
    pub label: String,
    pub step: Step,
}

impl Overlay {
    pub fn react(&mut self, input: &Event, env: &Env) -> Reaction {
        match self {
            Self::Sheet(sheet) => sheet.react(input),
            Self::Menu(menu) => menu.react(input),
            Self::Form(form) => form.react(input, env),
            Self::Finder(finder) => finder.react(input),
        }
    }

    /// `beside_skills` is where the panes on the right are, if they show.
    pub fn draw(
        &mut self,
        env: &Env,
        is_busy: bool,
        body: Rect,
        beside_skills: Option<Rect>,
        buffer: &mut Buffer,
    ) {
        match self {
            Self::Sheet(sheet) => sheet.draw(body, buffer),
            Self::Menu(menu) => menu.draw(body, buffer),
            Self::Form(form) => form.draw(env, is_busy, body, beside_skills, buffer),
            Self::Finder(finder) => finder.draw(env, body, buffer),
        }
    }

    pub fn draft(&self) -> Option<String> {
        match self {
            Self::Form(form) => form.draft(),
            Self::Sheet(sheet) => sheet.held.clone(),
            Self::Menu(_) | Self::Finder(_) => None,
        }
    }

    pub fn fail(&mut self, error: &Error) {
        if let Self::Form(form) = self {
            form.error = Some(error.clone());
        }
    }

    pub fn conflict(&mut self, draft: &str, base: &str) {
        if let Self::Form(form) = self {
            form.conflict(draft, base);
        }
    }

    pub fn show(&mut self, results: &Results) {
        if let Self::Finder(finder) = self {
            finder.show(results);
        }
    }
}

fn question_about_draft() -> Step {
    let mut question = super::text::Doc::default();
    question.text("What you wrote has not been saved.", theme::PLAIN);
    Step::open(Sheet::new("Drop the draft?", question).button("y", "drop it", Step::DropDraft))
}

/// The width of a dialog that would like to be this wide.
fn width_in(body: Rect, wanted: u16) -> u16 {
    wanted.min(
        body.width
            .saturating_sub(if body.width > 90 { 8 } else { 0 }),
    )
}

fn centred(body: Rect, width: u16, height: usize) -> Rect {
    body.centered(
        Constraint::Length(width),
        Constraint::Length(height.min(usize::from(body.height)) as u16),
    )
}

/// A dialog's border with its title and keys.
struct Frame<'a> {
    title: &'a str,
    hints: Vec<(&'a str, &'a str)>,
}

impl Frame<'_> {
    /// The hints, each with its row from the top and its column. They wrap where the dialog is narrow.
    fn placed_hints(&self, width: u16) -> Vec<(u16, u16, ratatui::text::Line<'static>)> {
        let (mut row, mut column) = (0, 0);
        let place = |(key, label): &(&str, &str)| {
            let line = view::hint(key, label);
            if column > 0 && column + line.width() as u16 > width.saturating_sub(2) {
                (row, column) = (row + 1, 0);
            }
            column += line.width() as u16;
            (row, column - line.width() as u16, line)
        };
        self.hints.iter().map(place).collect()
    }

    /// The rows that it takes itself.
    fn height(&self, width: u16) -> usize {
        2 + self
            .placed_hints(width)
            .last()
            .map_or(0, |(row, ..)| usize::from(*row))
    }

    /// Gives the area inside, and where each key's hint is.
    fn draw(&self, area: Rect, buffer: &mut Buffer) -> (Rect, Vec<(Rect, String)>) {
        Clear.render(area, buffer);
        let title = span(
            &format!(
                " {} ",
                text::fit(self.title, usize::from(area.width.saturating_sub(4)))
            ),
            theme::TITLE,
        );
        Block::bordered()
            .border_type(BorderType::Rounded)
            .border_style(theme::ACCENT)
            .title(title)
            .render(area, buffer);
        let extra = self.height(area.width) as u16 - 2;
        let drawn = self
            .placed_hints(area.width)
            .into_iter()
            .zip(&self.hints)
            .map(|((row, column, line), (key, _))| {
                let own = Rect::new(
                    area.x + 1 + column,
                    area.bottom().saturating_sub(1 + extra - row),
                    line.width() as u16,
                    1,
                )
                .intersection(area);
                line.render(own, buffer);
                (own, (*key).to_owned())
            });
        let inner = area.inner(Margin::new(2, 1));
        (
            Rect {
                height: inner.height.saturating_sub(extra),
                ..inner
            },
            drawn.collect(),
        )
    }
}
