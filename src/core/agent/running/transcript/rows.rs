//! Streaming a transcript that has a JSON object on each line.

use std::{
    io,
    io::{BufRead, BufReader, Read, Seek, SeekFrom},
    ops::Range,
    os::unix::fs::FileExt,
    path::Path,
};

use rustix::fs::OFlags;
use ruzstd::decoding::StreamingDecoder;

use super::{Detail, Event, ReadPosition};
use crate::core::{
    agent::Agent,
    sys::{
        error::{At, Result},
        file, hash,
        monitor::Monitor,
        text,
    },
};

/// A row of more bytes is a tool's output, and is skipped without being held. A message with a pasted image has fewer.
const ROW_LIMIT: u64 = 8 << 20;
const BUFFER_SIZE: usize = 128 << 10;
/// How many bytes before a position are checked for changes.
const TAIL_SIZE: u64 = 4096;

/// Codex compresses its old transcripts.
pub fn is_compressed(path: &Path) -> bool {
    file::has_extension(path, &["zst"])
}

/// The bytes of a transcript's rows from an offset on. A compressed one is always read from its start.
pub fn open(path: &Path, offset: u64) -> io::Result<Box<dyn Read>> {
    let (mut opened, _) = file::open(path, OFlags::empty())?;
    if is_compressed(path) {
        let decoder = StreamingDecoder::new(BufReader::new(opened)).map_err(io::Error::other)?;
        return Ok(Box::new(decoder));
    }
    opened.seek(SeekFrom::Start(offset))?;
    Ok(Box::new(opened))
}

/// The position for an offset into a file as it is now.
pub(super) fn position_at(path: &Path, offset: u64) -> io::Result<ReadPosition> {
    if is_compressed(path) {
        return Ok(ReadPosition::default());
    }
    let (opened, _) = file::open(path, OFlags::empty())?;
    let size = offset.min(TAIL_SIZE);
    let mut tail = vec![0; size as usize];
    opened.read_exact_at(&mut tail, offset - size)?;
    Ok(ReadPosition {
        offset,
        tail: hash::of(tail)[..16].to_owned(),
    })
}

/// Reads the rows that start within a range of bytes.
pub(super) fn read(
    path: &Path,
    agent: Option<Agent>,
    range: Range<u64>,
    detail: Detail,
    monitor: &Monitor,
    mut listen: impl FnMut(Agent, Event),
) -> Result<ReadPosition> {
    let mut formats: Vec<_> = super::formats().collect();
    formats.retain(|(owner, _)| agent.is_none_or(|agent| agent == *owner));
    // Says whether any agent could read the row.
    let mut read_row = |row: &[u8]| {
        let row = row.strip_prefix(text::BOM).unwrap_or(row);
        for (agent, format) in &formats {
            if let Some(events) = format.read_row(row, detail) {
                for event in events {
                    listen(*agent, event);
                }
                return true;
            }
        }
        false
    };

    let mut reader =
        BufReader::with_capacity(BUFFER_SIZE, open(path, range.start).at("read", path)?);
    let mut offset = range.start;
    let mut long_row = Vec::new();
    while offset < range.end {
        monitor.check()?;
        // Most rows lie whole in the buffer, and are read there without a copy.
        let buffered = reader.fill_buf().at("read", path)?;
        if let Some(end) = memchr::memchr(b'\n', buffered) {
            read_row(&buffered[..end]);
            reader.consume(end + 1);
            offset += end as u64 + 1;
            continue;
        }

        long_row.clear();
        let mut length = reader
            .by_ref()
            .take(ROW_LIMIT)
            .read_until(b'\n', &mut long_row)
            .at("read", path)?;
        let is_whole = long_row.ends_with(b"\n");
        if !is_whole && length as u64 == ROW_LIMIT {
            length += reader.skip_until(b'\n').at("read", path)?;
        } else if !read_row(&long_row) && !is_whole {
            // This is the end, or the rest of the row has yet to be written.
            break;
        }
        offset += length as u64;
    }
    position_at(path, offset).at("read", path)
}
