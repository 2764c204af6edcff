//! skilldeck's extension for Pi, and what that extension sends.

use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::{prompt::TypedSkill, settings};
use crate::core::{
    agent::{
        Agent,
        running::hooks::{
            Capacity, HookCall, HookCommand, HookEvent, HookScope, HookSetup, Hooks, Mention,
            MentionKind, Obstacle, payload::Payload, script,
        },
        settings::Reader,
    },
    change::Plan,
    sys::{env::Env, error::Result},
};

const EXTENSION: &str = include_str!("extension.js");

#[derive(Deserialize)]
struct ReadCall {
    path: PathBuf,
}

pub struct Extension;

impl Hooks for Extension {
    fn file(&self, env: &Env, scope: HookScope) -> PathBuf {
        match scope {
            HookScope::User => Agent::Pi.home(env).join("extensions/skilldeck.js"),
            HookScope::Project | HookScope::Shared => {
                env.project().join(".pi/extensions/skilldeck.js")
            }
        }
    }

    fn read_setup(&self, reader: &mut Reader) -> HookSetup {
        let env = reader.env;
        let mut installations = Vec::from_iter(script::installation(
            reader,
            self.file(env, HookScope::User),
        ));
        if let Some(mut in_project) =
            script::installation(reader, self.file(env, HookScope::Project))
        {
            if !settings::is_trusted(reader) {
                in_project.obstacle = Some(Obstacle::untrusted(
                    &settings::trust_file(env),
                    "you have not trusted this folder in Pi",
                    "Start pi here, and trust the folder when it asks.",
                ));
            } else if env.folder() != env.project() {
                in_project.obstacle = Some(Obstacle::untrusted(
                    &in_project.file,
                    "Pi reads a project's extensions only at the project's top",
                    "Start pi there, or install the hooks for all your projects.",
                ));
            }
            installations.push(in_project);
        }
        HookSetup::under(None, installations)
    }

    fn install(&self, plan: &mut Plan, file: &Path, command: &HookCommand) -> Result<()> {
        script::install(plan, file, command, EXTENSION)
    }

    fn uninstall(&self, plan: &mut Plan, file: &Path) -> Result<()> {
        script::uninstall(plan, file)
    }

    fn trust_needed(&self, scope: HookScope) -> Option<&'static str> {
        (scope != HookScope::User).then_some(
            "Pi runs a project's extensions only in a folder that you trust, which it asks when it starts there.",
        )
    }

    fn read_call(&self, env: &Env, input: &[u8]) -> Result<HookCall> {
        let payload = Payload::parse(Agent::Pi, input)?;
        let event = match payload.hook_event_name.as_str() {
            "before_agent_start" => {
                let typed = TypedSkill::in_message(payload.required("prompt", &payload.prompt)?);
                HookEvent::about(typed.map(|typed| Mention {
                    name: typed.name.to_owned(),
                    path: Some(typed.file.to_owned()),
                    way: MentionKind::Typed,
                }))
            }
            "tool_result" => {
                let call: ReadCall = payload.tool_input()?;
                HookEvent::about(Mention::of_read(call.path))
            }
            "agent_settled" => payload.turn_end(env),
            _ => HookEvent::Other,
        };
        Ok(payload.into_call(event))
    }

    fn reply(&self, _call: &HookCall, text: &str) -> String {
        text.to_owned()
    }

    fn capacity(&self) -> Capacity {
        Capacity::Unlimited
    }
}
