//! The vocabulary in which an agent says where it looks for skills and which files it loads.

use std::path::{Path, PathBuf};

use enumset::{EnumSet, EnumSetType, enum_set};

use crate::core::{
    agent::Scope,
    skill::header::{FileTrait, Kind},
    sys::env::{Env, SystemFolder},
};

/// How one agent finds its skills. `docs/agents.md` is generated from these.
#[derive(Debug)]
pub struct Rules {
    pub title: &'static str,
    /// Two letters that stand for it in a narrow column.
    pub initials: &'static str,
    /// How these rules are known.
    pub basis: Basis,
    /// Where its user settings are: a base, and a path from there.
    pub home: (UserBase, &'static str),
    /// Any of these in a project shows that the agent is used there.
    pub markers: &'static [&'static str],
    /// Where it looks, highest precedence first.
    pub roots: &'static [RootRule],
    /// How far up it looks in a project without git.
    pub without_git: Climb,
    /// How it searches a root.
    pub walk: Walk,
    /// What it calls a skill.
    pub identity: Identity,
    /// When it calls a skill `plugin:skill`.
    pub prefix: Prefix,
    /// What it does with two skills of one name.
    pub collision: Collision,
    /// A file with any of these is not loaded.
    pub skips: EnumSet<FileTrait>,
    /// Whether it holds back skills that need a capability.
    pub gating: Gating,
}

impl Rules {
    /// Whether the agent finds a project's skills from a subfolder.
    pub fn looks_upwards(&self) -> bool {
        self.roots
            .iter()
            .any(|root| matches!(root.base, RootBase::Upward))
    }
    /// The project root that a remedy recommends: the shared `.agents` one, if the agent reads it.
    pub fn usual_root(&self) -> &'static str {
        for root in self.roots {
            if root.is_in_project() && root.path.starts_with(".agents") {
                return root.path;
            }
        }
        let first = self.roots.iter().find(|root| root.is_in_project());
        first.map_or("", |root| root.path)
    }
}

/// How an agent's rules are known.
#[derive(Debug, Clone, Copy, strum::Display)]
pub enum Basis {
    /// From runs of this version.
    #[strum(to_string = "checked against runs of {0}")]
    Observed(&'static str),
    /// From its source at this commit.
    #[strum(to_string = "read in the source at {0}")]
    Source(&'static str),
    #[strum(to_string = "rests on its docs alone")]
    Docs,
    /// The `all` view, which is no real agent.
    #[strum(to_string = "every root of every agent")]
    Union,
}

/// A folder of the user's, which a variable may replace.
#[derive(Debug, Clone, Copy)]
pub struct UserBase {
    /// The variable that replaces it.
    pub var: Option<&'static str>,
    /// Its path from the home folder.
    pub default: &'static str,
}

impl UserBase {
    /// The home folder itself.
    pub const HOME: Self = Self {
        var: None,
        default: "",
    };

    pub fn resolve(self, env: &Env) -> PathBuf {
        match self.var.and_then(|var| env.path_var(var)) {
            Some(folder) => folder,
            None => env.home().join(self.default),
        }
    }
}

/// The folder or folders at which a root's path starts.
#[derive(Debug, Clone, Copy)]
pub enum RootBase {
    Project,
    /// The project folder and its ancestors, nearest first.
    Upward,
    /// In a linked worktree that lacks this root, the top of the main checkout.
    MainCheckout,
    /// Folders below the project. Only the agent's own view looks for them.
    Subtree,
    /// The folders below the project that git does not ignore. Their skills load once the agent works there.
    Packages,
    User(UserBase),
    /// The comma-separated folders that this variable names.
    Listed(&'static str),
    /// The agent's folder for the whole machine.
    System(SystemFolder),
    /// The roots that the agent's settings add.
    Configured,
    /// The roots that its settings in the project add.
    ConfiguredInProject,
    /// The roots of the agent's plugins.
    Plugins,
}

/// One place where an agent looks.
#[derive(Debug, Clone, Copy)]
pub struct RootRule {
    pub base: RootBase,
    /// The path from the base.
    pub path: &'static str,
    /// Whether it holds skills or command files.
    pub kind: Kind,
    /// Its scope, where that is not the one that the base implies.
    pub scope: Option<Scope>,
    /// Variables that switch this root off.
    pub unless: &'static [&'static str],
    /// What is not loaded here, beside what the agent never loads.
    pub avoids: EnumSet<Route>,
    /// Whether only the files that lie directly in it are loaded.
    pub is_flat: bool,
    pub loose_files: LooseFiles,
    /// Whether a skill's `paths` limit it to some files.
    pub honours_paths: bool,
}

/// Where in a root any Markdown file with a description counts as a skill.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum LooseFiles {
    Nowhere,
    InRoot,
    /// In the folders that have no SKILL.md.
    InSubfolders,
}

impl LooseFiles {
    /// Whether such a file counts where this many folders lie between it and the root.
    pub fn count_at(self, depth: u8) -> bool {
        match self {
            Self::Nowhere => false,
            Self::InRoot => depth == 0,
            Self::InSubfolders => depth > 0,
        }
    }
}

pub const fn skills(base: RootBase, path: &'static str) -> RootRule {
    RootRule {
        base,
        path,
        kind: Kind::Skill,
        scope: None,
        unless: &[],
        avoids: EnumSet::empty(),
        is_flat: false,
        loose_files: LooseFiles::Nowhere,
        honours_paths: false,
    }
}

impl RootRule {
    pub const fn of_commands(self) -> Self {
        Self {
            kind: Kind::Command,
            ..self
        }
    }

    /// The same root, without the folders in it.
    pub const fn flat(self) -> Self {
        Self {
            is_flat: true,
            ..self
        }
    }

    /// The same root, switched off by any of these variables.
    pub const fn unless(self, unless: &'static [&'static str]) -> Self {
        Self { unless, ..self }
    }

    /// The same root, in which files that are reached in these ways are not loaded.
    pub const fn avoiding(self, avoids: EnumSet<Route>) -> Self {
        Self { avoids, ..self }
    }

    pub const fn with_loose_files(self, loose_files: LooseFiles) -> Self {
        Self {
            loose_files,
            ..self
        }
    }

    pub const fn honouring_paths(self) -> Self {
        Self {
            honours_paths: true,
            ..self
        }
    }

    pub const fn in_scope(self, scope: Scope) -> Self {
        Self {
            scope: Some(scope),
            ..self
        }
    }

    /// Whether the project folder itself has this root.
    pub fn is_in_project(&self) -> bool {
        matches!(self.base, RootBase::Project | RootBase::Upward)
    }
}

/// How far `RootBase::Upward` goes where there is no git root to stop at.
#[derive(Debug, Clone, Copy)]
pub enum Climb {
    /// It stays in the project folder.
    Never,
    /// It stops below the home folder.
    UntilHome,
    /// It goes up to `/`.
    Always,
    /// It goes up to `/`, and passes over the home folder, with or without git.
    AroundHome,
}

/// A property of the path from a root to a file. Each displays as a reason to skip the file.
#[derive(Debug, EnumSetType, strum::Display)]
pub enum Route {
    #[strum(to_string = "lies directly in the root, not in a folder of its own")]
    InRoot,
    #[strum(to_string = "lies inside another skill")]
    InsideSkill,
    #[strum(to_string = "lies below a root that has a SKILL.md of its own")]
    UnderRootSkill,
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
    #[strum(to_string = "lies in node_modules")]
    Vendored,
    #[strum(to_string = "is matched by a .gitignore, .ignore or .fdignore in its root")]
    Ignored,
}

/// What an agent avoids if it loads only a `SKILL.md` in a folder of its own.
pub const NOT_IN_OWN_FOLDER: EnumSet<Route> =
    enum_set!(Route::InRoot | Route::InsideSkill | Route::OtherCase);

/// How an agent searches a root.
#[derive(Debug, Clone, Copy)]
pub struct Walk {
    /// How many folders may lie between the root and the file.
    pub depth: u8,
    /// A file that is reached in any of these ways is not loaded.
    pub avoids: EnumSet<Route>,
}

/// What an agent calls a skill.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display)]
pub enum Identity {
    /// A plugin's skill that is a root by itself goes by its `name`, since that folder may be named after a version.
    #[strum(to_string = "the folder's name; a differing `name` is an alias")]
    Folder,
    #[strum(to_string = "`name`, else the folder's name")]
    Name,
    #[strum(to_string = "`name` if that is text, else the folder's name")]
    TextName,
    /// Like `Name`, but a linked folder is known only by the name of its target.
    #[strum(to_string = "`name`, else the folder's name")]
    NameOrRealFolder,
    #[strum(to_string = "`name`, with characters that a file name cannot hold turned into hyphens")]
    FileSafeName,
    #[strum(to_string = "`name`, which must equal the folder's name")]
    MatchingName,
    /// Commands are named in this way too. A name is refused unless it is plain.
    #[strum(
        to_string = "`name`, else the folder's or the command file's name, with hyphens for spaces"
    )]
    HyphenatedName,
}

/// When a skill's name has its plugin's in front, as in `plugin:skill`.
#[derive(Debug, Clone, Copy)]
pub enum Prefix {
    Never,
    /// Every skill of a plugin is prefixed.
    Always,
    /// Any skill whose real path is below a plugin's manifest is prefixed, whichever root it is found in. The function
    /// reads the plugin's name from a folder's manifest.
    NearestManifest(fn(&Path) -> Option<String>),
    /// A skill is prefixed where several plugins have its name, unless a skill of the user's has that name too.
    AmongPlugins,
    /// A plugin's skill is prefixed only where its plain name is taken, as in the `all` view.
    WhereTaken,
}

impl Prefix {
    /// Whether every skill of a plugin is prefixed.
    pub fn is_always_given(self) -> bool {
        matches!(self, Self::Always | Self::NearestManifest(_))
    }
}

/// What an agent does with two skills of one name.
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

/// How an agent reads a skill's `requires-capabilities`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Gating {
    /// It ignores the field.
    None,
    /// The field counts as a list or as text.
    AnyForm,
    /// The field counts only as a list.
    ListOnly,
}
