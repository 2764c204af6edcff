//! OpenCode's `opencode.json`, in which a permission of "deny" switches a skill off.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::Value;

use crate::core::{
    host::{
        Host, Scope,
        settings::{HostSettings, Reader},
        switches::{self, Position, Switch, SwitchEdit, SwitchFormat, Target, Words},
    },
    sys::{
        config_file::Dialect,
        env::Env,
        error::Result,
        json_members::{self, Container},
        wildcard::Wildcard,
    },
};

const FILE_NAMES: [&str; 2] = ["opencode.json", "opencode.jsonc"];
const WORDS: Words = Words {
    on: "allow",
    off: "deny",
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

/// One permission that concerns skills.
struct SkillRule<'a> {
    /// A skill's name, or a pattern of names.
    pattern: &'a str,
    /// Such as "allow", "ask" or "deny".
    action: &'a str,
}

/// Reads the user's settings and the project's.
pub fn read(reader: &mut Reader) -> HostSettings {
    let env = reader.env;
    let mut settings = HostSettings::default();
    for path in files(env) {
        let config: Config = reader.read(&path, Dialect::Jsonc).unwrap_or_default();
        settings
            .roots
            .extend(config.skills.paths.iter().map(|root| env.expand(root)));
        for SkillRule { pattern, action } in skill_rules(&config.permission) {
            let target = if pattern.contains(['*', '?']) {
                Target::Pattern(Wildcard::new(pattern))
            } else {
                Target::Name(pattern.to_owned())
            };
            let switch = if action == WORDS.off {
                reader.switch_off(target, "permission.skill", &path)
            } else {
                Switch::with_word(target, Position::On, action, &path)
            };
            settings.switches.push(switch);
        }
    }
    settings
}

/// The settings files that apply, lowest precedence first.
fn files(env: &Env) -> Vec<PathBuf> {
    let both_in = |folder: &Path| FILE_NAMES.map(|name| folder.join(name));
    let mut downward: Vec<_> = env.up_to_top().collect();
    downward.reverse();

    let mut files = both_in(&Host::Opencode.home(env)).to_vec();
    files.extend(env.path_var("OPENCODE_CONFIG"));
    for folder in &downward {
        files.extend(both_in(folder));
    }
    for folder in &downward {
        files.extend(both_in(&folder.join(".opencode")));
    }
    if let Some(folder) = env.path_var("OPENCODE_CONFIG_DIR") {
        files.extend(both_in(&folder));
    }
    files
}

/// The permissions for the `skill` tool and for every tool, in the order written.
fn skill_rules(permission: &Value) -> Vec<SkillRule<'_>> {
    let mut rules = Vec::new();
    for (tool, for_tool) in entries(permission) {
        if tool != "skill" && tool != "*" {
            continue;
        }
        for (pattern, action) in entries(for_tool) {
            if let Some(action) = action.as_str() {
                rules.push(SkillRule { pattern, action });
            }
        }
    }
    rules
}

/// The entries of a map. Any other value is short for a map with that value under `*`.
fn entries(value: &Value) -> Vec<(&str, &Value)> {
    match value.as_object() {
        Some(map) => map
            .iter()
            .map(|(key, value)| (key.as_str(), value))
            .collect(),
        None => vec![("*", value)],
    }
}

/// The `permission.skill` map.
pub struct SkillPermissions;

impl SwitchFormat for SkillPermissions {
    fn file(&self, env: &Env, scope: Scope) -> PathBuf {
        let folder = if scope == Scope::Project {
            env.top().to_owned()
        } else {
            Host::Opencode.home(env)
        };
        let [plain, with_comments] = FILE_NAMES.map(|name| folder.join(name));
        if with_comments.exists() {
            with_comments
        } else {
            plain
        }
    }

    fn edit(&self, _env: &Env, path: &Path, old: &[u8], edits: &[SwitchEdit]) -> Result<Vec<u8>> {
        let map = Container::object_or_word(&["permission", "skill"]);
        json_members::edit(
            path,
            old,
            Dialect::Jsonc,
            &map,
            &switches::as_object_edits(edits, &WORDS),
        )
    }

    fn outranks_project_file(&self, env: &Env, other: &Path) -> bool {
        other.starts_with(env.project())
    }
}
