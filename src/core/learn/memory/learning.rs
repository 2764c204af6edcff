//! The items of a Learnings section.

use std::ops::Range;

use jiff::civil::Date;

use super::document::{Document, Line};
use crate::core::{skill::markdown, sys::text::regex};

/// A list item's sign or number, with the space after it. A typographic bullet needs no space.
const BULLET: &str = r"^\s*(?:[-*+•◦▪‣·–—]|[0-9]{1,3}[.)])(?:\s+|$)|^\s*[•◦▪‣]";

/// A horizontal rule.
const RULE: &str = r"^(?:-{3,}|\*{3,}|_{3,})\s*$";

/// A date at the start of a learning, with all that sets it apart from the text.
///
/// Digits and letters are ASCII: Unicode's classes would take longer to compile than the rest of a
/// hook's run.
const DATE_PREFIX: &str = r"(?x)
    ^[*_\[(`]{0,3}  # Emphasis or a bracket opens.
    (?-u:
      (?<date>\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4}                         # 2026-03-01
        | \d{1,2}(?:st|nd|rd|th)?[\ -][A-Za-z]{3,9}\.?,?[\ -]\d{4}    # 1st March 2026
        | [A-Za-z]{3,9}\.?\ \d{1,2}(?:st|nd|rd|th)?,?\ \d{4})         # March 1, 2026
      (?:[T\ ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[+-]\d\d:?\d\d)?)?    # A time may follow.
    )
    # The emphasis or bracket closes, or a colon or a dash follows.
    (?: :?[*_\])`]{1,3}\s*[:–—-]? | \s*[:–—-] ) (?:\s+|$)";

/// The last digit of a day, with its ending as in "1st".
const ORDINAL: &str = r"(?<digit>[0-9])(?:st|nd|rd|th)";

const YEAR_DIGITS: usize = 4;

/// One bullet or paragraph of a Learnings section.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Learning {
    /// What the learning says, without its bullet and date.
    pub text: String,
    /// The date that it starts with, if that can be read in one way only.
    pub date: Option<Date>,
    /// Whether it has a date that may be either day first or month first.
    pub(super) ambiguous_date: bool,
    /// Its lines in the file, from 0.
    pub lines: Range<usize>,
}

impl Learning {
    /// The date that the learning starts with, as `YYYY-MM-DD`.
    pub fn date(&self) -> Option<String> {
        self.date.map(|date| date.to_string())
    }

    /// Starts a learning from its first line, which comes without a bullet.
    fn starting_with(text: &str, index: usize) -> Self {
        let mut learning = Self {
            text: text.to_owned(),
            date: None,
            ambiguous_date: false,
            lines: index..index + 1,
        };
        let Some(prefix) = regex!(DATE_PREFIX).captures(text) else {
            return learning;
        };

        let dates = possible_dates(&prefix["date"]);
        match dates[..] {
            [] => return learning,
            [one, other] if one != other => learning.ambiguous_date = true,
            [date, ..] => learning.date = Some(date),
        }
        let prefix_length = prefix[0].len();
        learning.text = text[prefix_length..].to_owned();
        learning
    }

    /// Whether a line is more of this learning, whose first line has that indent.
    fn is_continued_by(&self, line: &Line, index: usize, own_indent: usize) -> bool {
        let is_nested = indent_of(line) > own_indent + 1;
        let follows_directly = self.lines.end == index;
        line.fenced || is_nested || (follows_directly && after_bullet(&line.text).is_none())
    }

    fn push_line(&mut self, line: &Line, index: usize) {
        if !self.text.is_empty() {
            self.text.push('\n');
        }
        self.text.push_str(line.text.trim());
        self.lines.end = index + 1;
    }
}

/// What follows a bullet, where the line is one.
pub fn after_bullet(line: &str) -> Option<&str> {
    let bullet = regex!(BULLET).find(line)?;
    Some(&line[bullet.end()..])
}

/// The line, from 0, of the first bullet in a file that has no Learnings section.
pub(super) fn first_bullet_without_section(document: &Document) -> Option<usize> {
    if !document.sections.is_empty() {
        return None;
    }
    document
        .lines
        .iter()
        .position(|line| after_bullet(&line.text).is_some())
}

/// The learnings of every Learnings section, in order.
pub fn all(document: &Document) -> Vec<Learning> {
    let mut learnings = Vec::new();
    for section in &document.sections {
        learnings.extend(in_section(&document.lines, section.clone()));
    }
    learnings.retain(|learning| !learning.text.is_empty());
    learnings
}

fn in_section(lines: &[Line], section: Range<usize>) -> Vec<Learning> {
    let mut learnings: Vec<Learning> = Vec::new();
    let mut comments = Comments::new(lines, section.clone());
    // The indent of the last learning, while later lines may continue it.
    let mut open_indent = None;

    for (index, line) in section.clone().zip(&lines[section]) {
        let is_comment = comments.take_line(line, index);
        if !line.fenced && (is_comment || is_heading_or_rule(&line.text)) {
            open_indent = None;
            continue;
        }
        if line.is_blank() {
            continue;
        }

        if let Some(indent) = open_indent
            && let Some(last) = learnings.last_mut()
            && last.is_continued_by(line, index, indent)
        {
            last.push_line(line, index);
        } else {
            learnings.push(Learning::starting_with(without_bullet(line), index));
            open_indent = Some(indent_of(line));
        }
    }
    learnings
}

/// Follows the HTML comments of a section, line by line. One that is never closed is plain text.
struct Comments {
    /// The last line of the section that holds `-->`.
    last_closer: Option<usize>,
    is_open: bool,
}

impl Comments {
    fn new(lines: &[Line], mut section: Range<usize>) -> Self {
        Self {
            last_closer: section.rfind(|index| lines[*index].text.contains("-->")),
            is_open: false,
        }
    }

    /// Takes the section's next line, and tells whether it is part of a comment.
    fn take_line(&mut self, line: &Line, index: usize) -> bool {
        let closer_remains = self.last_closer.is_some_and(|closer| closer >= index);
        let opens = line.text.starts_with("<!--") && !line.fenced && closer_remains;
        let is_comment = self.is_open || opens;
        self.is_open = is_comment && !line.text.contains("-->");
        is_comment
    }
}

fn is_heading_or_rule(line: &str) -> bool {
    markdown::heading_level(line).is_some() || regex!(RULE).is_match(line)
}

fn indent_of(line: &Line) -> usize {
    line.text.len() - line.text.trim_start().len()
}

/// A line's trimmed text without its bullet. In a code fence nothing is a bullet.
fn without_bullet<'a>(line: &'a Line) -> &'a str {
    match after_bullet(&line.text) {
        Some(rest) if !line.fenced => rest.trim(),
        _ => line.text.trim(),
    }
}

/// The dates that a written one may mean.
fn possible_dates(written: &str) -> Vec<Date> {
    let without_ordinal = regex!(ORDINAL).replace(written, "$digit");
    let words: Vec<_> = without_ordinal
        .split(['-', '/', '.', ',', ' '])
        .filter(|word| !word.is_empty())
        .collect();

    let spaced = words.join(" ");
    date_formats(written, &words)
        .iter()
        .filter_map(|format| Date::strptime(format, &spaced).ok())
        .collect()
}

/// The formats that a date may have, once its words are joined with spaces.
fn date_formats(written: &str, words: &[&str]) -> &'static [&'static str] {
    match words {
        [first, ..] if is_year(first) => &["%Y %m %d"],
        [_, _, year] if year.len() != YEAR_DIGITS => &[],
        _ if written.contains(char::is_alphabetic) => {
            &["%d %B %Y", "%d %b %Y", "%B %d %Y", "%b %d %Y"]
        }
        // Wherever dates are written with dots, the day comes first.
        _ if written.contains('.') => &["%d %m %Y"],
        _ => &["%d %m %Y", "%m %d %Y"],
    }
}

fn is_year(word: &str) -> bool {
    word.len() == YEAR_DIGITS && word.starts_with(|c: char| c.is_ascii_digit())
}
