//! Scoring skills against a query, with BM25F over their names, descriptions, headings and bodies.

use std::sync::Arc;

use super::{
    packed::{PackedTerms, TermNumber, Vocabulary},
    terms,
    terms::Term,
};
use crate::core::{skill::markdown, sys::text};

/// BM25's `k1`: the weighted frequency at which a term earns half of what it can.
const SATURATION: f32 = 2.0;
/// BM25's `b`: how much a term counts for less in a long field, from 0 to 1.
const LENGTH_EFFECT: f32 = 0.75;
/// The most documents that are looked at to estimate a term's rarity.
const SAMPLE_SIZE: usize = 200;

/// A part of a skill whose words have a weight of their own.
#[derive(Clone, Copy)]
enum Field {
    Name,
    Description,
    Heading,
    Body,
}

/// A number for each field, in the order of [`Field::ALL`].
type PerField = [f32; 4];

impl Field {
    const ALL: [Self; 4] = [Self::Name, Self::Description, Self::Heading, Self::Body];

    fn weight(self) -> f32 {
        match self {
            Self::Name => 8.0,
            Self::Description => 5.0,
            Self::Heading => 2.0,
            Self::Body => 0.5,
        }
    }

    /// The position of this field's lowest bit in a [`Counts`]. Most terms are in the body alone, and so pack into a byte.
    fn shift(self) -> u16 {
        match self {
            Self::Body => 0,
            Self::Heading => 8,
            Self::Description => 11,
            Self::Name => 14,
        }
    }

    /// The largest count that fits this field's bits in a [`Counts`], which is also their mask.
    fn largest_count(self) -> u16 {
        match self {
            Self::Name => 0b11,
            Self::Description | Self::Heading => 0b111,
            Self::Body => 0b1111_1111,
        }
    }
}

/// One use of a term in a field. The term is in the high bits, so that these sort by term.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Occurrence(u64);

impl Occurrence {
    fn new(term: Term, field: Field) -> Self {
        Self((u64::from(term) << u8::BITS) | field as u64)
    }

    fn term(self) -> Term {
        (self.0 >> u8::BITS) as Term
    }

    fn is_in(self, field: Field) -> bool {
        self.0 as u8 == field as u8
    }
}

/// How often a document has a term in each field.
/// The four counts share 16 bits, since BM25 gains little from more.
#[derive(Clone, Copy)]
struct Counts(u16);

impl Counts {
    fn of(occurrences: &[Occurrence]) -> Self {
        let mut bits = 0;
        for field in Field::ALL {
            let count = occurrences
                .iter()
                .filter(|occurrence| occurrence.is_in(field))
                .count();
            let capped = count.min(usize::from(field.largest_count())) as u16;
            bits |= capped << field.shift();
        }
        Self(bits)
    }

    fn get(self, field: Field) -> u16 {
        (self.0 >> field.shift()) & field.largest_count()
    }
}

/// The terms of one skill, counted by field.
pub struct IndexedSkill {
    /// The distinct terms, each with its `Counts`.
    terms: PackedTerms,
    /// How many terms each field has, with repeats.
    lengths: PerField,
}

impl IndexedSkill {
    /// Counts the terms of a skill. The body's headings are a field of their own.
    pub fn new(vocabulary: &Vocabulary, name: &str, description: &str, body: &str) -> Self {
        let mut occurrences = Vec::new();
        let mut lengths = PerField::default();
        each_field(name, description, body, |field, text| {
            terms::each(text, |term, _| {
                occurrences.push(Occurrence::new(term, field));
                lengths[field as usize] += 1.0;
            });
        });
        occurrences.sort_unstable();

        let mut terms = Vec::new();
        for same_term in occurrences.chunk_by(|a, b| a.term() == b.term()) {
            terms.push((same_term[0].term(), Counts::of(same_term).0));
        }
        Self {
            terms: vocabulary.pack(&terms),
            lengths,
        }
    }

    fn counts_of(&self, wanted: TermNumber) -> Option<Counts> {
        let (number, counts) = self.terms.iter().find(|(number, _)| *number >= wanted)?;
        (number == wanted).then_some(Counts(counts))
    }

    fn length(&self, field: Field) -> f32 {
        self.lengths[field as usize]
    }
}

/// Calls `visit` with the name, the description and each part of the body, and the field that it is in.
fn each_field(name: &str, description: &str, body: &str, mut visit: impl FnMut(Field, &str)) {
    visit(Field::Name, name);
    visit(Field::Description, description);

    let fences = markdown::fences(body);
    let mut prose_start = 0;
    for (offset, line) in text::lines(body) {
        if markdown::heading_level(line).is_some() && !markdown::within(&fences, offset) {
            visit(Field::Body, &body[prose_start..offset]);
            visit(Field::Heading, line);
            prose_start = offset + line.len();
        }
    }
    visit(Field::Body, &body[prose_start..]);
}

/// How well one document answers a query.
#[derive(Debug, Clone, Copy, Default)]
pub struct Match {
    /// The BM25F score, which is 0 for a document that holds none of the query's terms.
    pub score: f32,
    /// How many of the query's terms the document holds.
    pub terms: usize,
}

/// A document that holds a certain term.
#[derive(Clone, Copy)]
struct Holder {
    /// The document's position in the index.
    position: usize,
    counts: Counts,
}

/// The documents that a query is scored against.
pub struct Index {
    pub vocabulary: Vocabulary,
    documents: Vec<Arc<IndexedSkill>>,
    mean_lengths: PerField,
}

impl Index {
    pub fn new(vocabulary: Vocabulary, documents: Vec<Arc<IndexedSkill>>) -> Self {
        let mean_lengths = Field::ALL.map(|field| mean_length(&documents, field));
        Self {
            vocabulary,
            documents,
            mean_lengths,
        }
    }

    /// The documents, in the order in which they were given.
    pub fn documents(&self) -> &[Arc<IndexedSkill>] {
        &self.documents
    }

    /// How rare a term is among the documents.
    /// It is estimated from a sample, which is enough to choose a passage.
    pub fn rarity(&self, term: Term) -> f32 {
        let Some(term) = self.vocabulary.number_of(term) else {
            return self.rarity_among(0);
        };
        let step = self.documents.len() / SAMPLE_SIZE + 1;
        let sampled_holders = self
            .documents
            .iter()
            .step_by(step)
            .filter(|document| document.counts_of(term).is_some())
            .count();
        let holders = (step * sampled_holders).min(self.documents.len());
        self.rarity_among(holders)
    }

    /// Scores a query. There is one match for each document, in their order.
    pub fn score(&self, query: &str) -> Vec<Match> {
        let mut matches = vec![Match::default(); self.documents.len()];
        for holders in self.holders_of(&terms::distinct(query)) {
            let rarity = self.rarity_among(holders.len());
            for holder in holders {
                let frequency = self.frequency(holder);
                let matched = &mut matches[holder.position];
                matched.score += rarity * frequency / (SATURATION + frequency);
                matched.terms += 1;
            }
        }
        matches
    }

    /// The documents that hold each term, found in one pass over the documents.
    fn holders_of(&self, terms: &[Term]) -> Vec<Vec<Holder>> {
        let mut wanted: Vec<_> = terms
            .iter()
            .enumerate()
            .filter_map(|(place, term)| Some((self.vocabulary.number_of(*term)?, place)))
            .collect();
        wanted.sort_unstable();
        let mut holders_by_term = vec![Vec::new(); terms.len()];
        for (position, document) in self.documents.iter().enumerate() {
            let mut held = document.terms.iter().peekable();
            for &(wanted_number, place) in &wanted {
                while held
                    .next_if(|(number, _)| *number < wanted_number)
                    .is_some()
                {}
                if let Some((_, counts)) = held.next_if(|(number, _)| *number == wanted_number) {
                    holders_by_term[place].push(Holder {
                        position,
                        counts: Counts(counts),
                    });
                }
            }
        }
        holders_by_term
    }

    /// BM25's inverse document frequency, for a term that so many documents hold.
    fn rarity_among(&self, holders: usize) -> f32 {
        let holders = holders as f32;
        let others = self.documents.len() as f32 - holders;
        (1.0 + (others + 0.5) / (holders + 0.5)).ln()
    }

    /// How often a document has a term, weighted by field and set against the field's length.
    fn frequency(&self, holder: Holder) -> f32 {
        let document = &self.documents[holder.position];
        let mut frequency = 0.0;
        for field in Field::ALL {
            let relative_length = document.length(field) / self.mean_lengths[field as usize];
            let length_factor = 1.0 - LENGTH_EFFECT + LENGTH_EFFECT * relative_length;
            frequency += field.weight() * f32::from(holder.counts.get(field)) / length_factor;
        }
        frequency
    }
}

/// The mean number of terms in a field. It is at least 1, since lengths are divided by it.
fn mean_length(documents: &[Arc<IndexedSkill>], field: Field) -> f32 {
    let total: f32 = documents
        .iter()
        .map(|document| document.length(field))
        .sum();
    (total / documents.len() as f32).max(1.0)
}
