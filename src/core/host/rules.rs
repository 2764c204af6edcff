//! The vocabulary in which a host is described. `table.rs` holds the descriptions.

use std::{fmt, path::PathBuf, str::FromStr};

use enumset::{EnumSet, EnumSetType};
use serde::{Deserialize, Serialize};

use super::{layout::Scope, table};
use crate::core::{
    skill::header::{FileTrait, Kind},
    sys::{env::Env, error::Error},
};

/// A coding agent that loads skills.
#[derive(
    Debug,
    EnumSetType,
    Hash,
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
pub enum Host {
    Claude,
    Codex,
    Gemini,
    Opencode,
    Copilot,
    Cursor,
    Wave,
    Mewbo,
}

impl Host {
    pub fn all() -> impl Iterator<Item = Self> {
        EnumSet::all().into_iter()
    }

    pub(crate) fn rules(self) -> &'static Rules {
        match self {
            Self::Claude => &table::CLAUDE,
            Self::Codex => &table::CODEX,
            Self::Gemini => &table::GEMINI,
            Self::Opencode => &table::OPENCODE,
            Self::Copilot => &table::COPILOT,
            Self::Cursor => &table::CURSOR,
            Self::Wave => &table::WAVE,
            Self::Mewbo => &table::MEWBO,
        }
    }

    /// The product's name, such as "Claude Code".
    pub fn title(self) -> &'static str {
        self.rules().title
    }

    /// The folder of its user settings.
    pub(crate) fn home(self, env: &Env) -> PathBuf {
        let (base, path) = self.rules().home;
        base.resolve(env).join(path).components().collect()
    }

    pub(crate) fn is_present(self, env: &Env) -> bool {
        let in_project = |marker: &&str| env.up_to_top().any(|folder| folder.join(marker).exists());
        self.home(env).exists() || self.rules().markers.iter().any(in_project)
    }
}

/// Whose eyes the skills are seen with.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Default, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub enum View {
    /// Every root of every host.
    #[default]
    All,
    Host(Host),
}

impl View {
    pub(crate) fn every() -> impl Iterator<Item = Self> {
        std::iter::once(Self::All).chain(Host::all().map(Self::Host))
    }

    pub(crate) fn rules(self) -> &'static Rules {
        self.host().map_or(&table::ALL, Host::rules)
    }

    pub(crate) fn host(self) -> Option<Host> {
        match self {
            Self::All => None,
            Self::Host(host) => Some(host),
        }
    }

    /// Its place in `every`.
    pub(super) fn index(self) -> usize {
        self.host().map_or(0, |host| host as usize + 1)
    }
}

impl fmt::Display for View {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::All => f.pad("all"),
            Self::Host(host) => host.fmt(f),
        }
    }
}

impl FromStr for View {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        Self::every()
            .find(|view| view.to_string().eq_ignore_ascii_case(name))
            .ok_or_else(|| {
                let known: Vec<_> = Self::every().map(|view| view.to_string()).collect();
                Error::failed(format!(
                    "there is no host \"{name}\"; choose from {}",
                    known.join(", ")
                ))
            })
    }
}

impl TryFrom<String> for View {
    type Error = Error;

    fn try_from(name: String) -> Result<Self, Error> {
        name.parse()
    }
}

impl From<View> for String {
    fn from(view: View) -> Self {
        view.to_string()
    }
}

/// Everything that shared code needs to know about one host.
#[derive(Debug)]
pub struct Rules {
    pub title: &'static str,
    pub evidence: Evidence,
    /// Where its user settings are.
    pub home: (UserBase, &'static str),
    /// Any of these in a project shows that the host is used there.
    pub markers: &'static [&'static str],
    /// Highest precedence first.
    pub roots: &'static [RootRule],
    pub without_git: Climb,
    pub walk: Walk,
    pub identity: Identity,
    /// Whether a plugin's skills are named `plugin:skill`.
    pub prefixes_plugins: bool,
    pub collision: Collision,
    /// A file with any of these is not loaded.
    pub skips: EnumSet<FileTrait>,
    pub gating: Gating,
    pub catalog: CatalogRules,
    pub rendering: Rendering,
}

#[derive(Debug, Clone, Copy, strum::Display)]
pub enum Evidence {
    #[strum(to_string = "checked against runs of {0}")]
    Observed(&'static str),
    #[strum(to_string = "read in the source at {0}")]
    Source(&'static str),
    #[strum(to_string = "rests on its docs alone")]
    Docs,
    #[strum(to_string = "every root of every host")]
    Union,
}

/// A folder of the user's that a variable can replace.
#[derive(Debug, Clone, Copy)]
pub struct UserBase {
    pub var: Option<&'static str>,
    /// From the home.
    pub default: &'static str,
}

impl UserBase {
    pub fn resolve(self, env: &Env) -> PathBuf {
        self.var
            .and_then(|var| env.path_var(var))
            .unwrap_or_else(|| env.home().join(self.default))
    }
}

#[derive(Debug, Clone, Copy)]
pub enum Base {
    Project,
    /// The project folder and its ancestors, nearest first.
    Upward,
    /// The ancestors alone.
    Parents,
    /// Folders below the project. Only the host's own view looks for them.
    Subtree,
    User(UserBase),
    /// The comma-separated folders that a variable names, if any.
    Listed(&'static str),
    System,
    /// The roots that the host's settings add.
    Configured,
    Plugins,
}

#[derive(Debug, Clone, Copy)]
pub struct RootRule {
    pub base: Base,
    pub path: &'static str,
    pub kind: Kind,
    /// Where it is not the one that the base implies.
    pub scope: Option<Scope>,
    /// Variables that switch this root off.
    pub unless: &'static [&'static str],
    /// What is not loaded here, beside what the host never loads.
    pub avoids: EnumSet<Route>,
}

impl RootRule {
    pub const fn skills(base: Base, path: &'static str) -> Self {
        Self {
            base,
            path,
            kind: Kind::Skill,
            scope: None,
            unless: &[],
            avoids: EnumSet::empty(),
        }
    }

    pub const fn commands(base: Base, path: &'static str) -> Self {
        Self {
            kind: Kind::Command,
            ..Self::skills(base, path)
        }
    }

    pub const fn unless(self, unless: &'static [&'static str]) -> Self {
        Self { unless, ..self }
    }
}

/// How far `Upward` goes where there is no git root to stop at.
#[derive(Debug, Clone, Copy)]
pub enum Climb {
    Never,
    UntilHome,
    Always,
}

/// Something about the way from a root to a file. Each displays as a reason to skip it.
#[derive(Debug, EnumSetType, strum::Display)]
pub enum Route {
    #[strum(to_string = "lies directly in the root, not in a folder of its own")]
    InRoot,
    #[strum(to_string = "lies inside another skill")]
    InsideSkill,
    #[strum(to_string = "lies in a dot-folder")]
    DotFolder,
    #[strum(to_string = "lies in a linked folder")]
    LinkedFolder,
    #[strum(to_string = "is itself a link")]
    LinkedFile,
    #[strum(to_string = "is not named SKILL.md in capitals")]
    OtherCase,
    #[strum(to_string = "lies in a folder named synced, which is reserved")]
    Synced,
}

#[derive(Debug, Clone, Copy)]
pub struct Walk {
    /// How many folders may lie between the root and the file.
    pub depth: u8,
    pub avoids: EnumSet<Route>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display)]
pub enum Identity {
    #[strum(to_string = "the folder's name; a differing `name` is an alias")]
    Folder,
    #[strum(to_string = "`name`, else the folder's name")]
    Name,
    #[strum(to_string = "`name`, with characters that a file name cannot hold turned into hyphens")]
    FileSafeName,
    #[strum(to_string = "`name`, which must equal the folder's name")]
    MatchingName,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display)]
pub enum Collision {
    #[strum(to_string = "the first root wins")]
    FirstWins,
    #[strum(to_string = "all are listed, and the plain name selects none")]
    AllListed,
    #[strum(to_string = "a race: the last file to finish loading wins")]
    Race,
    #[strum(to_string = "not documented")]
    Unknown,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Gating {
    None,
    /// `requires-capabilities` counts in any form.
    AnyForm,
    /// It counts only as a list.
    ListOnly,
}

#[derive(Debug, Clone, Copy)]
pub struct CatalogRules {
    pub format: CatalogFormat,
    /// In characters, where the host has one.
    pub budget: Option<usize>,
    pub honours_hiding: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum CatalogFormat {
    /// `- name: description`.
    Plain,
    Claude,
    Codex,
    Gemini,
    Opencode,
    Mewbo,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display)]
pub enum Rendering {
    #[strum(to_string = "the body, with arguments as data and commands run")]
    Neutral,
    #[strum(
        to_string = "a base-directory line and the body, with arguments, variables and commands filled in"
    )]
    Claude,
    #[strum(to_string = "the whole file in a `<skill>` element; nothing is filled in")]
    Codex,
    #[strum(
        to_string = "the body and a tree of its files in `<activated_skill>`; nothing is filled in"
    )]
    Gemini,
    #[strum(
        to_string = "the body in `<skill_content>`; as a slash command, with arguments and commands filled in"
    )]
    Opencode,
    #[strum(to_string = "the body, with arguments spliced in and commands run")]
    Mewbo,
    #[strum(to_string = "the body as it is")]
    Verbatim,
}

impl Rules {
    /// The project root that a remedy recommends.
    pub fn usual_root(&self) -> &'static str {
        let in_project = || {
            self.roots
                .iter()
                .filter(|root| matches!(root.base, Base::Project | Base::Upward))
                .map(|root| root.path)
        };
        in_project()
            .find(|path| path.starts_with(".agents"))
            .or_else(|| in_project().next())
            .unwrap_or_default()
    }
}
