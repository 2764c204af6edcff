//! A skill's learnings, in three tiers of which the first readable file wins.

mod diagnose;
pub mod document;
pub mod history;
pub mod learning;
pub mod plans;
pub mod splice;

use std::{
    collections::BTreeMap,
    io,
    path::{Path, PathBuf},
};

pub use learning::Learning;
use serde::{Deserialize, Serialize};

use self::document::Document;
use crate::core::{
    skill::loader,
    sys::{
        env::Env,
        error::{Error, Result},
        file,
        watch::WatchList,
    },
};

/// A folder of memory files, highest first.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    strum::Display,
    strum::EnumString,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
#[non_exhaustive]
pub enum Tier {
    /// `.specweave/skill-memories` in the project.
    Specweave,
    /// `.claude/skill-memories` in the project.
    Project,
    /// `~/.claude/skill-memories`, which reaches every project.
    User,
}

impl Tier {
    pub(crate) const ALL: [Self; 3] = [Self::Specweave, Self::Project, Self::User];

    pub(crate) fn folder(self, env: &Env) -> PathBuf {
        match self {
            Self::Specweave => env.project().join(".specweave/skill-memories"),
            Self::Project => env.project().join(".claude/skill-memories"),
            Self::User => env.home().join(".claude/skill-memories"),
        }
    }

    pub(crate) fn label(self) -> &'static str {
        match self {
            Self::Specweave => ".specweave",
            Self::Project => ".claude",
            Self::User => "~/.claude",
        }
    }

    /// True for the project's tier too, where the project is the home.
    pub(crate) fn reaches_every_project(self, env: &Env) -> bool {
        file::resolve(&self.folder(env)) == file::resolve(&Self::User.folder(env))
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
#[non_exhaustive]
pub enum TierState {
    Absent,
    /// Something is there, but loaders pass over it.
    Unreadable,
    Winning,
    /// A higher tier wins.
    Masked,
    /// The very file of a higher tier.
    Same,
}

/// What one tier holds for a skill.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct TierFile {
    pub tier: Tier,
    pub path: PathBuf,
    pub state: TierState,
    pub learnings: Vec<Learning>,
    bytes: Vec<u8>,
    /// Why it was not read.
    fault: Option<String>,
}

impl TierFile {
    fn read(tier: Tier, path: PathBuf, higher: &[Self]) -> Self {
        let masked = higher.iter().any(|file| file.state == TierState::Winning);
        let present = if masked {
            TierState::Masked
        } else {
            TierState::Winning
        };
        let (state, bytes, fault) = match file::read_up_to(&path, file::SIZE_LIMIT) {
            Ok(_)
                if higher
                    .iter()
                    .any(|file| file.exists() && file::is_same(&file.path, &path)) =>
            {
                (TierState::Same, Vec::new(), None)
            }
            Ok(bytes) => (present, bytes, None),
            // The one-liner has no limit, so for it this file still wins.
            Err(cause) if cause.kind() == io::ErrorKind::FileTooLarge => {
                (present, Vec::new(), Some(cause.to_string()))
            }
            Err(cause) if file::is_absent(&cause) && !path.is_symlink() => {
                (TierState::Absent, Vec::new(), None)
            }
            Err(cause) if file::is_absent(&cause) => (
                TierState::Unreadable,
                Vec::new(),
                Some("it is a link that leads nowhere".into()),
            ),
            Err(cause) => (TierState::Unreadable, Vec::new(), Some(cause.to_string())),
        };
        Self {
            tier,
            path,
            state,
            learnings: learning::all(&Document::parse(&document::as_utf8(&bytes))),
            bytes,
            fault,
        }
    }

    pub(crate) fn fault(&self) -> Option<&str> {
        self.fault.as_deref()
    }

    pub(crate) fn exists(&self) -> bool {
        matches!(self.state, TierState::Winning | TierState::Masked)
    }

    /// The Learnings section as its author meant it, with LF line ends.
    pub fn section(&self) -> String {
        Document::parse(&document::as_utf8(&self.bytes)).text()
    }
}

/// The three tiers of one skill.
#[derive(Debug, Clone, PartialEq)]
pub struct Memory {
    name: String,
    tiers: Vec<TierFile>,
}

impl Memory {
    /// `name` is the file's name without `.md`; see `Skill::memory_name`.
    pub fn resolve(env: &Env, name: &str) -> Result<Self> {
        if !loader::is_safe_name(name) {
            return Err(
                Error::refused(format!("\"{name}\" cannot be the name of a memory file"))
                    .hint("Use the name of the skill's folder."),
            );
        }
        let mut tiers = Vec::new();
        for tier in Tier::ALL {
            tiers.push(TierFile::read(
                tier,
                tier.folder(env).join(format!("{name}.md")),
                &tiers,
            ));
        }
        Ok(Self {
            name: name.to_owned(),
            tiers,
        })
    }

    /// Every memory that has a file in some tier, by name.
    pub(crate) fn all(env: &Env) -> BTreeMap<String, Self> {
        names(env)
            .into_iter()
            .filter_map(|name| Some((name.clone(), Self::resolve(env, &name).ok()?)))
            .collect()
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// Highest first.
    pub fn tiers(&self) -> &[TierFile] {
        &self.tiers
    }

    pub(crate) fn tier(&self, tier: Tier) -> &TierFile {
        &self.tiers[tier as usize]
    }

    pub fn winner(&self) -> Option<&TierFile> {
        self.tiers
            .iter()
            .find(|file| file.state == TierState::Winning)
    }

    /// The winning file's learnings.
    pub fn learnings(&self) -> &[Learning] {
        self.winner().map_or(&[], |file| &file.learnings)
    }

    /// The winning file's Learnings section, whatever its line ends, encoding or heading's spelling.
    pub fn section(&self) -> String {
        self.winner().map(TierFile::section).unwrap_or_default()
    }

    /// What the standard awk one-liner prints, to the byte.
    pub fn injected(&self) -> Vec<u8> {
        self.winner()
            .map(|file| document::as_awk_reads(&file.bytes))
            .unwrap_or_default()
    }

    /// Where a new learning goes unless the user chooses.
    pub(crate) fn default_tier(&self, env: &Env) -> Tier {
        let fresh = if env.project().join(".specweave").is_dir() {
            Tier::Specweave
        } else {
            Tier::Project
        };
        self.winner().map_or(fresh, |file| file.tier)
    }

    /// The file whose learnings would no longer be loaded once this tier has a file.
    pub(crate) fn would_mask(&self, tier: Tier) -> Option<&TierFile> {
        self.winner()
            .filter(|winner| tier < winner.tier && !winner.learnings.is_empty())
    }
}

fn files(env: &Env) -> impl Iterator<Item = PathBuf> {
    Tier::ALL
        .into_iter()
        .flat_map(|tier| file::children(&tier.folder(env)))
        .filter(|path| path.extension().is_some_and(|ending| ending == "md"))
}

/// The names that have a file in some tier.
pub fn names(env: &Env) -> Vec<String> {
    let mut names: Vec<_> = files(env)
        .filter_map(|path| Some(Path::file_stem(&path)?.to_str()?.to_owned()))
        .collect();
    names.sort();
    names.dedup();
    names
}

pub fn watch(env: &Env, watch_list: &mut WatchList) {
    Tier::ALL
        .iter()
        .for_each(|tier| watch_list.folder(&tier.folder(env)));
    files(env)
        .filter(|path| path.is_symlink())
        .for_each(|link| watch_list.path(&link));
}
