//! The two readings of a memory file: as its author meant it, and as the awk one-liner takes it.

use std::{borrow::Cow, ops::Range};

use crate::core::{
    skill::{fence, fence::Column, markdown},
    sys::{
        text,
        text::{Encoding, regex},
    },
};

/// The heading of a Learnings section, in the only spelling that the one-liner knows.
pub const HEADING: &str = "## Learnings";

/// The level of `HEADING`.
pub const STANDARD_LEVEL: usize = 2;

/// The start of every line that the one-liner takes for a heading.
pub const HEADING_START: &str = "## ";

/// The indent that makes a line part of the bullet above it, and keeps it from being a heading.
pub const INDENT: &str = "  ";

/// The levels that a Learnings heading may have, in the order in which they are tried.
const LEVELS: [usize; 3] = [STANDARD_LEVEL, 3, 1];

/// A heading that says "Learnings" in any letter case, perhaps in bold or with a colon.
const LEARNINGS_HEADING: &str = r"(?i)^\s*(?<signs>#{1,3})\s*\**learnings\s*:?\**:?[\s#]*$";

/// A file's bytes with UTF-16 converted to UTF-8. Anything else keeps its bytes, valid or not.
pub fn as_utf8(bytes: &[u8]) -> Cow<'_, [u8]> {
    let decoded = text::decode(bytes);
    if decoded.encoding == Encoding::Utf16 {
        Cow::Owned(decoded.text.into_owned().into_bytes())
    } else {
        Cow::Borrowed(bytes)
    }
}

/// The output of `awk '/^## Learnings$/{ok=1;next}/^## /{ok=0}ok'`.
pub fn as_awk_reads(bytes: &[u8]) -> Vec<u8> {
    let mut printed = Vec::new();
    let mut in_section = false;
    for line in bytes.split_inclusive(|byte| *byte == b'\n') {
        let record = line.strip_suffix(b"\n").unwrap_or(line);
        if record.starts_with(HEADING_START.as_bytes()) {
            in_section = record == HEADING.as_bytes();
        } else if in_section {
            printed.extend_from_slice(record);
            printed.push(b'\n');
        }
    }
    printed
}

pub struct Line<'a> {
    /// The line as it is in the file, with its end.
    pub bytes: &'a [u8],
    /// The line as text, without its end or a byte order mark.
    pub text: String,
    /// Whether it is in a closed code fence, or is one of its two ends.
    pub fenced: bool,
}

impl<'a> Line<'a> {
    fn new(bytes: &'a [u8]) -> Self {
        let decoded = String::from_utf8_lossy(bytes);
        let content = text::without_end(&decoded).trim_start_matches('\u{feff}');
        Self {
            bytes,
            text: content.to_owned(),
            fenced: false,
        }
    }

    pub fn is_blank(&self) -> bool {
        self.text.trim().is_empty()
    }

    /// Whether the one-liner takes the line for a heading that ends a section.
    pub fn is_heading_to_awk(&self) -> bool {
        self.text.starts_with(HEADING_START)
    }
}

/// A memory file as its author meant it: its lines, and which of them are Learnings sections.
pub struct Document<'a> {
    pub lines: Vec<Line<'a>>,
    /// The lines of each Learnings section. Its heading is the line before.
    pub sections: Vec<Range<usize>>,
}

impl<'a> Document<'a> {
    /// Splits a file into lines, and finds its code fences and Learnings sections.
    pub fn parse(bytes: &'a [u8]) -> Self {
        let mut lines: Vec<_> = text::byte_lines(bytes).map(Line::new).collect();

        let blocks = fence::in_lines(lines.iter().map(|line| line.text.as_str()), Column::First);
        for block in blocks.closed {
            for line in &mut lines[block] {
                line.fenced = true;
            }
        }

        let sections = find_sections(&lines);
        Self { lines, sections }
    }

    /// The numbers of the lines in the sections, from 0.
    pub fn inside(&self) -> impl Iterator<Item = usize> {
        self.sections.iter().cloned().flatten()
    }

    /// The numbers of the lines that are the sections' headings, from 0.
    pub fn headings(&self) -> impl Iterator<Item = usize> {
        self.sections.iter().map(|section| section.start - 1)
    }

    /// Whether a line is the heading of a Learnings section.
    pub fn opens_section(&self, index: usize) -> bool {
        self.sections
            .binary_search_by_key(&(index + 1), |section| section.start)
            .is_ok()
    }

    /// Whether a line is the first after a Learnings section.
    pub fn follows_section(&self, index: usize) -> bool {
        self.sections
            .binary_search_by_key(&index, |section| section.end)
            .is_ok()
    }

    /// The text of the sections, without their headings and with LF line ends.
    pub fn text(&self) -> String {
        let mut text = String::new();
        for index in self.inside() {
            text.push_str(&self.lines[index].text);
            text.push('\n');
        }
        text
    }
}

/// The level of a heading that says "Learnings", however it is spelled.
pub fn learnings_level(line: &str) -> Option<usize> {
    let heading = regex!(LEARNINGS_HEADING).captures(line)?;
    Some(heading["signs"].len())
}

/// Whether a Learnings heading that starts with `INDENT` can open a section.
#[derive(Clone, Copy, PartialEq)]
enum IndentedHeadings {
    Ignored,
    Accepted,
}

/// Finds the Learnings sections. Other heading levels count only where the file has no `##` one. Indented headings are
/// tried last, since indenting is how a heading in a learning's text is escaped.
fn find_sections(lines: &[Line]) -> Vec<Range<usize>> {
    for level in LEVELS {
        let sections = sections_at_level(lines, level, IndentedHeadings::Ignored);
        if !sections.is_empty() {
            return sections;
        }
    }

    let mut unfenced = lines.iter().filter(|line| !line.fenced);
    match unfenced.find_map(|line| learnings_level(&line.text)) {
        Some(level) => sections_at_level(lines, level, IndentedHeadings::Accepted),
        None => Vec::new(),
    }
}

fn sections_at_level(
    lines: &[Line],
    level: usize,
    indented: IndentedHeadings,
) -> Vec<Range<usize>> {
    let mut sections = Vec::new();
    let mut open_section_start = None;
    for (index, line) in lines.iter().enumerate() {
        if line.fenced {
            continue;
        }
        let may_open = match open_section_start {
            // Inside a section an indented heading is a learning's text.
            Some(_) => line.text.starts_with('#'),
            None => indented == IndentedHeadings::Accepted || !line.text.starts_with(INDENT),
        };
        let opens = may_open && learnings_level(&line.text) == Some(level);

        if (opens || closes_section(line, level))
            && let Some(start) = open_section_start.take()
        {
            sections.push(start..index);
        }
        if opens {
            open_section_start = Some(index + 1);
        }
    }

    if let Some(start) = open_section_start {
        sections.push(start..lines.len());
    }
    sections
}

/// Whether a line ends a section whose heading has this level. A standard section ends only where
/// the one-liner ends it.
fn closes_section(line: &Line, level: usize) -> bool {
    if line.is_heading_to_awk() {
        return true;
    }
    level != STANDARD_LEVEL
        && markdown::heading_level(&line.text).is_some_and(|other| other <= level)
}
