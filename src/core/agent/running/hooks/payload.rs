//! What the agents write to a hook's stdin, and read from its stdout. They have all taken their forms from Claude
//! Code's.

use std::path::PathBuf;

use serde::Deserialize;
use serde_json::value::RawValue;

use super::{HookCall, HookEvent};
use crate::core::{
    agent::{Agent, running::transcript::format::Transcript},
    sys::{
        env::Env,
        error::{Error, Result},
    },
};

/// The fields that any agent sends. Each event has only some.
#[derive(Deserialize)]
pub struct Payload<'a> {
    pub hook_event_name: String,
    pub session_id: Option<String>,
    pub turn_id: Option<String>,
    pub cwd: Option<PathBuf>,
    pub prompt: Option<String>,
    pub command_name: Option<String>,
    pub tool_name: Option<String>,
    /// Its form depends on the tool, so it is read only for the tools that matter.
    #[serde(borrow)]
    tool_input: Option<&'a RawValue>,
    transcript_path: Option<PathBuf>,
}

impl<'a> Payload<'a> {
    pub fn parse(agent: Agent, input: &'a [u8]) -> Result<Self> {
        serde_json::from_slice(input).map_err(|cause| {
            let agent = agent.title();
            Error::failed(format!(
                "the hook's input is not what {agent} sends: {cause}"
            ))
        })
    }

    /// A field that this event must have.
    pub fn required<'v>(&self, name: &str, value: &'v Option<String>) -> Result<&'v str> {
        value.as_deref().ok_or_else(|| {
            Error::failed(format!(
                "the hook's input for {} has no {name}",
                self.hook_event_name
            ))
        })
    }

    pub fn tool_input<T: Deserialize<'a>>(&self) -> Result<T> {
        let input = self.tool_input.map_or("null", RawValue::get);
        serde_json::from_str(input).map_err(|cause| {
            let tool = self.tool_name.as_deref().unwrap_or_default();
            Error::failed(format!(
                "the input of the tool {tool} has an unknown form: {cause}"
            ))
        })
    }

    /// The event for the end of a turn. A conversation that is not being saved has no transcript.
    pub fn turn_end(&self, env: &Env) -> HookEvent {
        match &self.transcript_path {
            Some(path) if !path.as_os_str().is_empty() => {
                HookEvent::TurnEnded(Transcript::in_file(env.expand(path)))
            }
            _ => HookEvent::Other,
        }
    }

    pub fn into_call(self, event: HookEvent) -> HookCall {
        HookCall {
            event_name: self.hook_event_name,
            folder: self.cwd,
            occasion: self.turn_id.or(self.session_id),
            event,
        }
    }
}

/// The reply in which Claude Code, Codex and Gemini CLI take text for the model.
pub fn additional_context(call: &HookCall, text: &str) -> String {
    let reply = serde_json::json!({
        "hookSpecificOutput": { "hookEventName": call.event_name, "additionalContext": text }
    });
    reply.to_string()
}
