//! The line of a skill that answers a query best.

use std::ops::Range;

use crate::core::{
    ranking::{index::Index, terms},
    sys::text,
};

const LENGTH: usize = 240;
const LEAD: usize = 30;

#[derive(Debug, Clone, PartialEq)]
pub struct Passage {
    pub text: String,
    /// The words that match, in order.
    pub matches: Vec<Range<usize>>,
}

impl Passage {
    pub(super) fn find(description: &str, body: &str, query: &str, index: &Index) -> Self {
        let wanted = terms::distinct(query);
        let rarities: Vec<_> = wanted.iter().map(|term| index.rarity(*term)).collect();
        let worth = |line: &str| {
            terms::distinct(line)
                .iter()
                .filter_map(|term| wanted.binary_search(term).ok())
                .map(|at| rarities[at])
                .sum::<f32>()
        };
        // The description wins a tie.
        let best = body
            .lines()
            .fold((worth(description), description), |best, line| {
                Some((worth(line), line))
                    .filter(|other| other.0 > best.0)
                    .unwrap_or(best)
            });
        let matches_in = |text: &str| {
            let mut spans = Vec::new();
            terms::each(text, |term, span| {
                spans.extend(wanted.binary_search(&term).is_ok().then_some(span))
            });
            spans
        };
        let line = text::one_line(best.1);
        let first = matches_in(&line).first().map_or(0, |span| span.start);
        let start = line[..line.floor_char_boundary(first.saturating_sub(LEAD))]
            .rfind(' ')
            .map_or(0, |space| space + 1);
        let text = format!(
            "{}{}",
            if start > 0 { "…" } else { "" },
            text::shorten(&line[start..], LENGTH)
        );
        Self {
            matches: matches_in(&text),
            text,
        }
    }

    /// The text in runs, each with whether it matches.
    pub fn runs(&self) -> impl Iterator<Item = (&str, bool)> {
        let edges: Vec<_> = [0]
            .into_iter()
            .chain(self.matches.iter().flat_map(|span| [span.start, span.end]))
            .chain([self.text.len()])
            .collect();
        (1..edges.len())
            .map(move |index| (&self.text[edges[index - 1]..edges[index]], index % 2 == 0))
    }
}
