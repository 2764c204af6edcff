//! What stands between the marks of a copy, and reading the learnings back from it.

use foldhash::HashSet;

use crate::core::{
    learn::memory::{
        Learning, Tier, TierFile,
        document::{Document, HEADING},
        learning,
    },
    skill::loader,
    sys::{text, text::regex},
};
const INTRODUCTION: &str = "Follow these learnings, which ";
const POINTER_TO_PROJECT: &str = "If the project has `";
const POINTER_TO_USER: &str = "Otherwise, if `~/";

/// The text of a copy that holds one file's learnings, or none. It points to the files that it is not allowed to hold.
pub fn text_for(name: &str, source: Option<&TierFile>) -> String {
    let mut paragraphs = Vec::new();
    let tier = source.map(|file| file.tier);
    let section = as_plain_text(source);
    if !section.is_empty() {
        let whose = if tier == Some(Tier::User) {
            "the user has recorded"
        } else {
            "this project keeps"
        };
        paragraphs.push(format!("{INTRODUCTION}{whose} for this skill:"));
        paragraphs.push(section);
    }
    if tier.is_none_or(|tier| tier == Tier::User) {
        paragraphs.push(format!(
            "{POINTER_TO_PROJECT}.specweave/skill-memories/{name}.md` or `.claude/skill-memories/{name}.md`, read the first of them, and follow its learnings instead of any here."
        ));
    }
    if tier.is_none() {
        paragraphs.push(format!("{POINTER_TO_USER}.claude/skill-memories/{name}.md` exists, read it, and follow the user's learnings there."));
    }
    paragraphs.join("\n\n")
}

/// A file's learnings without whatever an agent would run or replace in a skill's text, or would end the copy.
fn as_plain_text(source: Option<&TierFile>) -> String {
    let section = source.map(TierFile::section).unwrap_or_default();
    let text = section
        .trim()
        .replace("!`", "! `")
        .replace("```!", "``` !")
        .replace(loader::COPY_MARK, "skilldeck learnings");
    regex!(r"\\?\$(\d|ARGUMENTS)")
        .replace_all(&text, r"\$$$1")
        .into_owned()
}

fn is_frame(line: &str) -> bool {
    [INTRODUCTION, POINTER_TO_PROJECT, POINTER_TO_USER]
        .iter()
        .any(|start| line.starts_with(start))
}

/// Whether a copy's text holds just a file's learnings, whatever it says around them.
pub fn holds(copy_text: &str, source: Option<&TierFile>) -> bool {
    let held: Vec<_> = copy_text.lines().filter(|line| !is_frame(line)).collect();
    text::one_line(&held.join(" ")) == text::one_line(&as_plain_text(source))
}

/// The learnings in a copy's text. Their lines count from that text's first.
pub fn learnings_in(copy_text: &str) -> Vec<Learning> {
    let mut file = format!("{HEADING}\n");
    for line in copy_text.lines() {
        file += if is_frame(line) { "" } else { line };
        file += "\n";
    }
    let mut learnings = learning::all(&Document::parse(file.as_bytes()));
    for learning in &mut learnings {
        learning.lines = learning.lines.start - 1..learning.lines.end - 1;
    }
    learnings
}

/// The words of these files' learnings, as a copy has them.
pub fn as_copied<'a>(files: impl IntoIterator<Item = &'a TierFile>) -> HashSet<String> {
    let learnings = files
        .into_iter()
        .flat_map(|file| learnings_in(&as_plain_text(Some(file))));
    learnings.map(|learning| learning.text).collect()
}

/// A copy's text without some of its learnings.
pub fn without(copy_text: &str, unwanted: &HashSet<String>) -> String {
    let mut dropped = HashSet::default();
    for learning in learnings_in(copy_text) {
        if unwanted.contains(&learning.text) {
            dropped.extend(learning.lines);
        }
    }
    let lines = copy_text.lines().enumerate();
    let kept: Vec<_> = lines
        .filter(|(index, _)| !dropped.contains(index))
        .map(|(_, line)| line)
        .collect();
    kept.join("\n").trim().to_owned()
}
