//! Telling a repeat of a learning from its opposite.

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
const WORD_OR_PUNCTUATION: &str = r"[\w+#]+|[,;:!.](?:\s|$)";

/// A word that carries meaning in a learning, and whether the learning denies it.
#[derive(PartialEq)]
struct Claim {
    stem: String,
    is_denied: bool,
}

/// Whether a saved learning already says all that a new one does, in the same order and sense.
///
/// The new one must also say at least half as much as the saved one.
pub fn repeats(saved: &str, new: &str) -> bool {
    let saved_claims = claims(saved);
    let new_claims = claims(new);
    if new_claims.len() * 2 < saved_claims.len() {
        return false;
    }

    // Each search goes on from where the last one stopped, which checks the order.
    let mut remaining = saved_claims.iter();
    new_claims
        .iter()
        .all(|claim| remaining.any(|saved_claim| saved_claim == claim))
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
        let ends_clause = word.starts_with([',', ';', ':', '!', '.']) || word == "but";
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
    use super::repeats;

    #[test]
    fn a_repeat_is_one_and_its_opposite_is_not() {
        assert!(repeats("Use Zod", "always use zod."));
        assert!(repeats(
            "Never use inline styles",
            "Don't use inline styles!"
        ));
        assert!(!repeats("Use Zod", "Never use zod"));
        assert!(!repeats("Use pnpm, not npm", "Use npm, not pnpm"));
        assert!(!repeats("Lint before tests", "Tests before lint"));
        assert!(!repeats("Fire to cone 6", "Fire to cone 10"));
    }
}
