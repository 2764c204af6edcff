//! Claude Code's transcripts.

use std::{
    borrow::Cow,
    path::{Path, PathBuf},
    sync::LazyLock,
};

use foldhash::HashMap;
use serde::Deserialize;
use serde_json::value::RawValue;

use crate::core::{
    agent::{
        Agent,
        running::transcript::{
            Detail, Event, How, Offered, QueueChange, RowStamp, SavedCatalog, TurnKind, Use,
            format,
            format::{ContentBlock, Keywords, Recognition, RowFields, TranscriptFormat},
        },
    },
    skill::file::SKILL_FILE,
    sys::{env::Env, file, text::regex},
};

/// Commands of Claude Code that its transcripts record just as they do a typed skill.
const OWN_COMMANDS: &str = "add-dir agents clear compact config context cost exit help hooks login mcp memory model permissions resume status";

/// The rows that copy a request or a subagent's work.
static COPIES: LazyLock<Keywords> =
    LazyLock::new(|| Keywords::new(&["\"type\":\"progress\"", "\"type\":\"api-request"]));
/// Most bytes are the results of tools, which matter only where they are errors.
static RESULTS: LazyLock<Keywords> = LazyLock::new(|| Keywords::new(&["\"tool_use_id\""]));
static ERRORS: LazyLock<Keywords> =
    LazyLock::new(|| Keywords::new(&["\"is_error\":true", "\"is_error\": true"]));
static REPLIES: LazyLock<Keywords> = LazyLock::new(|| Keywords::new(&["\"assistant\""]));
static SKILL_CALLS: LazyLock<Keywords> = LazyLock::new(|| Keywords::new(&["\"Skill\""]));
static OTHERS: LazyLock<Keywords> = LazyLock::new(|| {
    Keywords::new(&[
        "\"user\"",
        "\"queue",
        "\"skill_listing\"",
        "\"unknown_command_fallback\"",
        "\"local_command\"",
    ])
});

/// How the result of a tool call starts where the person has refused it.
const REFUSAL: &str = "The user doesn't want to proceed with this tool use.";
const WORDS_OF_REFUSAL: &str = r"(?s)the user said:\s*(?<words>.+?)(?:\n\nNote: .*)?$";
/// What Claude Code says in the person's name where they choose to talk instead of answering its questions.
const WISH_TO_TALK: &str = "The user wants to clarify";
const BASE_DIRECTORY: &str = "Base directory for this skill: ";

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Row<'a> {
    #[serde(rename = "type")]
    kind: Cow<'a, str>,
    subtype: Option<Cow<'a, str>>,
    timestamp: Option<Cow<'a, str>>,
    uuid: Option<Cow<'a, str>>,
    session_id: Option<String>,
    cwd: Option<PathBuf>,
    is_meta: Option<bool>,
    is_sidechain: Option<bool>,
    is_compact_summary: Option<bool>,
    #[serde(rename = "sourceToolUseID")]
    source_call: Option<Cow<'a, str>>,
    /// What happens to the queue of messages.
    operation: Option<Cow<'a, str>>,
    command_outcome: Option<CommandOutcome>,
    #[serde(borrow)]
    content: Option<&'a RawValue>,
    #[serde(borrow)]
    message: Option<Message<'a>>,
    #[serde(borrow)]
    attachment: Option<Attachment<'a>>,
}

#[derive(Deserialize)]
struct CommandOutcome {
    kind: String,
}

/// Something that joins a turn, such as the catalogue, or a message that the person types meanwhile.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Attachment<'a> {
    #[serde(rename = "type")]
    kind: Cow<'a, str>,
    #[serde(borrow)]
    prompt: Option<&'a RawValue>,
    /// It is `prompt` for a message, and something else for a notice from a background task.
    command_mode: Option<Cow<'a, str>>,
    command_name: Option<String>,
    is_meta: Option<bool>,
    #[serde(borrow)]
    content: Option<&'a RawValue>,
    names: Option<Vec<String>>,
    is_initial: Option<bool>,
}

#[derive(Deserialize)]
struct Message<'a> {
    #[serde(borrow)]
    content: Option<&'a RawValue>,
}

/// What the model gives the `Skill` tool.
#[derive(Deserialize)]
struct SkillCall {
    skill: String,
}

/// The files below `projects`, which has a folder for each project.
pub struct Projects;

impl TranscriptFormat for Projects {
    fn folders(&self, env: &Env) -> Vec<PathBuf> {
        vec![Agent::Claude.home(env).join("projects")]
    }

    fn is_transcript(&self, path: &Path) -> bool {
        let folder = file::parent(path);
        file::parent(folder).ends_with("projects")
            || folder.ends_with("subagents")
            || file::name_of(path).starts_with("agent-")
    }

    fn recognises(&self, row: &RowFields) -> Recognition {
        let has_own_field = ["sessionId", "leafUuid", "messageId"]
            .iter()
            .any(|name| row.has(name));
        let is_message = || {
            row.get::<Message>("message")
                .is_some_and(|message| message.content.is_some())
        };
        Recognition::own_if(row.has("type") && (has_own_field || is_message()))
    }

    fn is_of_project(&self, env: &Env, transcript: &Path) -> bool {
        let folder = file::parent(transcript);
        if folder.ends_with("subagents") {
            return false;
        }
        format::worked_in_project(env, &format::head(transcript))
            .unwrap_or_else(|| folder.ends_with(folder_name_for(env.folder())))
    }

    fn resume_command(&self) -> &'static str {
        "claude --resume "
    }

    fn read_row(&self, row: &[u8], detail: Detail) -> Option<Vec<Event>> {
        if !may_matter(row, detail) {
            return None;
        }
        let row: Row = serde_json::from_slice(row).ok()?;
        let mut events = vec![Event::Began {
            id: row.session_id.clone(),
            folder: row.cwd.clone(),
            is_with_person: true,
        }];
        match &*row.kind {
            "user" => row.read_user(row.message.as_ref()?, &mut events),
            "assistant" => row.read_assistant(row.message.as_ref()?, &mut events),
            _ if !row.is_in_main_conversation() => {}
            "attachment" => events.extend(row.event_of(row.attachment.as_ref()?)),
            "queue-operation" => events.extend(row.queue_change().map(Event::Queue)),
            "system" if row.subtype.as_deref() == Some("local_command") => {
                events.extend(row.command_outcome())
            }
            _ => return None,
        }
        Some(events)
    }
}

fn may_matter(row: &[u8], detail: Detail) -> bool {
    if COPIES.any_at_start_of(row) {
        false
    } else if RESULTS.any_at_start_of(row) {
        ERRORS.any_in(row)
    } else if REPLIES.any_at_start_of(row) {
        detail == Detail::Full || SKILL_CALLS.any_in(row)
    } else {
        OTHERS.any_in(row) || REPLIES.any_in(row)
    }
}

/// The name of the folder that holds a project's transcripts.
fn folder_name_for(project: &Path) -> String {
    regex!("[^A-Za-z0-9]")
        .replace_all(&project.to_string_lossy(), "-")
        .into_owned()
}

impl Row<'_> {
    /// A fork of a conversation copies its rows, each with its `uuid`.
    fn stamp(&self) -> RowStamp<'_> {
        RowStamp::new(self.timestamp.as_deref(), self.uuid.as_deref())
    }

    /// Whether the row is neither a subagent's nor something that Claude Code has put in.
    fn is_in_main_conversation(&self) -> bool {
        ![self.is_meta, self.is_sidechain, self.is_compact_summary].contains(&Some(true))
    }

    fn read_user(&self, message: &Message, events: &mut Vec<Event>) {
        let mut texts = Vec::new();
        for block in ContentBlock::all_in(message.content) {
            if block.is_error == Some(true) {
                self.read_error(&block, events);
            } else if self.is_meta == Some(true)
                && let Some(rest) = block.text.strip_prefix(BASE_DIRECTORY)
            {
                events.push(self.loaded(rest.lines().next().unwrap_or_default()));
            } else if block.kind == "text" {
                texts.push(block.text);
            }
        }
        if self.is_in_main_conversation() {
            self.read_text(&texts.join("\n"), events);
        }
    }

    /// In a subagent's rows, this may only repeat a use that the main conversation has.
    fn loaded(&self, folder: &str) -> Event {
        let file = Path::new(folder.trim()).join(SKILL_FILE);
        let used = self
            .stamp()
            .use_of(&format::folder_name(&file), How::Chosen)
            .of_file(Some(file))
            .by_call(self.source_call.as_deref());
        Event::Loaded(Use {
            is_sure: self.is_sidechain != Some(true),
            ..used
        })
    }

    fn read_error(&self, result: &ContentBlock, events: &mut Vec<Event>) {
        let error = ContentBlock::text_in(result.content);
        let is_refusal = error.starts_with(REFUSAL);
        if let Some(call) = &result.tool_use_id {
            let cause = if is_refusal { "you refused it" } else { &error };
            events.push(Event::Failed {
                call: Some(call.to_string()),
                cause: cause.to_owned(),
            });
        }
        if is_refusal && self.is_in_main_conversation() {
            events.extend(match regex!(WORDS_OF_REFUSAL).captures(&error) {
                Some(said) if !said["words"].starts_with(WISH_TO_TALK) => {
                    self.stamp().said(TurnKind::Refusal, &said["words"])
                }
                _ => self.stamp().said(TurnKind::Interrupt, ""),
            });
        }
    }

    fn read_text(&self, text: &str, events: &mut Vec<Event>) {
        let stamp = self.stamp();
        let typed_command = regex!(
            r"^\s*(?:<command-message>.*?</command-message>\s*)?<command-name>(?<name>.*?)</command-name>"
        );
        if let Some(command) = typed_command.captures(text) {
            let mut used = stamp.use_of(&command["name"], How::Typed);
            used.is_sure = !OWN_COMMANDS.split(' ').any(|own| own == used.name);
            if used.is_sure {
                let arguments = regex!(r"(?s)<command-args>(.+)</command-args>").captures(text);
                let arguments = arguments.as_ref().map_or("", |found| &found[1]);
                events.extend(stamp.said(TurnKind::Turn, &format!("/{} {arguments}", used.name)));
            }
            events.push(Event::Used(used));
        } else if text.starts_with("<local-command-std") {
            events.push(Event::NoSkill);
        } else if text.starts_with("[Request interrupted") {
            events.extend(stamp.said(TurnKind::Interrupt, ""));
        } else if let Some(unknown) = regex!(r"^Unknown skill: (\S+)$").captures(text) {
            events.push(Event::Used(
                stamp.use_of(&unknown[1], How::Typed).failed(text),
            ));
        } else {
            events.extend(stamp.said(TurnKind::Turn, text));
            // A skill with `context: fork` is recorded just as it was typed.
            if let Some(command) = regex!(r"^/([\w:.-]+)(?:\s|$)").captures(text) {
                events.push(Event::Used(Use {
                    is_sure: false,
                    ..stamp.use_of(&command[1], How::Typed)
                }));
            }
        }
    }

    fn read_assistant(&self, message: &Message, events: &mut Vec<Event>) {
        for block in ContentBlock::all_in(message.content) {
            if block.name == "Skill"
                && let Some(input) = block.input
                && let Ok(SkillCall { skill }) = serde_json::from_str(input.get())
            {
                events.push(Event::Used(
                    self.stamp()
                        .use_of(&skill, How::Chosen)
                        .by_call(block.id.as_deref()),
                ));
            } else if block.kind == "tool_use" {
                events.push(Event::called(&block.name, block.input));
            } else {
                events.push(Event::Replied(block.text.into_owned()));
            }
        }
    }

    fn event_of(&self, attachment: &Attachment) -> Option<Event> {
        let is_message = attachment
            .command_mode
            .as_deref()
            .is_none_or(|mode| mode == "prompt")
            && attachment.is_meta != Some(true);
        match &*attachment.kind {
            "queued_command" if is_message => self
                .stamp()
                .said(TurnKind::MidTurn, &ContentBlock::text_in(attachment.prompt)),
            "skill_listing" => Some(Event::OfferedAlready(attachment.catalog())),
            "unknown_command_fallback" => Some(Event::Failed {
                call: None,
                cause: format!("Unknown skill: {}", attachment.command_name.as_ref()?),
            }),
            _ => None,
        }
    }

    fn queue_change(&self) -> Option<QueueChange> {
        Some(match self.operation.as_deref()? {
            "enqueue" => {
                let text = ContentBlock::text_in(self.content);
                let turn = self.stamp().turn(TurnKind::MidTurn, &text);
                QueueChange::Added(turn.filter(|_| !text.starts_with("{\"task_id\"")))
            }
            "remove" => QueueChange::Delivered,
            "dequeue" => QueueChange::Sent,
            "popAll" => QueueChange::Cleared,
            _ => return None,
        })
    }

    fn command_outcome(&self) -> Option<Event> {
        let output = ContentBlock::text_in(self.content);
        self.command_outcome
            .as_ref()
            .filter(|outcome| outcome.kind == "failed")?;
        Some(Event::Failed {
            call: None,
            cause: output,
        })
    }
}

impl Attachment<'_> {
    /// An entry is `- name`, `- name: description` or `- name (alias): description`, and may go on over several lines.
    fn catalog(&self) -> SavedCatalog {
        let content = format!("\n{}", ContentBlock::text_in(self.content));
        let mut entries = HashMap::default();
        for entry in content.split("\n- ") {
            let entry = entry.trim_end();
            let (name, rest) = entry.split_once(' ').unwrap_or((entry, ""));
            let offered = match rest {
                "" => Offered::Name,
                _ if rest.ends_with('…') => Offered::Cut,
                _ => Offered::Full,
            };
            entries
                .entry(name.trim_end_matches(':'))
                .or_insert((offered, entry));
        }

        // A list inside a description looks like more entries, so the row's own names decide.
        let mut names: Vec<&str> = match &self.names {
            Some(names) => names.iter().map(String::as_str).collect(),
            None => entries.keys().copied().collect(),
        };
        names.sort_unstable();
        let mut catalog = SavedCatalog::default();
        catalog.is_addition = self.is_initial == Some(false);
        for name in names {
            let (offered, entry) = entries
                .get(name)
                .copied()
                .unwrap_or((Offered::Unknown, name));
            catalog.add(name, offered, &format!("- {entry}"));
        }
        catalog
    }
}
