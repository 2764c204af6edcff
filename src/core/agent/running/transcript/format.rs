//! What shared code needs of an agent's transcripts.

use std::{
    borrow::Cow,
    collections::HashMap,
    io::Read,
    path::{Path, PathBuf},
};

use jiff::Timestamp;
use memchr::memmem::Finder;
use serde::Deserialize;
use serde_json::value::RawValue;

use super::{Detail, Event, rows};
use crate::core::sys::{env::Env, error::Result, file, text::regex};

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

    /// The folder in which a conversation took place, where no row tells that.
    fn folder_of(&self, _transcript: &Path) -> Option<PathBuf> {
        None
    }

    /// The command that resumes a conversation, up to its id.
    fn resume_command(&self) -> &'static str;

    /// Whether a row of any kind has this agent's form.
    fn recognises(&self, row: &RowFields) -> Recognition;

    /// Reads one row. It gives `None` for a row that is not this agent's, or not of a kind that matters.
    ///
    /// Nearly all rows are of that sort, so this looks for a keyword before it parses.
    fn read_row(&self, row: &[u8], detail: Detail) -> Option<Vec<Event>>;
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
    fn read(&self, database: &Path, session: &str, after: &str, detail: Detail) -> Result<Excerpt>;

    /// The command that resumes a conversation, up to its id.
    fn resume_command(&self) -> &'static str;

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
        let name = file::name_of(&self.path);
        let stem = name.split(".json").next().unwrap_or_default();
        match &self.session {
            Some(session) => session.clone(),
            // Copilot CLI gives each conversation a folder, and every transcript this name.
            None if stem == "events" => folder_name(&self.path),
            None => stem.to_owned(),
        }
    }
}

pub fn folder_name(path: &Path) -> String {
    file::name_of(file::parent(path)).into_owned()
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
    #[serde(borrow, alias = "arguments")]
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
    /// The texts of a message's content, as one.
    pub fn text_in(content: Option<&'a RawValue>) -> String {
        let mut texts: Vec<_> = Self::all_in(content)
            .into_iter()
            .map(|block| block.text)
            .collect();
        texts.retain(|text| !text.is_empty());
        texts.join("\n")
    }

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

impl Transcripts {
    pub fn resume_command(self) -> &'static str {
        match self {
            Self::Files(format) => format.resume_command(),
            Self::Database(store) => store.resume_command(),
        }
    }
}

/// The start of a transcript, or nothing where it cannot be read.
pub fn head(transcript: &Path) -> String {
    const HEAD_LIMIT: u64 = 128 << 10;

    let mut head = Vec::new();
    if let Ok(opened) = rows::open(transcript, 0) {
        opened.take(HEAD_LIMIT).read_to_end(&mut head).ok();
    }
    String::from_utf8_lossy(&head).into_owned()
}

/// Whether the first `cwd` field in a transcript's start lies in this project. It is `None` where there is no such field.
pub fn worked_in_project(env: &Env, head: &str) -> Option<bool> {
    let field = regex!(r#"[{,]\s*"cwd":\s*(?<string>"(?:[^"\\]|\\.)*")"#).captures(head)?;
    let folder: PathBuf = serde_json::from_str(&field["string"]).ok()?;
    Some(file::resolve(&folder).starts_with(env.project()))
}

/// Words by which a row can be sorted out without being parsed.
pub struct Keywords(Vec<Finder<'static>>);

impl Keywords {
    pub fn new(words: &[&'static str]) -> Self {
        Self(words.iter().map(|word| Finder::new(*word)).collect())
    }

    pub fn any_in(&self, row: &[u8]) -> bool {
        self.0.iter().any(|word| word.find(row).is_some())
    }

    /// Looks only at the row's start, where agents write what kind of row it is.
    pub fn any_at_start_of(&self, row: &[u8]) -> bool {
        const START: usize = 640;

        self.any_in(&row[..row.len().min(START)])
    }
}
