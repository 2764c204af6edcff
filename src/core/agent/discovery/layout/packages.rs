//! Finding the packages of a monorepo that have skills of their own.

use std::path::PathBuf;

use enumset::EnumSet;

use super::roots::SUBTREE_DEPTH;
use crate::core::{
    agent::{Agent, discovery::rules::RootBase},
    sys::env::Env,
};

/// The folders below the project that hold a root of these agents. What git ignores is not walked, so there are none
/// outside git.
pub fn find(env: &Env, agents: EnumSet<Agent>) -> Vec<PathBuf> {
    let mut roots = Vec::new();
    for rule in agents.iter().flat_map(|agent| agent.rules().roots) {
        if matches!(rule.base, RootBase::Packages) {
            roots.push(rule.path);
        }
    }
    // A home folder that is kept in git is no monorepo.
    if roots.is_empty() || env.git_root().is_none_or(|top| env.home().starts_with(top)) {
        return Vec::new();
    }

    let walk = ignore::WalkBuilder::new(env.folder())
        .ignore(false)
        .git_global(false)
        .max_depth(Some(SUBTREE_DEPTH))
        .filter_entry(|entry| {
            entry.file_type().is_some_and(|kind| kind.is_dir())
                && entry.file_name() != "node_modules"
        })
        .build();
    let mut packages = Vec::new();
    for entry in walk.flatten() {
        if entry.depth() > 0 && roots.iter().any(|root| entry.path().join(root).is_dir()) {
            packages.push(entry.into_path());
        }
    }
    packages.sort();
    packages
}
