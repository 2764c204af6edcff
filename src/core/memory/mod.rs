//! A skill's learnings, in three tiers of which the first readable file wins.

mod diagnose;
pub mod document;
pub mod history;
pub mod learning;
pub mod plans;
pub mod splice;
mod tier;

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

pub use self::{
    learning::Learning,
    tier::{Tier, TierFile, TierState},
};
use crate::core::{
    change::Plan,
    skill::loader,
    sys::{
        env::Env,
        error::{Error, Result},
        file,
        watch::WatchList,
    },
};

/// The memory files of one skill, one for each of the three tiers.
#[derive(Debug, Clone, PartialEq)]
pub struct Memory {
    name: String,
    tiers: Vec<TierFile>,
}

impl Memory {
    /// The tiers worth offering: SpecWeave's only in a project that has its folder.
    pub(crate) fn tiers_in_use(&self) -> Vec<Tier> {
        let has_specweave = file::parent(file::parent(&self.tier(Tier::Specweave).path)).exists();
        Tier::ALL
            .into_iter()
            .filter(|tier| has_specweave || *tier != Tier::Specweave)
            .collect()
    }

    /// The tier in use that is `by` places lower. It wraps around at either end.
    pub(crate) fn tier_after(&self, tier: Tier, by: isize) -> Tier {
        let tiers = self.tiers_in_use();
        let position = tiers.iter().position(|other| *other == tier).unwrap_or(0);
        let wrapped = (position as isize + by).rem_euclid(tiers.len() as isize);
        tiers[wrapped as usize]
    }

    /// Reads a skill's file in each tier, and finds which one wins.
    ///
    /// `name` is the file's name without `.md`; see `Skill::memory_name`. A name that could lead
    /// out of a memory folder is refused.
    pub fn resolve(env: &Env, name: &str) -> Result<Self> {
        Self::after(&Plan::default(), env, name)
    }

    /// The memory as it will be once a plan has been applied.
    pub(crate) fn after(plan: &Plan, env: &Env, name: &str) -> Result<Self> {
        if !loader::is_safe_name(name) {
            let message = format!("\"{name}\" cannot be the name of a memory file");
            return Err(Error::refused(message).hint("Use the name of the skill's folder."));
        }

        let mut tiers = Vec::new();
        for tier in Tier::ALL {
            let path = tier.folder(env).join(format!("{name}.md"));
            let tier_file = TierFile::read(tier, path, &tiers, plan);
            tiers.push(tier_file);
        }
        Ok(Self {
            name: name.to_owned(),
            tiers,
        })
    }

    /// Every memory that has a file in some tier, by name.
    pub(crate) fn all(env: &Env) -> BTreeMap<String, Self> {
        let mut memories = BTreeMap::new();
        for name in names(env) {
            if let Ok(memory) = Self::resolve(env, &name) {
                memories.insert(name, memory);
            }
        }
        memories
    }

    /// The name of the memory files, without `.md`.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// What each tier holds, highest first.
    pub fn tiers(&self) -> &[TierFile] {
        &self.tiers
    }

    /// What one tier holds.
    pub(crate) fn tier(&self, tier: Tier) -> &TierFile {
        &self.tiers[tier as usize]
    }

    /// The file that loaders read, which is the highest readable one.
    pub fn winner(&self) -> Option<&TierFile> {
        self.tiers
            .iter()
            .find(|file| file.state == TierState::Winning)
    }

    /// The winning file's learnings.
    pub fn learnings(&self) -> &[Learning] {
        match self.winner() {
            Some(winner) => &winner.learnings,
            None => &[],
        }
    }

    /// The winning file's Learnings section, whatever its line ends, encoding or heading's
    /// spelling.
    pub fn section(&self) -> String {
        self.winner().map(TierFile::section).unwrap_or_default()
    }

    /// The section of the user's file, which is what a project without a file of its own gets.
    pub(crate) fn section_for_every_project(&self) -> String {
        let user = self.tier(Tier::User);
        match user.state {
            TierState::Same => self.section(),
            _ => user.section(),
        }
    }

    /// What the standard awk one-liner prints, to the byte.
    pub fn injected(&self) -> Vec<u8> {
        match self.winner() {
            Some(winner) => document::as_awk_reads(&winner.bytes),
            None => Vec::new(),
        }
    }

    /// The tier that a new learning goes to unless the user chooses.
    pub(crate) fn default_tier(&self, env: &Env) -> Tier {
        match self.winner() {
            Some(winner) => winner.tier,
            None if env.project().join(".specweave").is_dir() => Tier::Specweave,
            None => Tier::Project,
        }
    }

    /// The file whose learnings would no longer be loaded once this tier has a file.
    pub(crate) fn would_mask(&self, tier: Tier) -> Option<&TierFile> {
        let winner = self.winner()?;
        if tier.is_above(winner.tier) && !winner.learnings.is_empty() {
            Some(winner)
        } else {
            None
        }
    }
}

/// The memory files of every skill, in every tier.
fn files(env: &Env) -> impl Iterator<Item = PathBuf> {
    Tier::ALL
        .into_iter()
        .flat_map(|tier| file::children(&tier.folder(env)))
        .filter(|path| path.extension().is_some_and(|ending| ending == "md"))
}

/// The names that have a file in some tier, sorted.
pub fn names(env: &Env) -> Vec<String> {
    let mut names = Vec::new();
    for path in files(env) {
        if let Some(stem) = path.file_stem()
            && let Some(name) = stem.to_str()
        {
            names.push(name.to_owned());
        }
    }
    names.sort();
    names.dedup();
    names
}

/// The project whose learnings count for an agent that works in this folder: the nearest that has any.
pub fn nearest_project(env: &Env) -> &Path {
    let has_memories = |folder: &&Path| {
        folder.join(".specweave").is_dir() || folder.join(".claude/skill-memories").is_dir()
    };
    env.up_to_top().find(has_memories).unwrap_or(env.project())
}

/// Adds the tiers' folders to a watch list, and each memory file that is a link.
pub fn watch(env: &Env, watch_list: &mut WatchList) {
    for tier in Tier::ALL {
        watch_list.add_folder(&tier.folder(env));
    }
    for path in files(env) {
        if path.is_symlink() {
            watch_list.add_path(&path);
        }
    }
}
