//! The sections of a skill's body, and what each costs.

use std::ops::Range;

use pulldown_cmark::{Event, Parser, Tag, TagEnd};

use super::{frontmatter, tokens};
use crate::core::sys::{outline, text};

/// A heading, and all that follows it up to the next heading that is no deeper.
#[derive(Debug, Clone, PartialEq)]
pub struct SkillSection {
    /// The heading, without its markup.
    pub title: String,
    /// From 1 for `#` to 6.
    pub level: usize,
    /// The heading's line in the file, counted from 1.
    pub line: usize,
    /// Where it lies in the file, with its heading and its subsections.
    pub span: Range<usize>,
    /// The offset just after the heading's line.
    pub content_start: usize,
    /// The estimated tokens of all of it.
    pub tokens: usize,
}

impl SkillSection {
    /// The heading as Markdown writes it.
    pub fn heading(&self) -> String {
        format!("{} {}", "#".repeat(self.level), self.title)
    }
}

/// The sections of a file, in order. A heading in a code block, a quote or a list starts none.
pub fn of(source: &str) -> Vec<SkillSection> {
    let mut sections = headings(source);

    // The positions of the sections that have not ended yet, outermost first.
    let mut open: Vec<usize> = Vec::new();
    let mut line = 1;
    let mut counted_to = 0;
    for position in 0..sections.len() {
        let start = sections[position].span.start;
        let level = sections[position].level;
        while let Some(ended) = open.pop_if(|outer| sections[*outer].level >= level) {
            sections[ended].span.end = start;
        }
        open.push(position);

        line += text::lines(&source[counted_to..start]).count();
        counted_to = start;
        sections[position].line = line;
    }
    for section in &mut sections {
        section.tokens = tokens::estimate(&source[section.span.clone()]);
    }
    sections
}

/// The headings, each as a section that still runs to the end of the file.
fn headings(source: &str) -> Vec<SkillSection> {
    let body_start = frontmatter::layout(source).body;
    let mut sections: Vec<SkillSection> = Vec::new();
    let mut depth = 0;
    let mut is_in_heading = false;
    for (event, span) in Parser::new(&source[body_start..]).into_offset_iter() {
        match &event {
            Event::Start(Tag::Heading { level, .. }) if depth == 0 => {
                is_in_heading = true;
                let line_start = source[..body_start + span.start]
                    .trim_end_matches(' ')
                    .len();
                sections.push(SkillSection {
                    title: String::new(),
                    level: *level as usize,
                    line: 0,
                    span: line_start..source.len(),
                    content_start: body_start + span.end,
                    tokens: 0,
                });
            }
            Event::End(TagEnd::Heading(_)) => is_in_heading = false,
            Event::Text(words) | Event::Code(words) if is_in_heading => {
                if let Some(section) = sections.last_mut() {
                    section.title += words;
                }
            }
            _ => {}
        }
        match event {
            Event::Start(_) => depth += 1,
            Event::End(_) => depth -= 1,
            _ => {}
        }
    }
    sections
}

pub fn outline(sections: &[SkillSection]) -> outline::Section {
    let mut report = outline::Section::new("Tokens by section");
    for section in sections {
        let indent = "  ".repeat(section.level - 1);
        report.row(
            format!("{:>6}", section.tokens),
            format!("{indent}{}", section.title),
        );
    }
    report
}
