//! skilldeck's plugin for OpenCode, which has no hooks of any other kind, and what that plugin sends.

use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::{transcripts, transcripts::Database};
use crate::core::{
    agent::{
        Agent,
        running::{
            hooks::{
                Capacity, HookCall, HookCommand, HookEvent, HookScope, HookSetup, Hooks,
                InstalledHooks, Mention, MentionKind, Obstacle, TIMEOUT_SECONDS, payload::Payload,
            },
            transcript::format::{ConversationStore, Transcript},
        },
        settings::Reader,
    },
    change::Plan,
    files::Node,
    sys::{
        env::Env,
        error::{Error, Result},
        file, text,
    },
};

const PLUGIN: &str = include_str!("plugin.js");

/// What stands before the command in the plugin's text.
const COMMAND_LINE: &str = "const COMMAND = ";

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

        let mut installations = Vec::new();
        for file in files {
            reader.consulted.push(file.clone());
            if let Some(command) = command_in(&file::read_text(&file).unwrap_or_default()) {
                installations.push(InstalledHooks {
                    file,
                    command,
                    obstacle: None,
                });
            }
        }

        let ban = if env.flag("OPENCODE_PURE") {
            Some(Obstacle::barred(&user_file, "OPENCODE_PURE"))
        } else {
            None
        };
        HookSetup::under(ban, installations)
    }

    fn install(&self, plan: &mut Plan, file: &Path, command: &HookCommand) -> Result<()> {
        plan.edit(file, |old| {
            if !old.is_empty() && command_in(&text::decode(old).text).is_none() {
                let message = format!("{} is not a plugin that skilldeck wrote", file.display());
                return Err(Error::refused(message).hint("Give that file another name."));
            }
            let plugin = PLUGIN
                .replace("@TIMEOUT@", &(TIMEOUT_SECONDS * 1000).to_string())
                .replace("@COMMAND@", &serde_json::json!(command.words()).to_string());
            Ok(plugin.into())
        })
    }

    fn uninstall(&self, plan: &mut Plan, file: &Path) -> Result<()> {
        if command_in(&file::read_text(file).unwrap_or_default()).is_some() {
            plan.replace(file, Node::Absent, file)?;
        }
        Ok(())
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

/// The command that a plugin runs, if the plugin is ours. A formatter may have spread it over several lines.
fn command_in(plugin: &str) -> Option<HookCommand> {
    let (_, rest) = plugin.split_once(COMMAND_LINE)?;
    let list = text::regex!(r#"^\[(?:"(?:[^"\\]|\\.)*"|[^"\]])*\]"#).find(rest)?;
    let words: Vec<String> =
        jsonc_parser::parse_to_serde_value(list.as_str(), &Default::default()).ok()?;
    HookCommand::from_words(&words)
}
