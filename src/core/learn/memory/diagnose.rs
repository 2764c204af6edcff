//! Why a memory file does not do what its author thinks.
//!
//! "The one-liner" is the awk loader of `skill::loader`, which prints a memory's Learnings section.

use super::{
    Memory, TierFile, TierState, document,
    document::{Document, HEADING},
    learning,
};
use crate::core::{
    skill::problem::{Code, FileProblem, Problem},
    sys::{text, text::Encoding},
};

impl Memory {
    /// What is wrong with the files, whichever skill reads them.
    pub fn problems(&self) -> Vec<FileProblem> {
        let mut problems = Vec::new();
        for file in &self.tiers {
            if let Some(cause) = &file.read_error {
                let message = format!("the {} file was not read: {cause}", file.tier.label());
                problems.push(Problem::new(Code::MemoryUnreadable, message).in_file(&file.path));
            }
            if file.state == TierState::Winning {
                for problem in self.problems_of_winner(file) {
                    problems.push(problem.in_file(&file.path));
                }
            }
        }
        problems
    }

    /// If the winning file has no learnings: the highest file that it masks and that has some.
    pub fn masked_by_empty(&self) -> Option<&TierFile> {
        let winner = self.winner()?;
        if !winner.learnings.is_empty() || winner.read_error.is_some() {
            return None;
        }
        self.tiers
            .iter()
            .find(|file| file.state == TierState::Masked && !file.learnings.is_empty())
    }

    fn problems_of_winner(&self, winner: &TierFile) -> Vec<Problem> {
        let mut problems = Vec::new();
        problems.extend(misreading(&winner.bytes));

        if let Some(masked) = self.masked_by_empty() {
            let higher = winner.tier.label();
            let lower = masked.tier.label();
            let lost = text::count(masked.learnings.len(), "learning");
            let message =
                format!("the {higher} file has no learnings, yet masks {lost} in {lower}");
            problems.push(Problem::new(Code::MemoryMasked, message));
        }

        let ambiguous = winner
            .learnings
            .iter()
            .find(|learning| learning.ambiguous_date);
        if let Some(learning) = ambiguous {
            let message = "a date may be either day first or month first";
            problems.push(Problem::new(Code::AmbiguousDate, message).at(learning.lines.start + 1));
        }
        problems
    }
}

/// Why the one-liner prints something other than the learnings, if it does.
pub(super) fn misreading(bytes: &[u8]) -> Option<Problem> {
    let utf8 = document::as_utf8(bytes);
    let document = Document::parse(&utf8);
    let printed = document::as_awk_reads(bytes);

    let printed_text = String::from_utf8_lossy(&printed);
    let prints_the_section = text::with_lf(&printed_text).trim() == document.text().trim();
    if prints_the_section && learning::first_bullet_without_section(&document).is_none() {
        return None;
    }

    let outcome = if printed.trim_ascii().is_empty() {
        "gets nothing from this file"
    } else {
        "misreads this file"
    };
    let cause = cause_of_misreading(bytes, &document);
    let message = format!("the one-liner {outcome}: {}", cause.words);
    let line = cause.line_index.map(|index| index + 1);
    Some(Problem::new(Code::MemoryNotInjected, message).at(line))
}

/// What in a file misleads the one-liner.
struct Cause {
    words: String,
    /// The line that shows it, from 0.
    line_index: Option<usize>,
}

impl Cause {
    fn at(line_index: usize, words: impl Into<String>) -> Self {
        Self {
            words: words.into(),
            line_index: Some(line_index),
        }
    }
}

/// The first cause that applies to a file which is known to be misread.
fn cause_of_misreading(bytes: &[u8], document: &Document) -> Cause {
    if text::decode(bytes).encoding == Encoding::Utf16 {
        return Cause::at(0, "the file is UTF-16");
    }
    misspelled_heading(document)
        .or_else(|| bom_before_heading(document))
        .or_else(|| carriage_returns(document))
        .or_else(|| missing_heading(document))
        // No other cause is left.
        .unwrap_or_else(|| heading_in_fence(document))
}

fn misspelled_heading(document: &Document) -> Option<Cause> {
    let index = document
        .headings()
        .find(|index| document.lines[*index].text != HEADING)?;
    let written = &document.lines[index].text;
    let words = if written.trim() == HEADING {
        "its heading has a space before or after it".to_owned()
    } else {
        format!("its heading is \"{written}\", not \"{HEADING}\"")
    };
    Some(Cause::at(index, words))
}

fn bom_before_heading(document: &Document) -> Option<Cause> {
    let index = document
        .headings()
        .find(|index| document.lines[*index].bytes.starts_with(text::BOM))?;
    let words = "a byte order mark (BOM) stands before its heading";
    Some(Cause::at(index, words))
}

/// A lone CR misleads awk on any line, and a CRLF only on a heading.
fn carriage_returns(document: &Document) -> Option<Cause> {
    for (index, line) in document.lines.iter().enumerate() {
        if line.bytes.ends_with(b"\r") {
            return Some(Cause::at(index, "its lines end with CR"));
        }
        if document.opens_section(index) && line.bytes.contains(&b'\r') {
            return Some(Cause::at(index, "its lines end with CRLF"));
        }
    }
    None
}

fn missing_heading(document: &Document) -> Option<Cause> {
    let index = learning::first_bullet_without_section(document)?;
    Some(Cause::at(index, format!("it has no \"{HEADING}\" heading")))
}

fn heading_in_fence(document: &Document) -> Cause {
    let mut lines = document.lines.iter();
    Cause {
        words: "a line in a code fence starts with \"## \"".to_owned(),
        line_index: lines.position(|line| line.fenced && line.is_heading_to_awk()),
    }
}
