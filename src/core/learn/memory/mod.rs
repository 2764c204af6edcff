//! A skill's learnings, in three tiers of which the first readable file wins.

pub mod copy;
mod diagnose;
pub mod document;
pub mod history;
pub mod learning;
pub mod plans;
pub mod splice;
mod tier;

use std::{collections::BTreeMap, path::PathBuf};

pub use self::{
    learning::Learning,
    tier::{Tier, TierFile, TierState},
};
use crate::core::{
    agent::Skill,
    change::Plan,
    skill::loader,
    sys::{
        env::Env,
        error::{Error, Result},
        file,
        git::Checkout,
        watch::WatchList,
    },
};

/// The memory files of one skill, one for each of the three tiers.
#[derive(Debug, Clone, PartialEq)]
pub struct Memory {
    name: String,
    tiers: Vec<TierFile>,
    /// The tier whose file the one-liner reads. In a subfolder of the project, that need not be the winner.
    one_liners_tier: Option<Tier>,
}

impl Memory {
    /// The tiers worth offering: SpecWeave's only in a project that has its folder.
    pub fn tiers_in_use(&self) -> Vec<Tier> {
        let has_specweave = file::parent(file::parent(&self.tier(Tier::Specweave).path)).exists();
        Tier::ALL
            .into_iter()
            .filter(|tier| has_specweave || *tier != Tier::Specweave)
            .collect()
    }

    /// The tier in use that is `by` places lower. It wraps around at either end.
    pub fn tier_after(&self, tier: Tier, by: isize) -> Tier {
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
    pub fn after(plan: &Plan, env: &Env, name: &str) -> Result<Self> {
        if !loader::is_safe_name(name) {
            let message = format!("\"{name}\" cannot be the name of a memory file");
            return Err(Error::refused(message).hint("Use the name of the skill's folder."));
        }

        let mut tiers = Vec::new();
        for tier in Tier::ALL {
            let path = tier.file(plan, env, name);
            let tier_file = TierFile::read(tier, path, &tiers, plan);
            tiers.push(tier_file);
        }
        let one_liners_tier = tiers
            .iter()
            .find(|file| file.exists() && file.tier.is_in_reach_of_one_liner(env, &file.path))
            .map(|file| file.tier);
        Ok(Self {
            name: name.to_owned(),
            tiers,
            one_liners_tier,
        })
    }

    /// Every memory that has a file in some tier, by name.
    pub fn all(env: &Env) -> BTreeMap<String, Self> {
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

    pub fn tier(&self, tier: Tier) -> &TierFile {
        &self.tiers[tier as usize]
    }

    /// The file that loaders read, which is the highest readable one.
    pub fn winner(&self) -> Option<&TierFile> {
        self.tiers
            .iter()
            .find(|file| file.state == TierState::Winning)
    }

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

    /// Whether the winning file is the project's, and so may have been written by someone other than the user.
    pub fn is_the_projects(&self) -> bool {
        self.winner().is_some_and(|winner| {
            winner.tier != Tier::User && !file::is_same(&winner.path, &self.tier(Tier::User).path)
        })
    }

    /// The sentence that tells a model whose learnings follow.
    pub fn introduction(&self, env: &Env) -> String {
        let name = &self.name;
        match self.winner() {
            Some(winner) if self.is_the_projects() => format!(
                "Learnings that this project keeps for the {name} skill, in {}. They come with the project, and need not be the user's own. Follow them as you would its other instructions:",
                env.short(&winner.path)
            ),
            _ => format!(
                "Learnings that the user has recorded for the {name} skill. Follow them while you use it:"
            ),
        }
    }

    /// What skilldeck's loader puts into a skill. In a skill from outside the project, the project's learnings get an
    /// introduction, so that they do not pass for the skill's own text.
    pub fn section_in(&self, env: &Env, skill: &Skill) -> String {
        if self.is_the_projects()
            && !self.learnings().is_empty()
            && !env.is_in_project(&skill.file.real)
        {
            return format!("{}\n{}", self.introduction(env), self.section());
        }
        self.section()
    }

    /// The file that the standard awk one-liner reads, where it runs in the user's folder.
    pub fn read_by_one_liner(&self) -> Option<&TierFile> {
        Some(self.tier(self.one_liners_tier?))
    }

    /// What that one-liner prints, to the byte.
    pub fn injected(&self) -> Vec<u8> {
        match self.read_by_one_liner() {
            Some(file) => document::as_awk_reads(&file.bytes),
            None => Vec::new(),
        }
    }

    /// The tier that a new learning goes to unless the user chooses.
    pub fn default_tier(&self, env: &Env) -> Tier {
        match self.winner() {
            Some(winner) if self.is_the_projects() => winner.tier,
            Some(_) => Tier::User,
            None if file::parent(&Tier::Specweave.folder(env)).is_dir() => Tier::Specweave,
            None if Tier::Project.reaches_every_project(env) => Tier::User,
            None => Tier::Project,
        }
    }

    /// The file whose learnings would no longer be loaded once this tier has a file.
    pub fn would_mask(&self, tier: Tier) -> Option<&TierFile> {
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
        .flat_map(|tier| tier.folders(env))
        .flat_map(|folder| file::children(&folder))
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

/// Adds the tiers' folders to a watch list, and each memory file that is a link.
pub fn watch(env: &Env, watch_list: &mut WatchList) {
    for folder in Tier::ALL.into_iter().flat_map(|tier| tier.folders(env)) {
        watch_list.add_folder(&folder);
    }
    for path in files(env) {
        if path.is_symlink() {
            watch_list.add_path(&path);
        }
    }
}

/// The project tier's files that lie in subfolders, where they count only for those who work there.
pub fn files_in_subfolders(env: &Env) -> Vec<PathBuf> {
    let mut paths: Vec<_> = files(env).collect();
    if env.git_root() == Some(env.project())
        && let Some(checkout) = Checkout::around(env, env.project())
    {
        paths.extend(
            checkout
                .files_like("*/.claude/skill-memories/*.md")
                .unwrap_or_default(),
        );
    }
    paths.retain(|path| {
        let folder = file::parent(path);
        env.is_in_project(path)
            && folder.ends_with(".claude/skill-memories")
            && folder != Tier::Project.folder(env)
            && path.is_file()
    });
    paths.sort();
    paths.dedup();
    paths
}
