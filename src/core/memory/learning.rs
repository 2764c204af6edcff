//! The items of a Learnings section.

use std::ops::Range;

use jiff::civil::Date;

use super::document::Document;
use crate::core::{skill::markdown, sys::text::regex};

/// One bullet or paragraph of a Learnings section.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Learning {
    /// Without its bullet and date.
    pub text: String,
    pub(crate) date: Option<Date>,
    /// It has a date that may be either day first or month first.
    pub(super) ambiguous_date: bool,
    /// In the file, from 0.
    pub(crate) lines: Range<usize>,
}

impl Learning {
    /// As `YYYY-MM-DD`.
    pub fn date(&self) -> Option<String> {
        self.date.map(|date| date.to_string())
    }
}

/// What follows a bullet, where the line is one.
pub fn after_bullet(line: &str) -> Option<&str> {
    regex!(r"^\s*(?:[-*+•◦▪‣·–—]|[0-9]{1,3}[.)])(?:\s+|$)|^\s*[•◦▪‣]")
        .find(line)
        .map(|bullet| &line[bullet.end()..])
}

pub fn all(document: &Document) -> Vec<Learning> {
    let indent = |line: &str| line.len() - line.trim_start().len();
    let mut learnings: Vec<Learning> = Vec::new();
    for section in &document.sections {
        let last_closer = section
            .clone()
            .rfind(|index| document.lines[*index].text.contains("-->"));
        // The indent of the item that later lines may continue.
        let (mut open, mut in_comment) = (None, false);
        for (index, line) in section.clone().zip(&document.lines[section.clone()]) {
            let (text, trimmed) = (line.text.as_str(), line.text.trim());
            in_comment |= text.starts_with("<!--") && !line.fenced && last_closer >= Some(index);
            let is_structure = !line.fenced
                && (in_comment
                    || markdown::heading_level(text).is_some()
                    || regex!(r"^(?:-{3,}|\*{3,}|_{3,})\s*$").is_match(text));
            in_comment &= !text.contains("-->");
            if is_structure {
                open = None;
            } else if !trimmed.is_empty() {
                let bullet = after_bullet(text).filter(|_| !line.fenced);
                match learnings.last_mut().zip(open) {
                    Some((last, depth))
                        if line.fenced
                            || indent(text) > depth + 1
                            || bullet.is_none() && last.lines.end == index =>
                    {
                        if !last.text.is_empty() {
                            last.text.push('\n');
                        }
                        last.text += trimmed;
                        last.lines.end = index + 1;
                    }
                    _ => {
                        learnings.push(dated(bullet.unwrap_or(trimmed).trim(), index));
                        open = Some(indent(text));
                    }
                }
            }
        }
    }
    learnings.retain(|learning| !learning.text.is_empty());
    learnings
}

fn dated(text: &str, line: usize) -> Learning {
    let plain = Learning {
        text: text.to_owned(),
        date: None,
        ambiguous_date: false,
        lines: line..line + 1,
    };
    // Digits and letters are ASCII: Unicode's classes would take longer to compile than the rest of a hook's run.
    let prefix = regex!(
        r"(?x)^[*_\[(`]{0,3}
          (?-u:
            (\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4}
              | \d{1,2}(?:st|nd|rd|th)?[\ -][A-Za-z]{3,9}\.?,?[\ -]\d{4}
              | [A-Za-z]{3,9}\.?\ \d{1,2}(?:st|nd|rd|th)?,?\ \d{4})
            (?:[T\ ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[+-]\d\d:?\d\d)?)?
          )
          (?: :?[*_\])`]{1,3}\s*[:–—-]? | \s*[:–—-] ) (?:\s+|$)"
    );
    let Some(found) = prefix.captures(text) else {
        return plain;
    };
    let readings = readings(&found[1]);
    let text = text[found[0].len()..].to_owned();
    match readings[..] {
        [] => plain,
        [one, other] if one != other => Learning {
            text,
            ambiguous_date: true,
            ..plain
        },
        [date, ..] => Learning {
            text,
            date: Some(date),
            ..plain
        },
    }
}

fn readings(written: &str) -> Vec<Date> {
    let bare = regex!(r"([0-9])(?:st|nd|rd|th)").replace(written, "$1");
    let words: Vec<_> = bare
        .split(['-', '/', '.', ',', ' '])
        .filter(|word| !word.is_empty())
        .collect();
    let formats: &[&str] = match words[..] {
        [first, ..] if first.len() == 4 && first.starts_with(|c: char| c.is_ascii_digit()) => {
            &["%Y %m %d"]
        }
        [_, _, year] if year.len() != 4 => &[],
        _ if written.contains(char::is_alphabetic) => {
            &["%d %B %Y", "%d %b %Y", "%B %d %Y", "%b %d %Y"]
        }
        // Wherever dates are written with dots, the day comes first.
        _ if written.contains('.') => &["%d %m %Y"],
        _ => &["%d %m %Y", "%m %d %Y"],
    };
    formats
        .iter()
        .filter_map(|format| Date::strptime(format, words.join(" ")).ok())
        .collect()
}
