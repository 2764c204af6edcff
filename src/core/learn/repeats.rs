//! Telling a repeat of a learning from its opposite.

use std::collections::BTreeSet;

use rust_stemmers::{Algorithm, Stemmer};

use crate::core::sys::text::regex;

/// The words that add nothing to what a learning says.
const FILLER: &[&str] = &[
    "a", "actually", "all", "always", "an", "and", "are", "be", "do", "ever", "for", "here", "in",
    "is", "must", "of", "our", "please", "should", "that", "the", "this", "to", "use", "using",
    "we", "you",
];
/// The words that deny the rest of their clause, spelled without apostrophes.
const NEGATORS: &[&str] = &[
    "avoid", "cannot", "dont", "mustnt", "never", "no", "not", "over", "rather", "shouldnt",
    "stop", "without",
];
/// A word, which may be a name such as `c++` or `c#`, or the punctuation that ends a clause.
const WORD_OR_PUNCTUATION: &str =
    r"(?:\B-)?\d+(?:[.,]\d+)+|\B-\d+|[\w+#]+|[<>=!]=|[<>=≤≥≠%]|[,;:!.](?:\s|$)";

/// A learning is compared with only this many earlier ones, so that the time stays linear in a huge file.
const LOOK_BACK: usize = 300;

/// A word that carries meaning in a learning, and whether the learning denies it.
#[derive(PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Claim {
    stem: String,
    is_denied: bool,
}

/// What a learning says. Two are equal if they make the same claims in the same order and sense, so "Use tabs" differs
/// from "Use tabs in Makefiles".
#[derive(PartialEq, Eq, Hash)]
pub struct Gist(Vec<Claim>);

impl Gist {
    pub fn of(text: &str) -> Self {
        Self(claims(text))
    }

    /// What a new learning would repeat of a saved one: the whole, or one of its sentences.
    pub fn all_in(saved: &str) -> Vec<Self> {
        let sentences = regex!(r"[.!;]\s+").split(saved);
        sentences.chain([saved]).map(Self::of).collect()
    }
}

/// For each of some learnings, the position of another that says nearly the same.
pub fn near_repeats(texts: &[&str]) -> Vec<Option<usize>> {
    let all: Vec<BTreeSet<Claim>> = texts
        .iter()
        .map(|text| claims(text).into_iter().collect())
        .collect();
    let mut repeated = vec![None; all.len()];
    for later in 0..all.len() {
        let mut earlier_ones = (later.saturating_sub(LOOK_BACK)..later).rev();
        if let Some(earlier) = earlier_ones.find(|earlier| are_alike(&all[*earlier], &all[later])) {
            repeated[later] = Some(earlier);
            repeated[earlier].get_or_insert(later);
        }
    }
    repeated
}

/// Whether two learnings share at least two thirds of all that they claim.
fn are_alike(one: &BTreeSet<Claim>, other: &BTreeSet<Claim>) -> bool {
    let shared = one.intersection(other).count();
    let together = one.len() + other.len() - shared;
    shared > 0 && shared * 3 >= together * 2
}

/// The claims of a learning, in their order.
fn claims(text: &str) -> Vec<Claim> {
    let stemmer = Stemmer::create(Algorithm::English);
    let plain = text
        .to_lowercase()
        .replace(['\'', '’'], "")
        .replace("instead of", "not");

    let mut claims = Vec::new();
    let mut is_denied = false;
    for found in regex!(WORD_OR_PUNCTUATION).find_iter(&plain) {
        let word = found.as_str();
        let ends_clause = matches!(word.trim_end(), "," | ";" | ":" | "!" | "." | "but");
        if ends_clause {
            is_denied = false;
        } else if NEGATORS.contains(&word) {
            is_denied = true;
        } else if !FILLER.contains(&word) {
            let stem = stemmer.stem(word).into_owned();
            claims.push(Claim { stem, is_denied });
        }
    }
    claims
}

#[cfg(test)]
mod tests {
    use super::{Gist, near_repeats};

    fn repeats(saved: &str, new: &str) -> bool {
        Gist::all_in(saved).contains(&Gist::of(new))
    }

    #[test]
    fn a_repeat_is_one_and_its_opposite_is_not() {
        assert!(!repeats("Keep it < 30", "Keep it > 30"));
        assert!(!repeats("Cool to -5", "Cool to 5"));
        assert!(!repeats("Use 1.5 litres", "Use 1,5 litres"));
        assert!(repeats("Use Zod", "always use zod."));
        assert!(repeats(
            "Never use inline styles",
            "Don't use inline styles!"
        ));
        assert!(!repeats("Use Zod", "Never use zod"));
        assert!(!repeats("Use pnpm, not npm", "Use npm, not pnpm"));
        assert!(!repeats("Lint before tests", "Tests before lint"));
        assert!(!repeats("Fire to cone 6", "Fire to cone 10"));
        assert!(!repeats("Use tabs in Makefiles", "Always use tabs."));
        assert!(repeats("Use tabs. Keep lines short.", "Always use tabs."));
    }

    #[test]
    fn near_repeats_point_at_each_other() {
        let texts = [
            "Show prices through formatMoney",
            "Never show prices through formatMoney",
            "Label every input",
            "Always show the price through formatMoney().",
        ];
        assert_eq!(near_repeats(&texts), [Some(3), None, None, Some(0)]);
    }
}
