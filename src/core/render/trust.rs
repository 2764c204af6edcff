//! "Always run this skill's commands", bound to the project and to the content of the skill's folder.

use std::{collections::BTreeMap, path::PathBuf};

use serde::{Deserialize, Serialize};

use crate::core::{
    change::{Leaf, Tree},
    host::Skill,
    sys::{
        env::Env,
        error::Result,
        file, hash,
        store::{self, Record},
        stored_path::StoredPath,
    },
};

/// For each project folder, from a skill's real path to the fingerprint that was trusted.
#[derive(Default, Serialize, Deserialize)]
struct Trust {
    projects: BTreeMap<StoredPath, BTreeMap<StoredPath, String>>,
}

impl Record for Trust {
    const VERSION: u32 = 1;
}

fn path(env: &Env) -> PathBuf {
    env.project_state_dir().join("trust.json")
}

/// Covers the file, its folder, and the files that links in the folder lead to.
pub fn fingerprint(skill: &Skill) -> Result<String> {
    let mut parts = vec![hash::of(file::read(&skill.path)?)];
    if let Some(folder) = skill.folder() {
        let tree = Tree::read(folder, &[".git"])?;
        let links = tree
            .0
            .iter()
            .filter(|(_, leaf)| matches!(leaf, Leaf::Link(_)))
            .map(|(link, _)| folder.join(link));
        for link in links {
            parts.push(if link.is_dir() {
                Tree::read(&link, &[".git"])?.fingerprint()
            } else {
                hash::of(file::read(&link).unwrap_or_default())
            });
        }
        parts.push(tree.fingerprint());
    }
    Ok(hash::of(parts.join(" ")))
}

pub fn is_trusted(env: &Env, skill: &Skill, fingerprint: &str) -> Result<bool> {
    let trust: Trust = store::load(&path(env))?.unwrap_or_default();
    Ok(trust
        .projects
        .get(&env.project().into())
        .and_then(|skills| skills.get(&StoredPath::from(&*skill.file.real)))
        .is_some_and(|trusted| trusted == fingerprint))
}

/// `None` takes the trust back.
pub fn set(env: &Env, skill: &Skill, fingerprint: Option<&str>) -> Result<()> {
    let _lock = store::lock(env)?;
    let mut trust: Trust = store::load(&path(env))?.unwrap_or_default();
    let skills = trust.projects.entry(env.project().into()).or_default();
    match fingerprint {
        Some(fingerprint) => {
            skills.insert(StoredPath::from(&*skill.file.real), fingerprint.to_owned())
        }
        None => skills.remove(&StoredPath::from(&*skill.file.real)),
    };
    store::save(&path(env), &trust)
}
