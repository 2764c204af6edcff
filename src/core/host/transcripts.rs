//! What shared code needs of an agent's transcripts.

use std::{
    borrow::Cow,
    io::Read,
    path::{Path, PathBuf},
};

use jiff::Timestamp;
use rustix::fs::OFlags;
use serde::Deserialize;
use serde_json::value::RawValue;

use crate::core::sys::{env::Env, file, text::regex};

/// How much of a transcript's start is searched for its working folder.
const HEAD_LIMIT: u64 = 128 << 10;

/// How one agent records its conversations: in files with a JSON object on each line.
pub trait TranscriptFormat: Sync {
    /// The folders below which its transcripts lie.
    fn folders(&self, env: &Env) -> Vec<PathBuf>;

    /// Whether a transcript is of a conversation that a person had in this project.
    fn is_of_project(&self, env: &Env, transcript: &Path) -> bool;

    /// Reads one row. It gives `None` for a row that is not this agent's, or not of a kind that matters.
    ///
    /// Nearly all rows are of that sort, so this looks for a telling word before it parses.
    fn read_row(&self, row: &[u8]) -> Option<Vec<Event>>;

    /// Whether the agent has a command of its own by this name, which its transcript records like a skill.
    fn is_own_command(&self, name: &str) -> bool;
}

/// Something in a conversation that concerns skills.
#[derive(Debug, Clone, PartialEq)]
pub enum Event {
    /// The person typed this.
    Said(String),
    /// A skill was typed or called.
    Used {
        name: String,
        /// Its file, where the agent records that.
        path: Option<PathBuf>,
        at: Option<Timestamp>,
    },
    /// The real name of the skill in use, which may have been called by an alias.
    Active(String),
    /// The last `Used` was one of the agent's own commands after all.
    NoSkill,
}

impl Event {
    /// A `Used` event from a row's fields, as they are written.
    pub(super) fn used(name: &str, path: Option<&str>, timestamp: Option<&str>) -> Self {
        Self::Used {
            name: name.trim().trim_start_matches('/').to_owned(),
            path: path.map(PathBuf::from),
            at: timestamp.and_then(|at| at.parse().ok()),
        }
    }
}

/// Whether the first `cwd` field of a transcript lies in this project. It is `None` where there is no such field.
pub(super) fn worked_in_project(env: &Env, transcript: &Path) -> Option<bool> {
    let (opened, _) = file::open(transcript, OFlags::empty()).ok()?;
    let mut head = Vec::new();
    opened.take(HEAD_LIMIT).read_to_end(&mut head).ok()?;

    let head = String::from_utf8_lossy(&head);
    let field = regex!(r#"[{,]\s*"cwd":\s*(?<string>"(?:[^"\\]|\\.)*")"#).captures(&head)?;
    let folder: PathBuf = serde_json::from_str(&field["string"]).ok()?;
    Some(file::resolve(&folder).starts_with(env.top()))
}

/// One piece of a message's content, in the form that Claude Code and Codex share.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Block<'a> {
    #[serde(rename = "type")]
    pub kind: Cow<'a, str>,
    pub text: Cow<'a, str>,
    /// The tool that is called.
    pub name: Cow<'a, str>,
    /// What the tool is given.
    #[serde(borrow)]
    pub input: Option<&'a RawValue>,
}

impl<'a> Block<'a> {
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
