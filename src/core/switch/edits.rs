//! The changes to agents' switches that one operation makes, gathered so that each file is rewritten once.

use std::{
    collections::{BTreeMap, btree_map::Entry},
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize};

use crate::core::{
    agent::{Agent, settings::switches::SwitchEdit},
    change::Plan,
    files::Node,
    sys::{
        env::Env,
        error::{Error, Result},
        file, hash, store,
        store::Record,
    },
};

/// The values that `disable` has overwritten in one settings file, such as OpenCode's "ask", by the skill's name. The
/// agent's own file has no place for them.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
struct EarlierWords {
    words: BTreeMap<String, String>,
}

impl Record for EarlierWords {
    const VERSION: u32 = 1;
}

pub struct FileEdits {
    agent: Agent,
    edits: Vec<SwitchEdit>,
    stored: EarlierWords,
    earlier: EarlierWords,
}

impl FileEdits {
    pub fn push(&mut self, edit: SwitchEdit) {
        self.edits.push(edit);
    }

    /// Keeps the word that a skill has, for when it is enabled again.
    pub fn remember_word(&mut self, name: &str, word: &str) {
        self.earlier.words.insert(name.to_owned(), word.to_owned());
    }

    /// Gives the word that a skill had before it was disabled, and forgets it.
    pub fn take_word(&mut self, name: &str) -> Option<String> {
        self.earlier.words.remove(name);
        self.stored.words.get(name).cloned()
    }
}

pub struct SwitchEdits<'a> {
    env: &'a Env,
    files: BTreeMap<PathBuf, FileEdits>,
}

impl<'a> SwitchEdits<'a> {
    pub fn new(env: &'a Env) -> Self {
        Self {
            env,
            files: BTreeMap::new(),
        }
    }

    pub fn file(&mut self, agent: Agent, path: &Path) -> Result<&mut FileEdits> {
        match self.files.entry(path.to_owned()) {
            Entry::Occupied(known) => Ok(known.into_mut()),
            Entry::Vacant(new) => {
                let stored: EarlierWords =
                    store::load(&record_path(self.env, path))?.unwrap_or_default();
                Ok(new.insert(FileEdits {
                    agent,
                    edits: Vec::new(),
                    earlier: stored.clone(),
                    stored,
                }))
            }
        }
    }

    /// Plans the writes, and gives what kept any file from being edited.
    pub fn add_to(self, plan: &mut Plan) -> Vec<Error> {
        let mut errors = Vec::new();
        for (path, edits) in &self.files {
            if let Err(error) = add_file(plan, self.env, path, edits) {
                errors.push(error);
            }
        }
        errors
    }
}

fn add_file(plan: &mut Plan, env: &Env, path: &Path, file_edits: &FileEdits) -> Result<()> {
    let FileEdits {
        agent,
        edits,
        stored,
        earlier,
    } = file_edits;
    if !edits.is_empty()
        && let Some(format) = agent.profile().switches
    {
        plan.edit(path, |old| format.edit(env, path, old, edits))?;
    }
    if earlier == stored {
        return Ok(());
    }
    let record = record_path(env, path);
    plan.quietly(|plan| {
        if earlier.words.is_empty() {
            plan.replace(&record, Node::Absent, file::parent(&record))?;
            Ok(())
        } else {
            plan.write(&record, store::encode(earlier)?)
        }
    })
}

fn record_path(env: &Env, settings_file: &Path) -> PathBuf {
    env.state_dir().join("switches").join(format!(
        "{}.json",
        hash::of_path(&file::resolve(settings_file))
    ))
}

#[cfg(test)]
mod tests {
    #[test]
    fn what_was_stored_opens_whole() {
        crate::testing::assert_opens_whole::<super::EarlierWords>("1/switches.json");
    }
}
