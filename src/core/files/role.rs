//! Which of the things in a skill's folder are the skill's own.

use std::{ffi::OsStr, path::Path};

/// Whether something in a skill's folder is the skill's own, and if not, what it is.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FileRole {
    Own,
    /// Files that running or browsing the skill leaves. Stored hashes leave them out, so their names must not change.
    Litter,
    /// What a package manager has put there for the skill's scripts.
    Dependency,
    /// git's own folder.
    Git,
}

impl FileRole {
    /// What a file or a folder of this name is, at any depth.
    pub fn named(name: &OsStr) -> Self {
        match name.to_str() {
            Some("__pycache__" | ".DS_Store") => Self::Litter,
            Some("node_modules" | ".venv") => Self::Dependency,
            _ if name.eq_ignore_ascii_case(".git") => Self::Git,
            _ => Self::Own,
        }
    }

    /// What a path inside the folder belongs to. The outermost name that is not the skill's own decides.
    pub fn of(inside: &Path) -> Self {
        let mut parts = inside.iter().map(Self::named);
        parts.find(|part| *part != Self::Own).unwrap_or(Self::Own)
    }
}

/// How much of a folder is read.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Reading {
    /// All that has to be put back by an undo.
    Everything,
    /// All that an author has shipped, or that a command could run.
    AllButGit,
    /// What is compared, copied and handed on as the skill.
    Own,
}

impl Reading {
    /// Whether a file or a folder of this name is read.
    pub fn takes(self, name: &OsStr) -> bool {
        match self {
            Self::Everything => true,
            Self::AllButGit => FileRole::named(name) != FileRole::Git,
            Self::Own => FileRole::named(name) == FileRole::Own,
        }
    }
}
