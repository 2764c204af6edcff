//! OpenCode's `opencode.json`.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::Value;

use super::{HostSettings, Position, Reader, Switch, Target};
use crate::core::{
    host::Host,
    sys::{config_file::Dialect, wildcard::Wildcard},
};

#[derive(Default, Deserialize)]
#[serde(default)]
struct Config {
    /// One word, or a map from tools to a word or to a map of patterns. Its order decides.
    permission: Value,
    skills: Skills,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Skills {
    paths: Vec<String>,
}

/// A folder's settings file that is already there, or else the usual one.
pub fn file_in(folder: &Path) -> PathBuf {
    Some(folder.join("opencode.jsonc"))
        .filter(|path| path.exists())
        .unwrap_or_else(|| folder.join("opencode.json"))
}

pub(super) fn read(reader: &mut Reader) -> HostSettings {
    let env = reader.env;
    let downward: Vec<_> = env
        .up_to_top()
        .collect::<Vec<_>>()
        .into_iter()
        .rev()
        .collect();
    let in_project = downward
        .iter()
        .map(|folder| folder.to_path_buf())
        .chain(downward.iter().map(|folder| folder.join(".opencode")));
    let both = |folder: PathBuf| ["opencode.json", "opencode.jsonc"].map(|name| folder.join(name));
    let user = both(Host::Opencode.home(env))
        .into_iter()
        .chain(env.path_var("OPENCODE_CONFIG"));
    let mut settings = HostSettings::default();
    for path in user.chain(
        in_project
            .chain(env.path_var("OPENCODE_CONFIG_DIR"))
            .flat_map(both),
    ) {
        let config: Config = reader.read(&path, Dialect::Jsonc).unwrap_or_default();
        settings
            .roots
            .extend(config.skills.paths.iter().map(|root| env.expand(root)));
        for (pattern, action) in skill_rules(&config.permission) {
            let target = if pattern.contains(['*', '?']) {
                Target::Pattern(Wildcard::new(pattern))
            } else {
                Target::Name(pattern.to_owned())
            };
            settings.switches.push(match action {
                "deny" => reader.switch_off(target, "permission.skill", &path),
                _ => Switch::with_word(target, Position::On, action, &path),
            });
        }
    }
    settings
}

/// Patterns of skill names, each with its action, in the order written.
fn skill_rules(permission: &Value) -> Vec<(&str, &str)> {
    fn entries(value: &Value) -> Vec<(&str, &Value)> {
        value.as_object().map_or_else(
            || vec![("*", value)],
            |map| {
                map.iter()
                    .map(|(key, value)| (key.as_str(), value))
                    .collect()
            },
        )
    }
    let for_skills = entries(permission)
        .into_iter()
        .filter(|(tool, _)| matches!(*tool, "skill" | "*"));
    for_skills
        .flat_map(|(_, rules)| entries(rules))
        .filter_map(|(pattern, action)| Some((pattern, action.as_str()?)))
        .collect()
}
