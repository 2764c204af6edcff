//! Sets: skills that load only in the projects that use them.
//!
//! Such a skill lies in a store that no agent reads, and each of those projects has links to it that git ignores. That
//! is the one way that works in every agent.

mod links;
mod members;

use std::{
    collections::{BTreeMap, BTreeSet},
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize};

pub use self::links::missing_here;
use crate::core::{
    agent::{Listing, Skill, View, discovery::forecast::Forecast},
    change::Plan,
    skill::{naming, needs},
    switch::{keep, keep::Changed},
    sys::{
        env::Env,
        error::{Error, Result},
        remedy::Remedy,
        store,
        store::Record,
        stored_path::StoredPath,
        text,
    },
};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Sets {
    pub sets: BTreeMap<String, SkillSet>,
    /// The folders below a project that get its links too, for an agent that does not look upwards.
    #[serde(default)]
    subfolders: BTreeSet<StoredPath>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct SkillSet {
    /// The names of their folders in the store.
    pub skills: BTreeSet<String>,
    pub projects: BTreeSet<StoredPath>,
}

impl Record for Sets {
    const VERSION: u32 = 1;
}

#[derive(Debug, Clone)]
pub enum SetChange {
    /// Makes these the skills of a set, which may be new.
    Save(String, Vec<Skill>),
    /// Adds skills to a set, which may be new.
    Add(String, Vec<Skill>),
    /// Has this project use more sets.
    Use(Vec<String>),
    Drop(Vec<String>),
    Delete(String),
    /// Makes the links that are missing where the user is.
    Mend,
}

/// The project whose sets count here. A worktree has those of its main checkout.
pub fn project(env: &Env) -> PathBuf {
    env.main_checkout()
        .unwrap_or_else(|| env.project().to_owned())
}

impl Sets {
    pub fn load(env: &Env) -> Result<Self> {
        Ok(store::load(&Self::path(env))?.unwrap_or_default())
    }

    pub fn path(env: &Env) -> PathBuf {
        env.data_dir().join("sets.json")
    }

    /// The names of the sets that a project uses.
    pub fn used_in(&self, project: &Path) -> Vec<&str> {
        let project = StoredPath(project.to_owned());
        self.sets
            .iter()
            .filter(|(_, set)| set.projects.contains(&project))
            .map(|(name, _)| name.as_str())
            .collect()
    }

    pub fn projects(&self) -> BTreeSet<&Path> {
        self.sets
            .values()
            .flat_map(|set| &set.projects)
            .map(|project| project.0.as_path())
            .collect()
    }

    fn skills_in(&self, project: &Path) -> BTreeSet<&String> {
        self.used_in(project)
            .into_iter()
            .flat_map(|name| &self.sets[name].skills)
            .collect()
    }

    fn members(&self) -> BTreeSet<&String> {
        self.sets.values().flat_map(|set| &set.skills).collect()
    }

    fn named(&mut self, name: &str) -> Result<&mut SkillSet> {
        self.sets.get_mut(name).ok_or_else(|| {
            Error::failed(format!("there is no set named \"{name}\"")).hint(Remedy::ManageSets)
        })
    }

    /// Plans the record, and the links of every project that either it or the earlier one names.
    fn write(&self, plan: &mut Plan, env: &Env, listing: &Listing, earlier: &Self) -> Result<()> {
        for project in earlier.projects().union(&self.projects()) {
            if self.skills_in(project) != earlier.skills_in(project)
                || *project == self::project(env)
            {
                links::bring_up_to_date(plan, env, listing, self, project)?;
            }
        }
        if self != earlier {
            plan.quietly(|plan| plan.write(&Self::path(env), store::encode(self)?))?;
        }
        Ok(())
    }
}

pub fn plan(env: &Env, listing: &Listing, change: &SetChange) -> Result<Plan> {
    let earlier = Sets::load(env)?;
    let mut sets = earlier.clone();
    let here = StoredPath(project(env));
    let mut joining = Vec::new();
    let title = match change {
        SetChange::Save(name, skills) | SetChange::Add(name, skills) => {
            naming::ensure_valid(name)?;
            joining = skills
                .iter()
                .map(|skill| members::own_copy(env, listing, skill))
                .collect::<Result<_>>()?;
            let set = sets.sets.entry(name.clone()).or_default();
            if matches!(change, SetChange::Save(..)) {
                set.skills.clear();
            }
            set.skills.extend(joining.iter().map(members::name_of));
            format!(
                "Save the set {name}, with {}",
                text::some_of(&Vec::from_iter(&set.skills))
            )
        }
        SetChange::Use(names) => {
            if env.home().starts_with(&here.0) {
                return Err(Error::refused(
                    "there is no project here: this folder holds your home",
                )
                .hint("Start skilldeck in the project."));
            }
            for name in names {
                sets.named(name)?.projects.insert(here.clone());
            }
            format!("Use {} in {}", text::all_of(names), env.short(&here.0))
        }
        SetChange::Drop(names) => {
            for name in names {
                sets.named(name)?.projects.remove(&here);
            }
            format!("Drop {} from {}", text::all_of(names), env.short(&here.0))
        }
        SetChange::Delete(name) => {
            sets.named(name)?;
            sets.sets.remove(name);
            format!("Delete the set {name}")
        }
        SetChange::Mend => {
            if env.folder() != env.project() {
                sets.subfolders.insert(StoredPath(env.folder().to_owned()));
            }
            "Link the project's sets here".to_owned()
        }
    };

    let mut plan = Plan::new(title);
    let all = listing.in_view(View::All);
    let mut changed = Vec::new();
    joining.sort_by_key(members::name_of);
    joining.dedup_by(|one, other| one.file.real == other.file.real);
    for skill in joining.iter().filter(|skill| !skill.is_in_set()) {
        changed.push(Changed {
            skill,
            real: members::take_in(&mut plan, env, listing, skill)?,
        });
    }
    for skill in all.skills.iter().filter(|skill| skill.is_in_set()) {
        let name = members::name_of(skill);
        if earlier.members().contains(&name) && !sets.members().contains(&name) {
            changed.push(Changed {
                skill,
                real: members::put_back(&mut plan, env, listing, skill)?,
            });
        }
    }
    sets.write(&mut plan, env, listing, &earlier)?;
    if plan.is_empty() {
        return Ok(plan);
    }

    let forecast = Forecast::of(listing, &plan);
    let kept_off = keep::follow_paths(&mut plan, env, listing, &changed)?;
    forecast.note(&mut plan, env, &kept_off);
    if matches!(change, SetChange::Use(_)) {
        links::note_shortfalls(&mut plan, listing);
    }
    if let SetChange::Save(name, _) | SetChange::Add(name, _) = change {
        if sets.sets[name].projects.is_empty() {
            plan.note_with_remedy(
                "These skills now load only in the projects that use the set, and none does yet.",
                Remedy::ManageSets,
            );
        }
        note_needs(&mut plan, &all, &sets, name, &joining);
    }
    if let SetChange::Drop(names) = change {
        let still_here = sets.skills_in(&here.0);
        let is_lost = |skill: &&Skill| {
            skill.is_in_set()
                && names
                    .iter()
                    .any(|name| earlier.sets[name].skills.contains(&members::name_of(skill)))
                && !still_here.contains(&members::name_of(skill))
        };
        all.note_dependents(
            &mut plan,
            &all.skills
                .iter()
                .filter(is_lost)
                .cloned()
                .collect::<Vec<_>>(),
        );
    }
    Ok(plan)
}

/// Warns of skills that need one of a set's, and of those that the set's need from another set.
fn note_needs(plan: &mut Plan, listing: &Listing, sets: &Sets, name: &str, own: &[Skill]) {
    listing.note_dependents(plan, own);
    let elsewhere: Vec<_> = sets
        .members()
        .into_iter()
        .filter(|member| !sets.sets[name].skills.contains(*member))
        .map(String::as_str)
        .collect();
    for skill in own {
        for needed in needs::among(&skill.source().unwrap_or_default(), &elsewhere) {
            plan.note(format!(
                "{} needs {needed}, which is in another set.",
                skill.name()
            ));
        }
    }
}

/// Takes skills that are being removed out of their sets, and their links out of every project.
pub(super) fn forget(
    plan: &mut Plan,
    env: &Env,
    listing: &Listing,
    removed: &[&Skill],
) -> Result<()> {
    let names: BTreeSet<_> = removed
        .iter()
        .filter(|skill| skill.is_in_set())
        .map(|skill| members::name_of(skill))
        .collect();
    if names.is_empty() {
        return Ok(());
    }
    let earlier = Sets::load(env)?;
    let mut sets = earlier.clone();
    for set in sets.sets.values_mut() {
        set.skills.retain(|name| !names.contains(name));
    }
    sets.write(plan, env, listing, &earlier)
}
