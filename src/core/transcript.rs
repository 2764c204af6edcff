//! Finding the agents' transcripts, and reading them as a stream of what was typed and which skill was used.

use std::{
    cmp::Reverse,
    fs::File,
    io::{self, BufRead, BufReader, Read, Seek, SeekFrom},
    os::unix::fs::FileExt,
    path::{Path, PathBuf},
};

use rustix::fs::OFlags;
use serde::{Deserialize, Serialize};

use crate::core::{
    host::{
        Host,
        transcripts::{Event, TranscriptFormat},
    },
    sys::{
        env::Env,
        error::{At, Result},
        file, hash,
        task::Task,
        text,
    },
};

/// A row of more bytes is a tool's output or an image, and is skipped without being held.
const ROW_LIMIT: u64 = 1 << 20;
/// How many bytes before a cursor are checked for changes.
const TAIL_SIZE: u64 = 4096;
/// How many of a project's transcripts count as recent.
const RECENT: usize = 10;
/// How deep below an agent's folder its transcripts may lie.
const SEARCH_DEPTH: usize = 5;

/// How far a transcript has been read.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Cursor {
    offset: u64,
    /// A hash of the bytes just before the offset, to tell a file that has grown from one that was replaced.
    tail: String,
}

impl Cursor {
    fn at(file: &File, offset: u64) -> io::Result<Self> {
        let size = offset.min(TAIL_SIZE);
        let mut tail = vec![0; size as usize];
        file.read_exact_at(&mut tail, offset - size)?;
        Ok(Self {
            offset,
            tail: hash::of(tail)[..16].to_owned(),
        })
    }

    /// Whether the file still begins as it did, so that reading can go on from here.
    pub fn holds_for(&self, path: &Path) -> bool {
        let Ok((file, _)) = file::open(path, OFlags::empty()) else {
            return false;
        };
        Self::at(&file, self.offset).is_ok_and(|now| now == *self)
    }
}

/// Reads any agent's transcript from a cursor on, and gives the cursor for next time.
///
/// `listen` gets each event, and the agent whose row it was. Unknown rows are skipped.
pub fn read(
    path: &Path,
    from: &Cursor,
    task: &Task,
    mut listen: impl FnMut(Host, Event),
) -> Result<Cursor> {
    let (mut file, _) = file::open(path, OFlags::empty()).at("read", path)?;
    file.seek(SeekFrom::Start(from.offset)).at("read", path)?;
    let mut reader = BufReader::with_capacity(1 << 16, &file);
    let formats = formats();

    let mut offset = from.offset;
    let mut row = Vec::new();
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
        } else if let Some((host, events)) = events_in(&row, &formats) {
            for event in events {
                listen(host, event);
            }
        } else if !is_whole {
            // This is the end, or the rest of the row has yet to be written.
            return Cursor::at(&file, offset).at("read", path);
        }
        offset += length as u64;
    }
}

type Formats = Vec<(Host, &'static dyn TranscriptFormat)>;

/// The agents whose transcripts can be read.
fn formats() -> Formats {
    Host::all()
        .filter_map(|host| Some((host, host.agent().transcripts?)))
        .collect()
}

/// Asks each agent in turn whether a row is its own.
fn events_in(row: &[u8], formats: &Formats) -> Option<(Host, Vec<Event>)> {
    let row = row.strip_prefix(text::BOM).unwrap_or(row);
    formats
        .iter()
        .find_map(|(host, format)| Some((*host, format.read_row(row)?)))
}

/// Every transcript of every agent on this machine.
pub fn all(env: &Env) -> Vec<PathBuf> {
    formats()
        .into_iter()
        .flat_map(|(_, format)| files_of(env, format))
        .collect()
}

/// This project's newest transcripts, the oldest of them first.
pub fn recent(env: &Env) -> Vec<PathBuf> {
    let mut all = Vec::new();
    for (_, format) in formats() {
        all.extend(files_of(env, format).into_iter().map(|path| (path, format)));
    }
    all.sort_by_cached_key(|(path, _)| {
        Reverse(
            path.metadata()
                .and_then(|metadata| metadata.modified())
                .ok(),
        )
    });

    let ours = all
        .into_iter()
        .filter(|(path, format)| format.is_of_project(env, path));
    let mut recent: Vec<_> = ours.take(RECENT).map(|(path, _)| path).collect();
    recent.reverse();
    recent
}

fn files_of(env: &Env, format: &dyn TranscriptFormat) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for folder in format.folders(env) {
        for entry in walkdir::WalkDir::new(folder)
            .max_depth(SEARCH_DEPTH)
            .into_iter()
            .flatten()
        {
            if entry
                .path()
                .extension()
                .is_some_and(|ending| ending == "jsonl")
            {
                files.push(entry.into_path());
            }
        }
    }
    files
}
