//! Every learning of every skill, with what is amiss with each, and the inbox.

use std::collections::BTreeMap;

use foldhash::HashMap;

use super::{
    batch::SavedLearning,
    delivery::{DeliveryRoutes, Extent},
    inbox,
    inbox::Finding,
    repeats,
    status::MemoryStatus,
};
use crate::core::{
    agent::{Agent, Listing, Skill},
    learn::memory::{Memory, Tier, TierFile, TierState},
    sys::{env::Env, error::Result},
};

/// Every saved learning, and the findings that wait in the inbox.
#[derive(Default)]
pub struct Overview {
    pub inbox: Vec<Finding>,
    /// The memories that hold a learning or that a finding is about, by name.
    pub groups: Vec<Group>,
}

/// The learnings of one skill.
pub struct Group {
    /// The skill that reads them, if there is one here.
    pub skill: Option<Skill>,
    pub status: MemoryStatus,
    /// The tier to which a new learning goes.
    pub default_tier: Tier,
    /// The highest tier's come first.
    pub entries: Vec<ListedLearning>,
}

pub struct ListedLearning {
    pub saved: SavedLearning,
    /// Its position in its file.
    position: usize,
    /// Whether a higher tier's file keeps it from loading.
    pub is_masked: bool,
    /// Another learning in its file that says nearly the same.
    pub near_repeat: Option<String>,
    /// How many earlier learnings in its file have the very same text.
    pub twins_before: usize,
}

impl Overview {
    /// Looks at the inbox, and at whether each of these memories reaches the agents.
    pub fn of(
        env: &Env,
        listing: &Listing,
        mut memories: BTreeMap<String, Memory>,
    ) -> Result<Self> {
        let inbox = inbox::waiting(env)?;
        memories.retain(|_, memory| memory.tiers().iter().any(|file| !file.learnings.is_empty()));
        for finding in &inbox {
            if let Ok(memory) = Memory::resolve(env, &finding.skill) {
                memories.entry(finding.skill.clone()).or_insert(memory);
            }
        }

        let routes = DeliveryRoutes::new(env);
        let readers = readers(listing, &memories);
        let mut groups = Vec::new();
        for (name, memory) in memories {
            let skill = readers.get(&name).map(|index| &listing.skills[*index]);
            groups.push(Group {
                skill: skill.cloned(),
                default_tier: memory.default_tier(env),
                entries: memory
                    .tiers()
                    .iter()
                    .flat_map(|file| entries_of(&name, file))
                    .collect(),
                status: match skill {
                    Some(skill) => MemoryStatus::new(&routes, listing, skill, memory),
                    None => MemoryStatus::without_skill(memory),
                },
            });
        }
        Ok(Self { inbox, groups })
    }

    pub fn group(&self, name: &str) -> Option<&Group> {
        let position = self
            .groups
            .binary_search_by(|group| group.name().cmp(name))
            .ok()?;
        Some(&self.groups[position])
    }
}

impl Group {
    /// The name of its memory files.
    pub fn name(&self) -> &str {
        self.status.memory.name()
    }

    /// The agents that get one of its learnings, in at least some ways of using the skill.
    pub fn reached_by(&self, entry: &ListedLearning) -> Vec<Agent> {
        if entry.is_masked {
            return Vec::new();
        }
        let arriving = self.status.deliveries.iter().filter(|delivery| {
            delivery.extent != Extent::Nothing
                && delivery.left_out.binary_search(&entry.position).is_err()
        });
        arriving.map(|delivery| delivery.agent).collect()
    }

    /// Short words for what is amiss with one of its learnings.
    pub fn marks_of(&self, entry: &ListedLearning) -> Vec<Mark> {
        let mut marks = Vec::new();
        if entry.is_masked {
            marks.push(Mark::Masked);
        } else if self.reached_by(entry).is_empty() {
            marks.push(Mark::Unheard);
        }
        if entry.near_repeat.is_some() {
            marks.push(Mark::NearRepeat);
        }
        marks
    }
}

/// Something that is amiss with a learning.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display)]
pub enum Mark {
    #[strum(to_string = "masked")]
    Masked,
    #[strum(to_string = "reaches no agent")]
    Unheard,
    #[strum(to_string = "near repeat")]
    NearRepeat,
}

fn entries_of(name: &str, file: &TierFile) -> Vec<ListedLearning> {
    let texts: Vec<_> = file
        .learnings
        .iter()
        .map(|learning| learning.text.as_str())
        .collect();
    let mut seen: HashMap<&str, usize> = HashMap::default();
    let mut entries = Vec::new();
    for (learning, repeated) in file.learnings.iter().zip(repeats::near_repeats(&texts)) {
        let twins = seen.entry(&learning.text).or_default();
        entries.push(ListedLearning {
            position: entries.len(),
            saved: SavedLearning {
                memory: name.to_owned(),
                tier: file.tier,
                learning: learning.clone(),
            },
            is_masked: file.state == TierState::Masked,
            near_repeat: repeated.map(|position| texts[position].to_owned()),
            twins_before: *twins,
        });
        *twins += 1;
    }
    entries
}

/// For each memory's name, the position of the skill with the best status among those that read it.
pub fn readers(listing: &Listing, memories: &BTreeMap<String, Memory>) -> BTreeMap<String, usize> {
    let skills = &listing.skills;
    let mut readers = BTreeMap::new();
    for (index, skill) in skills.iter().enumerate() {
        let name = skill.memory_name();
        if memories.contains_key(&*name) {
            let best = readers.entry(name.into_owned()).or_insert(index);
            if skill.status() < skills[*best].status() {
                *best = index;
            }
        }
    }
    readers
}
