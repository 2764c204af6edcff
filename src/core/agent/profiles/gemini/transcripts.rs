//! Gemini CLI's transcripts, which it calls chats.

use std::{
    borrow::Cow,
    path::{Path, PathBuf},
    sync::LazyLock,
};

use memchr::memmem::Finder;
use serde::Deserialize;
use serde_json::value::RawValue;

use crate::core::{
    agent::{
        Agent,
        running::transcript::{
            format,
            format::{ContentBlock, Event, Recognition, RowFields, TranscriptFormat, Use},
        },
    },
    sys::{env::Env, file, hash, text::regex},
};

/// A row with none of these cannot matter, so it is not parsed.
static KEYWORDS: LazyLock<[Finder; 2]> =
    LazyLock::new(|| ["\"user\"", "\"activate_skill\""].map(Finder::new));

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
}

#[derive(Deserialize)]
struct ToolCall<'a> {
    name: Cow<'a, str>,
    status: Option<Cow<'a, str>>,
    #[serde(borrow)]
    args: Option<&'a RawValue>,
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
        if let Ok(folder) = file::read_text(&file::parent(chats).join(".project_root")) {
            return file::resolve(folder.trim().as_ref()).starts_with(env.project());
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

    fn read_row(&self, row: &[u8]) -> Option<Vec<Event>> {
        if !KEYWORDS.iter().any(|word| word.find(row).is_some()) {
            return None;
        }
        let row: Row = serde_json::from_slice(row).ok()?;
        match &*row.kind {
            "user" => Some(row.typed()),
            "gemini" => Some(row.activated_skills()),
            _ => None,
        }
    }
}

impl Row<'_> {
    fn typed(&self) -> Vec<Event> {
        let mut events = Vec::new();
        for ContentBlock { text, .. } in ContentBlock::all_in(self.display_content.or(self.content))
        {
            if text
                .trim_start()
                .starts_with("--- Content from referenced files ---")
            {
                break;
            }
            if let Some(meanwhile) = regex!(TYPED_MEANWHILE).captures(&text) {
                events.push(Event::Said(meanwhile["words"].trim().to_owned()));
            } else if !text.is_empty() && !text.starts_with("<session_context>") {
                events.push(Event::Said(text.into_owned()));
            }
        }
        events
    }

    fn activated_skills(&self) -> Vec<Event> {
        let mut events = Vec::new();
        for call in &self.tool_calls {
            if call.name == "activate_skill"
                && call.status.as_deref() == Some("success")
                && let Some(args) = call.args
                && let Ok(SkillCall { name }) = serde_json::from_str(args.get())
            {
                events.push(Event::Used(Use::new(
                    &name,
                    self.timestamp.as_deref(),
                    Some(&self.id),
                )));
            }
        }
        events
    }
}
