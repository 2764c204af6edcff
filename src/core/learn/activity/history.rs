//! Every conversation on this machine, kept from one run to the next so that each transcript is read only once.

use std::{cmp::Reverse, collections::BTreeMap, path::PathBuf, sync::Arc};

use jiff::{SignedDuration, Timestamp};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::core::{
    agent::running::{
        transcript,
        transcript::{Conversation, Detail, Listed, format::Transcript},
    },
    sys::{
        env::Env, error::Result, monitor::Monitor, store, store::Record, stored_path::StoredPath,
    },
};

/// A conversation in a database that has been quiet for this long has no turn going on.
const QUIET: SignedDuration = SignedDuration::from_hours(24);
/// What a conversation in a database counts as, in bytes.
const SESSION_SIZE: u64 = 512 << 10;

/// One transcript, as far as it has been read.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Recorded {
    path: StoredPath,
    session: Option<String>,
    /// When the agent last wrote to it.
    pub changed: Timestamp,
    /// Its size then. It is `None` where it may grow while its time stays, as in a database during a turn.
    size: Option<u64>,
    pub conversation: Conversation,
}

/// The cache's earlier formats have other keys, and so read as empty.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct History {
    #[serde(default)]
    transcripts: BTreeMap<StoredPath, Arc<Recorded>>,
    /// How many transcripts still wait to be read.
    #[serde(skip)]
    pub unread: usize,
    /// The transcripts that could not be read. The doctor names them.
    #[serde(skip)]
    unreadable: BTreeMap<PathBuf, Timestamp>,
    #[serde(skip)]
    has_unsaved: bool,
    /// Whether the file is a newer release's, which is left alone.
    #[serde(skip)]
    is_foreign: bool,
}

impl Record for History {
    const VERSION: u32 = 3;
}

impl Recorded {
    pub fn transcript(&self) -> Transcript {
        Transcript {
            path: self.path.0.clone(),
            session: self.session.clone(),
        }
    }

    fn read(listed: &Listed, earlier: Option<&Self>, monitor: &Monitor) -> Result<Self> {
        let start = earlier
            .map(|earlier| earlier.conversation.clone())
            .unwrap_or_default();
        let is_quiet = Timestamp::now().duration_since(listed.changed) > QUIET;
        Ok(Self {
            conversation: start.continued(&listed.transcript, Detail::Brief, monitor)?,
            path: StoredPath(listed.transcript.path.clone()),
            session: listed.transcript.session.clone(),
            changed: listed.changed,
            size: listed.size.or(is_quiet.then_some(0)),
        })
    }

    fn is_current(&self, listed: &Listed) -> bool {
        self.changed == listed.changed && self.size == Some(listed.size.unwrap_or(0))
    }

    /// About how many bytes the transcript has gained since.
    fn gain(earlier: Option<&Self>, listed: &Listed) -> u64 {
        match (earlier, listed.size) {
            (None, size) => size.unwrap_or(SESSION_SIZE),
            (Some(earlier), Some(size)) => size.saturating_sub(earlier.size.unwrap_or(0)),
            (Some(_), None) => 0,
        }
    }
}

impl History {
    /// All that the transcripts hold now.
    pub fn read(env: &Env, monitor: &Monitor) -> Result<Self> {
        Self::cached(env, monitor).updated(env, u64::MAX, monitor)
    }

    /// What they held when they were last read.
    pub fn cached(env: &Env, monitor: &Monitor) -> Self {
        match store::load(&Self::path(env)) {
            Ok(history) => history.unwrap_or_default(),
            Err(error) => {
                monitor.warn(format!("{error}; every transcript was read again"));
                Self {
                    has_unsaved: true,
                    is_foreign: error.is_refusal(),
                    ..Self::default()
                }
            }
        }
    }

    /// Drops the transcripts that are gone, and reads about so many bytes of what is new, the newest first.
    pub fn updated(&self, env: &Env, mut bytes_left: u64, monitor: &Monitor) -> Result<Self> {
        let mut all = transcript::all(env, monitor);
        all.sort_by_key(|listed| Reverse(listed.changed));

        let mut next = Self {
            has_unsaved: self.has_unsaved,
            is_foreign: self.is_foreign,
            ..Self::default()
        };
        let mut due = Vec::new();
        for listed in &all {
            let key = listed.transcript.key();
            let earlier = self.transcripts.get(&StoredPath(key.clone()));
            if let Some(earlier) = earlier {
                next.transcripts
                    .insert(StoredPath(key.clone()), earlier.clone());
            }

            let earlier = earlier.map(Arc::as_ref);
            let gain = Recorded::gain(earlier, listed);
            if self.unreadable.get(&key) == Some(&listed.changed) {
                next.unreadable.insert(key, listed.changed);
            } else if earlier.is_some_and(|earlier| earlier.is_current(listed)) {
                continue;
            } else if bytes_left > 0 || gain == 0 {
                bytes_left = bytes_left.saturating_sub(gain);
                due.push((listed, earlier));
            } else {
                next.unread += 1;
            }
        }
        let has_lost_any = next.transcripts.len() < self.transcripts.len();

        if !due.is_empty() {
            monitor.say("Reading transcripts");
        }
        let readings: Vec<_> = due
            .par_iter()
            .with_max_len(1)
            .map(|(listed, earlier)| Recorded::read(listed, *earlier, monitor))
            .collect();
        monitor.check()?;
        for ((listed, earlier), reading) in due.into_iter().zip(readings) {
            let key = listed.transcript.key();
            match reading {
                Ok(recorded) if Some(&recorded) == earlier => {}
                Ok(recorded) => {
                    next.transcripts.insert(StoredPath(key), Arc::new(recorded));
                    next.has_unsaved = true;
                }
                Err(_) => {
                    next.has_unsaved |= next.transcripts.remove(&StoredPath(key.clone())).is_some();
                    next.unreadable.insert(key, listed.changed);
                }
            }
        }

        if has_lost_any || (next.has_unsaved && next.unread == 0) {
            // The history is right without its cache, only slower next time.
            next.save(env).ok();
        }
        Ok(next)
    }

    pub fn transcripts(&self) -> impl ExactSizeIterator<Item = &Arc<Recorded>> {
        self.transcripts.values()
    }

    /// How far back the record goes.
    pub fn since(&self) -> Option<Timestamp> {
        self.transcripts()
            .map(|recorded| recorded.conversation.began_at().unwrap_or(recorded.changed))
            .min()
    }

    pub fn save(&mut self, env: &Env) -> Result<()> {
        self.has_unsaved = false;
        if self.is_foreign {
            return Ok(());
        }
        // It holds what the person typed.
        store::close_to_others(&env.cache_dir())?;
        store::save(&Self::path(env), self)
    }

    fn path(env: &Env) -> PathBuf {
        env.cache_dir().join("usage.json")
    }
}
