//! The entries in an agent's settings that switch skills on and off.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use foldhash::HashMap;
use globset::GlobMatcher;

use crate::core::{
    agent::{Reason, Scope, settings::file},
    skill::file::SKILL_FILE,
    sys::{env::Env, error::Result, wildcard::Wildcard},
};

/// How one agent's settings switch a skill off.
pub trait SwitchFormat: Sync {
    /// The file in which a skill of this scope is switched off.
    fn file(&self, env: &Env, scope: Scope) -> PathBuf;

    /// Gives the content of one of the agent's settings files with these edits made.
    fn edit(&self, env: &Env, path: &Path, old: &[u8], edits: &[SwitchEdit]) -> Result<Vec<u8>>;

    /// The levels that its entries can give a skill, the fullest first.
    fn levels(&self) -> &'static [Level] {
        &[Level::Full, Level::Off]
    }

    /// What an entry says for one of those levels. A plain list of the skills that are off has no word for `Full`.
    fn value_of(&self, level: Level) -> Option<Value> {
        match level {
            Level::Full => Some(Value::On),
            Level::Off => Some(Value::Off),
            Level::NameOnly | Level::WhenTyped => None,
        }
    }

    /// Whether the entries that `edit` writes name a skill's file, and so spare its namesakes in other projects.
    fn writes_paths(&self) -> bool {
        false
    }

    /// Whether an entry with this target is of the kind that `edit` writes.
    fn writes(&self, target: &Target) -> bool {
        target.is_exact()
    }

    /// Why one skill of a plugin cannot be switched, in words between the agent's name and the plugin's.
    fn plugin_obstacle(&self) -> Option<&'static str> {
        None
    }

    /// Whether an entry names the path by which the agent first finds a skill, and holds only in its file's own scope.
    fn goes_by_path(&self) -> bool {
        false
    }

    /// Whether this other file would overrule an entry in the project's usual one.
    fn outranks_project_file(&self, _env: &Env, _other: &Path) -> bool {
        false
    }
}

/// One entry in a settings file.
#[derive(Debug)]
pub struct Switch {
    pub target: Target,
    pub position: Position,
    /// The value as it is written, for an entry that has one and is not off.
    pub word: Option<String>,
    pub file: PathBuf,
    pub owner: Owner,
}

/// Who can change a switch.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Owner {
    Skilldeck,
    /// The entry is in a place that skilldeck does not write, and overrules what skilldeck would write.
    User,
    Administrator,
}

impl Switch {
    /// An entry that leaves its skills loaded.
    pub fn with_word(target: Target, position: Position, word: &str, file: &Path) -> Self {
        Self {
            target,
            position,
            word: Some(word.to_owned()),
            file: file.to_owned(),
            owner: Owner::Skilldeck,
        }
    }

    /// Marks the entry as the administrator's if it comes from a managed file.
    pub fn managed_if(self, is_managed: bool) -> Self {
        if is_managed {
            self.kept_by(Owner::Administrator)
        } else {
            self
        }
    }

    /// Marks the entry as one that only this owner can change.
    pub fn kept_by(mut self, owner: Owner) -> Self {
        let advice = match owner {
            Owner::Skilldeck => return self,
            Owner::User => "Change that setting.",
            Owner::Administrator => {
                "The machine's own settings are for its administrator to change."
            }
        };
        if let Position::Off(reason) = &mut self.position {
            *reason = Arc::new(Reason::new(reason.text.clone(), advice));
        }
        Self { owner, ..self }
    }

    pub fn is_off(&self) -> bool {
        matches!(self.position, Position::Off(_))
    }
}

/// The skills that a switch is about.
#[derive(Debug, Clone)]
pub enum Target {
    Everything,
    Name(String),
    NameInAnyCase(String),
    /// With `*` and `?`.
    Pattern(Wildcard),
    File(PathBuf),
    /// The file that is found at this path in a root of this scope. `written` is the entry that says so.
    Path {
        path: PathBuf,
        scope: Scope,
        written: String,
    },
    Glob(PathGlob),
}

/// A pattern for the skills in a folder. It may match a skill's file or its folder, by name or by path.
#[derive(Debug, Clone)]
pub struct PathGlob {
    pub matcher: GlobMatcher,
    pub scope: Scope,
    /// The folder whose skills it is about.
    pub below: PathBuf,
    /// Where a relative pattern starts.
    pub base: PathBuf,
}

impl PathGlob {
    fn matches(&self, skill: Switched) -> bool {
        if skill.scope != self.scope || !skill.path.starts_with(&self.below) {
            return false;
        }
        let folder = skill
            .path
            .parent()
            .filter(|_| skill.path.ends_with(SKILL_FILE));
        std::iter::once(skill.path).chain(folder).any(|path| {
            self.matcher.is_match(path)
                || self.matcher.is_match(file::relative(&self.base, path))
                || self.matcher.is_match(&*file::name_of(path))
        })
    }
}

/// What a switch can tell a skill by.
#[derive(Clone, Copy)]
pub struct Switched<'a> {
    pub name: &'a str,
    pub real: &'a Path,
    /// The path by which the agent finds it.
    pub path: &'a Path,
    pub scope: Scope,
}

impl<'a> Switched<'a> {
    /// A skill that has no file.
    pub fn bundled(name: &'a str) -> Self {
        Self {
            name,
            real: Path::new(""),
            path: Path::new(""),
            scope: Scope::System,
        }
    }
}

impl Target {
    fn matches(&self, skill: Switched) -> bool {
        let name = skill.name;
        match self {
            Self::Everything => true,
            Self::Name(wanted) => wanted == name,
            Self::NameInAnyCase(wanted) => wanted.to_lowercase() == name.to_lowercase(),
            Self::Pattern(pattern) => pattern.matches(name),
            Self::File(path) => path == skill.real,
            Self::Path { path, scope, .. } => path == skill.path && *scope == skill.scope,
            Self::Glob(glob) => glob.matches(skill),
        }
    }

    /// The name, where it is about one.
    pub fn name(&self) -> Option<&str> {
        match self {
            Self::Name(name) | Self::NameInAnyCase(name) => Some(name),
            Self::Everything
            | Self::Pattern(_)
            | Self::File(_)
            | Self::Path { .. }
            | Self::Glob(_) => None,
        }
    }

    /// Whether it names its skills, by name or by file.
    pub fn is_exact(&self) -> bool {
        !matches!(self, Self::Everything | Self::Pattern(_) | Self::Glob(_))
    }
}

/// What a switch makes of its skills.
#[derive(Debug)]
pub enum Position {
    On,
    /// In the catalogue without its description.
    NameOnly,
    /// Not in the catalogue, but it can be typed.
    UserOnly,
    Off(Arc<Reason>),
}

impl Position {
    pub fn level(&self) -> Level {
        match self {
            Self::On => Level::Full,
            Self::NameOnly => Level::NameOnly,
            Self::UserOnly => Level::WhenTyped,
            Self::Off(_) => Level::Off,
        }
    }
}

/// How much a model is told of a skill before it has chosen one. They sort from the most to the least.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, strum::Display)]
#[strum(serialize_all = "kebab-case")]
pub enum Level {
    Full,
    NameOnly,
    /// The model is told nothing, but the user can call the skill by its name.
    WhenTyped,
    Off,
}

/// All of an agent's switches. The last one that matches a skill decides.
#[derive(Debug, Default)]
pub struct Switches {
    all: Vec<Switch>,
    /// Positions in `all`, by the name in lower case.
    by_name: HashMap<String, Vec<usize>>,
    by_file: HashMap<PathBuf, Vec<usize>>,
    /// The positions of those that may match any skill.
    general: Vec<usize>,
}

impl Switches {
    pub fn push(&mut self, switch: Switch) {
        let positions = match &switch.target {
            Target::Name(name) | Target::NameInAnyCase(name) => {
                self.by_name.entry(name.to_lowercase()).or_default()
            }
            Target::File(path) | Target::Path { path, .. } => {
                self.by_file.entry(path.clone()).or_default()
            }
            Target::Everything | Target::Pattern(_) | Target::Glob(_) => &mut self.general,
        };
        positions.push(self.all.len());
        self.all.push(switch);
    }

    /// The switches that concern a skill, with the deciding one last.
    pub fn matching(&self, skill: Switched) -> Vec<&Switch> {
        if self.all.is_empty() {
            return Vec::new();
        }
        let mut positions = self.general.clone();
        positions.extend(
            self.by_name
                .get(&skill.name.to_lowercase())
                .into_iter()
                .flatten(),
        );
        for path in [skill.real, skill.path] {
            positions.extend(self.by_file.get(path).into_iter().flatten());
        }
        positions.sort_unstable();
        positions.dedup();
        let candidates = positions.into_iter().map(|position| &self.all[position]);
        candidates
            .filter(|switch| switch.target.matches(skill))
            .collect()
    }

    /// What the deciding switch makes of a skill.
    pub fn position(&self, skill: Switched) -> &Position {
        match self.matching(skill).last() {
            Some(switch) => &switch.position,
            None => &Position::On,
        }
    }
}

/// A change to the switches in one file.
#[derive(Debug, Clone)]
pub enum SwitchEdit {
    /// Gives a skill an entry of its own.
    Set(SwitchEntry),
    /// Takes out the entries with this target.
    Clear(Target),
}

/// The entry that a skill is to have.
#[derive(Debug, Clone)]
pub struct SwitchEntry {
    pub name: String,
    /// The skill's real file.
    pub real: PathBuf,
    /// The path by which the agent finds it.
    pub path: PathBuf,
    /// The folder that holds its root, unless a setting names that root.
    pub base: Option<PathBuf>,
    pub value: Value,
    /// Whether the skill's existing entry is the deciding one, and so can be edited in place.
    pub is_deciding: bool,
}

/// What an entry is to say.
#[derive(Debug, Clone, PartialEq)]
pub enum Value {
    Off,
    On,
    /// On, in the very word that the user had written, such as OpenCode's "ask".
    Word(String),
}
