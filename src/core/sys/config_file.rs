//! Other programs' settings: read in the dialect that they accept, and edited with the rest of the file kept.

use std::{fmt::Display, path::Path};

use foldhash::HashSet;
use jsonc_parser::{
    ParseOptions,
    cst::{CstArray, CstInputValue, CstNode, CstObject, CstObjectProp, CstRootNode},
};
use serde::de::DeserializeOwned;

use super::{
    error::{Error, Result},
    file, text,
};

/// The syntax that a program accepts in its settings file.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Dialect {
    /// Strict JSON.
    Json,
    JsonWithComments,
    /// JSON that may have comments and trailing commas.
    Jsonc,
    Toml,
}

impl Dialect {
    /// The options that make the JSON parser accept this dialect and no more.
    pub fn options(self) -> ParseOptions {
        ParseOptions {
            allow_comments: self != Self::Json,
            allow_trailing_commas: self == Self::Jsonc,
            allow_loose_object_property_names: false,
            allow_missing_commas: false,
            allow_single_quoted_strings: false,
            allow_hexadecimal_numbers: false,
            allow_unary_plus_numbers: false,
            allow_bare_decimal_point_numbers: false,
            allow_non_finite_numbers: false,
            allow_extended_string_escapes: false,
        }
    }
}

/// Reads a settings file. Gives `None` where the file is missing or blank.
pub fn read<T: DeserializeOwned>(path: &Path, dialect: Dialect) -> Result<Option<T>> {
    match file::read_optional(path)? {
        Some(bytes) => parse(path, &bytes, dialect),
        None => Ok(None),
    }
}

/// Parses the content of a settings file, which `path` names in errors. Gives `None` where it is blank.
pub fn parse<T: DeserializeOwned>(
    path: &Path,
    bytes: &[u8],
    dialect: Dialect,
) -> Result<Option<T>> {
    let source = text::decode(bytes).text;
    if source.trim().is_empty() {
        return Ok(None);
    }

    if dialect == Dialect::Toml {
        toml_edit::de::from_str(&source)
            .map(Some)
            .map_err(|cause| malformed_toml(path, &source, cause))
    } else {
        jsonc_parser::parse_to_serde_value(&source, &dialect.options())
            .map_err(|cause| malformed(path, cause))
    }
}

/// Splits a file into its byte order mark, which may be empty, and its text. An edit puts the mark back.
fn split_bom<'a>(path: &Path, bytes: &'a [u8]) -> Result<(&'a str, &'a str)> {
    let source = str::from_utf8(bytes).map_err(|_| malformed(path, "it is not UTF-8"))?;
    if bytes.starts_with(text::BOM) {
        Ok(source.split_at(text::BOM.len()))
    } else {
        Ok(("", source))
    }
}

/// Edits the top object of a JSON file, and gives the file's new content.
/// The edit gives `None` where a key holds another type than it needs.
pub fn edit_json(
    path: &Path,
    bytes: &[u8],
    dialect: Dialect,
    edit: impl FnOnce(&CstObject) -> Option<()>,
) -> Result<Vec<u8>> {
    edit_tree(path, bytes, dialect, "{}\n", |root| {
        edit(&root.object_value_or_create()?)
    })
}

/// Like `edit_json`, for a file that holds a list.
pub fn edit_json_list(
    path: &Path,
    bytes: &[u8],
    dialect: Dialect,
    edit: impl FnOnce(&CstArray) -> Option<()>,
) -> Result<Vec<u8>> {
    edit_tree(path, bytes, dialect, "[]\n", |root| {
        edit(&root.array_value_or_create()?)
    })
}

fn edit_tree(
    path: &Path,
    bytes: &[u8],
    dialect: Dialect,
    empty: &str,
    edit: impl FnOnce(&CstRootNode) -> Option<()>,
) -> Result<Vec<u8>> {
    let (bom, source) = split_bom(path, bytes)?;
    let original = if source.trim().is_empty() {
        empty
    } else {
        source
    };
    let root =
        CstRootNode::parse(original, &dialect.options()).map_err(|cause| malformed(path, cause))?;

    edit(&root).ok_or_else(|| unexpected_type(path))?;

    let edited = root.to_string();
    if edited == original {
        return Ok(bytes.to_vec());
    }
    Ok(format!("{bom}{edited}").into())
}

/// Edits a TOML file, and gives its new content with the line ends that it had.
/// The edit gives `None` where a key holds another type than it needs.
pub fn edit_toml(
    path: &Path,
    bytes: &[u8],
    edit: impl FnOnce(&mut toml_edit::DocumentMut) -> Option<()>,
) -> Result<Vec<u8>> {
    let (bom, source) = split_bom(path, bytes)?;
    let mut document = source
        .parse::<toml_edit::DocumentMut>()
        .map_err(|cause| malformed_toml(path, source, cause.into()))?;
    let original = document.to_string();

    edit(&mut document).ok_or_else(|| unexpected_type(path))?;

    let edited = document.to_string();
    if edited == original {
        return Ok(bytes.to_vec());
    }
    let edited = text::with_lf(&edited).replace('\n', text::line_end(bytes));
    Ok(format!("{bom}{edited}").into())
}

/// Takes members out of a property's object or list, and adds `more` after the last one, with the same spacing.
///
/// The syntax tree's own `remove` and `append` walk the whole container each time, and `remove` drops the comments
/// beside a member. So the container is printed once and put back as one raw value, which cannot be edited further.
pub fn edit_members(holder: &CstObjectProp, removed: &[CstNode], more: &[String]) -> Option<()> {
    let container = holder.value()?;
    let members = container.children_exclude_trivia_and_tokens();
    let Some(last) = members.last() else {
        return Some(());
    };

    let mut left_out: HashSet<_> = removed.iter().map(CstNode::child_index).collect();
    let last_kept = members
        .iter()
        .rfind(|member| !left_out.contains(&member.child_index()));
    for member in removed {
        let is_at_end = last_kept.is_none_or(|kept| kept.child_index() < member.child_index());
        left_out.extend(
            comma_and_spacing(member, is_at_end)
                .iter()
                .map(CstNode::child_index),
        );
    }
    if last.trailing_comma().is_none() {
        left_out.extend(
            last_kept
                .and_then(CstNode::trailing_comma)
                .map(|comma| comma.child_index()),
        );
    }

    let mut spacing: Vec<_> = last
        .previous_siblings()
        .take_while(|node| node.is_whitespace() || node.is_newline())
        .map(|node| node.to_string())
        .collect();
    spacing.reverse();
    let spacing = spacing.concat();

    let mut printed = String::new();
    for (index, node) in container.children().iter().enumerate() {
        if !left_out.contains(&index) {
            printed += &node.to_string();
        }
        if index == last.child_index() {
            printed.extend(more.iter().map(|member| format!(",{spacing}{member}")));
        }
    }
    // `Number` is the only value whose text the syntax tree inserts verbatim.
    holder.set_value(CstInputValue::Number(printed));
    Some(())
}

/// The comma and the whitespace to remove with a member. That is its whole line, where nothing else is on it.
fn comma_and_spacing(member: &CstNode, is_at_end: bool) -> Vec<CstNode> {
    let comma = member.trailing_comma().map(CstNode::from);
    let end = comma.clone().unwrap_or_else(|| member.clone());
    let before = member
        .previous_siblings()
        .take_while(CstNode::is_whitespace);
    let after = end.next_siblings().take_while(CstNode::is_whitespace);
    let starts_line = next_line_break(member.previous_siblings()).is_some();

    let mut nodes: Vec<_> = match next_line_break(end.next_siblings()) {
        Some(line_break) if starts_line => before.chain(after).chain([line_break]).collect(),
        _ if is_at_end && !starts_line => before.collect(),
        _ => after.collect(),
    };
    nodes.extend(comma);
    nodes
}

/// The line break with which some nodes start, after any spaces.
fn next_line_break(mut nodes: impl Iterator<Item = CstNode>) -> Option<CstNode> {
    nodes
        .find(|node| !node.is_whitespace())
        .filter(CstNode::is_newline)
}

/// The elements of a list that are strings and pass a test.
pub fn strings_in(list: &CstArray, wanted: impl Fn(&str) -> bool) -> Vec<CstNode> {
    let mut elements = list.elements();
    elements.retain(|element| string_value(element).is_some_and(|text| wanted(&text)));
    elements
}

pub fn string_value(node: &CstNode) -> Option<String> {
    node.as_string_lit()?.decoded_value().ok()
}

/// Takes out a key whose list or object has become empty.
pub fn drop_if_empty(object: &CstObject, key: &str) {
    if let Some(property) = object.get(key)
        && let Some(value) = property.value()
        && is_empty_container(&value)
    {
        property.remove();
    }
}

/// Whether a node is a list or an object with neither members nor comments.
fn is_empty_container(node: &CstNode) -> bool {
    let is_space_or_sign =
        |child: &CstNode| !child.is_comment() && (child.is_trivia() || child.is_token());
    matches!(node, CstNode::Container(_)) && node.children().iter().all(is_space_or_sign)
}

fn malformed(path: &Path, reason: impl Display) -> Error {
    Error::failed(format!("cannot parse {}: {reason}", path.display()))
        .hint("Correct that file by hand. It was left as it is.")
}

fn unexpected_type(path: &Path) -> Error {
    malformed(path, "a setting has an unexpected type")
}

fn malformed_toml(path: &Path, source: &str, mut cause: toml_edit::de::Error) -> Error {
    // toml_edit's own wording quotes the line, which may hold an API key.
    cause.set_input(None);

    let offset = cause.span().map_or(0, |span| span.start);
    let line = text::line_at(source, offset);
    let reason = format!("{} on line {line}", cause.message().trim());
    malformed(path, reason)
}
