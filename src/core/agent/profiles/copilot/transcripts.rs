//! Copilot CLI's transcripts, which it calls events.

use std::{
    borrow::Cow,
    path::{Path, PathBuf},
    sync::LazyLock,
};

use serde::{Deserialize, de::IgnoredAny};
use serde_json::value::RawValue;

use super::catalog::BY_NAME;
use crate::core::{
    agent::{
        Agent,
        running::transcript::{
            Detail, Event, How, Offered, RowStamp, SavedCatalog, TurnKind, format,
            format::{Keywords, Recognition, RowFields, TranscriptFormat},
        },
    },
    sys::{env::Env, text::regex},
};

/// The version of the format that is read here.
const VERSION: u64 = 1;

/// The rows that are parsed, by what they start with. Of the results of tools, only the failures are.
static KINDS: LazyLock<Keywords> = LazyLock::new(|| {
    Keywords::new(&[
        "\"user.message\"",
        "\"skill.invoked",
        "\"session.start\"",
        "\"system.message\"",
        "\"abort\"",
        "\"tool.execution_start\"",
        "\"success\":false",
    ])
});
static REPLIES: LazyLock<Keywords> = LazyLock::new(|| Keywords::new(&["\"assistant.message\""]));

const WORDS_OF_REFUSAL: &str = "The user rejected this tool call. User feedback: ";
const ENTRY: &str = r"(?s)<skill>\s*<name>(?<name>[^<]*)</name>\s*<description>.*?</skill>";

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Row<'a> {
    #[serde(rename = "type")]
    kind: Cow<'a, str>,
    id: Option<Cow<'a, str>>,
    timestamp: Option<Cow<'a, str>>,
    /// Only a subagent's rows have this.
    agent_id: Option<IgnoredAny>,
    #[serde(borrow)]
    data: Data<'a>,
}

/// The fields of all kinds of rows.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Data<'a> {
    content: Option<String>,
    /// Who has sent a message in the person's name.
    source: Option<IgnoredAny>,
    is_autopilot_continuation: Option<bool>,
    /// It is `steering` for a message that reaches the agent while it works.
    delivery: Option<String>,
    name: Option<String>,
    path: Option<PathBuf>,
    trigger: Option<String>,
    reason: Option<String>,
    session_id: Option<String>,
    context: Option<Surroundings>,
    tool_call_id: Option<String>,
    tool_name: Option<String>,
    #[serde(borrow)]
    arguments: Option<&'a RawValue>,
    error: Option<ToolError>,
}

#[derive(Deserialize)]
struct Surroundings {
    cwd: Option<PathBuf>,
}

#[derive(Deserialize)]
struct ToolError {
    message: String,
}

#[derive(Deserialize)]
struct SkillCall {
    skill: String,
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

    fn resume_command(&self) -> &'static str {
        "copilot --resume="
    }

    fn read_row(&self, row: &[u8], detail: Detail) -> Option<Vec<Event>> {
        if !(KINDS.any_at_start_of(row) || (detail == Detail::Full && REPLIES.any_at_start_of(row)))
        {
            return None;
        }
        let Row {
            kind,
            id,
            timestamp,
            agent_id,
            data,
        } = serde_json::from_slice(row).ok()?;
        let stamp = RowStamp::new(timestamp.as_deref(), id.as_deref());
        let is_main = agent_id.is_none();
        let is_from_person =
            is_main && data.source.is_none() && data.is_autopilot_continuation != Some(true);

        let event = match &*kind {
            "session.start" => Event::Began {
                id: data.session_id,
                folder: data.context.and_then(|context| context.cwd),
                is_with_person: true,
            },
            "user.message" if is_from_person => {
                let kind = if data.delivery.as_deref() == Some("steering") {
                    TurnKind::MidTurn
                } else {
                    TurnKind::Turn
                };
                stamp.said(kind, &data.content?)?
            }
            "abort" if data.reason?.starts_with("user") => stamp.said(TurnKind::Interrupt, "")?,
            "system.message" if is_main => Event::OfferedAlready(catalog_in(&data.content?)?),
            "assistant.message" if is_main => Event::Replied(data.content?),
            "tool.execution_start" if data.tool_name.as_deref() == Some("skill") => {
                let SkillCall { skill } = serde_json::from_str(data.arguments?.get()).ok()?;
                Event::Used(
                    stamp
                        .use_of(&skill, How::Chosen)
                        .by_call(data.tool_call_id.as_deref()),
                )
            }
            "tool.execution_start" if detail == Detail::Full => {
                Event::called(&data.tool_name?, data.arguments)
            }
            "tool.execution_complete" => {
                let error = data.error?.message;
                let (cause, words) = match error.split_once(WORDS_OF_REFUSAL) {
                    Some((_, words)) => ("you refused it", words),
                    None => (error.as_str(), ""),
                };
                let failed = Event::Failed {
                    call: Some(data.tool_call_id?),
                    cause: cause.to_owned(),
                };
                return Some(
                    [failed]
                        .into_iter()
                        .chain(stamp.said(TurnKind::Refusal, words))
                        .collect(),
                );
            }
            // The second is for a skill that the conversation has loaded before.
            "skill.invoked" | "skill.invoked_ref" => {
                let file = data.path.filter(|path| path.is_absolute());
                match data.trigger.as_deref() {
                    Some("user-invoked") => {
                        Event::Used(stamp.use_of(&data.name?, How::Typed).of_file(file))
                    }
                    _ => Event::Loaded(stamp.use_of(&data.name?, How::Chosen).of_file(file)),
                }
            }
            _ => return None,
        };
        Some(vec![event])
    }
}

fn catalog_in(system_prompt: &str) -> Option<SavedCatalog> {
    let (_, rest) = system_prompt.split_once("<available_skills>")?;
    let mut catalog = SavedCatalog::default();
    for entry in regex!(ENTRY).captures_iter(rest.split("</available_skills>").next()?) {
        catalog.add(&entry["name"], Offered::Full, &entry[0]);
    }
    if let Some((_, names)) = rest.split_once(BY_NAME) {
        for name in names.lines().next()?.split("... and").next()?.split(", ") {
            catalog.add(name, Offered::Name, name);
        }
    }
    Some(catalog)
}
