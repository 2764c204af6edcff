//! What an agent's rows mean, in terms that all agents share.

use std::{collections::HashMap, path::PathBuf};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::SavedCatalog;
use crate::core::sys::{stored_path::StoredPath, text, text::regex};

/// How much of a transcript is read.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Detail {
    /// The start of what the person typed, and the skills. This passes over nearly every row.
    Brief,
    /// Their whole messages, and what the agent did in between.
    Full,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Event {
    /// Which conversation this is. It may come again, and the first counts.
    Began {
        id: Option<String>,
        folder: Option<PathBuf>,
        is_with_person: bool,
    },
    /// The conversation is a fork of the one with this id, and goes on from so many bytes into its transcript.
    ForkOf {
        conversation: String,
        length: u64,
    },
    Said(Turn),
    Queue(QueueChange),
    Used(Use),
    /// A skill's text has come from this use's path. That completes an earlier use, or is one by itself if it is sure.
    Loaded(Use),
    /// The tool call with this id has failed, or else the command that was just typed.
    Failed {
        call: Option<String>,
        cause: String,
    },
    /// The command that was just typed was the agent's own.
    NoSkill,
    /// The model is offered these skills from the next message on.
    Offered(SavedCatalog),
    /// It is offered these for the message that came just before, too.
    OfferedAlready(SavedCatalog),
    Replied(String),
    /// The agent has called a tool. The text says which, and on what.
    Called(String),
}

/// What happens to the messages that wait while the agent works. The oldest leaves first.
#[derive(Debug, Clone, PartialEq)]
pub enum QueueChange {
    /// It is `None` for a notice of the agent's own.
    Added(Option<Turn>),
    /// The agent got it in mid-turn, and no other row need tell of it.
    Delivered,
    /// It comes again as an ordinary message.
    Sent,
    Cleared,
}

/// Something that the person typed or did.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Turn {
    pub kind: TurnKind,
    pub text: String,
    pub at: Option<Timestamp>,
    /// What every record of this turn has, in this transcript and in any copy of it.
    pub id: Option<String>,
    /// The position of the catalogue that the model had then.
    pub catalog: Option<usize>,
    #[serde(skip)]
    pub answer: Answer,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum TurnKind {
    Turn,
    /// It was typed while the agent worked.
    MidTurn,
    /// It was typed on refusing a tool call.
    Refusal,
    /// The person stopped the agent, without words.
    Interrupt,
}

/// One use of a skill, or one call that failed.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Use {
    pub name: String,
    /// Its file, where the agent records that.
    pub path: Option<StoredPath>,
    pub at: Option<Timestamp>,
    /// What every record of this use has, in this transcript and in any copy of it.
    pub id: Option<String>,
    /// The id of the tool call, by which later rows tell its outcome.
    pub call: Option<String>,
    pub how: How,
    pub failure: Option<String>,
    /// One that is not sure only looks like a command, and counts if there is such a skill.
    pub is_sure: bool,
    /// The position of the turn that led to it.
    pub request: Option<usize>,
    pub turns_before: usize,
    #[serde(skip)]
    pub answer: Answer,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum How {
    Typed,
    Chosen,
}

/// What the agent did after a turn or a use, up to the next one. Only a full reading has it.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Answer {
    pub call_count: usize,
    pub last_call: String,
    pub last_reply: String,
}

/// When a row was written, and its id.
#[derive(Clone, Copy)]
pub struct RowStamp<'a> {
    pub at: Option<Timestamp>,
    pub id: Option<&'a str>,
}

impl<'a> RowStamp<'a> {
    pub fn new(timestamp: Option<&str>, id: Option<&'a str>) -> Self {
        Self {
            at: timestamp.and_then(|at| at.parse().ok()),
            id,
        }
    }

    /// A turn, unless the text is all the agent's own, as `<task-notification>…` is.
    pub fn turn(self, kind: TurnKind, text: &str) -> Option<Turn> {
        let mut words = text.trim();
        while let Some(tag) = regex!(r"^<([a-z]+[_-][a-z_-]+)[ >]").captures(words) {
            let (_, rest) = words.split_once(&format!("</{}>", &tag[1]))?;
            words = rest.trim_start();
        }
        if words.is_empty() && kind != TurnKind::Interrupt {
            return None;
        }
        Some(Turn {
            kind,
            text: words.to_owned(),
            at: self.at,
            id: self.id.map(str::to_owned),
            catalog: None,
            answer: Answer::default(),
        })
    }

    pub fn said(self, kind: TurnKind, text: &str) -> Option<Event> {
        self.turn(kind, text).map(Event::Said)
    }

    pub fn use_of(self, name: &str, how: How) -> Use {
        Use {
            name: name.trim().trim_start_matches('/').to_owned(),
            path: None,
            at: self.at,
            id: self.id.map(str::to_owned),
            call: None,
            how,
            failure: None,
            is_sure: true,
            request: None,
            turns_before: 0,
            answer: Answer::default(),
        }
    }
}

impl Use {
    pub fn of_file(self, path: Option<impl Into<PathBuf>>) -> Self {
        Self {
            path: path.map(|path| StoredPath(path.into())),
            ..self
        }
    }

    pub fn by_call(self, call: Option<&str>) -> Self {
        Self {
            call: call.map(str::to_owned),
            ..self
        }
    }

    pub fn failed(self, cause: &str) -> Self {
        Self {
            failure: Some(cause.to_owned()),
            ..self
        }
    }
}

impl Event {
    /// A tool call, with the argument that says most about it.
    pub fn called(tool: &str, arguments: Option<&RawValue>) -> Self {
        const TELLING: [&str; 9] = [
            "command",
            "cmd",
            "file_path",
            "filePath",
            "path",
            "pattern",
            "query",
            "url",
            "description",
        ];

        let json = arguments.map_or("", RawValue::get);
        let fields: HashMap<&str, &RawValue> = serde_json::from_str(json).unwrap_or_default();
        let telling = TELLING.iter().find_map(|name| fields.get(name));
        let subject: String =
            serde_json::from_str(telling.map_or(json, |value| value.get())).unwrap_or_default();
        Self::Called(text::one_line(&format!(
            "{tool} {}",
            text::shorten(&subject, 100)
        )))
    }
}

impl Answer {
    /// The answer in brief. It is empty where the agent did nothing.
    pub fn describe(&self) -> String {
        let calls = match self.call_count {
            0 => String::new(),
            1 => format!("[{}]", self.last_call),
            count => format!("[{count} tool calls, the last: {}]", self.last_call),
        };
        format!("{} {calls}", self.last_reply).trim().to_owned()
    }
}
