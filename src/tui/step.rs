//! The browser's messages: what has happened, what is asked of the state, and what the state asks of the loop.

use std::sync::Arc;

use super::{
    dialogs::Dialog,
    insights::Insight,
    jobs::{Job, JobId, JobUpdate},
    keymap::Action,
    snapshot::Snapshot,
    workers::{Request, search::Results},
};
use crate::{
    core::{
        agent::{View, running::transcript::Conversation},
        context::settings::Settings,
        demo::Demo,
        inspect::{agenda::Concern, budget::CatalogCosts},
        learn::{activity::Recorded, overview::Overview},
        sys::{
            env::Env,
            error::{Error, Result},
        },
    },
    tui::{
        messages::{ActivityMessage, BudgetMessage, ScreenName, SkillsMessage, SourcesMessage},
        screens::skills::detail::Detail,
        sources_overview::Loaded,
    },
};

/// Something that has happened outside the state.
pub enum Event {
    Input(crossterm::event::Event),
    /// A signal asks the process to suspend.
    Suspend,
    /// A signal asks the process to end, or the terminal has hung up.
    Terminate,
    Scanned(Arc<Snapshot>),
    ScanFailed(Error),
    SettingsChanged(Result<Box<Settings>>),
    DetailLoaded(Box<Detail>),
    /// The learnings of the snapshot with this id.
    LearningsLoaded(u64, Result<Overview>),
    Found(Box<Insight>),
    CostsLoaded(Result<Vec<CatalogCosts>>),
    SourcesLoaded(Loaded),
    /// One conversation, with what the agent did in it.
    ConversationLoaded(Arc<Recorded>, Box<Conversation>),
    Searched(Results),
    JobUpdate(JobId, JobUpdate),
    JobDone(JobId, Result<Vec<Step>>),
    /// The user's editor has closed.
    Edited(Vec<Step>),
}

/// What a key, a button, a menu's item or a job asks of the state.
#[derive(Clone)]
pub enum Step {
    /// Do what this action's key does.
    Act(Action),
    /// Go to where a concern can be seen to.
    SeeTo(Concern),
    Work(Arc<dyn Job>),
    /// Start a job for the topmost form, which closes once the job succeeds.
    WorkForForm(Arc<dyn Job>),
    Cancel(JobId),
    Open(Box<Dialog>),
    /// Close the topmost dialog, though it holds a draft.
    DropDraft,
    /// Open the user's editor.
    Edit(Arc<dyn Editing>),
    /// Put a text on the clipboard.
    Copy(String),
    /// Show a message in the footer.
    Say(String),
    /// Show an error in the footer.
    Fail(Error),
    /// Look at the disk again, since something was written.
    Rescan,
    SetView(View),
    SetCapabilities(Vec<String>),
    EnterDemo(Arc<Demo>),
    Show(ScreenName),
    Skills(SkillsMessage),
    Budget(BudgetMessage),
    Activity(ActivityMessage),
    Sources(SourcesMessage),
}

impl Step {
    pub fn act(action: impl Into<Action>) -> Self {
        Self::Act(action.into())
    }

    pub fn work(job: impl Job + 'static) -> Self {
        Self::Work(Arc::new(job))
    }

    pub fn open(dialog: impl Into<Dialog>) -> Self {
        Self::Open(Box::new(dialog.into()))
    }

    pub fn edit(editing: impl Editing + 'static) -> Self {
        Self::Edit(Arc::new(editing))
    }

    pub fn say(message: impl Into<String>) -> Self {
        Self::Say(message.into())
    }
}

/// Work in the user's own editor, which has the terminal meanwhile.
pub trait Editing: Send + Sync {
    /// Opens the editor, waits for it, and gives what is to happen next.
    fn run(&self, env: &Env) -> Vec<Step>;
}

/// What the state asks of the event loop.
pub enum Effect {
    Background(Request),
    Edit(Arc<dyn Editing>),
    Copy(String),
    ListenToMouse(bool),
    /// Draw every cell afresh.
    Repaint,
    Suspend,
    Quit,
}
