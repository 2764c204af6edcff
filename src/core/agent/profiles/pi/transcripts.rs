//! Pi's transcripts, which it calls sessions.

use std::{
    borrow::Cow,
    path::{Path, PathBuf},
    sync::LazyLock,
};

use serde::{Deserialize, de::IgnoredAny};
use serde_json::value::RawValue;

use super::{prompt::TypedSkill, settings::Layer};
use crate::core::{
    agent::{
        Agent, Scope,
        running::transcript::{
            Detail, Event, How, Offered, RowStamp, SavedCatalog, TurnKind, format,
            format::{ContentBlock, Keywords, Recognition, RowFields, TranscriptFormat},
        },
        settings::Reader,
    },
    skill::file::is_skill_file,
    sys::{env::Env, text::regex},
};

/// The newest version of the format that is read here.
const VERSION: u64 = 3;

static BY_ROLE: LazyLock<Keywords> = LazyLock::new(|| {
    Keywords::new(&[
        "\"role\":\"user\"",
        "\"role\":\"system\"",
        "\"type\":\"session\"",
    ])
});
static REPLY: LazyLock<Keywords> = LazyLock::new(|| Keywords::new(&["\"role\":\"assistant\""]));
/// What makes a reply matter in a brief reading.
static TELLING: LazyLock<Keywords> =
    LazyLock::new(|| Keywords::new(&["SKILL.md\"", "\"stopReason\":\"aborted\""]));
static FAILURE: LazyLock<Keywords> = LazyLock::new(|| Keywords::new(&["\"isError\":true"]));

const ENTRY: &str = r"(?s)  <skill>\s*<name>(?<name>[^<]*)</name>.*?</skill>";

#[derive(Deserialize)]
struct Row<'a> {
    #[serde(rename = "type")]
    kind: Cow<'a, str>,
    id: String,
    timestamp: String,
    cwd: Option<PathBuf>,
    #[serde(borrow)]
    message: Option<Message<'a>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Message<'a> {
    role: Cow<'a, str>,
    #[serde(borrow)]
    content: Option<&'a RawValue>,
    sections: Option<Sections>,
    stop_reason: Option<String>,
    tool_call_id: Option<String>,
    is_error: Option<bool>,
}

#[derive(Deserialize)]
struct Sections {
    preamble: Option<IgnoredAny>,
    skills: Option<String>,
}

#[derive(Deserialize)]
struct ReadCall {
    path: PathBuf,
}

/// The files `sessions/FOLDER/TIME_ID.jsonl`.
pub struct Sessions;

impl TranscriptFormat for Sessions {
    fn folders(&self, env: &Env) -> Vec<PathBuf> {
        let in_settings = || {
            Layer::read(&mut Reader::new(env), Scope::User)
                .settings
                .session_dir
                .map(|path| env.expand(path))
        };
        let mut folders = vec![Agent::Pi.home(env).join("sessions")];
        if let Some(moved) = env
            .path_var("PI_CODING_AGENT_SESSION_DIR")
            .or_else(in_settings)
            && !moved.starts_with(&folders[0])
        {
            folders.push(moved);
        }
        folders
    }

    fn is_transcript(&self, _path: &Path) -> bool {
        true
    }

    fn is_of_project(&self, env: &Env, transcript: &Path) -> bool {
        format::worked_in_project(env, &format::head(transcript)) == Some(true)
    }

    fn resume_command(&self) -> &'static str {
        "pi --session "
    }

    fn recognises(&self, row: &RowFields) -> Recognition {
        match (row.get::<&str>("type"), row.get::<u64>("version")) {
            (Some("session"), Some(version)) if version > VERSION => {
                Recognition::UnknownVersion(version.to_string())
            }
            (Some("session"), _) => Recognition::own_if(row.has("cwd")),
            (Some("message"), _) => Recognition::own_if(row.has("parentId") && row.has("message")),
            _ => Recognition::Foreign,
        }
    }

    fn read_row(&self, row: &[u8], detail: Detail) -> Option<Vec<Event>> {
        let matters = if REPLY.any_at_start_of(row) {
            detail == Detail::Full || TELLING.any_in(row)
        } else {
            BY_ROLE.any_at_start_of(row) || FAILURE.any_in(row)
        };
        if !matters {
            return None;
        }
        let row: Row = serde_json::from_slice(row).ok()?;
        if row.kind == "session" {
            return Some(vec![Event::Began {
                id: Some(row.id),
                folder: row.cwd,
                is_with_person: true,
            }]);
        }

        // A row's id has only eight digits, so the time is needed to tell it from those of other conversations.
        let id = format!("{} {}", row.id, row.timestamp);
        let stamp = RowStamp::new(Some(&row.timestamp), Some(&id));
        let message = row.message?;
        Some(match &*message.role {
            "system" => {
                // The first of these rows is whole. A later one has only the sections that have changed.
                let sections = message
                    .sections
                    .filter(|sections| sections.preamble.is_some() || sections.skills.is_some())?;
                vec![Event::Offered(catalog_in(
                    &sections.skills.unwrap_or_default(),
                ))]
            }
            "user" => of_person(stamp, &ContentBlock::text_in(message.content)),
            "assistant" => of_model(stamp, &message, detail),
            "toolResult" if message.is_error == Some(true) => {
                vec![Event::Failed {
                    call: Some(message.tool_call_id?),
                    cause: ContentBlock::text_in(message.content),
                }]
            }
            _ => return None,
        })
    }
}

fn of_person(stamp: RowStamp, text: &str) -> Vec<Event> {
    let Some(typed) = TypedSkill::in_message(text) else {
        return Vec::from_iter(stamp.said(TurnKind::Turn, text));
    };
    let mut events = Vec::from_iter(stamp.said(
        TurnKind::Turn,
        &format!("/skill:{} {}", typed.name, typed.words),
    ));
    events.push(Event::Used(
        stamp
            .use_of(typed.name, How::Typed)
            .of_file(Some(typed.file)),
    ));
    events
}

fn of_model(stamp: RowStamp, message: &Message, detail: Detail) -> Vec<Event> {
    let mut events = Vec::new();
    for block in ContentBlock::all_in(message.content) {
        let read = block
            .input
            .filter(|_| block.name == "read")
            .and_then(|input| serde_json::from_str(input.get()).ok());
        match read {
            Some(ReadCall { path }) if is_skill_file(&path) => {
                let used = stamp.use_of(&format::folder_name(&path), How::Chosen);
                events.push(Event::Used(
                    used.by_call(block.id.as_deref()).of_file(Some(path)),
                ));
            }
            _ if detail == Detail::Brief => {}
            _ if block.kind == "toolCall" => events.push(Event::called(&block.name, block.input)),
            _ => events.push(Event::Replied(block.text.into_owned())),
        }
    }
    if message.stop_reason.as_deref() == Some("aborted") {
        events.extend(stamp.said(TurnKind::Interrupt, ""));
    }
    events
}

fn catalog_in(section: &str) -> SavedCatalog {
    let mut catalog = SavedCatalog::default();
    for entry in regex!(ENTRY).captures_iter(section) {
        catalog.add(&entry["name"], Offered::Full, &entry[0]);
    }
    catalog
}
