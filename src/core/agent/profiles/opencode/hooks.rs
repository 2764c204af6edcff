//! skilldeck's plugin for OpenCode, which has no hooks of any other kind, and what that plugin sends.

use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::{transcripts, transcripts::Database};
use crate::core::{
    agent::{
        Agent,
        running::{
            hooks::{
                Capacity, HookCall, HookCommand, HookEvent, HookScope, HookSetup, Hooks, Mention,
                MentionKind, Obstacle, payload::Payload, script,
            },
            transcript::format::{ConversationStore, Transcript},
        },
        settings::Reader,
    },
    change::Plan,
    sys::{env::Env, error::Result},
};

const PLUGIN: &str = include_str!("plugin.js");

const PROJECT_FILE: &str = ".opencode/plugins/skilldeck.js";

#[derive(Deserialize)]
struct SkillCall {
    name: String,
    folder: Option<PathBuf>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ReadCall {
    file_path: PathBuf,
}

pub struct Plugin;

impl Hooks for Plugin {
    fn file(&self, env: &Env, scope: HookScope) -> PathBuf {
        match scope {
            HookScope::User => Agent::Opencode.home(env).join("plugins/skilldeck.js"),
            HookScope::Project | HookScope::Shared => env.project().join(PROJECT_FILE),
        }
    }

    fn read_setup(&self, reader: &mut Reader) -> HookSetup {
        let env = reader.env;
        let user_file = self.file(env, HookScope::User);
        let mut files = vec![user_file.clone()];
        if !env.flag("OPENCODE_DISABLE_PROJECT_CONFIG") {
            files.extend(env.up_to_top().map(|folder| folder.join(PROJECT_FILE)));
        }

        let installations = files
            .into_iter()
            .filter_map(|file| script::installation(reader, file))
            .collect();
        let ban = if env.flag("OPENCODE_PURE") {
            Some(Obstacle::barred(&user_file, "OPENCODE_PURE"))
        } else {
            None
        };
        HookSetup::under(ban, installations)
    }

    fn install(&self, plan: &mut Plan, file: &Path, command: &HookCommand) -> Result<()> {
        script::install(plan, file, command, PLUGIN)
    }

    fn uninstall(&self, plan: &mut Plan, file: &Path) -> Result<()> {
        script::uninstall(plan, file)
    }

    fn trust_needed(&self, _scope: HookScope) -> Option<&'static str> {
        None
    }

    fn read_call(&self, env: &Env, input: &[u8]) -> Result<HookCall> {
        let payload = Payload::parse(Agent::Opencode, input)?;
        let event = match (
            payload.hook_event_name.as_str(),
            payload.tool_name.as_deref(),
        ) {
            // This also comes for a command that is no skill.
            ("command.execute.before", _) => {
                let typed = transcripts::typed_skill(payload.required("prompt", &payload.prompt)?);
                HookEvent::about(
                    typed.map(|typed| Mention::in_folder(typed.folder, MentionKind::Typed)),
                )
            }
            ("tool.execute.after", Some("skill")) => {
                let call: SkillCall = payload.tool_input()?;
                HookEvent::about([match &call.folder {
                    Some(folder) if folder.is_absolute() => {
                        Mention::in_folder(folder, MentionKind::Called)
                    }
                    _ => Mention::by_name(&call.name, MentionKind::Called),
                }])
            }
            ("tool.execute.after", Some("read")) => {
                let call: ReadCall = payload.tool_input()?;
                HookEvent::about(Mention::of_read(call.file_path))
            }
            ("session.idle", _) => {
                let session = payload.required("session_id", &payload.session_id)?;
                HookEvent::TurnEnded(Transcript::in_database(Database.path(env), session))
            }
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
