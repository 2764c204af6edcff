//! Telling a repeat of a learning from its opposite.

use rust_stemmers::{Algorithm, Stemmer};

use crate::core::sys::text::regex;

const FILLER: &[&str] = &[
    "a", "actually", "all", "always", "an", "and", "are", "be", "do", "ever", "for", "here", "in",
    "is", "must", "of", "our", "please", "should", "that", "the", "this", "to", "use", "using",
    "we", "you",
];
const NEGATORS: &[&str] = &[
    "avoid", "cannot", "dont", "mustnt", "never", "no", "not", "over", "rather", "shouldnt",
    "stop", "without",
];

/// The words that carry the meaning, each with whether it is denied.
fn claims(text: &str) -> Vec<(String, bool)> {
    let (stemmer, lower) = (
        Stemmer::create(Algorithm::English),
        text.to_lowercase()
            .replace(['\'', '’'], "")
            .replace("instead of", "not"),
    );
    let (mut claims, mut denied) = (Vec::new(), false);
    for word in regex!(r"[\w+#]+|[,;:!.](?:\s|$)")
        .find_iter(&lower)
        .map(|word| word.as_str())
    {
        match word {
            _ if word.starts_with([',', ';', ':', '!', '.']) || word == "but" => denied = false,
            _ if NEGATORS.contains(&word) => denied = true,
            _ if FILLER.contains(&word) => {}
            _ => claims.push((stemmer.stem(word).into_owned(), denied)),
        }
    }
    claims
}

/// Whether a saved learning already says all that a new one does, in the same order and sense.
pub fn repeats(saved: &str, new: &str) -> bool {
    let (saved, new) = (claims(saved), claims(new));
    let mut rest = saved.iter();
    new.len() * 2 >= saved.len() && new.iter().all(|claim| rest.any(|other| other == claim))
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
