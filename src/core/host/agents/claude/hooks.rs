//! skilldeck's hooks in Claude Code's settings, and what Claude Code sends to them.

use std::path::{Path, PathBuf};

use jsonc_parser::{
    cst::{CstNode, CstObject},
    json,
};
use serde::Deserialize;

use super::settings::{self, Layer};
use crate::core::{
    change::Plan,
    host::{
        hooks::{self, HookCall, HookEvent, HookScope, Hooks, Registration},
        settings::Reader,
    },
    sys::{
        config_file::{self, Dialect},
        env::Env,
        error::{Error, Result},
    },
};

/// The event for a skill that the person has typed.
const SKILL_TYPED: &str = "UserPromptExpansion";
/// The event for any tool that the model has called.
const TOOL_USED: &str = "PostToolUse";
const TURN_ENDED: &str = "Stop";
const EVENTS: [&str; 3] = [SKILL_TYPED, TOOL_USED, TURN_ENDED];

/// The tool with which the model calls a skill.
const SKILL_TOOL: &str = "Skill";

/// What Claude Code writes to a hook's stdin.
#[derive(Deserialize)]
struct Input {
    hook_event_name: String,
    cwd: Option<PathBuf>,
    command_name: Option<String>,
    tool_name: Option<String>,
    tool_input: Option<ToolInput>,
    transcript_path: Option<PathBuf>,
}

#[derive(Deserialize)]
struct ToolInput {
    skill: Option<String>,
}

/// The `hooks` setting.
pub struct SettingsHooks;

impl Hooks for SettingsHooks {
    fn registration(&self, env: &Env) -> Registration {
        let layers = settings::layers(&mut Reader::new(env));
        let registered = registered_programs(&layers);
        let Some((file, first_program)) = registered.first() else {
            return Registration::Absent;
        };
        let cause =
            if settings::deciding(&layers, |settings| settings.disable_all_hooks) == Some(true) {
                "disableAllHooks is set".to_owned()
            } else if registered
                .iter()
                .any(|(_, program)| hooks::is_found(env, program))
            {
                return Registration::Working;
            } else {
                format!("the hook runs {first_program}, which is not found")
            };
        Registration::Broken {
            file: file.to_path_buf(),
            cause,
        }
    }

    fn install(&self, plan: &mut Plan, env: &Env, command: &str, scope: HookScope) -> Result<()> {
        edit_settings(plan, env, scope, |root| {
            let hooks = root.object_value_or_create("hooks")?;
            for event in EVENTS {
                install_for(&hooks, event, command)?;
            }
            Some(())
        })
    }

    fn uninstall(&self, plan: &mut Plan, env: &Env, scope: HookScope) -> Result<()> {
        edit_settings(plan, env, scope, remove_ours)
    }

    fn read_call(&self, env: &Env, input: &[u8]) -> Result<HookCall> {
        let input: Input = serde_json::from_slice(input).map_err(|cause| {
            Error::failed(format!(
                "the hook's input is not what Claude Code sends: {cause}"
            ))
            .caused_by(cause)
        })?;
        let event = match input.hook_event_name.as_str() {
            SKILL_TYPED => input.command_name.map(HookEvent::SkillUsed),
            TOOL_USED if input.tool_name.as_deref() == Some(SKILL_TOOL) => input
                .tool_input
                .and_then(|call| call.skill)
                .map(HookEvent::SkillUsed),
            TURN_ENDED => input.transcript_path.map(HookEvent::TurnEnded),
            _ => None,
        };
        Ok(HookCall {
            event_name: input.hook_event_name,
            // The agent may have changed its folder since it started in the project.
            project: env.path_var("CLAUDE_PROJECT_DIR").or(input.cwd),
            event: event.unwrap_or(HookEvent::Other),
        })
    }

    fn reply(&self, call: &HookCall, text: &str) -> String {
        let reply = serde_json::json!({ "hookSpecificOutput": { "hookEventName": call.event_name, "additionalContext": text } });
        reply.to_string()
    }
}

/// The program of each of our hooks for typed skills, with the file that registers it.
fn registered_programs(layers: &[Layer]) -> Vec<(&Path, String)> {
    let mut programs = Vec::new();
    for layer in layers {
        let Some(groups) = layer.settings.hooks.get(SKILL_TYPED) else {
            continue;
        };
        for hook in groups.iter().flat_map(|group| &group.hooks) {
            if let Some(program) = hooks::our_program(&hook.command) {
                programs.push((layer.path.as_path(), program));
            }
        }
    }
    programs
}

/// Plans an edit of a settings file. `edit` gives `None` where the file has an unexpected shape.
fn edit_settings(
    plan: &mut Plan,
    env: &Env,
    scope: HookScope,
    edit: impl Fn(&CstObject) -> Option<()>,
) -> Result<()> {
    let path = match scope {
        HookScope::User => settings::user_file(env),
        HookScope::Project => settings::local_file(env.project()),
    };
    plan.edit(&path, |old| {
        config_file::edit_json(&path, old, Dialect::Json, edit)
    })
}

/// Adds our hook for one event, or gives the one that is there this command.
fn install_for(hooks: &CstObject, event: &str, command: &str) -> Option<()> {
    if let Some(ours) = ours_for(hooks, event).first() {
        if command_of(&ours.hook)? != command {
            ours.hook
                .as_object()?
                .get("command")?
                .set_value(command.into());
        }
        return Some(());
    }
    let entries = json!([{ "type": "command", "command": command }]);
    let group = if event == TOOL_USED {
        json!({ "matcher": SKILL_TOOL, "hooks": entries })
    } else {
        json!({ "hooks": entries })
    };
    hooks.array_value_or_create(event)?.append(group);
    Some(())
}

/// Takes our hooks out, and whatever that leaves empty.
fn remove_ours(root: &CstObject) -> Option<()> {
    let Some(hooks) = root.object_value("hooks") else {
        return Some(());
    };
    for event in EVENTS {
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
        for hook in elements_of(&group, "hooks") {
            if command_of(&hook).is_some_and(|command| hooks::our_program(&command).is_some()) {
                ours.push(OurHook {
                    group: group.clone(),
                    hook,
                });
            }
        }
    }
    ours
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
