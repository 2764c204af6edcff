//! What the hosts' own settings say about skills.

pub mod claude;
mod codex;
mod copilot;
mod gemini;
mod mewbo;
pub mod opencode;

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use serde::de::DeserializeOwned;

use super::{Host, Reason, plugins::Plugin};
use crate::core::{
    skill::problem::{Code, Finding, Problem},
    sys::{
        config_file::{self, Dialect},
        env::Env,
        file, text,
    },
};

/// Reads settings, and remembers which files it looked for and which were malformed.
pub struct Reader<'a> {
    pub env: &'a Env,
    pub consulted: Vec<PathBuf>,
    pub consulted_folders: Vec<PathBuf>,
    pub findings: Vec<Finding>,
}

impl<'a> Reader<'a> {
    pub fn new(env: &'a Env) -> Self {
        Self { env, consulted: Vec::new(), consulted_folders: Vec::new(), findings: Vec::new() }
    }

    pub fn read<T: DeserializeOwned>(&mut self, path: &Path, dialect: Dialect) -> Option<T> {
        self.consulted.push(path.to_owned());
        config_file::read(path, dialect).unwrap_or_else(|error| {
            if self.findings.iter().all(|finding| finding.path != path) {
                self.findings.push(Problem::new(Code::Settings, error.message).in_file(path));
            }
            None
        })
    }

    /// The folders in a folder.
    fn children(&mut self, folder: &Path) -> Vec<PathBuf> {
        self.consulted_folders.push(folder.to_owned());
        file::children(folder).into_iter().filter(|child| child.is_dir()).collect()
    }

    /// A setting that switches something off, worded for the user.
    fn off(&self, setting: &str, file: &Path, remedy: &str) -> Arc<Reason> {
        Arc::new(Reason::new(format!("switched off by {setting} in {}", self.env.short(file)), remedy))
    }

    fn switch_off(&self, target: Target, setting: &str, file: &Path) -> Switch {
        let remedy = match target {
            Target::Everything => "Change that setting.",
            _ => "`skilldeck enable`, or d in the browser, switches it on.",
        };
        Switch { target, position: Position::Off(self.off(setting, file, remedy)), file: file.to_owned() }
    }
}

#[derive(Debug, Default)]
pub struct HostSettings {
    /// The last one that matches a skill decides.
    pub switches: Vec<Switch>,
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

    pub fn position(&self, name: &str, real: &Path) -> &Position {
        self.switches
            .iter()
            .rfind(|switch| switch.target.matches(name, real))
            .map_or(&Position::On, |switch| &switch.position)
    }
}

#[derive(Debug)]
pub struct Switch {
    pub target: Target,
    pub position: Position,
    pub file: PathBuf,
}

#[derive(Debug)]
pub enum Target {
    Everything,
    Name(String),
    NameInAnyCase(String),
    /// With `*` and `?`.
    Pattern(String),
    File(PathBuf),
}

impl Target {
    pub fn matches(&self, name: &str, real: &Path) -> bool {
        match self {
            Self::Everything => true,
            Self::Name(wanted) => wanted == name,
            Self::NameInAnyCase(wanted) => wanted.to_lowercase() == name.to_lowercase(),
            Self::Pattern(pattern) => text::wildcard_matches(pattern, name),
            Self::File(path) => path == real,
        }
    }
}

#[derive(Debug)]
pub enum Position {
    On,
    /// In the catalogue without its description.
    NameOnly,
    /// Not in the catalogue, but it can be typed.
    UserOnly,
    Off(Arc<Reason>),
}
