//! Finding the frontmatter, and reading it even where it is not valid YAML.

mod recovery;

use std::ops::Range;

pub use self::recovery::{Recovery, YamlMistake, odd_space, unfold};
use super::yaml::{Yaml, YamlError};
use crate::core::sys::text;

/// The most bytes of frontmatter that are parsed.
pub const SIZE_LIMIT: usize = 16 << 10;

/// The fields that are still read from frontmatter that is too large.
const ESSENTIAL_KEYS: [&str; 2] = ["name", "description"];

/// How the two `---` lines enclose a file's frontmatter.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Delimiters {
    /// The first line opens the frontmatter, and a later one closes it.
    Closed,
    /// It is closed, but blank lines come before it.
    Late,
    /// It is opened and never closed.
    Unclosed,
    /// The file has no frontmatter.
    Missing,
}

/// Where the parts of a file lie, as offsets into its text.
#[derive(Debug, Clone)]
pub struct Offsets {
    pub delimiters: Delimiters,
    /// The frontmatter, without its `---` lines.
    pub yaml: Range<usize>,
    /// The start of the body.
    pub body: usize,
}

pub fn layout(source: &str) -> Offsets {
    let mut lines = text::lines(source).skip_while(|(_, line)| line.trim().is_empty());
    let (opener_start, opener) = lines.next().unwrap_or_default();
    if !is_delimiter(opener) {
        return Offsets {
            delimiters: Delimiters::Missing,
            yaml: 0..0,
            body: 0,
        };
    }
    let yaml_start = opener_start + opener.len();

    let Some((closer_start, closer)) = lines.find(|(_, line)| is_delimiter(line)) else {
        return unclosed_layout(source, yaml_start);
    };
    let delimiters = if opener_start == 0 {
        Delimiters::Closed
    } else {
        Delimiters::Late
    };
    Offsets {
        delimiters,
        yaml: yaml_start..closer_start,
        body: closer_start + closer.len(),
    }
}

fn is_delimiter(line: &str) -> bool {
    line.trim_end() == "---"
}

/// Takes frontmatter that is never closed to last as long as its lines look like fields.
fn unclosed_layout(source: &str, yaml_start: usize) -> Offsets {
    let mut end = yaml_start;
    for (_, line) in text::lines(&source[yaml_start..]) {
        if key_of(line).is_none() && !line.starts_with(' ') {
            break;
        }
        end += line.len();
    }
    Offsets {
        delimiters: Delimiters::Unclosed,
        yaml: yaml_start..end,
        body: end,
    }
}

pub fn body(source: &str) -> &str {
    &source[layout(source).body..]
}

/// One top-level key with the lines that continue it. Its offsets are into the whole file.
#[derive(Debug, Clone)]
pub struct Field<'a> {
    pub key: &'a str,
    /// The value, from the colon's right to the last character that is not blank.
    pub value: Range<usize>,
    /// The key and the value together.
    pub span: Range<usize>,
    /// The line of the key, from 1.
    pub line: usize,
}

/// The line that sets a top-level key.
pub fn line_of(source: &str, key: &str) -> Option<usize> {
    let fields = fields(source, &layout(source));
    let field = fields.iter().rfind(|field| field.key == key)?;
    Some(field.line)
}

/// The fields as they are written, found without parsing, so that it works on broken YAML too.
pub fn fields<'a>(source: &'a str, layout: &Offsets) -> Vec<Field<'a>> {
    let first_line = text::line_at(source, layout.yaml.start);
    let mut fields: Vec<Field> = Vec::new();
    for (index, (offset, line)) in text::lines(&source[layout.yaml.clone()]).enumerate() {
        let start = layout.yaml.start + offset;
        let end = start + line.trim_end().len();
        let is_blank_or_comment = end == start || line.starts_with('#');

        if let Some(key) = key_of(line) {
            fields.push(Field {
                key: key.trim_end(),
                value: start + key.len() + ":".len()..end,
                span: start..end,
                line: first_line + index,
            });
        } else if !is_blank_or_comment && let Some(continued) = fields.last_mut() {
            continued.value.end = end;
            continued.span.end = end;
        }
    }
    fields
}

/// All that stands before the colon, if the line starts as `key: value` does.
fn key_of(line: &str) -> Option<&str> {
    let (key, value) = line.split_once(':')?;
    let starts_as_key = key.starts_with(|c: char| c.is_alphanumeric() || c == '_');
    let is_one_word = key
        .trim_end()
        .chars()
        .all(|c| c.is_alphanumeric() || "_-.".contains(c));
    let is_value_apart = value.is_empty() || value.starts_with(char::is_whitespace);
    if starts_as_key && is_one_word && is_value_apart {
        Some(key)
    } else {
        None
    }
}

/// The frontmatter, as far as it could be read.
pub struct Parsed {
    /// The fields and their values. It is null for empty frontmatter.
    pub map: Yaml,
    /// Why the frontmatter as a whole does not parse.
    pub error: Option<YamlError>,
    /// The values that were read as plain text because they do not parse.
    pub recovered: Vec<Recovery>,
}

/// Parses the frontmatter. Where it does not parse as a whole, each field is read on its own.
pub fn parse(source: &str, layout: &Offsets) -> Parsed {
    match parse_whole(&source[layout.yaml.clone()]) {
        Ok(map) => Parsed {
            map,
            error: None,
            recovered: Vec::new(),
        },
        Err(error) => parse_each_field(source, layout, error),
    }
}

fn parse_whole(yaml: &str) -> Result<Yaml, YamlError> {
    if yaml.len() > SIZE_LIMIT {
        return Err(YamlError::OverBudget);
    }

    let map = Yaml::parse(yaml)?;
    let entries = map.entries();
    if entries.iter().any(|(key, _)| has_swallowed_its_value(key)) {
        return Err(YamlError::Invalid {
            message: "a key runs into its value".into(),
            line: None,
        });
    }
    match map {
        Yaml::Map(_) | Yaml::Null => Ok(map),
        _ => Err(YamlError::Invalid {
            message: "it is not a map of keys to values".into(),
            line: None,
        }),
    }
}

/// Whether YAML has read a whole field as a key. That happens where a non-ASCII space follows the first colon, and a
/// plain one follows a later colon.
fn has_swallowed_its_value(key: &str) -> bool {
    !key.is_ascii() && key_of(key).is_some()
}

fn parse_each_field(source: &str, layout: &Offsets, error: YamlError) -> Parsed {
    let mut fields = fields(source, layout);
    if error == YamlError::OverBudget {
        fields
            .retain(|field| ESSENTIAL_KEYS.contains(&field.key) && field.span.len() <= SIZE_LIMIT);
        fields.truncate(ESSENTIAL_KEYS.len());
    }

    let mut entries = Vec::new();
    let mut recovered = Vec::new();
    for field in fields {
        let written = &source[field.span.clone()];
        let value = if odd_space(source, &field).is_some() {
            recovery::recover_after_odd_space(source, &field, &mut recovered)
        } else if let Ok(alone) = Yaml::parse(&format!("{written}\n")) {
            alone.get(field.key).clone()
        } else {
            recovery::recover(source, &field, &mut recovered)
        };
        entries.push((field.key.to_owned(), value));
    }
    Parsed {
        map: Yaml::Map(entries),
        error: Some(error),
        recovered,
    }
}
