//! What an agent makes of one file, and why.

use std::{path::Path, sync::Arc};

use enumset::EnumSet;
use serde::Serialize;

use super::rules::{Collision, Route};
use crate::core::{
    agent::{Agent, View},
    skill::header::FileTrait,
    sys::{env::Env, outline::Tone, remedy::Remedy, text},
};

/// Whether a view loads a skill. The better status sorts first.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, strum::Display, strum::EnumIter,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Status {
    /// It is loaded, and is the only one of its name.
    Active,
    /// It is loaded, but so is another of its name, or the winner is a race.
    Ambiguous,
    /// It is loaded once the agent works on certain files.
    Conditional,
    /// It needs a capability that is not given.
    Gated,
    /// Another copy wins.
    Shadowed,
    /// A setting switches it off.
    Disabled,
    /// What loads it has not been checked against the real program.
    Unchecked,
    /// This agent does not load it.
    Skipped,
}

impl Status {
    /// Whether the model can get the skill.
    pub fn is_loaded(self) -> bool {
        matches!(self, Self::Active | Self::Ambiguous | Self::Conditional)
    }

    /// Whether it is loaded from the start of a conversation.
    pub fn is_always_loaded(self) -> bool {
        matches!(self, Self::Active | Self::Ambiguous)
    }

    /// Whether the agent could load the file, if no other copy won and every capability were given.
    pub fn is_usable(self) -> bool {
        !matches!(self, Self::Disabled | Self::Skipped)
    }

    pub fn tone(self) -> Tone {
        match self {
            Self::Active | Self::Conditional => Tone::Good,
            Self::Ambiguous | Self::Gated | Self::Shadowed | Self::Disabled => Tone::Warning,
            Self::Unchecked | Self::Skipped => Tone::Quiet,
        }
    }
}

/// Why a skill has its status, in words.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Reason {
    /// The cause, as a clause without a full stop.
    pub text: String,
    pub remedy: Option<Remedy>,
}

impl Reason {
    pub fn new(text: impl Into<String>, remedy: impl Into<Remedy>) -> Self {
        Self {
            text: text.into(),
            remedy: Some(remedy.into()),
        }
    }

    /// A reason about which nothing needs doing, or nothing is known to help.
    pub fn without_remedy(text: impl Into<String>) -> Self {
        Self {
            text: text.into(),
            remedy: None,
        }
    }
}

/// The cause of a status. There is one for each file and agent, so it is kept small and is worded only on demand.
#[derive(Debug, Clone, PartialEq)]
pub enum Why {
    /// Nothing stands in its way.
    Loaded,
    /// It is loaded beside this other file of its name.
    Beside(Arc<Path>),
    /// This other file wins its name, but is hidden from the model, which gets this one instead.
    ForModel(Arc<Path>),
    /// It is loaded once a file is touched that matches one of these patterns.
    OnPaths(Arc<[String]>),
    /// It is loaded once the agent works in this subfolder of the project.
    InPackage(Arc<Path>),
    /// It lies in the folder of this agent, whose rules are not known.
    OfOtherAgent(Arc<str>),
    /// It lies where Claude Code is said to keep the skills of the user's account.
    Synced,
    /// It needs these capabilities.
    Lacks(Arc<[String]>),
    /// This other file of its name wins.
    BeatenBy(Arc<Path>),
    /// Another file of its name comes first in the `all` view, but these present agents load this one.
    SecondCopy(EnumSet<Agent>),
    /// A setting switches it off.
    Off(Arc<Reason>),
    /// The agent refuses its whole root.
    Barred(Arc<Reason>),
    /// It lies in none of the agent's roots.
    Elsewhere,
    /// It is in a set that this project does not use.
    InOtherSet,
    /// It lies only in the repository that the user is working in.
    NotInstalled,
    /// It lies deeper in its root than the agent looks, which is this many folders.
    TooDeep(u8),
    /// The agent skips files that are reached in this way.
    Route(Route),
    /// The agent skips files that are written in this way.
    FileTrait(FileTrait),
    /// The agent wants its name to equal its folder's.
    NameMismatch,
    /// The agent refuses the name that it would have.
    UnusualName,
    /// It is reached by a link that leads out of its plugin.
    OutsidePlugin,
}

impl Why {
    pub fn status(&self) -> Status {
        match self {
            Self::Loaded => Status::Active,
            Self::Beside(_) | Self::ForModel(_) => Status::Ambiguous,
            Self::OnPaths(_) | Self::InPackage(_) => Status::Conditional,
            Self::OfOtherAgent(_) | Self::Synced => Status::Unchecked,
            Self::Lacks(_) => Status::Gated,
            Self::BeatenBy(_) | Self::SecondCopy(_) => Status::Shadowed,
            Self::Off(_) => Status::Disabled,
            Self::Barred(_)
            | Self::Elsewhere
            | Self::InOtherSet
            | Self::NotInstalled
            | Self::TooDeep(_)
            | Self::UnusualName
            | Self::OutsidePlugin
            | Self::Route(_)
            | Self::FileTrait(_)
            | Self::NameMismatch => Status::Skipped,
        }
    }

    /// Puts the cause into words. A skill that is simply loaded needs none.
    pub fn explain(&self, env: &Env, view: View) -> Option<Reason> {
        let agent = view.agent().map_or("skilldeck", Agent::title);
        let reason = match self {
            Self::Loaded => return None,
            Self::OnPaths(patterns) => Reason::without_remedy(format!(
                "it loads only once a file is touched that matches {}",
                patterns.join(" or ")
            )),
            Self::InPackage(folder) => Reason::without_remedy(format!(
                "it loads only once the agent works in {}",
                env.short(folder)
            )),
            Self::OfOtherAgent(name) => Reason::without_remedy(format!(
                "it lies in a folder of {name}, whose rules skilldeck does not know"
            )),
            Self::Synced => Reason::without_remedy(
                "it seems to be synced from claude.ai, and then Claude Code loads it while you are signed in",
            ),
            Self::InOtherSet => Reason::new(
                "it is in a set that this project does not use",
                Remedy::ManageSets,
            ),
            Self::Off(reason) | Self::Barred(reason) => Reason::clone(reason),
            Self::Beside(namesake) => {
                let outcome = collision_outcome(view.rules().collision);
                Reason::new(
                    format!("{agent} also loads {}, {outcome}", env.short(namesake)),
                    "Remove, rename or disable one of them.",
                )
            }
            Self::ForModel(winner) => Reason::new(
                format!(
                    "the model gets this copy, but typing its name gets {}, which is hidden from the model",
                    env.short(winner)
                ),
                "Rename one of them.",
            ),
            Self::NotInstalled => {
                Reason::new("it is not installed, so no agent loads it", Remedy::LinkIn)
            }
            Self::Lacks(names) => Reason::new(
                format!("it needs the capability {}", names.join(" and ")),
                Remedy::GiveCapabilities(names.to_vec()),
            ),
            Self::BeatenBy(winner) => Reason::new(
                format!("{} wins", env.short(winner)),
                "Rename this copy, or remove the other.",
            ),
            Self::SecondCopy(agents) => {
                let titles: Vec<_> = agents.iter().map(Agent::title).collect();
                Reason::new(
                    format!(
                        "it is one of several of its name, and is the one in {}",
                        text::all_of(&titles)
                    ),
                    Remedy::Adopt,
                )
            }
            Self::Elsewhere => Reason::new(
                format!("{agent} does not read this folder"),
                Remedy::MoveOrLink {
                    root: view.rules().usual_root().to_owned(),
                    agent: view.to_string(),
                },
            ),
            Self::TooDeep(0) => Reason::new(
                format!("{agent} reads no subfolders of this root"),
                "Move the file up, directly into the root.",
            ),
            Self::TooDeep(depth) => {
                let depth = text::count((*depth).into(), "folder");
                Reason::new(
                    format!("{agent} looks only {depth} deep in a root"),
                    "Move its folder up, directly into the root.",
                )
            }
            Self::Route(route) => Reason::new(
                format!("{agent} skips a file that {route}"),
                route_advice(*route),
            ),
            Self::FileTrait(FileTrait::Unreadable) => {
                Reason::new("the file cannot be read", "Its problems name the cause.")
            }
            Self::FileTrait(file_trait) => Reason::new(
                format!("{agent} skips a file that {file_trait}"),
                Remedy::CheckAndRepair,
            ),
            Self::UnusualName => Reason::new(
                format!(
                    "{agent} skips a skill whose name is not up to 64 ASCII letters, digits, hyphens, underscores, dots, colons and spaces, with a letter or digit first"
                ),
                "Give it such a name in its frontmatter.",
            ),
            Self::OutsidePlugin => Reason::new(
                format!("{agent} follows no link that leads out of a plugin"),
                "Copy it into the plugin.",
            ),
            Self::NameMismatch => Reason::new(
                format!("{agent} skips a skill whose name differs from its folder's"),
                "Make the two equal.",
            ),
        };
        Some(reason)
    }
}

fn collision_outcome(collision: Collision) -> &'static str {
    match collision {
        Collision::AllListed => "so its plain name selects neither",
        Collision::Race => "and which one wins is a race",
        Collision::Unknown | Collision::FirstWins => "and which one wins is not documented",
    }
}

fn route_advice(route: Route) -> &'static str {
    match route {
        Route::LinkedFile => "Link its folder instead of the file.",
        Route::LinkedFolder => "Copy the folder instead of linking it.",
        Route::UnderRootSkill => "Move that SKILL.md into a folder of its own, beside this one.",
        Route::OtherCase => "Make it NAME/SKILL.md, in a folder of its own.",
        Route::Ignored => "Take the pattern that matches it out of that ignore file.",
        Route::InRoot | Route::InsideSkill | Route::DotFolder | Route::Synced | Route::Vendored => {
            "Move it into a plainly named folder directly in the root."
        }
    }
}
