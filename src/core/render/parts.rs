//! A text in pieces that remember where they came from.

use std::{ops::Range, path::PathBuf};

/// Where a piece of a prompt came from. The strings are commands.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Origin {
    /// The skill's own text.
    Source,
    /// What the host puts around it.
    Frame,
    Argument,
    Variable,
    /// A standard loader, and the file that won.
    Memory(Option<PathBuf>),
    Pending(String),
    /// Never run, because an argument would become shell code in it.
    Withheld(String),
    Output(String),
    Failed(String),
}

/// A piece of a prompt.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Part {
    pub text: String,
    pub origin: Origin,
}

impl Part {
    pub(super) fn new(origin: Origin, text: impl Into<String>) -> Self {
        Self {
            text: text.into(),
            origin,
        }
    }
}

pub fn text(parts: &[Part]) -> String {
    parts.iter().map(|part| part.text.as_str()).collect()
}

/// Replaces ranges of the whole text, which must be in order. `make` gets the pieces that each range covers.
pub fn overlay<T>(
    parts: Vec<Part>,
    edits: Vec<(Range<usize>, T)>,
    mut make: impl FnMut(T, Vec<Part>) -> Part,
) -> Vec<Part> {
    let mut cursor = Cursor {
        parts: &parts,
        index: 0,
        start: 0,
        at: 0,
    };
    let mut laid = Vec::new();
    for (range, value) in edits {
        laid.extend(cursor.take_until(range.start));
        laid.push(make(value, cursor.take_until(range.end)));
    }
    laid.extend(cursor.take_until(usize::MAX));
    laid
}

/// Puts ready parts in the place of ranges.
pub fn replace(parts: Vec<Part>, edits: Vec<(Range<usize>, Part)>) -> Vec<Part> {
    overlay(parts, edits, |part, _| part)
}

struct Cursor<'a> {
    parts: &'a [Part],
    index: usize,
    /// Where the part at `index` starts in the whole text.
    start: usize,
    at: usize,
}

impl Cursor<'_> {
    fn take_until(&mut self, end: usize) -> Vec<Part> {
        let mut taken = Vec::new();
        while let Some(part) = self.parts.get(self.index).filter(|_| self.at < end) {
            let stop = end.min(self.start + part.text.len());
            taken.push(Part::new(
                part.origin.clone(),
                &part.text[self.at - self.start..stop - self.start],
            ));
            self.at = stop;
            if stop == self.start + part.text.len() {
                (self.index, self.start) = (self.index + 1, stop);
            }
        }
        taken
    }
}
