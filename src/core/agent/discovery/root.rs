//! A folder in which skills are looked for.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use serde::Serialize;

use super::rules::{Prefix, Walk};
use crate::core::{
    agent::{View, Why, discovery::rules::LooseFiles, settings::plugins::Plugin},
    skill::{
        header::Kind,
        repository::{Repository, plugin::DeclaredCommand},
    },
};

/// Whom a root belongs to. In the `all` view they win in this order.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    strum::Display,
    strum::EnumIter,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Scope {
    /// It lies in the project, or in a folder above it.
    Project,
    /// The user has added it, for one run or in skilldeck's settings.
    Extra,
    /// It applies to all of the user's projects.
    User,
    /// It comes with the agent, or from the machine's administrator.
    System,
    Plugin,
    /// It is the repository of skills that the user is working in. Its skills are not installed.
    Repository,
}

/// How an agent finds a root.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Approach {
    /// It looks from the project. Outside git, that can lead it to a root of the user's.
    FromProject,
    /// The path is built into the agent.
    Known,
    /// Its settings or a variable name the place.
    Added,
    /// It comes across it when it works in that part of the project.
    InPackage,
    /// It belongs to an agent that has no profile.
    OfOtherAgent,
    /// It does not. A project that uses a set has links into it.
    ThroughSets,
}

/// A folder of skills or commands, as one view reads it.
#[derive(Debug, Clone)]
pub struct Root {
    pub path: PathBuf,
    pub kind: Kind,
    pub scope: Scope,
    pub approach: Approach,
    /// How the view searches it.
    pub walk: Walk,
    pub loose_files: LooseFiles,
    /// Whether a skill's `paths` limit it to some files.
    pub honours_paths: bool,
    pub plugin: Option<Arc<Plugin>>,
    /// When the plugin's name stands in front of its skills' names.
    pub prefix: Prefix,
    /// What the plugin's manifest says of the one command that this root is.
    pub declared: Option<Arc<DeclaredCommand>>,
    /// The repository of skills that it is, or is part of.
    pub repository: Option<Arc<Repository>>,
    /// Why nothing in it is loaded, if that is so.
    pub barrier: Option<Why>,
}

impl Root {
    /// A root that is searched as the `all` view searches, with no plugin and no barrier.
    pub(super) fn plain(path: PathBuf, kind: Kind, scope: Scope) -> Self {
        Self {
            path,
            kind,
            scope,
            walk: View::All.rules().walk,
            loose_files: LooseFiles::Nowhere,
            honours_paths: false,
            approach: Approach::Known,
            plugin: None,
            prefix: Prefix::Never,
            declared: None,
            repository: None,
            barrier: None,
        }
    }

    /// A root in a repository of skills. It takes no name from an installed skill.
    pub(super) fn in_repository(path: PathBuf, repository: &Arc<Repository>) -> Self {
        Self {
            repository: Some(repository.clone()),
            barrier: Some(Why::NotInstalled),
            ..Self::plain(path, Kind::Skill, Scope::Repository)
        }
    }

    /// The repository whose top this root is. Its skills have been found already, so it needs no walk.
    pub(super) fn whole_repository(&self) -> Option<&Repository> {
        let repository = self.repository.as_deref()?;
        (repository.top == self.path).then_some(repository)
    }

    /// The folder that holds a root such as `.github/skills`.
    pub fn owner(&self) -> Option<&Path> {
        self.path.ancestors().nth(2)
    }

    /// Whether its skills meet those of the usual roots, so that two of one name are a matter for the user.
    pub fn shares_names(&self) -> bool {
        !matches!(self.approach, Approach::InPackage | Approach::OfOtherAgent)
    }

    /// The text of a command that is defined inline in its plugin's manifest, and so has no file.
    pub(super) fn content(&self) -> Option<&str> {
        self.declared.as_ref()?.content.as_deref()
    }

    /// A skill's name without this root's `plugin:` prefix.
    pub(super) fn without_plugin_prefix<'a>(&self, name: &'a str) -> &'a str {
        if let Some(plugin) = &self.plugin
            && let Some(rest) = name.strip_prefix(&plugin.name)
            && let Some(bare) = rest.strip_prefix(':')
        {
            return bare;
        }
        name
    }
}
