//! Fetching each source once, where many skills come from a few.

use foldhash::HashMap;
use indexmap::IndexSet;

use super::{Depth, Fetched};
use crate::core::{
    source::{Location, Source},
    sys::{env::Env, error::Result, monitor::Monitor, waiting},
};

/// The sources that one operation has fetched, or has failed to.
pub struct FetchedSources {
    by_location: HashMap<Location, Result<Fetched>>,
}

impl FetchedSources {
    /// Fetches the whole source at each location, side by side. Only a cancellation is an error.
    pub fn fetch<'a>(
        env: &Env,
        locations: impl IntoIterator<Item = &'a Location>,
        depth: Depth,
        monitor: &Monitor,
    ) -> Result<Self> {
        let distinct: IndexSet<Location> = locations.into_iter().cloned().collect();
        let distinct: Vec<_> = distinct.into_iter().collect();
        let fetched = waiting::side_by_side(&distinct, |location| {
            Fetched::new(env, &Source::at(location.clone()), depth, monitor)
        });
        monitor.check()?;
        Ok(Self {
            by_location: distinct.into_iter().zip(fetched).collect(),
        })
    }

    /// The source at one of the locations that were given.
    pub fn get(&self, location: &Location) -> Result<&Fetched> {
        self.by_location[location].as_ref().map_err(Clone::clone)
    }

    pub fn into_fetched(self) -> Vec<Fetched> {
        self.by_location.into_values().flatten().collect()
    }
}
