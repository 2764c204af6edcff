//! Where an installed skill came from: our own receipt, a lock of `npx skills`, or what gh wrote
//! into it.

mod gh;
mod receipt;

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    sync::Arc,
};

pub use self::{
    gh::GhRecord,
    receipt::{Receipt, receipts_folder},
};
use super::{lock, lock::LockEntry};
use crate::core::{
    agent::{Listing, Scope, Skill},
    source::{
        Location, Source,
        package::{Package, Wanted},
        pin::Pin,
        user_sources,
        user_sources::KnownSource,
    },
    sys::{env::Env, error::Result, file},
};

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display)]
pub enum Installer {
    #[strum(to_string = "skilldeck")]
    Skilldeck,
    /// `npx skills`, which records a skill in a lock.
    #[strum(to_string = "npx skills")]
    Npx,
    /// GitHub's command line, which records a skill's source in its frontmatter.
    #[strum(to_string = "gh")]
    Gh,
}

/// What is known of where one installed skill came from.
#[derive(Debug, Clone, PartialEq)]
pub struct Provenance {
    /// The skill's real folder.
    pub folder: PathBuf,
    pub source: Source,
    pub installer: Installer,
    /// Its receipt, where skilldeck has installed or updated it on this machine.
    pub receipt: Option<Receipt>,
    /// The version that a lock or gh names. It is empty where neither does.
    pub(super) pin: Pin,
    /// The skill's name in its source, where it is installed under another.
    pub upstream_name: Option<String>,
    /// What gh has written into the skill, where that is the record that counts.
    pub(super) gh_record: Option<GhRecord>,
    /// The project whose lock names it.
    pub(super) locked_in: Option<PathBuf>,
}

impl Provenance {
    /// Whether a project's lock names another version than this.
    pub(super) fn is_locked_to_another(&self, version: &Package) -> bool {
        self.locked_in.is_some()
            && self.gh_record.is_none()
            && !self.pin.hash.is_empty()
            && !self.pin.names(&version.pin)
            && !self.pin.matches(&version.tree)
    }

    /// What to look for in the source.
    pub(super) fn wanted(&self) -> Wanted<'_> {
        Wanted {
            inside: &self.source.subpath,
            name: self
                .folder
                .file_name()
                .and_then(|name| name.to_str())
                .unwrap_or_default(),
            upstream_name: self.upstream_name.as_deref(),
        }
    }
}

/// Looks up where skills came from. It reads each lock once, however many skills are asked about.
pub struct ProvenanceReader<'a> {
    env: &'a Env,
    /// The entries of each lock that has been read, by the lock's path.
    locks: BTreeMap<PathBuf, Result<BTreeMap<String, LockEntry>>>,
}

impl<'a> ProvenanceReader<'a> {
    pub fn new(env: &'a Env) -> Self {
        Self {
            env,
            locks: BTreeMap::new(),
        }
    }

    /// Finds where a skill came from, or gives `None` for one that no tool installed.
    pub fn provenance(&mut self, skill: &Skill) -> Result<Option<Provenance>> {
        if skill.root.plugin.is_some() {
            return Ok(None);
        }
        let Some(folder) = skill.folder().map(file::resolve) else {
            return Ok(None);
        };
        let env = self.env;
        let project = project_of(env, skill);
        let lock_owner = project.as_deref().unwrap_or(env.home());

        let receipt = Receipt::load(env, &folder)?;
        let lock_counts = match skill.scope() {
            Scope::Project => true,
            Scope::User => receipt.is_none(),
            _ => false,
        };
        let entry = if lock_counts && lock::means(lock_owner, &folder) {
            self.lock_entry(project.as_deref(), &folder)?
        } else {
            None
        };
        let mut pin = entry.as_ref().map(LockEntry::pin).unwrap_or_default();
        let upstream_name = match (&receipt, &entry) {
            (Some(receipt), _) => receipt.upstream_name.clone(),
            (None, Some(entry)) => entry.upstream_name.clone(),
            (None, None) => None,
        };
        // A skill may carry gh's record from its own source, so any record of ours comes first.
        let gh_record = if receipt.is_none() && pin.commit.is_none() {
            GhRecord::read(skill)?
        } else {
            None
        };

        let (installer, source) = if let Some(receipt) = &receipt {
            let source = source_of_receipt(receipt, entry.as_ref(), lock_owner);
            (Installer::Skilldeck, source)
        } else if let Some(record) = &gh_record {
            pin = record.pin();
            (Installer::Gh, record.source.clone())
        } else if let Some(entry) = &entry {
            (Installer::Npx, entry.source(lock_owner)?)
        } else {
            return Ok(None);
        };

        Ok(Some(Provenance {
            folder,
            source,
            installer,
            receipt,
            pin,
            upstream_name,
            gh_record,
            locked_in: if entry.is_some() { project } else { None },
        }))
    }

    /// The entry for a skill's folder in a project's lock, or without a project in the global one.
    fn lock_entry(&mut self, project: Option<&Path>, folder: &Path) -> Result<Option<LockEntry>> {
        let lock_path = match project {
            Some(project) => project.join(lock::FILE),
            None => lock::global_path(self.env),
        };
        let entries = self
            .locks
            .entry(lock_path)
            .or_insert_with_key(|path| lock::read(path));
        match entries {
            Ok(entries) => Ok(entries.get(&*file::name_of(folder)).cloned()),
            Err(error) => Err(error.clone()),
        }
    }
}

/// The source of a skill that skilldeck installed.
///
/// The lock is shared, so where a teammate has changed the repository in it, the lock is right.
fn source_of_receipt(receipt: &Receipt, entry: Option<&LockEntry>, lock_owner: &Path) -> Source {
    if let Some(entry) = entry
        && let Ok(locked) = entry.source(lock_owner)
        && matches!(locked.location, Location::Git { .. })
    {
        return Source {
            subpath: receipt.source.subpath.clone(),
            ..locked
        };
    }
    receipt.source.clone()
}

/// The folder whose lock could name a project's skill.
pub(super) fn project_of(env: &Env, skill: &Skill) -> Option<PathBuf> {
    // A root such as `.agents/skills` lies two levels below its project.
    let owner = file::parent(file::parent(&skill.root.path));
    if skill.scope() == Scope::Project
        && env.folder().starts_with(owner)
        && owner.starts_with(env.project())
    {
        Some(owner.to_owned())
    } else {
        None
    }
}

/// The user's sources, with those that the listed skills have come from.
pub fn known_sources(env: &Env, listing: &Listing) -> Result<Vec<KnownSource>> {
    let mut reader = ProvenanceReader::new(env);
    let mut installed = Vec::new();
    let mut unrecorded = foldhash::HashSet::default();
    for skill in &listing.skills {
        if let Ok(Some(provenance)) = reader.provenance(skill) {
            installed.push((skill.name(), provenance.source));
        } else if matches!(skill.scope(), Scope::User | Scope::Project) {
            unrecorded.insert(skill.name().to_owned());
        }
    }
    let unrecorded = Arc::new(unrecorded);
    let mut known = user_sources::known(env, installed)?;
    for source in &mut known {
        source.unrecorded = unrecorded.clone();
    }
    Ok(known)
}
