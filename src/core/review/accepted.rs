//! The grave facts that someone has accepted. Each is remembered by its content, so it stays quiet until it changes.

use std::{collections::BTreeSet, path::PathBuf};

use serde::{Deserialize, Serialize};

use super::{Fact, FactKind, Facts};
use crate::core::{
    change::Plan,
    sys::{
        env::Env,
        error::Result,
        hash,
        store::{self, Record},
    },
};

/// Where accepted facts are kept.
#[derive(Debug, Clone)]
pub enum Ledger {
    Users,
    /// A file that a repository commits. It counts only where it is named, since any clone could bring one.
    File(PathBuf),
}

#[derive(Default, Serialize, Deserialize)]
struct AcceptedFacts {
    facts: BTreeSet<AcceptedFact>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct AcceptedFact {
    skill: String,
    kind: FactKind,
    /// This is for those who read the file. The hash decides.
    text: String,
    hash: String,
}

impl Record for AcceptedFacts {
    const VERSION: u32 = 1;
}

impl Ledger {
    pub fn users_folder(env: &Env) -> PathBuf {
        env.data_dir().join("accepted")
    }

    /// The user has a file for each skill, so that undoing one install does not depend on the others.
    fn path(&self, env: &Env, skill: &str) -> PathBuf {
        match self {
            Self::Users => {
                Self::users_folder(env).join(format!("{}.json", hash::of_path(skill.as_ref())))
            }
            Self::File(path) => path.clone(),
        }
    }

    /// The grave facts of a skill that have not been accepted.
    pub fn open_among(&self, env: &Env, skill: &str, facts: &Facts) -> Result<Vec<Fact>> {
        if facts.grave().next().is_none() {
            return Ok(Vec::new());
        }
        let accepted: AcceptedFacts = store::load(&self.path(env, skill))?.unwrap_or_default();
        let known: BTreeSet<_> = accepted
            .facts
            .iter()
            .filter(|known| known.skill == skill)
            .map(|known| (known.kind, &known.hash))
            .collect();
        Ok(facts
            .grave()
            .filter(|fact| !known.contains(&(fact.kind, &fact.content)))
            .cloned()
            .collect())
    }

    /// Plans remembering some facts of a skill as accepted.
    pub fn accept<'a>(
        &self,
        plan: &mut Plan,
        env: &Env,
        skill: &str,
        facts: impl IntoIterator<Item = &'a Fact>,
    ) -> Result<()> {
        let entry_for = |fact: &Fact| AcceptedFact {
            skill: skill.to_owned(),
            kind: fact.kind,
            text: fact.text.clone(),
            hash: fact.content.clone(),
        };
        let entries: Vec<_> = facts.into_iter().map(entry_for).collect();
        if entries.is_empty() {
            return Ok(());
        }

        let path = self.path(env, skill);
        let add = |old: &[u8]| {
            let mut accepted = if old.is_empty() {
                AcceptedFacts::default()
            } else {
                store::decode(&path, old)?
            };
            accepted.facts.extend(entries);
            store::encode(&accepted)
        };
        match self {
            Self::Users => plan.quietly(|plan| {
                plan.edit(&path, add)?;
                plan.keep_private(&path)
            }),
            Self::File(_) => plan.edit(&path, add),
        }
    }
}
