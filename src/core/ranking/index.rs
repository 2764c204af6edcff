//! BM25F over a skill's name, description, headings and body.

use std::sync::Arc;

use super::terms::{self, Term};
use crate::core::{skill::markdown, sys::text};

const FIELDS: usize = 4;
const WEIGHTS: [f32; FIELDS] = [8.0, 5.0, 2.0, 0.5];
/// A term's four counts share 16 bits. BM25 gains little from more.
const BITS: [u16; FIELDS] = [2, 3, 3, 8];
const SHIFTS: [u16; FIELDS] = [0, 2, 5, 8];
const SATURATION: f32 = 2.0;
const LENGTH_EFFECT: f32 = 0.75;

pub struct Document {
    /// Sorted.
    terms: Box<[Term]>,
    counts: Box<[u16]>,
    lengths: [f32; FIELDS],
}

impl Document {
    pub fn new(name: &str, description: &str, body: &str) -> Self {
        let (mut found, mut lengths) = (Vec::new(), [0.0; FIELDS]);
        let mut add = |field: usize, text: &str| {
            terms::each(text, |term, _| {
                found.push(u64::from(term) << 8 | field as u64);
                lengths[field] += 1.0;
            });
        };
        add(0, name);
        add(1, description);
        let fences = markdown::fences(body);
        for (offset, line) in text::lines(body) {
            add(
                if markdown::heading_level(line).is_some() && !markdown::within(&fences, offset) {
                    2
                } else {
                    3
                },
                line,
            );
        }
        found.sort_unstable();
        let pack = |same: &[u64]| {
            let count = |field: usize| {
                same.iter()
                    .filter(|entry| **entry & 0xff == field as u64)
                    .count()
                    .min((1 << BITS[field]) - 1) as u16
            };
            (
                (same[0] >> 8) as Term,
                (0..FIELDS)
                    .map(|field| count(field) << SHIFTS[field])
                    .sum::<u16>(),
            )
        };
        let (terms, counts): (Vec<_>, Vec<_>) =
            found.chunk_by(|a, b| a >> 8 == b >> 8).map(pack).unzip();
        Self {
            terms: terms.into(),
            counts: counts.into(),
            lengths,
        }
    }

    fn counts_of(&self, term: Term) -> Option<u16> {
        self.terms
            .binary_search(&term)
            .ok()
            .map(|index| self.counts[index])
    }
}

/// How one document answers a query.
#[derive(Debug, Clone, Copy, Default)]
pub struct Match {
    pub score: f32,
    /// How many of the query's terms it holds.
    pub terms: usize,
}

pub struct Index {
    documents: Vec<Arc<Document>>,
    mean_lengths: [f32; FIELDS],
}

impl Index {
    pub fn new(documents: Vec<Arc<Document>>) -> Self {
        let mean = |field: usize| {
            (documents
                .iter()
                .map(|document| document.lengths[field])
                .sum::<f32>()
                / documents.len() as f32)
                .max(1.0)
        };
        Self {
            mean_lengths: std::array::from_fn(mean),
            documents,
        }
    }

    pub fn documents(&self) -> &[Arc<Document>] {
        &self.documents
    }

    fn rarity_among(&self, holders: usize) -> f32 {
        (1.0 + (self.documents.len() as f32 - holders as f32 + 0.5) / (holders as f32 + 0.5)).ln()
    }

    /// Estimated from a sample, which is enough to choose a passage.
    pub fn rarity(&self, term: Term) -> f32 {
        let step = self.documents.len() / 200 + 1;
        self.rarity_among(
            (step
                * self
                    .documents
                    .iter()
                    .step_by(step)
                    .filter(|document| document.counts_of(term).is_some())
                    .count())
            .min(self.documents.len()),
        )
    }

    /// One match for each document.
    pub fn score(&self, query: &str) -> Vec<Match> {
        let terms = terms::distinct(query);
        let mut holders = vec![Vec::new(); terms.len()];
        for (index, document) in self.documents.iter().enumerate() {
            for (term, holders) in terms.iter().zip(&mut holders) {
                holders.extend(document.counts_of(*term).map(|counts| (index, counts)));
            }
        }
        let mut matches = vec![Match::default(); self.documents.len()];
        for holders in holders {
            let rarity = self.rarity_among(holders.len());
            for (index, counts) in holders {
                let weighted = |field: usize| {
                    let relative_length =
                        self.documents[index].lengths[field] / self.mean_lengths[field];
                    WEIGHTS[field] * f32::from(counts >> SHIFTS[field] & ((1 << BITS[field]) - 1))
                        / (1.0 - LENGTH_EFFECT + LENGTH_EFFECT * relative_length)
                };
                let frequency: f32 = (0..FIELDS).map(weighted).sum();
                matches[index].score += rarity * frequency / (SATURATION + frequency);
                matches[index].terms += 1;
            }
        }
        matches
    }
}
