//! Copilot CLI's transcripts, which it calls events.

use std::{
    borrow::Cow,
    path::{Path, PathBuf},
    sync::LazyLock,
};

use memchr::memmem::Finder;
use serde::{Deserialize, de::IgnoredAny};

use crate::core::{
    agent::{
        Agent,
        running::transcript::{
            format,
            format::{Event, Recognition, RowFields, TranscriptFormat, Use},
        },
    },
    sys::env::Env,
};

/// The version of the format that is read here.
const VERSION: u64 = 1;

/// A row with none of these cannot matter, so it is not parsed.
static KEYWORDS: LazyLock<[Finder; 2]> =
    LazyLock::new(|| ["\"user.message\"", "\"skill.invoked"].map(Finder::new));

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Row<'a> {
    #[serde(rename = "type")]
    kind: Cow<'a, str>,
    id: Option<Cow<'a, str>>,
    timestamp: Option<Cow<'a, str>>,
    /// Only a subagent's rows have this.
    agent_id: Option<IgnoredAny>,
    data: Data,
}

/// A message, or a skill that was loaded.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Data {
    content: Option<String>,
    /// Set where something other than the person has sent a user message.
    source: Option<IgnoredAny>,
    is_autopilot_continuation: Option<bool>,
    name: Option<String>,
    path: Option<PathBuf>,
}

#[derive(Deserialize)]
struct SessionStart {
    version: u64,
}

/// The files `session-state/ID/events.jsonl`.
pub struct SessionState;

impl TranscriptFormat for SessionState {
    fn folders(&self, env: &Env) -> Vec<PathBuf> {
        vec![Agent::Copilot.home(env).join("session-state")]
    }

    fn is_transcript(&self, path: &Path) -> bool {
        path.ends_with("events.jsonl")
    }

    fn is_of_project(&self, env: &Env, transcript: &Path) -> bool {
        format::worked_in_project(env, &format::head(transcript)) == Some(true)
    }

    fn recognises(&self, row: &RowFields) -> Recognition {
        match row.get::<&str>("type") {
            Some("session.start") => match row.get("data") {
                Some(SessionStart { version }) if version != VERSION => {
                    Recognition::UnknownVersion(version.to_string())
                }
                _ => Recognition::Own,
            },
            Some("user.message" | "skill.invoked") => Recognition::own_if(row.has("data")),
            _ => Recognition::Foreign,
        }
    }

    fn read_row(&self, row: &[u8]) -> Option<Vec<Event>> {
        if !KEYWORDS.iter().any(|word| word.find(row).is_some()) {
            return None;
        }
        let row: Row = serde_json::from_slice(row).ok()?;
        let data = row.data;
        let is_from_person = row.agent_id.is_none()
            && data.source.is_none()
            && data.is_autopilot_continuation != Some(true);
        let event = match &*row.kind {
            "user.message" if is_from_person => Event::Said(data.content?),
            // `skill.invoked_ref` is for a skill that the conversation has loaded before.
            "skill.invoked" | "skill.invoked_ref" => {
                let used = Use::new(&data.name?, row.timestamp.as_deref(), row.id.as_deref());
                Event::Used(used.of_file(data.path.filter(|path| path.is_absolute())))
            }
            _ => return None,
        };
        Some(vec![event])
    }
}
