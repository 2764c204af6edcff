//! The answers of `add`, `restore`, `update` and `source`.

use std::borrow::Cow;

use jiff::Timestamp;
use serde::Serialize;

use super::{changes::Change, path};
use crate::{
    cli::json::review::FactRow,
    core::{
        change::{FileEffect, Plan},
        install::{
            add::Skipped,
            adopt::{Adoption, AdoptionPlan, Copies},
            lock_state::{LockState, LockedSkill},
            sets::Sets,
            update::{UpdateCheck, UpdateState, Updates},
        },
        skill::repository::find::{Contents, Offer, Omission},
        source::user_sources::KnownSource,
        sys::env::Env,
    },
};

/// The answer of `add --list`.
#[derive(Serialize)]
pub struct Offers<'a> {
    skills: Vec<OfferedSkill<'a>>,
    left_out: Vec<OfferedSkill<'a>>,
}

#[derive(Serialize)]
struct OfferedSkill<'a> {
    name: &'a str,
    description: &'a str,
    /// Its folder in the source.
    path: Cow<'a, str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    plugin: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<Omission>,
}

impl<'a> Offers<'a> {
    pub fn new(contents: &'a Contents) -> Self {
        let row = |offer: &'a Offer| OfferedSkill {
            name: &offer.name,
            description: &offer.description,
            path: path(&offer.inside),
            plugin: offer.plugin.as_deref(),
            reason: offer.omission,
        };
        Self {
            skills: contents.offers.iter().map(row).collect(),
            left_out: contents.left_out.iter().map(row).collect(),
        }
    }
}

/// The answer of `add` and of `restore`.
#[derive(Serialize)]
pub struct Installed<'a> {
    #[serde(flatten)]
    change: Change<'a>,
    skipped: Vec<SkippedSkill<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub needs: Option<Vec<NeededSkill<'a>>>,
}

#[derive(Serialize)]
pub struct NeededSkill<'a> {
    pub name: &'a str,
    pub needed_by: &'a str,
}

/// The answer of `adopt`.
#[derive(Serialize)]
pub struct Adopted<'a> {
    #[serde(flatten)]
    change: Change<'a>,
    skills: Vec<AdoptedSkill<'a>>,
    errors: Vec<&'a str>,
}

#[derive(Serialize)]
struct AdoptedSkill<'a> {
    name: &'a str,
    copies: Vec<Cow<'a, str>>,
    source: Option<String>,
    commit: Option<&'a str>,
    /// Why it was left as it is.
    conflict: Option<String>,
}

impl<'a> Adopted<'a> {
    pub fn new(
        env: &Env,
        adoption: &'a Adoption,
        planned: &'a AdoptionPlan,
        applied: bool,
    ) -> Self {
        let row = |group: &'a Copies| AdoptedSkill {
            name: &group.name,
            copies: group
                .copies
                .iter()
                .map(|copy| copy.folder.to_string_lossy())
                .collect(),
            source: group.origin().map(|version| version.source.to_string()),
            commit: group
                .origin()
                .and_then(|version| version.pin.commit.as_deref()),
            conflict: group.refusal(env).map(|error| error.message),
        };
        Self {
            change: Change::new(&planned.plan, applied),
            skills: adoption.groups.iter().map(row).collect(),
            errors: planned
                .errors
                .iter()
                .map(|error| error.message.as_str())
                .collect(),
        }
    }
}

/// The answer of `set list`.
#[derive(Serialize)]
pub struct SetList<'a> {
    sets: Vec<ListedSet<'a>>,
}

#[derive(Serialize)]
struct ListedSet<'a> {
    name: &'a str,
    skills: Vec<&'a String>,
    projects: Vec<Cow<'a, str>>,
}

impl<'a> SetList<'a> {
    pub fn new(all: &'a Sets) -> Self {
        let mut sets = Vec::new();
        for (name, set) in &all.sets {
            sets.push(ListedSet {
                name,
                skills: set.skills.iter().collect(),
                projects: set
                    .projects
                    .iter()
                    .map(|project| project.0.to_string_lossy())
                    .collect(),
            });
        }
        Self { sets }
    }
}

#[derive(Serialize)]
struct SkippedSkill<'a> {
    name: &'a str,
    error: &'a str,
}

impl<'a> Installed<'a> {
    pub fn new(plan: &'a Plan, applied: bool, skipped: &'a [Skipped]) -> Self {
        let row = |skipped: &'a Skipped| SkippedSkill {
            name: &skipped.name,
            error: &skipped.error.message,
        };
        Self {
            change: Change::new(plan, applied),
            skipped: skipped.iter().map(row).collect(),
            needs: None,
        }
    }
}

/// The answer of `restore --check`.
#[derive(Serialize)]
pub struct LockCheck<'a> {
    ok: bool,
    skills: Vec<CheckedSkill<'a>>,
}

#[derive(Serialize)]
struct CheckedSkill<'a> {
    name: &'a str,
    path: Cow<'a, str>,
    state: LockState,
}

impl<'a> LockCheck<'a> {
    pub fn new(skills: &'a [LockedSkill]) -> Self {
        let row = |skill: &'a LockedSkill| CheckedSkill {
            name: &skill.name,
            path: path(&skill.folder),
            state: skill.lock_state,
        };
        Self {
            ok: skills
                .iter()
                .all(|skill| skill.lock_state == LockState::Locked),
            skills: skills.iter().map(row).collect(),
        }
    }
}

/// The answer of `update`.
#[derive(Serialize)]
pub struct Updated<'a> {
    skills: Vec<UpdatedSkill<'a>>,
    #[serde(flatten)]
    change: Change<'a>,
    new_skills: Vec<NewSkill<'a>>,
}

#[derive(Serialize)]
struct UpdatedSkill<'a> {
    name: &'a str,
    /// It is null where the source could not be read.
    state: Option<UpdateState>,
    error: Option<String>,
    retired: bool,
    new_powers: Vec<FactRow<'a>>,
    /// The subject of each commit, the newest first.
    commits: &'a [String],
    files: Vec<ChangedFile<'a>>,
}

#[derive(Serialize)]
struct ChangedFile<'a> {
    path: Cow<'a, str>,
    effect: FileEffect,
}

#[derive(Serialize)]
struct NewSkill<'a> {
    name: &'a str,
    description: &'a str,
    source: String,
}

impl<'a> Updated<'a> {
    pub fn new(updates: &'a Updates, change: Change<'a>) -> Self {
        let new_skills = updates.new_skills.iter().map(|skill| NewSkill {
            name: &skill.name,
            description: &skill.description,
            source: skill.source.to_string(),
        });
        Self {
            skills: updates.checked.iter().map(UpdatedSkill::new).collect(),
            change,
            new_skills: new_skills.collect(),
        }
    }
}

impl<'a> UpdatedSkill<'a> {
    fn new(checked: &'a UpdateCheck) -> Self {
        let update = checked.update.as_ref().ok();
        let summary = update.and_then(|update| update.summary.as_ref());
        let mut files = Vec::new();
        if let Some(summary) = summary {
            for file in &summary.files {
                files.push(ChangedFile {
                    path: path(&file.path),
                    effect: file.effect,
                });
            }
        }

        Self {
            name: &checked.name,
            state: update.map(|update| update.state()),
            error: checked.error().map(|error| error.message),
            retired: checked.is_retired,
            new_powers: summary
                .iter()
                .flat_map(|summary| summary.facts.all())
                .map(|fact| FactRow::new(fact, false))
                .collect(),
            commits: summary.map_or(&[], |summary| &summary.commits.subjects),
            files,
        }
    }
}

/// The answer of `source list` and `source fetch`.
#[derive(Serialize)]
pub struct Sources<'a> {
    sources: Vec<ListedSource<'a>>,
}

#[derive(Serialize)]
struct ListedSource<'a> {
    name: &'a str,
    source: String,
    added: bool,
    marketplace_of: Vec<String>,
    installed: usize,
    /// How many skills it offers. It is null where no copy of it can be read.
    skills: Option<usize>,
    fetched_at: Option<Timestamp>,
}

impl<'a> Sources<'a> {
    pub fn new(known: &'a [KnownSource]) -> Self {
        let row = |entry: &'a KnownSource| ListedSource {
            name: &entry.label,
            source: entry.source.to_string(),
            added: entry.is_added,
            marketplace_of: entry
                .held_by
                .iter()
                .map(|agent| agent.to_string())
                .collect(),
            installed: entry.installed_count,
            skills: entry.opened().map(|open| open.contents.offers.len()),
            fetched_at: entry.opened().and_then(|open| open.fetched.kept_since),
        };
        Self {
            sources: known.iter().map(row).collect(),
        }
    }
}
