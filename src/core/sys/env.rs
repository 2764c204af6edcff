//! The outside world as a value, so that the core never asks the process for it.

use std::{
    collections::BTreeMap,
    ffi::{OsStr, OsString},
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
    process::Command,
};

use super::{
    error::{At, Error, Result},
    file, hash,
};
use crate::core::sys::git;

/// Where a program keeps its settings for the whole machine.
#[derive(Debug, Clone, Copy)]
pub struct SystemFolder {
    /// Its name in `/etc`, or in the folder that `SKILLDECK_SYSTEM_DIR` names.
    pub in_etc: &'static str,
    /// Its whole path on macOS.
    pub on_macos: &'static str,
}

/// Outside git, any of these makes a folder a project.
const PROJECT_MARKERS: [&str; 7] = [
    ".agents/skills",
    ".claude/skills",
    ".claude/skill-memories",
    ".skilldeck.toml",
    ".specweave",
    "skills-lock.json",
    "wave.yaml",
];

/// The home, the project and the variables that every other call works from.
#[derive(Debug, Clone)]
pub struct Env {
    home: PathBuf,
    folder: PathBuf,
    project: PathBuf,
    git_root: Option<PathBuf>,
    vars: BTreeMap<OsString, OsString>,
    /// The paths that the user has allowed by name, as they wrote them.
    allowed: Vec<PathBuf>,
}

impl Env {
    /// Makes an environment from the folder to work in and a set of variables.
    ///
    /// It fails unless `HOME` is among them as an absolute path, and `folder` is an existing folder.
    pub fn new<K: Into<OsString>, V: Into<OsString>>(
        folder: &Path,
        vars: impl IntoIterator<Item = (K, V)>,
    ) -> Result<Self> {
        let vars: BTreeMap<OsString, OsString> = vars
            .into_iter()
            .map(|(key, value)| (key.into(), value.into()))
            .collect();
        let home = find_home(&vars)?;
        let folder = resolve_folder(folder)?;
        let git_root = git::top_of(&folder).map(Path::to_owned);
        let project = find_project(&folder, git_root.as_deref(), &home).to_owned();
        Ok(Self {
            home,
            folder,
            project,
            git_root,
            vars,
            allowed: Vec::new(),
        })
    }

    /// The home folder, with links resolved.
    pub fn home(&self) -> &Path {
        &self.home
    }

    /// The working folder, with links resolved. Agents start here, and so do relative paths.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// The project, which is the same from each of its folders.
    pub fn project(&self) -> &Path {
        &self.project
    }

    /// The working folder and its ancestors up to the project, nearest first.
    pub fn up_to_project(&self) -> impl Iterator<Item = &Path> {
        self.folder
            .ancestors()
            .take_while(|folder| folder.starts_with(&self.project))
    }

    /// The nearest folder, from the working folder up to the project, that holds `relative`. Without one, it is the
    /// project.
    pub fn owner_of(&self, relative: impl AsRef<Path>) -> &Path {
        self.up_to_project()
            .find(|folder| folder.join(&relative).exists())
            .unwrap_or(&self.project)
    }

    /// Whether a real path belongs to the project. Nothing does where the home is part of the project.
    pub fn is_in_project(&self, real: &Path) -> bool {
        real.starts_with(&self.project) && !self.home.starts_with(&self.project)
    }

    /// The same environment, in which the user has allowed a path by its name.
    pub fn allowing(&self, path: &Path) -> Self {
        let mut env = self.clone();
        env.allowed.push(path.to_owned());
        env
    }

    /// Whether the user has named a path: in full, by its last parts, or by a folder that holds it.
    pub fn allows(&self, path: &Path) -> bool {
        self.allowed.iter().any(|named| {
            let ends_so = path.ancestors().any(|step| step.ends_with(named));
            ends_so || path.starts_with(file::resolve(&self.expand(named)))
        })
    }

    /// The top of the git repository that holds the folder, if one does.
    pub fn git_root(&self) -> Option<&Path> {
        self.git_root.as_deref()
    }

    /// The top of the repository's main checkout, if the project is in a linked worktree.
    pub fn main_checkout(&self) -> Option<PathBuf> {
        let top = self.git_root()?;
        let pointer = file::read_text(&top.join(".git")).ok()?;
        let own_git_folder = top.join(pointer.strip_prefix("gitdir:")?.trim());
        // A submodule's git folder has no such file.
        let common = file::read_text(&own_git_folder.join("commondir")).ok()?;
        let git_folder = own_git_folder.join(common.trim()).canonicalize().ok()?;
        if !git_folder.ends_with(".git") {
            return None;
        }
        Some(file::parent(&git_folder).to_owned())
    }

    /// The environment of the same user, working in another folder.
    pub fn in_folder(&self, folder: &Path) -> Result<Self> {
        Ok(Self {
            allowed: self.allowed.clone(),
            ..Self::new(folder, self.vars.clone())?
        })
    }

    pub fn vars(&self) -> impl Iterator<Item = (&OsString, &OsString)> {
        self.vars.iter()
    }

    /// The value of a variable that is set, not empty and UTF-8.
    pub fn var(&self, name: &str) -> Option<&str> {
        self.raw_var(name)?.to_str()
    }

    /// The value of a variable that is set and not empty, in whatever encoding.
    fn raw_var(&self, name: &str) -> Option<&OsStr> {
        self.vars
            .get(OsStr::new(name))
            .map(OsString::as_os_str)
            .filter(|value| !value.is_empty())
    }

    pub fn flag(&self, name: &str) -> bool {
        self.var(name).is_some_and(Self::means_yes)
    }

    pub fn means_yes(value: &str) -> bool {
        matches!(value.to_lowercase().as_str(), "1" | "true" | "yes" | "on")
    }

    /// The path that a variable names, expanded and with links resolved.
    pub fn path_var(&self, name: &str) -> Option<PathBuf> {
        let value = self.raw_var(name)?;
        Some(file::resolve(&self.expand(value)))
    }

    /// Makes a path that a person wrote absolute: `~` is the home, and a relative one starts at the folder.
    pub fn expand(&self, path: impl AsRef<Path>) -> PathBuf {
        let path = path.as_ref();
        let absolute = match path.strip_prefix("~") {
            Ok(rest) => self.home.join(rest),
            Err(_) => self.folder.join(path),
        };
        // This drops each `.` and any slash at the end.
        absolute.components().collect()
    }

    /// The shortest plain way to name a path to the user.
    pub fn short(&self, path: &Path) -> String {
        if self.is_in_project(path) && path != self.project && path != self.folder {
            return file::relative(&self.folder, path).display().to_string();
        }
        match part_inside(&self.home, path) {
            Some(rest) => format!("~/{}", rest.display()),
            None if path == self.home => "~".into(),
            None => path.display().to_string(),
        }
    }

    /// The folder of a program's settings that hold for every user of the machine.
    pub fn system_folder(&self, folder: SystemFolder) -> PathBuf {
        match self.path_var("SKILLDECK_SYSTEM_DIR") {
            Some(instead) => instead.join(folder.in_etc),
            None if cfg!(target_os = "macos") => folder.on_macos.into(),
            None => Path::new("/etc").join(folder.in_etc),
        }
    }

    /// The folder that an XDG variable names, or else its default below the home.
    fn xdg(&self, name: &str, default: &str) -> PathBuf {
        // The XDG specification says to ignore a relative value.
        self.raw_var(name)
            .map(PathBuf::from)
            .filter(|path| path.is_absolute())
            .unwrap_or_else(|| self.home.join(default))
    }

    pub fn config_home(&self) -> PathBuf {
        self.xdg("XDG_CONFIG_HOME", ".config")
    }

    pub fn data_home(&self) -> PathBuf {
        self.xdg("XDG_DATA_HOME", ".local/share")
    }

    pub fn state_dir(&self) -> PathBuf {
        self.xdg("XDG_STATE_HOME", ".local/state").join("skilldeck")
    }

    pub fn data_dir(&self) -> PathBuf {
        self.data_home().join("skilldeck")
    }

    pub fn cache_dir(&self) -> PathBuf {
        self.xdg("XDG_CACHE_HOME", ".cache").join("skilldeck")
    }

    /// Where agents stop when they look upwards: at the git root, or else at the folder itself.
    pub fn top(&self) -> &Path {
        self.git_root().unwrap_or(&self.folder)
    }

    /// The folder and its ancestors up to that top, nearest first.
    pub fn up_to_top(&self) -> impl Iterator<Item = &Path> {
        self.folder
            .ancestors()
            .take_while(|folder| folder.starts_with(self.top()))
    }

    /// The folder that holds each project's state.
    pub fn all_projects_state_dir(&self) -> PathBuf {
        self.state_dir().join("projects")
    }

    /// Where this project's journal, trust and inbox are kept.
    pub fn project_state_dir(&self) -> PathBuf {
        self.all_projects_state_dir()
            .join(hash::of_path(&self.project))
    }

    /// `project_state_dir`, and then the folder in which format version 1 may hold the same state, if that is another.
    pub fn project_state_dirs(&self) -> Vec<PathBuf> {
        let by_top = self
            .all_projects_state_dir()
            .join(hash::of_path(self.top()));
        let mut folders = vec![self.project_state_dir(), by_top];
        folders.dedup();
        folders
    }

    /// A child process that sees this environment and starts in the folder.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command
            .env_clear()
            .envs(&self.vars)
            .env("PWD", &self.folder)
            .current_dir(&self.folder);
        command
    }

    /// The folders on PATH. A relative one is left out, since it would find a project's own files.
    pub fn program_folders(&self) -> impl Iterator<Item = PathBuf> {
        std::env::split_paths(self.raw_var("PATH").unwrap_or_default())
            .filter(|folder| folder.is_absolute())
    }

    pub fn which(&self, program: &str) -> Option<PathBuf> {
        self.program_folders()
            .map(|folder| folder.join(program))
            .find(|path| file::is_executable(path))
    }
}

/// The home folder that the variables name, with links resolved.
fn find_home(vars: &BTreeMap<OsString, OsString>) -> Result<PathBuf> {
    match vars.get(OsStr::new("HOME")).map(Path::new) {
        Some(home) if home.is_absolute() => Ok(file::resolve(home)),
        _ => Err(Error::failed("HOME is not set to an absolute path")
            .hint("Set HOME to your home folder.")),
    }
}

/// A folder with links resolved, once it is known to be one.
fn resolve_folder(folder: &Path) -> Result<PathBuf> {
    let folder = folder
        .canonicalize()
        .at("open the project folder", folder)?;
    if !folder.is_dir() {
        let message = format!("{} is not a folder", folder.display());
        return Err(Error::failed(message).hint("Name the project's folder."));
    }
    Ok(folder)
}

/// The project that a folder belongs to: its git repository, or else the nearest folder with skills or learnings.
///
/// The home never counts as the project of its subfolders, even if it is kept in git. Nor does a world-writable folder
/// such as `/tmp`.
fn find_project<'a>(folder: &'a Path, git_root: Option<&'a Path>, home: &Path) -> &'a Path {
    const ANYONE_MAY_WRITE: u32 = 0o002;

    if let Some(root) = git_root
        && !home.starts_with(root)
    {
        return root;
    }
    for above in folder.ancestors() {
        let is_everyones = above
            .metadata()
            .is_ok_and(|meta| meta.mode() & ANYONE_MAY_WRITE != 0);
        if home.starts_with(above) || is_everyones {
            break;
        }
        if PROJECT_MARKERS
            .iter()
            .any(|marker| above.join(marker).exists())
        {
            return above;
        }
    }
    folder
}

/// The rest of a path that lies inside a folder. The folder itself does not count as inside.
fn part_inside<'a>(folder: &Path, path: &'a Path) -> Option<&'a Path> {
    match path.strip_prefix(folder) {
        Ok(rest) if !rest.as_os_str().is_empty() => Some(rest),
        _ => None,
    }
}
