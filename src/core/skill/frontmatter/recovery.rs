//! Recovering what the author of a field meant where it is not valid YAML.

use std::ops::Range;

use super::{Field, key_of};
use crate::core::{
    skill::{yaml, yaml::Yaml},
    sys::text,
};

/// The characters that YAML reserves at the start of a value, and that plain text may well start
/// with.
const RESERVED_STARTS: [char; 4] = ['[', '{', '@', '`'];

/// Why a field is not YAML. Agents forgive different ones.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum YamlMistake {
    /// One line of plain text that holds `: `.
    Colon,
    /// One line that starts with a character that YAML reserves, as in `[a] [b]`.
    Reserved,
    /// A space after the colon that is not a plain one, as pasted from a web page.
    OddSpace,
    Other,
}

/// A value that was read as plain text because it does not parse.
#[derive(Debug, Clone)]
pub struct Recovery {
    /// The value's own key, which may be a nested one.
    pub key: String,
    pub mistake: YamlMistake,
    /// The line in the file, from 1.
    pub line: usize,
    /// What to put in quotes to make it valid, where its meaning is beyond doubt.
    pub quotable: Option<Range<usize>>,
}

impl Recovery {
    /// Examines the invalid value that stands in this span of the file.
    fn new(source: &str, key: &str, span: Range<usize>) -> Self {
        let value = source[span.clone()].trim_start();
        let start = span.end - value.len();

        let mistake = mistake_in(value);
        let is_quotable = mistake != YamlMistake::Other || is_plain_text(value);
        Self {
            key: key.to_owned(),
            mistake,
            line: text::line_at(source, start),
            quotable: if is_quotable {
                Some(start..span.end)
            } else {
                None
            },
        }
    }
}

/// The space after a field's colon, if YAML does not take it for one.
pub fn odd_space(source: &str, field: &Field) -> Option<Range<usize>> {
    let first = source[field.value.clone()].chars().next()?;
    let is_odd = first.is_whitespace() && !first.is_ascii();
    if !is_odd {
        return None;
    }
    Some(field.value.start..field.value.start + first.len_utf8())
}

/// Reads a field that has an [`odd_space`] as if it had a plain one, and adds the mistake to `recovered`.
pub(super) fn recover_after_odd_space(
    source: &str,
    field: &Field,
    recovered: &mut Vec<Recovery>,
) -> Yaml {
    recovered.push(Recovery {
        key: field.key.to_owned(),
        mistake: YamlMistake::OddSpace,
        line: field.line,
        quotable: None,
    });
    let written = source[field.value.clone()].trim_start();
    match Yaml::parse(&format!("key: {written}\n")) {
        Ok(alone) => alone.get("key").clone(),
        Err(_) => Yaml::Text(unfold(written)),
    }
}

/// Gives the value of a field that does not parse, and adds what was wrong with it to `recovered`.
pub(super) fn recover(source: &str, field: &Field, recovered: &mut Vec<Recovery>) -> Yaml {
    let written = &source[field.value.clone()];
    let starts_on_next_line = written
        .trim_start_matches([' ', '\t'])
        .starts_with(['\r', '\n']);
    if !starts_on_next_line {
        recovered.push(Recovery::new(source, field.key, field.value.clone()));
        return Yaml::Text(unfold(written));
    }

    if let Some(map) = recover_nested_map(source, field, recovered) {
        return map;
    }
    recovered.push(Recovery {
        key: field.key.to_owned(),
        mistake: YamlMistake::Other,
        line: field.line,
        quotable: None,
    });
    Yaml::Text(unfold(written))
}

/// Reads a nested map, such as `metadata`, by quoting the value of each line that does not parse.
/// It gives `None`, and adds nothing to `recovered`, where that does not help.
fn recover_nested_map(source: &str, field: &Field, recovered: &mut Vec<Recovery>) -> Option<Yaml> {
    let mut quoted = String::new();
    let mut invalid_values = Vec::new();
    for (offset, line) in text::lines(&source[field.value.clone()]) {
        let entry = line.trim_start();
        if let Some(key) = key_of(entry)
            && Yaml::parse(entry).is_err()
        {
            let indent = line.len() - entry.len();
            let (up_to_colon, value) = line.split_at(indent + key.len() + ":".len());
            quoted += &format!("{up_to_colon} {}\n", yaml::quote(value.trim()));

            let start = field.value.start + offset + up_to_colon.len();
            invalid_values.push((key, start..start + value.trim_end().len()));
        } else {
            quoted += line;
        }
    }

    let map = Yaml::parse(&quoted).ok()?;
    if invalid_values.is_empty() || !matches!(map, Yaml::Map(_)) {
        return None;
    }
    for (key, span) in invalid_values {
        recovered.push(Recovery::new(source, key, span));
    }
    Some(map)
}

fn mistake_in(value: &str) -> YamlMistake {
    let is_one_line = !value.contains(['\r', '\n']);
    if is_doubtful(value) || !is_one_line {
        YamlMistake::Other
    } else if value.contains(": ") || value.ends_with(':') {
        YamlMistake::Colon
    } else if value.starts_with(RESERVED_STARTS) {
        YamlMistake::Reserved
    } else {
        YamlMistake::Other
    }
}

/// Whether a value may be meant as YAML syntax. An alias may be sound in the whole document, and an
/// open quote may be a typo or part of the text.
fn is_doubtful(value: &str) -> bool {
    let is_alias = value.starts_with('*') && !value.contains(' ');
    is_alias || value.starts_with(['"', '\'', '|', '>', '&'])
}

/// Whether a value is surely one piece of text, on one line or wrapped over several.
fn is_plain_text(value: &str) -> bool {
    if is_doubtful(value) || value.starts_with(RESERVED_STARTS) {
        return false;
    }
    text::lines(value)
        .skip(1)
        .all(|(_, line)| continues_text(line))
}

/// Whether a line surely continues the text above it. An indented `key: value` in lower case may be a misindented
/// field.
fn continues_text(line: &str) -> bool {
    let key = key_of(line.trim_start());
    line.starts_with(' ') && key.is_none_or(|key| key.starts_with(char::is_uppercase))
}

/// Joins a wrapped value as YAML would.
pub fn unfold(written: &str) -> String {
    let lines: Vec<_> = text::lines(written)
        .map(|(_, line)| line.trim())
        .filter(|line| !line.is_empty())
        .collect();
    lines.join(" ")
}
