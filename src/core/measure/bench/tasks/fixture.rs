//! The files with which a task's workspace begins, and where they may come from.

use std::path::{Component, Path, PathBuf};

use super::Task;
use crate::core::{
    files::{Blob, Leaf, Privacy, Tree},
    measure::bench::copy,
    sys::{
        env::Env,
        error::{Error, Result},
        file, git,
        remedy::Remedy,
    },
};

/// What an agent reads its settings or its skills from, at the top of a workspace.
const AGENT_SETTINGS: &[&str] = &[
    ".agents",
    ".claude",
    ".codex",
    ".gemini",
    ".opencode",
    "opencode.json",
    "opencode.jsonc",
    ".mcp.json",
    ".env",
    ".git",
];

/// A file or a folder that is put into the workspace.
#[derive(Debug, Clone, PartialEq)]
pub struct Fixture {
    pub origin: FixtureSource,
    /// Its path in the workspace.
    pub destination: PathBuf,
    /// Whether the agent is told of it, since the task's prompt need not name it.
    pub is_announced: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub enum FixtureSource {
    Text(String),
    Path(PathBuf),
}

impl FixtureSource {
    /// A relative path below the first of some folders that has it.
    pub fn first_of(folders: &[&Path], relative: &str) -> Self {
        let paths: Vec<_> = folders.iter().map(|folder| folder.join(relative)).collect();
        let found = paths.iter().find(|path| path.exists()).or(paths.first());
        Self::Path(found.cloned().unwrap_or_default())
    }
}

impl Fixture {
    pub fn new(origin: FixtureSource, destination: &str) -> Self {
        Self {
            origin,
            destination: destination.into(),
            is_announced: false,
        }
    }

    /// Its source path, if that does not exist.
    pub fn missing_path(&self) -> Option<&Path> {
        match &self.origin {
            FixtureSource::Path(path) if !path.exists() => Some(path),
            _ => None,
        }
    }
}

/// Reads a task's fixtures, as the workspace will hold them. One that is missing is passed over.
///
/// It is an error for one to come from outside the task's repository, or to land outside the workspace.
pub fn read(env: &Env, task: &Task, skill_file: &Path) -> Result<Tree> {
    let bounds = bounds(env, &task.source, file::parent(skill_file));
    let is_within_bounds = |real: &Path| bounds.iter().any(|bound| real.starts_with(bound));
    let refuse = |path: &Path, fault: &str| {
        let message = format!(
            "a fixture of the task {} {fault}: {}",
            task.id,
            path.display()
        );
        Error::failed(message).hint("Nothing was run. Correct the path in the task.")
    };

    let mut workspace = Tree::default();
    for fixture in &task.fixtures {
        let Some(destination) = inside_workspace(&fixture.destination) else {
            return Err(refuse(
                &fixture.destination,
                "would land outside the workspace",
            ));
        };
        let path = match &fixture.origin {
            FixtureSource::Text(_) if destination.as_os_str().is_empty() => {
                return Err(refuse(&fixture.destination, "has no name"));
            }
            FixtureSource::Text(text) => {
                workspace
                    .leaves
                    .insert(destination, Leaf::File(Blob::new(text.as_str())));
                continue;
            }
            FixtureSource::Path(path) => file::resolve(path),
        };
        if !is_within_bounds(&path) {
            return Err(refuse(&path, "comes from outside its repository"));
        }

        let all = copy::files_at(&path, is_within_bounds)?;
        let mut private = copy::private_among(env, file::parent(skill_file), &path, &all);
        // A sample that is committed with the task is no secret of the user's.
        private.retain(|private, privacy| {
            *privacy != Privacy::Secrets || !git::tracks(env, &file::resolve(private))
        });
        if let Some(privacy) = private.get(&path) {
            let message = format!(
                "the task {} would hand the agent {}, which {privacy}",
                task.id,
                env.short(&path)
            );
            return Err(Error::refused(message).hint(Remedy::AllowFile(path)));
        }

        for found in all {
            let is_private = private.contains_key(&path.join(&found.relative));
            if is_private
                || found.real == skill_file
                || gives_checks_away(&found.real, &task.source)
            {
                continue;
            }
            let mut place = file::join_unless_empty(&destination, &found.relative);
            if place.as_os_str().is_empty() {
                place = file::name_of(&path).as_ref().into();
            }
            workspace.leaves.insert(place, Leaf::File(found.blob));
        }
    }
    Ok(workspace)
}

/// The first of a workspace's files that could configure an agent, and so make it run a command.
pub fn agent_setting_in(workspace: &Tree) -> Option<&PathBuf> {
    workspace.leaves.keys().find(|path| {
        // Some file systems ignore case.
        let lower_case = PathBuf::from(path.to_string_lossy().to_lowercase());
        AGENT_SETTINGS
            .iter()
            .any(|name| lower_case.starts_with(name))
    })
}

/// The folders from which fixtures may come: the task's repository or its own folder, and the skill's.
fn bounds(env: &Env, source: &Path, skill_folder: &Path) -> [PathBuf; 2] {
    let source = file::resolve(source);
    // A home that is kept in git is not a task's repository.
    let below_home = |folder: &&Path| !env.home().starts_with(folder);
    let repository = git::top_of(&source).filter(below_home);

    let folder = file::parent(&source);
    let own_folder = if folder.ends_with("evals") {
        file::parent(folder)
    } else {
        folder
    };

    let bound = match repository {
        Some(repository) => repository,
        None if below_home(&own_folder) => own_folder,
        None => source.as_path(),
    };
    [bound.to_owned(), skill_folder.to_owned()]
}

/// A relative path without its `.` parts, unless it could lead out of the folder that it starts at.
fn inside_workspace(path: &Path) -> Option<PathBuf> {
    let mut plain = PathBuf::new();
    for part in path.components() {
        match part {
            Component::Normal(name) => plain.push(name),
            Component::CurDir => {}
            Component::ParentDir | Component::RootDir | Component::Prefix(_) => return None,
        }
    }
    Some(plain)
}

/// Whether a file would reveal the checks to the agent: the task's own file, or one of its graders.
fn gives_checks_away(real: &Path, source: &Path) -> bool {
    let source = file::resolve(source);
    real == source || real == source.join("case.yaml") || real.starts_with(source.join("graders"))
}
