//! Fetching each source once, where many skills come from a few.

use foldhash::HashMap;

use super::{
    fetch::Fetched,
    source::{Location, Source},
};
use crate::core::sys::{env::Env, error::Result, task::Task};

/// The sources that one operation has fetched, or has failed to.
#[derive(Default)]
pub struct FetchedSources {
    by_location: HashMap<Location, Result<Fetched>>,
}

impl FetchedSources {
    /// The whole source at a location, which is fetched on first use.
    pub fn get(&mut self, env: &Env, location: &Location, task: &Task) -> Result<&Fetched> {
        let fetch = || Fetched::new(env, &Source::at(location.clone()), task);
        let fetched = self
            .by_location
            .entry(location.clone())
            .or_insert_with(fetch);
        fetched.as_ref().map_err(Clone::clone)
    }
}
