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
    agent::running::transcript::format::{ConversationStore, Event, Excerpt, Session, Use},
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
    SELECT part.id, part.data, message.data, session.parent_id IS NULL
    FROM part
    JOIN message ON message.id = part.message_id
    JOIN session ON session.id = part.session_id
    WHERE part.session_id = ?1 AND part.id > ?2
      AND (instr(message.data, '"user"') OR instr(part.data, '"skill"') OR instr(part.data, 'following feedback'))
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
    input: Option<SkillFields>,
    metadata: Option<SkillFields>,
}

/// What the skill tool is given, and what it records. Other tools may have other things under these names.
#[derive(Deserialize)]
#[serde(untagged)]
enum SkillFields {
    Known {
        name: Option<String>,
        dir: Option<PathBuf>,
    },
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

    fn read(&self, database: &Path, session: &str, after: &str) -> Result<Excerpt> {
        query(database, |connection| {
            let mut excerpt = Excerpt {
                events: Vec::new(),
                mark: after.to_owned(),
            };
            let mut statement = connection.prepare(PARTS)?;
            let mut rows = statement.query([session, after])?;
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
                let is_with_person: bool = row.get(3)?;
                for event in events_of(&message, part) {
                    if is_with_person || !matches!(event, Event::Said(_)) {
                        excerpt.events.push(event);
                    }
                }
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
    match part {
        Part::Text {
            text,
            synthetic: false,
        } if message.role == "user" => match typed_skill(&text) {
            Some(TypedSkill { folder, arguments }) => vec![
                used(message, &file::name_of(folder), Some(folder)),
                Event::Said(arguments.to_owned()),
            ],
            None => vec![Event::Said(text)],
        },
        Part::Tool { tool, state } if tool == "skill" && state.status == "completed" => {
            let Some(SkillFields::Known {
                name: Some(name), ..
            }) = &state.input
            else {
                return Vec::new();
            };
            let folder = match &state.metadata {
                Some(SkillFields::Known { dir, .. }) => dir.as_deref(),
                _ => None,
            };
            vec![used(message, name, folder)]
        }
        Part::Tool { state, .. } => {
            let error = state.error.unwrap_or_default();
            match error.split_once(REFUSAL_WITH_WORDS) {
                Some((_, words)) => vec![Event::Said(words.to_owned())],
                None => Vec::new(),
            }
        }
        Part::Text { .. } | Part::Other => Vec::new(),
    }
}

/// A use whose id is its message's time, since a fork gives the messages that it copies new ids and keeps their times.
fn used(message: &Message, name: &str, folder: Option<&Path>) -> Event {
    let created = message.time.as_ref().map(|time| time.created);
    Event::Used(Use {
        name: name.to_owned(),
        path: folder
            .filter(|folder| folder.is_absolute())
            .map(|folder| folder.join(SKILL_FILE)),
        at: created.and_then(|created| Timestamp::from_millisecond(created).ok()),
        id: created.map(|created| created.to_string()),
        call: None,
    })
}
