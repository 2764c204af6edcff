//! The four kinds of dialog. What one says and does is data, which `flows` makes.

mod field;
mod finder;
mod form;
mod frame;
mod menu;
mod sheet;

use std::sync::Arc;

use crossterm::event::Event;
use ratatui::{
    buffer::Buffer,
    layout::{Constraint, Rect},
};

pub use self::{
    field::Field,
    finder::Finder,
    form::{Form, FormContent, FormPosition, FormText, Pressed},
    frame::Hint,
    menu::{Batch, Item, Menu},
    sheet::Sheet,
};
use super::{app::App, jobs::Job, step::Step, text::Doc, theme};
use crate::core::sys::env::Env;

/// A terminal wider than this keeps a margin beside a dialog.
const WIDTH_FOR_MARGIN: u16 = 90;

/// A box on top of the screen, which gets all input while it is open.
#[derive(Clone)]
pub enum Dialog {
    Sheet(Box<Sheet>),
    Menu(Box<Menu>),
    Form(Box<Form>),
    Finder(Box<Finder>),
}

impl From<Sheet> for Dialog {
    fn from(sheet: Sheet) -> Self {
        Self::Sheet(Box::new(sheet))
    }
}

impl From<Menu> for Dialog {
    fn from(menu: Menu) -> Self {
        Self::Menu(Box::new(menu))
    }
}

impl From<Form> for Dialog {
    fn from(form: Form) -> Self {
        Self::Form(Box::new(form))
    }
}

impl From<Finder> for Dialog {
    fn from(finder: Finder) -> Self {
        Self::Finder(Box::new(finder))
    }
}

pub enum Reaction {
    Stay,
    /// Take this step, and stay open.
    StayAnd(Step),
    /// Search again, since the question has changed.
    Search,
    /// Start a form's job. The form is kept until the job has succeeded.
    Submit(Arc<dyn Job>),
    /// Close, and take this step if there is one.
    Close(Option<Step>),
}

/// A key of a dialog, and the step that it takes.
#[derive(Clone)]
struct Button {
    key: &'static str,
    label: String,
    step: Step,
}

pub struct DialogArea<'a> {
    pub app: &'a App,
    /// All of the terminal between the header and the footer.
    pub body: Rect,
    /// The part of that beside the screen's list, if it shows one.
    pub beside_list: Option<Rect>,
    /// The selected row of that list, if it can be edited where it is.
    pub selected_row: Option<Rect>,
}

impl DialogArea<'_> {
    /// The width of a dialog that would like to be this wide.
    fn width(&self, wanted: u16) -> u16 {
        let margin = if self.body.width > WIDTH_FOR_MARGIN {
            8
        } else {
            0
        };
        wanted.min(self.body.width - margin)
    }

    fn centred(&self, width: u16, height: usize) -> Rect {
        let height = height.min(usize::from(self.body.height)) as u16;
        self.body
            .centered(Constraint::Length(width), Constraint::Length(height))
    }
}

impl Dialog {
    pub fn react(&mut self, input: &Event, env: &Env) -> Reaction {
        match self {
            Self::Sheet(sheet) => sheet.react(input),
            Self::Menu(menu) => menu.react(input),
            Self::Form(form) => form.react(input, env),
            Self::Finder(finder) => finder.react(input),
        }
    }

    pub fn draw(&mut self, dialog_area: &DialogArea, buffer: &mut Buffer) {
        match self {
            Self::Sheet(sheet) => sheet.draw(dialog_area, buffer),
            Self::Menu(menu) => menu.draw(dialog_area, buffer),
            Self::Form(form) => form.draw(dialog_area, buffer),
            Self::Finder(finder) => finder.draw(dialog_area, buffer),
        }
    }

    /// The work that would be lost with the dialog, if there is any.
    pub fn draft(&self) -> Option<String> {
        match self {
            Self::Form(form) => form.draft(),
            Self::Sheet(sheet) => sheet.draft.clone(),
            Self::Menu(menu) => menu.draft.clone(),
            Self::Finder(_) => None,
        }
    }

    pub fn as_finder(&mut self) -> Option<&mut Finder> {
        match self {
            Self::Finder(finder) => Some(finder),
            Self::Sheet(_) | Self::Menu(_) | Self::Form(_) => None,
        }
    }
}

/// Asks before a dialog with a draft is closed.
fn ask_about_draft() -> Reaction {
    let mut question = Doc::default();
    question.text("What you wrote has not been saved.", theme::PLAIN);
    Reaction::StayAnd(Step::open(Sheet::new("Drop the draft?", question).button(
        "y",
        "drop it",
        Step::DropDraft,
    )))
}
