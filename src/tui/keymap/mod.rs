//! Which key does what: the key table, with the user's own keys on top.

mod table;

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

pub use self::table::{
    Action, AppAction, LearningAction, ListAction, Movement, SkillsAction, Topic,
};
use crate::core::{
    context::{Context, settings::Settings},
    sys::{
        error::{Error, Result},
        text::regex,
    },
};

/// An action as it applies just now.
#[derive(Clone)]
pub struct OfferedAction {
    pub action: Action,
    /// Its word in the footer. Without one, only the menu and the help offer it.
    pub word: Option<&'static str>,
    /// What it would do, in plain words.
    pub sentence: String,
}

/// Offers an action in the footer, the menu and the help.
pub fn offer(
    action: impl Into<Action>,
    word: &'static str,
    sentence: impl Into<String>,
) -> OfferedAction {
    OfferedAction {
        word: Some(word),
        ..offer_in_menu(action, sentence)
    }
}

pub fn offer_in_menu(action: impl Into<Action>, sentence: impl Into<String>) -> OfferedAction {
    OfferedAction {
        action: action.into(),
        word: None,
        sentence: sentence.into(),
    }
}

/// The keys that are in force.
#[derive(Debug, Clone)]
pub struct Keymap {
    bindings: Vec<Binding>,
}

#[derive(Debug, Clone)]
struct Binding {
    key: String,
    action: Action,
}

impl Default for Keymap {
    fn default() -> Self {
        let mut bindings = Vec::new();
        for action in Action::all() {
            for key in action.row().keys.split_whitespace() {
                bindings.push(Binding {
                    key: key.to_owned(),
                    action,
                });
            }
        }
        Self { bindings }
    }
}

impl Keymap {
    /// Applies the `keys` settings. They replace an action's default keys, and unbind those keys from other actions.
    pub fn new(context: &Context) -> Result<Self> {
        let unknown = |what: &str, name: &str| {
            let file = context.env.short(&Settings::path(&context.env));
            Error::failed(format!("{file} names the unknown {what} \"{name}\""))
                .hint("docs/keys.md lists the actions and how keys are spelled.")
        };

        let mut keymap = Self::default();
        for (name, keys) in &context.settings.keys {
            let Some(action) = Action::all()
                .into_iter()
                .find(|action| action.to_string() == *name)
            else {
                return Err(unknown("action", name));
            };
            if let Some(key) = keys.iter().find(|key| !is_key_name(key)) {
                return Err(unknown("key", key));
            }

            keymap
                .bindings
                .retain(|binding| binding.action != action && !keys.contains(&binding.key));
            keymap.bindings.extend(keys.iter().map(|key| Binding {
                key: key.clone(),
                action,
            }));
        }
        Ok(keymap)
    }

    pub fn action(&self, key: KeyEvent) -> Option<Action> {
        let name = name_of(key);
        let binding = self.bindings.iter().find(|binding| binding.key == name)?;
        Some(binding.action)
    }

    pub fn keys(&self, action: Action) -> impl Iterator<Item = &str> {
        let own = self
            .bindings
            .iter()
            .filter(move |binding| binding.action == action);
        own.map(|binding| binding.key.as_str())
    }

    /// The key to show in a hint. For an unbound action it is the help key, since the help can run any action.
    pub fn key(&self, action: impl Into<Action>) -> &str {
        if let Some(key) = self.keys(action.into()).next() {
            return key;
        }
        self.keys(AppAction::Help.into()).next().unwrap_or("?")
    }
}

/// A key's name, as the table and the settings spell it.
pub fn name_of(key: KeyEvent) -> String {
    let mut name = String::new();
    if key.modifiers.contains(KeyModifiers::CONTROL) {
        name += "ctrl-";
    }
    if key.modifiers.contains(KeyModifiers::ALT) {
        name += "alt-";
    }
    match key.code {
        KeyCode::Char(' ') => name += "space",
        KeyCode::Char(letter) => name.push(letter),
        KeyCode::BackTab => name += "shift-tab",
        KeyCode::F(number) => name += &format!("f{number}"),
        other => name += &format!("{other:?}").to_lowercase(),
    }
    name
}

/// Whether `name_of` could give this name.
fn is_key_name(name: &str) -> bool {
    regex!(r"^(?:ctrl-)?(?:alt-)?(?:\S|f\d\d?|space|enter|esc|(?:shift-)?tab|backspace|delete|insert|home|end|page(?:up|down)|up|down|left|right)$").is_match(name)
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn no_key_is_bound_twice() {
        let mut seen = HashSet::new();
        for binding in Keymap::default().bindings {
            assert!(
                seen.insert(binding.key.clone()),
                "{} is bound twice",
                binding.key
            );
        }
    }

    #[test]
    fn the_key_reference_is_current() {
        let keymap = Keymap::default();
        let mut sections = Vec::new();
        for actions in Action::all().chunk_by(|a, b| a.row().topic == b.row().topic) {
            let topic = actions[0].row().topic;
            let mut section =
                format!("## {topic}\n\n| Keys | Does | In the settings |\n|---|---|---|\n");
            for action in actions {
                let keys: Vec<_> = keymap.keys(*action).map(|key| format!("`{key}`")).collect();
                section += &format!(
                    "| {} | {} | `{action}` |\n",
                    keys.join(" "),
                    action.row().help
                );
            }
            sections.push(section);
        }
        crate::testing::assert_generated("docs/keys.md", &sections.join("\n"));
    }
}
