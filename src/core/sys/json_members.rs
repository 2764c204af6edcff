//! Many edits to one object or list in a JSON file, made in one pass, with comments and layout kept.
//!
//! The syntax tree of `jsonc_parser` walks the whole container for each edit, so it only makes the container and
//! its first new member. The rest are spliced into the text.

use std::{ops::Range, path::Path};

use foldhash::{HashMap, HashSet};
use jsonc_parser::{
    CollectOptions, CommentCollectionStrategy,
    ast::Value,
    common::Ranged,
    cst::{CstInputValue, CstObject},
    tokens::{Token, TokenAndRange},
};

use super::{
    config_file::{self, Dialect},
    error::Result,
};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Shape {
    Object,
    /// An object, for which a word on the way may stand as short for `{"*": word}`.
    ObjectOrWord,
    List,
}

/// Where the object or the list of strings lies in its file.
pub struct Container<'a> {
    keys: &'a [&'a str],
    shape: Shape,
    is_required: bool,
}

impl<'a> Container<'a> {
    /// The object below these keys.
    pub fn object(keys: &'a [&'a str]) -> Self {
        Self {
            keys,
            shape: Shape::Object,
            is_required: false,
        }
    }

    /// The object below these keys, where a word is short for `{"*": word}`.
    pub fn object_or_word(keys: &'a [&'a str]) -> Self {
        Self {
            keys,
            shape: Shape::ObjectOrWord,
            is_required: false,
        }
    }

    /// The list of strings below these keys.
    pub fn list(keys: &'a [&'a str]) -> Self {
        Self {
            keys,
            shape: Shape::List,
            is_required: false,
        }
    }

    /// Makes it stay when its last member goes.
    pub fn required(self) -> Self {
        Self {
            is_required: true,
            ..self
        }
    }
}

/// A change to one member: a property of an object, or a string in a list.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum MemberEdit {
    /// Takes out every member of this name.
    Remove(String),
    /// Gives a property this word where it stands, or else adds it at the end.
    Set { name: String, word: String },
    /// Gives a property this word, and makes it the last.
    PutLast { name: String, word: String },
    /// Adds a string to a list that does not have it.
    Add(String),
}

impl MemberEdit {
    fn name(&self) -> &str {
        match self {
            Self::Remove(name)
            | Self::Add(name)
            | Self::Set { name, .. }
            | Self::PutLast { name, .. } => name,
        }
    }

    fn word(&self) -> Option<&str> {
        match self {
            Self::Set { word, .. } | Self::PutLast { word, .. } => Some(word),
            Self::Remove(_) | Self::Add(_) => None,
        }
    }
}

/// A member as it stands in the text.
struct Member {
    /// `None` for an element of a list that is no string.
    name: Option<String>,
    span: Range<usize>,
    value: Range<usize>,
    comma: Option<usize>,
}

/// Gives the file with these edits made. Of several edits to one name, the last counts.
pub fn edit(
    path: &Path,
    bytes: &[u8],
    dialect: Dialect,
    container: &Container,
    edits: &[MemberEdit],
) -> Result<Vec<u8>> {
    let (mark, source) = config_file::editable(path, bytes)?;
    let edits_by_name: HashMap<_, _> = edits.iter().map(|edit| (edit.name(), edit)).collect();
    let members = find_members(path, source, dialect, container)?;
    let edited = format!("{mark}{}", edit_existing(source, &members, &edits_by_name));

    let existing: HashSet<_> = members
        .iter()
        .filter_map(|member| member.name.as_deref())
        .collect();
    let mut additions = Vec::new();
    for edit in edits {
        let is_new = match edit {
            MemberEdit::Remove(_) => false,
            MemberEdit::PutLast { .. } => true,
            MemberEdit::Set { .. } | MemberEdit::Add(_) => !existing.contains(edit.name()),
        };
        if is_new && std::ptr::eq(edits_by_name[edit.name()], edit) {
            additions.push(edit);
        }
    }

    let Some((first, rest)) = additions.split_first() else {
        if container.is_required || edited.as_bytes() == bytes {
            return Ok(edited.into());
        }
        return config_file::edit_json(path, edited.as_bytes(), dialect, |root| {
            drop_empty_levels(root, container.keys);
            Some(())
        });
    };
    let with_first = config_file::edit_json(path, edited.as_bytes(), dialect, |root| {
        append(root, container, first)
    })?;
    let (mark, source) = config_file::editable(path, &with_first)?;
    let members = find_members(path, source, dialect, container)?;
    Ok(format!("{mark}{}", append_after_last(source, &members, rest)).into())
}

fn find_members(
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
        .map_err(|cause| config_file::malformed(path, cause))?;
    let tokens = parsed.tokens.unwrap_or_default();
    let mut value = parsed.value.as_ref();
    for key in container.keys {
        value = value
            .and_then(Value::as_object)
            .and_then(|object| object.get(key))
            .map(|property| &property.value);
    }

    let mut members = Vec::new();
    let mut add = |name: Option<&str>, start: usize, value: &Value| {
        members.push(Member {
            name: name.map(str::to_owned),
            span: start..value.end(),
            value: value.start()..value.end(),
            comma: comma_after(&tokens, value.end()),
        });
    };
    match (value, container.shape) {
        (Some(Value::Object(object)), Shape::Object | Shape::ObjectOrWord) => {
            for property in &object.properties {
                add(
                    Some(property.name.as_str()),
                    property.start(),
                    &property.value,
                );
            }
        }
        (Some(Value::Array(list)), Shape::List) => {
            for element in &list.elements {
                add(
                    element.as_string_lit().map(|text| &*text.value),
                    element.start(),
                    element,
                );
            }
        }
        _ => {}
    }
    Ok(members)
}

fn comma_after(tokens: &[TokenAndRange], offset: usize) -> Option<usize> {
    let next = tokens.get(tokens.partition_point(|token| token.range.start < offset))?;
    matches!(next.token, Token::Comma).then_some(next.range.start)
}

/// Changes or takes out the members that are already there.
fn edit_existing(source: &str, members: &[Member], edits: &HashMap<&str, &MemberEdit>) -> String {
    let mut splices = Vec::new();
    let mut last_kept = None;
    for member in members {
        match member.name.as_deref().and_then(|name| edits.get(name)) {
            Some(MemberEdit::Remove(_) | MemberEdit::PutLast { .. }) => {
                for span in spans_to_cut(source, member) {
                    splices.push((span, String::new()));
                }
                continue;
            }
            Some(MemberEdit::Set { word, .. }) => {
                splices.push((member.value.clone(), quoted(word)))
            }
            Some(MemberEdit::Add(_)) | None => {}
        }
        last_kept = Some(member);
    }

    let has_trailing_comma = members.last().is_some_and(|member| member.comma.is_some());
    if !has_trailing_comma && let Some(comma) = last_kept.and_then(|member| member.comma) {
        splices.push((comma..comma + 1, String::new()));
    }
    splices.sort_by_key(|(span, _)| span.start);

    let mut edited = String::new();
    let mut copied = 0;
    for (span, replacement) in splices {
        edited += &source[copied..span.start.max(copied)];
        edited += &replacement;
        copied = copied.max(span.end);
    }
    edited + &source[copied..]
}

/// A member and its comma, with the whole line where nothing else is on it. Comments stay.
fn spans_to_cut(source: &str, member: &Member) -> Vec<Range<usize>> {
    const SPACES: [char; 2] = [' ', '\t'];
    let Range { start, mut end } = member.span;
    match member.comma {
        Some(comma) if source[end..comma].trim().is_empty() => end = comma + 1,
        Some(comma) => return vec![start..end, comma..comma + 1],
        None => {}
    }

    let before = source[..start].trim_end_matches(SPACES);
    let after = source[end..].trim_start_matches(SPACES);
    let next_line = after
        .strip_prefix("\r\n")
        .or_else(|| after.strip_prefix('\n'));
    let span = match next_line {
        Some(next_line) if before.ends_with('\n') => before.len()..source.len() - next_line.len(),
        _ if member.comma.is_some() || before.ends_with('\n') => start..source.len() - after.len(),
        _ => before.len()..end,
    };
    vec![span]
}

fn append(root: &CstObject, container: &Container, addition: &MemberEdit) -> Option<()> {
    let (last_key, outer_keys) = container.keys.split_last()?;
    let mut parent = root.clone();
    for key in outer_keys {
        parent = object_in(&parent, key, container.shape)?;
    }
    match addition.word() {
        Some(word) => drop(
            object_in(&parent, last_key, container.shape)?.append(addition.name(), word.into()),
        ),
        None => drop(
            parent
                .array_value_or_create(last_key)?
                .append(addition.name().into()),
        ),
    }
    Some(())
}

fn object_in(parent: &CstObject, key: &str, shape: Shape) -> Option<CstObject> {
    if shape == Shape::ObjectOrWord
        && let Some(property) = parent.get(key)
        && let Some(word) = property
            .value()
            .and_then(|value| value.as_string_lit()?.decoded_value().ok())
    {
        property.set_value(CstInputValue::Object(vec![("*".into(), word.into())]));
    }
    parent.object_value_or_create(key)
}

/// Adds members that are spaced like the last one.
fn append_after_last(source: &str, members: &[Member], additions: &[&MemberEdit]) -> String {
    let Some(last) = members.last() else {
        return source.to_owned();
    };
    let before = &source[..last.span.start];
    let gap = &before[before.trim_end().len()..];
    let spacing = match gap.rfind("\r\n").or_else(|| gap.rfind('\n')) {
        Some(line_break) => &gap[line_break..],
        None => " ",
    };

    let mut edited = source[..last.span.end].to_owned();
    for addition in additions {
        edited += &format!(",{spacing}{}", quoted(addition.name()));
        if let Some(word) = addition.word() {
            edited += &format!(": {}", quoted(word));
        }
    }
    edited + &source[last.span.end..]
}

fn drop_empty_levels(object: &CstObject, keys: &[&str]) {
    let Some((key, inner_keys)) = keys.split_first() else {
        return;
    };
    if let Some(inner) = object.object_value(key) {
        drop_empty_levels(&inner, inner_keys);
    }
    config_file::drop_if_empty(object, key);
}

fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn edited(source: &str, container: &Container, edits: &[MemberEdit]) -> String {
        let bytes = edit(
            "settings.json".as_ref(),
            source.as_bytes(),
            Dialect::Jsonc,
            container,
            edits,
        )
        .unwrap();
        String::from_utf8(bytes).unwrap()
    }

    fn set(name: &str, word: &str) -> MemberEdit {
        MemberEdit::Set {
            name: name.into(),
            word: word.into(),
        }
    }

    fn remove(name: &str) -> MemberEdit {
        MemberEdit::Remove(name.into())
    }

    #[test]
    fn comments_outlive_the_members_beside_them() {
        let source = "{\n  \"off\": [\n    // old\n    \"a\", // why a\n    \"b\" /* why b */,\n    \"c\"\n  ]\n}\n";
        let result = edited(
            source,
            &Container::list(&["off"]),
            &[remove("a"), remove("c")],
        );
        assert_eq!(
            result,
            "{\n  \"off\": [\n    // old\n    // why a\n    \"b\" /* why b */\n  ]\n}\n"
        );
    }

    #[test]
    fn adding_and_removing_gives_the_same_bytes() {
        let container = Container::object(&["a", "b"]);
        for source in [
            "{\r\n\t\"a\": {\r\n\t\t\"b\": {\r\n\t\t\t\"x\": \"ask\" // mine\r\n\t\t}\r\n\t}\r\n}\r\n",
            "\u{feff}{\n  \"other\": 1\n}\n",
        ] {
            let added = edited(
                source,
                &container,
                &[set("p", "off"), set("q\"", "off"), set("r", "off")],
            );
            assert!(added.contains("\"q\\\"\": \"off\""), "{added}");
            assert_eq!(
                edited(
                    &added,
                    &container,
                    &[remove("p"), remove("q\""), remove("r")]
                ),
                source
            );
        }
    }

    #[test]
    fn every_choice_of_removals_leaves_valid_json() {
        let names = ["a", "b", "c"];
        for source in [
            r#"{"m": {"a": 1, "b": 2, "c": 3}}"#,
            "{\"m\": {\n \"a\": 1\n ,\"b\": 2\n ,\"c\": 3\n}}",
        ] {
            for choice in 0..8 {
                let is_removed = |index: usize| choice & (1 << index) != 0;
                let edits: Vec<_> = (0..3)
                    .filter(|index| is_removed(*index))
                    .map(|index| remove(names[index]))
                    .collect();
                let result = edited(source, &Container::object(&["m"]).required(), &edits);
                let value: serde_json::Value = serde_json::from_str(&result).unwrap();
                for (index, name) in names.iter().enumerate() {
                    assert_eq!(
                        value["m"].get(name).is_none(),
                        is_removed(index),
                        "{result}"
                    );
                }
            }
        }
    }
}
