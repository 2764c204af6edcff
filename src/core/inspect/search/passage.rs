//! The line of a skill that answers a query best.

use std::ops::Range;

use crate::core::{
    skill::ranking::{index::Index, terms, terms::Term},
    sys::text,
};

/// The most characters of a line that a passage shows.
const LENGTH: usize = 240;
/// The fewest bytes that are kept before the first match, where a line's start is cut.
const LEAD: usize = 30;

/// An excerpt of a skill, to show why it was found.
#[derive(Debug, Clone, PartialEq)]
pub struct Passage {
    /// The excerpt, on one line.
    pub text: String,
    /// The spans of the words that match the query, in order.
    pub matches: Vec<Range<usize>>,
}

impl Passage {
    /// Takes the passage from the description, or from the line of the body that matches better.
    pub(super) fn find(description: &str, body: &str, query: &str, index: &Index) -> Self {
        let query = Query::new(query, index);
        let line = text::one_line(query.best_line(description, body));

        let first_match = query.matches_in(&line).first().map_or(0, |span| span.start);
        let text = excerpt(&line, first_match);
        let matches = query.matches_in(&text);
        Self { text, matches }
    }

    /// The text in runs, each with whether it matches. A run that does not match may be empty.
    pub fn runs(&self) -> impl Iterator<Item = (&str, bool)> {
        let mut runs = Vec::new();
        let mut done = 0;
        for span in &self.matches {
            runs.push((&self.text[done..span.start], false));
            runs.push((&self.text[span.clone()], true));
            done = span.end;
        }
        runs.push((&self.text[done..], false));
        runs.into_iter()
    }
}

/// The terms of a query, and how rare each is among the skills.
struct Query {
    /// The distinct terms, sorted.
    terms: Vec<Term>,
    /// The rarity of the term at the same position.
    rarities: Vec<f32>,
}

impl Query {
    fn new(query: &str, index: &Index) -> Self {
        let terms = terms::distinct(query);
        let rarities = terms.iter().map(|term| index.rarity(*term)).collect();
        Self { terms, rarities }
    }

    /// The description or the line of the body that scores highest. The description wins a tie.
    fn best_line<'a>(&self, description: &'a str, body: &'a str) -> &'a str {
        let mut best_line = description;
        let mut best_score = self.score(description);
        for line in body.lines() {
            let score = self.score(line);
            if score > best_score {
                best_line = line;
                best_score = score;
            }
        }
        best_line
    }

    /// The sum of the rarities of the query's terms that a line holds.
    fn score(&self, line: &str) -> f32 {
        let mut score = 0.0;
        for term in terms::distinct(line) {
            if let Ok(position) = self.terms.binary_search(&term) {
                score += self.rarities[position];
            }
        }
        score
    }

    /// The spans of a text's words that are in the query.
    fn matches_in(&self, text: &str) -> Vec<Range<usize>> {
        let mut spans = Vec::new();
        terms::each(text, |term, span| {
            if self.terms.binary_search(&term).is_ok() {
                spans.push(span);
            }
        });
        spans
    }
}

/// The part of a line from a word shortly before its first match, with an ellipsis for any cut.
fn excerpt(line: &str, first_match: usize) -> String {
    let lead_start = line.floor_char_boundary(first_match.saturating_sub(LEAD));
    match line[..lead_start].rfind(' ') {
        Some(space) => format!("…{}", text::shorten(&line[space + 1..], LENGTH)),
        None => text::shorten(line, LENGTH),
    }
}
