//! Gemini CLI's transcripts, which it calls chats.

use std::{
    borrow::Cow,
    path::{Path, PathBuf},
    sync::LazyLock,
};

use serde::Deserialize;
use serde_json::value::RawValue;

use crate::core::{
    agent::{
        Agent,
        running::transcript::{
            Detail, Event, How, RowStamp, TurnKind, Use, format,
            format::{ContentBlock, Keywords, Recognition, RowFields, TranscriptFormat},
        },
    },
    skill::file::SKILL_FILE,
    sys::{env::Env, file, hash, text::regex},
};

/// In a brief reading, a row with none of these is not parsed.
static KEYWORDS: LazyLock<Keywords> = LazyLock::new(|| {
    Keywords::new(&[
        "\"user\"",
        "\"activate_skill\"",
        "\"info\"",
        "\"projectHash\"",
    ])
});
static RESULTS: LazyLock<Keywords> =
    LazyLock::new(|| Keywords::new(&["\"content\":[{\"functionResponse\""]));

/// The frame around what the person types while the agent works.
const TYPED_MEANWHILE: &str =
    r"(?s)^User (?:steering update|hints):\s*<user_input>(?<words>.*?)</user_input>";

/// A message. It is written again under the same id whenever it changes.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Row<'a> {
    id: Cow<'a, str>,
    #[serde(rename = "type")]
    kind: Cow<'a, str>,
    timestamp: Option<Cow<'a, str>>,
    #[serde(borrow)]
    content: Option<&'a RawValue>,
    /// The message as it was typed, without attached files and the text of hooks.
    #[serde(borrow)]
    display_content: Option<&'a RawValue>,
    #[serde(borrow, default)]
    tool_calls: Vec<ToolCall<'a>>,
    /// A message that Gemini CLI writes in the model's place has none.
    model: Option<Cow<'a, str>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Header {
    session_id: String,
    kind: Option<String>,
}

#[derive(Deserialize)]
struct ToolCall<'a> {
    id: Option<Cow<'a, str>>,
    name: Cow<'a, str>,
    status: Option<Cow<'a, str>>,
    #[serde(borrow)]
    args: Option<&'a RawValue>,
    #[serde(borrow, rename = "resultDisplay")]
    shown_result: Option<&'a RawValue>,
}

#[derive(Deserialize)]
struct SkillCall {
    name: String,
}

/// The files in `tmp/PROJECT/chats`.
pub struct Chats;

impl TranscriptFormat for Chats {
    fn folders(&self, env: &Env) -> Vec<PathBuf> {
        vec![Agent::Gemini.home(env).join("tmp")]
    }

    fn is_transcript(&self, path: &Path) -> bool {
        // A subagent's lies one folder deeper.
        path.ancestors()
            .skip(1)
            .take(2)
            .any(|folder| folder.ends_with("chats"))
    }

    fn is_of_project(&self, env: &Env, transcript: &Path) -> bool {
        let chats = file::parent(transcript);
        if !chats.ends_with("chats") {
            return false;
        }
        if let Some(folder) = self.folder_of(transcript) {
            return file::resolve(&folder).starts_with(env.project());
        }
        let head = format::head(transcript);
        env.up_to_project()
            .any(|folder| head.contains(&hash::of(folder.as_os_str().as_encoded_bytes())))
    }

    fn recognises(&self, row: &RowFields) -> Recognition {
        let is_header = row.has("sessionId") && row.has("projectHash") && !row.has("messages");
        let is_message = row.has("id")
            && row.has("content")
            && matches!(row.get("type"), Some("user" | "gemini"));
        Recognition::own_if(is_header || is_message)
    }

    fn folder_of(&self, transcript: &Path) -> Option<PathBuf> {
        let chats = transcript
            .ancestors()
            .find(|folder| folder.ends_with("chats"))?;
        let folder = file::read_text(&file::parent(chats).join(".project_root")).ok()?;
        Some(folder.trim().into())
    }

    fn resume_command(&self) -> &'static str {
        "gemini --resume "
    }

    fn read_row(&self, row: &[u8], detail: Detail) -> Option<Vec<Event>> {
        if RESULTS.any_at_start_of(row) || (detail == Detail::Brief && !KEYWORDS.any_in(row)) {
            return None;
        }
        let Ok(row) = serde_json::from_slice::<Row>(row) else {
            let Header { session_id, kind } = serde_json::from_slice(row).ok()?;
            return Some(vec![Event::Began {
                id: Some(session_id),
                folder: None,
                is_with_person: kind.as_deref() != Some("subagent"),
            }]);
        };
        match &*row.kind {
            "user" => Some(row.typed().into_iter().collect()),
            "gemini" => Some(row.answer()),
            "info" if ContentBlock::text_in(row.content) == "Request cancelled." => {
                Some(vec![row.stamp().said(TurnKind::Interrupt, "")?])
            }
            _ => None,
        }
    }
}

impl Row<'_> {
    fn stamp(&self) -> RowStamp<'_> {
        RowStamp::new(self.timestamp.as_deref(), Some(&self.id))
    }

    fn typed(&self) -> Option<Event> {
        let text = ContentBlock::text_in(self.display_content.or(self.content));
        let typed = text.split("--- Content from referenced files ---").next()?;
        match regex!(TYPED_MEANWHILE).captures(typed) {
            Some(meanwhile) => self.stamp().said(TurnKind::MidTurn, &meanwhile["words"]),
            None => self.stamp().said(TurnKind::Turn, typed),
        }
    }

    fn answer(&self) -> Vec<Event> {
        let mut events = Vec::new();
        if self.model.is_some() {
            events.push(Event::Replied(ContentBlock::text_in(self.content)));
        }
        for call in &self.tool_calls {
            if call.name == "activate_skill" {
                events.extend(self.use_by(call).map(Event::Used));
            } else if matches!(call.status.as_deref(), Some("success" | "error")) {
                events.push(Event::called(&call.name, call.args));
            }
        }
        events
    }

    fn use_by(&self, call: &ToolCall) -> Option<Use> {
        let SkillCall { name } = serde_json::from_str(call.args?.get()).ok()?;
        // Only its id sets the call that stands for a typed command apart from the model's.
        let is_typed = call
            .id
            .as_ref()
            .is_some_and(|id| regex!("^activate_skill-[0-9]+-[0-9a-f]+$").is_match(id));
        let how = if is_typed { How::Typed } else { How::Chosen };
        let used = self.stamp().use_of(&name, how);
        let result = ContentBlock::text_in(call.shown_result);
        match call.status.as_deref()? {
            "success" => {
                let folder = regex!("Resources loaded from `(.+?)`:").captures(&result);
                Some(used.of_file(folder.map(|folder| Path::new(&folder[1]).join(SKILL_FILE))))
            }
            "error" => Some(used.failed(&result)),
            "cancelled" => Some(used.failed("it was cancelled")),
            _ => None,
        }
    }
}
