//! Finding the members of an object or a list in a JSON text, and splicing edits into that text.

use std::{ops::Range, path::Path};

use foldhash::HashMap;
use jsonc_parser::{
    CollectOptions, CommentCollectionStrategy,
    ast::Value,
    common::Ranged,
    tokens::{Token, TokenAndRange},
};

use super::request::{Container, MemberEdit, Shape};
use crate::core::sys::{
    config_file::{
        Dialect, {self},
    },
    error::Result,
};

/// A member as it stands in the text.
pub(super) struct Member {
    /// The name of a property, or the text of a string in a list. Any other element of a list has none.
    pub name: Option<String>,
    /// Where the whole member lies, without its comma.
    span: Range<usize>,
    /// Where its value lies.
    value: Range<usize>,
    /// The offset of the comma after it, if it has one.
    comma: Option<usize>,
}

impl Member {
    fn new(name: Option<&str>, start: usize, value: &Value, tokens: &[TokenAndRange]) -> Self {
        Self {
            name: name.map(str::to_owned),
            span: start..value.end(),
            value: value.start()..value.end(),
            comma: comma_after(tokens, value.end()),
        }
    }
}

/// The offset of the first token from `offset` on, if that token is a comma.
fn comma_after(tokens: &[TokenAndRange], offset: usize) -> Option<usize> {
    let index = tokens.partition_point(|token| token.range.start < offset);
    let next = tokens.get(index)?;
    match next.token {
        Token::Comma => Some(next.range.start),
        _ => None,
    }
}

/// The members of a container, in order. One that is missing or of another type has none.
pub(super) fn find_members(
    path: &Path,
    source: &str,
    dialect: Dialect,
    container: &Container,
) -> Result<Vec<Member>> {
    let collect = CollectOptions {
        comments: CommentCollectionStrategy::Off,
        tokens: true,
    };
    let parsed = jsonc_parser::parse_to_ast(source, &collect, &dialect.options())
        .map_err(|cause| config_file::malformed_json(path, cause))?;
    let tokens = parsed.tokens.unwrap_or_default();

    let mut value = parsed.value.as_ref();
    for key in container.keys {
        value = value
            .and_then(Value::as_object)
            .and_then(|object| object.get(key))
            .map(|property| &property.value);
    }

    let mut members = Vec::new();
    match (value, container.shape) {
        (Some(Value::Object(object)), Shape::Object | Shape::ObjectOrWord) => {
            for property in &object.properties {
                let name = Some(property.name.as_str());
                let member = Member::new(name, property.start(), &property.value, &tokens);
                members.push(member);
            }
        }
        (Some(Value::Array(list)), Shape::List) => {
            for element in &list.elements {
                let name = element.as_string_lit().map(|text| &*text.value);
                members.push(Member::new(name, element.start(), element, &tokens));
            }
        }
        _ => {}
    }
    Ok(members)
}

/// A part of the text, and what takes its place.
struct Splice {
    span: Range<usize>,
    replacement: String,
}

impl Splice {
    fn cut(span: Range<usize>) -> Self {
        Self {
            span,
            replacement: String::new(),
        }
    }

    fn cut_comma(offset: usize) -> Self {
        Self::cut(offset..offset + 1)
    }
}

/// Changes or takes out the members that are already there.
pub(super) fn edit_existing(
    source: &str,
    members: &[Member],
    edits: &HashMap<&str, &MemberEdit>,
) -> String {
    let mut splices = Vec::new();
    let mut last_kept = None;
    for member in members {
        match member.name.as_deref().and_then(|name| edits.get(name)) {
            Some(MemberEdit::Remove(_) | MemberEdit::PutLast { .. }) => {
                splices.extend(cut_member(source, member));
                continue;
            }
            Some(MemberEdit::Set { word, .. }) => splices.push(Splice {
                span: member.value.clone(),
                replacement: quoted(word),
            }),
            Some(MemberEdit::Add(_)) | None => {}
        }
        last_kept = Some(member);
    }

    // The member that has become the last must not leave a trailing comma where there was none.
    let has_trailing_comma = members.last().is_some_and(|member| member.comma.is_some());
    if !has_trailing_comma && let Some(comma) = last_kept.and_then(|member| member.comma) {
        splices.push(Splice::cut_comma(comma));
    }
    apply_splices(source, splices)
}

/// The text with the splices made. They may come in any order, and cuts may overlap.
fn apply_splices(source: &str, mut splices: Vec<Splice>) -> String {
    splices.sort_by_key(|splice| splice.span.start);

    let mut edited = String::new();
    let mut copied = 0;
    for Splice { span, replacement } in splices {
        edited += &source[copied..span.start.max(copied)];
        edited += &replacement;
        copied = copied.max(span.end);
    }
    edited + &source[copied..]
}

/// The cuts that take out a member and its comma, with the whole line where nothing else is on it. Comments stay.
fn cut_member(source: &str, member: &Member) -> Vec<Splice> {
    const SPACES: [char; 2] = [' ', '\t'];

    let Range { start, mut end } = member.span;
    if let Some(comma) = member.comma {
        let has_comment_before_comma = !source[end..comma].trim().is_empty();
        if has_comment_before_comma {
            return vec![Splice::cut(start..end), Splice::cut_comma(comma)];
        }
        end = comma + 1;
    }

    let before = source[..start].trim_end_matches(SPACES);
    let after = source[end..].trim_start_matches(SPACES);
    let starts_line = before.ends_with('\n');
    let later_lines = after
        .strip_prefix("\r\n")
        .or_else(|| after.strip_prefix('\n'));

    let span = if starts_line && let Some(later_lines) = later_lines {
        // The whole line goes.
        before.len()..source.len() - later_lines.len()
    } else if starts_line || member.comma.is_some() {
        // The spaces after it go, so that what follows takes its place.
        start..source.len() - after.len()
    } else {
        // It is the last member, so the spaces before it go.
        before.len()..end
    };
    vec![Splice::cut(span)]
}

/// Adds members that are spaced like the last one.
pub(super) fn append_after_last(
    source: &str,
    members: &[Member],
    additions: &[&MemberEdit],
) -> String {
    let Some(last) = members.last() else {
        return source.to_owned();
    };
    let spacing = spacing_after(&source[..last.span.start]);

    let mut edited = source[..last.span.end].to_owned();
    for addition in additions {
        edited += &format!(",{spacing}{}", quoted(addition.name()));
        if let Some(word) = addition.word() {
            edited += &format!(": {}", quoted(word));
        }
    }
    edited + &source[last.span.end..]
}

/// The line break and indent that a text ends in, or else one space.
fn spacing_after(text: &str) -> &str {
    let gap = &text[text.trim_end().len()..];
    match gap.rfind("\r\n").or_else(|| gap.rfind('\n')) {
        Some(line_break) => &gap[line_break..],
        None => " ",
    }
}

fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}
