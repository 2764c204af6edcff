//! The user's settings for an agent, as a run carries them: all of them, less what is named.

use std::path::Path;

use serde_json::{Map, Value};

use crate::core::sys::{config_file, config_file::Dialect, error::Result, hash, text::regex};

/// They stay untyped, so that a setting which skilldeck has never heard of still reaches the agent.
pub type Carried = Map<String, Value>;

/// Which model an agent would ask, and how.
pub struct ModelChoice {
    /// It is `None` where the agent's default applies.
    pub name: Option<String>,
    /// A hash of the settings that choose the provider, the model and the effort.
    pub fingerprint: String,
}

impl ModelChoice {
    pub fn new(name: Option<&str>, settings: &Carried) -> Self {
        let mut choices = Vec::new();
        collect_choices(settings, &mut choices);
        Self {
            name: name.map(str::to_owned),
            fingerprint: hash::of(choices.join("\n")),
        }
    }

    /// Whether a setting or a variable of this name can change who answers.
    pub fn goes_by(name: &str) -> bool {
        regex!("(?i)model|effort|provider|thinking|reasoning|variant|base_?url|CLAUDE_CODE_USE_")
            .is_match(name)
    }
}

fn collect_choices(settings: &Carried, choices: &mut Vec<String>) {
    for (name, value) in settings {
        if ModelChoice::goes_by(name) {
            choices.push(format!("{name}={value}"));
        } else if let Value::Object(inner) = value {
            collect_choices(inner, choices);
        }
    }
}

pub fn read(path: &Path, dialect: Dialect) -> Result<Carried> {
    Ok(config_file::read(path, dialect)?.unwrap_or_default())
}

/// Lays higher settings over lower ones. Lists add up, as the agents' rules do.
pub fn merge(lower: &mut Carried, higher: Carried) {
    for (name, value) in higher {
        match (lower.get_mut(&name), value) {
            (Some(Value::Object(old)), Value::Object(new)) => merge(old, new),
            (Some(Value::Array(old)), Value::Array(new)) => old.extend(new),
            (_, value) => {
                lower.insert(name, value);
            }
        }
    }
}

/// Lays an object of our own over the settings.
pub fn impose(settings: &mut Carried, ours: Value) {
    if let Value::Object(ours) = ours {
        merge(settings, ours);
    }
}

pub fn without(mut settings: Carried, names: &[&str]) -> Carried {
    settings.retain(|name, _| !names.contains(&name.as_str()));
    settings
}

pub fn only(mut settings: Carried, names: &[&str]) -> Carried {
    settings.retain(|name, _| names.contains(&name.as_str()));
    settings
}

/// The value below some keys, or null.
pub fn at<'a>(settings: &'a Carried, keys: &[&str]) -> &'a Value {
    let Some((first, rest)) = keys.split_first() else {
        return &Value::Null;
    };
    rest.iter().fold(
        settings.get(*first).unwrap_or(&Value::Null),
        |value, key| &value[*key],
    )
}

/// The object below some keys, or an empty one.
pub fn table(settings: &Carried, keys: &[&str]) -> Carried {
    at(settings, keys).as_object().cloned().unwrap_or_default()
}
