//! Words as the index knows them: lower-case, stemmed and hashed.

use std::{cell::RefCell, hash::BuildHasher, ops::Range, sync::LazyLock};

use foldhash::{HashMap, HashSet, fast::FixedState};
use rust_stemmers::{Algorithm, Stemmer};

/// The hash of a word's stem, so that "Tests" and "testing" are one term.
pub type Term = u32;

/// Words as they are written, each with its term. A word that is not indexed has `None`.
type KnownWords = HashMap<Box<str>, Option<Term>>;

/// The words that are too common to be indexed.
const STOP_WORDS: &str = "a about all also am an and any are as at be been but by can could did do does for from had has have here how i if in into is it \
    its just me my no not of on or our please s should so some t than that the their them then there these they this those to us use used using ve was we were \
    what when where which while who why will with would you your";
/// The length of the longest word that is indexed, in bytes.
const LONGEST_WORD: usize = 40;
/// How many words a thread remembers before it starts afresh.
const CACHED_WORDS: usize = 50_000;

thread_local! {
    /// The words that this thread has met, since stemming is slow and most words repeat.
    static KNOWN_WORDS: RefCell<KnownWords> = RefCell::default();
}

/// Calls `visit` with each term of a text and the span of its word, in order.
pub fn each(text: &str, mut visit: impl FnMut(Term, Range<usize>)) {
    KNOWN_WORDS.with_borrow_mut(|known| {
        each_word(text, |span| {
            if let Some(term) = cached_term_of(&text[span.clone()], known) {
                visit(term, span);
            }
        });
    });
}

/// The terms of a text, sorted and each once.
pub fn distinct(text: &str) -> Vec<Term> {
    let mut terms = Vec::new();
    each(text, |term, _| terms.push(term));
    terms.sort_unstable();
    terms.dedup();
    terms
}

/// Calls `visit` with the span of each run of letters and digits.
fn each_word(text: &str, mut visit: impl FnMut(Range<usize>)) {
    let bytes = text.as_bytes();
    let mut word_start = 0;
    let mut offset = 0;
    loop {
        // Nearly all of a skill is ASCII, which needs no decoding.
        while bytes.get(offset).is_some_and(u8::is_ascii_alphanumeric) {
            offset += 1;
        }
        let Some(character) = text[offset..].chars().next() else {
            break;
        };
        let next = offset + character.len_utf8();
        if character.is_ascii() || !character.is_alphanumeric() || stands_alone(character) {
            if word_start < offset {
                visit(word_start..offset);
            }
            if stands_alone(character) {
                visit(offset..next);
            }
            word_start = next;
        }
        offset = next;
    }
    if word_start < offset {
        visit(word_start..offset);
    }
}

/// Whether a character is a word by itself.
/// Chinese and Japanese have no spaces, so they are indexed one character at a time.
fn stands_alone(character: char) -> bool {
    matches!(character, '\u{3040}'..='\u{9fff}')
}

fn cached_term_of(word: &str, known: &mut KnownWords) -> Option<Term> {
    if let Some(term) = known.get(word) {
        return *term;
    }

    if known.len() >= CACHED_WORDS {
        known.clear();
    }
    let term = term_of(word);
    known.insert(word.into(), term);
    term
}

/// The term for a word, unless the word is too long or too common to be indexed.
fn term_of(word: &str) -> Option<Term> {
    static COMMON: LazyLock<HashSet<&str>> = LazyLock::new(|| STOP_WORDS.split(' ').collect());

    let lower = word.to_lowercase();
    if lower.len() > LONGEST_WORD || COMMON.contains(lower.as_str()) {
        return None;
    }

    let stemmer = Stemmer::create(Algorithm::English);
    let hash = FixedState::default().hash_one(stemmer.stem(&lower));
    Some(hash as Term)
}
