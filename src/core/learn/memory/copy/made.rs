//! Telling the copies that skilldeck has made from those that came with a skill, which are their author's text.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize};

use super::wording;
use crate::core::{
    change,
    change::Plan,
    learn::memory::{Learning, Memory},
    skill::loader::MarkedCopy,
    sys::{env::Env, error::Result, file, hash, store, store::Record, stored_path},
};
/// The record of one copy that was made on this machine.
#[derive(Serialize, Deserialize)]
struct Made {
    /// The real path of the skill's file.
    #[serde(with = "stored_path")]
    path: PathBuf,
    /// The sum in the copy's first mark.
    sum: String,
}

impl Record for Made {
    const VERSION: u32 = 1;
}

fn folder(env: &Env) -> PathBuf {
    env.state_dir().join("copies")
}

fn record_path(env: &Env, real: &Path) -> PathBuf {
    folder(env).join(format!("{}.json", hash::of_path(real)))
}

/// Plans recording that the file at a real path holds a copy of ours with this sum.
pub fn record(plan: &mut Plan, env: &Env, real: &Path, sum: &str) -> Result<()> {
    let made = store::encode(&Made {
        path: real.to_owned(),
        sum: sum.to_owned(),
    })?;
    plan.quietly(|plan| plan.write(&record_path(env, real), made))
}

/// Whether skilldeck keeps a copy up to date with its memory. A copy without a record counts if it holds the memory's
/// learnings, as a teammate's does, or if it is empty and names its own skill.
pub fn is_ours(env: &Env, real: &Path, copy: &MarkedCopy, memory: &Memory) -> bool {
    if let Ok(Some(made)) = store::load::<Made>(&record_path(env, real))
        && made.sum == copy.sum
    {
        return true;
    }
    let held = wording::learnings_in(copy.text);
    if held.is_empty() {
        return [real.file_stem(), file::parent(real).file_name()]
            .contains(&Some(copy.name.as_ref()));
    }

    let known = wording::as_copied(memory.tiers());
    let is_known = |learning: &Learning| known.contains(&learning.text);
    // A team's copy may be out of date, so one known learning is enough. Elsewhere, one match could be chance.
    if memory.is_the_projects() && env.is_in_project(real) {
        held.iter().any(is_known)
    } else {
        held.iter().all(is_known)
    }
}

/// The files in which a copy may have been made, in any project. The journals know of those that have no record.
pub fn files(env: &Env) -> BTreeSet<PathBuf> {
    let mut paths = change::changed_paths(env);
    paths.retain(|path| file::has_extension(path, &["md"]));
    for record in file::children(&folder(env)) {
        if let Ok(Some(made)) = store::load::<Made>(&record) {
            paths.insert(made.path);
        }
    }
    paths
}

#[cfg(test)]
mod tests {
    #[test]
    fn what_was_stored_opens_whole() {
        crate::testing::assert_opens_whole::<super::Made>("1/made-copy.json");
    }
}
