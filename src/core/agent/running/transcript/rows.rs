//! Streaming a transcript that has a JSON object on each line.

use std::{
    fs::File,
    io,
    io::{BufRead, BufReader, Read, Seek, SeekFrom},
    ops::Range,
    os::unix::fs::FileExt,
    path::Path,
};

use rustix::fs::OFlags;

use super::ReadPosition;
use crate::core::{
    agent::{Agent, running::transcript::format::Event},
    sys::{
        error::{At, Result},
        file, hash,
        monitor::Monitor,
        text,
    },
};

/// A row of more bytes is a tool's output or an image, and is skipped without being held.
const ROW_LIMIT: u64 = 1 << 20;

/// How many bytes before a cursor are checked for changes.
const TAIL_SIZE: u64 = 4096;

/// The cursor for an offset into a file as it is now.
pub fn cursor_at(path: &Path, offset: u64) -> io::Result<ReadPosition> {
    let (file, _) = file::open(path, OFlags::empty())?;
    cursor_in(&file, offset)
}

fn cursor_in(file: &File, offset: u64) -> io::Result<ReadPosition> {
    let size = offset.min(TAIL_SIZE);
    let mut tail = vec![0; size as usize];
    file.read_exact_at(&mut tail, offset - size)?;
    Ok(ReadPosition {
        offset,
        tail: hash::of(tail)[..16].to_owned(),
    })
}

/// Reads the rows that start within a range of bytes. Each agent is asked in turn whether a row is its own.
pub fn read(
    path: &Path,
    range: Range<u64>,
    monitor: &Monitor,
    mut listen: impl FnMut(Agent, Event),
) -> Result<ReadPosition> {
    let (mut file, _) = file::open(path, OFlags::empty()).at("read", path)?;
    file.seek(SeekFrom::Start(range.start)).at("read", path)?;
    let mut reader = BufReader::with_capacity(1 << 16, &file);

    let formats: Vec<_> = super::formats().collect();
    let events_in = |row: &[u8]| {
        let row = row.strip_prefix(text::BOM).unwrap_or(row);
        formats
            .iter()
            .find_map(|(agent, format)| Some((*agent, format.read_row(row)?)))
    };

    let mut offset = range.start;
    let mut row = Vec::new();
    while offset < range.end {
        monitor.check()?;
        row.clear();
        let mut length = reader
            .by_ref()
            .take(ROW_LIMIT)
            .read_until(b'\n', &mut row)
            .at("read", path)?;

        let is_whole = row.ends_with(b"\n");
        if !is_whole && length as u64 == ROW_LIMIT {
            length += reader.skip_until(b'\n').at("read", path)?;
        } else if let Some((agent, events)) = events_in(&row) {
            for event in events {
                listen(agent, event);
            }
        } else if !is_whole {
            // This is the end, or the rest of the row has yet to be written.
            break;
        }
        offset += length as u64;
    }
    cursor_in(&file, offset).at("read", path)
}
