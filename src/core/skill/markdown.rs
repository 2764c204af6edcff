//! The little that the core needs to know about Markdown's structure.

use std::ops::Range;

use pulldown_cmark::{Event, Parser, Tag};

use crate::core::sys::text;

/// Fenced code blocks, with their fences. One that is never closed runs to the end.
pub fn fences(source: &str) -> Vec<Range<usize>> {
    let (mut found, unclosed) = scan_fences(source);
    found.extend(unclosed.map(|start| start..source.len()));
    found
}

/// Whether the text ends inside a fenced code block.
pub fn leaves_fence_open(source: &str) -> bool {
    scan_fences(source).1.is_some()
}

fn scan_fences(source: &str) -> (Vec<Range<usize>>, Option<usize>) {
    let mut found = Vec::new();
    let mut open: Option<(usize, &str)> = None;
    for (offset, line) in text::lines(source) {
        let trimmed = line.trim();
        let Some(sign) = trimmed.chars().next().filter(|c| matches!(c, '`' | '~')) else {
            continue;
        };
        let (run, rest) = trimmed.split_at(trimmed.len() - trimmed.trim_start_matches(sign).len());
        match open {
            None if run.len() >= 3 && !rest.contains('`') => open = Some((offset, run)),
            Some((start, opener)) if run.starts_with(opener) && rest.is_empty() => {
                found.push(start..offset + line.len());
                open = None;
            }
            _ => {}
        }
    }
    (found, open.map(|(start, _)| start))
}

/// Whether an offset lies in one of these ranges, which are in order.
pub fn within(ranges: &[Range<usize>], offset: usize) -> bool {
    ranges
        .get(ranges.partition_point(|range| range.end <= offset))
        .is_some_and(|range| range.start <= offset)
}

/// The level of a `#` heading.
pub fn heading_level(line: &str) -> Option<usize> {
    let rest = line.trim_start_matches('#');
    Some(line.len() - rest.len())
        .filter(|level| (1..=6).contains(level) && rest.starts_with([' ', '\t']))
}

/// The first paragraph on one line, or else the first line of any kind.
pub fn first_paragraph(body: &str) -> String {
    let start = text::with_lf(&body[..body.floor_char_boundary(16 << 10)]);
    let paragraph = Parser::new(&start)
        .into_offset_iter()
        .find(|(event, _)| matches!(event, Event::Start(Tag::Paragraph)));
    paragraph.map_or_else(
        || first_line(&start).to_owned(),
        |(_, range)| text::one_line(&start[range]),
    )
}

/// The first line that is not blank, without a heading's signs.
pub fn first_line(body: &str) -> &str {
    body.lines()
        .map(str::trim)
        .find(|line| !line.is_empty())
        .unwrap_or_default()
        .trim_start_matches('#')
        .trim_start()
}
