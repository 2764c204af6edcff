//! Screens: what fills the terminal between the header and the footer. Each owns its state, its keys and its drawing.

pub mod activity;
pub mod budget;
pub mod doctor;
pub mod learnings;
mod list_view;
pub mod skills;
pub mod sources;

use crossterm::event::{Event, MouseEvent};
use ratatui::layout::Rect;

use self::{
    activity::ActivityScreen, budget::BudgetScreen, doctor::DoctorScreen,
    learnings::LearningsScreen, skills::SkillsScreen, sources::SourcesScreen,
};
use super::{
    app::App,
    keymap::{Action, Movement},
    snapshot::Snapshot,
    step::Step,
    view::Canvas,
};
use crate::{
    core::sys::error::Result,
    tui::{
        keymap::{ListAction, OfferedAction},
        messages::ScreenName,
    },
};

/// What the state needs of every screen. A screen's own actions have an enum in the key table.
pub trait Screen {
    /// Draws the screen. `has_keys` is false while a dialog is on top.
    fn draw(&mut self, app: &App, has_keys: bool, area: Rect, canvas: &mut Canvas);

    /// What can be done here and now, for the footer, the menu of actions and the top of the help.
    fn offered(&self, app: &App) -> Offered;

    /// Handles a key that moves the cursor, opens the selection or goes back.
    fn go(&mut self, app: &App, movement: Movement) -> Option<Step>;

    /// Filters the screen's list, or marks or copies what is selected in it.
    fn act_on_list(&mut self, app: &App, action: ListAction) -> Result<Vec<Step>>;

    /// Whether `Movement::Back` would change anything.
    fn has_something_to_leave(&self) -> bool;

    /// Handles the wheel, or a click that hit no label.
    fn point(&mut self, app: &App, mouse: MouseEvent) -> Option<Step>;

    /// Whether keys go to a text field of the screen's own.
    fn is_typing(&self) -> bool;

    /// Passes input to the screen's text field. Returns whether it was consumed.
    fn type_in(&mut self, app: &App, input: &Event) -> bool;

    /// Takes in the app's new snapshot.
    fn follow_scan(&mut self, _app: &App, _earlier: Option<&Snapshot>) {}

    /// Takes in the app's new insights: the sizes, uses and problems that follow a scan.
    fn follow_insights(&mut self, _app: &App) {}

    /// Requests any data that the screen needs and lacks. This is called after every event.
    fn request_missing(&mut self, app: &mut App);

    /// Whether the data that an action needs is loaded and current. Until it is, the action's key stays queued.
    fn is_ready_for(&self, app: &App, action: Action) -> bool;

    /// Where a form can open without hiding the screen's list.
    fn area_beside_list(&self) -> Option<Rect> {
        None
    }

    /// Where the selected row is, if a form can edit it there.
    fn selected_row(&self) -> Option<Rect> {
        None
    }
}

/// What a screen offers in the footer.
pub enum Offered {
    /// The actions that would do something, the most useful first.
    Actions(Vec<OfferedAction>),
    /// The keys of a text field, each with the word for what it does.
    WhileTyping(&'static [(&'static str, &'static str)]),
}

/// Every screen. Each keeps its state while another is shown.
#[derive(Default)]
pub struct Screens {
    pub current: ScreenName,
    pub skills: SkillsScreen,
    pub activity: ActivityScreen,
    pub budget: BudgetScreen,
    pub learnings: LearningsScreen,
    pub sources: SourcesScreen,
    pub doctor: DoctorScreen,
}

impl Screens {
    pub fn shown(&self) -> &dyn Screen {
        match self.current {
            ScreenName::Skills => &self.skills,
            ScreenName::Activity => &self.activity,
            ScreenName::Budget => &self.budget,
            ScreenName::Learnings => &self.learnings,
            ScreenName::Sources => &self.sources,
            ScreenName::Doctor => &self.doctor,
        }
    }

    pub fn shown_mut(&mut self) -> &mut dyn Screen {
        match self.current {
            ScreenName::Skills => &mut self.skills,
            ScreenName::Activity => &mut self.activity,
            ScreenName::Budget => &mut self.budget,
            ScreenName::Learnings => &mut self.learnings,
            ScreenName::Sources => &mut self.sources,
            ScreenName::Doctor => &mut self.doctor,
        }
    }

    pub fn all_mut(&mut self) -> [&mut dyn Screen; 6] {
        [
            &mut self.skills,
            &mut self.activity,
            &mut self.budget,
            &mut self.learnings,
            &mut self.sources,
            &mut self.doctor,
        ]
    }
}
