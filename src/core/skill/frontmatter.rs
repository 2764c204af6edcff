//! Finding the frontmatter, and recovering what its author meant where it is not valid YAML.

use std::ops::Range;

use super::yaml::{self, Yaml, YamlError};
use crate::core::sys::text;

pub const SIZE_LIMIT: usize = 16 << 10;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Fencing {
    Closed,
    /// Closed, but blank lines come before it.
    Late,
    Unclosed,
    Missing,
}

/// Where the parts of a file lie, as offsets into its text.
#[derive(Debug, Clone)]
pub struct Layout {
    pub fencing: Fencing,
    pub yaml: Range<usize>,
    pub body: usize,
}

pub fn layout(source: &str) -> Layout {
    let is_fence = |line: &str| line.trim_end() == "---";
    let mut lines = text::lines(source).skip_while(|(_, line)| line.trim().is_empty());
    let Some((opened, opener)) = lines.next().filter(|(_, line)| is_fence(line)) else {
        return Layout {
            fencing: Fencing::Missing,
            yaml: 0..0,
            body: 0,
        };
    };
    let start = opened + opener.len();
    match lines.find(|(_, line)| is_fence(line)) {
        Some((end, closer)) => Layout {
            fencing: if opened == 0 {
                Fencing::Closed
            } else {
                Fencing::Late
            },
            yaml: start..end,
            body: end + closer.len(),
        },
        None => {
            let fields = text::lines(&source[start..])
                .take_while(|(_, line)| key_of(line).is_some() || line.starts_with(' '));
            let end = start + fields.map(|(_, line)| line.len()).sum::<usize>();
            Layout {
                fencing: Fencing::Unclosed,
                yaml: start..end,
                body: end,
            }
        }
    }
}

pub fn body(source: &str) -> &str {
    &source[layout(source).body..]
}

/// One top-level key with the lines that continue it.
#[derive(Debug, Clone)]
pub struct Field<'a> {
    pub key: &'a str,
    /// From the colon's right to the last character that is not blank, as offsets into the whole file.
    pub value: Range<usize>,
    pub span: Range<usize>,
    pub line: usize,
}

fn key_of(line: &str) -> Option<&str> {
    let (key, rest) = line.split_once(':')?;
    let is_key = key.starts_with(|c: char| c.is_alphanumeric() || c == '_')
        && key
            .trim_end()
            .chars()
            .all(|c| c.is_alphanumeric() || "_-.".contains(c));
    (is_key && rest.chars().next().is_none_or(char::is_whitespace)).then_some(key)
}

/// The fields as they are written, found without parsing, so that it works on broken YAML too.
pub fn fields<'a>(source: &'a str, layout: &Layout) -> Vec<Field<'a>> {
    let mut fields: Vec<Field> = Vec::new();
    let first_line = text::line_at(source, layout.yaml.start);
    for (index, (offset, line)) in text::lines(&source[layout.yaml.clone()]).enumerate() {
        let start = layout.yaml.start + offset;
        let end = start + line.trim_end().len();
        match (key_of(line), fields.last_mut()) {
            (Some(key), _) => fields.push(Field {
                key: key.trim_end(),
                value: start + key.len() + 1..end,
                span: start..end,
                line: first_line + index,
            }),
            (None, Some(field)) if end > start && !line.starts_with('#') => {
                (field.value.end, field.span.end) = (end, end)
            }
            _ => {}
        }
    }
    fields
}

/// Why a field is not YAML. Hosts forgive different ones.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum YamlMistake {
    /// One line of plain text that holds `: `.
    Colon,
    /// One line that starts with a character that YAML reserves, as in `[a] [b]`.
    Reserved,
    Other,
}

/// A value that was read as plain text because it does not parse.
#[derive(Debug, Clone)]
pub struct Recovery {
    pub key: String,
    pub fault: YamlMistake,
    pub line: usize,
    /// What to put in quotes to make it valid, where its meaning is beyond doubt.
    pub quotable: Option<Range<usize>>,
}

pub struct Parsed {
    pub map: Yaml,
    pub error: Option<YamlError>,
    pub recovered: Vec<Recovery>,
}

pub fn parse(source: &str, layout: &Layout) -> Parsed {
    let whole = if layout.yaml.len() > SIZE_LIMIT {
        Err(YamlError::OverBudget)
    } else {
        Yaml::parse(&source[layout.yaml.clone()])
    };
    let error = match whole {
        Ok(map @ (Yaml::Map(_) | Yaml::Null)) => {
            return Parsed {
                map,
                error: None,
                recovered: Vec::new(),
            };
        }
        Ok(_) => YamlError::Invalid {
            message: "it is not a map of keys to values".into(),
            line: None,
        },
        Err(error) => error,
    };
    let mut fields = fields(source, layout);
    if error == YamlError::OverBudget {
        fields.retain(|field| {
            matches!(field.key, "name" | "description") && field.span.len() <= SIZE_LIMIT
        });
        fields.truncate(2);
    }
    let (mut entries, mut recovered) = (Vec::new(), Vec::new());
    for field in fields {
        let value = match Yaml::parse(&format!("{}\n", &source[field.span.clone()])) {
            Ok(alone) => alone.get(field.key).clone(),
            Err(_) => recover(source, &field, &mut recovered),
        };
        entries.push((field.key.to_owned(), value));
    }
    Parsed {
        map: Yaml::Map(entries),
        error: Some(error),
        recovered,
    }
}

fn recover(source: &str, field: &Field, recovered: &mut Vec<Recovery>) -> Yaml {
    let written = &source[field.value.clone()];
    let mut note = |key: &str, value: Range<usize>| {
        let (fault, quotable) = classify(&source[value.clone()]);
        let start = value.end - source[value.clone()].trim_start().len();
        recovered.push(Recovery {
            key: key.to_owned(),
            fault,
            line: text::line_at(source, start),
            quotable: quotable.then_some(start..value.end),
        });
    };
    if !written
        .trim_start_matches([' ', '\t'])
        .starts_with(['\r', '\n'])
    {
        note(field.key, field.value.clone());
        return Yaml::Text(unfold(written));
    }
    // A nested map, such as metadata: the fault may be in one of its lines.
    let mut mended = String::new();
    let mut faulty = Vec::new();
    for (offset, line) in text::lines(written) {
        let inner = line.trim_start();
        match key_of(inner).filter(|_| Yaml::parse(inner).is_err()) {
            Some(key) => {
                let value = line.len() - inner.len() + key.len() + 1..line.trim_end().len();
                mended += &format!(
                    "{} {}\n",
                    &line[..value.start],
                    yaml::quote(line[value.clone()].trim())
                );
                faulty.push((
                    key,
                    field.value.start + offset + value.start
                        ..field.value.start + offset + value.end,
                ));
            }
            None => mended += line,
        }
    }
    match Yaml::parse(&mended) {
        Ok(value @ Yaml::Map(_)) if !faulty.is_empty() => {
            faulty.into_iter().for_each(|(key, value)| note(key, value));
            value
        }
        _ => {
            recovered.push(Recovery {
                key: field.key.to_owned(),
                fault: YamlMistake::Other,
                line: field.line,
                quotable: None,
            });
            Yaml::Text(unfold(written))
        }
    }
}

fn classify(written: &str) -> (YamlMistake, bool) {
    let value = written.trim_start();
    let one_line = !value.contains(['\r', '\n']);
    // An alias may be sound in the whole document, and an open quote may be a typo or part of the text.
    let doubtful = value.starts_with(['"', '\'', '|', '>', '&'])
        || value.starts_with('*') && !value.contains(' ');
    match value.starts_with(['[', '{', '@', '`']) {
        _ if doubtful => (YamlMistake::Other, false),
        _ if one_line && (value.contains(": ") || value.ends_with(':')) => {
            (YamlMistake::Colon, true)
        }
        true if one_line => (YamlMistake::Reserved, true),
        true => (YamlMistake::Other, false),
        // An indented `key: value` below may be a field that slipped, and not more of the text.
        false => (
            YamlMistake::Other,
            text::lines(value).skip(1).all(|(_, line)| {
                line.starts_with(' ')
                    && key_of(line.trim_start())
                        .is_none_or(|key| key.starts_with(char::is_uppercase))
            }),
        ),
    }
}

/// Joins a wrapped value as YAML would.
pub fn unfold(written: &str) -> String {
    text::lines(written)
        .map(|(_, line)| line.trim())
        .filter(|line| !line.is_empty())
        .collect::<Vec<_>>()
        .join(" ")
}
