//! What an agent's own settings say about skills, and the reader that every agent reads its files with.

pub mod json_switches;
pub mod plugins;
pub mod switches;

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
    sync::Arc,
};

use serde::de::DeserializeOwned;

use super::{
    Reason,
    catalog::CatalogSettings,
    settings::{
        plugins::Plugin,
        switches::{Owner, Position, Switch, Switches, Target},
    },
};
use crate::core::{
    skill::problem::{Code, FileProblem, Problem},
    sys::{config_file, config_file::Dialect, env::Env, file, remedy::Remedy},
};

/// What one agent's settings say about skills.
#[derive(Debug, Default)]
pub struct AgentSettings {
    /// The entries that switch skills on and off.
    pub switches: Switches,
    /// The folders of skills that the settings add.
    pub roots: Vec<PathBuf>,
    /// Those that its settings in the project add, where such come first.
    pub project_roots: Vec<PathBuf>,
    pub plugins: Vec<Plugin>,
    pub caveats: Caveats,
    /// Why the agent reads none of the project's roots, if that is so.
    pub project_barred: Option<Arc<Reason>>,
    /// Why it reads none of the user's own roots, if that is so.
    pub user_barred: Option<Arc<Reason>>,
    /// The roots that a setting switches off, and why.
    pub roots_off: Vec<(PathBuf, Arc<Reason>)>,
    pub catalog: CatalogSettings,
}

/// What stands in the way of skills that an agent loads.
#[derive(Debug, Default)]
pub struct Caveats {
    pub of_all: Option<Arc<Problem>>,
    pub by_name: HashMap<String, Arc<Problem>>,
}

/// The settings reader for an agent that has no settings about skills.
pub fn none(_: &mut Reader) -> AgentSettings {
    AgentSettings::default()
}

/// Reads settings files, and remembers which it looked for and which were malformed.
pub struct Reader<'a> {
    pub env: &'a Env,
    /// The files that were looked for, whether or not they are there.
    pub consulted: Vec<PathBuf>,
    /// The folders that were listed.
    pub consulted_folders: Vec<PathBuf>,
    /// One problem for each malformed file.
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

    /// Reads one file. A malformed one counts as absent, and becomes a problem.
    pub fn read<T: DeserializeOwned>(&mut self, path: &Path, dialect: Dialect) -> Option<T> {
        self.consulted.push(path.to_owned());
        match config_file::read(path, dialect) {
            Ok(content) => content,
            Err(error) => {
                if self.problems.iter().all(|known| known.path != path) {
                    self.problems
                        .push(Problem::new(Code::Settings, error.message).in_file(path));
                }
                None
            }
        }
    }

    /// Lists what is in a folder, by name.
    pub(super) fn children(&mut self, folder: &Path) -> Vec<PathBuf> {
        self.consulted_folders.push(folder.to_owned());
        file::children(folder)
    }

    pub(super) fn exists(&mut self, path: &Path) -> bool {
        self.consulted.push(path.to_owned());
        path.exists()
    }

    /// The first of some paths in a folder at which there is something.
    pub(super) fn first_of(&mut self, folder: &Path, paths: &[&str]) -> Option<PathBuf> {
        paths
            .iter()
            .map(|path| folder.join(path))
            .find(|path| self.exists(path))
    }

    pub(super) fn subfolders(&mut self, folder: &Path) -> Vec<PathBuf> {
        let mut children = self.children(folder);
        children.retain(|child| child.is_dir());
        children
    }

    /// The reason for something being switched off by a setting in a file.
    pub(super) fn off_by(
        &self,
        setting: &str,
        file: &Path,
        remedy: impl Into<Remedy>,
    ) -> Arc<Reason> {
        let text = format!("switched off by {setting} in {}", self.env.short(file));
        Arc::new(Reason::new(text, remedy))
    }

    /// The switch for a setting that turns skills off.
    pub(super) fn switch_off(&self, target: Target, setting: &str, file: &Path) -> Switch {
        let remedy = match target {
            Target::Everything => "Change that setting.".into(),
            _ => Remedy::Enable,
        };
        Switch {
            target,
            position: Position::Off(self.off_by(setting, file, remedy)),
            word: None,
            file: file.to_owned(),
            owner: Owner::Skilldeck,
        }
    }
}
