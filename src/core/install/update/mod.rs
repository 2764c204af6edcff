//! Updating installed skills by a three-way merge of the base, the user's edits and the new version.

mod base;
pub mod known;
mod one;
pub mod summary;

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};

use self::base::Bases;
pub use self::{
    one::{Resolution, Update, UpdateState},
    summary::NewSkill,
};
use super::{
    lock::LockEdits,
    provenance::{Provenance, ProvenanceReader},
};
use crate::core::{
    agent::{Listing, Skill},
    change::Plan,
    source::{
        Location, fetch,
        fetch::{Depth, Fetched, FetchedSources, cache},
    },
    sys::{
        env::Env,
        error::{Error, Result},
        monitor::Monitor,
        remedy::Remedy,
        text,
    },
};

/// The result of checking one skill's source for an update.
#[derive(Debug, Clone)]
pub struct UpdateCheck {
    pub name: String,
    pub update: Result<Update>,
    /// Whether its source no longer has the skill. `update` is then an error that says so.
    pub is_retired: bool,
}

impl UpdateCheck {
    fn new(skill: &Skill, update: Result<Update>) -> Self {
        Self {
            name: skill.name().to_owned(),
            update,
            is_retired: false,
        }
    }

    fn retired(skill: &Skill, fetched: &Fetched) -> Self {
        let message = format!(
            "{} is retired: {} no longer holds it",
            skill.name(),
            fetched.source
        );
        let error = Error::refused(message)
            .hint("The installed copy is untouched. Remove it if you no longer want it.");
        Self {
            is_retired: true,
            ..Self::new(skill, Err(error))
        }
    }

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
    pub checked: Vec<UpdateCheck>,
    /// What the sources have gained since the user installed from them.
    pub new_skills: Vec<NewSkill>,
    sources: Vec<Fetched>,
    /// The skills that the user named, if they named any.
    named: Vec<Skill>,
}

impl Updates {
    /// Fetches the sources of the named skills, or with none named those of all that a tool has installed.
    pub fn check(
        env: &Env,
        listing: &Listing,
        named: Vec<Skill>,
        monitor: &Monitor,
    ) -> Result<Self> {
        let skills = if named.is_empty() {
            &listing.skills
        } else {
            &named
        };
        let mut reader = ProvenanceReader::new(env);
        let mut tracked = Vec::new();
        for skill in skills {
            match reader.provenance(skill).transpose() {
                Some(provenance) => tracked.push((skill, provenance)),
                None if named.is_empty() => {}
                None => {
                    let error =
                        Error::refused(format!("nothing records where {} came from", skill.name()));
                    tracked.push((skill, Err(error.hint(Remedy::InstallToTrack))));
                }
            }
        }

        let provenances = tracked
            .iter_mut()
            .flat_map(|(_, provenance)| provenance)
            .collect();
        follow_releases(env, provenances, monitor);
        let locations = tracked
            .iter()
            .flat_map(|(_, provenance)| provenance)
            .map(|provenance| &provenance.source.location);
        let sources = FetchedSources::fetch(env, locations, Depth::Recent, monitor)?;

        let bases = Bases::new(env, monitor);
        let check_one = |skill, provenance: Provenance| {
            let fetched = sources.get(&provenance.source.location)?;
            match Update::prepare(skill, provenance, fetched, &bases, monitor)? {
                Some(update) => Ok(UpdateCheck::new(skill, Ok(update))),
                None => Ok(UpdateCheck::retired(skill, fetched)),
            }
        };
        let mut checked = Vec::new();
        for (skill, provenance) in tracked {
            let outcome = provenance.and_then(|provenance| check_one(skill, provenance));
            checked.push(outcome.unwrap_or_else(|error| UpdateCheck::new(skill, Err(error))));
            monitor.check()?;
        }

        let mut updates = Self {
            checked,
            new_skills: Vec::new(),
            sources: sources.into_fetched(),
            named,
        };
        updates.new_skills = updates.find_new_skills(listing, monitor);
        Ok(updates)
    }

    fn find_new_skills(&self, listing: &Listing, monitor: &Monitor) -> Vec<NewSkill> {
        let mut skills = Vec::new();
        for fetched in &self.sources {
            let updates: Vec<_> = self
                .all()
                .filter(|update| *update.location() == fetched.source.location)
                .collect();
            skills.extend(summary::new_skills(fetched, &updates, monitor));
        }
        skills.retain(|skill| listing.named(&skill.name).next().is_none());
        skills.sort_by(|one, other| one.name.cmp(&other.name));
        skills
    }

    /// Caches the fetched sources for browsing. A failure only leaves the older copy in the cache.
    pub fn keep_sources(&self) {
        for fetched in &self.sources {
            cache::keep(fetched).ok();
        }
    }

    pub fn all(&self) -> impl Iterator<Item = &Update> {
        self.checked
            .iter()
            .filter_map(|checked| checked.update.as_ref().ok())
    }

    /// Why the other skills cannot be updated. A source that has failed is named once.
    pub fn errors(&self) -> impl Iterator<Item = &Error> {
        let mut seen = HashSet::default();
        let errors = self
            .checked
            .iter()
            .filter_map(|checked| checked.update.as_ref().err());
        errors.filter(move |error| seen.insert(&error.message))
    }

    /// A sentence for each source that has new skills.
    pub fn describe_new_skills(&self, env: &Env) -> Vec<String> {
        let mut names_by_source: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for skill in &self.new_skills {
            names_by_source
                .entry(skill.source.location.label(env))
                .or_default()
                .push(skill.name.as_str());
        }
        names_by_source
            .iter()
            .map(|(source, names)| format!("New in {source}: {}.", names.join(", ")))
            .collect()
    }

    /// The updates that have something new and no conflict.
    pub fn available(&self) -> Vec<&Update> {
        self.all()
            .filter(|update| update.state() == UpdateState::Available)
            .collect()
    }

    /// Plans some of the available updates.
    pub fn plan(&self, env: &Env, listing: &Listing, ready: &[&Update]) -> Result<Plan> {
        let names: Vec<_> = ready.iter().map(|update| update.name.as_str()).collect();
        let mut plan = if names.is_empty() {
            Plan::new("Update no skill")
        } else {
            Plan::new(format!("Update {}", text::some_of(&names)))
        };

        let mut locks = LockEdits::default();
        for update in ready {
            update.add_to(&mut plan, env, &mut locks)?;
        }
        locks.add_to(&mut plan, env)?;
        listing.note_effects(&mut plan, env);
        for skill in &self.named {
            listing.note_namesakes(&mut plan, env, skill);
        }
        Ok(plan)
    }

    /// What the user has written while settling conflicts. It exists nowhere else until the plan is applied.
    pub fn hand_merged(&self) -> impl Iterator<Item = &str> {
        self.all().flat_map(Update::hand_merged)
    }

    /// Stores the hand-merged texts after a failure, and makes the error say where.
    pub fn keep_hand_merged(&self, env: &Env, mut error: Error) -> Error {
        for update in self.all() {
            error = update.keep_hand_merged(env, error);
        }
        error
    }
}

/// Points each skill that gh installed from the latest release at the one that is the latest now.
fn follow_releases(env: &Env, provenances: Vec<&mut Provenance>, monitor: &Monitor) {
    let mut latest_by_url = HashMap::default();
    for provenance in provenances {
        if let Location::Git { url, reference } = &mut provenance.source.location
            && let Some(record) = &provenance.gh_record
            && record.follows_releases()
            && let Some(tag) = latest_by_url
                .entry(url.clone())
                .or_insert_with(|| fetch::latest_release(env, url, monitor))
        {
            *reference = Some(tag.clone());
        }
    }
}
