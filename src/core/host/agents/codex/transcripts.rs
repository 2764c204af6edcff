//! Codex's transcripts, which it calls sessions.

use std::{
    borrow::Cow,
    path::{Path, PathBuf},
    sync::LazyLock,
};

use memchr::memmem::Finder;
use serde::Deserialize;
use serde_json::value::RawValue;

use crate::core::{
    host::{
        Host,
        transcripts::{self, Block, Event, TranscriptFormat},
    },
    sys::{env::Env, text::regex},
};

/// Only a row with one of these can matter.
static TELLING_WORDS: LazyLock<[Finder; 2]> =
    LazyLock::new(|| ["\"user\"", "SKILL.md"].map(Finder::new));

#[derive(Deserialize)]
struct Row<'a> {
    #[serde(rename = "type")]
    kind: Cow<'a, str>,
    timestamp: Option<Cow<'a, str>>,
    #[serde(borrow)]
    payload: Payload<'a>,
}

/// A message, or a call of a tool.
#[derive(Deserialize)]
struct Payload<'a> {
    #[serde(rename = "type")]
    kind: Option<Cow<'a, str>>,
    role: Option<Cow<'a, str>>,
    #[serde(borrow)]
    content: Option<&'a RawValue>,
    #[serde(borrow, alias = "input")]
    arguments: Option<&'a RawValue>,
    #[serde(rename = "internal_chat_message_metadata_passthrough")]
    metadata: Option<Metadata>,
}

#[derive(Deserialize)]
struct Metadata {
    /// Where each block of the content came from.
    content_item_kinds: Option<Vec<String>>,
}

/// The files below `sessions` and `archived_sessions`.
pub struct Sessions;

impl TranscriptFormat for Sessions {
    fn folders(&self, env: &Env) -> Vec<PathBuf> {
        let home = Host::Codex.home(env);
        vec![home.join("sessions"), home.join("archived_sessions")]
    }

    fn is_of_project(&self, env: &Env, transcript: &Path) -> bool {
        transcripts::worked_in_project(env, transcript) == Some(true)
    }

    fn read_row(&self, row: &[u8]) -> Option<Vec<Event>> {
        TELLING_WORDS.iter().find_map(|word| word.find(row))?;
        let row: Row = serde_json::from_slice(row).ok()?;
        if row.kind != "response_item" {
            return None;
        }
        if row.payload.role.as_deref() == Some("user") {
            return Some(row.user_events());
        }
        Some(row.skill_read_by_model().into_iter().collect())
    }

    fn is_own_command(&self, _name: &str) -> bool {
        false
    }
}

impl Row<'_> {
    /// What the person typed, and the skills that Codex put in because they named them.
    fn user_events(&self) -> Vec<Event> {
        let mut events = Vec::new();
        for (index, block) in Block::all_in(self.payload.content).into_iter().enumerate() {
            let skill = regex!(r"^<skill>\s*<name>(?<name>.*?)</name>\s*<path>(?<path>.*?)</path>")
                .captures(&block.text);
            if let Some(skill) = skill {
                events.push(Event::used(
                    &skill["name"],
                    Some(&skill["path"]),
                    self.timestamp.as_deref(),
                ));
            } else if self.was_typed(index, &block) {
                events.push(Event::Said(block.text.into_owned()));
            }
        }
        events
    }

    /// Tells the person's words from what Codex sends in their name. Older versions do not mark which is which.
    fn was_typed(&self, index: usize, block: &Block) -> bool {
        let metadata = self.payload.metadata.as_ref();
        match metadata.and_then(|metadata| metadata.content_item_kinds.as_ref()) {
            Some(kinds) => kinds
                .get(index)
                .or(kinds.last())
                .is_some_and(|kind| kind == "user.text"),
            None => !block.text.starts_with("# AGENTS.md"),
        }
    }

    /// The skill whose file a tool call prints. That is how Codex's model takes one up.
    fn skill_read_by_model(&self) -> Option<Event> {
        if !self.payload.kind.as_deref()?.ends_with("_call") {
            return None;
        }
        // A program that prints files, and in the same simple command a path like `…skills/NAME/SKILL.md`.
        let printing = regex!(
            r#"\b(?:cat|sed|head|nl|bat)\b[^;|&]*?[\s"'](?<path>[^\s"'\\]*skills/(?:[^\s"'\\]*/)?(?<name>[^\s"'\\/]+)/SKILL\.md)"#
        );
        let found = printing.captures(self.payload.arguments?.get())?;
        Some(Event::used(
            &found["name"],
            Some(&found["path"]),
            self.timestamp.as_deref(),
        ))
    }
}
