//! Codex's transcripts, which it calls sessions.

use std::{
    borrow::Cow,
    path::{Path, PathBuf},
    sync::LazyLock,
};

use memchr::memmem::Finder;
use serde::Deserialize;
use serde_json::value::RawValue;

use super::printed_files;
use crate::core::{
    agent::{
        Agent,
        running::transcript::{
            format,
            format::{ContentBlock, Event, Recognition, RowFields, TranscriptFormat, Use},
        },
    },
    sys::{env::Env, text::regex},
};

/// A row with none of these cannot matter, so it is not parsed.
static KEYWORDS: LazyLock<[Finder; 3]> =
    LazyLock::new(|| ["\"user\"", "SKILL.md", "\"history_base\""].map(Finder::new));

#[derive(Deserialize)]
struct Row<'a> {
    #[serde(rename = "type")]
    kind: Cow<'a, str>,
    timestamp: Option<Cow<'a, str>>,
    #[serde(borrow)]
    payload: Payload<'a>,
}

/// A message, a call of a tool, that call's outcome, or the session's header.
#[derive(Deserialize)]
struct Payload<'a> {
    #[serde(rename = "type")]
    kind: Option<Cow<'a, str>>,
    id: Option<Cow<'a, str>>,
    call_id: Option<Cow<'a, str>>,
    turn_id: Option<Cow<'a, str>>,
    role: Option<Cow<'a, str>>,
    #[serde(borrow)]
    content: Option<&'a RawValue>,
    #[serde(borrow, alias = "input")]
    arguments: Option<&'a RawValue>,
    #[serde(rename = "internal_chat_message_metadata_passthrough")]
    metadata: Option<Metadata>,
    item: Option<CompletedItem>,
    history_base: Option<HistoryBase>,
}

#[derive(Deserialize)]
struct Metadata {
    turn_id: Option<String>,
    /// Where each block of the content came from.
    content_item_kinds: Option<Vec<String>>,
}

#[derive(Deserialize)]
struct CompletedItem {
    command: Option<Vec<String>>,
    status: Option<String>,
}

/// Where a fork leaves the session that it comes from, whose rows it does not copy.
#[derive(Deserialize)]
struct HistoryBase {
    thread_id: String,
    end_byte_offset: u64,
}

/// The files below `sessions` and `archived_sessions`.
pub struct Sessions;

impl TranscriptFormat for Sessions {
    fn folders(&self, env: &Env) -> Vec<PathBuf> {
        let home = Agent::Codex.home(env);
        vec![home.join("sessions"), home.join("archived_sessions")]
    }

    fn is_transcript(&self, _path: &Path) -> bool {
        true
    }

    fn is_of_project(&self, env: &Env, transcript: &Path) -> bool {
        let head = format::head(transcript);
        let is_of_subagent = regex!(r#"^[^\n]*"source":\s*\{\s*"subagent""#).is_match(&head);
        !is_of_subagent && format::worked_in_project(env, &head) == Some(true)
    }

    fn recognises(&self, row: &RowFields) -> Recognition {
        let kind = row.get::<&str>("type");
        Recognition::own_if(
            row.has("payload")
                && matches!(kind, Some("session_meta" | "response_item" | "event_msg")),
        )
    }

    fn read_row(&self, row: &[u8]) -> Option<Vec<Event>> {
        if !KEYWORDS.iter().any(|word| word.find(row).is_some()) {
            return None;
        }
        let row: Row = serde_json::from_slice(row).ok()?;
        match (&*row.kind, row.payload.role.as_deref()) {
            ("response_item", Some("user")) => Some(row.user_events()),
            ("response_item", _) => row.skills_read_by_model(),
            ("event_msg", _) => row.failed_reads(),
            ("session_meta", _) => {
                let base = row.payload.history_base?;
                Some(vec![Event::ForkOf {
                    conversation: base.thread_id,
                    length: base.end_byte_offset,
                }])
            }
            _ => None,
        }
    }
}

impl Row<'_> {
    /// What the person typed, and the skills that Codex put in because they named them.
    fn user_events(&self) -> Vec<Event> {
        let mut events = Vec::new();
        for (index, block) in ContentBlock::all_in(self.payload.content)
            .into_iter()
            .enumerate()
        {
            let skill = regex!(r"^<skill>\s*<name>(?<name>.*?)</name>\s*<path>(?<path>.*?)</path>")
                .captures(&block.text);
            if let Some(skill) = skill {
                events.push(Event::Used(
                    self.use_of(&skill["name"]).of_file(Some(&skill["path"])),
                ));
            } else if self.was_typed(index, &block) {
                events.push(Event::Said(block.text.into_owned()));
            }
        }
        events
    }

    /// Tells typed text from text that Codex adds with the user role. Older versions of Codex do not mark which is
    /// which.
    fn was_typed(&self, index: usize, block: &ContentBlock) -> bool {
        let metadata = self.payload.metadata.as_ref();
        match metadata.and_then(|metadata| metadata.content_item_kinds.as_ref()) {
            Some(kinds) => kinds
                .get(index)
                .or(kinds.last())
                .is_some_and(|kind| kind == "user.text"),
            None => !block.text.starts_with("# AGENTS.md"),
        }
    }

    /// The skills whose files a tool call prints.
    fn skills_read_by_model(&self) -> Option<Vec<Event>> {
        if !self.payload.kind.as_deref()?.ends_with("_call") {
            return None;
        }
        let script: String = serde_json::from_str(self.payload.arguments?.get()).ok()?;
        if script.starts_with("*** Begin Patch") {
            return None;
        }

        let mut events = Vec::new();
        for path in installed_skills_printed_by(&script) {
            let call = self.read_id(&path);
            let used = self.use_of(&format::folder_name(&path));
            events.push(Event::Used(
                used.of_file(Some(path)).by_call(call.as_deref()),
            ));
        }
        Some(events)
    }

    /// The reads of a skill that were refused, or found no file.
    fn failed_reads(&self) -> Option<Vec<Event>> {
        let item = self.payload.item.as_ref()?;
        let script = item.command.as_ref()?.last()?;
        // In a longer script, any of the commands may be the one that failed.
        let has_failed = match item.status.as_deref()? {
            "declined" => true,
            "failed" => !script.contains([';', '&', '|', '\n']),
            _ => false,
        };
        if !has_failed {
            return None;
        }

        let mut events = Vec::new();
        for path in installed_skills_printed_by(script) {
            if let Some(call) = self.read_id(&path) {
                events.push(Event::Refused(call));
            }
        }
        Some(events)
    }

    fn turn(&self) -> Option<&str> {
        let in_metadata = self
            .payload
            .metadata
            .as_ref()
            .and_then(|metadata| metadata.turn_id.as_deref());
        in_metadata.or(self.payload.turn_id.as_deref())
    }

    /// An id for one read, made of its turn and its file, since a call and its outcome share no other id.
    fn read_id(&self, path: &Path) -> Option<String> {
        Some(format!("{} {}", self.turn()?, path.display()))
    }

    /// A use with the id of its turn. Within one turn, naming a skill and reading it piece by piece are all one use.
    fn use_of(&self, name: &str) -> Use {
        let id = self
            .turn()
            .or(self.payload.id.as_deref())
            .or(self.payload.call_id.as_deref());
        Use::new(name, self.timestamp.as_deref(), id)
    }
}

fn installed_skills_printed_by(script: &str) -> Vec<PathBuf> {
    let mut paths = printed_files::skills_printed_by(script);
    paths.retain(|path| path.to_string_lossy().contains("skills/"));
    paths
}
