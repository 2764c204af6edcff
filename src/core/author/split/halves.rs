//! Cutting a skill's text in two.

use std::{
    ops::Range,
    path::{Path, PathBuf},
};

use super::links::{Links, Move};
use crate::core::{
    skill::{frontmatter, sections, sections::SkillSection},
    sys::{text, text::regex},
};

/// The two texts that come of moving a section out.
pub struct Halves {
    /// What stays in the skill's file.
    pub kept: String,
    /// What goes into the new file.
    pub moved: String,
    pub(super) movement: Move,
}

impl Halves {
    /// Cuts a section out of a text. The paths start at the skill's folder.
    pub fn of(
        source: &str,
        section: &SkillSection,
        skill_file: PathBuf,
        new_file: PathBuf,
        when: Option<&str>,
    ) -> Self {
        let sections = sections::of(source);
        let movement = Move::new(
            source,
            &sections,
            section,
            skill_file.clone(),
            new_file.clone(),
        );
        let cut = Cut {
            source,
            section,
            links: Links::of(source, frontmatter::layout(source).body),
            movement: &movement,
            skill_file: &skill_file,
            line_end: text::line_end(source.as_bytes()),
        };
        Self {
            kept: cut.kept_text(&pointer(&new_file, &sections, section, when)),
            moved: cut.moved_text(&new_file),
            movement,
        }
    }
}

/// The line that stays in the section's place.
fn pointer(
    new_file: &Path,
    sections: &[SkillSection],
    section: &SkillSection,
    when: Option<&str>,
) -> String {
    let path = new_file.display();
    let occasion = text::one_line(when.unwrap_or_default());
    let occasion = occasion.trim_end_matches('.');
    let occasion = regex!("(?i)^when ").replace(occasion, "");
    if !occasion.is_empty() {
        return format!("Read [{path}]({path}) when {occasion}.");
    }

    let mut line = format!(
        "Read [{path}]({path}) when the task involves \"{}\".",
        section.title
    );
    let mut topics = Vec::new();
    for inner in sections {
        if inner.level == section.level + 1 && section.span.contains(&inner.span.start) {
            topics.push(inner.title.as_str());
        }
    }
    if !topics.is_empty() {
        line += &format!(" It covers {}.", text::some_of(&topics));
    }
    line
}

/// A skill's text, about to be cut in two.
struct Cut<'a> {
    source: &'a str,
    section: &'a SkillSection,
    links: Links,
    movement: &'a Move,
    skill_file: &'a Path,
    line_end: &'static str,
}

impl Cut<'_> {
    /// The skill's text without the section. The heading stays, so that links to it still work.
    fn kept_text(&self, pointer: &str) -> String {
        let end = self.line_end;
        let moved = self.section.content_start..self.section.span.end;
        let mut text = self.part(0..moved.start, self.skill_file);
        text += &format!("{end}{pointer}{end}");
        text += &self.definitions(self.skill_file, |offset| !moved.contains(&offset));
        if moved.end < self.source.len() {
            text += end;
        }
        text + &self.part(moved.end..self.source.len(), self.skill_file)
    }

    fn moved_text(&self, new_file: &Path) -> String {
        let span = &self.section.span;
        let text = self.part(span.clone(), new_file);
        let text = text.trim_end_matches(['\r', '\n']).to_owned() + self.line_end;
        text + &self.definitions(new_file, |offset| span.contains(&offset))
    }

    /// A part of the skill's text, with its links as they must be in some file.
    fn part(&self, part: Range<usize>, will_be_in: &Path) -> String {
        self.links.rewritten(self.source, part, |address| {
            self.movement.rewrite(address, self.skill_file, will_be_in)
        })
    }

    /// Copies of the definitions of links that one of the two files would lack, after a blank line.
    fn definitions(&self, will_be_in: &Path, is_in_it: impl Fn(usize) -> bool) -> String {
        let mut text = String::new();
        for definition in self.links.definitions_needed(is_in_it) {
            if text.is_empty() {
                text += self.line_end;
            }
            text += self.part(definition, will_be_in).trim();
            text += self.line_end;
        }
        text
    }
}
