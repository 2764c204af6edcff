//! Our hooks in Claude Code's settings.

use std::path::{Path, PathBuf};

use jsonc_parser::{
    cst::{CstNode, CstObject},
    json,
};

use crate::core::{
    change::Plan,
    host::settings::claude::{self, Layers},
    sys::{
        config_file::{self, Dialect},
        env::Env,
        error::{At, Result},
        file, process,
    },
};

const EVENTS: [&str; 3] = ["UserPromptExpansion", "PostToolUse", "Stop"];

fn settings_file(env: &Env, in_project: bool) -> PathBuf {
    if in_project {
        claude::local_file(env.project())
    } else {
        claude::user_file(env)
    }
}

/// The program that a hook's command runs, where the hook is ours.
fn our_program(command: &str) -> Option<String> {
    let [program, hook, run] = <[String; 3]>::try_from(shlex::split(command)?).ok()?;
    (hook == "hook" && run == "run" && file::name_of(program.as_ref()).starts_with("skilldeck"))
        .then_some(program)
}

/// Our hooks, as Claude Code's settings have them.
#[derive(Debug, Clone, PartialEq)]
pub enum Registration {
    Absent,
    /// They are there, but would not run.
    Broken {
        file: PathBuf,
        cause: String,
    },
    Working,
}

impl Registration {
    pub fn read(env: &Env, layers: &Layers) -> Self {
        let programs = |event: &'static str| {
            layers.0.iter().flat_map(move |(file, settings)| {
                let hooks = settings
                    .hooks
                    .get(event)
                    .into_iter()
                    .flatten()
                    .flat_map(|group| &group.hooks);
                hooks.filter_map(move |hook| Some((file, our_program(&hook.command)?)))
            })
        };
        let is_found = |program: &str| {
            if program.contains('/') {
                file::is_executable(program.as_ref())
            } else {
                env.which(program).is_some()
            }
        };
        let Some((file, program)) = programs(EVENTS[0]).next() else {
            return Self::Absent;
        };
        let broken = |cause| Self::Broken {
            file: file.clone(),
            cause,
        };
        if layers.last(|settings| settings.disable_all_hooks) == Some(true) {
            broken("disableAllHooks is set".into())
        } else if programs(EVENTS[0]).any(|(_, program)| is_found(&program)) {
            Self::Working
        } else {
            broken(format!("the hook runs {program}, which is not found"))
        }
    }
}

fn command_of(hook: &CstNode) -> Option<String> {
    hook.as_object()?
        .get("command")?
        .value()?
        .as_string_lit()?
        .decoded_value()
        .ok()
}

/// Each hook of ours for an event, with the group that holds it.
fn ours(hooks: &CstObject, event: &str) -> Vec<(CstObject, CstNode)> {
    let groups = hooks
        .array_value(event)
        .into_iter()
        .flat_map(|groups| groups.elements())
        .filter_map(|group| group.as_object());
    let entries = groups.flat_map(|group| {
        group
            .array_value("hooks")
            .into_iter()
            .flat_map(|list| list.elements())
            .map(move |hook| (group.clone(), hook))
    });
    entries
        .filter(|(_, hook)| command_of(hook).is_some_and(|command| our_program(&command).is_some()))
        .collect()
}

pub fn this_program() -> Result<PathBuf> {
    std::env::current_exe().at("find", "this program".as_ref())
}

/// `binary` is this program. The hook names it by its path unless PATH finds it.
pub fn plan_install(env: &Env, binary: &Path, in_project: bool) -> Result<Plan> {
    let is_on_path = env
        .which("skilldeck")
        .is_some_and(|found| file::resolve(&found) == file::resolve(binary));
    let command = format!(
        "{} hook run",
        if is_on_path {
            "skilldeck".into()
        } else {
            process::quote(&binary.to_string_lossy())
        }
    );
    let (path, mut plan) = (
        settings_file(env, in_project),
        Plan::new("Install skilldeck's hooks in Claude Code"),
    );
    let install = |root: &CstObject| {
        let hooks = root.object_value_or_create("hooks")?;
        for event in EVENTS {
            match ours(&hooks, event).first() {
                Some((_, hook)) if command_of(hook)? == command => {}
                Some((_, hook)) => hook
                    .as_object()?
                    .get("command")?
                    .set_value(command.as_str().into()),
                None => {
                    let entries = json!([{ "type": "command", "command": (command.as_str()) }]);
                    let group = if event == "PostToolUse" {
                        json!({ "matcher": "Skill", "hooks": entries })
                    } else {
                        json!({ "hooks": entries })
                    };
                    hooks.array_value_or_create(event)?.append(group);
                }
            }
        }
        Some(())
    };
    plan.edit(&path, |old| {
        config_file::edit_json(&path, old, Dialect::Json, install)
    })?;
    plan.note("Claude Code then gets a skill's learnings whenever the skill is typed or called, and corrections go to the inbox.");
    Ok(plan)
}

pub fn plan_uninstall(env: &Env, in_project: bool) -> Result<Plan> {
    let (path, mut plan) = (
        settings_file(env, in_project),
        Plan::new("Remove skilldeck's hooks from Claude Code"),
    );
    let uninstall = |root: &CstObject| {
        let Some(hooks) = root.object_value("hooks") else {
            return Some(());
        };
        for event in EVENTS {
            for (group, hook) in ours(&hooks, event) {
                hook.remove();
                if group.array_value("hooks")?.elements().is_empty() {
                    group.remove();
                    config_file::drop_if_empty(&hooks, event);
                    config_file::drop_if_empty(root, "hooks");
                }
            }
        }
        Some(())
    };
    plan.edit(&path, |old| {
        config_file::edit_json(&path, old, Dialect::Json, uninstall)
    })?;
    Ok(plan)
}
