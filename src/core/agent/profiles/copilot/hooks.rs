//! skilldeck's file among Copilot CLI's hooks, and what Copilot CLI sends to them.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use jsonc_parser::{cst::CstObject, json};
use serde::Deserialize;

use super::settings;
use crate::core::{
    agent::{
        Agent,
        running::hooks::{
            Capacity, HookCall, HookCommand, HookEvent, HookScope, HookSetup, Hooks, Mention,
            MentionKind, Obstacle, TIMEOUT_SECONDS, groups, groups::Subscription, payload::Payload,
        },
        settings::Reader,
    },
    change::Plan,
    sys::{config_file, config_file::Dialect, env::Env, error::Result, file, text::regex},
};

// Copilot CLI also has names in camel case for these, which choose another form of payload.
const PROMPT_SENT: &str = "UserPromptSubmit";
const TOOL_USED: &str = "PostToolUse";
const TURN_ENDED: &str = "Stop";

const SKILL_TOOL: &str = "skill";

const SUBSCRIPTIONS: [Subscription; 3] = [
    Subscription {
        event: PROMPT_SENT,
        matcher: None,
        delivers: true,
    },
    Subscription {
        event: TOOL_USED,
        matcher: Some("skill|view"),
        delivers: true,
    },
    Subscription {
        event: TURN_ENDED,
        matcher: None,
        delivers: false,
    },
];

/// How a skill that the person has typed opens in the prompt.
const TYPED_SKILL: &str = r#"(?m)^<skill-context name="(?<name>[^"]+)">(?:\nBase directory for this skill: (?<folder>.+))?"#;

#[derive(Default, Deserialize)]
#[serde(default)]
struct HooksFile {
    hooks: BTreeMap<String, Vec<Hook>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Hook {
    command: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Config {
    trusted_folders: Vec<PathBuf>,
    disable_all_hooks: Option<bool>,
}

#[derive(Deserialize)]
struct SkillCall {
    skill: String,
}

#[derive(Deserialize)]
struct ReadCall {
    path: PathBuf,
}

/// The `skilldeck.json` files in the folders of hooks.
pub struct HookFiles;

impl Hooks for HookFiles {
    fn file(&self, env: &Env, scope: HookScope) -> PathBuf {
        match scope {
            HookScope::User => Agent::Copilot.home(env).join("hooks/skilldeck.json"),
            HookScope::Project | HookScope::Shared => {
                env.project().join(".github/hooks/skilldeck.json")
            }
        }
    }

    fn read_setup(&self, reader: &mut Reader) -> HookSetup {
        let env = reader.env;
        let mut installations = Vec::new();
        for scope in [HookScope::User, HookScope::Shared] {
            let file = self.file(env, scope);
            let HooksFile { hooks } = reader.read(&file, Dialect::Json).unwrap_or_default();
            let command_for = |event: &str| {
                hooks
                    .get(event)?
                    .iter()
                    .find_map(|hook| HookCommand::from_script(&hook.command))
            };
            let Some(mut installation) = groups::installation(&file, &SUBSCRIPTIONS, command_for)
            else {
                continue;
            };
            if scope != HookScope::User && installation.obstacle.is_none() {
                installation.obstacle = missing_trust(reader);
            }
            installations.push(installation);
        }
        HookSetup::under(ban(reader), installations)
    }

    fn install(&self, plan: &mut Plan, file: &Path, command: &HookCommand) -> Result<()> {
        plan.edit(file, |old| {
            config_file::edit_json(file, old, Dialect::Json, |root| {
                add_ours(root, &command.script())
            })
        })
    }

    fn uninstall(&self, plan: &mut Plan, file: &Path) -> Result<()> {
        groups::uninstall_from_own_file(plan, file, remove_ours)
    }

    fn trust_needed(&self, scope: HookScope) -> Option<&'static str> {
        match scope {
            HookScope::User => None,
            HookScope::Project | HookScope::Shared => Some(
                "Copilot CLI runs a project's hooks only in a folder that you trust, which it asks when it starts there.",
            ),
        }
    }

    fn read_call(&self, env: &Env, input: &[u8]) -> Result<HookCall> {
        let payload = Payload::parse(Agent::Copilot, input)?;
        let event = match (
            payload.hook_event_name.as_str(),
            payload.tool_name.as_deref(),
        ) {
            (PROMPT_SENT, _) => {
                HookEvent::about(typed_in(payload.required("prompt", &payload.prompt)?))
            }
            (TOOL_USED, Some(SKILL_TOOL)) => {
                let call: SkillCall = payload.tool_input()?;
                HookEvent::about([Mention::by_name(&call.skill, MentionKind::Called)])
            }
            // In this form of payload, `view` may go by Claude Code's name for it.
            (TOOL_USED, Some("view" | "Read")) => {
                let call: ReadCall = payload.tool_input()?;
                HookEvent::about(Mention::of_read(call.path))
            }
            (TURN_ENDED, _) => payload.turn_end(env),
            _ => HookEvent::Other,
        };
        Ok(payload.into_call(event))
    }

    fn reply(&self, _call: &HookCall, text: &str) -> String {
        serde_json::json!({ "additionalContext": text }).to_string()
    }

    fn transcript_lags(&self) -> bool {
        true
    }

    fn capacity(&self) -> Capacity {
        Capacity::Bytes(10_000)
    }
}

fn typed_in(prompt: &str) -> Vec<Mention> {
    let mut mentions = Vec::new();
    for found in regex!(TYPED_SKILL).captures_iter(prompt) {
        mentions.push(match found.name("folder") {
            Some(folder) => Mention::in_folder(folder.as_str().as_ref(), MentionKind::Typed),
            None => Mention::by_name(&found["name"], MentionKind::Typed),
        });
    }
    mentions
}

fn config_file_of(env: &Env) -> PathBuf {
    Agent::Copilot.home(env).join("config.json")
}

fn missing_trust(reader: &mut Reader) -> Option<Obstacle> {
    let env = reader.env;
    let path = config_file_of(env);
    let config: Config = reader.read(&path, Dialect::Jsonc).unwrap_or_default();
    if config
        .trusted_folders
        .iter()
        .any(|folder| env.folder().starts_with(file::resolve(folder)))
    {
        return None;
    }
    Some(Obstacle::untrusted(
        &path,
        "you have not trusted this folder in Copilot CLI",
        "Start copilot here, and have it remember that you trust the folder.",
    ))
}

/// The highest file that sets `disableAllHooks`, if it sets it to true.
fn ban(reader: &mut Reader) -> Option<Obstacle> {
    let env = reader.env;
    let highest_first = [
        env.top().join(".github/copilot/settings.local.json"),
        env.top().join(".github/copilot/settings.json"),
        settings::settings_file(env),
        config_file_of(env),
    ];
    for path in highest_first {
        let config: Config = reader.read(&path, Dialect::Jsonc).unwrap_or_default();
        if let Some(is_disabled) = config.disable_all_hooks {
            return is_disabled.then(|| Obstacle::barred(&path, "disableAllHooks"));
        }
    }
    None
}

fn add_ours(root: &CstObject, script: &str) -> Option<()> {
    if root.get("version").is_none() {
        root.append("version", 1.into());
    }
    let hooks = root.object_value_or_create("hooks")?;
    for Subscription { event, matcher, .. } in SUBSCRIPTIONS {
        if let Some(ours) = groups::ours_in(&hooks, event).first() {
            groups::set_command(ours, script)?;
            continue;
        }
        let hook = json!({ "type": "command", "command": script, "timeoutSec": TIMEOUT_SECONDS });
        let added = hooks.array_value_or_create(event)?.append(hook);
        if let Some(matcher) = matcher {
            added.as_object()?.append("matcher", matcher.into());
        }
    }
    Some(())
}

fn remove_ours(root: &CstObject) -> Option<()> {
    let Some(hooks) = root.object_value("hooks") else {
        return Some(());
    };
    for Subscription { event, .. } in SUBSCRIPTIONS {
        for hook in groups::ours_in(&hooks, event) {
            hook.remove();
            config_file::drop_if_empty(&hooks, event);
            config_file::drop_if_empty(root, "hooks");
        }
    }
    Some(())
}
