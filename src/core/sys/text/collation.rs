//! Sorting names as JavaScript's `localeCompare` does.

use unicode_normalization::{UnicodeNormalization, char::is_combining_mark};

/// The signs that sort before every letter and digit, in their order.
const SIGNS: &str = "\t _-,;:!?.'\"()[]{}@*/\\&#%`^+<=>|~$";
/// The common combining accents, in their order.
const ACCENTS: &str =
    "\u{301}\u{300}\u{306}\u{302}\u{30c}\u{30a}\u{308}\u{30b}\u{303}\u{307}\u{327}\u{328}\u{304}";
/// The rank of a letter itself among the accents, which is before all of them.
const NO_ACCENT: u32 = 0;

/// What a text is sorted by. Each field counts only where those before it are equal.
#[derive(Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct CollationKey {
    letters: Vec<u32>,
    accents: Vec<u32>,
    capitals: Vec<bool>,
}

/// The key that sorts texts by base letters, then by accents, then with lower case first.
pub fn collation_key(text: &str) -> CollationKey {
    let mut key = CollationKey::default();
    for character in text.nfd() {
        if is_combining_mark(character) {
            key.accents.push(accent_rank(character));
            continue;
        }
        let lower = character.to_lowercase().next().unwrap_or(character);
        key.letters.push(letter_rank(character, lower));
        key.accents.push(NO_ACCENT);
        key.capitals.push(lower != character);
    }
    key
}

fn letter_rank(character: char, lower: char) -> u32 {
    match SIGNS.find(character) {
        Some(position) => position as u32,
        None => u32::from(lower) + SIGNS.len() as u32,
    }
}

fn accent_rank(accent: char) -> u32 {
    match ACCENTS.find(accent) {
        Some(position) => position as u32 + 1,
        None => u32::from(accent),
    }
}
