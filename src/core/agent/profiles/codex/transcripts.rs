//! Codex's transcripts, which it calls sessions.

use std::{
    borrow::Cow,
    path::{Path, PathBuf},
    sync::LazyLock,
};

use serde::Deserialize;
use serde_json::value::RawValue;

use super::printed_files;
use crate::core::{
    agent::{
        Agent,
        running::transcript::{
            Detail, Event, How, Offered, RowStamp, SavedCatalog, TurnKind, format,
            format::{ContentBlock, Keywords, Recognition, RowFields, TranscriptFormat},
        },
    },
    skill::file::SKILL_FILE,
    sys::{env::Env, text::regex},
};

/// Most bytes are the output of tools, which never matters.
static OUTPUTS: LazyLock<Keywords> =
    LazyLock::new(|| Keywords::new(&["_call_output\"", "\"token_count\"", "\"reasoning\""]));
static MESSAGES: LazyLock<Keywords> = LazyLock::new(|| {
    Keywords::new(&[
        "\"user\"",
        "\"developer\"",
        "\"session_meta\"",
        "\"turn_aborted\"",
    ])
});
static SKILL_FILES: LazyLock<Keywords> = LazyLock::new(|| Keywords::new(&[SKILL_FILE]));

/// An editor puts its open files and its selection before this, in the person's message.
const START_OF_REQUEST: &str = "## My request for Codex:";
/// A line of the catalogue.
const ENTRY: &str = r"(?m)^- (?<name>\S+): (?<description>.*?) ?\(file: [^\n]*\)$";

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
    name: Option<Cow<'a, str>>,
    reason: Option<Cow<'a, str>>,
    cwd: Option<PathBuf>,
    /// What has started the session. It is an object where that was another agent.
    #[serde(borrow)]
    source: Option<&'a RawValue>,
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

    fn resume_command(&self) -> &'static str {
        "codex resume "
    }

    fn read_row(&self, row: &[u8], detail: Detail) -> Option<Vec<Event>> {
        let may_matter =
            || detail == Detail::Full || MESSAGES.any_at_start_of(row) || SKILL_FILES.any_in(row);
        if OUTPUTS.any_in(&row[..row.len().min(160)]) || !may_matter() {
            return None;
        }
        let row: Row = serde_json::from_slice(row).ok()?;
        let payload = &row.payload;
        match (&*row.kind, payload.role.as_deref()) {
            ("response_item", Some("user")) => Some(row.user_events()),
            ("response_item", Some("developer")) => Some(vec![Event::Offered(row.catalog()?)]),
            ("response_item", Some("assistant")) => {
                Some(vec![Event::Replied(ContentBlock::text_in(payload.content))])
            }
            ("response_item", _) => row.call_events(),
            ("event_msg", _) if payload.reason.as_deref() == Some("interrupted") => {
                Some(vec![row.stamp().said(TurnKind::Interrupt, "")?])
            }
            ("event_msg", _) => row.failed_reads(),
            ("session_meta", _) => Some(row.beginning()),
            _ => None,
        }
    }
}

impl Row<'_> {
    fn beginning(&self) -> Vec<Event> {
        let payload = &self.payload;
        let mut events = vec![Event::Began {
            id: payload.id.as_deref().map(str::to_owned),
            folder: payload.cwd.clone(),
            is_with_person: !payload
                .source
                .is_some_and(|source| source.get().contains("\"subagent\"")),
        }];
        if let Some(base) = &payload.history_base {
            events.push(Event::ForkOf {
                conversation: base.thread_id.clone(),
                length: base.end_byte_offset,
            });
        }
        events
    }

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
                    self.stamp()
                        .use_of(&skill["name"], How::Typed)
                        .of_file(Some(&skill["path"])),
                ));
            } else if self.was_typed(index, &block) {
                let typed = block
                    .text
                    .rsplit(START_OF_REQUEST)
                    .next()
                    .unwrap_or_default();
                events.extend(self.stamp().said(TurnKind::Turn, typed));
            }
        }
        events
    }

    fn catalog(&self) -> Option<SavedCatalog> {
        /// Codex cuts descriptions to the same number of tokens, which is about this many bytes apart.
        const SPREAD: usize = 8;

        let text = ContentBlock::text_in(self.payload.content);
        let (_, list) = text.split_once("### Available skills\n")?;
        let entries: Vec<_> = regex!(ENTRY).captures_iter(list).collect();

        // Nothing marks a cut for the budget, but it leaves the longest descriptions equally long, and unfinished.
        let longest = entries
            .iter()
            .map(|entry| entry["description"].len())
            .max()
            .unwrap_or(0);
        let looks_cut = |description: &str| {
            description.len() + SPREAD >= longest && !description.ends_with('.')
        };
        let was_cut = entries
            .iter()
            .filter(|entry| looks_cut(&entry["description"]))
            .count()
            > 1;

        let mut catalog = SavedCatalog::default();
        for entry in &entries {
            let offered = match &entry["description"] {
                "" => Offered::Name,
                description
                    if description.ends_with("...") || (was_cut && looks_cut(description)) =>
                {
                    Offered::Cut
                }
                _ => Offered::Full,
            };
            catalog.add(&entry["name"], offered, &entry[0]);
        }
        Some(catalog)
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

    /// The skills whose files a tool call prints, or else the call itself.
    fn call_events(&self) -> Option<Vec<Event>> {
        if !self.payload.kind.as_deref()?.ends_with("_call") {
            return None;
        }
        let script: String = serde_json::from_str(self.payload.arguments?.get()).ok()?;

        let mut events = Vec::new();
        if !script.starts_with("*** Begin Patch") {
            for path in installed_skills_printed_by(&script) {
                let call = self.read_id(&path);
                let used = self
                    .stamp()
                    .use_of(&format::folder_name(&path), How::Chosen);
                events.push(Event::Used(
                    used.of_file(Some(path)).by_call(call.as_deref()),
                ));
            }
        }
        if events.is_empty() {
            let arguments = serde_json::from_str(&script)
                .ok()
                .or(self.payload.arguments);
            events.push(Event::called(self.payload.name.as_deref()?, arguments));
        }
        Some(events)
    }

    /// The reads of a skill that were refused, or found no file.
    fn failed_reads(&self) -> Option<Vec<Event>> {
        let item = self.payload.item.as_ref()?;
        let script = item.command.as_ref()?.last()?;
        // In a longer script, any of the commands may be the one that failed.
        let cause = match item.status.as_deref()? {
            "declined" => "reading it was refused",
            "failed" if !script.contains([';', '&', '|', '\n']) => "its file could not be read",
            _ => return None,
        };

        let mut events = Vec::new();
        for path in installed_skills_printed_by(script) {
            if let Some(call) = self.read_id(&path) {
                events.push(Event::Failed {
                    call: Some(call),
                    cause: cause.to_owned(),
                });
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

    /// The id is the turn's, since within one turn, naming a skill and reading it piece by piece are all one use.
    fn stamp(&self) -> RowStamp<'_> {
        let id = self
            .turn()
            .or(self.payload.id.as_deref())
            .or(self.payload.call_id.as_deref());
        RowStamp::new(self.timestamp.as_deref(), id)
    }
}

fn installed_skills_printed_by(script: &str) -> Vec<PathBuf> {
    let mut paths = printed_files::skills_printed_by(script);
    paths.retain(|path| path.to_string_lossy().contains("skills/"));
    paths
}
