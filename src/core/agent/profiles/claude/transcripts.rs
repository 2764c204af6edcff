//! Claude Code's transcripts.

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
    sys::{env::Env, file, text::regex},
};

/// Commands of Claude Code that its transcripts record just as they do a typed skill.
const OWN_COMMANDS: &[&str] = &[
    "add-dir",
    "agents",
    "compact",
    "config",
    "context",
    "cost",
    "exit",
    "help",
    "hooks",
    "login",
    "mcp",
    "memory",
    "model",
    "permissions",
    "resume",
    "status",
];

/// A row with none of these cannot matter, so it is not parsed.
static KEYWORDS: LazyLock<[Finder; 3]> =
    LazyLock::new(|| ["\"user\"", "Skill\"", "\"queued_command\""].map(Finder::new));

/// How the result of a tool call starts where the person has refused it, and said why.
const REFUSAL_WITH_WORDS: &str = r"(?s)^The user doesn't want to proceed with this tool use\..*?the user said:\s*(?<words>.+?)(?:\n\nNote: .*)?$";

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Row<'a> {
    #[serde(rename = "type")]
    kind: Cow<'a, str>,
    timestamp: Option<Cow<'a, str>>,
    uuid: Option<Cow<'a, str>>,
    is_meta: Option<bool>,
    is_sidechain: Option<bool>,
    is_compact_summary: Option<bool>,
    /// The skill that is in use.
    attribution_skill: Option<String>,
    #[serde(borrow)]
    message: Option<Message<'a>>,
    #[serde(borrow)]
    attachment: Option<Attachment<'a>>,
}

/// Something that joins a turn while the agent works, such as a message that the person types meanwhile.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Attachment<'a> {
    #[serde(rename = "type")]
    kind: Cow<'a, str>,
    #[serde(borrow)]
    prompt: Option<&'a RawValue>,
    /// It is `prompt` for a message, and something else for a notice from a background task.
    command_mode: Option<Cow<'a, str>>,
    is_meta: Option<bool>,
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
        let is_message = row
            .get::<Message>("message")
            .is_some_and(|message| message.content.is_some());
        Recognition::own_if(row.has("type") && (has_own_field || is_message))
    }

    fn is_of_project(&self, env: &Env, transcript: &Path) -> bool {
        let folder = file::parent(transcript);
        if folder.ends_with("subagents") {
            return false;
        }
        format::worked_in_project(env, &format::head(transcript))
            .unwrap_or_else(|| folder.ends_with(folder_name_for(env.folder())))
    }

    fn read_row(&self, row: &[u8]) -> Option<Vec<Event>> {
        if !KEYWORDS.iter().any(|word| word.find(row).is_some()) {
            return None;
        }
        let row: Row = serde_json::from_slice(row).ok()?;
        match &*row.kind {
            "user" => Some(row.user_events(row.message.as_ref()?)),
            "assistant" => Some(row.assistant_events(row.message.as_ref()?)),
            "attachment" if row.is_in_main_conversation() => {
                Some(row.attachment?.typed_meanwhile())
            }
            _ => None,
        }
    }

    fn is_own_command(&self, name: &str) -> bool {
        OWN_COMMANDS.contains(&name)
    }
}

/// The name of the folder that holds a project's transcripts.
fn folder_name_for(project: &Path) -> String {
    regex!("[^A-Za-z0-9]")
        .replace_all(&project.to_string_lossy(), "-")
        .into_owned()
}

impl Row<'_> {
    /// Whether the row is neither a subagent's nor something that Claude Code has put in.
    fn is_in_main_conversation(&self) -> bool {
        ![self.is_meta, self.is_sidechain, self.is_compact_summary].contains(&Some(true))
    }

    fn user_events(&self, message: &Message) -> Vec<Event> {
        let mut events = Vec::new();
        for block in ContentBlock::all_in(message.content) {
            if block.is_error == Some(true) {
                if let Some(call) = block.tool_use_id {
                    events.push(Event::Refused(call.into_owned()));
                }
                if self.is_in_main_conversation() {
                    events.extend(said_on_refusing(block.content));
                }
            } else if block.kind == "text" && self.is_in_main_conversation() {
                events.extend(self.events_of_text(block.text));
            }
        }
        events
    }

    fn events_of_text(&self, text: Cow<str>) -> Vec<Event> {
        let typed_command = regex!(
            r"^\s*(?:<command-message>.*?</command-message>\s*)?<command-name>(?<name>.*?)</command-name>"
        );
        if let Some(command) = typed_command.captures(&text) {
            let used = self.use_of(&command["name"]);
            let arguments =
                regex!(r"(?s)<command-args>(?<words>.+)</command-args>").captures(&text);
            let is_own_command = OWN_COMMANDS.contains(&used.name.as_str());
            let mut events = vec![Event::Used(used)];
            if !is_own_command && let Some(arguments) = arguments {
                events.push(Event::Said(arguments["words"].to_owned()));
            }
            return events;
        }
        if text.starts_with("<local-command-std") {
            return vec![Event::NoSkill];
        }
        if text.starts_with("[Request interrupted") {
            return Vec::new();
        }

        // A skill with `context: fork` is recorded just as it was typed.
        let mut events = Vec::new();
        if let Some(command) = regex!(r"^/(?<name>[\w:.-]+)(?:\s|$)").captures(&text) {
            events.push(Event::MayHaveUsed(self.use_of(&command["name"])));
        }
        events.push(Event::Said(text.into_owned()));
        events
    }

    fn assistant_events(&self, message: &Message) -> Vec<Event> {
        let mut events = Vec::new();
        if self.is_in_main_conversation()
            && let Some(name) = &self.attribution_skill
        {
            events.push(Event::Active(name.clone()));
        }
        for block in ContentBlock::all_in(message.content) {
            if block.kind == "tool_use"
                && block.name == "Skill"
                && let Some(input) = block.input
                && let Ok(call) = serde_json::from_str::<SkillCall>(input.get())
            {
                events.push(Event::Used(
                    self.use_of(&call.skill).by_call(block.id.as_deref()),
                ));
            }
        }
        events
    }

    /// The row's `uuid` identifies the use, since a fork copies rows together with their `uuid`.
    fn use_of(&self, name: &str) -> Use {
        Use::new(name, self.timestamp.as_deref(), self.uuid.as_deref())
    }
}

impl Attachment<'_> {
    /// What the person typed while the agent worked.
    fn typed_meanwhile(&self) -> Vec<Event> {
        let is_message = self
            .command_mode
            .as_deref()
            .is_none_or(|mode| mode == "prompt");
        if self.kind != "queued_command" || !is_message || self.is_meta == Some(true) {
            return Vec::new();
        }
        let blocks = ContentBlock::all_in(self.prompt).into_iter();
        blocks
            .filter(|block| block.kind == "text")
            .map(|block| Event::Said(block.text.into_owned()))
            .collect()
    }
}

/// What the person typed on refusing a tool call, given that call's result.
fn said_on_refusing(result: Option<&RawValue>) -> Option<Event> {
    let blocks = ContentBlock::all_in(result);
    let refusal = regex!(REFUSAL_WITH_WORDS).captures(&blocks.first()?.text)?;
    Some(Event::Said(refusal["words"].to_owned()))
}
