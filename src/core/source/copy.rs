//! A source that is at hand, and choosing among its skills.

use std::collections::BTreeMap;

use jiff::Timestamp;

use super::{
    Location, Source,
    fetch::{Depth, Fetched, cache},
};
use crate::core::{
    skill::repository::find::{Contents, Offer},
    sys::{env::Env, error::Result, monitor::Monitor, remedy::Remedy, text},
};

/// A source whose files are on this machine, and the skills in it.
#[derive(Debug, Clone)]
pub struct SourceCopy {
    pub fetched: Fetched,
    pub contents: Contents,
}

impl SourceCopy {
    /// Fetches a source, and finds its skills. If that fails and a cached copy exists, the error says so.
    pub fn fetch(env: &Env, source: &Source, monitor: &Monitor) -> Result<Self> {
        let mut error = match Fetched::new(env, source, Depth::Newest, monitor) {
            Ok(fetched) => return Self::of(fetched),
            Err(error) => error,
        };
        if error.is_failure() && cache::open(env, source).is_some() {
            error = error.and_hint(Remedy::UseKeptCopy);
        }
        Err(error)
    }

    pub fn of(fetched: Fetched) -> Result<Self> {
        Ok(Self {
            contents: fetched.contents()?,
            fetched,
        })
    }

    /// The skills that these names or paths and the source's address mean, or else its only skill, or the one at its
    /// top. With `None`, the user has to choose.
    pub fn chosen(&self, words: &[String]) -> Result<Option<Vec<Offer>>> {
        let source = &self.fetched.source;
        let mut words = words.to_vec();
        words.extend(source.skill.clone());
        if !words.is_empty() {
            return Ok(Some(self.contents.pick(&words)?));
        }
        let offers = &self.contents.offers;
        let obvious = offers
            .iter()
            .find(|offer| offers.len() == 1 || offer.inside == source.subpath);
        Ok(obvious.map(|offer| vec![offer.clone()]))
    }

    /// Sentences about what the source has beside the skills that it offers.
    pub fn remarks(&self) -> Vec<String> {
        let mut remarks = Vec::new();
        let mut names_by_omission: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for offer in &self.contents.left_out {
            if let Some(omission) = offer.omission {
                names_by_omission
                    .entry(omission)
                    .or_default()
                    .push(offer.handle());
            }
        }
        for (omission, names) in names_by_omission {
            remarks.push(format!(
                "Left out as {omission}: {}.",
                text::some_of(&names)
            ));
        }

        let remote = &self.contents.remote_plugins;
        if !remote.is_empty() {
            remarks.push(format!(
                "Its marketplace also lists plugins of other repositories: {}.",
                text::some_of(remote)
            ));
        }

        for gap in &self.fetched.gaps {
            if gap.inside.starts_with(&self.fetched.source.subpath) {
                remarks.push(gap.sentence.clone());
            }
        }
        remarks
    }

    /// Says how fresh its files are, as in "fetched 2 days ago".
    pub fn describe_age(&self) -> String {
        match (self.fetched.kept_since, &self.fetched.source.location) {
            (Some(time), _) => format!("fetched {}", text::ago(time, Timestamp::now())),
            (None, Location::Path(_)) => "read where it lies".to_owned(),
            (None, _) => "fetched just now".to_owned(),
        }
    }

    /// Caches the source once the user has installed from it. That only saves a later fetch, so failures are ignored.
    pub fn keep(&self) {
        cache::keep(&self.fetched).ok();
        cache::remember_skills(&self.fetched).ok();
    }
}
