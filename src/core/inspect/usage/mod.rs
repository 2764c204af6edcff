//! How often each skill was used, from the transcripts on this machine.

mod tally;

use std::{cmp::Reverse, path::PathBuf};

use enumset::EnumSet;
use foldhash::{HashMap, HashSet};
use jiff::Timestamp;

use self::tally::Recorded;
use crate::core::{
    agent::{Agent, Listing, Skill},
    context::Context,
    sys::{env::Env, error::Result, file, monitor::Monitor, text},
};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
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

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Usage {
    pub transcripts: usize,
    /// The uses by each skill's real file.
    uses: HashMap<PathBuf, Uses>,
    /// The agents that were seen to use one of the skills.
    pub agents: EnumSet<Agent>,
}

/// One skill's uses, beside what it costs.
pub struct SkillUsage<'a> {
    pub skill: &'a Skill,
    pub uses: Option<Uses>,
    /// Its characters in the catalogue.
    pub cost: usize,
}

impl Usage {
    /// Counts the uses of these skills. It reads only what each transcript has gained since the last time.
    pub fn read(env: &Env, listing: &Listing, monitor: &Monitor) -> Result<Self> {
        let tallies = tally::of_all_transcripts(env, monitor)?;
        let mut uses: HashMap<PathBuf, Uses> = HashMap::default();
        let mut counted = HashSet::default();
        let mut agents = EnumSet::empty();
        for recorded in tallies.iter().flatten() {
            let Some(real) = file_of(listing, recorded) else {
                continue;
            };
            agents.insert(recorded.agent);
            let is_new = match &recorded.id {
                Some(id) => counted.insert((id, real.clone())),
                None => true,
            };
            if is_new {
                uses.entry(real).or_default().add(Uses {
                    count: 1,
                    last: recorded.at,
                });
            }
        }
        Ok(Self {
            transcripts: tallies.len(),
            uses,
            agents,
        })
    }

    /// One skill's uses. They are unknown where there are no transcripts.
    pub fn of(&self, skill: &Skill) -> Option<Uses> {
        if self.transcripts == 0 {
            return None;
        }
        let uses = self.uses.get(&*skill.file.real);
        Some(uses.copied().unwrap_or_default())
    }

    /// Every skill's uses and cost, the most used first.
    pub fn rows<'a>(&self, context: &Context, listing: &'a Listing) -> Vec<SkillUsage<'a>> {
        let catalog = context.catalog(listing);
        let costs: HashMap<_, _> = catalog
            .entries
            .iter()
            .map(|entry| (entry.skill.path(), entry.cost))
            .collect();
        let mut rows = Vec::new();
        for skill in &listing.skills {
            rows.push(SkillUsage {
                skill,
                uses: self.of(skill),
                cost: costs.get(skill.path()).copied().unwrap_or(0),
            });
        }
        rows.sort_by_key(|row| Reverse((row.uses.map(|uses| uses.count), row.cost)));
        rows
    }
}

/// The real file of the skill that was used. A name means the copy that the agent loads, or else the view's.
fn file_of(listing: &Listing, recorded: &Recorded) -> Option<PathBuf> {
    let Recorded { agent, name, .. } = recorded;
    if let Some(path) = &recorded.path
        && path.0.exists()
    {
        return Some(file::resolve(&path.0));
    }

    let mut skills = listing.answering_to(name);
    skills.retain(|skill| skill.agents.contains(*agent) || skill.status().is_loaded());
    // This agent records a plugin's skill with its prefix, so a bare name is no plugin's, unless it was taken from a
    // path.
    if agent.rules().prefix.is_always_given() && !name.contains(':') && recorded.path.is_none() {
        skills.retain(|skill| skill.root.plugin.is_none());
    }
    let likeliest = skills
        .into_iter()
        .min_by_key(|skill| (!skill.agents.contains(*agent), skill.name() != name))?;
    Some(likeliest.file.real.to_path_buf())
}
