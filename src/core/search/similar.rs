//! Skills whose descriptions compete, and copies of one skill that have drifted apart.

use foldhash::HashMap;

use crate::core::{
    host::{Listing, Skill},
    ranking::terms::{self, Term},
    sys::{
        diff::{self, DiffLine},
        text,
    },
};

/// The cosine from which two descriptions compete.
const ALIKE: f32 = 0.55;
const MOST_RIVALS: usize = 5;
/// Candidates are found through each description's rarest words only.
const PROBES: usize = 6;
const CANDIDATES_PER_PROBE: usize = 60;

/// The loaded skills' descriptions, as vectors of words weighted by rarity.
pub struct Descriptions {
    /// By index into the listing; sorted by term, of unit length.
    vectors: Vec<Box<[(Term, f32)]>>,
    holders: HashMap<Term, Vec<u32>>,
}

impl Descriptions {
    pub fn new(listing: &Listing) -> Self {
        let words = |skill: &Skill| {
            if skill.status().is_loaded() {
                terms::distinct(skill.description())
            } else {
                Vec::new()
            }
        };
        let all: Vec<_> = listing.skills.iter().map(words).collect();
        let mut holders: HashMap<Term, Vec<u32>> = HashMap::default();
        all.iter().zip(0..).for_each(|(terms, index)| {
            terms
                .iter()
                .for_each(|term| holders.entry(*term).or_default().push(index))
        });
        // The constant keeps a small deck, in which every shared word is common, from hiding its twins.
        let weight =
            |term: &Term| (1.0 + (all.len() + 50) as f32 / (holders[term].len() + 1) as f32).ln();
        let vector = |terms: &Vec<Term>| {
            let length = terms
                .iter()
                .map(|term| weight(term).powi(2))
                .sum::<f32>()
                .sqrt();
            terms
                .iter()
                .map(|term| (*term, weight(term) / length))
                .collect()
        };
        Self {
            vectors: all.iter().map(vector).collect(),
            holders,
        }
    }

    /// The skills of other names that compete with the one at an index, closest first.
    pub fn competitors<'a>(&self, listing: &'a Listing, index: usize) -> Vec<(&'a Skill, f32)> {
        let own = &self.vectors[index];
        let mut shared: Vec<_> = own
            .iter()
            .map(|(term, _)| &self.holders[term])
            .filter(|holders| holders.len() > 1)
            .collect();
        shared.sort_by_key(|holders| holders.len());
        let mut candidates: Vec<_> = shared
            .into_iter()
            .take(PROBES)
            .flat_map(|holders| holders.iter().take(CANDIDATES_PER_PROBE))
            .map(|other| *other as usize)
            .collect();
        candidates.sort_unstable();
        candidates.dedup();
        let cosine = |other: &[(Term, f32)]| {
            own.iter()
                .filter_map(|(term, weight)| {
                    Some(weight * other[other.binary_search_by_key(term, |entry| entry.0).ok()?].1)
                })
                .sum::<f32>()
        };
        let others = candidates
            .into_iter()
            .filter(|other| listing.skills[*other].name() != listing.skills[index].name());
        let mut close: Vec<_> = others
            .map(|other| (&listing.skills[other], cosine(&self.vectors[other])))
            .filter(|(_, cosine)| *cosine >= ALIKE)
            .collect();
        close.sort_by(|a, b| b.1.total_cmp(&a.1));
        close.truncate(MOST_RIVALS);
        close
    }
}

/// How another copy differs from a skill; empty where only its line ends or encoding do.
pub fn drift(skill: &Skill, copy: &Skill) -> Vec<DiffLine> {
    let read = |skill: &Skill| {
        skill
            .source()
            .map(|source| text::with_lf(&source).into_owned())
    };
    read(skill)
        .and_then(|own| Ok(diff::lines(&own, &read(copy)?)))
        .unwrap_or_default()
}
