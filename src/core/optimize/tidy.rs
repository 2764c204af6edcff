//! Cuts that cannot change what a skill says: runs of blank lines, and the padding of tables.
//!
//! What only looks redundant is reported and left alone. A repeated step may belong to another branch, and a
//! heading with nothing below it may be a rule.

use std::{fmt, ops::Range};

use foldhash::HashMap;
use pulldown_cmark::{Event, Options, Parser, Tag};

use crate::core::{
    skill::{
        command::{self, Syntax},
        frontmatter, loader, markdown,
    },
    sys::{
        outline::Section,
        text::{self, regex},
    },
};

/// A short line such as "Example:" is meant to repeat.
const SHORTEST_REPEAT: usize = 40;

/// Something that the author might want to cut. Lines count from 1.
#[derive(Debug, Clone, PartialEq, serde::Serialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum Redundancy {
    /// A paragraph that an earlier one already says.
    Repeat {
        line: usize,
        first_line: usize,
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

/// The skill with less spacing, and with LF line ends. Its frontmatter, code and commands stay as they are.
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
        let text = text::shorten(&words, 60);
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

/// The redundancies, for the author to read.
pub fn outline(redundancies: &[Redundancy]) -> Section {
    let mut section = Section::new("Left for you to judge");
    for redundancy in redundancies {
        section.row("note", redundancy.to_string());
    }
    section
}

fn ends_section(next: Option<&Block>, section_level: usize) -> bool {
    match next {
        Some(Block {
            kind: BlockKind::Heading { level },
            ..
        }) => *level <= section_level,
        Some(_) => false,
        None => true,
    }
}

fn body_start(source: &str) -> usize {
    let after_mark = source.trim_start_matches('\u{feff}');
    source.len() - after_mark.len() + frontmatter::layout(after_mark).body
}

/// Code, HTML and commands, merged and in order.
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
        spans.extend(
            command::find(body, syntax)
                .into_iter()
                .map(|command| command.span),
        );
    }
    spans.extend(loader::find_all(body).into_iter().map(|loader| loader.span));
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

/// The spaces at the edges of cells, and the long rules below the heads. Spaces inside a cell are its text.
fn table_padding(body: &str) -> Vec<Cut> {
    let mut cuts = Vec::new();
    for table in blocks(body) {
        if table.kind != BlockKind::Table {
            continue;
        }
        for (row, (offset, line)) in text::lines(&body[table.span.clone()]).enumerate() {
            let line_start = table.span.start + offset;
            let padding = if row == 1 {
                regex!("-{4,}| {2,}")
            } else {
                regex!(" {2,}")
            };
            for found in padding.find_iter(line) {
                let span = line_start + found.start()..line_start + found.end();
                if found.as_str().starts_with('-') {
                    cuts.push(Cut {
                        span,
                        replacement: "---",
                    });
                } else if is_at_cell_edge(&line[..found.start()], &line[found.end()..]) {
                    cuts.push(Cut {
                        span,
                        replacement: " ",
                    });
                }
            }
        }
    }
    cuts
}

fn is_at_cell_edge(before: &str, after: &str) -> bool {
    let follows_border = before.ends_with('|') && !before.ends_with("\\|");
    !before.is_empty() && (follows_border || after.starts_with('|'))
}

/// Two blank lines or more become one, and those at the end go.
fn blank_runs(body: &str) -> Vec<Cut> {
    let mut cuts = Vec::new();
    for run in regex!(r"\n(?:[ \t]*\n){2,}|\n(?:[ \t]*\n)+\z").find_iter(body) {
        let replacement = if run.end() == body.len() { "" } else { "\n" };
        cuts.push(Cut {
            span: run.start() + 1..run.end(),
            replacement,
        });
    }
    cuts
}
