//! Many edits to one object or list in a JSON file, made in one pass, with comments and layout kept.
//!
//! The syntax tree of `jsonc_parser` walks the whole container for each edit, so it only makes the container and
//! its first new member. The rest are spliced into the text.

mod request;
mod splice;

use std::path::Path;

use foldhash::{HashMap, HashSet};
use jsonc_parser::cst::{CstInputValue, CstObject};

pub use self::request::{Container, MemberEdit};
use self::{request::Shape, splice::Member};
use super::{
    config_file::{
        Dialect, {self},
    },
    error::Result,
};

/// Gives the file with these edits made. Of several edits to one name, the last counts.
pub fn edit(
    path: &Path,
    bytes: &[u8],
    dialect: Dialect,
    container: &Container,
    edits: &[MemberEdit],
) -> Result<Vec<u8>> {
    let (bom, source) = config_file::split_bom(path, bytes)?;
    let members = splice::find_members(path, source, dialect, container)?;
    let last_edits: HashMap<_, _> = edits.iter().map(|edit| (edit.name(), edit)).collect();
    let spliced = splice::edit_existing(source, &members, &last_edits);
    let edited = format!("{bom}{spliced}").into_bytes();

    let additions = additions(edits, &last_edits, &members);
    if let Some((first, rest)) = additions.split_first() {
        return add_members(path, &edited, dialect, container, first, rest);
    }

    if container.is_required || edited == bytes {
        return Ok(edited);
    }
    config_file::edit_json(path, &edited, dialect, |root| {
        drop_empty_levels(root, container.keys);
        Some(())
    })
}

/// The edits that add a member at the end, in their order.
fn additions<'a>(
    edits: &'a [MemberEdit],
    last_edits: &HashMap<&str, &MemberEdit>,
    members: &[Member],
) -> Vec<&'a MemberEdit> {
    let existing: HashSet<_> = members
        .iter()
        .filter_map(|member| member.name.as_deref())
        .collect();

    let mut additions = Vec::new();
    for edit in edits {
        let adds_member = match edit {
            MemberEdit::Remove(_) => false,
            MemberEdit::PutLast { .. } => true,
            MemberEdit::Set { .. } | MemberEdit::Add(_) => !existing.contains(edit.name()),
        };
        let is_last_of_its_name = std::ptr::eq(last_edits[edit.name()], edit);
        if adds_member && is_last_of_its_name {
            additions.push(edit);
        }
    }
    additions
}

/// Adds the first new member through the syntax tree, and splices in the rest after it.
fn add_members(
    path: &Path,
    bytes: &[u8],
    dialect: Dialect,
    container: &Container,
    first: &MemberEdit,
    rest: &[&MemberEdit],
) -> Result<Vec<u8>> {
    let with_first =
        config_file::edit_json(path, bytes, dialect, |root| append(root, container, first))?;

    let (bom, source) = config_file::split_bom(path, &with_first)?;
    let members = splice::find_members(path, source, dialect, container)?;
    let spliced = splice::append_after_last(source, &members, rest);
    Ok(format!("{bom}{spliced}").into_bytes())
}

/// Adds a member, and creates the container if need be. Gives `None` where a key on the way holds another type.
fn append(root: &CstObject, container: &Container, addition: &MemberEdit) -> Option<()> {
    let (last_key, outer_keys) = container.keys.split_last()?;
    let mut parent = root.clone();
    for key in outer_keys {
        parent = object_in(&parent, key, container.shape)?;
    }

    if let Some(word) = addition.word() {
        let object = object_in(&parent, last_key, container.shape)?;
        object.append(addition.name(), word.into());
    } else {
        let list = parent.array_value_or_create(last_key)?;
        list.append(addition.name().into());
    }
    Some(())
}

/// The object under a key. It is created if it is missing, or made from a word that stands for it.
fn object_in(parent: &CstObject, key: &str, shape: Shape) -> Option<CstObject> {
    if shape == Shape::ObjectOrWord
        && let Some(property) = parent.get(key)
        && let Some(value) = property.value()
        && let Some(word) = config_file::string_value(&value)
    {
        property.set_value(CstInputValue::Object(vec![("*".into(), word.into())]));
    }
    parent.object_value_or_create(key)
}

/// Takes out each of the nested keys that has become empty, the innermost first.
fn drop_empty_levels(object: &CstObject, keys: &[&str]) {
    let Some((key, inner_keys)) = keys.split_first() else {
        return;
    };
    if let Some(inner) = object.object_value(key) {
        drop_empty_levels(&inner, inner_keys);
    }
    config_file::drop_if_empty(object, key);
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

            let removals = [remove("p"), remove("q\""), remove("r")];
            assert_eq!(edited(&added, &container, &removals), source);
        }
    }

    #[test]
    fn every_choice_of_removals_leaves_valid_json() {
        let names = ["a", "b", "c"];
        for source in [
            r#"{"m": {"a": 1, "b": 2, "c": 3}}"#,
            "{\"m\": {\n \"a\": 1\n ,\"b\": 2\n ,\"c\": 3\n}}",
        ] {
            // Each bit of a choice says whether one of the names is removed.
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
