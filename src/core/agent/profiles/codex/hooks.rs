//! skilldeck's hooks in Codex's `hooks.json`, and what Codex sends to them.

use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::{printed_files, trust::Trust};
use crate::core::{
    agent::{
        Agent,
        running::hooks::{
            Capacity, HookCall, HookCommand, HookEvent, HookScope, HookSetup, Hooks, Mention,
            MentionKind, TIMEOUT_SECONDS, groups,
            groups::{HookGroups, Subscription},
            payload,
            payload::Payload,
        },
        settings::Reader,
    },
    change::Plan,
    sys::{config_file, config_file::Dialect, env::Env, error::Result, text::regex},
};

const PROMPT_SENT: &str = "UserPromptSubmit";
const TOOL_USED: &str = "PostToolUse";
const TURN_ENDED: &str = "Stop";

/// The model has no tool for skills. It prints a skill's file with this one.
const SHELL_TOOL: &str = "Bash";

const SUBSCRIPTIONS: [Subscription; 3] = [
    Subscription {
        event: PROMPT_SENT,
        matcher: None,
        delivers: true,
    },
    Subscription {
        event: TOOL_USED,
        matcher: Some(SHELL_TOOL),
        delivers: true,
    },
    Subscription {
        event: TURN_ENDED,
        matcher: None,
        delivers: false,
    },
];

const PROJECT_FILE: &str = ".codex/hooks.json";

/// `$name`, or the link `[$name](path)` that Codex makes of a skill that is picked from its list.
const NAMED_SKILL: &str =
    r"\[\$(?<label>[A-Za-z0-9_:-]+)\]\s*\((?<path>[^)]+)\)|\$(?<name>[A-Za-z0-9_:-]+)";

#[derive(Default, Deserialize)]
#[serde(default)]
struct HooksFile {
    hooks: HookGroups,
}

#[derive(Deserialize)]
struct ShellCall {
    command: String,
}

pub struct HooksJson;

impl Hooks for HooksJson {
    fn file(&self, env: &Env, scope: HookScope) -> PathBuf {
        match scope {
            HookScope::User => Agent::Codex.home(env).join("hooks.json"),
            HookScope::Project | HookScope::Shared => env.project().join(PROJECT_FILE),
        }
    }

    fn read_setup(&self, reader: &mut Reader) -> HookSetup {
        let env = reader.env;
        let trust = Trust::read(reader);
        let user_file = self.file(env, HookScope::User);
        let mut files = vec![user_file.clone()];
        for folder in env.up_to_top() {
            let file = folder.join(PROJECT_FILE);
            if file != user_file {
                files.push(file);
            }
        }

        let mut installations = Vec::new();
        for file in files {
            let HooksFile { hooks } = reader.read(&file, Dialect::Json).unwrap_or_default();
            let Some(mut installation) = hooks.installation(&file, &SUBSCRIPTIONS) else {
                continue;
            };
            if file != user_file && installation.obstacle.is_none() {
                installation.obstacle = trust.missing_for_project(env);
            }
            for Subscription {
                event, delivers, ..
            } in &SUBSCRIPTIONS
            {
                if *delivers
                    && installation.obstacle.is_none()
                    && let Some(hook) = hooks.ours(event)
                {
                    installation.obstacle = trust.missing_for_hook(&file, event, &hook);
                }
            }
            installations.push(installation);
        }
        HookSetup::under(trust.ban, installations)
    }

    fn install(&self, plan: &mut Plan, file: &Path, command: &HookCommand) -> Result<()> {
        plan.edit(file, |old| {
            config_file::edit_json(file, old, Dialect::Json, |root| {
                for subscription in &SUBSCRIPTIONS {
                    let mut options = vec![("timeout", TIMEOUT_SECONDS)];
                    if subscription.delivers {
                        // Without this, Codex cuts the middle out of a long text.
                        options.push(("additionalContextLimit", 0));
                    }
                    groups::install(root, subscription, command, &options)?;
                }
                Some(())
            })
        })
    }

    fn uninstall(&self, plan: &mut Plan, file: &Path) -> Result<()> {
        groups::uninstall_from_own_file(plan, file, |root| groups::uninstall(root, &SUBSCRIPTIONS))
    }

    fn trust_needed(&self, scope: HookScope) -> Option<&'static str> {
        Some(match scope {
            HookScope::User => {
                "Codex runs the hooks only once you trust them, which it asks at its next start."
            }
            HookScope::Project | HookScope::Shared => {
                "Codex runs the hooks only once you trust them and this folder, which it asks at its next start."
            }
        })
    }

    fn read_call(&self, env: &Env, input: &[u8]) -> Result<HookCall> {
        let payload = Payload::parse(Agent::Codex, input)?;
        let event = match (
            payload.hook_event_name.as_str(),
            payload.tool_name.as_deref(),
        ) {
            (PROMPT_SENT, _) => {
                HookEvent::about(named_in(payload.required("prompt", &payload.prompt)?))
            }
            (TOOL_USED, Some(SHELL_TOOL)) => {
                let call: ShellCall = payload.tool_input()?;
                let files = printed_files::skills_printed_by(&call.command);
                HookEvent::about(files.into_iter().filter_map(Mention::of_read))
            }
            (TURN_ENDED, _) => payload.turn_end(env),
            _ => HookEvent::Other,
        };
        Ok(payload.into_call(event))
    }

    fn reply(&self, call: &HookCall, text: &str) -> String {
        payload::additional_context(call, text)
    }

    fn capacity(&self) -> Capacity {
        Capacity::Unlimited
    }
}

/// The skills that a prompt may name.
fn named_in(prompt: &str) -> Vec<Mention> {
    let mut mentions = Vec::new();
    if !prompt.contains('$') {
        return mentions;
    }
    for found in regex!(NAMED_SKILL).captures_iter(prompt) {
        if let Some(name) = found.name("name") {
            mentions.push(Mention::by_name(name.as_str(), MentionKind::Named));
            continue;
        }
        // A link may also lead to an app or to a server.
        let path = found["path"].trim().trim_start_matches("skill://");
        if let Some(linked) = Mention::of_read(path.into()) {
            mentions.push(Mention {
                way: MentionKind::Named,
                ..linked
            });
        }
    }
    mentions
}
