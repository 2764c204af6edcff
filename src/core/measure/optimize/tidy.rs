//! Cuts that cannot change what a skill says: runs of blank lines, and the padding of tables.
//!
//! What only looks redundant is reported and left alone. A repeated step may belong to another
//! branch, and a heading with nothing below it may be a rule.

use std::{fmt, ops::Range};

use foldhash::HashMap;
use pulldown_cmark::{Event, Options, Parser, Tag};

use super::specmem;
use crate::core::{
    skill::{command, command::Syntax, frontmatter, loader, markdown},
    sys::{outline::Section, text, text::regex},
};

/// The fewest bytes of a paragraph that is reported as a repeat. A short line such as "Example:" is
/// meant to repeat.
const SHORTEST_REPEAT: usize = 40;
/// How many characters of a redundancy are quoted.
const QUOTE_LENGTH: usize = 60;

/// The index of the row of dashes below a table's head.
const RULE_ROW: usize = 1;
/// Matches a long run of dashes, or a run of spaces.
const RULE_PADDING: &str = "-{4,}| {2,}";
/// Matches a run of spaces.
const CELL_PADDING: &str = " {2,}";
/// Matches a line's end with two or more blank lines after it, or with any that end the text.
const BLANK_RUN: &str = r"\n(?:[ \t]*\n){2,}|\n(?:[ \t]*\n)+\z";

/// Something that the author might want to cut. Lines count from 1.
#[derive(Debug, Clone, PartialEq)]
pub enum Redundancy {
    /// A paragraph that an earlier one already says.
    Repeat {
        line: usize,
        /// The line of the earlier paragraph.
        first_line: usize,
        /// The start of the paragraph.
        text: String,
    },
    /// A heading with nothing below it.
    EmptySection { line: usize, text: String },
}

impl fmt::Display for Redundancy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Repeat {
                line,
                first_line,
                text,
            } => write!(f, "line {line} repeats line {first_line}: \"{text}\""),
            Self::EmptySection { line, text } => {
                write!(f, "line {line} starts an empty section: \"{text}\"")
            }
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum BlockKind {
    Heading { level: usize },
    Paragraph,
    Table,
    Other,
}

/// A block at the top level of the Markdown.
struct Block {
    kind: BlockKind,
    span: Range<usize>,
}

/// A run of spacing, and the shorter one that takes its place.
struct Cut {
    span: Range<usize>,
    replacement: &'static str,
}

/// The skill with less spacing, and with LF line ends.
///
/// Its frontmatter, code and commands stay as they are.
pub fn tidy(source: &str) -> String {
    let source = text::with_lf(source);
    let (head, body) = source.split_at(body_start(&source));
    let protected = protected_spans(body);
    let mut cuts = table_padding(body);
    cuts.extend(blank_runs(body));
    cuts.sort_by_key(|cut| cut.span.start);

    let mut tidied = head.to_owned();
    let mut copied = 0;
    for cut in cuts {
        if !overlaps(&protected, &cut.span) {
            tidied += &body[copied..cut.span.start];
            tidied += cut.replacement;
            copied = cut.span.end;
        }
    }
    tidied + &body[copied..]
}

/// The repeated paragraphs and empty sections of a skill with LF line ends, in order.
pub fn redundancies(source: &str) -> Vec<Redundancy> {
    let start = body_start(source);
    let body = &source[start..];
    let line_starts: Vec<_> = text::lines(source).map(|(offset, _)| offset).collect();
    let blocks = blocks(body);

    let mut first_lines = HashMap::default();
    let mut found = Vec::new();
    for (index, block) in blocks.iter().enumerate() {
        let line = line_starts.partition_point(|offset| *offset <= start + block.span.start);
        let words = text::one_line(&body[block.span.clone()]);
        let text = text::shorten(&words, QUOTE_LENGTH);
        match block.kind {
            BlockKind::Paragraph if words.len() >= SHORTEST_REPEAT => {
                let first_line = *first_lines.entry(words).or_insert(line);
                if first_line != line {
                    found.push(Redundancy::Repeat {
                        line,
                        first_line,
                        text,
                    });
                }
            }
            BlockKind::Heading { level }
                if level > 1 && ends_section(blocks.get(index + 1), level) =>
            {
                found.push(Redundancy::EmptySection { line, text });
            }
            _ => {}
        }
    }
    found
}

pub fn outline(redundancies: &[Redundancy]) -> Section {
    let mut section = Section::new("Left for you to judge");
    for redundancy in redundancies {
        section.row("note", redundancy.to_string());
    }
    section
}

/// Whether the next block, or the lack of one, ends a section of this level.
fn ends_section(next: Option<&Block>, section_level: usize) -> bool {
    let Some(next) = next else {
        return true;
    };
    matches!(next.kind, BlockKind::Heading { level } if level <= section_level)
}

/// The offset of the first byte after the byte order mark and the frontmatter.
fn body_start(source: &str) -> usize {
    let after_mark = specmem::without_mark(source);
    let mark_length = source.len() - after_mark.len();
    mark_length + frontmatter::layout(after_mark).body
}

/// The spans that no cut may touch: code, HTML, commands and loaders, merged and in order.
fn protected_spans(body: &str) -> Vec<Range<usize>> {
    let mut spans = markdown::fences(body);
    for (event, span) in Parser::new_ext(body, Options::ENABLE_TABLES).into_offset_iter() {
        if matches!(
            event,
            Event::Start(Tag::CodeBlock(_) | Tag::HtmlBlock)
                | Event::Code(_)
                | Event::InlineHtml(_)
        ) {
            spans.push(span);
        }
    }
    for syntax in [Syntax::Claude, Syntax::Spaced, Syntax::Anywhere] {
        for command in command::find(body, syntax) {
            spans.push(command.span);
        }
    }
    for loader in loader::find_all(body) {
        spans.push(loader.span);
    }
    merge_overlapping(spans)
}

fn merge_overlapping(mut spans: Vec<Range<usize>>) -> Vec<Range<usize>> {
    spans.sort_by_key(|span| span.start);

    let mut merged: Vec<Range<usize>> = Vec::new();
    for span in spans {
        match merged.last_mut() {
            Some(last) if span.start < last.end => last.end = last.end.max(span.end),
            _ => merged.push(span),
        }
    }
    merged
}

/// Whether a range overlaps any of some spans, which are merged and in order.
fn overlaps(spans: &[Range<usize>], range: &Range<usize>) -> bool {
    let next = spans.partition_point(|span| span.end <= range.start);
    spans.get(next).is_some_and(|span| span.start < range.end)
}

fn blocks(body: &str) -> Vec<Block> {
    let mut found = Vec::new();
    let mut depth = 0;
    for (event, span) in Parser::new_ext(body, Options::ENABLE_TABLES).into_offset_iter() {
        if depth == 0 {
            let kind = match &event {
                Event::Start(Tag::Heading { level, .. }) => BlockKind::Heading {
                    level: *level as usize,
                },
                Event::Start(Tag::Paragraph) => BlockKind::Paragraph,
                Event::Start(Tag::Table(_)) => BlockKind::Table,
                _ => BlockKind::Other,
            };
            found.push(Block { kind, span });
        }
        match event {
            Event::Start(_) => depth += 1,
            Event::End(_) => depth -= 1,
            _ => {}
        }
    }
    found
}

/// The cuts of the spaces at the edges of cells, and of the long rules below the heads.
fn table_padding(body: &str) -> Vec<Cut> {
    let mut cuts = Vec::new();
    for block in blocks(body) {
        if block.kind != BlockKind::Table {
            continue;
        }
        let table = &body[block.span.clone()];
        for (row, (offset, line)) in text::lines(table).enumerate() {
            add_row_padding(&mut cuts, row, line, block.span.start + offset);
        }
    }
    cuts
}

/// Adds the cuts in one row of a table. Spaces inside a cell are its text, and stay.
fn add_row_padding(cuts: &mut Vec<Cut>, row: usize, line: &str, line_start: usize) {
    let padding = if row == RULE_ROW {
        regex!(RULE_PADDING)
    } else {
        regex!(CELL_PADDING)
    };
    for found in padding.find_iter(line) {
        let replacement = if found.as_str().starts_with('-') {
            "---"
        } else if is_at_cell_edge(&line[..found.start()], &line[found.end()..]) {
            " "
        } else {
            continue;
        };
        cuts.push(Cut {
            span: line_start + found.start()..line_start + found.end(),
            replacement,
        });
    }
}

/// Whether the spaces between two parts of a row touch a cell's border. Indentation does not count.
fn is_at_cell_edge(before: &str, after: &str) -> bool {
    let follows_border = before.ends_with('|') && !before.ends_with("\\|");
    !before.is_empty() && (follows_border || after.starts_with('|'))
}

/// The cuts that make one blank line of two or more, and that take away those at the end.
fn blank_runs(body: &str) -> Vec<Cut> {
    let mut cuts = Vec::new();
    for run in regex!(BLANK_RUN).find_iter(body) {
        let replacement = if run.end() == body.len() { "" } else { "\n" };
        // The run's first byte ends the line before it, and stays.
        cuts.push(Cut {
            span: run.start() + 1..run.end(),
            replacement,
        });
    }
    cuts
}
