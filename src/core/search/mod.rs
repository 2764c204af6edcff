//! Finding the skill for a task, and the skills that are too much alike.

pub mod meaning;
mod passage;
pub mod similar;

use std::sync::Arc;

use foldhash::HashMap;
use rayon::prelude::*;

use self::meaning::Meaning;
use crate::core::{
    host::{Listing, Skill},
    optimize::Store,
    ranking::index::{Document, Index},
    skill::{frontmatter, header::Header},
    sys::{
        error::{Error, Result},
        task::Task,
    },
};

pub use passage::Passage;

/// Below this cosine, a skill that shares no word with the query is not about the same thing.
const LEAST_SIMILARITY: f32 = 0.2;

struct Item {
    skill: Skill,
    /// The accepted optimized text, where that is searched instead of the file.
    optimized: Option<String>,
}

impl Item {
    /// What its meaning is taken from.
    fn gist(&self) -> String {
        let description = self.optimized.as_deref().map_or_else(
            || self.skill.description().to_owned(),
            |text| Header::of_text(text).description,
        );
        format!(
            "{}: {}",
            self.skill.name().replace('-', " "),
            description.trim()
        )
    }
}

/// The skills that a view loads, ready for queries.
pub struct Searcher {
    items: Vec<Item>,
    index: Index,
}

#[derive(Debug, Clone)]
pub struct Hit {
    pub skill: Skill,
    pub score: f32,
    item: usize,
}

impl Searcher {
    /// With a store, accepted optimized texts stand in for their sources. Files that `previous` has read are not read again.
    pub fn build(
        listing: &Listing,
        store: Option<&Store>,
        previous: Option<&Self>,
        task: &Task,
    ) -> Result<Self> {
        let earlier = previous
            .into_iter()
            .flat_map(|previous| previous.items.iter().zip(previous.index.documents()));
        let known: HashMap<_, _> = earlier
            .filter(|(item, _)| item.optimized.is_none())
            .map(|(item, document)| {
                (
                    (Arc::as_ptr(&item.skill.file) as usize, item.skill.name()),
                    document,
                )
            })
            .collect();
        let loaded = listing
            .skills
            .par_iter()
            .filter(|skill| skill.status().is_loaded());
        let read = |skill: &Skill| {
            task.check()?;
            let optimized = store.and_then(|store| store.status(skill).best().map(str::to_owned));
            let document = match (
                &optimized,
                known.get(&(Arc::as_ptr(&skill.file) as usize, skill.name())),
            ) {
                (Some(text), _) => Arc::new(Document::new(
                    skill.name(),
                    &Header::of_text(text).description,
                    frontmatter::body(text),
                )),
                (None, Some(document)) => Arc::clone(document),
                (None, None) => Arc::new(Document::new(
                    skill.name(),
                    skill.description(),
                    frontmatter::body(&skill.source().unwrap_or_default()),
                )),
            };
            Ok((
                Item {
                    skill: skill.clone(),
                    optimized,
                },
                document,
            ))
        };
        let (items, documents) = loaded.map(read).collect::<Result<(Vec<_>, Vec<_>)>>()?;
        Ok(Self {
            items,
            index: Index::new(documents),
        })
    }

    /// The texts that need a vector.
    pub fn gists(&self) -> Vec<String> {
        self.items.iter().map(Item::gist).collect()
    }

    /// Best first. With a model, the score is the sum of the two scores, each scaled from 0 to 1.
    pub fn search(&self, query: &str, meaning: Option<&Meaning>, limit: usize) -> Result<Vec<Hit>> {
        let query = query.trim();
        if query.is_empty() {
            return Err(
                Error::failed("the query is empty").hint("Describe the task in a few words.")
            );
        }
        let mut scores: Vec<_> = self
            .index
            .score(query)
            .into_iter()
            .map(|matched| matched.score)
            .collect();
        if let Some(meaning) = meaning {
            fuse(&mut scores, &meaning.similarities(query, &self.gists())?);
        }
        let (top, wanted) = (
            scores.iter().copied().fold(0.0, f32::max),
            query.trim_start_matches('/'),
        );
        for (item, score) in self.items.iter().zip(&mut scores) {
            if item.skill.name().eq_ignore_ascii_case(wanted) {
                *score = top + 1.0;
            }
        }
        let mut ranked: Vec<_> = (0..scores.len())
            .filter(|item| scores[*item] > 0.0)
            .collect();
        ranked.sort_by(|a, b| {
            scores[*b]
                .total_cmp(&scores[*a])
                .then_with(|| self.items[*a].skill.name().cmp(self.items[*b].skill.name()))
        });
        Ok(ranked
            .into_iter()
            .take(limit)
            .map(|item| Hit {
                skill: self.items[item].skill.clone(),
                score: scores[item],
                item,
            })
            .collect())
    }

    /// The part of a hit that matches best. This reads its file.
    pub fn passage(&self, hit: &Hit, query: &str) -> Passage {
        let text = self.items[hit.item]
            .optimized
            .clone()
            .unwrap_or_else(|| hit.skill.source().unwrap_or_default());
        Passage::find(
            &Header::of_text(&text).description,
            frontmatter::body(&text),
            query,
            &self.index,
        )
    }
}

fn fuse(words: &mut [f32], similarities: &[Option<f32>]) {
    let top = words.iter().copied().fold(f32::MIN_POSITIVE, f32::max);
    let (least, most) = similarities
        .iter()
        .flatten()
        .fold((1.0f32, -1.0f32), |(least, most), value| {
            (least.min(*value), most.max(*value))
        });
    for (score, similarity) in words.iter_mut().zip(similarities) {
        *score = match similarity {
            Some(similarity) if *score == 0.0 && *similarity < LEAST_SIMILARITY => 0.0,
            Some(similarity) => *score / top + (similarity - least + 1e-6) / (most - least + 1e-6),
            // Its vector is still to be made, so its words count for both halves.
            None => 2.0 * *score / top,
        };
    }
}
