//! Searching the skills of the user's sources, installed or not. This never fetches.

use std::sync::Arc;

use rayon::prelude::*;

use super::{Passage, gist, meaning::Meaning, rank};
use crate::core::{
    skill::{
        frontmatter,
        ranking::{
            index::{Index, IndexedSkill},
            packed::Vocabulary,
        },
        repository::find::Offer,
    },
    source::user_sources::KnownSource,
    sys::error::Result,
};

/// The skills that some sources offer, ready for queries.
pub struct Available {
    pub sources: Vec<KnownSource>,
    /// One place for each document of the index.
    places: Vec<OfferId>,
    index: Index,
}

/// Which offer of which source a skill is.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct OfferId {
    pub source: usize,
    /// Its position among the source's offers. The skills that are left out are numbered after them.
    pub skill: usize,
}

impl Available {
    /// Reads every offered skill.
    pub fn new(sources: Vec<KnownSource>) -> Self {
        let mut places = Vec::new();
        for (source, known) in sources.iter().enumerate() {
            places.extend((0..known.offers().len()).map(|skill| OfferId { source, skill }));
        }
        let mut available = Self {
            sources,
            places,
            index: Index::new(Vocabulary::default(), Vec::new()),
        };
        let vocabulary = Vocabulary::default();

        let document = |place: &OfferId| {
            let offer = available.offer(*place);
            Arc::new(IndexedSkill::new(
                &vocabulary,
                &offer.name,
                &offer.description,
                frontmatter::body(&available.text(*place)),
            ))
        };
        let documents = available.places.par_iter().map(document).collect();
        available.index = Index::new(vocabulary, documents);
        available
    }

    pub fn offer(&self, place: OfferId) -> &Offer {
        let known = &self.sources[place.source];
        if let Some(offer) = known.offers().get(place.skill) {
            return offer;
        }
        let left_out: &[Offer] = match known.opened() {
            Some(open) => &open.contents.left_out,
            None => &[],
        };
        &left_out[place.skill - known.offers().len()]
    }

    pub fn count(&self) -> usize {
        self.places.len()
    }

    /// The text of a skill's SKILL.md. This reads it.
    pub fn text(&self, place: OfferId) -> String {
        match self.sources[place.source].opened() {
            Some(open) => open.fetched.text_of(self.offer(place)),
            None => String::new(),
        }
    }

    /// The texts that need a vector for search by meaning.
    pub fn texts_to_encode(&self) -> Vec<String> {
        let offers = self.places.iter().map(|place| self.offer(*place));
        offers
            .map(|offer| gist(&offer.name, &offer.description))
            .collect()
    }

    /// The skills that match a query, each with its score, best first.
    pub fn search(&self, query: &str, meaning: Option<&Meaning>) -> Result<Vec<(OfferId, f32)>> {
        let names: Vec<_> = self
            .places
            .iter()
            .map(|place| self.offer(*place).name.as_str())
            .collect();
        let similarities = match meaning {
            Some(meaning) => Some(meaning.similarities(query.trim(), &self.texts_to_encode())?),
            None => None,
        };
        let ranked = rank(&self.index, &names, query, similarities.as_deref())?;
        Ok(ranked
            .into_iter()
            .map(|(position, score)| (self.places[position], score))
            .collect())
    }

    /// The part of a skill that matches a query best. This reads its file.
    pub fn passage(&self, place: OfferId, query: &str) -> Passage {
        Passage::find(
            &self.offer(place).description,
            frontmatter::body(&self.text(place)),
            query,
            &self.index,
        )
    }
}
