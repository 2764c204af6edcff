//! The messages that flows, dialogs and jobs send to screens, so that they need not import the screens.

use std::{path::Path, sync::Arc};

use super::step::Step;
use crate::{
    core::{
        agent::{Skill, View},
        inspect::render::Outputs,
        measure::bench::Results,
        source::Source,
    },
    tui::keymap::{Action, AppAction, SkillsAction},
};

/// The screens, in the order of the header.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, strum::Display)]
pub enum ScreenName {
    #[default]
    Skills,
    Activity,
    Budget,
    Learnings,
    Sources,
    Doctor,
}

impl ScreenName {
    pub const ALL: [Self; 6] = [
        Self::Skills,
        Self::Activity,
        Self::Budget,
        Self::Learnings,
        Self::Sources,
        Self::Doctor,
    ];

    /// The action that goes there.
    pub fn action(self) -> Action {
        match self {
            Self::Skills => SkillsAction::SkillsPane.into(),
            Self::Activity => AppAction::Usage.into(),
            Self::Budget => AppAction::Catalog.into(),
            Self::Learnings => AppAction::Inbox.into(),
            Self::Sources => AppAction::Install.into(),
            Self::Doctor => AppAction::Doctor.into(),
        }
    }

    /// The screen `by` places after this one, wrapping around.
    pub fn turned(self, by: isize) -> Self {
        Self::ALL[(self as isize + by).rem_euclid(Self::ALL.len() as isize) as usize]
    }
}

/// What a dialog or a job tells this screen.
#[derive(Clone)]
pub enum SkillsMessage {
    Jump(Jump),
    /// Renders the selected skill with these arguments.
    SetArguments(String),
    SetFilter(String),
    SetOrder(SkillOrder),
    /// Marks the skills with these real files.
    Mark(Vec<Arc<Path>>),
    /// The commands of the skill with this real file have given these outputs.
    Ran(Arc<Path>, Outputs),
    /// The bench of the skill with this real file has these results so far.
    Benching(Arc<Path>, Arc<Results>),
    BenchEnded(Arc<Path>),
}

impl From<SkillsMessage> for Step {
    fn from(message: SkillsMessage) -> Self {
        Self::Skills(message)
    }
}

/// A request to select a skill, and perhaps to show a part of it.
#[derive(Clone)]
pub struct Jump {
    /// The skill's real file.
    pub file: Arc<Path>,
    /// The tab to open. With `None`, the focus stays on the tree.
    pub tab: Option<Tab>,
    /// The line of the source to show.
    pub line: Option<usize>,
}

impl Jump {
    pub fn to(skill: &Skill) -> Self {
        Self::to_file(skill.file.real.clone())
    }

    pub fn to_file(real: impl Into<Arc<Path>>) -> Self {
        Self {
            file: real.into(),
            tab: None,
            line: None,
        }
    }

    pub fn on_tab(self, tab: Tab) -> Self {
        Self {
            tab: Some(tab),
            ..self
        }
    }
}

impl From<Jump> for Step {
    fn from(jump: Jump) -> Self {
        SkillsMessage::Jump(jump).into()
    }
}

/// One way to look at a skill.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Tab {
    /// What the model gets.
    #[default]
    Rendered,
    Source,
    Files,
    Details,
}

impl Tab {
    pub const ALL: [Self; 4] = [Self::Rendered, Self::Source, Self::Files, Self::Details];
}

/// What the skills are sorted by.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum SkillOrder {
    /// As a tree of roots.
    #[default]
    Name,
    /// As a tree of sources and plugins.
    Source,
    Usage,
    /// The tokens of their bodies.
    Size,
    /// Their characters in the catalogue.
    Cost,
}

/// What a dialog or a job tells this screen.
#[derive(Clone)]
pub enum BudgetMessage {
    SetOrder(BudgetOrder),
    ShowAgent(View),
    DropChanges,
}

impl From<BudgetMessage> for Step {
    fn from(message: BudgetMessage) -> Self {
        Self::Budget(message)
    }
}

/// What the rows are sorted by.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum BudgetOrder {
    #[default]
    Cost,
    Uses,
    /// The least used first, and among equals the most expensive.
    Waste,
    Name,
}

/// What a job asks of the screen.
#[derive(Clone)]
pub enum SourcesMessage {
    /// Show this source's skills as soon as it appears in the `SourcesOverview`.
    Enter(Source),
    DropMarks,
}

/// What a dialog tells the Activity screen.
#[derive(Clone)]
pub enum ActivityMessage {
    /// Say for each request what the model had been offered of this skill.
    Explain(Box<Skill>),
    SetFilter(String),
}
