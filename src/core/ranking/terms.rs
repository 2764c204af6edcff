//! Words as the index knows them: lower-case, stemmed and hashed.

use std::{cell::RefCell, hash::BuildHasher, ops::Range};

use foldhash::{HashMap, fast::FixedState};
use rust_stemmers::{Algorithm, Stemmer};

pub type Term = u32;

const STOP_WORDS: &str = "a about all also am an and any are as at be been but by can could did do does for from had has have here how i if in into is it \
    its just me my no not of on or our please s should so some t than that the their them then there these they this those to us use used using ve was we were \
    what when where which while who why will with would you your";
const CACHED_WORDS: usize = 50_000;

/// Scripts without spaces are indexed one character at a time.
fn stands_alone(c: char) -> bool {
    matches!(c, '\u{3040}'..='\u{9fff}')
}

/// Each term of a text, with its place.
pub fn each(text: &str, mut visit: impl FnMut(Term, Range<usize>)) {
    thread_local!(static KNOWN: RefCell<HashMap<Box<str>, Option<Term>>> = RefCell::default());
    KNOWN.with_borrow_mut(|known| {
        let mut word = |span: Range<usize>| {
            let written = &text[span.clone()];
            let term = known.get(written).copied().unwrap_or_else(|| {
                if known.len() >= CACHED_WORDS {
                    known.clear();
                }
                *known.entry(written.into()).or_insert(term_of(written))
            });
            term.into_iter().for_each(|term| visit(term, span.clone()));
        };
        let mut start = None;
        for (at, c) in text.char_indices().chain([(text.len(), ' ')]) {
            if c.is_alphanumeric() && !stands_alone(c) {
                start.get_or_insert(at);
                continue;
            }
            start.take().into_iter().for_each(|start| word(start..at));
            if stands_alone(c) {
                word(at..at + c.len_utf8());
            }
        }
    });
}

fn term_of(word: &str) -> Option<Term> {
    let lower = word.to_lowercase();
    let is_noise =
        lower.len() > 40 || lower.len() < 7 && STOP_WORDS.split(' ').any(|stop| stop == lower);
    (!is_noise).then(|| {
        FixedState::default().hash_one(Stemmer::create(Algorithm::English).stem(&lower)) as Term
    })
}

/// Sorted, each once.
pub fn distinct(text: &str) -> Vec<Term> {
    let mut terms = Vec::new();
    each(text, |term, _| terms.push(term));
    terms.sort_unstable();
    terms.dedup();
    terms
}
