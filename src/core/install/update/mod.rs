//! Updating installed skills by a three-way merge of the base, the user's edits and the new version.

mod base;
mod merge;
mod one;

pub use self::one::{Resolution, Update, UpdateState};
use super::{lock::LockEdits, provenance::ProvenanceReader, sources::FetchedSources};
use crate::core::{
    change::Plan,
    host::{Listing, Skill},
    remedy::Remedy,
    sys::{
        env::Env,
        error::{Error, Result},
        task::Task,
    },
};

/// What a look at one skill's source gave.
#[derive(Debug, Clone)]
pub struct Checked {
    pub name: String,
    pub update: Result<Update>,
}

impl Checked {
    /// Why the skill cannot be updated: its source could not be read, or there is a conflict.
    pub fn error(&self) -> Option<Error> {
        match &self.update {
            Ok(update) => update.refusal(),
            Err(error) => Some(error.clone()),
        }
    }
}

/// The new versions of some installed skills, on their way from being fetched to being applied.
#[derive(Debug, Clone)]
pub struct Updates {
    pub checked: Vec<Checked>,
    /// The skills that the user named, if they named any.
    named: Vec<Skill>,
}

impl Updates {
    /// Fetches the sources of the named skills, or with none named those of all that a tool has installed.
    pub fn check(env: &Env, listing: &Listing, named: Vec<Skill>, task: &Task) -> Result<Self> {
        let mut registry = ProvenanceReader::new(env);
        let mut sources = FetchedSources::default();
        let mut checked = Vec::new();
        let skills = if named.is_empty() {
            &listing.skills
        } else {
            &named
        };
        for skill in skills {
            let update = match registry.provenance(skill) {
                Ok(Some(provenance)) => Update::prepare(env, skill, provenance, &mut sources, task),
                Ok(None) if named.is_empty() => continue,
                Ok(None) => Err(Error::refused(format!(
                    "nothing records where {} came from",
                    skill.name()
                ))
                .hint(Remedy::InstallToTrack)),
                Err(error) => Err(error),
            };
            task.check()?;
            checked.push(Checked {
                name: skill.name().to_owned(),
                update,
            });
        }
        Ok(Self { checked, named })
    }

    /// The updates of the skills whose sources could be read.
    pub fn all(&self) -> impl Iterator<Item = &Update> {
        self.checked
            .iter()
            .filter_map(|checked| checked.update.as_ref().ok())
    }

    /// Why the other skills' sources could not be read.
    pub fn errors(&self) -> impl Iterator<Item = &Error> {
        self.checked
            .iter()
            .filter_map(|checked| checked.update.as_ref().err())
    }

    /// Plans every update that has something new and no conflict.
    pub fn plan(&self, env: &Env, listing: &Listing) -> Result<Plan> {
        let ready: Vec<_> = self
            .all()
            .filter(|update| update.state() == UpdateState::Available)
            .collect();
        let names: Vec<_> = ready.iter().map(|update| update.name.as_str()).collect();
        let mut plan = Plan::new(format!("Update {}", names.join(", ")));

        let mut locks = LockEdits::default();
        for update in ready {
            update.add_to(&mut plan, env, &mut locks)?;
        }
        locks.add_to(&mut plan, env)?;
        for skill in &self.named {
            listing.note_rivals(&mut plan, env, skill);
        }
        Ok(plan)
    }

    /// What the user has written while settling conflicts. It exists nowhere else until the plan is applied.
    pub fn hand_merged(&self) -> impl Iterator<Item = &str> {
        self.all().flat_map(Update::hand_merged)
    }

    /// Stores that work after a failure, and makes the error say where.
    pub fn keep_hand_merged(&self, env: &Env, mut error: Error) -> Error {
        for update in self.all() {
            error = update.keep_hand_merged(env, error);
        }
        error
    }
}
