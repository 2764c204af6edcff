//! The warnings that need the whole text or the disk, and so are left out of a scan.
//!
//! One cause in one file is one problem, however often it occurs.

pub mod commands;
pub mod keys;
mod missing_files;
pub mod upload;

use std::path::Path;

use super::{
    frontmatter,
    problem::{Code, Problem},
};
use crate::core::sys::text;

/// Finds every warning that a scan leaves out. `exists` answers for a path from the skill's folder.
pub fn thorough(source: &str, exists: impl Fn(&Path) -> bool) -> Vec<Problem> {
    let layout = frontmatter::layout(source);
    let mut problems = keys::misspelt(&frontmatter::fields(source, &layout));
    problems.extend(invisible_characters(source));
    problems.extend(missing_files::problems(source, layout.body, exists));
    problems.extend(commands::live_examples(source, layout.body));
    problems.extend(commands::accidents(source, layout.body));
    problems
}

/// Drops the problems that only follow from another.
pub fn drop_consequences(problems: &mut Vec<Problem>) {
    let has = |codes: &[Code]| problems.iter().any(|problem| codes.contains(&problem.code));
    let is_header_unread = has(&[
        Code::MisplacedFrontmatter,
        Code::UnclosedFrontmatter,
        Code::FrontmatterTooLarge,
        Code::InvalidYaml,
    ]);
    let has_bad_name = has(&[Code::NameInvalid]);

    problems.retain(|problem| match problem.code {
        Code::NameMissing | Code::DescriptionMissing => !is_header_unread,
        Code::NameMismatch => !has_bad_name,
        _ => true,
    });
}

fn invisible_characters(source: &str) -> Option<Problem> {
    let mut found = source
        .char_indices()
        .filter(|(_, sign)| text::is_invisible(*sign));
    let (offset, first) = found.next()?;
    let code_point = u32::from(first);
    let message = format!("the line holds the invisible character U+{code_point:04X}");
    let problem = Problem::new(
        Code::InvisibleCharacter,
        with_count_of_others(message, found.count()),
    );
    Some(problem.at(text::line_at(source, offset)))
}

fn with_count_of_others(message: String, others: usize) -> String {
    match others {
        0 => message,
        _ => format!("{message} (and {others} more below)"),
    }
}
