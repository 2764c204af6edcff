//! Finding the skill for a request, and the skills that are too much alike.

pub mod available;
pub mod meaning;
mod passage;
pub mod similar;
pub mod vectors;

use std::sync::Arc;

use foldhash::HashMap;
pub use passage::Passage;
use rayon::prelude::*;

use self::meaning::Meaning;
use crate::core::{
    agent::{Listing, Skill},
    measure::optimize::Store,
    skill::{
        frontmatter,
        header::Header,
        ranking::{
            index::{Index, IndexedSkill},
            packed::Vocabulary,
        },
    },
    sys::{
        error::{Error, Result},
        monitor::Monitor,
    },
};

/// Below this cosine, a skill that shares no word with the query is not about the same thing.
const LEAST_SIMILARITY: f32 = 0.2;
/// What is added to both sides of a division, so that equal similarities do not divide by zero.
const SMOOTHING: f32 = 1e-6;

/// A skill that can be found.
struct Item {
    skill: Skill,
    /// The accepted optimized text, where that is searched instead of the file.
    optimized: Option<String>,
}

impl Item {
    fn new(skill: &Skill, store: Option<&Store>) -> Self {
        let optimized = store.and_then(|store| store.status(skill).best().map(str::to_owned));
        Self {
            skill: skill.clone(),
            optimized,
        }
    }

    /// The terms of the text that is searched. The file is read only if they are not known.
    fn document(&self, vocabulary: &Vocabulary, known: &KnownDocuments) -> Arc<IndexedSkill> {
        let name = self.skill.name();
        if let Some(text) = &self.optimized {
            let description = Header::of_text(text).description;
            return Arc::new(IndexedSkill::new(
                vocabulary,
                name,
                &description,
                frontmatter::body(text),
            ));
        }
        if let Some(&document) = known.get(&DocumentKey::of(&self.skill)) {
            return Arc::clone(document);
        }

        let source = self.skill.source().unwrap_or_default();
        let body = frontmatter::body(&source);
        Arc::new(IndexedSkill::new(
            vocabulary,
            name,
            self.skill.description(),
            body,
        ))
    }

    /// The text that the skill's meaning is taken from: its name and its description.
    fn gist(&self) -> String {
        let description = match &self.optimized {
            Some(text) => Header::of_text(text).description,
            None => self.skill.description().to_owned(),
        };
        gist(self.skill.name(), &description)
    }
}

/// What the document of a skill's own file depends on.
#[derive(PartialEq, Eq, Hash)]
struct DocumentKey<'a> {
    /// The address of the scanned file, which later scans share until they read the file again.
    file_address: usize,
    name: &'a str,
}

impl<'a> DocumentKey<'a> {
    fn of(skill: &'a Skill) -> Self {
        Self {
            file_address: Arc::as_ptr(&skill.file) as usize,
            name: skill.name(),
        }
    }
}

/// The documents that an earlier searcher has made from skills' own files.
type KnownDocuments<'a> = HashMap<DocumentKey<'a>, &'a Arc<IndexedSkill>>;

/// The skills that a view loads, ready for queries.
pub struct Searcher {
    items: Vec<Item>,
    /// One document for each item, in the same order.
    index: Index,
}

#[derive(Debug, Clone)]
pub struct Hit {
    pub skill: Skill,
    /// How well it matches. Scores compare only within one search.
    pub score: f32,
    /// Its position among the searcher's items.
    position: usize,
}

impl Searcher {
    /// Indexes the loaded skills of a listing.
    ///
    /// With a store, accepted optimized texts stand in for their sources. Files that `previous` has
    /// read are not read again.
    pub fn build(
        listing: &Listing,
        store: Option<&Store>,
        previous: Option<&Self>,
        monitor: &Monitor,
    ) -> Result<Self> {
        let known = match previous {
            Some(previous) => previous.known_documents(),
            None => KnownDocuments::default(),
        };

        let vocabulary = previous
            .map(|previous| previous.index.vocabulary.clone())
            .unwrap_or_default();
        let read = |skill: &Skill| {
            monitor.check()?;
            let item = Item::new(skill, store);
            let document = item.document(&vocabulary, &known);
            Ok((item, document))
        };
        let (items, documents) = listing
            .skills
            .par_iter()
            .filter(|skill| skill.is_searchable())
            .map(read)
            .collect::<Result<(Vec<_>, Vec<_>)>>()?;
        Ok(Self {
            items,
            index: Index::new(vocabulary, documents),
        })
    }

    fn known_documents(&self) -> KnownDocuments<'_> {
        let mut known = KnownDocuments::default();
        for (item, document) in self.items.iter().zip(self.index.documents()) {
            if item.optimized.is_none() {
                known.insert(DocumentKey::of(&item.skill), document);
            }
        }
        known
    }

    /// The texts that need a vector for search by meaning, one for each skill.
    pub fn texts_to_encode(&self) -> Vec<String> {
        self.items.iter().map(Item::gist).collect()
    }

    /// Finds up to `limit` skills for a query, best first. A skill of that very name leads.
    ///
    /// With a model, the score is the sum of the scores by words and by meaning, each scaled from 0
    /// to 1.
    pub fn search(&self, query: &str, meaning: Option<&Meaning>, limit: usize) -> Result<Vec<Hit>> {
        let names: Vec<_> = self.items.iter().map(|item| item.skill.name()).collect();
        let similarities = match meaning {
            Some(meaning) => Some(meaning.similarities(query.trim(), &self.texts_to_encode())?),
            None => None,
        };
        let ranked = rank(&self.index, &names, query, similarities.as_deref())?;
        let hit = |(position, score): (usize, f32)| Hit {
            skill: self.items[position].skill.clone(),
            score,
            position,
        };
        Ok(ranked.into_iter().take(limit).map(hit).collect())
    }

    /// The part of a hit that matches a query best. This reads the skill's file.
    pub fn passage(&self, hit: &Hit, query: &str) -> Passage {
        let text = match &self.items[hit.position].optimized {
            Some(optimized) => optimized.clone(),
            None => hit.skill.source().unwrap_or_default(),
        };
        let description = Header::of_text(&text).description;
        Passage::find(&description, frontmatter::body(&text), query, &self.index)
    }
}

/// The position and the score of each document that matches a query, best first. `names` and `similarities` have one
/// entry for each document.
fn rank(
    index: &Index,
    names: &[&str],
    query: &str,
    similarities: Option<&[Option<f32>]>,
) -> Result<Vec<(usize, f32)>> {
    let query = query.trim();
    if query.is_empty() {
        return Err(Error::failed("the query is empty").hint("Describe the task in a few words."));
    }

    let mut scores: Vec<f32> = index
        .score(query)
        .into_iter()
        .map(|matched| matched.score)
        .collect();
    if let Some(similarities) = similarities {
        add_similarities(&mut scores, similarities);
    }

    // A skill whose name is the query leads, with or without a slash before it.
    let top_score = scores.iter().copied().fold(0.0, f32::max);
    for (name, score) in names.iter().zip(&mut scores) {
        if name.eq_ignore_ascii_case(query.trim_start_matches('/')) {
            *score = top_score + 1.0;
        }
    }

    let mut ranked: Vec<_> = scores
        .into_iter()
        .enumerate()
        .filter(|(_, score)| *score > 0.0)
        .collect();
    ranked.sort_by(|(one, one_score), (other, other_score)| {
        other_score
            .total_cmp(one_score)
            .then_with(|| names[*one].cmp(names[*other]))
    });
    Ok(ranked)
}

/// The texts that need a vector, for all of a listing's searchable skills. This reads no skill's body.
fn gists_of(listing: &Listing, store: Option<&Store>) -> Vec<String> {
    let skills = listing.skills.iter().filter(|skill| skill.is_searchable());
    skills.map(|skill| Item::new(skill, store).gist()).collect()
}

/// The text that a skill's meaning is taken from.
fn gist(name: &str, description: &str) -> String {
    format!("{}: {}", name.replace('-', " "), description.trim())
}

/// The similarity that a string of random letters reaches with the nearest of this many skills. It grows with their
/// number; `docs/searching.md` says how it was measured.
fn similarity_by_chance(skill_count: usize) -> f32 {
    let fitted = 0.18 + 0.03 * (skill_count as f32).ln();
    fitted.clamp(LEAST_SIMILARITY, 0.35)
}

/// Turns each score by words into the sum of that score and the skill's similarity in meaning, each
/// scaled from 0 to 1.
fn add_similarities(scores: &mut [f32], similarities: &[Option<f32>]) {
    if scores.iter().all(|score| *score == 0.0) {
        // No word matches. The similarities are not scaled, since that would give full marks to the nearest skill,
        // however far.
        let by_chance = similarity_by_chance(similarities.len());
        for (score, similarity) in scores.iter_mut().zip(similarities) {
            if let Some(similarity) = *similarity
                && similarity >= by_chance
            {
                *score = similarity;
            }
        }
        return;
    }

    let top_score = scores.iter().copied().fold(f32::MIN_POSITIVE, f32::max);
    let known = similarities.iter().flatten().copied();
    let least = known.clone().fold(1.0, f32::min);
    let most = known.fold(-1.0, f32::max);

    for (score, similarity) in scores.iter_mut().zip(similarities) {
        let Some(similarity) = *similarity else {
            // This text has no vector yet, so its score by words counts twice.
            *score = 2.0 * *score / top_score;
            continue;
        };
        let is_unrelated = *score == 0.0 && similarity < LEAST_SIMILARITY;
        if !is_unrelated {
            let by_words = *score / top_score;
            let by_meaning = (similarity - least + SMOOTHING) / (most - least + SMOOTHING);
            *score = by_words + by_meaning;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn without_a_shared_word_only_a_near_meaning_matches() {
        let mut scores = [0.0; 3];
        add_similarities(&mut scores, &[Some(0.15), Some(0.3), None]);
        assert_eq!(scores, [0.0, 0.3, 0.0]);
    }

    #[test]
    fn a_large_library_needs_a_nearer_meaning() {
        let mut scores = [0.0; 900];
        let mut similarities = [Some(0.3); 900];
        similarities[0] = Some(0.36);
        add_similarities(&mut scores, &similarities);
        assert_eq!(scores[..2], [0.36, 0.0]);
    }
}
