//! skilldeck's hooks in Gemini CLI's settings, and what Gemini CLI sends to them.

use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::{settings, settings::Layers};
use crate::core::{
    agent::{
        Agent,
        running::hooks::{
            Capacity, HookCall, HookCommand, HookEvent, HookScope, HookSetup, Hooks, Mention,
            MentionKind, Obstacle, TIMEOUT_SECONDS, groups, groups::Subscription, payload,
            payload::Payload,
        },
        settings::Reader,
    },
    change::Plan,
    sys::{config_file, config_file::Dialect, env::Env, error::Result},
};

const TOOL_USED: &str = "AfterTool";
const TURN_ENDED: &str = "AfterAgent";

/// The tool that loads a skill, whether the person has typed it or the model has chosen it.
const SKILL_TOOL: &str = "activate_skill";
const READ_TOOL: &str = "read_file";

const SUBSCRIPTIONS: [Subscription; 2] = [
    Subscription {
        event: TOOL_USED,
        matcher: Some("activate_skill|read_file"),
        delivers: true,
    },
    Subscription {
        event: TURN_ENDED,
        matcher: None,
        delivers: false,
    },
];

#[derive(Deserialize)]
struct SkillCall {
    name: String,
}

#[derive(Deserialize)]
struct ReadCall {
    #[serde(alias = "absolute_path")]
    file_path: PathBuf,
}

/// The `hooks` setting.
pub struct SettingsHooks;

impl Hooks for SettingsHooks {
    fn file(&self, env: &Env, scope: HookScope) -> PathBuf {
        match scope {
            HookScope::User => settings::user_file(env),
            HookScope::Project | HookScope::Shared => settings::file_in(env.project()),
        }
    }

    fn read_setup(&self, reader: &mut Reader) -> HookSetup {
        let Layers {
            all: layers,
            untrusted,
        } = Layers::read(reader);
        let mut installations = Vec::new();
        for layer in &layers {
            let hooks = &layer.settings.hooks;
            let Some(mut installation) = hooks.installation(&layer.path, &SUBSCRIPTIONS) else {
                continue;
            };
            if let Some(remedy) = untrusted.as_ref().and_then(|reason| reason.remedy.as_ref()) {
                let cause = "you have not trusted this folder in Gemini CLI";
                installation.obstacle =
                    Some(Obstacle::untrusted(&layer.path, cause, remedy.clone()));
            } else if let Some(found) = hooks.ours(TOOL_USED)
                && let Some(switch) = layers.iter().find(|layer| {
                    layer
                        .settings
                        .hooks_config
                        .disabled
                        .contains(&found.hook.command)
                })
            {
                installation.obstacle =
                    Some(Obstacle::barred(&switch.path, "hooksConfig.disabled"));
            }
            installations.push(installation);
        }

        let turned_off =
            settings::file_that_turns_off(&layers, |settings| settings.hooks_config.enabled);
        let ban = turned_off.map(|file| Obstacle::barred(file, "hooksConfig.enabled"));
        HookSetup::under(ban, installations)
    }

    fn install(&self, plan: &mut Plan, file: &Path, command: &HookCommand) -> Result<()> {
        let milliseconds = TIMEOUT_SECONDS * 1000;
        plan.edit(file, |old| {
            config_file::edit_json(file, old, Dialect::JsonWithComments, |root| {
                for subscription in &SUBSCRIPTIONS {
                    groups::install(root, subscription, command, &[("timeout", milliseconds)])?;
                }
                Some(())
            })
        })
    }

    fn uninstall(&self, plan: &mut Plan, file: &Path) -> Result<()> {
        plan.edit(file, |old| {
            config_file::edit_json(file, old, Dialect::JsonWithComments, |root| {
                groups::uninstall(root, &SUBSCRIPTIONS)
            })
        })
    }

    fn trust_needed(&self, _scope: HookScope) -> Option<&'static str> {
        Some(
            "Gemini CLI runs hooks only in a folder that you trust, which it asks when it starts there.",
        )
    }

    fn read_call(&self, env: &Env, input: &[u8]) -> Result<HookCall> {
        let payload = Payload::parse(Agent::Gemini, input)?;
        let event = match (
            payload.hook_event_name.as_str(),
            payload.tool_name.as_deref(),
        ) {
            (TOOL_USED, Some(SKILL_TOOL)) => {
                let call: SkillCall = payload.tool_input()?;
                HookEvent::about([Mention::by_name(&call.name, MentionKind::Called)])
            }
            (TOOL_USED, Some(READ_TOOL)) => {
                let call: ReadCall = payload.tool_input()?;
                HookEvent::about(Mention::of_read(call.file_path))
            }
            (TURN_ENDED, _) => payload.turn_end(env),
            _ => HookEvent::Other,
        };
        Ok(payload.into_call(event))
    }

    fn reply(&self, call: &HookCall, text: &str) -> String {
        // Gemini CLI escapes angle brackets, which a rule about `Vec<T>` would otherwise teach the model to write.
        if text.contains(['<', '>']) {
            let text = format!("{text}\n(Above, &lt; and &gt; stand for angle brackets.)");
            return payload::additional_context(call, &text);
        }
        payload::additional_context(call, text)
    }

    /// The skill's text and ours are cut together near 64 KB, so half is left for the skill.
    fn capacity(&self) -> Capacity {
        Capacity::Bytes(32_000)
    }
}
