//! The quick reader for YAML that is one `key: text` on each line. It gives up on anything that the
//! full parser might read in another way.

use super::{Yaml, needs_escape};

/// The words that may be read as something other than text, in any letter case.
const RESERVED_WORDS: [&str; 6] = ["true", "false", "null", "nan", "inf", "infinity"];

/// A key of this many bytes is left to the full parser.
const LONG_KEY: usize = 100;

/// Reads the text as a map of texts, or gives `None` if it needs the full parser.
pub(super) fn parse(text: &str) -> Option<Yaml> {
    if text.is_empty() || text.contains(|c: char| c != '\n' && needs_escape(c)) {
        return None;
    }

    let mut entries = Vec::new();
    for line in text.split_terminator('\n') {
        let (key, written) = line.split_once(": ")?;
        let value = text_of(written)?;
        if !is_simple_key(key) {
            return None;
        }
        entries.push((key.to_owned(), Yaml::Text(value.to_owned())));
    }
    Some(Yaml::Map(entries))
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
    reads_as_text(written)
        && !written.ends_with([':', ' '])
        && !written.contains(": ")
        && !written.contains(" #")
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
