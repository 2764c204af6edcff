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
    host::{
        Host,
        transcripts::{self, Block, Event, TranscriptFormat},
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

/// Only a row with one of these can matter.
static TELLING_WORDS: LazyLock<[Finder; 2]> =
    LazyLock::new(|| ["\"user\"", "Skill\""].map(Finder::new));

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Row<'a> {
    #[serde(rename = "type")]
    kind: Cow<'a, str>,
    timestamp: Option<Cow<'a, str>>,
    is_meta: Option<bool>,
    is_sidechain: Option<bool>,
    is_compact_summary: Option<bool>,
    /// The skill that is in use.
    attribution_skill: Option<String>,
    #[serde(borrow)]
    message: Message<'a>,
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
        vec![Host::Claude.home(env).join("projects")]
    }

    fn is_of_project(&self, env: &Env, transcript: &Path) -> bool {
        let folder = file::parent(transcript);
        if folder.ends_with("subagents") {
            return false;
        }
        transcripts::worked_in_project(env, transcript)
            .unwrap_or_else(|| folder.ends_with(folder_name_for(env.project())))
    }

    fn read_row(&self, row: &[u8]) -> Option<Vec<Event>> {
        TELLING_WORDS.iter().find_map(|word| word.find(row))?;
        let row: Row = serde_json::from_slice(row).ok()?;
        match &*row.kind {
            "user" if row.is_in_main_conversation() => Some(row.user_events()),
            "assistant" => Some(row.assistant_events()),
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

    fn user_events(&self) -> Vec<Event> {
        let typed_command = regex!(
            r"^\s*(?:<command-message>.*?</command-message>\s*)?<command-name>(?<name>.*?)</command-name>"
        );
        let mut events = Vec::new();
        for Block { kind, text, .. } in Block::all_in(self.message.content) {
            if kind != "text" || text.starts_with("[Request interrupted") {
                continue;
            }
            if let Some(command) = typed_command.captures(&text) {
                events.push(Event::used(
                    &command["name"],
                    None,
                    self.timestamp.as_deref(),
                ));
            } else if text.starts_with("<local-command-std") {
                events.push(Event::NoSkill);
            } else {
                events.push(Event::Said(text.into_owned()));
            }
        }
        events
    }

    fn assistant_events(&self) -> Vec<Event> {
        let mut events = Vec::new();
        if self.is_in_main_conversation()
            && let Some(name) = &self.attribution_skill
        {
            events.push(Event::Active(name.clone()));
        }
        for block in Block::all_in(self.message.content) {
            if block.kind == "tool_use"
                && block.name == "Skill"
                && let Some(input) = block.input
                && let Ok(call) = serde_json::from_str::<SkillCall>(input.get())
            {
                events.push(Event::used(&call.skill, None, self.timestamp.as_deref()));
            }
        }
        events
    }
}
