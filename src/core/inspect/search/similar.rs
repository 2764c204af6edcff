//! Skills whose descriptions compete, and copies of one skill that have drifted apart.

use foldhash::HashMap;

use crate::core::{
    agent::{Listing, Skill},
    skill::ranking::{terms, terms::Term},
    sys::{diff, diff::DiffLine, text},
};

/// The cosine from which two descriptions compete.
const ALIKE: f32 = 0.55;
/// The most look-alikes that are given for one skill.
const MOST_LOOK_ALIKES: usize = 5;
/// How many of a description's rarest words are followed to find skills to compare it with.
const RAREST_WORDS: usize = 6;
/// How many skills are compared for each of those words.
const SKILLS_PER_WORD: usize = 60;
/// Added to the number of skills when a word is weighted. Without it, every shared word would count as common in a
/// small deck, and hide its look-alikes.
const IMAGINED_SKILLS: usize = 50;

/// The skills whose descriptions hold each term, by their indices in the listing.
type Holders = HashMap<Term, Vec<u32>>;

struct WeightedTerm {
    term: Term,
    weight: f32,
}

/// The loaded skills' descriptions, as vectors of words weighted by rarity.
pub struct Descriptions {
    /// A vector for each skill of the listing, in order. Each is sorted by term and of unit length.
    vectors: Vec<Box<[WeightedTerm]>>,
    holders: Holders,
}

impl Descriptions {
    /// Weighs the words of every description. A skill that is not loaded gets an empty vector.
    pub fn new(listing: &Listing) -> Self {
        let descriptions: Vec<Vec<Term>> = listing.skills.iter().map(description_terms).collect();

        let mut holders = Holders::default();
        for (index, terms) in descriptions.iter().enumerate() {
            for term in terms {
                holders.entry(*term).or_default().push(index as u32);
            }
        }

        let vectors = descriptions
            .iter()
            .map(|terms| unit_vector(terms, &holders, descriptions.len()))
            .collect();
        Self { vectors, holders }
    }

    /// The skills of other names that compete with the one at an index, each with the cosine of the
    /// two descriptions, closest first.
    pub fn look_alikes<'a>(&self, listing: &'a Listing, index: usize) -> Vec<(&'a Skill, f32)> {
        let own_vector = &self.vectors[index];
        let own_name = listing.skills[index].name();

        let mut look_alikes = Vec::new();
        for other_index in self.skills_sharing_rare_words(own_vector) {
            let other = &listing.skills[other_index];
            if other.name() == own_name {
                continue;
            }
            let cosine = cosine(own_vector, &self.vectors[other_index]);
            if cosine >= ALIKE {
                look_alikes.push((other, cosine));
            }
        }

        look_alikes.sort_by(|(_, one), (_, other)| other.total_cmp(one));
        look_alikes.truncate(MOST_LOOK_ALIKES);
        look_alikes
    }

    /// The indices of the skills that are worth comparing with a description, in order.
    /// Following only its rarest shared words spares comparing every pair of skills.
    fn skills_sharing_rare_words(&self, vector: &[WeightedTerm]) -> Vec<usize> {
        let mut holders_by_word: Vec<&Vec<u32>> = vector
            .iter()
            .map(|word| &self.holders[&word.term])
            .filter(|holders| holders.len() > 1)
            .collect();
        holders_by_word.sort_by_key(|holders| holders.len());

        let mut indices = Vec::new();
        for holders in holders_by_word.into_iter().take(RAREST_WORDS) {
            for index in holders.iter().take(SKILLS_PER_WORD) {
                indices.push(*index as usize);
            }
        }
        indices.sort_unstable();
        indices.dedup();
        indices
    }
}

fn description_terms(skill: &Skill) -> Vec<Term> {
    if skill.is_searchable() {
        terms::distinct(skill.description())
    } else {
        Vec::new()
    }
}

/// A description's terms, weighted by how few of the skills hold each, and scaled to unit length.
fn unit_vector(terms: &[Term], holders: &Holders, skill_count: usize) -> Box<[WeightedTerm]> {
    let skills = (skill_count + IMAGINED_SKILLS) as f32;
    let mut vector = Vec::with_capacity(terms.len());
    for &term in terms {
        let holder_count = (holders[&term].len() + 1) as f32;
        let weight = (1.0 + skills / holder_count).ln();
        vector.push(WeightedTerm { term, weight });
    }

    let squared_length: f32 = vector.iter().map(|word| word.weight.powi(2)).sum();
    let length = squared_length.sqrt();
    for word in &mut vector {
        word.weight /= length;
    }
    vector.into_boxed_slice()
}

/// The cosine of two vectors that are sorted by term and of unit length.
fn cosine(one: &[WeightedTerm], other: &[WeightedTerm]) -> f32 {
    let mut sum = 0.0;
    for word in one {
        if let Ok(position) = other.binary_search_by_key(&word.term, |entry| entry.term) {
            sum += word.weight * other[position].weight;
        }
    }
    sum
}

/// The diff from a skill to another copy of it.
///
/// It is empty where only their line ends or encodings differ, and where either cannot be read.
pub fn drift(skill: &Skill, copy: &Skill) -> Vec<DiffLine> {
    let Ok(source) = skill.source() else {
        return Vec::new();
    };
    let Ok(copy_source) = copy.source() else {
        return Vec::new();
    };
    diff::lines(&text::with_lf(&source), &text::with_lf(&copy_source))
}
