//! Every JSON shape that a command prints. Fields may be added, but never removed or renamed.

pub mod activity;
pub mod bench;
pub mod changes;
pub mod diagnose;
pub mod install;
pub mod learnings;
pub mod optimize;
pub mod review;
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

/// A JSON formatter that also escapes control and invisible characters. The output parses to the same text.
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
        // serde_json has already escaped the ASCII control characters below the space.
        let mut written = 0;
        for (at, character) in fragment.char_indices() {
            if character > '~' && text::is_invisible(character) {
                writer.write_all(&fragment.as_bytes()[written..at])?;
                for unit in character.encode_utf16(&mut [0; 2]) {
                    write!(writer, "\\u{unit:04x}")?;
                }
                written = at + character.len_utf8();
            }
        }
        writer.write_all(&fragment.as_bytes()[written..])
    }

    /// In JSON these characters occur only inside strings, so a raw value can be escaped in the same way.
    fn write_raw_fragment<W: ?Sized + io::Write>(
        &mut self,
        writer: &mut W,
        fragment: &str,
    ) -> io::Result<()> {
        self.write_string_fragment(writer, fragment)
    }
}

/// Converts a path lossily, since JSON cannot hold one that is not UTF-8.
fn path(path: &Path) -> Cow<'_, str> {
    path.to_string_lossy()
}
