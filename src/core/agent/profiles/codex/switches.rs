//! Editing `skills.config` in Codex's `config.toml`, in the spelling that it has and with its comments kept.

use std::path::{Path, PathBuf};

use foldhash::HashMap;
use toml_edit::{
    Array, ArrayOfTables, Decor, DocumentMut, InlineTable, Item, RawString, Table, TableLike, Value,
};

use super::settings;
use crate::core::{
    agent::{
        Scope,
        settings::{
            switches,
            switches::{SwitchEdit, SwitchEntry, SwitchFormat, Target},
        },
    },
    sys::{config_file, env::Env, error::Result, file},
};

/// What an entry is about.
#[derive(PartialEq, Eq, Hash)]
enum Key {
    Name(String),
    File(PathBuf),
}

/// What becomes of an entry that is there.
#[derive(Clone, Copy)]
enum Wanted {
    Enabled(bool),
    Gone,
}

/// The edits to one file, sorted into those of entries that are there and new entries.
struct Edits<'a> {
    env: &'a Env,
    existing: HashMap<Key, Wanted>,
    additions: Vec<InlineTable>,
}

/// The `skills.config` list, which only the user's settings have.
pub struct SkillsConfig;

impl SwitchFormat for SkillsConfig {
    fn file(&self, env: &Env, _scope: Scope) -> PathBuf {
        settings::user_file(env)
    }

    fn edit(&self, env: &Env, path: &Path, old: &[u8], edits: &[SwitchEdit]) -> Result<Vec<u8>> {
        let edits = Edits::new(env, edits);
        config_file::edit_toml(path, old, |document| match config_in(document)? {
            Item::ArrayOfTables(tables) => edits.apply_to_tables(tables),
            Item::Value(Value::Array(list)) => edits.apply_to_list(list),
            _ => None,
        })
    }

    fn writes_paths(&self) -> bool {
        true
    }

    fn writes(&self, target: &Target) -> bool {
        matches!(target, Target::File(_))
    }
}

/// Finds `skills.config`, or makes it.
fn config_in(document: &mut DocumentMut) -> Option<&mut Item> {
    let mut implicit = Table::new();
    implicit.set_implicit(true);
    let skills = document.entry("skills").or_insert(Item::Table(implicit));
    let is_under_header = skills.as_table().is_some_and(|table| !table.is_dotted());
    let empty = if is_under_header {
        Item::ArrayOfTables(ArrayOfTables::new())
    } else {
        Array::new().into()
    };
    Some(skills.as_table_like_mut()?.entry("config").or_insert(empty))
}

impl<'a> Edits<'a> {
    fn new(env: &'a Env, edits: &[SwitchEdit]) -> Self {
        let mut existing = HashMap::default();
        let mut additions = Vec::new();
        for edit in edits {
            match edit {
                SwitchEdit::Set(entry) if entry.is_deciding => {
                    existing.insert(
                        key_for(entry),
                        Wanted::Enabled(entry.value != switches::Value::Off),
                    );
                }
                SwitchEdit::Set(entry) => additions.push(new_entry(entry)),
                SwitchEdit::Clear(Target::File(path)) => {
                    existing.insert(Key::File(path.clone()), Wanted::Gone);
                }
                SwitchEdit::Clear(target) => {
                    if let Some(name) = target.name() {
                        existing.insert(Key::Name(name.to_owned()), Wanted::Gone);
                    }
                }
            }
        }
        Self {
            env,
            existing,
            additions,
        }
    }

    /// Edits one entry, and says whether it stays.
    fn apply_to_entry(&self, entry: &mut dyn TableLike, has_comment: bool) -> bool {
        let text_of = |key| entry.get(key).and_then(Item::as_str);
        let key = match (text_of("path"), text_of("name")) {
            (Some(path), None) => Key::File(file::resolve(&self.env.expand(path))),
            (None, Some(name)) => Key::Name(name.to_owned()),
            _ => return true,
        };
        let enabled = match self.existing.get(&key) {
            None => return true,
            Some(Wanted::Enabled(enabled)) => *enabled,
            // The entry stays, since deleting it would delete the user's comment or extra key.
            Some(Wanted::Gone) if has_comment || entry.len() > 2 => true,
            Some(Wanted::Gone) => return false,
        };

        let mut value = Value::from(enabled);
        match entry.get_mut("enabled").and_then(Item::as_value_mut) {
            Some(old) => {
                *value.decor_mut() = old.decor().clone();
                *old = value;
            }
            None => {
                entry.insert("enabled", value.into());
            }
        }
        true
    }

    fn apply_to_tables(&self, tables: &mut ArrayOfTables) -> Option<()> {
        let mut stays = Vec::new();
        for table in tables.iter_mut() {
            let has_comment = table_has_comment(table);
            stays.push(self.apply_to_entry(table, has_comment));
        }
        let mut stays = stays.into_iter();
        tables.retain(|_| stays.next().unwrap_or(true));
        for addition in &self.additions {
            tables.push(addition.clone().into_table());
        }
        Some(())
    }

    /// In a list, a comment after an entry's comma is stored with whatever comes next.
    fn apply_to_list(&self, list: &mut Array) -> Option<()> {
        let mut entries: Vec<Value> = Vec::new();
        let mut left_over = String::new();
        for mut value in list.iter().cloned() {
            let prefix = left_over + text_of(value.decor().prefix());
            let has_comment = text_of(value.decor().suffix()).contains('#');
            if self.apply_to_entry(value.as_inline_table_mut()?, has_comment) {
                value.decor_mut().set_prefix(prefix);
                entries.push(value);
                left_over = String::new();
            } else {
                left_over = split_last_line(&prefix).0.to_owned();
            }
        }

        // `toml_edit` stores the text before the closing bracket with the last entry, unless a comma follows that
        // entry.
        let mut ending = left_over;
        let mut has_trailing_comma = list.trailing_comma();
        if !has_trailing_comma && let Some(last) = list.iter().last() {
            let suffix = text_of(last.decor().suffix());
            has_trailing_comma = ending.contains('#') && !entries.is_empty();
            ending += suffix;
            if let Some(last_kept) = entries.last_mut()
                && text_of(last_kept.decor().suffix()) == suffix
            {
                last_kept.decor_mut().set_suffix("");
            }
        }
        ending += list.trailing().as_str().unwrap_or_default();

        if !self.additions.is_empty() {
            let (comments, closing) = split_last_line(&ending);
            let last_spacing = entries
                .last()
                .map(|last| split_last_line(text_of(last.decor().prefix())).1);
            let spacing = match last_spacing {
                Some(spacing) if spacing.starts_with('\n') => spacing.to_owned(),
                _ if closing.starts_with('\n') => "\n  ".to_owned(),
                Some(_) => " ".to_owned(),
                None => String::new(),
            };
            let mut comments = comments.to_owned();
            for addition in &self.additions {
                let prefix = std::mem::take(&mut comments) + &spacing;
                entries.push(Value::from(addition.clone()).decorated(prefix, ""));
            }
            ending = closing.to_owned();
        }

        list.clear();
        for entry in entries {
            list.push_formatted(entry);
        }
        list.set_trailing_comma(has_trailing_comma);
        list.set_trailing(ending);
        Some(())
    }
}

/// TOML cannot hold a path that is not UTF-8, so such a skill goes by its name.
fn key_for(entry: &SwitchEntry) -> Key {
    match entry.real.to_str() {
        Some(_) => Key::File(entry.real.clone()),
        None => Key::Name(entry.name.clone()),
    }
}

fn new_entry(entry: &SwitchEntry) -> InlineTable {
    let mut table = InlineTable::new();
    match key_for(entry) {
        Key::File(path) => table.insert("path", path.to_string_lossy().as_ref().into()),
        Key::Name(name) => table.insert("name", name.into()),
    };
    table.insert("enabled", (entry.value != switches::Value::Off).into());
    table
}

fn table_has_comment(table: &Table) -> bool {
    let is_comment = |decor: &Decor| {
        text_of(decor.prefix()).contains('#') || text_of(decor.suffix()).contains('#')
    };
    let in_fields = table.iter().any(|(name, item)| {
        table
            .key(name)
            .is_some_and(|key| is_comment(key.leaf_decor()))
            || item
                .as_value()
                .is_some_and(|value| is_comment(value.decor()))
    });
    in_fields || is_comment(table.decor())
}

fn text_of(raw: Option<&RawString>) -> &str {
    raw.and_then(RawString::as_str).unwrap_or_default()
}

/// Splits spacing into its comments, and its last line break with the indent after it.
fn split_last_line(spacing: &str) -> (&str, &str) {
    let (comments, rest) = spacing.split_at(spacing.rfind('\n').unwrap_or(0));
    (comments.trim_end_matches('\r'), rest)
}
