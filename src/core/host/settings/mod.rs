//! What the hosts' own settings say about skills.

pub mod claude;
mod codex;
mod codex_switches;
mod copilot;
mod gemini;
mod mewbo;
mod opencode;
mod switches;

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use serde::de::DeserializeOwned;

pub use self::switches::{Entry, Position, Switch, SwitchEdit, Switches, Target};
use super::{Host, Reason, Scope, plugins::Plugin};
use crate::core::{
    remedy::Remedy,
    skill::problem::{Code, FileProblem, Problem},
    sys::{
        config_file::{self, Dialect},
        env::Env,
        error::{Error, Result},
        file,
        json_members::{self, Container},
    },
};

/// Reads settings, and remembers which files it looked for and which were malformed.
pub struct Reader<'a> {
    pub env: &'a Env,
    pub consulted: Vec<PathBuf>,
    pub consulted_folders: Vec<PathBuf>,
    pub problems: Vec<FileProblem>,
}

impl<'a> Reader<'a> {
    pub fn new(env: &'a Env) -> Self {
        Self {
            env,
            consulted: Vec::new(),
            consulted_folders: Vec::new(),
            problems: Vec::new(),
        }
    }

    pub fn read<T: DeserializeOwned>(&mut self, path: &Path, dialect: Dialect) -> Option<T> {
        self.consulted.push(path.to_owned());
        config_file::read(path, dialect).unwrap_or_else(|error| {
            if self.problems.iter().all(|finding| finding.path != path) {
                self.problems
                    .push(Problem::new(Code::Settings, error.message).in_file(path));
            }
            None
        })
    }

    /// The folders in a folder.
    fn children(&mut self, folder: &Path) -> Vec<PathBuf> {
        self.consulted_folders.push(folder.to_owned());
        file::children(folder)
            .into_iter()
            .filter(|child| child.is_dir())
            .collect()
    }

    /// A setting that switches something off, worded for the user.
    fn off(&self, setting: &str, file: &Path, remedy: impl Into<Remedy>) -> Arc<Reason> {
        Arc::new(Reason::new(
            format!("switched off by {setting} in {}", self.env.short(file)),
            remedy,
        ))
    }

    fn switch_off(&self, target: Target, setting: &str, file: &Path) -> Switch {
        let remedy = match target {
            Target::Everything => "Change that setting.".into(),
            _ => Remedy::Enable,
        };
        Switch {
            target,
            position: Position::Off(self.off(setting, file, remedy)),
            word: None,
            file: file.to_owned(),
        }
    }
}

#[derive(Debug, Default)]
pub struct HostSettings {
    pub switches: Switches,
    pub roots: Vec<PathBuf>,
    pub plugins: Vec<Plugin>,
    /// Why the host reads none of the project's roots.
    pub project_barred: Option<Arc<Reason>>,
    /// A catalogue budget that the user has given the host, in characters.
    pub budget: Option<usize>,
    /// Codex leaves descriptions out of its catalogue unless this is set.
    pub lists_descriptions: bool,
}

impl HostSettings {
    pub fn read(host: Host, reader: &mut Reader) -> Self {
        match host {
            Host::Claude => claude::read(reader),
            Host::Codex => codex::read(reader),
            Host::Gemini => gemini::read(reader),
            Host::Opencode => opencode::read(reader),
            Host::Copilot => copilot::read(reader),
            Host::Mewbo => mewbo::read(reader),
            Host::Cursor | Host::Wave => Self::default(),
        }
    }
}

/// The file in which a host's skills of this scope are switched off, if it has such a setting.
pub fn switch_file(host: Host, env: &Env, scope: Scope) -> Option<PathBuf> {
    let in_project = scope == Scope::Project;
    match host {
        Host::Claude if in_project => Some(claude::local_file(env.top())),
        Host::Gemini if in_project => Some(env.project().join(".gemini/settings.json")),
        Host::Opencode if in_project => Some(opencode::file_in(env.top())),
        Host::Opencode => Some(opencode::file_in(&host.home(env))),
        Host::Codex => Some(host.home(env).join("config.toml")),
        Host::Claude | Host::Gemini | Host::Copilot => Some(host.home(env).join("settings.json")),
        Host::Cursor | Host::Wave | Host::Mewbo => None,
    }
}

/// Whether an entry with this target is the one that `disable` would write. Codex's are by file.
pub fn is_own_entry(host: Host, target: &Target) -> bool {
    match target {
        Target::File(_) => true,
        Target::Name(_) | Target::NameInAnyCase(_) => host != Host::Codex,
        Target::Everything | Target::Pattern(_) => false,
    }
}

/// Gives one of a host's settings files with these edits made.
pub fn write_switches(
    host: Host,
    env: &Env,
    path: &Path,
    old: &[u8],
    edits: &[SwitchEdit],
) -> Result<Vec<u8>> {
    let (dialect, container, members) = match host {
        Host::Codex => return codex_switches::write(env, path, old, edits),
        Host::Claude => (
            Dialect::Json,
            Container::object(&["skillOverrides"]),
            switches::as_object_edits(edits, "off"),
        ),
        Host::Opencode => (
            Dialect::Jsonc,
            Container::object_or_word(&["permission", "skill"]),
            switches::as_object_edits(edits, "deny"),
        ),
        Host::Gemini => (
            Dialect::JsonWithComments,
            Container::list(&["skills", "disabled"]),
            switches::as_list_edits(edits),
        ),
        Host::Copilot => (
            Dialect::Jsonc,
            Container::list(&["disabledSkills"]),
            switches::as_list_edits(edits),
        ),
        Host::Cursor | Host::Wave | Host::Mewbo => {
            return Err(Error::refused(format!(
                "{} has no setting that disables a skill",
                host.title()
            )));
        }
    };
    json_members::edit(path, old, dialect, &container, &members)
}
