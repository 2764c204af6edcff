//! Reading Claude Code's and Codex's transcripts as a stream of what was typed and which skill was used.

use std::{
    borrow::Cow,
    fs::File,
    io::{self, BufRead, BufReader, Read, Seek, SeekFrom},
    os::unix::fs::FileExt,
    path::{Path, PathBuf},
};

use jiff::Timestamp;
use memchr::memmem;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::core::{
    host::Host,
    sys::{
        env::Env,
        error::{At, Result},
        file, hash,
        task::Task,
        text::{self, regex},
    },
};

/// A longer row is a tool's output or an image, and is skipped without being held.
const ROW_LIMIT: u64 = 1 << 20;
const RECENT: usize = 10;

#[derive(Debug, Clone, PartialEq)]
pub enum Event {
    /// The person typed this.
    Said(String),
    /// A skill was typed or called. Codex also gives its file.
    Used {
        name: String,
        path: Option<PathBuf>,
        at: Option<Timestamp>,
    },
    /// The real name of the skill in use, which may have been called by an alias.
    Active(String),
    /// The last `Used` was one of the agent's own commands.
    NoSkill,
}

/// How far a transcript has been read.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Cursor {
    offset: u64,
    /// Of the bytes just before the offset, to tell a file that grew from one that was replaced.
    tail: String,
}

impl Cursor {
    fn at(file: &File, offset: u64) -> io::Result<Self> {
        let mut tail = vec![0; offset.min(4096) as usize];
        file.read_exact_at(&mut tail, offset - offset.min(4096))?;
        Ok(Self {
            offset,
            tail: hash::of(tail)[..16].to_owned(),
        })
    }

    /// Whether the file still begins as it did.
    pub fn holds_for(&self, path: &Path) -> bool {
        file::open(path, rustix::fs::OFlags::empty())
            .and_then(|(file, _)| Self::at(&file, self.offset))
            .is_ok_and(|now| now == *self)
    }
}

/// Reads on from a cursor, and gives the new one. Unknown and half-written rows are skipped.
pub fn read(
    path: &Path,
    from: &Cursor,
    task: &Task,
    mut listen: impl FnMut(Event),
) -> Result<Cursor> {
    let (mut file, _) = file::open(path, rustix::fs::OFlags::empty()).at("read", path)?;
    file.seek(SeekFrom::Start(from.offset)).at("read", path)?;
    let (mut reader, mut row, mut offset) = (
        BufReader::with_capacity(1 << 16, &file),
        Vec::new(),
        from.offset,
    );
    let markers = [
        &b"\"user\""[..],
        b"Skill\"",
        b"SKILL.md",
        b"\"user_message\"",
    ]
    .map(memmem::Finder::new);
    loop {
        task.check()?;
        row.clear();
        let mut length = reader
            .by_ref()
            .take(ROW_LIMIT)
            .read_until(b'\n', &mut row)
            .at("read", path)?;
        let is_whole = row.ends_with(b"\n");
        if !is_whole && length as u64 == ROW_LIMIT {
            length += reader.skip_until(b'\n').at("read", path)?;
        } else if markers.iter().any(|marker| marker.find(&row).is_some())
            && let Ok(parsed) =
                serde_json::from_slice::<Row>(row.strip_prefix(text::BOM).unwrap_or(&row))
        {
            parsed.events(&mut listen);
        } else if !is_whole {
            // The rest of this row has yet to be written.
            return Cursor::at(&file, offset).at("read", path);
        }
        offset += length as u64;
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Row<'a> {
    #[serde(rename = "type")]
    kind: Cow<'a, str>,
    timestamp: Option<Cow<'a, str>>,
    is_meta: Option<bool>,
    is_sidechain: Option<bool>,
    is_compact_summary: Option<bool>,
    attribution_skill: Option<String>,
    #[serde(borrow, alias = "payload")]
    message: Option<Message<'a>>,
}

#[derive(Deserialize)]
struct Message<'a> {
    #[serde(rename = "type")]
    kind: Option<Cow<'a, str>>,
    role: Option<Cow<'a, str>>,
    #[serde(borrow)]
    content: Option<&'a RawValue>,
    #[serde(borrow, alias = "input")]
    arguments: Option<&'a RawValue>,
    #[serde(rename = "internal_chat_message_metadata_passthrough")]
    metadata: Option<Metadata>,
}

#[derive(Deserialize)]
struct Metadata {
    content_item_kinds: Option<Vec<String>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Block<'a> {
    #[serde(rename = "type")]
    kind: Cow<'a, str>,
    text: Cow<'a, str>,
    name: Cow<'a, str>,
    #[serde(borrow)]
    input: Option<&'a RawValue>,
}

impl Message<'_> {
    fn blocks(&self) -> Vec<Block<'_>> {
        let raw = self.content.map_or("[]", RawValue::get);
        let lone = |text: String| {
            vec![Block {
                kind: "text".into(),
                text: text.into(),
                ..Block::default()
            }]
        };
        if raw.starts_with('"') {
            serde_json::from_str(raw).map(lone)
        } else {
            serde_json::from_str(raw)
        }
        .unwrap_or_default()
    }
}

impl Row<'_> {
    fn events(&self, listen: &mut impl FnMut(Event)) {
        let Some(message) = &self.message else { return };
        let used = |name: &str, path: Option<&str>| Event::Used {
            name: name.trim().trim_start_matches('/').to_owned(),
            path: path.map(PathBuf::from),
            at: self.timestamp.as_ref().and_then(|at| at.parse().ok()),
        };
        let is_own =
            ![self.is_meta, self.is_sidechain, self.is_compact_summary].contains(&Some(true));
        match &*self.kind {
            "user" if is_own => {
                for block in message.blocks().iter().filter(|block| block.kind == "text") {
                    match regex!(
                        r"^\s*(?:<command-message>.*?</command-message>\s*)?<command-name>(.*?)</command-name>"
                    )
                    .captures(&block.text)
                    {
                        Some(command) => listen(used(&command[1], None)),
                        None if block.text.starts_with("<local-command-std") => listen(Event::NoSkill),
                        None if block.text.starts_with("[Request interrupted") => {}
                        None => listen(Event::Said(block.text.to_string())),
                    }
                }
            }
            "assistant" => {
                #[derive(Deserialize)]
                struct Call {
                    skill: String,
                }
                self.attribution_skill
                    .iter()
                    .filter(|_| is_own)
                    .for_each(|name| listen(Event::Active(name.clone())));
                let calls = message
                    .blocks()
                    .into_iter()
                    .filter(|block| block.kind == "tool_use" && block.name == "Skill");
                calls
                    .filter_map(|block| serde_json::from_str::<Call>(block.input?.get()).ok())
                    .for_each(|call| listen(used(&call.skill, None)));
            }
            "response_item" if message.role.as_deref() == Some("user") => {
                let kinds = message
                    .metadata
                    .as_ref()
                    .and_then(|metadata| metadata.content_item_kinds.as_ref());
                for (index, block) in message.blocks().iter().enumerate() {
                    let is_typed = kinds.map_or_else(
                        || !block.text.starts_with("# AGENTS.md"),
                        |kinds| {
                            kinds
                                .get(index)
                                .or(kinds.last())
                                .is_some_and(|kind| kind == "user.text")
                        },
                    );
                    match regex!(r"^<skill>\s*<name>(.*?)</name>\s*<path>(.*?)</path>")
                        .captures(&block.text)
                    {
                        Some(skill) => listen(used(&skill[1], Some(&skill[2]))),
                        None if is_typed => listen(Event::Said(block.text.to_string())),
                        None => {}
                    }
                }
            }
            // Codex's model takes up a skill by reading its file.
            "response_item"
                if message
                    .kind
                    .as_deref()
                    .is_some_and(|kind| kind.ends_with("_call")) =>
            {
                let reading = regex!(
                    r#"\b(?:cat|sed|head|nl|bat)\b[^;|&]*?[\s"']([^\s"'\\]*skills/(?:[^\s"'\\]*/)?([^\s"'\\/]+)/SKILL\.md)"#
                );
                reading
                    .captures(message.arguments.map_or("", RawValue::get))
                    .iter()
                    .for_each(|found| listen(used(&found[2], Some(&found[1]))));
            }
            _ => {}
        }
    }
}

fn below(folder: PathBuf) -> impl Iterator<Item = PathBuf> {
    let entries = walkdir::WalkDir::new(folder)
        .max_depth(5)
        .into_iter()
        .flatten()
        .map(walkdir::DirEntry::into_path);
    entries.filter(|path| path.extension().is_some_and(|ending| ending == "jsonl"))
}

/// Every transcript of both agents on this machine.
pub fn all(env: &Env) -> Vec<PathBuf> {
    let codex = Host::Codex.home(env);
    [
        Host::Claude.home(env).join("projects"),
        codex.join("sessions"),
        codex.join("archived_sessions"),
    ]
    .into_iter()
    .flat_map(below)
    .collect()
}

/// This project's newest transcripts, oldest of them first.
pub fn recent(env: &Env) -> Vec<PathBuf> {
    let mut paths = all(env);
    paths.sort_by_cached_key(|path| {
        std::cmp::Reverse(path.metadata().and_then(|meta| meta.modified()).ok())
    });
    let dashed = regex!("[^A-Za-z0-9]")
        .replace_all(&env.project().to_string_lossy(), "-")
        .into_owned();
    let is_ours = |path: &PathBuf| {
        working_folder(path).map_or_else(
            || file::parent(path).ends_with(&dashed),
            |folder| file::resolve(&folder).starts_with(env.top()),
        )
    };
    let mut ours: Vec<_> = paths
        .into_iter()
        .filter(|path| !file::parent(path).ends_with("subagents"))
        .filter(is_ours)
        .take(RECENT)
        .collect();
    ours.reverse();
    ours
}

fn working_folder(path: &Path) -> Option<PathBuf> {
    let mut head = Vec::new();
    file::open(path, rustix::fs::OFlags::empty())
        .ok()?
        .0
        .take(128 << 10)
        .read_to_end(&mut head)
        .ok()?;
    serde_json::from_str(
        &regex!(r#"[{,]\s*"cwd":\s*("(?:[^"\\]|\\.)*")"#)
            .captures(&String::from_utf8_lossy(&head))?[1],
    )
    .ok()
}
