//! The two readings of a memory file: as its author meant it, and as the awk one-liner takes it.

use std::{borrow::Cow, ops::Range};

use crate::core::{
    skill::markdown,
    sys::text::{self, Encoding, regex},
};

pub const HEADING: &str = "## Learnings";

/// UTF-16 is converted. Anything else keeps its bytes, valid or not.
pub fn as_utf8(bytes: &[u8]) -> Cow<'_, [u8]> {
    let decoded = text::decode(bytes);
    if decoded.encoding == Encoding::Utf16 {
        decoded.text.into_owned().into_bytes().into()
    } else {
        bytes.into()
    }
}

/// The output of `awk '/^## Learnings$/{ok=1;next}/^## /{ok=0}ok'`.
pub fn as_awk_reads(bytes: &[u8]) -> Vec<u8> {
    let (mut printed, mut inside) = (Vec::new(), false);
    for record in bytes
        .split_inclusive(|byte| *byte == b'\n')
        .map(|line| line.strip_suffix(b"\n").unwrap_or(line))
    {
        if record.starts_with(b"## ") {
            inside = record == HEADING.as_bytes();
        } else if inside {
            printed.extend([record, b"\n"].concat());
        }
    }
    printed
}

pub struct Line<'a> {
    /// With its end.
    pub bytes: &'a [u8],
    /// Without its end or a byte order mark.
    pub text: String,
    /// In a closed code fence, or one of its two ends.
    pub fenced: bool,
}

pub struct Document<'a> {
    pub lines: Vec<Line<'a>>,
    /// The lines of each Learnings section. Its heading is the line before.
    pub sections: Vec<Range<usize>>,
}

impl<'a> Document<'a> {
    pub fn parse(bytes: &'a [u8]) -> Self {
        let line = |bytes| Line {
            bytes,
            text: text::without_end(&String::from_utf8_lossy(bytes))
                .trim_start_matches('\u{feff}')
                .to_owned(),
            fenced: false,
        };
        let mut lines: Vec<_> = text::byte_lines(bytes).map(line).collect();
        for fence in closed_fences(lines.iter().map(|line| line.text.as_str())).0 {
            lines[fence].iter_mut().for_each(|line| line.fenced = true);
        }
        // Another level of heading counts only where the file has no proper one, and an indented one comes last:
        // that is how typed text is kept from being a heading.
        let first = lines
            .iter()
            .filter(|line| !line.fenced)
            .find_map(|line| learnings_level(&line.text));
        let readings = [(2, false), (3, false), (1, false)]
            .into_iter()
            .chain(first.map(|level| (level, true)));
        let sections = readings
            .map(|(level, indented)| sections(&lines, level, indented))
            .find(|found| !found.is_empty())
            .unwrap_or_default();
        Self { lines, sections }
    }

    /// The numbers of the lines in the sections, from 0.
    pub fn inside(&self) -> impl Iterator<Item = usize> {
        self.sections.iter().cloned().flatten()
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

    pub fn text(&self) -> String {
        self.inside()
            .map(|index| format!("{}\n", self.lines[index].text))
            .collect()
    }
}

/// The fences that start in the first column, and whether one is left open.
pub fn closed_fences<'a>(lines: impl Iterator<Item = &'a str>) -> (Vec<Range<usize>>, bool) {
    let (mut found, mut open) = (Vec::new(), None::<(usize, &str)>);
    for (index, line) in lines.enumerate() {
        let Some(run) = regex!("^(?:`{3,}|~{3,})").find(line) else {
            continue;
        };
        match open {
            None if !line[run.end()..].contains('`') => open = Some((index, run.as_str())),
            Some((start, opener))
                if run.as_str().starts_with(opener) && line[run.end()..].trim().is_empty() =>
            {
                found.push(start..index + 1);
                open = None;
            }
            _ => {}
        }
    }
    (found, open.is_some())
}

/// The level of a heading that says "Learnings", however it is spelled.
pub fn learnings_level(line: &str) -> Option<usize> {
    regex!(r"(?i)^\s*(#{1,3})\s*\**learnings\s*:?\**:?[\s#]*$")
        .captures(line)
        .map(|heading| heading[1].len())
}

fn sections(lines: &[Line], level: usize, indented: bool) -> Vec<Range<usize>> {
    let (mut found, mut start) = (Vec::new(), None);
    for (index, line) in lines.iter().enumerate().filter(|(_, line)| !line.fenced) {
        // Inside a section an indented heading is a learning's text.
        let may_open = line.text.starts_with('#')
            || start.is_none() && (indented || !line.text.starts_with("  "));
        let opens = may_open && learnings_level(&line.text) == Some(level);
        let closes = line.text.starts_with("## ")
            || level != 2
                && markdown::heading_level(&line.text).is_some_and(|other| other <= level);
        if opens || closes {
            found.extend(start.map(|start| start..index));
            start = opens.then_some(index + 1);
        }
    }
    found.extend(start.map(|start| start..lines.len()));
    found
}
