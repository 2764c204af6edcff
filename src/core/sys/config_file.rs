//! Other programs' settings: read in the dialect that they accept, and edited with the rest of the file kept.

use std::path::Path;

use jsonc_parser::{
    ParseOptions,
    cst::{CstArray, CstObject, CstRootNode},
};
use serde::de::DeserializeOwned;

use super::{
    error::{Error, Result},
    file, text,
};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Dialect {
    Json,
    JsonWithComments,
    /// Comments and trailing commas.
    Jsonc,
    Toml,
}

impl Dialect {
    pub(super) fn options(self) -> ParseOptions {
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

pub(super) fn malformed(path: &Path, cause: impl std::fmt::Display) -> Error {
    Error::failed(format!("cannot parse {}: {cause}", path.display()))
        .hint("Correct that file by hand. It was left as it is.")
}

/// toml_edit's own wording quotes the line, which may hold a key.
fn malformed_toml(
    path: &Path,
    source: &str,
    message: &str,
    span: Option<std::ops::Range<usize>>,
) -> Error {
    malformed(
        path,
        format!(
            "{} on line {}",
            message.trim(),
            text::line_at(source, span.map_or(0, |span| span.start))
        ),
    )
}

/// `None` where the file is missing or blank.
pub fn read<T: DeserializeOwned>(path: &Path, dialect: Dialect) -> Result<Option<T>> {
    file::read_optional(path)?.map_or(Ok(None), |bytes| parse(path, &bytes, dialect))
}

pub fn parse<T: DeserializeOwned>(
    path: &Path,
    bytes: &[u8],
    dialect: Dialect,
) -> Result<Option<T>> {
    let source = text::decode(bytes).text;
    match dialect {
        _ if source.trim().is_empty() => Ok(None),
        Dialect::Toml => toml_edit::de::from_str(&source)
            .map(Some)
            .map_err(|cause| malformed_toml(path, &source, cause.message(), cause.span())),
        _ => jsonc_parser::parse_to_serde_value(&source, &dialect.options())
            .map_err(|cause| malformed(path, cause)),
    }
}

/// Splits off a byte order mark, so that an edit can put it back.
pub(super) fn editable<'a>(path: &Path, bytes: &'a [u8]) -> Result<(&'a str, &'a str)> {
    let source = str::from_utf8(bytes).map_err(|_| malformed(path, "it is not UTF-8"))?;
    Ok(source.split_at(if bytes.starts_with(text::BOM) {
        text::BOM.len()
    } else {
        0
    }))
}

/// Edits a JSON object in place. The edit gives `None` where a key holds another type than it needs.
pub fn edit_json(
    path: &Path,
    bytes: &[u8],
    dialect: Dialect,
    edit: impl FnOnce(&CstObject) -> Option<()>,
) -> Result<Vec<u8>> {
    let (bom, source) = editable(path, bytes)?;
    let start = if source.trim().is_empty() {
        "{}\n"
    } else {
        source
    };
    let root =
        CstRootNode::parse(start, &dialect.options()).map_err(|cause| malformed(path, cause))?;
    root.object_value_or_create()
        .as_ref()
        .and_then(edit)
        .ok_or_else(|| malformed(path, "a setting has an unexpected type"))?;
    let edited = root.to_string();
    Ok(if edited == start {
        bytes.to_vec()
    } else {
        format!("{bom}{edited}").into()
    })
}

pub fn edit_toml(
    path: &Path,
    bytes: &[u8],
    edit: impl FnOnce(&mut toml_edit::DocumentMut) -> Option<()>,
) -> Result<Vec<u8>> {
    let (bom, source) = editable(path, bytes)?;
    let parsed = source.parse::<toml_edit::DocumentMut>();
    let mut document =
        parsed.map_err(|cause| malformed_toml(path, source, cause.message(), cause.span()))?;
    let start = document.to_string();
    edit(&mut document).ok_or_else(|| malformed(path, "a setting has an unexpected type"))?;
    let edited = document.to_string();
    if edited == start {
        return Ok(bytes.to_vec());
    }
    Ok(format!(
        "{bom}{}",
        text::with_lf(&edited).replace('\n', text::line_end(bytes))
    )
    .into())
}

/// The elements of a list that are strings and pass a test.
pub fn strings_in(
    list: &CstArray,
    wanted: impl Fn(&str) -> bool,
) -> Vec<jsonc_parser::cst::CstNode> {
    let matches = |node: &jsonc_parser::cst::CstNode| {
        node.as_string_lit()
            .and_then(|text| text.decoded_value().ok())
            .is_some_and(|text| wanted(&text))
    };
    list.elements().into_iter().filter(matches).collect()
}

/// Takes out a key whose list or object has become empty.
pub fn drop_if_empty(object: &CstObject, key: &str) {
    let bare = |children: Vec<jsonc_parser::cst::CstNode>| {
        children
            .iter()
            .all(|child| !child.is_comment() && (child.is_trivia() || child.is_token()))
    };
    if let Some(property) = object.get(key)
        && property.value().is_some_and(|value| {
            matches!(value, jsonc_parser::cst::CstNode::Container(_)) && bare(value.children())
        })
    {
        property.remove();
    }
}
