//! The uses that each transcript holds, kept from one run to the next so that it is read only once.

use std::collections::BTreeMap;

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use crate::core::{
    agent::{
        Agent,
        running::{
            transcript,
            transcript::{
                Listed, ReadPosition,
                format::{Event, Use},
            },
        },
    },
    sys::{
        env::Env, error::Result, monitor::Monitor, store, store::Record, stored_path::StoredPath,
    },
};

/// A conversation in a database that has not changed for this long is taken to have no turn in progress.
const QUIET: SignedDuration = SignedDuration::from_hours(24);

/// One use, as a transcript has it.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Recorded {
    #[serde(rename = "host")]
    pub agent: Agent,
    pub name: String,
    pub path: Option<StoredPath>,
    pub at: Option<Timestamp>,
    /// An id that all records of this use share.
    pub id: Option<String>,
    /// The tool call, which a later row may show to have been refused.
    call: Option<String>,
}

impl Recorded {
    fn new(agent: Agent, used: Use) -> Self {
        Self {
            agent,
            name: used.name,
            // A relative path starts at a folder that is not known here.
            path: used.path.filter(|path| path.is_absolute()).map(StoredPath),
            at: used.at,
            id: used.id,
            call: used.call,
        }
    }
}

/// What one transcript has held so far.
#[derive(Default, PartialEq, Clone, Serialize, Deserialize)]
struct Tally {
    cursor: ReadPosition,
    uses: Vec<Recorded>,
    /// When a conversation in a database last changed, if it was already quiet when it was read.
    /// It is not opened again until it changes.
    ended: Option<Timestamp>,
}

impl Tally {
    /// Counts on from where this tally ends.
    fn continued(mut self, listed: &Listed, monitor: &Monitor) -> Result<Self> {
        if self.ended == Some(listed.changed) {
            return Ok(self);
        }

        let from = self.cursor.clone();
        self.cursor = transcript::read(&listed.transcript, &from, monitor, |agent, event| {
            self.follow(agent, event)
        })?;
        let has_ended = listed.transcript.session.is_some()
            && Timestamp::now().duration_since(listed.changed) > QUIET;
        self.ended = if has_ended {
            Some(listed.changed)
        } else {
            None
        };
        Ok(self)
    }

    fn follow(&mut self, agent: Agent, event: Event) {
        match event {
            Event::Used(used) | Event::MayHaveUsed(used) => {
                let recorded = Recorded::new(agent, used);
                let is_read_again = recorded.id.is_some()
                    && recorded.call.is_none()
                    && self.uses.contains(&recorded);
                if !is_read_again {
                    self.uses.push(recorded);
                }
            }
            Event::Refused(call) => {
                if let Some(position) = self
                    .uses
                    .iter()
                    .rposition(|used| used.call.as_ref() == Some(&call))
                {
                    self.uses.remove(position);
                }
            }
            Event::Said(_) | Event::Active(_) | Event::NoSkill | Event::ForkOf { .. } => {}
        }
    }
}

/// The stored tallies. Format version 1 has counts under another key, and so reads as empty.
#[derive(Default, PartialEq, Serialize, Deserialize)]
struct Cache {
    #[serde(default)]
    tallies: BTreeMap<StoredPath, Tally>,
}

impl Record for Cache {
    const VERSION: u32 = 2;
}

impl Cache {
    /// The tallies of all the transcripts that are there now. One that cannot be read is left out.
    fn brought_up_to_date(&self, env: &Env, monitor: &Monitor) -> Result<Self> {
        let all = transcript::all(env, monitor);
        let mut tallies = BTreeMap::new();
        for (done, listed) in all.iter().enumerate() {
            monitor.advance("Reading transcripts", done as u64, all.len() as u64);
            let key = StoredPath(listed.transcript.key());
            let start = match self.tallies.get(&key) {
                Some(earlier) if earlier.cursor.holds_for(&listed.transcript) => earlier.clone(),
                _ => Tally::default(),
            };
            if let Ok(tally) = start.continued(listed, monitor) {
                tallies.insert(key, tally);
            }
            monitor.check()?;
        }
        Ok(Self { tallies })
    }
}

/// The uses in each transcript on this machine.
pub fn of_all_transcripts(env: &Env, monitor: &Monitor) -> Result<Vec<Vec<Recorded>>> {
    let path = env.cache_dir().join("usage.json");
    let stored = store::load::<Cache>(&path);
    let cache = match &stored {
        Ok(Some(earlier)) => earlier.brought_up_to_date(env, monitor)?,
        _ => Cache::default().brought_up_to_date(env, monitor)?,
    };

    let is_worth_saving = match stored {
        Ok(earlier) => cache != earlier.unwrap_or_default(),
        Err(error) => {
            monitor.warn(format!("{error}; every transcript was read again"));
            // A newer version's cache is left alone.
            !error.is_refusal()
        }
    };
    if is_worth_saving {
        // The count is right without the cache, only slower next time.
        store::save(&path, &cache).ok();
    }
    Ok(cache
        .tallies
        .into_values()
        .map(|tally| tally.uses)
        .collect())
}

#[cfg(test)]
mod tests {
    #[test]
    fn what_was_stored_opens_whole() {
        crate::testing::assert_opens_whole::<super::Cache>("2/usage.json");
    }
}
