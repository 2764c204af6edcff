//! Mechanical cuts that cannot change what a skill says. Code and commands are never touched.

use std::ops::Range;

use foldhash::HashSet;
use pulldown_cmark::{Event, Options, Parser, Tag};

use crate::core::{
    skill::{
        command::{self, Syntax},
        frontmatter, loader, markdown,
    },
    sys::text::{self, regex},
};

/// A short line such as "Example:" is meant to repeat.
const SHORTEST_REPEAT: usize = 40;

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Heading(usize),
    Paragraph,
    Table,
    Other,
}

struct Block {
    kind: Kind,
    /// Whole lines.
    span: Range<usize>,
}

/// Finds the spans of a body to replace, in order.
type Step = fn(&str) -> Vec<(Range<usize>, String)>;

/// The result has LF line ends.
pub fn tidy(source: &str) -> String {
    let source = text::with_lf(source);
    let (head, body) = source.split_at(
        frontmatter::layout(source.trim_start_matches('\u{feff}')).body + source.len()
            - source.trim_start_matches('\u{feff}').len(),
    );
    let steps: [Step; 4] = [repeated_paragraphs, empty_sections, table_padding, blank_runs];
    let tidied = steps.into_iter().fold(body.to_owned(), |mut body, step| {
        let protected = protected(&body);
        let is_free = |range: &Range<usize>| {
            protected
                .get(protected.partition_point(|span| span.end <= range.start))
                .is_none_or(|span| span.start >= range.end)
        };
        for (range, replacement) in step(&body).into_iter().rev().filter(|(range, _)| is_free(range)) {
            body.replace_range(range, &replacement);
        }
        body
    });
    format!("{head}{tidied}")
}

/// Code, HTML and commands, merged and in order.
fn protected(body: &str) -> Vec<Range<usize>> {
    let code = Parser::new(body)
        .into_offset_iter()
        .filter(|(event, _)| matches!(event, Event::Start(Tag::CodeBlock(_) | Tag::HtmlBlock)));
    let commands = [Syntax::Claude, Syntax::Spaced]
        .into_iter()
        .flat_map(|syntax| command::find(body, syntax))
        .map(|command| command.span);
    let loaders = loader::find_all(body).into_iter().map(|loader| loader.span);
    let mut spans: Vec<_> =
        code.map(|(_, range)| range).chain(markdown::fences(body)).chain(commands).chain(loaders).collect();
    spans.sort_by_key(|span| span.start);
    spans.dedup_by(|next, kept| (next.start < kept.end).then(|| kept.end = kept.end.max(next.end)).is_some());
    spans
}

/// The blocks at the top level.
fn blocks(body: &str) -> Vec<Block> {
    let (mut found, mut depth) = (Vec::new(), 0);
    for (event, range) in Parser::new_ext(body, Options::ENABLE_TABLES).into_offset_iter() {
        let kind = match &event {
            Event::Start(Tag::Heading { level, .. }) => Kind::Heading(*level as usize),
            Event::Start(Tag::Paragraph) => Kind::Paragraph,
            Event::Start(Tag::Table(_)) => Kind::Table,
            _ => Kind::Other,
        };
        if depth == 0 {
            found.push(Block {
                kind,
                span: body[..range.start].rfind('\n').map_or(0, |newline| newline + 1)..range.end,
            });
        }
        depth += i32::from(matches!(event, Event::Start(_))) - i32::from(matches!(event, Event::End(_)));
    }
    found
}

fn repeated_paragraphs(body: &str) -> Vec<(Range<usize>, String)> {
    let mut seen = HashSet::default();
    let blocks = blocks(body);
    let is_heading = |index: usize| blocks.get(index).is_none_or(|block| matches!(block.kind, Kind::Heading(_)));
    let mut section_has_text = false;
    let is_repeat = |(index, block): &(usize, &Block)| {
        let words = text::one_line(&body[block.span.clone()]);
        // One that ends in a colon introduces what follows it.
        let repeats = block.kind == Kind::Paragraph
            && words.len() >= SHORTEST_REPEAT
            && !words.trim_end_matches('*').ends_with(':')
            && !seen.insert(words);
        // Where it is all that a section says, it says that the same holds there.
        let goes = repeats && (section_has_text || !is_heading(index + 1));
        section_has_text = !is_heading(*index) && (section_has_text || !goes);
        goes
    };
    blocks.iter().enumerate().filter(is_repeat).map(|(_, block)| (block.span.clone(), String::new())).collect()
}

/// A heading such as "Never force push" needs no text below it.
fn is_instruction(heading: &str) -> bool {
    heading.split_whitespace().count() > 5
        || regex!(r"(?i)\b(?:never|always|not?|don.t|must|only|avoid|use|stop|ask|run|keep)\b|[.!]\s*$")
            .is_match(heading)
}

fn empty_sections(body: &str) -> Vec<(Range<usize>, String)> {
    let (mut cuts, mut next_level, mut next_start) = (Vec::new(), Some(0), body.len());
    for block in blocks(body).into_iter().rev() {
        let is_empty = |level| {
            level > 1
                && next_level.is_some_and(|next| next <= level)
                && body[block.span.end..next_start].trim().is_empty()
        };

        match block.kind {
            Kind::Heading(level) if is_empty(level) && !is_instruction(&body[block.span.clone()]) => {
                cuts.push((block.span.start..next_start, String::new()))
            }
            Kind::Heading(level) => next_level = Some(level),
            _ => next_level = None,
        }
        next_start = block.span.start;
    }
    cuts.into_iter().rev().collect()
}

fn table_padding(body: &str) -> Vec<(Range<usize>, String)> {
    let mut cuts = Vec::new();
    for table in blocks(body).into_iter().filter(|block| block.kind == Kind::Table) {
        for (row, (offset, line)) in text::lines(&body[table.span.clone()]).enumerate() {
            let padding = if row == 1 { regex!("-{4,}| {2,}") } else { regex!(r"``.*``|`[^`]*`| {2,}") };
            for found in
                padding.find_iter(line).filter(|found| found.start() > 0 && found.as_str().starts_with([' ', '-']))
            {
                let start = table.span.start + offset + found.start();
                cuts.push((
                    start..start + found.len(),
                    if found.as_str().starts_with('-') { "---" } else { " " }.to_owned(),
                ));
            }
        }
    }
    cuts
}

fn blank_runs(body: &str) -> Vec<(Range<usize>, String)> {
    let cut = |found: regex::Match| {
        (found.start() + 1..found.end(), if found.end() == body.len() { "" } else { "\n" }.to_owned())
    };
    regex!(r"\n(?:[ \t]*\n){2,}|\n(?:[ \t]*\n)+\z").find_iter(body).map(cut).collect()
}
