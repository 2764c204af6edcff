//! An estimate of a text's size in tokens. No agent's own tokenizer is public, and a real
//! vocabulary would double the browser's memory.
//!
//! The text is split into runs, as byte-pair tokenizers first split it, and each run has a price in
//! hundredths of a token. The prices were fitted to the o200k vocabulary.

use std::ops::RangeInclusive;

const WORD: usize = 97;
const WORD_IN_CAPITALS: usize = 120;
const DIGIT_GROUP: usize = 118;
const DIGITS_IN_GROUP: usize = 3;
const SIGNS: usize = 113;
/// Each change from one sign to another, after the first.
const SIGN_CHANGE: usize = 11;
/// A single sign often merges with the word after it.
const SIGN_BEFORE_WORD: usize = 44;
const INDENT: usize = 46;
const LINE_BREAK: usize = 114;
/// A sign outside ASCII, such as a dash or part of a box.
const SYMBOL: usize = 55;
const EMOJI: usize = 150;
/// An accent tends to split its word.
const ACCENT: usize = 100;
/// A run costs at least one token for this many characters, however repetitive it is.
const LONGEST_TOKEN: usize = 32;

/// A kind of character that tokenizers keep together.
#[derive(Clone, Copy, PartialEq)]
enum Class {
    Latin,
    /// A letter of another script, with its price.
    Script(usize),
    Digit,
    Space,
    LineBreak,
    Sign,
    /// Any other character, with its price.
    Symbol(usize),
}

impl Class {
    fn of(character: char) -> Self {
        match character {
            '\n' | '\r' => Self::LineBreak,
            ' ' | '\t' => Self::Space,
            '0'..='9' => Self::Digit,
            'a'..='z' | 'A'..='Z' | '\u{c0}'..='\u{36f}' | '\u{1e00}'..='\u{1eff}' => Self::Latin,
            '\0'..='\u{7f}' => Self::Sign,
            '\u{1f000}'..='\u{1ffff}' => Self::Symbol(EMOJI),
            _ => match price_of_letter(character) {
                Some(price) => Self::Script(price),
                None => Self::Symbol(SYMBOL),
            },
        }
    }
}

/// What a letter costs in a script that is not Latin.
fn price_of_letter(character: char) -> Option<usize> {
    const CYRILLIC: RangeInclusive<char> = '\u{400}'..='\u{52f}';
    const HEBREW: RangeInclusive<char> = '\u{590}'..='\u{5ff}';
    /// Greek, Armenian, Arabic, the scripts of India, Thai and Georgian.
    const OTHER_ALPHABETS: RangeInclusive<char> = '\u{370}'..='\u{10ff}';
    const LAO_TO_MYANMAR: RangeInclusive<char> = '\u{e80}'..='\u{109f}';
    const KANA: RangeInclusive<char> = '\u{3040}'..='\u{30ff}';
    const HAN: RangeInclusive<char> = '\u{3400}'..='\u{9fff}';

    match character {
        _ if CYRILLIC.contains(&character) => Some(28),
        _ if HEBREW.contains(&character) => Some(44),
        _ if LAO_TO_MYANMAR.contains(&character) => Some(60),
        _ if OTHER_ALPHABETS.contains(&character) => Some(38),
        _ if KANA.contains(&character) => Some(58),
        _ if HAN.contains(&character) => Some(78),
        _ if character.is_alphabetic() => Some(66),
        _ => None,
    }
}

pub fn estimate(text: &str) -> usize {
    let mut hundredths = 0;
    let mut previous = Class::LineBreak;
    let mut rest = text;
    while let Some(class) = rest.chars().next().map(Class::of) {
        let end = rest.find(|character| Class::of(character) != class);
        let (run, after) = rest.split_at(end.unwrap_or(rest.len()));
        let next = after.chars().next().map(Class::of);
        let least_price = run.len() / LONGEST_TOKEN * 100;
        hundredths += price_of_run(run, class, previous, next).max(least_price);
        previous = class;
        rest = after;
    }
    hundredths.div_ceil(100)
}

/// The price of one run, given the classes of the runs on either side.
fn price_of_run(run: &str, class: Class, previous: Class, next: Option<Class>) -> usize {
    match class {
        Class::Latin => price_of_words(run, previous == Class::Space),
        Class::Script(price) | Class::Symbol(price) => price * run.chars().count(),
        Class::Digit => DIGIT_GROUP * run.len().div_ceil(DIGITS_IN_GROUP),
        // A space merges with whatever follows it, except a number.
        Class::Space => {
            let indent = if run.len() > 1 { INDENT } else { 0 };
            if next == Some(Class::Digit) {
                indent + DIGIT_GROUP
            } else {
                indent
            }
        }
        Class::Sign if run.len() == 1 && previous != Class::Space && next == Some(Class::Latin) => {
            SIGN_BEFORE_WORD
        }
        Class::Sign => {
            let changes = run
                .as_bytes()
                .windows(2)
                .filter(|pair| pair[0] != pair[1])
                .count();
            SIGNS + SIGN_CHANGE * changes.saturating_sub(1)
        }
        // A line break merges with the sign before it.
        Class::LineBreak if matches!(previous, Class::Sign | Class::Symbol(_)) => 0,
        Class::LineBreak => LINE_BREAK,
    }
}

/// The price of some Latin letters. A capital after a small letter starts a new word.
fn price_of_words(run: &str, is_after_space: bool) -> usize {
    let mut price = 0;
    let mut start = 0;
    let mut is_after_small_letter = false;
    for (position, letter) in run.char_indices() {
        if is_after_small_letter && letter.is_uppercase() {
            price += price_of_word(&run[start..position], is_after_space && start == 0);
            start = position;
        }
        is_after_small_letter = letter.is_lowercase();
    }
    price + price_of_word(&run[start..], is_after_space && start == 0)
}

/// The price of one word. A long one costs more, though less so after a space, where the vocabulary knows most.
fn price_of_word(word: &str, is_after_space: bool) -> usize {
    let letters = word.chars().count();
    let accents = if word.is_ascii() {
        0
    } else {
        ACCENT * letters.min(8) / 8
    };
    let plain = if letters > 1 && word.chars().all(char::is_uppercase) {
        WORD_IN_CAPITALS + 9 * letters.saturating_sub(3)
    } else if is_after_space {
        WORD + 3 * letters.saturating_sub(7)
    } else {
        WORD + 14 * letters.saturating_sub(5)
    };
    plain + accents
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn estimates_lie_near_the_counts_of_o200k() {
        let counted = [
            (
                "Fire the kiln slowly, and open the vent before the glaze melts. Let the pots cool overnight.",
                20,
            ),
            (
                "## Steps\n\n1. Run `cargo test --locked`.\n2. Read [the guide](references/guide.md).\n",
                24,
            ),
            (
                "Обжигайте горшки медленно и открывайте заслонку до того, как расплавится глазурь.",
                26,
            ),
            ("慢慢地烧窑，在釉料融化之前打开通风口。让陶器冷却一夜。", 26),
        ];
        for (text, tokens) in counted {
            assert!(estimate(text).abs_diff(tokens) <= tokens / 4, "{text}");
        }
        assert_eq!(estimate(""), 0);
    }
}
