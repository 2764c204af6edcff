//! skilldeck's hooks in Claude Code's settings, and what Claude Code sends to them.

use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::{settings, settings::Layer, subagents};
use crate::core::{
    agent::{
        Agent,
        running::hooks::{
            BlindSpots, Capacity, HookCall, HookCommand, HookEvent, HookScope, HookSetup, Hooks,
            Mention, MentionKind, Obstacle, TIMEOUT_SECONDS, groups, groups::Subscription, payload,
            payload::Payload,
        },
        settings::Reader,
    },
    change::Plan,
    sys::{config_file, config_file::Dialect, env::Env, error::Result},
};

/// The event for a skill that the person has typed.
const SKILL_TYPED: &str = "UserPromptExpansion";
/// The event for any tool that the model has called.
const TOOL_USED: &str = "PostToolUse";
const TURN_ENDED: &str = "Stop";

/// The tool with which the model calls a skill.
const SKILL_TOOL: &str = "Skill";

const SUBSCRIPTIONS: [Subscription; 3] = [
    Subscription {
        event: SKILL_TYPED,
        matcher: None,
        delivers: true,
    },
    Subscription {
        event: TOOL_USED,
        matcher: Some(SKILL_TOOL),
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
    skill: String,
}

pub struct SettingsHooks;

impl Hooks for SettingsHooks {
    fn file(&self, env: &Env, scope: HookScope) -> PathBuf {
        match scope {
            HookScope::User => settings::user_file(env),
            HookScope::Project => settings::local_file(env.project()),
            HookScope::Shared => settings::shared_file(env.project()),
        }
    }

    fn read_setup(&self, reader: &mut Reader) -> HookSetup {
        let layers = settings::layers(reader);
        let ban = ban(&layers);

        let mut installations = Vec::new();
        for layer in &layers {
            let Some(mut installation) = layer
                .settings
                .hooks
                .installation(&layer.path, &SUBSCRIPTIONS)
            else {
                continue;
            };
            // Only the administrator can turn the administrator's hooks off.
            let is_exempt = layer.is_managed && layer.settings.disable_all_hooks != Some(true);
            if ban.is_some() && !is_exempt {
                installation.obstacle = ban.clone();
            }
            installations.push(installation);
        }
        HookSetup { installations, ban }
    }

    fn install(&self, plan: &mut Plan, file: &Path, command: &HookCommand) -> Result<()> {
        plan.edit(file, |old| {
            config_file::edit_json(file, old, Dialect::Json, |root| {
                for subscription in &SUBSCRIPTIONS {
                    groups::install(root, subscription, command, &[("timeout", TIMEOUT_SECONDS)])?;
                }
                Some(())
            })
        })
    }

    fn uninstall(&self, plan: &mut Plan, file: &Path) -> Result<()> {
        plan.edit(file, |old| {
            config_file::edit_json(file, old, Dialect::Json, |root| {
                groups::uninstall(root, &SUBSCRIPTIONS)
            })
        })
    }

    fn trust_needed(&self, _scope: HookScope) -> Option<&'static str> {
        None
    }

    fn read_call(&self, env: &Env, input: &[u8]) -> Result<HookCall> {
        let payload = Payload::parse(Agent::Claude, input)?;
        let event = match (
            payload.hook_event_name.as_str(),
            payload.tool_name.as_deref(),
        ) {
            (SKILL_TYPED, _) => {
                let name = payload.required("command_name", &payload.command_name)?;
                HookEvent::about([Mention::by_name(name, MentionKind::Typed)])
            }
            (TOOL_USED, Some(SKILL_TOOL)) => {
                let call: SkillCall = payload.tool_input()?;
                HookEvent::about([Mention::by_name(&call.skill, MentionKind::Called)])
            }
            (TURN_ENDED, _) => payload.turn_end(env),
            _ => HookEvent::Other,
        };

        // The agent may have changed its folder since it started.
        let started_in = env.path_var("CLAUDE_PROJECT_DIR").or(payload.cwd);
        Ok(HookCall {
            event_name: payload.hook_event_name,
            folder: started_in,
            occasion: None,
            event,
        })
    }

    fn reply(&self, call: &HookCall, text: &str) -> String {
        payload::additional_context(call, text)
    }

    /// The model gets only a short preview of any longer text.
    fn capacity(&self) -> Capacity {
        Capacity::Characters(10_000)
    }

    fn blind_spots(&self, reader: &mut Reader) -> BlindSpots {
        BlindSpots {
            called_forks: true,
            preloads: subagents::preloads(reader),
        }
    }
}

/// The setting that turns the user's hooks off, if one does.
fn ban(layers: &[Layer]) -> Option<Obstacle> {
    let limiting = layers
        .iter()
        .rfind(|layer| layer.is_managed && layer.settings.allow_managed_hooks_only.is_some());
    if let Some(layer) = limiting
        && layer.settings.allow_managed_hooks_only == Some(true)
    {
        return Some(Obstacle::barred(&layer.path, "allowManagedHooksOnly"));
    }

    let deciding = layers
        .iter()
        .rfind(|layer| layer.settings.disable_all_hooks.is_some())?;
    if deciding.settings.disable_all_hooks == Some(true) {
        return Some(Obstacle::barred(&deciding.path, "disableAllHooks"));
    }
    None
}
