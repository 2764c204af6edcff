//! OpenCode's permissions, merged from its files as it merges them. The last rule that matches a skill decides.

use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use serde::{Deserialize, de::IgnoredAny};

use super::settings::{ALLOW, DENY};
use crate::core::{
    agent::settings::{
        Reader,
        switches::{Owner, Position, Switch, Target},
    },
    skill::yaml::Yaml,
    sys::wildcard::Wildcard,
};

/// The tool through which the model sees and loads skills.
const SKILL_TOOL: &str = "skill";
const ANYTHING: &str = "*";

/// What one file lets the model use.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Access {
    permission: Option<Permission>,
    /// The older form: each tool is on or off.
    tools: IndexMap<String, bool>,
}

/// An action such as "deny", or a map of tools or of patterns to further permissions.
#[derive(Deserialize)]
#[serde(untagged)]
enum Permission {
    Action(String),
    Map(IndexMap<String, Permission>),
    Other(IgnoredAny),
}

impl Access {
    /// Reads the same fields from the frontmatter of one of OpenCode's own agents, such as `build`.
    pub fn of_yaml(map: &Yaml) -> Self {
        let mut tools = IndexMap::new();
        for (tool, value) in map.get("tools").entries() {
            if let Yaml::Bool(is_on) = value {
                tools.insert(tool.clone(), *is_on);
            }
        }
        Self {
            permission: Some(Permission::of_yaml(map.get("permission"))),
            tools,
        }
    }
}

impl Permission {
    fn of_yaml(value: &Yaml) -> Self {
        match value {
            Yaml::Text(action) => Self::Action(action.clone()),
            Yaml::Map(entries) => Self::Map(
                entries
                    .iter()
                    .map(|(key, value)| (key.clone(), Self::of_yaml(value)))
                    .collect(),
            ),
            _ => Self::Other(IgnoredAny),
        }
    }

    /// The entries of a map. An action is short for a map with that action under `*`.
    fn entries(&self) -> Vec<(&str, &Self)> {
        match self {
            Self::Action(_) => vec![(ANYTHING, self)],
            Self::Map(map) => map
                .iter()
                .map(|(key, value)| (key.as_str(), value))
                .collect(),
            Self::Other(_) => Vec::new(),
        }
    }
}

/// The file that a rule stands in.
#[derive(Clone)]
pub struct RuleSource {
    file: PathBuf,
    owner: Owner,
}

impl RuleSource {
    pub fn new(file: &Path, owner: Owner) -> Self {
        Self {
            file: file.to_owned(),
            owner,
        }
    }
}

struct Rule {
    action: String,
    origin: RuleSource,
    /// Whether it stands under `tools`.
    is_from_tools: bool,
}

/// The rules for one tool, by the pattern of skills' names.
#[derive(Default)]
struct ToolRules {
    /// Each pattern's rules, of which the last counts. Enabling a skill has to lift the earlier ones too.
    by_pattern: IndexMap<String, Vec<Rule>>,
    /// Whether they were written as a map, which a later map adds to. Anything else is replaced.
    is_map: bool,
}

impl ToolRules {
    fn of_tools_entry(is_on: bool, origin: &RuleSource) -> Self {
        let action = if is_on { ALLOW } else { DENY };
        let rule = Rule {
            action: action.to_owned(),
            origin: origin.clone(),
            is_from_tools: true,
        };
        Self {
            by_pattern: IndexMap::from([(ANYTHING.to_owned(), vec![rule])]),
            is_map: false,
        }
    }

    fn merge(&mut self, permission: &Permission, origin: &RuleSource) {
        let is_map = matches!(permission, Permission::Map(_));
        if !(is_map && self.is_map) {
            self.by_pattern.clear();
        }
        self.is_map = is_map;
        for (pattern, value) in permission.entries() {
            if let Permission::Action(action) = value {
                let rule = Rule {
                    action: action.clone(),
                    origin: origin.clone(),
                    is_from_tools: false,
                };
                self.by_pattern
                    .entry(pattern.to_owned())
                    .or_default()
                    .push(rule);
            }
        }
    }
}

/// The merged permissions. A key keeps the position at which it first stood.
#[derive(Default)]
pub struct Permissions {
    /// What `tools` says, which counts only for a tool that `by_tool` lacks.
    from_tools: IndexMap<String, ToolRules>,
    by_tool: IndexMap<String, ToolRules>,
}

impl Permissions {
    /// Adds what a higher file says at its top level.
    pub fn merge(&mut self, access: &Access, origin: &RuleSource) {
        for (tool, is_on) in &access.tools {
            self.from_tools
                .insert(tool.clone(), ToolRules::of_tools_entry(*is_on, origin));
        }
        self.merge_permission(access, origin);
    }

    /// Adds what a higher file says for one of OpenCode's own agents. There, `tools` become permissions before the
    /// files are merged.
    pub fn merge_with_tools(&mut self, access: &Access, origin: &RuleSource) {
        let permitted = access
            .permission
            .as_ref()
            .map(Permission::entries)
            .unwrap_or_default();
        for (tool, is_on) in &access.tools {
            let rules = self.by_tool.entry(tool.clone()).or_default();
            if permitted.iter().all(|(other, _)| other != tool) {
                *rules = ToolRules::of_tools_entry(*is_on, origin);
            }
        }
        self.merge_permission(access, origin);
    }

    fn merge_permission(&mut self, access: &Access, origin: &RuleSource) {
        for (tool, permission) in access.permission.iter().flat_map(Permission::entries) {
            self.by_tool
                .entry(tool.to_owned())
                .or_default()
                .merge(permission, origin);
        }
    }

    /// The rules that concern skills, with the deciding one last. `whose` goes before a setting's name.
    pub fn switches(self, reader: &Reader, whose: &str) -> Vec<Switch> {
        let mut by_tool = self.from_tools;
        by_tool.extend(self.by_tool);

        let mut switches = Vec::new();
        for (tool, rules) in by_tool {
            if !is_about_skills(&tool) {
                continue;
            }
            for (pattern, rules) in &rules.by_pattern {
                for rule in rules {
                    switches.push(switch_of(reader, pattern, rule, whose));
                }
            }
        }
        switches
    }
}

fn is_about_skills(tool: &str) -> bool {
    tool == SKILL_TOOL || (is_pattern(tool) && Wildcard::new(tool).matches(SKILL_TOOL))
}

fn is_pattern(text: &str) -> bool {
    text.contains(['*', '?'])
}

fn switch_of(reader: &Reader, pattern: &str, rule: &Rule, whose: &str) -> Switch {
    let RuleSource { file, owner } = &rule.origin;
    let target = if is_pattern(pattern) {
        Target::Pattern(Wildcard::new(pattern))
    } else {
        Target::Name(pattern.to_owned())
    };
    if rule.action != DENY {
        return Switch::with_word(target, Position::On, &rule.action, file).kept_by(*owner);
    }

    let setting = if rule.is_from_tools {
        "tools"
    } else {
        "permission.skill"
    };
    let owner = match owner {
        // An exception for one skill would replace this entry, and so switch all the others on.
        Owner::Skilldeck if rule.is_from_tools => Owner::User,
        _ => *owner,
    };
    reader
        .switch_off(target, &format!("{whose}{setting}"), file)
        .kept_by(owner)
}
