//! What a host makes of one file, and why.

use std::{path::Path, sync::Arc};

use serde::Serialize;

use super::rules::{Collision, Host, Route, View};
use crate::core::{
    remedy::Remedy,
    skill::header::FileTrait,
    sys::{env::Env, text},
};

/// Whether a view loads a skill.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, strum::Display, strum::EnumIter,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
#[non_exhaustive]
pub enum Status {
    Active,
    /// Loaded, but so is another of its name, or the winner is a race.
    Ambiguous,
    /// It needs a capability that is not given.
    Gated,
    /// Another copy wins.
    Shadowed,
    /// A setting switches it off.
    Disabled,
    /// This host does not load it.
    Skipped,
}

impl Status {
    pub fn is_loaded(self) -> bool {
        matches!(self, Self::Active | Self::Ambiguous)
    }
}

/// Why a skill has its status, in words.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Reason {
    /// The cause, as a clause without a full stop.
    pub text: String,
    /// What to do about it, in the command line's words.
    pub remedy: Option<String>,
    /// The same, for a front end to word.
    pub(crate) what_to_do: Remedy,
}

impl Reason {
    pub(crate) fn new(text: impl Into<String>, remedy: impl Into<Remedy>) -> Self {
        let remedy = remedy.into();
        Self {
            text: text.into(),
            remedy: Some(remedy.to_string()),
            what_to_do: remedy,
        }
    }
}

/// The cause of a status, kept small: there is one for each file and host.
#[derive(Debug, Clone, PartialEq)]
pub enum Why {
    Loaded,
    /// Loaded beside this other file.
    Beside(Arc<Path>),
    Lacks(Arc<[String]>),
    BeatenBy(Arc<Path>),
    Off(Arc<Reason>),
    /// Its whole root is not read.
    Barred(Arc<Reason>),
    Elsewhere,
    TooDeep,
    Route(Route),
    FileTrait(FileTrait),
    NameMismatch,
}

impl Why {
    pub fn status(&self) -> Status {
        match self {
            Self::Loaded => Status::Active,
            Self::Beside(_) => Status::Ambiguous,
            Self::Lacks(_) => Status::Gated,
            Self::BeatenBy(_) => Status::Shadowed,
            Self::Off(_) => Status::Disabled,
            _ => Status::Skipped,
        }
    }

    /// `None` for a skill that is simply loaded.
    pub fn explain(&self, env: &Env, view: View) -> Option<Reason> {
        let host = view.host().map_or("skilldeck", Host::title);
        Some(match self {
            Self::Loaded => return None,
            Self::Off(reason) | Self::Barred(reason) => Reason::clone(reason),
            Self::Beside(rival) => {
                let outcome = match view.rules().collision {
                    Collision::AllListed => "so its plain name selects neither",
                    Collision::Race => "and which one wins is a race",
                    Collision::Unknown | Collision::FirstWins => {
                        "and which one wins is not documented"
                    }
                };
                Reason::new(
                    format!("{host} also loads {}, {outcome}", env.short(rival)),
                    "Remove, rename or disable one of them.",
                )
            }
            Self::Lacks(names) => Reason::new(
                format!("it needs the capability {}", names.join(" and ")),
                Remedy::GiveCapabilities(names.to_vec()),
            ),
            Self::BeatenBy(winner) => Reason::new(
                format!("{} wins", env.short(winner)),
                "Rename this copy, or remove the other.",
            ),
            Self::Elsewhere => Reason::new(
                format!("{host} does not read this folder"),
                Remedy::MoveOrLink {
                    root: view.rules().usual_root().to_owned(),
                    host: view.to_string(),
                },
            ),
            Self::TooDeep => {
                let depth = view.rules().walk.depth;
                Reason::new(
                    format!(
                        "{host} looks only {} deep in a root",
                        text::count(depth.into(), "folder")
                    ),
                    "Move its folder up, directly into the root.",
                )
            }
            Self::Route(route) => {
                let remedy = match route {
                    Route::LinkedFile => "Link its folder instead of the file.",
                    Route::LinkedFolder => "Copy the folder instead of linking it.",
                    Route::OtherCase => "Rename the file to SKILL.md.",
                    _ => "Move it into a plainly named folder directly in the root.",
                };
                Reason::new(format!("{host} skips a file that {route}"), remedy)
            }
            Self::FileTrait(FileTrait::Unreadable) => {
                Reason::new("the file cannot be read", "Its problems name the cause.")
            }
            Self::FileTrait(file_trait) => Reason::new(
                format!("{host} skips a file that {file_trait}"),
                Remedy::CheckAndRepair,
            ),
            Self::NameMismatch => Reason::new(
                format!("{host} skips a skill whose name differs from its folder's"),
                "Make the two equal.",
            ),
        })
    }
}
