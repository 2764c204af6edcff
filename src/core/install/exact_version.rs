//! Getting exact versions from their sources, for a lock or for an export.

use super::lock::LockEntry;
use crate::core::{
    install::lock,
    source::{
        Location, Source,
        fetch::{Depth, Fetched, FetchedSources},
        package::{Package, Wanted},
        pin::Pin,
    },
    sys::{
        env::Env,
        error::{Error, ErrorKind, Result},
        monitor::Monitor,
        remedy::Remedy,
    },
};

/// What to do where a source no longer has a pinned version.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum LostPin {
    #[default]
    Skip,
    TakeNewest,
}

/// A version that is to be had from its source.
pub(super) struct Pinned {
    pub name: String,
    pub upstream_name: Option<String>,
    pub source: Source,
    pub pin: Pin,
}

impl Pinned {
    /// The version that an entry of the project's lock names.
    pub fn of(env: &Env, name: &str, entry: &LockEntry) -> Result<Self> {
        Ok(Self {
            name: name.to_owned(),
            upstream_name: entry.upstream_name.clone(),
            source: entry.source(lock::owner(env))?,
            pin: entry.pin(),
        })
    }

    pub fn wanted(&self) -> Wanted<'_> {
        Wanted {
            inside: &self.source.subpath,
            name: &self.name,
            upstream_name: self.upstream_name.as_deref(),
        }
    }

    /// Reads the version from its source. If the source no longer has it, `lost_pin` says whether the newest may stand
    /// in.
    pub fn read(&self, fetched: &Fetched, lost_pin: LostPin, monitor: &Monitor) -> Result<Package> {
        if let Some(mut package) = self.wanted().pinned(fetched, &self.pin, monitor) {
            package.source.location = self.source.without_credentials().location;
            return Ok(package);
        }
        monitor.check()?;
        let Some(newest) = self.wanted().read_from(fetched)? else {
            return Err(Error::refused(format!(
                "{} no longer holds it",
                fetched.source
            )));
        };
        let version = match &self.pin.commit {
            Some(commit) => format!("the pinned version, of commit {commit:.7}"),
            None => "the pinned version".to_owned(),
        };
        if lost_pin == LostPin::Skip {
            let message = format!(
                "{} no longer matches the pin, and does not have {version}",
                fetched.source
            );
            return Err(Error::of_kind(ErrorKind::LostPin, message).hint(Remedy::RestoreNewest));
        }
        let mut newest = newest.without_private(|_| false);
        newest.stands_in_for = Some(self.pin.hash.clone());
        newest.caveats.push(format!(
            "The newest {} stands in for {version}. Updating it makes a lock name it.",
            self.name
        ));
        Ok(newest)
    }
}

/// The sources of some pinned versions.
pub(super) struct PinnedSources {
    at_their_refs: FetchedSources,
    /// Fetched by commit, since a commit may outlive the branch that it was installed from.
    at_their_commits: FetchedSources,
}

impl PinnedSources {
    /// Fetches each source once, side by side.
    pub fn fetch(env: &Env, versions: &[&Pinned], monitor: &Monitor) -> Result<Self> {
        let locations = versions.iter().map(|version| &version.source.location);
        let at_their_refs = FetchedSources::fetch(env, locations, Depth::Newest, monitor)?;
        let fallbacks: Vec<_> = versions
            .iter()
            .filter_map(|version| Self::fallback(&at_their_refs, version))
            .collect();
        Ok(Self {
            at_their_commits: FetchedSources::fetch(env, &fallbacks, Depth::Newest, monitor)?,
            at_their_refs,
        })
    }

    /// Where to fetch a version by its commit, if the ref that it was installed from is gone.
    fn fallback(at_their_refs: &FetchedSources, version: &Pinned) -> Option<Location> {
        let location = &version.source.location;
        let error = at_their_refs.get(location).err()?;
        if error.kind != ErrorKind::NoSuchRef {
            return None;
        }
        let commit = version.pin.commit.as_ref()?;
        Some(location.at_reference(commit))
    }

    pub fn get(&self, version: &Pinned) -> Result<&Fetched> {
        match Self::fallback(&self.at_their_refs, version) {
            Some(location) => self.at_their_commits.get(&location),
            None => self.at_their_refs.get(&version.source.location),
        }
    }
}
