//! How often each skill was used, from the transcripts on this machine.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::core::{
    host::{Host, Skill},
    sys::{
        env::Env,
        error::Result,
        file,
        store::{self, Record},
        stored_path::StoredPath,
        task::Task,
        text,
    },
    transcript::{self, Cursor, Event},
};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Uses {
    pub count: usize,
    pub last: Option<Timestamp>,
}

impl Uses {
    fn add(&mut self, other: Self) {
        *self = Self {
            count: self.count + other.count,
            last: self.last.max(other.last),
        };
    }

    /// "unknown" where there are no transcripts to tell from.
    pub fn describe(uses: Option<Self>) -> String {
        match uses {
            None => "unknown".into(),
            Some(Self { count: 0, .. }) => "not in any transcript".into(),
            Some(Self { count, last }) => format!(
                "{}{}",
                text::count(count, "use"),
                last.map(|last| format!(", last {}", text::ago(last, Timestamp::now())))
                    .unwrap_or_default()
            ),
        }
    }
}

#[derive(Default, PartialEq, Clone, Serialize, Deserialize)]
struct Tally {
    cursor: Cursor,
    /// By name, or by the file's path where the transcript gives an absolute one.
    uses: BTreeMap<String, Uses>,
}

#[derive(Default, PartialEq, Serialize, Deserialize)]
struct Cache {
    transcripts: BTreeMap<StoredPath, Tally>,
}

impl Record for Cache {
    const VERSION: u32 = 1;
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Usage {
    pub transcripts: usize,
    uses: BTreeMap<String, Uses>,
    /// Says that the cache was damaged, if it was.
    pub warning: Option<String>,
}

impl Usage {
    /// Reads only what each transcript has gained since the last time.
    pub fn read(env: &Env, task: &Task) -> Result<Self> {
        let path = env.cache_dir().join("usage.json");
        let loaded = store::load::<Cache>(&path);
        let is_newer = loaded.as_ref().is_err_and(|error| error.is_refusal());
        let warning = loaded
            .as_ref()
            .err()
            .map(|error| format!("{error}; every transcript was read again"));
        let (earlier, paths, mut cache) = (
            loaded.ok().flatten().unwrap_or_default(),
            transcript::all(env),
            Cache::default(),
        );
        for (done, transcript) in paths.iter().enumerate() {
            task.advance("Reading transcripts", done as u64, paths.len() as u64);
            let Tally { cursor, mut uses } = earlier
                .transcripts
                .get(&StoredPath(transcript.clone()))
                .filter(|tally| tally.cursor.holds_for(transcript))
                .cloned()
                .unwrap_or_default();
            let read = transcript::read(transcript, &cursor, task, |event| {
                if let Event::Used { name, path, at } = event {
                    let key = path
                        .filter(|path| path.is_absolute() && path.exists())
                        .map_or(name, |path| {
                            file::resolve(&path).to_string_lossy().into_owned()
                        });
                    uses.entry(key)
                        .or_default()
                        .add(Uses { count: 1, last: at });
                }
            });
            task.check()?;
            cache.transcripts.extend(
                read.ok()
                    .map(|cursor| (StoredPath(transcript.clone()), Tally { cursor, uses })),
            );
        }
        if (cache != earlier || warning.is_some()) && !is_newer {
            // The count is right without the cache, only slower next time.
            store::save(&path, &cache).ok();
        }
        let mut uses: BTreeMap<String, Uses> = BTreeMap::new();
        cache
            .transcripts
            .values()
            .flat_map(|tally| &tally.uses)
            .for_each(|(key, more)| uses.entry(key.clone()).or_default().add(*more));
        Ok(Self {
            transcripts: cache.transcripts.len(),
            uses,
            warning,
        })
    }

    /// `None` where there are no transcripts. A transcript that gives only a name counts for the copy that Claude Code loads, or else the view's.
    pub fn of(&self, skill: &Skill) -> Option<Uses> {
        let folder = skill
            .folder()
            .map_or_else(|| skill.name().into(), file::name_of);
        let mut keys = vec![skill.file.real.to_string_lossy().into_owned()];
        let claude = Host::Claude;
        if skill.hosts.contains(claude)
            || skill.status().is_loaded() && !skill.contested.contains(claude)
        {
            let names = [
                Some(skill.name()),
                Some(&folder),
                skill.file.header.name.as_deref(),
            ]
            .into_iter()
            .flatten();
            keys.extend(
                names
                    .flat_map(|name| {
                        [
                            Some(name.to_owned()),
                            skill
                                .root
                                .plugin
                                .as_ref()
                                .map(|plugin| format!("{}:{name}", plugin.name)),
                        ]
                    })
                    .flatten(),
            );
        }
        keys.sort();
        keys.dedup();
        let mut total = Uses::default();
        keys.iter()
            .filter_map(|key| self.uses.get(key))
            .for_each(|uses| total.add(*uses));
        (self.transcripts > 0).then_some(total)
    }
}
