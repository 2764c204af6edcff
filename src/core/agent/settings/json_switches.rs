//! Editing switches that an agent keeps in a JSON list of names, or in a JSON object from names to words.

use std::path::Path;

use indexmap::IndexMap;
use jsonc_parser::cst::{CstInputValue, CstNode, CstObject, CstObjectProp};
use serde_json::json;

use super::switches::{SwitchEdit, SwitchEntry, Value};
use crate::core::sys::{config_file, config_file::Dialect, error::Result};

/// Where and how an agent's settings hold its switches.
pub struct JsonSwitches {
    pub dialect: Dialect,
    /// The keys that lead to them from the top of the file.
    pub keys: &'static [&'static str],
    pub shape: Shape,
}

#[derive(Clone, Copy)]
pub enum Shape {
    /// A list of the names that are off.
    List,
    /// An object in which the last match decides.
    Object {
        on: &'static str,
        off: &'static str,
        /// Whether a word on the way to it is short for `{"*": word}`.
        has_short_form: bool,
    },
}

impl JsonSwitches {
    /// Gives the file with these edits made. Of several edits to one name, the last counts.
    pub fn edit(&self, path: &Path, old: &[u8], edits: &[SwitchEdit]) -> Result<Vec<u8>> {
        let mut wanted = IndexMap::new();
        for edit in edits {
            match edit {
                SwitchEdit::Set(entry) if self.word_for(entry).is_some() => {
                    wanted.insert(entry.name.as_str(), Some(entry))
                }
                SwitchEdit::Set(entry) => wanted.insert(&entry.name, None),
                SwitchEdit::Clear(target) => {
                    target.name().and_then(|name| wanted.insert(name, None))
                }
            };
        }

        let edited =
            config_file::edit_json(path, old, self.dialect, |root| self.apply(root, &wanted))?;
        if edited == old {
            return Ok(edited);
        }
        config_file::edit_json(path, &edited, self.dialect, |root| {
            drop_empty_levels(root, self.keys);
            Some(())
        })
    }

    /// The value to write for an entry, or `None` if it is expressed by leaving the name out.
    fn word_for<'a>(&self, entry: &'a SwitchEntry) -> Option<&'a str> {
        match (&self.shape, &entry.value) {
            (Shape::List, Value::Off) => Some(&entry.name),
            (Shape::List, _) => None,
            (Shape::Object { on, .. }, Value::On) => Some(on),
            (Shape::Object { off, .. }, Value::Off) => Some(off),
            (Shape::Object { .. }, Value::Word(word)) => Some(word),
        }
    }

    /// Sets or removes each name's entry. Gives `None` where one of `keys` holds a value of another type.
    fn apply(&self, root: &CstObject, wanted: &IndexMap<&str, Option<&SwitchEntry>>) -> Option<()> {
        let mut missing = wanted.clone();
        let mut removed = Vec::new();
        let existing = self.find(root).and_then(|holder| holder.value());
        for member in existing
            .iter()
            .flat_map(CstNode::children_exclude_trivia_and_tokens)
        {
            let property = member.as_object_prop();
            let name = match &property {
                Some(property) => property.decoded_name(),
                None => config_file::string_value(&member),
            };
            match name.and_then(|name| wanted.get(name.as_str())) {
                None => {}
                Some(Some(entry)) if entry.is_deciding || property.is_none() => {
                    missing[entry.name.as_str()] = None;
                    if let Some(property) = property {
                        property.set_value(self.word_for(entry)?.into());
                    }
                }
                Some(_) => removed.push(member),
            }
        }

        let mut added = missing.into_values().flatten();
        if let Some(first) = added.next() {
            self.append(root, first)?;
        }
        let more: Vec<_> = added.map(|entry| self.written(entry)).collect();
        if let Some(holder) = self.find(root) {
            config_file::edit_members(&holder, &removed, &more)?;
        }
        Some(())
    }

    /// The property whose value holds the switches.
    fn find(&self, root: &CstObject) -> Option<CstObjectProp> {
        let (last_key, outer_keys) = self.keys.split_last()?;
        let mut parent = root.clone();
        for key in outer_keys {
            parent = parent.object_value(key)?;
        }
        parent.get(last_key)
    }

    /// Adds one entry at the end, and creates the keys on the way.
    fn append(&self, root: &CstObject, entry: &SwitchEntry) -> Option<()> {
        let (last_key, outer_keys) = self.keys.split_last()?;
        let mut parent = root.clone();
        for key in outer_keys {
            parent = self.object_in(&parent, key)?;
        }

        let word = self.word_for(entry)?.into();
        if let Shape::List = self.shape {
            parent.array_value_or_create(last_key)?.append(word);
        } else {
            self.object_in(&parent, last_key)?.append(&entry.name, word);
        }
        Some(())
    }

    /// The object under a key. It is created if it is missing, or made from its short form.
    fn object_in(&self, parent: &CstObject, key: &str) -> Option<CstObject> {
        if let Shape::Object {
            has_short_form: true,
            ..
        } = self.shape
            && let Some(property) = parent.get(key)
            && let Some(word) = config_file::string_value(&property.value()?)
        {
            property.set_value(CstInputValue::Object(vec![("*".into(), word.into())]));
        }
        parent.object_value_or_create(key)
    }

    fn written(&self, entry: &SwitchEntry) -> String {
        match self.shape {
            Shape::List => json!(entry.name).to_string(),
            Shape::Object { .. } => {
                format!("{}: {}", json!(entry.name), json!(self.word_for(entry)))
            }
        }
    }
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
    use std::path::PathBuf;

    use super::*;
    use crate::core::agent::settings::switches::Target;

    const OBJECT: Shape = Shape::Object {
        on: "on",
        off: "off",
        has_short_form: false,
    };

    fn edited(source: &str, shape: Shape, edits: &[SwitchEdit]) -> String {
        let switches = JsonSwitches {
            dialect: Dialect::Jsonc,
            keys: &["m"],
            shape,
        };
        let bytes = switches.edit("settings.json".as_ref(), source.as_bytes(), edits);
        String::from_utf8(bytes.unwrap()).unwrap()
    }

    fn off(name: &str) -> SwitchEdit {
        SwitchEdit::Set(SwitchEntry {
            path: PathBuf::new(),
            base: None,
            name: name.into(),
            real: name.into(),
            value: Value::Off,
            is_deciding: true,
        })
    }

    fn clear(name: &str) -> SwitchEdit {
        SwitchEdit::Clear(Target::Name(name.into()))
    }

    #[test]
    fn comments_outlive_the_members_beside_them() {
        let source = "{\n  \"m\": [\n    // old\n    \"a\", // why a\n    \"b\" /* why b */,\n    \"c\"\n  ]\n}\n";
        assert_eq!(
            edited(source, Shape::List, &[clear("a"), clear("c")]),
            "{\n  \"m\": [\n    // old\n    // why a\n    \"b\" /* why b */\n  ]\n}\n"
        );
    }

    #[test]
    fn adding_and_removing_gives_the_same_bytes() {
        let names = ["p", "q\"", "r"];
        for (source, shape) in [
            (
                "{\r\n\t\"m\": {\r\n\t\t\"x\": \"ask\" // mine\r\n\t}\r\n}\r\n",
                OBJECT,
            ),
            ("\u{feff}{\n  \"other\": 1\n}\n", OBJECT),
            (r#"{"m": ["x"]}"#, Shape::List),
        ] {
            let added = edited(source, shape, &names.map(off));
            assert!(added.contains(r#""q\"""#), "{added}");
            assert_eq!(edited(&added, shape, &names.map(clear)), source);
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
                let is_removed = |index: &usize| choice & (1 << index) != 0;
                let edits: Vec<_> = (0..3)
                    .filter(is_removed)
                    .map(|index| clear(names[index]))
                    .collect();
                let result = edited(source, OBJECT, &edits);
                let value: serde_json::Value = serde_json::from_str(&result).unwrap();
                for (index, name) in names.iter().enumerate() {
                    assert_eq!(
                        value["m"].get(name).is_none(),
                        is_removed(&index),
                        "{result}"
                    );
                }
            }
        }
    }
}
