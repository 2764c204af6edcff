//! Edits of a memory file's bytes. All but `repair` leave every line outside the Learnings sections
//! alone.

use std::ops::Range;

use jiff::civil::Date;
use similar::{Algorithm, DiffTag};

use super::{
    Learning, document,
    document::{Document, HEADING, HEADING_START, INDENT, STANDARD_LEVEL},
    learning,
};
use crate::core::{
    skill::{fence, fence::Column, markdown},
    sys::text,
};

/// A range of a file's lines, and the lines that take its place.
struct LineEdit {
    range: Range<usize>,
    new_lines: Vec<String>,
}

impl LineEdit {
    fn insert(index: usize, new_lines: Vec<String>) -> Self {
        Self {
            range: index..index,
            new_lines,
        }
    }

    fn remove(range: Range<usize>) -> Self {
        Self {
            range,
            new_lines: Vec::new(),
        }
    }
}

/// The file's bytes after some edits, which must be in order. New lines end as its first line does.
fn apply(document: &Document, edits: &[LineEdit]) -> Vec<u8> {
    let first_line = document.lines.first().map(|line| line.bytes);
    let line_end = text::line_end(first_line.unwrap_or_default());

    let mut bytes = Vec::new();
    let mut next = 0;
    for edit in edits {
        copy_lines(&mut bytes, document, next..edit.range.start);
        for line in &edit.new_lines {
            push_line(&mut bytes, line, line_end);
        }
        next = edit.range.end;
    }
    copy_lines(&mut bytes, document, next..document.lines.len());
    bytes
}

fn copy_lines(bytes: &mut Vec<u8>, document: &Document, range: Range<usize>) {
    for line in &document.lines[range] {
        bytes.extend_from_slice(line.bytes);
    }
}

/// Adds a line, after ending the last one if that has no end.
fn push_line(bytes: &mut Vec<u8>, line: &str, line_end: &str) {
    let is_at_line_start = matches!(bytes.last(), None | Some(b'\n' | b'\r'));
    if !is_at_line_start {
        bytes.extend_from_slice(line_end.as_bytes());
    }

    // After a lone CR, an empty line's LF would join it as one line end.
    let line_end = if bytes.ends_with(b"\r") {
        "\r"
    } else {
        line_end
    };
    bytes.extend_from_slice(line.as_bytes());
    bytes.extend_from_slice(line_end.as_bytes());
}

/// The file with a Learnings section, even if an empty one.
fn with_section(bytes: &[u8], name: &str) -> Vec<u8> {
    let document = Document::parse(bytes);
    if !document.sections.is_empty() {
        return bytes.to_vec();
    }

    let new_lines = match document.lines.last() {
        None => {
            let title = format!("# {} Memory", text::title_case(name));
            vec![title, String::new(), HEADING.to_owned()]
        }
        Some(last) if last.is_blank() => vec![HEADING.to_owned()],
        Some(_) => vec![String::new(), HEADING.to_owned()],
    };
    apply(
        &document,
        &[LineEdit::insert(document.lines.len(), new_lines)],
    )
}

/// A learning as the lines of one bullet. The indent keeps any heading or fence in it from ending
/// the section.
pub fn bullet(learning: &str, date: Option<Date>) -> Vec<String> {
    let first_prefix = match date {
        Some(date) => format!("- **{date}**: "),
        None => "- ".to_owned(),
    };

    let mut lines = Vec::new();
    for (index, line) in text::with_lf(learning.trim()).lines().enumerate() {
        let prefix = if index == 0 {
            first_prefix.as_str()
        } else {
            INDENT
        };
        lines.push(format!("{prefix}{line}").trim_end().to_owned());
    }
    lines
}

/// Adds lines after the last learning. `name` gives a new file its title.
pub fn append(bytes: &[u8], name: &str, lines: Vec<String>) -> Vec<u8> {
    let bytes = with_section(bytes, name);
    let document = Document::parse(&bytes);
    let section = document.sections.last().cloned().unwrap_or_default();

    let last_written = section
        .clone()
        .rfind(|index| !document.lines[*index].is_blank());
    let edit = match last_written {
        Some(last) => LineEdit::insert(last + 1, lines),
        None => fill_blank_section(&document, section, lines),
    };
    apply(&document, &[edit])
}

/// Puts lines into a section that has only blank ones, with a blank line on either side.
fn fill_blank_section(
    document: &Document,
    section: Range<usize>,
    mut lines: Vec<String>,
) -> LineEdit {
    let has_blank_for_both_sides = section.len() >= 2;
    let ends_the_file = section.end >= document.lines.len();

    let index = if section.is_empty() {
        lines.insert(0, String::new());
        section.start
    } else {
        section.start + 1
    };
    if !has_blank_for_both_sides && !ends_the_file {
        lines.push(String::new());
    }
    LineEdit::insert(index, lines)
}

/// Removes a range of lines, counted from 0.
pub fn remove(bytes: &[u8], lines: Range<usize>) -> Vec<u8> {
    apply(&Document::parse(bytes), &[LineEdit::remove(lines)])
}

/// Gives a learning other words. Its bullet and date stay, and so does the indent of each later line that is kept.
pub fn reword(bytes: &[u8], learning: &Learning, words: &str) -> Vec<u8> {
    let document = Document::parse(bytes);
    let old = &document.lines[learning.lines.clone()];
    let first = old[0].text.trim_end();
    let first_words = learning.text.lines().next().unwrap_or_default();
    let lead = match first.strip_suffix(first_words) {
        Some(lead) if learning::after_bullet(first).is_some() => lead.to_owned(),
        // A paragraph becomes a bullet, so that the new words cannot be a heading.
        Some(lead) if !old[0].fenced => format!("- {}", lead.trim_start()),
        // The words began on the next line, so this one is all bullet and date.
        None if learning::after_bullet(first).is_some() && learning.date.is_some() => {
            format!("{first} ")
        }
        _ => "- ".to_owned(),
    };

    let mut new_lines = Vec::new();
    let mut kept = &old[1..];
    for (index, line) in text::with_lf(words.trim()).lines().enumerate() {
        let same = kept
            .iter()
            .position(|old| old.text.trim() == line && old.text.starts_with(INDENT));
        if index == 0 {
            new_lines.push(format!("{lead}{line}"));
        } else if let Some(position) = same {
            new_lines.push(kept[position].text.clone());
            kept = &kept[position + 1..];
        } else {
            new_lines.push(format!("{INDENT}{line}").trim_end().to_owned());
        }
    }

    let edit = LineEdit {
        range: learning.lines.clone(),
        new_lines,
    };
    apply(&document, &[edit])
}

/// Makes the sections read as `draft`. A line that the draft keeps also keeps its bytes.
pub fn rewrite(bytes: &[u8], name: &str, draft: &str) -> Vec<u8> {
    if draft.trim().is_empty() && Document::parse(bytes).sections.is_empty() {
        return bytes.to_vec();
    }
    let bytes = with_section(bytes, name);
    let document = Document::parse(&bytes);

    let old: Vec<_> = document
        .inside()
        .map(|index| document.lines[index].text.clone())
        .collect();
    let new = lines_of_draft(draft, section_level(&document), &old);
    apply(&document, &edits_between(&document, &old, &new))
}

/// The level of the first Learnings heading.
fn section_level(document: &Document) -> usize {
    let Some(heading) = document.headings().next() else {
        return STANDARD_LEVEL;
    };
    document::learnings_level(&document.lines[heading].text).unwrap_or(STANDARD_LEVEL)
}

/// The edits, in order, that turn the `old` lines of the sections into the `new` ones.
fn edits_between(document: &Document, old: &[String], new: &[String]) -> Vec<LineEdit> {
    // Where each of the old lines stands in the file.
    let places: Vec<_> = document.inside().collect();

    let mut edits = Vec::new();
    for difference in similar::capture_diff_slices(Algorithm::Myers, old, new) {
        let (tag, removed, added) = difference.as_tag_tuple();
        if tag == DiffTag::Equal {
            continue;
        }
        let index = if !removed.is_empty() {
            places[removed.start]
        } else if removed.start > 0 {
            places[removed.start - 1] + 1
        } else {
            document.sections[0].start
        };
        edits.push(LineEdit::insert(index, new[added].to_vec()));
        for &place in &places[removed] {
            edits.push(LineEdit::remove(place..place + 1));
        }
    }

    edits.sort_by_key(|edit| (edit.range.start, edit.range.end));
    edits
}

/// The draft's lines, with an indent on each that would end the section or swallow the next one.
fn lines_of_draft(draft: &str, level: usize, old: &[String]) -> Vec<String> {
    let draft = text::with_lf(draft);
    let lines: Vec<_> = draft
        .lines()
        .map(|line| line.trim_start_matches('\u{feff}'))
        .collect();
    if lines == old {
        return old.to_vec();
    }
    let blocks = fence::in_lines(lines.iter().copied(), Column::First);
    let old_lines: foldhash::HashSet<_> = old.iter().map(String::as_str).collect();

    let mut safe_lines = Vec::new();
    for (index, line) in lines.into_iter().enumerate() {
        let needs_indent = if markdown::within(&blocks.closed, index) {
            disturbs_sections(line, level) && !old_lines.contains(line)
        } else {
            disturbs_sections(line, level) || fence::opens_block(line, Column::First)
        };
        let indent = if needs_indent { INDENT } else { "" };
        safe_lines.push(format!("{indent}{line}"));
    }
    safe_lines
}

/// Whether a line in a section of this level could be read as a heading that ends it or opens
/// another.
fn disturbs_sections(line: &str, level: usize) -> bool {
    let own_level = document::learnings_level(line);
    if level == STANDARD_LEVEL {
        let is_learnings_heading = line.starts_with('#') && own_level == Some(STANDARD_LEVEL);
        line.starts_with(HEADING_START) || is_learnings_heading
    } else {
        let opens_other_level =
            !line.starts_with(INDENT) && own_level.is_some_and(|own| own != level);
        line.starts_with('#') || opens_other_level
    }
}

/// The file in the one form that the awk one-liner reads as it was meant.
pub fn repair(bytes: &[u8]) -> Vec<u8> {
    let bytes = document::as_utf8(bytes);
    let document = Document::parse(&bytes);
    let first_bullet = learning::first_bullet_without_section(&document);

    let mut repaired = Vec::new();
    for (index, line) in document.lines.iter().enumerate() {
        if first_bullet == Some(index) {
            repaired.extend(format!("{HEADING}\n\n").bytes());
        }

        let content = without_line_end(line.bytes);
        // Only a file that gets no new heading keeps the byte order mark at its start.
        let keeps_bom = index == 0 && first_bullet.is_none();
        match repaired_heading(&document, index) {
            Some(heading) => repaired.extend(heading),
            None if keeps_bom => repaired.extend(content),
            None => repaired.extend(content.strip_prefix(text::BOM).unwrap_or(content)),
        }

        let had_line_end = content.len() < line.bytes.len();
        if had_line_end {
            repaired.push(b'\n');
        }
    }
    repaired
}

/// What a line becomes if it opens or ends a section, for its author or for the one-liner. It gives
/// `None` for a line that can stay as it is.
fn repaired_heading(document: &Document, index: usize) -> Option<Vec<u8>> {
    if document.opens_section(index) {
        return Some(HEADING.as_bytes().to_vec());
    }
    let line = &document.lines[index];
    let content = without_line_end(line.bytes);

    let ends_section_unseen_by_awk = document.follows_section(index) && !line.is_heading_to_awk();
    if ends_section_unseen_by_awk {
        if document::learnings_level(&line.text).is_some() {
            // At the second level, this heading would open a section instead of ending one.
            return Some([b"## Notes\n\n".as_slice(), content].concat());
        }
        let title = line.text.trim_start_matches('#').trim_start();
        return Some(format!("{HEADING_START}{title}").into_bytes());
    }

    // Awk knows no code fences, so a heading inside one is indented to hide it from awk.
    let awk_ends_section = line.is_heading_to_awk() && markdown::within(&document.sections, index);
    if line.fenced && (line.text == HEADING || awk_ends_section) {
        return Some([b" ".as_slice(), content].concat());
    }
    None
}

fn without_line_end(line: &[u8]) -> &[u8] {
    let line = line.strip_suffix(b"\n").unwrap_or(line);
    line.strip_suffix(b"\r").unwrap_or(line)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rewording_keeps_a_date_that_has_a_line_to_itself() {
        let file = b"## Learnings\n- **2026-03-01**:\n  Vent first\n";
        let learning = &learning::all(&Document::parse(file))[0];
        assert_eq!(
            reword(file, learning, "Vent last"),
            b"## Learnings\n- **2026-03-01**: Vent last\n"
        );
    }
}
