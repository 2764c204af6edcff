//! The browser's messages, all of them plain data.

use std::{path::Path, sync::Arc};

use super::{
    flows::{Editing, Job},
    keymap::Action,
    overlays::Overlay,
    panes::{filter::Order, prompt::Tab},
    workers::{Detail, Request, Results, Snapshot},
};
use crate::core::{
    demo::Demo,
    host::View,
    render::Outputs,
    settings::Settings,
    sys::{
        error::{Error, Result},
        task::Progress,
    },
    usage::Usage,
};

/// What happened.
pub enum Event {
    Input(crossterm::event::Event),
    Suspend,
    Terminate,
    Scanned(Arc<Snapshot>),
    SettingsChanged(Result<Box<Settings>>),
    Loaded(Box<Detail>),
    Found(Results),
    /// By the number of the job.
    Progress(u64, Progress),
    Done(u64, Result<Vec<Step>>),
    Edited(Vec<Step>),
    Failed(Error),
}

/// What a button, a menu's item or a finished job asks of the state.
#[derive(Clone)]
pub enum Step {
    Act(Action),
    Work(Box<Job>),
    Open(Box<Overlay>),
    Edit(Box<Editing>),
    Say(String),
    Fail(Error),
    /// Something was written.
    Rescan,
    /// Select a skill, by its real path, and show a tab of it at a line.
    Jump(Arc<Path>, Option<Tab>, Option<usize>),
    SetView(View),
    SetCapabilities(Vec<String>),
    SetArguments(String),
    SetFilter(String),
    SetOrder(Order),
    Ran(Arc<Path>, Outputs),
    Counted(Arc<Usage>),
    EnterDemo(Arc<Demo>),
    /// The form stays open with this draft, which stands against this base.
    Conflict {
        draft: String,
        base: String,
    },
    DropDraft,
}

impl Step {
    pub fn work(job: impl Into<Job>) -> Self {
        Self::Work(Box::new(job.into()))
    }

    pub fn open(overlay: impl Into<Overlay>) -> Self {
        Self::Open(Box::new(overlay.into()))
    }

    pub fn edit(editing: Editing) -> Self {
        Self::Edit(Box::new(editing))
    }
}

/// What the state asks of the loop.
pub enum Effect {
    Background(Request),
    Edit(Box<Editing>),
    Copy(String),
    /// Whether to listen to the mouse.
    Mouse(bool),
    Repaint,
    Suspend,
    Quit,
}
