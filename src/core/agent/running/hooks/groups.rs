//! The `hooks` setting as Claude Code, Codex and Gemini CLI have it: for each event, groups of hooks under a matcher.

use std::{collections::BTreeMap, path::Path};

use jsonc_parser::{
    cst::{CstInputValue, CstNode, CstObject},
    json,
};
use serde::{Deserialize, de::IgnoredAny};
use serde_json::Number;

use super::{HookCommand, InstalledHooks, Obstacle};
use crate::core::{
    change::Plan,
    files::Node,
    sys::{config_file, config_file::Dialect, error::Result},
};

/// An event that we listen to.
pub struct Subscription {
    pub event: &'static str,
    /// The tools that it is limited to.
    pub matcher: Option<&'static str>,
    /// Whether learnings are delivered on it.
    pub delivers: bool,
}

/// The setting, as it is read.
#[derive(Debug, Default, Deserialize)]
pub struct HookGroups(BTreeMap<String, Entry>);

#[derive(Debug, Deserialize)]
#[serde(untagged)]
enum Entry {
    Groups(Vec<Group>),
    /// An option that stands among the events.
    Other(IgnoredAny),
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
struct Group {
    matcher: Option<String>,
    hooks: Vec<Hook>,
}

/// One hook's fields, as far as they matter here.
#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Hook {
    pub command: String,
    pub timeout: Option<Number>,
    pub status_message: Option<String>,
    pub additional_context_limit: Option<Number>,
}

/// One of our hooks, and where it stands.
pub struct FoundHook<'a> {
    pub hook: &'a Hook,
    pub command: HookCommand,
    pub matcher: Option<&'a str>,
    pub group_index: usize,
    pub hook_index: usize,
}

impl HookGroups {
    /// Our first hook for an event.
    pub fn ours(&self, event: &str) -> Option<FoundHook<'_>> {
        let Entry::Groups(groups) = self.0.get(event)? else {
            return None;
        };
        for (group_index, group) in groups.iter().enumerate() {
            for (hook_index, hook) in group.hooks.iter().enumerate() {
                if let Some(command) = HookCommand::from_script(&hook.command) {
                    return Some(FoundHook {
                        hook,
                        command,
                        matcher: group.matcher.as_deref(),
                        group_index,
                        hook_index,
                    });
                }
            }
        }
        None
    }

    /// Our hooks in the file that this was read from, if it has any.
    pub fn installation(
        &self,
        file: &Path,
        subscriptions: &[Subscription],
    ) -> Option<InstalledHooks> {
        installation(file, subscriptions, |event| Some(self.ours(event)?.command))
    }
}

/// Our hooks in a file, given a way to find our command for an event. They count as broken if a hook that delivers
/// learnings is missing.
pub fn installation(
    file: &Path,
    subscriptions: &[Subscription],
    command_for: impl Fn(&str) -> Option<HookCommand>,
) -> Option<InstalledHooks> {
    let command = subscriptions
        .iter()
        .find_map(|wanted| command_for(wanted.event))?;
    let missing = subscriptions
        .iter()
        .find(|wanted| wanted.delivers && command_for(wanted.event).is_none());
    Some(InstalledHooks {
        file: file.to_owned(),
        command,
        obstacle: missing.map(|missing| {
            Obstacle::broken(file, format!("the hook for {} is missing", missing.event))
        }),
    })
}

/// Adds our hook for an event with these extra fields, or updates the command of an existing one.
pub fn install(
    root: &CstObject,
    subscription: &Subscription,
    command: &HookCommand,
    options: &[(&str, u64)],
) -> Option<()> {
    let hooks = root.object_value_or_create("hooks")?;
    let script = command.script();
    if let Some(ours) = ours_for(&hooks, subscription.event).first() {
        return set_command(&ours.hook, &script);
    }

    let mut fields: Vec<(String, CstInputValue)> = vec![
        ("type".into(), "command".into()),
        ("command".into(), script.into()),
    ];
    for (name, number) in options {
        fields.push(((*name).into(), (*number).into()));
    }
    let entries = CstInputValue::Array(vec![CstInputValue::Object(fields)]);
    let group = match subscription.matcher {
        Some(matcher) => json!({ "matcher": matcher, "hooks": entries }),
        None => json!({ "hooks": entries }),
    };
    hooks
        .array_value_or_create(subscription.event)?
        .append(group);
    Some(())
}

/// Takes our hooks out, and whatever that leaves empty.
pub fn uninstall(root: &CstObject, subscriptions: &[Subscription]) -> Option<()> {
    let Some(hooks) = root.object_value("hooks") else {
        return Some(());
    };
    for Subscription { event, .. } in subscriptions {
        for OurHook { group, hook } in ours_for(&hooks, event) {
            hook.remove();
            if group.array_value("hooks")?.elements().is_empty() {
                group.remove();
                config_file::drop_if_empty(&hooks, event);
                config_file::drop_if_empty(root, "hooks");
            }
        }
    }
    Some(())
}

/// One of our hooks in a file that is being edited.
struct OurHook {
    group: CstObject,
    hook: CstNode,
}

fn ours_for(hooks: &CstObject, event: &str) -> Vec<OurHook> {
    let mut ours = Vec::new();
    for group in elements_of(hooks, event)
        .iter()
        .filter_map(CstNode::as_object)
    {
        for hook in ours_in(&group, "hooks") {
            ours.push(OurHook {
                group: group.clone(),
                hook,
            });
        }
    }
    ours
}

/// Our hooks in the list under a key.
pub fn ours_in(object: &CstObject, key: &str) -> Vec<CstNode> {
    let mut hooks = elements_of(object, key);
    hooks.retain(|hook| {
        command_of(hook).is_some_and(|script| HookCommand::from_script(&script).is_some())
    });
    hooks
}

/// Sets a hook's command. An equal command is not rewritten, so that its spelling stays.
pub fn set_command(hook: &CstNode, script: &str) -> Option<()> {
    if command_of(hook)? != script {
        hook.as_object()?.get("command")?.set_value(script.into());
    }
    Some(())
}

fn elements_of(object: &CstObject, key: &str) -> Vec<CstNode> {
    object
        .array_value(key)
        .map(|list| list.elements())
        .unwrap_or_default()
}

fn command_of(hook: &CstNode) -> Option<String> {
    let command = hook.as_object()?.get("command")?.value()?;
    command.as_string_lit()?.decoded_value().ok()
}

/// Plans taking our hooks out of a file that holds nothing but hooks. It is removed if none is left.
pub fn uninstall_from_own_file(
    plan: &mut Plan,
    file: &Path,
    remove_ours: impl Fn(&CstObject) -> Option<()>,
) -> Result<()> {
    let mut has_become_empty = false;
    plan.edit(file, |old| {
        let new = config_file::edit_json(file, old, Dialect::Json, remove_ours)?;
        let content: Vec<_> = new
            .iter()
            .copied()
            .filter(|byte| !byte.is_ascii_whitespace())
            .collect();
        has_become_empty = new != old && (content == b"{}" || content == br#"{"version":1}"#);
        Ok(new)
    })?;
    if has_become_empty && !file.is_symlink() {
        plan.replace(file, Node::Absent, file)?;
    }
    Ok(())
}
