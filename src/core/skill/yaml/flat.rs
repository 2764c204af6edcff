//! The quick reader for YAML that is one `key: text` on each line, with maps one level deep. It gives up on anything
//! that the full parser might read in another way.

use super::{Yaml, needs_escape};

/// The words that may be read as something other than text, in any letter case.
const RESERVED_WORDS: [&str; 6] = ["true", "false", "null", "nan", "inf", "infinity"];

/// A key of this many bytes is left to the full parser.
const LONG_KEY: usize = 100;

/// Reads the text as a map, or gives `None` if it needs the full parser.
pub(super) fn parse(text: &str) -> Option<Yaml> {
    if text.is_empty() || has_unusual_character(text) {
        return None;
    }

    let mut entries = Vec::new();
    let mut lines = text.split_terminator('\n').peekable();
    while let Some(line) = lines.next() {
        let Some(key) = line.strip_suffix(':') else {
            entries.push(entry_of(line)?);
            continue;
        };
        let first = lines.peek()?;
        let indent = &first[..first.len() - first.trim_start_matches(' ').len()];
        let mut inner = Vec::new();
        while let Some(line) = lines.next_if(|line| line.starts_with(' ')) {
            inner.push(entry_of(line.strip_prefix(indent)?)?);
        }
        if inner.is_empty() || !is_simple_key(key) {
            return None;
        }
        entries.push((key.to_owned(), Yaml::Map(inner)));
    }
    Some(Yaml::Map(entries))
}

fn entry_of(line: &str) -> Option<(String, Yaml)> {
    let (key, rest) = line.split_once(':')?;
    if !is_simple_key(key) {
        return None;
    }
    let value = match rest.strip_prefix(' ')? {
        "true" => Yaml::Bool(true),
        "false" => Yaml::Bool(false),
        written => Yaml::Text(text_of(written)?.to_owned()),
    };
    Some((key.to_owned(), value))
}

fn has_unusual_character(text: &str) -> bool {
    let is_plain_ascii = text.bytes().all(|byte| matches!(byte, b' '..=b'~' | b'\n'));
    !is_plain_ascii && text.contains(|c: char| c != '\n' && needs_escape(c))
}

fn is_simple_key(key: &str) -> bool {
    let is_key_byte = |byte: u8| byte.is_ascii_alphanumeric() || b"-_".contains(&byte);
    reads_as_text(key) && key.len() < LONG_KEY && key.bytes().all(is_key_byte)
}

/// The text of a value that is bare, or in quotes without an escape.
fn text_of(written: &str) -> Option<&str> {
    if is_bare_text(written) {
        return Some(written);
    }
    between_quotes(written, '"').or_else(|| between_quotes(written, '\''))
}

fn is_bare_text(written: &str) -> bool {
    let mut signs = memchr::memchr2_iter(b':', b'#', written.as_bytes());
    let has_colon_or_comment =
        signs.any(|at| written[at..].starts_with(": ") || written[..=at].ends_with(" #"));
    reads_as_text(written) && !written.ends_with([':', ' ']) && !has_colon_or_comment
}

fn between_quotes(written: &str, quote: char) -> Option<&str> {
    let inner = written.strip_prefix(quote)?.strip_suffix(quote)?;
    if inner.contains(quote) || inner.contains('\\') {
        return None;
    }
    Some(inner)
}

/// Whether an unquoted scalar is surely no number, boolean or null.
fn reads_as_text(scalar: &str) -> bool {
    let is_reserved = RESERVED_WORDS
        .iter()
        .any(|word| scalar.eq_ignore_ascii_case(word));
    scalar.starts_with(|c: char| c.is_ascii_alphabetic()) && !is_reserved
}
