//! The three folders of memory files, and what one of them holds for a skill.

use std::{
    io,
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize};

use super::{document, document::Document, learning, learning::Learning};
use crate::core::{
    change::Plan,
    sys::{env::Env, file},
};

/// A folder of memory files. The highest tier comes first, and sorts first.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    strum::Display,
    strum::EnumString,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Tier {
    /// `.specweave/skill-memories` in the project.
    Specweave,
    /// `.claude/skill-memories` in the project.
    Project,
    /// `~/.claude/skill-memories`, which reaches every project.
    User,
}

impl Tier {
    /// Every tier, highest first.
    pub const ALL: [Self; 3] = [Self::Specweave, Self::Project, Self::User];

    /// The way to this tier's memory files, from the project or from the home.
    fn path_inside(self) -> &'static str {
        match self {
            Self::Specweave => ".specweave/skill-memories",
            Self::Project | Self::User => ".claude/skill-memories",
        }
    }

    /// The folder that holds this tier's memory files.
    pub fn folder(self, env: &Env) -> PathBuf {
        let owner = match self {
            Self::Specweave => env.owner_of(".specweave/config.json"),
            Self::Project => env.project(),
            Self::User => env.home(),
        };
        owner.join(self.path_inside())
    }

    /// Every folder that may hold this tier's files, nearest first. A subfolder of the project can have some of its
    /// own.
    pub(super) fn folders(self, env: &Env) -> Vec<PathBuf> {
        if self == Self::User {
            return vec![self.folder(env)];
        }
        env.up_to_project()
            .map(|folder| folder.join(self.path_inside()))
            .collect()
    }

    /// Where a skill's file in this tier is once a plan has been applied, or where it would be.
    pub(super) fn file(self, plan: &Plan, env: &Env, name: &str) -> PathBuf {
        let file_name = format!("{name}.md");
        for folder in self.folders(env) {
            let path = folder.join(&file_name);
            if path.exists() && !plan.deletes(&path) {
                return path;
            }
        }
        self.folder(env).join(file_name)
    }

    /// Whether the one-liner looks at this file of the tier. It knows only the folder that it runs in, and the home.
    pub(super) fn is_in_reach_of_one_liner(self, env: &Env, path: &Path) -> bool {
        self == Self::User || file::parent(path) == env.folder().join(self.path_inside())
    }

    /// The short name by which messages call the tier.
    pub fn label(self) -> &'static str {
        match self {
            Self::Specweave => ".specweave",
            Self::Project => ".claude",
            Self::User => "~/.claude",
        }
    }

    /// Whether this tier's folder is the user's own. That includes the project tier where the project is the home.
    pub fn reaches_every_project(self, env: &Env) -> bool {
        file::resolve(&self.folder(env)) == file::resolve(&Self::User.folder(env))
    }

    pub(super) fn is_above(self, other: Self) -> bool {
        self < other
    }
}

/// Whether a tier has a file for a skill, and whether loaders read it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum TierState {
    Absent,
    /// Something is there, but loaders pass over it.
    Unreadable,
    /// This is the file that loaders read.
    Winning,
    /// The tier has a file, but a higher tier wins.
    Masked,
    /// The path leads to the very file of a higher tier.
    Same,
}

/// What one tier holds for a skill.
#[derive(Debug, Clone, PartialEq)]
pub struct TierFile {
    pub tier: Tier,
    /// Where the file is, or would be.
    pub path: PathBuf,
    pub state: TierState,
    pub learnings: Vec<Learning>,
    /// The file's content. It is empty if the file was not read, or if this is a project tier in the state `Same`.
    pub(super) bytes: Vec<u8>,
    /// Why the file was not read.
    pub(super) read_error: Option<String>,
}

impl TierFile {
    /// Reads a tier's file as a plan leaves it. Its state depends on the files of the `higher` tiers.
    pub(super) fn read(tier: Tier, path: PathBuf, higher: &[Self], plan: &Plan) -> Self {
        let is_masked = higher.iter().any(|file| file.state == TierState::Winning);
        let state_if_present = if is_masked {
            TierState::Masked
        } else {
            TierState::Winning
        };

        let mut bytes = Vec::new();
        let mut read_error = None;
        let state = match plan.read(&path) {
            Ok(content) if leads_to_any(&path, higher) => {
                // The user tier keeps its content even where a project's file links to it.
                if tier == Tier::User {
                    bytes = content;
                }
                TierState::Same
            }
            Ok(content) => {
                bytes = content;
                state_if_present
            }
            // The one-liner has no size limit, so this file still masks the lower tiers.
            Err(cause) if cause.kind() == io::ErrorKind::FileTooLarge => {
                read_error = Some(cause.to_string());
                state_if_present
            }
            Err(cause) if !file::is_absent(&cause) => {
                read_error = Some(cause.to_string());
                TierState::Unreadable
            }
            Err(_) if path.is_symlink() => {
                read_error = Some("it is a link that leads nowhere".to_owned());
                TierState::Unreadable
            }
            Err(_) => TierState::Absent,
        };

        let learnings = learning::all(&Document::parse(&document::as_utf8(&bytes)));
        Self {
            tier,
            path,
            state,
            learnings,
            bytes,
            read_error,
        }
    }

    /// The tier's file as it would read with other content.
    pub(super) fn with_content(&self, bytes: Vec<u8>) -> Self {
        Self {
            learnings: learning::all(&Document::parse(&document::as_utf8(&bytes))),
            bytes,
            ..self.clone()
        }
    }

    /// Why the file was not read, if something is there that could not be.
    pub fn read_error(&self) -> Option<&str> {
        self.read_error.as_deref()
    }

    /// Whether the tier has a file of its own that a loader could read.
    pub fn exists(&self) -> bool {
        matches!(self.state, TierState::Winning | TierState::Masked)
    }

    /// The Learnings section as its author meant it, with LF line ends.
    pub fn section(&self) -> String {
        Document::parse(&document::as_utf8(&self.bytes)).text()
    }
}

/// Whether a path leads to the file of one of these tiers.
fn leads_to_any(path: &Path, tiers: &[TierFile]) -> bool {
    tiers
        .iter()
        .any(|other| other.exists() && file::is_same(&other.path, path))
}
