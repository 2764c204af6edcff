//! OpenCode's conversations, which lie in one SQLite database.
//!
//! That also holds credentials, so only the tables `session`, `message` and `part` are ever read.

use std::{
    os::unix::fs::FileExt,
    path::{Path, PathBuf},
    time::Duration,
};

use jiff::Timestamp;
use percent_encoding::NON_ALPHANUMERIC;
use rusqlite::{Connection, OpenFlags};
use rustix::fs::OFlags;
use serde::Deserialize;

use crate::core::{
    agent::running::transcript::{
        Detail, Event, How, RowStamp, TurnKind,
        format::{ConversationStore, Excerpt, Session},
    },
    skill::file::SKILL_FILE,
    sys::{
        env::Env,
        error::{At, Error, Result},
        file,
        text::regex,
    },
};

/// How long to wait for a database that is locked.
const BUSY_TIMEOUT: Duration = Duration::from_millis(500);

/// The byte of a database's header that is 2 where it keeps a write-ahead log.
const JOURNAL_MODE_BYTE: u64 = 18;

const SESSIONS: &str = "SELECT id, directory, parent_id IS NULL, time_updated FROM session";

/// The parts of one conversation that can matter, with their messages. Nearly all others are the output of tools.
const PARTS: &str = r#"
    SELECT part.id, part.data, message.data, session.parent_id IS NULL, session.directory
FROM part
    JOIN message ON message.id = part.message_id
    JOIN session ON session.id = part.session_id
    WHERE part.session_id = ?1 AND part.id > ?2
      AND (?3 OR instr(message.data, '"user"') OR instr(message.data, 'MessageAbortedError') OR instr(part.data, '"skill"') OR instr(part.data, 'following feedback'))
    ORDER BY part.id"#;

/// What OpenCode puts after a typed skill's text. The arguments follow it.
const END_OF_TYPED_SKILL: &str =
    r"(?m)^Base directory for this skill: (?<folder>.+)\nRelative paths in this skill.*";

/// What stands before the person's words in the error of a tool call that they have refused.
const REFUSAL_WITH_WORDS: &str =
    "The user rejected permission to use this specific tool call with the following feedback: ";

#[derive(Deserialize)]
struct Message {
    role: String,
    time: Option<Times>,
    error: Option<MessageError>,
}

#[derive(Deserialize)]
struct MessageError {
    name: String,
}

#[derive(Deserialize)]
struct Times {
    /// In milliseconds since 1970.
    created: i64,
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "lowercase")]
enum Part {
    Text {
        text: String,
        /// Whether OpenCode or a plugin has added it.
        #[serde(default)]
        synthetic: bool,
    },
    Tool {
        tool: String,
        state: ToolState,
    },
    #[serde(other)]
    Other,
}

#[derive(Deserialize)]
struct ToolState {
    status: String,
    error: Option<String>,
    input: Option<serde_json::Value>,
    metadata: Option<SkillMetadata>,
}

/// What the skill tool records. Other tools may have other things under this name.
#[derive(Deserialize)]
#[serde(untagged)]
enum SkillMetadata {
    Known { dir: Option<PathBuf> },
    Other(serde::de::IgnoredAny),
}

/// What `opencode export` prints.
#[derive(Deserialize)]
struct Export {
    messages: Vec<ExportedMessage>,
    #[serde(rename = "info")]
    _session: serde::de::IgnoredAny,
}

#[derive(Deserialize)]
struct ExportedMessage {
    info: Message,
    parts: Vec<Part>,
}

/// A skill that the person has typed. It is stored as if they had typed its whole text.
pub struct TypedSkill<'a> {
    pub folder: &'a Path,
    arguments: &'a str,
}

/// The skill that a message is the text of, if it is one.
pub fn typed_skill(text: &str) -> Option<TypedSkill<'_>> {
    let end = regex!(END_OF_TYPED_SKILL).captures_iter(text).last()?;
    Some(TypedSkill {
        folder: end.name("folder")?.as_str().as_ref(),
        arguments: text[end.get_match().end()..].trim(),
    })
}

/// The file `opencode.db`.
pub struct Database;

impl ConversationStore for Database {
    fn path(&self, env: &Env) -> PathBuf {
        env.data_home()
            .join("opencode")
            .join(env.var("OPENCODE_DB").unwrap_or("opencode.db"))
    }

    fn sessions(&self, database: &Path) -> Result<Vec<Session>> {
        query(database, |connection| {
            // A version whose other tables have changed is refused here, and not once for each conversation.
            connection.prepare(PARTS)?;
            let mut statement = connection.prepare(SESSIONS)?;
            let sessions = statement.query_map([], |row| {
                Ok(Session {
                    id: row.get(0)?,
                    folder: row.get::<_, String>(1)?.into(),
                    is_with_person: row.get(2)?,
                    changed: Timestamp::from_millisecond(row.get(3)?).unwrap_or_default(),
                })
            })?;
            sessions.collect()
        })
    }

    fn resume_command(&self) -> &'static str {
        "opencode -s "
    }

    fn read(&self, database: &Path, session: &str, after: &str, detail: Detail) -> Result<Excerpt> {
        query(database, |connection| {
            let mut excerpt = Excerpt {
                events: Vec::new(),
                mark: after.to_owned(),
            };
            let mut statement = connection.prepare(PARTS)?;
            let mut rows = statement.query((session, after, detail == Detail::Full))?;
            while let Some(row) = rows.next()? {
                let part = serde_json::from_slice::<Part>(row.get_ref(1)?.as_bytes()?);
                let message = serde_json::from_slice::<Message>(row.get_ref(2)?.as_bytes()?);
                let (Ok(part), Ok(message)) = (part, message) else {
                    continue;
                };
                // A tool's part changes until its call has ended, so only user messages advance the read mark.
                if message.role == "user" {
                    excerpt.mark = row.get(0)?;
                }
                if excerpt.events.is_empty() {
                    excerpt.events.push(Event::Began {
                        id: None,
                        folder: Some(row.get::<_, String>(4)?.into()),
                        is_with_person: row.get(3)?,
                    });
                }
                excerpt.events.extend(events_of(&message, part));
            }
            Ok(excerpt)
        })
    }

    fn read_export(&self, bytes: &[u8]) -> Option<Vec<Event>> {
        let export: Export = serde_json::from_slice(bytes).ok()?;
        let mut events = Vec::new();
        for ExportedMessage { info, parts } in export.messages {
            for part in parts {
                events.extend(events_of(&info, part));
            }
        }
        Some(events)
    }
}

/// Opens a database for reading only, and asks it something.
fn query<T>(database: &Path, ask: impl FnOnce(&Connection) -> rusqlite::Result<T>) -> Result<T> {
    let path =
        percent_encoding::percent_encode(database.as_os_str().as_encoded_bytes(), NON_ALPHANUMERIC);
    // Without `immutable`, even a read-only connection leaves write-ahead log files beside a closed database.
    let options = if is_at_rest(database)? {
        "?immutable=1"
    } else {
        ""
    };
    let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI;

    let answer = Connection::open_with_flags(format!("file:{path}{options}"), flags).and_then(
        |connection| {
            connection.busy_timeout(BUSY_TIMEOUT)?;
            ask(&connection)
        },
    );
    answer.map_err(|cause| {
        let reason = match &cause {
            rusqlite::Error::SqlInputError { msg, .. } => msg.clone(),
            other => other.to_string(),
        };
        Error::failed(format!(
            "cannot read OpenCode's conversations in {}: {reason}",
            database.display()
        ))
    })
}

/// Whether a database is in write-ahead mode and has no log file now.
fn is_at_rest(database: &Path) -> Result<bool> {
    let (opened, _) = file::open(database, OFlags::empty()).at("read", database)?;
    let mut mode = [0];
    opened
        .read_at(&mut mode, JOURNAL_MODE_BYTE)
        .at("read", database)?;

    let mut log = file::resolve(database).into_os_string();
    log.push("-wal");
    Ok(mode == [2] && !Path::new(&log).exists())
}

fn events_of(message: &Message, part: Part) -> Vec<Event> {
    // The id is the message's time, since a fork gives the messages that it copies new ids and keeps their times.
    let created = message.time.as_ref().map(|time| time.created);
    let id = created.map(|created| created.to_string());
    let stamp = RowStamp {
        at: created.and_then(|created| Timestamp::from_millisecond(created).ok()),
        id: id.as_deref(),
    };

    let mut events = Vec::new();
    match part {
        Part::Text { text, .. } if message.role != "user" => events.push(Event::Replied(text)),
        Part::Text {
            text,
            synthetic: false,
        } => match typed_skill(&text) {
            Some(TypedSkill { folder, arguments }) => {
                let name = file::name_of(folder);
                events.extend(stamp.said(TurnKind::Turn, &format!("/{name} {arguments}")));
                events.push(Event::Used(
                    stamp.use_of(&name, How::Typed).of_file(file_in(folder)),
                ));
            }
            None => events.extend(stamp.said(TurnKind::Turn, &text)),
        },
        Part::Tool { tool, state } => read_call(stamp, &tool, &state, &mut events),
        Part::Text { .. } | Part::Other => {}
    }
    if message
        .error
        .as_ref()
        .is_some_and(|error| error.name == "MessageAbortedError")
    {
        events.extend(stamp.said(TurnKind::Interrupt, ""));
    }
    events
}

fn read_call(stamp: RowStamp, tool: &str, state: &ToolState, events: &mut Vec<Event>) {
    let error = state.error.as_deref().unwrap_or_default();
    let words = error.split_once(REFUSAL_WITH_WORDS).map(|(_, words)| words);
    let skill_name = state
        .input
        .as_ref()
        .and_then(|input| input["name"].as_str())
        .filter(|_| tool == "skill");

    match (skill_name, state.status.as_str()) {
        (Some(name), "completed") => {
            let folder = match &state.metadata {
                Some(SkillMetadata::Known { dir }) => dir.as_deref(),
                _ => None,
            };
            events.push(Event::Used(
                stamp
                    .use_of(name, How::Chosen)
                    .of_file(folder.and_then(file_in)),
            ));
        }
        (Some(name), "error") => {
            // The error goes on with a list of all skills.
            let cause = words.map_or(error.split(" Available skills").next(), |_| {
                Some("you refused it")
            });
            events.push(Event::Used(
                stamp
                    .use_of(name, How::Chosen)
                    .failed(cause.unwrap_or_default()),
            ));
        }
        (Some(_), _) => {}
        (None, _) => {
            let arguments = serde_json::value::to_raw_value(&state.input).ok();
            events.push(Event::called(tool, arguments.as_deref()));
        }
    }
    events.extend(stamp.said(TurnKind::Refusal, words.unwrap_or_default()));
}

fn file_in(folder: &Path) -> Option<PathBuf> {
    folder.is_absolute().then(|| folder.join(SKILL_FILE))
}
