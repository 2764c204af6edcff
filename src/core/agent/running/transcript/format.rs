//! What shared code needs of an agent's transcripts.

use std::{
    borrow::Cow,
    collections::HashMap,
    io::Read,
    path::{Path, PathBuf},
};

use jiff::Timestamp;
use rustix::fs::OFlags;
use serde::Deserialize;
use serde_json::value::RawValue;

use crate::core::sys::{env::Env, error::Result, file, text::regex};

/// How many bytes at a transcript's start are searched for its metadata.
const HEAD_LIMIT: u64 = 128 << 10;

/// Where an agent keeps its conversations.
#[derive(Clone, Copy)]
pub enum Transcripts {
    Files(&'static dyn TranscriptFormat),
    Database(&'static dyn ConversationStore),
}

/// How one agent records its conversations in files, with a JSON object on each line.
pub trait TranscriptFormat: Sync {
    /// The folders below which its transcripts lie.
    fn folders(&self, env: &Env) -> Vec<PathBuf>;

    /// Whether a `.jsonl` file below those folders is meant to be a transcript.
    fn is_transcript(&self, path: &Path) -> bool;

    /// Whether a transcript is of a conversation that a person had in this project.
    fn is_of_project(&self, env: &Env, transcript: &Path) -> bool;

    /// Whether a row of any kind has this agent's form.
    fn recognises(&self, row: &RowFields) -> Recognition;

    /// Reads one row. It gives `None` for a row that is not this agent's, or not of a kind that matters.
    ///
    /// Nearly all rows are of that sort, so this looks for a keyword before it parses.
    fn read_row(&self, row: &[u8]) -> Option<Vec<Event>>;

    /// Whether the agent has a command of its own by this name, which its transcript records like a skill.
    fn is_own_command(&self, _name: &str) -> bool {
        false
    }
}

/// What an agent makes of a row.
#[derive(Debug, Clone, PartialEq)]
pub enum Recognition {
    Foreign,
    Own,
    /// It is the agent's, and names a version of the format that is not known here.
    UnknownVersion(String),
}

impl Recognition {
    pub fn own_if(is_own: bool) -> Self {
        if is_own { Self::Own } else { Self::Foreign }
    }
}

/// The fields of a row, with their values still unread.
#[derive(Deserialize)]
pub struct RowFields<'a>(#[serde(borrow)] HashMap<String, &'a RawValue>);

impl<'a> RowFields<'a> {
    pub fn has(&self, name: &str) -> bool {
        self.0.contains_key(name)
    }

    /// A field's value, if it has this type.
    pub fn get<T: Deserialize<'a>>(&self, name: &str) -> Option<T> {
        serde_json::from_str(self.0.get(name)?.get()).ok()
    }
}

/// How one agent records all its conversations in one database.
pub trait ConversationStore: Sync {
    fn path(&self, env: &Env) -> PathBuf;

    fn sessions(&self, database: &Path) -> Result<Vec<Session>>;

    /// Reads what a conversation has gained after a mark. An empty mark is its start.
    fn read(&self, database: &Path, session: &str, after: &str) -> Result<Excerpt>;

    /// Reads a conversation that the agent has exported, if that is what these bytes are.
    fn read_export(&self, bytes: &[u8]) -> Option<Vec<Event>>;
}

/// One conversation in a database.
pub struct Session {
    pub id: String,
    pub folder: PathBuf,
    /// Whether a person took part. A subagent's session has none.
    pub is_with_person: bool,
    pub changed: Timestamp,
}

/// A part of a conversation in a database.
pub struct Excerpt {
    pub events: Vec<Event>,
    /// Where the next read starts. Uses after the mark may be reported again, with the same ids.
    pub mark: String,
}

/// Where one conversation is recorded.
#[derive(Debug, Clone, PartialEq)]
pub struct Transcript {
    pub path: PathBuf,
    /// Which conversation it is, where the file is a database.
    pub session: Option<String>,
}

impl Transcript {
    pub fn in_file(path: PathBuf) -> Self {
        Self {
            path,
            session: None,
        }
    }

    pub fn in_database(path: PathBuf, session: &str) -> Self {
        Self {
            path,
            session: Some(session.to_owned()),
        }
    }

    /// A path that stands for this conversation alone, though it may lead to no file.
    pub fn key(&self) -> PathBuf {
        match &self.session {
            Some(session) => self.path.join(session),
            None => self.path.clone(),
        }
    }

    pub fn conversation(&self) -> String {
        let stem = self.path.file_stem().unwrap_or_default().to_string_lossy();
        match &self.session {
            Some(session) => session.clone(),
            // Copilot CLI gives each conversation a folder, and every transcript this name.
            None if stem == "events" => folder_name(&self.path),
            None => stem.into_owned(),
        }
    }
}

/// Something in a conversation that concerns skills.
#[derive(Debug, Clone, PartialEq)]
pub enum Event {
    /// The person typed this.
    Said(String),
    /// A skill was typed or called.
    Used(Use),
    /// A message starts with `/name`. That is a use if there is such a skill.
    MayHaveUsed(Use),
    /// The tool call with this id was refused or has failed, so it was no use.
    Refused(String),
    /// The real name of the skill in use, which may have been called by an alias.
    Active(String),
    /// The last `Used` was one of the agent's own commands after all.
    NoSkill,
    /// The conversation is a fork of the one with this id, and goes on from so many bytes into its transcript.
    ForkOf { conversation: String, length: u64 },
}

/// One use of a skill.
#[derive(Debug, Clone, PartialEq)]
pub struct Use {
    pub name: String,
    /// Its file, where the agent records that.
    pub path: Option<PathBuf>,
    pub at: Option<Timestamp>,
    /// An id that all records of this use share, in this transcript and in any copy of it.
    pub id: Option<String>,
    /// The id of the tool call, where a later row may say that it was refused.
    pub call: Option<String>,
}

impl Use {
    /// A use from a row's fields, as they are written.
    pub fn new(name: &str, timestamp: Option<&str>, id: Option<&str>) -> Self {
        Self {
            name: name.trim().trim_start_matches('/').to_owned(),
            path: None,
            at: timestamp.and_then(|at| at.parse().ok()),
            id: id.map(str::to_owned),
            call: None,
        }
    }

    pub fn of_file(self, path: Option<impl Into<PathBuf>>) -> Self {
        Self {
            path: path.map(Into::into),
            ..self
        }
    }

    pub fn by_call(self, call: Option<&str>) -> Self {
        Self {
            call: call.map(str::to_owned),
            ..self
        }
    }
}

pub fn folder_name(path: &Path) -> String {
    file::name_of(file::parent(path)).into_owned()
}

/// The start of a transcript, or nothing where it cannot be read.
pub fn head(transcript: &Path) -> String {
    let mut head = Vec::new();
    if let Ok((opened, _)) = file::open(transcript, OFlags::empty()) {
        opened.take(HEAD_LIMIT).read_to_end(&mut head).ok();
    }
    String::from_utf8_lossy(&head).into_owned()
}

/// Whether the first `cwd` field in a transcript's start lies in this project. It is `None` where there is no such
/// field.
pub fn worked_in_project(env: &Env, head: &str) -> Option<bool> {
    let field = regex!(r#"[{,]\s*"cwd":\s*(?<string>"(?:[^"\\]|\\.)*")"#).captures(head)?;
    let folder: PathBuf = serde_json::from_str(&field["string"]).ok()?;
    Some(file::resolve(&folder).starts_with(env.project()))
}

/// One piece of a message's content, in the form that Claude Code, Codex and Gemini CLI share.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct ContentBlock<'a> {
    #[serde(rename = "type")]
    pub kind: Cow<'a, str>,
    pub text: Cow<'a, str>,
    /// The tool that is called.
    pub name: Cow<'a, str>,
    /// What the tool is given.
    #[serde(borrow)]
    pub input: Option<&'a RawValue>,
    /// The id of a tool call.
    pub id: Option<Cow<'a, str>>,
    /// The id of the call that this is the result of.
    pub tool_use_id: Option<Cow<'a, str>>,
    pub is_error: Option<bool>,
    /// What a result holds, as blocks again.
    #[serde(borrow)]
    pub content: Option<&'a RawValue>,
}

impl<'a> ContentBlock<'a> {
    /// Reads a message's content, which is a list of blocks or one text. Any other form has no blocks.
    pub fn all_in(content: Option<&'a RawValue>) -> Vec<Self> {
        let Some(content) = content else {
            return Vec::new();
        };
        match serde_json::from_str::<String>(content.get()) {
            Ok(text) => vec![Self {
                kind: "text".into(),
                text: text.into(),
                ..Self::default()
            }],
            Err(_) => serde_json::from_str(content.get()).unwrap_or_default(),
        }
    }
}
