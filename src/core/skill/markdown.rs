//! The little that the core needs to know about Markdown's structure.

use std::ops::Range;

use pulldown_cmark::{Event, Parser, Tag};

use super::{fence, fence::Column};
use crate::core::sys::text;

const DEEPEST_HEADING: usize = 6;

/// How many bytes of a body are searched for its first paragraph.
const PARAGRAPH_SEARCH_LIMIT: usize = 16 << 10;

/// The spans of the fenced code blocks, with their fences. One that is never closed runs to the
/// end.
pub fn fences(source: &str) -> Vec<Range<usize>> {
    let blocks = fence::in_text(source, Column::Any);
    let mut spans = blocks.closed;
    if let Some(start) = blocks.unclosed {
        spans.push(start..source.len());
    }
    spans
}

pub fn leaves_fence_open(source: &str) -> bool {
    fence::in_text(source, Column::Any).unclosed.is_some()
}

/// Whether an offset lies in one of these ranges, which are in order.
pub fn within(ranges: &[Range<usize>], offset: usize) -> bool {
    let passed = ranges.partition_point(|range| range.end <= offset);
    ranges
        .get(passed)
        .is_some_and(|range| range.start <= offset)
}

/// The level of a `#` heading, or `None` for any other line.
pub fn heading_level(line: &str) -> Option<usize> {
    let title = line.trim_start_matches('#');
    let level = line.len() - title.len();
    if (1..=DEEPEST_HEADING).contains(&level) && title.starts_with([' ', '\t']) {
        Some(level)
    } else {
        None
    }
}

/// The first paragraph on one line, or else the first line of any kind.
pub fn first_paragraph(body: &str) -> String {
    let end = body.floor_char_boundary(PARAGRAPH_SEARCH_LIMIT);
    let opening = text::with_lf(&body[..end]);
    for (event, span) in Parser::new(&opening).into_offset_iter() {
        if matches!(event, Event::Start(Tag::Paragraph)) {
            return text::one_line(&opening[span]);
        }
    }
    first_line(&opening).to_owned()
}

/// The first line that is not blank, without a heading's signs.
pub fn first_line(body: &str) -> &str {
    let mut lines = body.lines().map(str::trim);
    let first = lines.find(|line| !line.is_empty()).unwrap_or_default();
    first.trim_start_matches('#').trim_start()
}
