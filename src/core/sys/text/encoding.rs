//! Turning a file's bytes into text, and text back into the bytes of that file's encoding.

use std::borrow::Cow;

use super::{line_ends::line_end, regex};

pub const BOM: &[u8] = b"\xef\xbb\xbf";
const UTF16_LITTLE_ENDIAN_BOM: &[u8] = b"\xff\xfe";
const UTF16_BIG_ENDIAN_BOM: &[u8] = b"\xfe\xff";

/// How a file's bytes spell its text.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Encoding {
    Utf8,
    Utf8WithBom,
    Utf16,
}

/// A file's text, and what decoding it showed.
pub struct Decoded<'a> {
    /// The text, without the byte order mark.
    pub text: Cow<'a, str>,
    pub encoding: Encoding,
    /// Whether some bytes became U+FFFD. If so, the text must never be saved in their place.
    pub lossy: bool,
}

/// Decodes bytes as UTF-8, or as UTF-16 where a byte order mark says so.
pub fn decode(bytes: &[u8]) -> Decoded<'_> {
    // This switches to UTF-16 by itself if the bytes start with its byte order mark.
    let (text, used, lossy) = encoding_rs::UTF_8.decode(bytes);
    let encoding = if used != encoding_rs::UTF_8 {
        Encoding::Utf16
    } else if bytes.starts_with(BOM) {
        Encoding::Utf8WithBom
    } else {
        Encoding::Utf8
    };
    Decoded {
        text,
        encoding,
        lossy,
    }
}

/// Encodes a text in the encoding of another file, with that file's byte order mark.
pub fn encode_like(other: &[u8], text: &str) -> Vec<u8> {
    let utf16_units = "\u{feff}".encode_utf16().chain(text.encode_utf16());
    if other.starts_with(UTF16_LITTLE_ENDIAN_BOM) {
        utf16_units.flat_map(u16::to_le_bytes).collect()
    } else if other.starts_with(UTF16_BIG_ENDIAN_BOM) {
        utf16_units.flat_map(u16::to_be_bytes).collect()
    } else if other.starts_with(BOM) {
        [BOM, text.as_bytes()].concat()
    } else {
        text.into()
    }
}

/// Gives a text with LF line ends the encoding and the line ends of the file that it replaces.
pub fn encode_with_line_ends_of(other: &[u8], text: &str) -> Vec<u8> {
    let end = line_end(decode(other).text.as_bytes());
    encode_like(other, &text.replace('\n', end))
}

/// Writes a value as indented JSON in ASCII alone, so that SpecMem's files stay as Python's `json.dumps` writes them.
pub fn ascii_json(value: &impl serde::Serialize) -> serde_json::Result<String> {
    let json = serde_json::to_string_pretty(value)?;
    let not_ascii = regex!(r"[^\x00-\x7f]+");
    Ok(not_ascii.replace_all(&json, json_escapes).into_owned())
}

fn json_escapes(found: &regex::Captures) -> String {
    found[0]
        .encode_utf16()
        .map(|unit| format!("\\u{unit:04x}"))
        .collect()
}
