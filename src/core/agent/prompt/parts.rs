//! A text in pieces that remember where they came from.

use std::{ops::Range, path::PathBuf};

/// Where a piece of a prompt came from.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Origin {
    /// The skill's own text.
    Source,
    /// What the agent puts around the skill's text.
    Frame,
    /// What was typed after the skill's name.
    Argument,
    /// The value of one of the agent's variables.
    Variable,
    /// What a standard loader prints, with the memory file that won.
    Memory(Option<PathBuf>),
    /// This command, which has not run yet.
    Pending(String),
    /// This command, which is never run because an argument would become shell code in it.
    Withheld(String),
    /// What this command printed.
    Output(String),
    /// The failure of this command.
    Failed(String),
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Part {
    /// What the model gets.
    pub text: String,
    pub origin: Origin,
}

impl Part {
    pub fn new(origin: Origin, text: impl Into<String>) -> Self {
        Self {
            text: text.into(),
            origin,
        }
    }
}

/// A range of a text, and the part that takes its place.
pub type Replacement = (Range<usize>, Part);

pub fn text(parts: &[Part]) -> String {
    parts.iter().map(|part| part.text.as_str()).collect()
}

/// Puts parts in the place of ranges of the whole text. The ranges must be in order.
pub fn replace(parts: Vec<Part>, replacements: Vec<Replacement>) -> Vec<Part> {
    replace_with(parts, replacements, |part, _| part)
}

/// Like `replace`, but `make` builds each new part from a value and from the pieces that its range covers.
pub fn replace_with<T>(
    parts: Vec<Part>,
    ranges: Vec<(Range<usize>, T)>,
    mut make: impl FnMut(T, Vec<Part>) -> Part,
) -> Vec<Part> {
    let mut cursor = Cursor {
        parts: &parts,
        index: 0,
        part_start: 0,
        offset: 0,
    };
    let mut replaced = Vec::new();
    for (range, value) in ranges {
        replaced.extend(cursor.take_until(range.start));
        replaced.push(make(value, cursor.take_until(range.end)));
    }
    replaced.extend(cursor.take_until(usize::MAX));
    replaced
}

/// A position in the whole text of some parts.
struct Cursor<'a> {
    parts: &'a [Part],
    /// The part that the position is in.
    index: usize,
    /// Where that part starts in the whole text.
    part_start: usize,
    offset: usize,
}

impl Cursor<'_> {
    /// Moves on to an offset, and gives the pieces that it has passed.
    fn take_until(&mut self, end: usize) -> Vec<Part> {
        let mut taken = Vec::new();
        while self.offset < end
            && let Some(part) = self.parts.get(self.index)
        {
            let part_end = self.part_start + part.text.len();
            let stop = end.min(part_end);
            let piece = &part.text[self.offset - self.part_start..stop - self.part_start];
            taken.push(Part::new(part.origin.clone(), piece));

            self.offset = stop;
            if stop == part_end {
                self.index += 1;
                self.part_start = part_end;
            }
        }
        taken
    }
}
