//! The repairs that cannot change what a skill means, made by splicing so that no other byte
//! changes.

use std::{cmp::Reverse, ops::Range};

use super::{
    frontmatter,
    frontmatter::{Delimiters, Offsets},
    header,
    header::{FileTrait, Header, Kind},
    yaml,
    yaml::Yaml,
};
use crate::core::sys::{
    text,
    text::{Encoding, regex},
};

/// An indented `key: value` line. `word` is the value up to its first space or `#`.
const NESTED_ENTRY: &str = r"(?mR)^(?<indent> +)[\w.-]+:[ \t]*(?<word>[^\s#]*)(?<rest>.*)$";

/// A span of the file, and the text that takes its place.
struct Splice {
    span: Range<usize>,
    replacement: String,
}

impl Splice {
    fn insert(offset: usize, text: String) -> Self {
        Self {
            span: offset..offset,
            replacement: text,
        }
    }
}

/// The repaired bytes, which equal the old ones where nothing can safely be done.
pub fn repair(bytes: &[u8], kind: Kind, folder: &str) -> Vec<u8> {
    let decoded = text::decode(bytes);
    if decoded.lossy {
        return bytes.to_vec();
    }
    let source = &*decoded.text;
    let layout = frontmatter::layout(source);
    let header = Header::read(&decoded, kind);

    let mut splices = quote_invalid_values(source, &layout);
    splices.extend(quote_metadata(source, &layout));
    splices.extend(replace_odd_spaces(source, &layout));
    if layout.delimiters == Delimiters::Late {
        splices.push(remove_leading_blanks(source));
    }
    if kind == Kind::Skill && header::is_valid_name(folder) {
        splices.extend(add_missing_fields(source, &layout, &header, folder));
    }

    let repaired = apply(source, splices);
    if decoded.encoding == Encoding::Utf8WithBom {
        [text::BOM, repaired.as_bytes()].concat()
    } else {
        repaired.into_bytes()
    }
}

fn apply(source: &str, mut splices: Vec<Splice>) -> String {
    // The splices are applied from the end, so that the earlier offsets stay valid.
    splices.sort_by_key(|splice| Reverse((splice.span.start, splice.span.end)));

    let mut spliced = source.to_owned();
    for splice in splices {
        spliced.replace_range(splice.span, &splice.replacement);
    }
    spliced
}

/// Quotes each value that is not valid YAML, where its meaning is beyond doubt.
fn quote_invalid_values(source: &str, layout: &Offsets) -> Vec<Splice> {
    let mut splices = Vec::new();
    for recovery in frontmatter::parse(source, layout).recovered {
        if let Some(span) = recovery.quotable {
            let value = frontmatter::unfold(&source[span.clone()]);
            splices.push(Splice {
                span,
                replacement: yaml::quote(&value),
            });
        }
    }
    splices
}

/// Replaces a non-ASCII space after a colon with a plain one, and quotes the value if it then needs quotes.
fn replace_odd_spaces(source: &str, layout: &Offsets) -> Vec<Splice> {
    let mut splices = Vec::new();
    for field in frontmatter::fields(source, layout) {
        let Some(space) = frontmatter::odd_space(source, &field) else {
            continue;
        };
        let written = &source[space.end..field.value.end];
        let splice = match Yaml::parse(&format!("key: {written}\n")) {
            Ok(_) => Splice {
                span: space,
                replacement: " ".to_owned(),
            },
            Err(_) => Splice {
                span: field.value,
                replacement: format!(" {}", yaml::quote(&frontmatter::unfold(written))),
            },
        };
        splices.push(splice);
    }
    splices
}

/// Quotes the numbers and booleans of `metadata` as they are written, so that `1.10` stays `1.10`.
fn quote_metadata(source: &str, layout: &Offsets) -> Vec<Splice> {
    let fields = frontmatter::fields(source, layout);
    let Some(metadata) = fields.iter().find(|field| field.key == "metadata") else {
        return Vec::new();
    };
    let offset = metadata.value.start;

    let mut splices = Vec::new();
    let mut first_indent = None;
    for entry in regex!(NESTED_ENTRY).captures_iter(&source[metadata.value.clone()]) {
        let indent = entry["indent"].len();
        let is_top_level = indent == *first_indent.get_or_insert(indent);
        let rest = entry["rest"].trim_start();
        let is_one_word = rest.is_empty() || rest.starts_with('#');
        if is_top_level
            && is_one_word
            && let Some(word) = entry.name("word")
            && is_number_or_bool(word.as_str())
        {
            splices.push(Splice {
                span: offset + word.start()..offset + word.end(),
                replacement: yaml::quote(word.as_str()),
            });
        }
    }
    splices
}

fn is_number_or_bool(written: &str) -> bool {
    matches!(Yaml::parse(written), Ok(Yaml::Number(_) | Yaml::Bool(_)))
}

fn remove_leading_blanks(source: &str) -> Splice {
    let blanks = source.len() - source.trim_start().len();
    Splice {
        span: 0..blanks,
        replacement: String::new(),
    }
}

/// Adds the folder's name as `name`, and a whole frontmatter where the file has none.
fn add_missing_fields(
    source: &str,
    layout: &Offsets,
    header: &Header,
    folder: &str,
) -> Option<Splice> {
    let end = text::line_end(source.as_bytes());
    let name = yaml::value(folder);
    match layout.delimiters {
        Delimiters::Missing if !header.description.is_empty() => {
            let description = yaml::value(&header.description);
            let whole = format!("---{end}name: {name}{end}description: {description}{end}---{end}");
            Some(Splice::insert(0, whole))
        }
        Delimiters::Closed | Delimiters::Late if can_add_name(source, layout, header) => {
            let field = format!("name: {name}{end}");
            Some(Splice::insert(layout.yaml.start, field))
        }
        _ => None,
    }
}

/// Whether the frontmatter is readable and has fields, none of them a name in any letter case.
fn can_add_name(source: &str, layout: &Offsets, header: &Header) -> bool {
    if header.name.is_some() || header.traits.contains(FileTrait::BrokenYaml) {
        return false;
    }
    let fields = frontmatter::fields(source, layout);
    let has_name_key = fields
        .iter()
        .any(|field| field.key.to_lowercase() == "name");
    !fields.is_empty() && !has_name_key
}

/// The file with another description, and every other byte as it was. `None` if it has no such
/// field.
pub fn with_description(source: &str, description: &str) -> Option<String> {
    let fields = frontmatter::fields(source, &frontmatter::layout(source));
    let field = fields.iter().rfind(|field| field.key == "description")?;

    let before = &source[..field.value.start];
    let value = yaml::value(description);
    let after = &source[field.value.end..];
    Some(format!("{before} {value}{after}"))
}

/// Gives a file's `name` this value, and keeps every other byte. The file comes back unchanged if the name is
/// invalid, or if an edit of one line cannot set it.
pub fn rename(bytes: &[u8], name: &str) -> Vec<u8> {
    let source = text::decode(bytes).text;
    let line = regex!(r#"(?mR)^name:[ \t]*["']?(?<value>[^"'#\r\n]*[^"'#\s])"#);
    let Some(value) = line.captures(&source).and_then(|found| found.name("value")) else {
        return bytes.to_vec();
    };
    let renamed = [&source[..value.start()], name, &source[value.end()..]].concat();

    let is_lossless = text::encode_like(bytes, &source) == bytes;
    if is_lossless
        && header::is_valid_name(name)
        && Header::of_text(&renamed).name.as_deref() == Some(name)
    {
        text::encode_like(bytes, &renamed)
    } else {
        bytes.to_vec()
    }
}
