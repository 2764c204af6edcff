//! The answers of `search`, `usage` and `eval`.

use std::borrow::Cow;

use jiff::Timestamp;
use serde::Serialize;

use super::path;
use crate::core::{
    agent::Skill,
    inspect::{
        search,
        search::{
            Searcher,
            available::{Available, OfferId},
        },
        usage,
    },
    measure::{
        bench::Verdict,
        triggers,
        triggers::{Evaluation, QueryOutcome},
    },
};

/// The answer of `search`.
#[derive(Serialize)]
pub struct Hits<'a> {
    skills: Vec<Hit<'a>>,
}

#[derive(Serialize)]
struct Hit<'a> {
    name: &'a str,
    path: Cow<'a, str>,
    score: f32,
    passage: String,
}

impl<'a> Hits<'a> {
    pub fn new(searcher: &Searcher, hits: &'a [search::Hit], query: &str) -> Self {
        let row = |hit: &'a search::Hit| Hit {
            name: hit.skill.name(),
            path: path(hit.skill.path()),
            score: hit.score,
            passage: searcher.passage(hit, query).text,
        };
        Self {
            skills: hits.iter().map(row).collect(),
        }
    }
}

/// The answer of `search --available`.
#[derive(Serialize)]
pub struct AvailableHits<'a> {
    skills: Vec<AvailableHit<'a>>,
}

#[derive(Serialize)]
struct AvailableHit<'a> {
    /// Its `path` is the skill's folder within the source.
    #[serde(flatten)]
    hit: Hit<'a>,
    description: &'a str,
    source: &'a str,
    installed: bool,
}

impl<'a> AvailableHits<'a> {
    pub fn new(available: &'a Available, hits: &[(OfferId, f32)], query: &str) -> Self {
        let row = |&(place, score): &(OfferId, f32)| {
            let offer = available.offer(place);
            let known = &available.sources[place.source];
            AvailableHit {
                hit: Hit {
                    name: &offer.name,
                    path: path(&offer.inside),
                    score,
                    passage: available.passage(place, query).text,
                },
                description: &offer.description,
                source: &known.label,
                installed: known.has_installed(offer),
            }
        };
        Self {
            skills: hits.iter().map(row).collect(),
        }
    }
}

/// The answer of `usage`.
#[derive(Serialize)]
pub struct Usage<'a> {
    transcripts: usize,
    /// How far back they go.
    since: Option<Timestamp>,
    skills: Vec<UsedSkill<'a>>,
}

#[derive(Serialize)]
struct UsedSkill<'a> {
    name: &'a str,
    path: Cow<'a, str>,
    /// It is null where there are no transcripts.
    uses: Option<usize>,
    last_used: Option<Timestamp>,
    too_new: bool,
    /// How many characters it takes in the catalogue.
    cost: usize,
}

impl<'a> Usage<'a> {
    pub fn new(usage: &usage::Usage, rows: &[usage::SkillUsage<'a>]) -> Self {
        let row = |row: &usage::SkillUsage<'a>| UsedSkill {
            name: row.skill.name(),
            path: path(row.skill.path()),
            uses: row.uses.map(|uses| uses.count),
            last_used: row.uses.and_then(|uses| uses.last),
            too_new: row.uses.is_some_and(|uses| uses.is_too_new),
            cost: row.cost,
        };
        Self {
            transcripts: usage.transcripts,
            since: usage.since,
            skills: rows.iter().map(row).collect(),
        }
    }
}

/// The answer of `eval`.
#[derive(Serialize)]
pub struct Evaluated<'a> {
    skill: &'a str,
    judge: String,
    score: f64,
    hits: usize,
    misses: usize,
    false_triggers: usize,
    queries: Vec<Ruling<'a>>,
}

#[derive(Serialize)]
struct Ruling<'a> {
    query: &'a str,
    should_trigger: bool,
    chosen: Option<&'a str>,
    outcome: QueryOutcome,
    /// Why it missed.
    why: Option<String>,
    /// The share of its runs that did what they should.
    score: f64,
}

/// The answer of `eval --description`.
#[derive(Serialize)]
pub struct Contested<'a> {
    #[serde(flatten)]
    pub new: Evaluated<'a>,
    pub old: Evaluated<'a>,
    pub verdict: Verdict,
    pub saved: bool,
}

impl<'a> Evaluated<'a> {
    pub fn new(skill: &'a Skill, evaluation: &'a Evaluation) -> Self {
        let row = |ruling: &'a triggers::Ruling| Ruling {
            query: &ruling.query,
            should_trigger: ruling.should_trigger,
            chosen: ruling.chosen.as_deref(),
            outcome: ruling.outcome,
            why: evaluation.cause_of(ruling),
            score: ruling.score,
        };
        Self {
            skill: skill.name(),
            judge: evaluation.judge.clone(),
            score: evaluation.score(),
            hits: evaluation.count(QueryOutcome::Hit),
            misses: evaluation.count(QueryOutcome::Miss),
            false_triggers: evaluation.count(QueryOutcome::FalseTrigger),
            queries: evaluation.rulings.iter().map(row).collect(),
        }
    }
}
