//! How a project's installed skills compare with its lock. This needs no fetch.

use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::{lock, provenance::Receipt};
use crate::core::{
    agent::{Layout, Scope, View, placement::Destination},
    files::{FileRole, Reading, Tree},
    source::{package, pin::Pin},
    sys::{env::Env, error::Result, file, remedy::Remedy},
};

/// How one skill compares with the lock. It displays as words that follow the skill's name.
#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
pub enum LockState {
    #[strum(to_string = "is as the lock names it")]
    Locked,
    #[strum(to_string = "is in the lock, but not installed")]
    Missing,
    /// It is an unedited copy of another version.
    #[strum(to_string = "is another version than the lock names")]
    Outdated,
    #[strum(to_string = "has been edited, and so differs from the lock")]
    Edited,
    /// It differs from the locked version, and only a fetch could tell whether it was edited.
    #[strum(to_string = "differs from the version that the lock names")]
    Differs,
    /// skilldeck has installed it in the project, and someone has taken it out of the lock since.
    #[strum(to_string = "is installed, but no longer in the lock")]
    Dropped,
    /// Only a check for a named agent gives this.
    #[strum(to_string = "is not linked for every agent that was named")]
    Unlinked,
}

impl LockState {
    /// What would end the difference.
    pub fn remedy(self) -> Remedy {
        match self {
            Self::Edited => "To get the locked version, move its folder away and restore.".into(),
            Self::Dropped => "Remove it, or install it to the project again.".into(),
            Self::Locked | Self::Missing | Self::Outdated | Self::Differs | Self::Unlinked => {
                Remedy::Restore
            }
        }
    }

    /// Compares the skill in a folder with a pin.
    pub fn of(env: &Env, folder: &Path, pin: &Pin) -> Self {
        if !folder.exists() {
            return Self::Missing;
        }
        let folder = file::resolve(folder);
        let receipt = Receipt::load(env, &folder).ok().flatten();
        let is_unedited = receipt
            .as_ref()
            .is_some_and(|receipt| !receipt.is_edited(env));
        let is_of_version = receipt
            .as_ref()
            .is_some_and(|receipt| receipt.is_of_version(env, pin));

        let has_locked_files = || {
            let Ok(files) = Tree::read(&folder, Reading::Own) else {
                return false;
            };
            // A lock's hash does not cover links, so they are compared with the receipt's base. Without a base, only a
            // link that leads out of the skill counts as a difference.
            let base = receipt
                .as_ref()
                .filter(|_| is_of_version)
                .and_then(|receipt| receipt.base(env).ok());
            let has_locked_links = match base {
                Some(base) => files.links().eq(base
                    .links()
                    .filter(|(path, _)| FileRole::of(path) == FileRole::Own)),
                None => package::refuse_escaping_links(&folder, &files).is_ok(),
            };
            // A source may ship files that are usually left out, such as `.venv`, and its hash then covers them.
            let matches_whole =
                || Tree::read(&folder, Reading::AllButGit).is_ok_and(|whole| pin.matches(&whole));
            has_locked_links && (pin.matches(&files) || matches_whole())
        };
        if pin.hash.is_empty() || (is_unedited && is_of_version) || has_locked_files() {
            Self::Locked
        } else if is_unedited {
            Self::Outdated
        } else if is_of_version {
            Self::Edited
        } else {
            Self::Differs
        }
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct LockedSkill {
    pub name: String,
    /// Its real folder, or where that would be.
    pub folder: PathBuf,
    pub lock_state: LockState,
}

/// The state of each skill in the project's nearest lock. The list is empty without a lock.
pub fn of_project(env: &Env, layout: &Layout) -> Result<Vec<LockedSkill>> {
    if !lock::path(env).exists() {
        return Ok(Vec::new());
    }
    let owner = lock::owner(env);
    let entries = lock::read(&lock::path(env))?;
    let project_roots: Vec<_> = layout
        .roots(View::All)
        .iter()
        .filter(|root| root.scope == Scope::Project && root.path.starts_with(owner))
        .collect();

    let judge = |(name, entry): (&String, &lock::LockEntry)| {
        // A skill that was installed for one agent alone, or moved, lies in that agent's folder.
        let usual = Destination::Project.folder(env, name);
        let elsewhere = || {
            project_roots
                .iter()
                .map(|root| root.path.join(name))
                .find(|folder| folder.is_dir())
        };
        let folder = if usual.exists() {
            usual
        } else {
            elsewhere().unwrap_or(usual)
        };
        LockedSkill {
            name: name.clone(),
            lock_state: LockState::of(env, &folder, &entry.pin()),
            folder: file::resolve(&folder),
        }
    };
    let mut skills: Vec<_> = entries
        .par_iter()
        .filter(|(name, _)| !name.is_empty())
        .map(judge)
        .collect();

    for folder in file::children(&file::resolve(&Destination::Project.root(env))) {
        let name = file::name_of(&folder).into_owned();
        // Where the project is the home, the user's own skills lie here too.
        if !entries.contains_key(&name)
            && owner != env.home()
            && matches!(Receipt::load(env, &folder), Ok(Some(_)))
        {
            skills.push(LockedSkill {
                name,
                folder,
                lock_state: LockState::Dropped,
            });
        }
    }
    Ok(skills)
}
