//! The repairs that cannot change what a skill means, made by splicing so that no other byte changes.

use std::ops::Range;

use super::{
    frontmatter::{self, Fencing, Layout},
    header::{self, FileTrait, Header, Kind},
    yaml::{self, Yaml},
};
use crate::core::sys::text::{self, Encoding, regex};

type Splice = (Range<usize>, String);

/// The repaired bytes, which equal the old ones where nothing can safely be done.
pub fn repair(bytes: &[u8], kind: Kind, folder: &str) -> Vec<u8> {
    let decoded = text::decode(bytes);
    if decoded.lossy {
        return bytes.to_vec();
    }
    let source = &*decoded.text;
    let (layout, header) = (frontmatter::layout(source), Header::read(&decoded, kind));
    let mut splices = quotes(source, &layout);
    splices.extend(metadata(source, &layout));
    if layout.fencing == Fencing::Late {
        splices.push((0..source.len() - source.trim_start().len(), String::new()));
    }
    if kind == Kind::Skill && header::is_valid_name(folder) {
        splices.extend(missing_fields(source, &layout, &header, folder));
    }
    splices.sort_by_key(|(range, _)| std::cmp::Reverse((range.start, range.end)));
    let mut repaired = source.to_owned();
    splices
        .into_iter()
        .for_each(|(range, replacement)| repaired.replace_range(range, &replacement));
    let bom = if decoded.encoding == Encoding::Utf8WithBom {
        text::BOM
    } else {
        b""
    };
    [bom, repaired.as_bytes()].concat()
}

fn quotes(source: &str, layout: &Layout) -> Vec<Splice> {
    let quotable = frontmatter::parse(source, layout)
        .recovered
        .into_iter()
        .filter_map(|recovery| recovery.quotable);
    quotable
        .map(|range| {
            (
                range.clone(),
                yaml::quote(&frontmatter::unfold(&source[range])),
            )
        })
        .collect()
}

/// Quotes numbers and booleans as they are written, so that `1.10` stays `1.10`.
fn metadata(source: &str, layout: &Layout) -> Vec<Splice> {
    let fields = frontmatter::fields(source, layout);
    let Some(field) = fields.iter().find(|field| field.key == "metadata") else {
        return Vec::new();
    };
    let entries: Vec<_> = regex!(r"(?mR)^( +)[\w.-]+:[ \t]*([^\s#]*)(.*)$")
        .captures_iter(&source[field.value.clone()])
        .collect();
    let top = entries.first().map(|entry| entry[1].len());
    let lone = entries.iter().filter(|entry| {
        Some(entry[1].len()) == top
            && entry[3]
                .trim_start()
                .chars()
                .next()
                .is_none_or(|c| c == '#')
    });
    lone.filter_map(|entry| entry.get(2))
        .filter(|value| {
            matches!(
                Yaml::parse(value.as_str()),
                Ok(Yaml::Number(_) | Yaml::Bool(_))
            )
        })
        .map(|value| {
            (
                field.value.start + value.start()..field.value.start + value.end(),
                yaml::quote(value.as_str()),
            )
        })
        .collect()
}

fn missing_fields(source: &str, layout: &Layout, header: &Header, folder: &str) -> Option<Splice> {
    let end = text::line_end(source.as_bytes());
    let name = format!("name: {}{end}", yaml::value(folder));
    match layout.fencing {
        Fencing::Missing if !header.description.is_empty() => Some((
            0..0,
            format!(
                "---{end}{name}description: {}{end}---{end}",
                yaml::value(&header.description)
            ),
        )),
        Fencing::Closed | Fencing::Late if !header.traits.contains(FileTrait::BrokenYaml) => {
            let keys: Vec<_> = frontmatter::fields(source, layout)
                .iter()
                .map(|field| field.key.to_lowercase())
                .collect();
            (header.name.is_none() && !keys.is_empty() && !keys.contains(&"name".into()))
                .then_some((layout.yaml.start..layout.yaml.start, name))
        }
        _ => None,
    }
}

/// The file with another description, and every other byte as it was.
pub fn with_description(source: &str, description: &str) -> Option<String> {
    let field = frontmatter::fields(source, &frontmatter::layout(source))
        .into_iter()
        .rfind(|field| field.key == "description")?;
    Some(format!(
        "{} {}{}",
        &source[..field.value.start],
        yaml::value(description),
        &source[field.value.end..]
    ))
}
