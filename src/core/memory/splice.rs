//! Edits of a memory file's bytes. All but `repair` leave every line outside the Learnings sections alone.

use std::ops::Range;

use similar::{Algorithm, DiffTag};

use super::{
    document::{self, Document, HEADING},
    learning,
};
use crate::core::{skill::markdown, sys::text};

/// Replaces ranges of lines, which must be in order.
fn replace(document: &Document, edits: Vec<(Range<usize>, Vec<String>)>) -> Vec<u8> {
    let end = text::line_end(document.lines.first().map_or(b"", |line| line.bytes)).as_bytes();
    let (mut bytes, mut next) = (Vec::new(), 0);
    let copy = |bytes: &mut Vec<u8>, range: Range<usize>| {
        document.lines[range]
            .iter()
            .for_each(|line| bytes.extend(line.bytes))
    };
    for (range, lines) in edits {
        copy(&mut bytes, next..range.start);
        for line in lines {
            if !matches!(bytes[..], [] | [.., b'\n' | b'\r']) {
                bytes.extend(end);
            }
            // After a lone CR, an empty line's LF would join it as one line end.
            let end = if bytes.ends_with(b"\r") { b"\r" } else { end };
            bytes.extend([line.as_bytes(), end].concat());
        }
        next = range.end;
    }
    copy(&mut bytes, next..document.lines.len());
    bytes
}

/// The file with a Learnings section, even if an empty one.
fn with_section(bytes: &[u8], name: &str) -> Vec<u8> {
    let document = Document::parse(bytes);
    let length = document.lines.len();
    let lines = match document.lines.last() {
        _ if !document.sections.is_empty() => return bytes.to_vec(),
        None => vec![
            format!("# {} Memory", text::title_case(name)),
            String::new(),
            HEADING.into(),
        ],
        Some(last) if last.text.trim().is_empty() => vec![HEADING.into()],
        Some(_) => vec![String::new(), HEADING.into()],
    };
    replace(&document, vec![(length..length, lines)])
}

/// A learning as the lines of one bullet. The indent keeps any heading or fence in it from ending the section.
pub fn bullet(learning: &str, date: Option<jiff::civil::Date>) -> Vec<String> {
    let prefix = date.map_or_else(|| "- ".to_owned(), |date| format!("- **{date}**: "));
    let line = |(index, line): (usize, &str)| {
        if index == 0 {
            format!("{prefix}{line}")
        } else {
            format!("  {line}")
        }
        .trim_end()
        .to_owned()
    };
    text::with_lf(learning.trim())
        .lines()
        .enumerate()
        .map(line)
        .collect()
}

/// Adds lines after the last learning.
pub fn append(bytes: &[u8], name: &str, mut lines: Vec<String>) -> Vec<u8> {
    let bytes = with_section(bytes, name);
    let document = Document::parse(&bytes);
    let section = document.sections.last().cloned().unwrap_or_default();
    let at = match section
        .clone()
        .rfind(|index| !document.lines[*index].text.trim().is_empty())
    {
        Some(last) => last + 1,
        None => {
            if section.is_empty() {
                lines.insert(0, String::new());
            }
            if section.len() < 2 && section.end < document.lines.len() {
                lines.push(String::new());
            }
            section.end.min(section.start + 1)
        }
    };
    replace(&document, vec![(at..at, lines)])
}

pub fn remove(bytes: &[u8], lines: Range<usize>) -> Vec<u8> {
    replace(&Document::parse(bytes), vec![(lines, Vec::new())])
}

/// Makes the sections read as `draft`. A line that the draft keeps also keeps its bytes.
pub fn rewrite(bytes: &[u8], name: &str, draft: &str) -> Vec<u8> {
    if draft.trim().is_empty() && Document::parse(bytes).sections.is_empty() {
        return bytes.to_vec();
    }
    let bytes = with_section(bytes, name);
    let document = Document::parse(&bytes);
    let places: Vec<_> = document.inside().collect();
    let old: Vec<_> = places
        .iter()
        .map(|index| document.lines[*index].text.clone())
        .collect();
    let level = document
        .sections
        .first()
        .and_then(|first| document::learnings_level(&document.lines[first.start - 1].text))
        .unwrap_or(2);
    let new = contained(draft, level, &old);
    let mut edits = Vec::new();
    for (tag, gone, come) in similar::capture_diff_slices(Algorithm::Myers, &old, &new)
        .iter()
        .map(|op| op.as_tag_tuple())
    {
        if tag == DiffTag::Equal {
            continue;
        }
        let after_previous = || {
            gone.start
                .checked_sub(1)
                .map_or(document.sections[0].start, |previous| places[previous] + 1)
        };
        let at = if gone.is_empty() {
            after_previous()
        } else {
            places[gone.start]
        };
        edits.push((at..at, new[come].to_vec()));
        edits.extend(
            places[gone]
                .iter()
                .map(|index| (*index..index + 1, Vec::new())),
        );
    }
    edits.sort_by_key(|(range, _)| (range.start, range.end));
    replace(&document, edits)
}

/// The draft's lines, with an indent on each that would end the section or swallow the next one.
fn contained(draft: &str, level: usize, old: &[String]) -> Vec<String> {
    let draft = text::with_lf(draft);
    let lines: Vec<_> = draft
        .lines()
        .map(|line| line.trim_start_matches('\u{feff}'))
        .collect();
    if lines == old {
        return old.to_vec();
    }
    let (fences, _) = document::closed_fences(lines.iter().copied());
    let old_lines: foldhash::HashSet<_> = old.iter().map(String::as_str).collect();
    let guard = |(index, line): (usize, &&str)| {
        let fenced = markdown::within(&fences, index);
        let is_heading = line.starts_with("## ")
            || line.starts_with('#') && (level != 2 || document::learnings_level(line) == Some(2));
        let left_open = !fenced && document::closed_fences(std::iter::once(*line)).1;
        let was_there = fenced && old_lines.contains(line);
        let is_heading = is_heading
            || document::learnings_level(line)
                .is_some_and(|own| own != level && !line.starts_with("  ") && level != 2);
        if is_heading && !was_there || left_open {
            format!("  {line}")
        } else {
            (*line).to_owned()
        }
    };
    lines.iter().enumerate().map(guard).collect()
}

/// The file in the one form that the awk one-liner reads as it was meant.
pub fn repair(bytes: &[u8]) -> Vec<u8> {
    let bytes = document::as_utf8(bytes);
    let document = Document::parse(&bytes);
    let first_bullet = document
        .lines
        .iter()
        .position(|line| learning::after_bullet(&line.text).is_some())
        .filter(|_| document.sections.is_empty());
    let mut repaired = Vec::new();
    for (index, line) in document.lines.iter().enumerate() {
        let ends_section_unseen_by_awk =
            !line.text.starts_with("## ") && document.follows_section(index);
        let content = line.bytes.strip_suffix(b"\n").unwrap_or(line.bytes);
        let content = content.strip_suffix(b"\r").unwrap_or(content);
        if first_bullet == Some(index) {
            repaired.extend(format!("{HEADING}\n\n").bytes());
        }
        if document.opens_section(index) {
            repaired.extend(HEADING.bytes());
        } else if ends_section_unseen_by_awk && document::learnings_level(&line.text).is_some() {
            // At the second level, this heading would open a section instead of ending one.
            repaired.extend([b"## Notes\n\n", content].concat());
        } else if ends_section_unseen_by_awk {
            repaired
                .extend(format!("## {}", line.text.trim_start_matches('#').trim_start()).bytes());
        } else if line.fenced
            && (line.text == HEADING
                || line.text.starts_with("## ") && markdown::within(&document.sections, index))
        {
            repaired.extend([b" ", content].concat());
        } else {
            repaired.extend(if index > 0 || first_bullet.is_some() {
                content.strip_prefix(text::BOM).unwrap_or(content)
            } else {
                content
            });
        }
        if content.len() < line.bytes.len() {
            repaired.push(b'\n');
        }
    }
    repaired
}
