//! Every JSON shape that a command prints. Fields may be added, but never removed or renamed.

pub mod bench;
pub mod changes;
pub mod diagnose;
pub mod install;
pub mod learnings;
pub mod optimize;
pub mod search;
pub mod skills;

use std::{borrow::Cow, io, path::Path};

use serde::Serialize;
use serde_json::ser::Formatter;

use crate::core::sys::text;

/// Writes a value on one line.
pub fn write(mut out: impl io::Write, value: &impl Serialize) -> io::Result<()> {
    value.serialize(&mut serde_json::Serializer::with_formatter(
        &mut out,
        TerminalSafe,
    ))?;
    out.write_all(b"\n")
}

/// Escapes whatever could steer a terminal. It reads back as the same text.
struct TerminalSafe;

impl Formatter for TerminalSafe {
    fn write_string_fragment<W: ?Sized + io::Write>(
        &mut self,
        writer: &mut W,
        fragment: &str,
    ) -> io::Result<()> {
        if fragment.is_ascii() && memchr::memchr(0x7f, fragment.as_bytes()).is_none() {
            return writer.write_all(fragment.as_bytes());
        }
        for piece in fragment.split_inclusive(text::is_invisible) {
            let visible = piece.trim_end_matches(text::is_invisible);
            writer.write_all(visible.as_bytes())?;
            for unit in piece[visible.len()..].encode_utf16() {
                write!(writer, "\\u{unit:04x}")?;
            }
        }
        Ok(())
    }
}

/// A path as text. JSON cannot hold one that is not UTF-8.
fn path(path: &Path) -> Cow<'_, str> {
    path.to_string_lossy()
}
