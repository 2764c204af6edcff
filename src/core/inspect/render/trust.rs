//! "Always run this skill's commands", bound to the project and to the content of the skill's folder.

use std::{collections::BTreeMap, path::Path};

use serde::{Deserialize, Serialize};

use super::Prompt;
use crate::core::{
    agent::Skill,
    files::{Leaf, Reading, Tree},
    sys::{env::Env, error::Result, file, hash, store, store::Record, stored_path::StoredPath},
};

const FILE: &str = "trust.json";

#[derive(Default, Serialize, Deserialize)]
struct Trust {
    /// For each project folder, from a skill's real path to the fingerprint that was trusted.
    projects: BTreeMap<StoredPath, BTreeMap<StoredPath, String>>,
}

impl Trust {
    /// The project's consents. Any that are stored under one of its subfolders are moved to the project.
    fn of_project(&mut self, env: &Env) -> &mut BTreeMap<StoredPath, String> {
        let mut all = BTreeMap::new();
        for (_, skills) in self.projects.extract_if(.., |StoredPath(folder), _| {
            folder.starts_with(env.project())
        }) {
            all.extend(skills);
        }
        self.projects.entry(env.project().into()).or_insert(all)
    }
}

impl Record for Trust {
    const VERSION: u32 = 1;
}

/// A hash of a skill's file, its folder, and whatever links in the folder lead to.
#[derive(Debug, Clone, PartialEq)]
pub struct Fingerprint(String);

/// Whether a prompt's commands may run without a question.
pub enum Consent {
    /// The user has answered "always" for files with this same fingerprint.
    Given,
    /// The user has to be asked. The answer "always" is stored with the fingerprint, and is not offered without one.
    Needed(Option<Fingerprint>),
}

/// Looks up whether the user has consented to a prompt's commands.
pub fn consent(env: &Env, skill: &Skill, prompt: &Prompt) -> Result<Consent> {
    let Ok(fingerprint) = fingerprint(skill) else {
        return Ok(Consent::Needed(None));
    };
    // Trust covers the files on disk, so a text from elsewhere, or from before an edit, always asks.
    let on_disk = Prompt::new(env, skill, prompt.arguments());
    if !on_disk.is_ok_and(|on_disk| on_disk.pending() == prompt.pending()) {
        return Ok(Consent::Needed(None));
    }

    if load(env)?.of_project(env).get(&key(skill)) == Some(&fingerprint.0) {
        Ok(Consent::Given)
    } else {
        Ok(Consent::Needed(Some(fingerprint)))
    }
}

/// Records that a skill's commands may run in this project for as long as it has this fingerprint.
pub fn grant(env: &Env, skill: &Skill, fingerprint: Fingerprint) -> Result<()> {
    change(env, |skills| {
        skills.insert(key(skill), fingerprint.0);
    })
}

pub fn revoke(env: &Env, skill: &Skill) -> Result<()> {
    change(env, |skills| {
        skills.remove(&key(skill));
    })
}

fn change(env: &Env, edit: impl FnOnce(&mut BTreeMap<StoredPath, String>)) -> Result<()> {
    let _lock = store::lock(env)?;
    let mut trust = load(env)?;
    edit(trust.of_project(env));
    store::save(&env.project_state_dir().join(FILE), &trust)
}

fn load(env: &Env) -> Result<Trust> {
    for folder in env.project_state_dirs() {
        if let Some(trust) = store::load(&folder.join(FILE))? {
            return Ok(trust);
        }
    }
    Ok(Trust::default())
}

fn key(skill: &Skill) -> StoredPath {
    StoredPath::from(&*skill.file.real)
}

fn fingerprint(skill: &Skill) -> Result<Fingerprint> {
    let mut hashes = vec![hash::of(skill.bytes()?)];
    if let Some(folder) = skill.folder() {
        let tree = Tree::read(folder, Reading::AllButGit)?;
        for (path, leaf) in &tree.leaves {
            if let Leaf::Link(_) = leaf {
                hashes.push(hash_of_target(&folder.join(path))?);
            }
        }
        hashes.push(tree.fingerprint());
    }
    Ok(Fingerprint(hash::of(hashes.join(" "))))
}

fn hash_of_target(link: &Path) -> Result<String> {
    if link.is_dir() {
        return Ok(Tree::read(link, Reading::AllButGit)?.fingerprint());
    }
    Ok(hash::of(file::read(link).unwrap_or_default()))
}
