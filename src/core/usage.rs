//! How often each skill was used, from the transcripts on this machine.

use std::{cmp::Reverse, collections::BTreeMap, path::Path};

use foldhash::HashMap;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::core::{
    context::Context,
    host::{Host, Listing, Skill, catalog::Catalog, transcripts::Event},
    sys::{
        env::Env,
        error::Result,
        file,
        store::{self, Record},
        stored_path::StoredPath,
        task::Task,
        text,
    },
    transcript::{self, Cursor},
};

/// How often one skill was used, and when last.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Uses {
    pub count: usize,
    pub last: Option<Timestamp>,
}

impl Uses {
    fn add(&mut self, other: Self) {
        self.count += other.count;
        self.last = self.last.max(other.last);
    }

    /// Puts uses into words. They are `None` where there are no transcripts to tell from.
    pub fn describe(uses: Option<Self>) -> String {
        match uses {
            None => "unknown".into(),
            Some(Self { count: 0, .. }) => "not in any transcript".into(),
            Some(Self { count, last: None }) => text::count(count, "use"),
            Some(Self {
                count,
                last: Some(last),
            }) => format!(
                "{}, last {}",
                text::count(count, "use"),
                text::ago(last, Timestamp::now())
            ),
        }
    }
}

/// Uses by the skill's real path where a transcript gives one, and otherwise by its name.
type UsesByKey = BTreeMap<String, Uses>;

/// What one transcript has held so far.
#[derive(Default, PartialEq, Clone, Serialize, Deserialize)]
struct Tally {
    cursor: Cursor,
    uses: UsesByKey,
}

impl Tally {
    /// Counts on from where this tally ends.
    fn continued(mut self, transcript: &Path, task: &Task) -> Result<Self> {
        self.cursor = transcript::read(transcript, &self.cursor, task, |_, event| {
            if let Event::Used { name, path, at } = event {
                let key = match path {
                    Some(path) if path.is_absolute() && path.exists() => {
                        file::resolve(&path).to_string_lossy().into_owned()
                    }
                    _ => name,
                };
                self.uses
                    .entry(key)
                    .or_default()
                    .add(Uses { count: 1, last: at });
            }
        })?;
        Ok(self)
    }
}

/// The tallies that are kept from one run to the next.
#[derive(Default, PartialEq, Serialize, Deserialize)]
struct Cache {
    transcripts: BTreeMap<StoredPath, Tally>,
}

impl Record for Cache {
    const VERSION: u32 = 1;
}

impl Cache {
    /// The tallies of all the transcripts that are there now. One that cannot be read is left out.
    fn brought_up_to_date(&self, env: &Env, task: &Task) -> Result<Self> {
        let paths = transcript::all(env);
        let mut transcripts = BTreeMap::new();
        for (done, path) in paths.iter().enumerate() {
            task.advance("Reading transcripts", done as u64, paths.len() as u64);
            let key = StoredPath(path.clone());
            let start = match self.transcripts.get(&key) {
                Some(earlier) if earlier.cursor.holds_for(path) => earlier.clone(),
                _ => Tally::default(),
            };
            if let Ok(tally) = start.continued(path, task) {
                transcripts.insert(key, tally);
            }
            task.check()?;
        }
        Ok(Self { transcripts })
    }
}

/// The uses of all skills.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Usage {
    /// How many transcripts were read.
    pub transcripts: usize,
    uses: UsesByKey,
}

/// One skill's uses, beside what it costs.
pub struct Row<'a> {
    pub skill: &'a Skill,
    pub uses: Option<Uses>,
    /// Its characters in the catalogue.
    pub cost: usize,
}

impl Usage {
    /// Counts the uses. It reads only what each transcript has gained since the last time.
    pub fn read(env: &Env, task: &Task) -> Result<Self> {
        let path = env.cache_dir().join("usage.json");
        let stored = store::load::<Cache>(&path);
        let cache = match &stored {
            Ok(Some(earlier)) => earlier.brought_up_to_date(env, task)?,
            _ => Cache::default().brought_up_to_date(env, task)?,
        };

        let is_worth_saving = match stored {
            Ok(earlier) => cache != earlier.unwrap_or_default(),
            Err(error) => {
                task.warn(format!("{error}; every transcript was read again"));
                // A newer version's cache is left alone.
                !error.is_refusal()
            }
        };
        if is_worth_saving {
            // The count is right without the cache, only slower next time.
            store::save(&path, &cache).ok();
        }

        let mut uses = UsesByKey::new();
        for (key, more) in cache.transcripts.values().flat_map(|tally| &tally.uses) {
            uses.entry(key.clone()).or_default().add(*more);
        }
        Ok(Self {
            transcripts: cache.transcripts.len(),
            uses,
        })
    }

    /// One skill's uses. They are unknown where there are no transcripts.
    pub fn of(&self, skill: &Skill) -> Option<Uses> {
        if self.transcripts == 0 {
            return None;
        }
        let mut total = Uses::default();
        for key in keys_of(skill) {
            total.add(self.uses.get(&key).copied().unwrap_or_default());
        }
        Some(total)
    }

    /// Every skill's uses and cost, the most used first.
    pub fn rows<'a>(&self, context: &Context, listing: &'a Listing) -> Vec<Row<'a>> {
        let catalog = Catalog::new(listing, context.budget());
        let costs: HashMap<_, _> = catalog
            .entries
            .iter()
            .map(|entry| (entry.skill.path(), entry.cost))
            .collect();
        let mut rows = Vec::new();
        for skill in &listing.skills {
            rows.push(Row {
                skill,
                uses: self.of(skill),
                cost: costs.get(skill.path()).copied().unwrap_or(0),
            });
        }
        rows.sort_by_key(|row| Reverse((row.uses.map(|uses| uses.count), row.cost)));
        rows
    }
}

/// The keys under which a skill's uses may have been counted.
fn keys_of(skill: &Skill) -> Vec<String> {
    let mut keys = vec![skill.file.real.to_string_lossy().into_owned()];

    // Only Claude Code records a bare name. That counts for the copy that it loads, or else for the view's.
    let has_the_name = skill.hosts.contains(Host::Claude)
        || (skill.status().is_loaded() && !skill.contested.contains(Host::Claude));
    if has_the_name {
        let mut names = vec![skill.name().to_owned()];
        names.extend(
            skill
                .folder()
                .map(|folder| file::name_of(folder).into_owned()),
        );
        names.extend(skill.file.header.name.as_deref().map(str::to_owned));
        if let Some(plugin) = &skill.root.plugin {
            keys.extend(names.iter().map(|name| format!("{}:{name}", plugin.name)));
        }
        keys.extend(names);
    }
    keys.sort();
    keys.dedup();
    keys
}
