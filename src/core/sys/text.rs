//! Decoding, lines, and making untrusted text safe to show.

use std::borrow::Cow;

use unicode_segmentation::UnicodeSegmentation;
use unicode_width::UnicodeWidthStr;

pub const BOM: &[u8] = b"\xef\xbb\xbf";

/// How a file's bytes spell its text.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Encoding {
    Utf8,
    Utf8WithBom,
    Utf16,
}

pub struct Decoded<'a> {
    /// Without the byte order mark.
    pub text: Cow<'a, str>,
    pub encoding: Encoding,
    /// Some bytes became U+FFFD, so the text must never be saved in their place.
    pub lossy: bool,
}

pub fn decode(bytes: &[u8]) -> Decoded<'_> {
    let (text, used, lossy) = encoding_rs::UTF_8.decode(bytes);
    let encoding = match used == encoding_rs::UTF_8 {
        true if bytes.starts_with(BOM) => Encoding::Utf8WithBom,
        true => Encoding::Utf8,
        false => Encoding::Utf16,
    };
    Decoded {
        text,
        encoding,
        lossy,
    }
}

/// The text in the encoding of another file, with that file's byte order mark.
pub fn encode_like(other: &[u8], text: &str) -> Vec<u8> {
    let units = || "\u{feff}".encode_utf16().chain(text.encode_utf16());
    match other {
        [0xff, 0xfe, ..] => units().flat_map(u16::to_le_bytes).collect(),
        [0xfe, 0xff, ..] => units().flat_map(u16::to_be_bytes).collect(),
        _ if other.starts_with(BOM) => [BOM, text.as_bytes()].concat(),
        _ => text.into(),
    }
}

/// A text with LF line ends, in the encoding and with the line ends of the file that it replaces.
pub fn saved_like(other: &[u8], text: &str) -> Vec<u8> {
    let end = line_end(decode(other).text.as_bytes());
    encode_like(other, &text.replace('\n', end))
}

/// Indented JSON in ASCII alone, as Python writes it.
pub fn ascii_json(value: &impl serde::Serialize) -> serde_json::Result<String> {
    let escape = |found: &regex::Captures| {
        found[0]
            .encode_utf16()
            .map(|unit| format!("\\u{unit:04x}"))
            .collect::<String>()
    };
    Ok(regex!(r"[^\x00-\x7f]+")
        .replace_all(&serde_json::to_string_pretty(value)?, escape)
        .into_owned())
}

/// Lines with their ends, which may be LF, CRLF or CR.
pub fn byte_lines(mut rest: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        let end = match memchr::memchr2(b'\n', b'\r', rest) {
            Some(at) if rest[at..].starts_with(b"\r\n") => at + 2,
            Some(at) => at + 1,
            None => rest.len(),
        };
        let line;
        (line, rest) = rest.split_at(end);
        (end > 0).then_some(line)
    })
}

/// Each line with its end, and the offset at which it starts.
pub fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    byte_lines(text.as_bytes()).scan(0, move |next, line| {
        let start = std::mem::replace(next, *next + line.len());
        Some((start, &text[start..*next]))
    })
}

pub fn without_end(line: &str) -> &str {
    line.trim_end_matches(['\r', '\n'])
}

/// The line end that a file uses, judged by its first line.
pub fn line_end(bytes: &[u8]) -> &'static str {
    match byte_lines(bytes).next() {
        Some([.., b'\r', b'\n']) => "\r\n",
        Some([.., b'\r']) => "\r",
        _ => "\n",
    }
}

pub fn with_lf(text: &str) -> Cow<'_, str> {
    if text.contains('\r') {
        text.replace("\r\n", "\n").replace('\r', "\n").into()
    } else {
        text.into()
    }
}

/// An empty text stays empty.
pub fn with_final_newline(text: &str) -> String {
    if text.is_empty() || text.ends_with('\n') {
        text.to_owned()
    } else {
        format!("{text}\n")
    }
}

/// "My Skill" for "my-skill".
pub fn title_case(name: &str) -> String {
    let capitalise = |word: &str| {
        word.chars()
            .take(1)
            .flat_map(char::to_uppercase)
            .chain(word.chars().skip(1))
            .collect::<String>()
    };
    name.split('-')
        .map(capitalise)
        .collect::<Vec<_>>()
        .join(" ")
}

/// Sorts as JavaScript's `localeCompare` does: by base letters, then by accents, then with lower case first.
pub fn collation_key(text: &str) -> (Vec<u32>, Vec<u32>, Vec<bool>) {
    const SIGNS: &str = "\t _-,;:!?.'\"()[]{}@*/\\&#%`^+<=>|~$";
    const ACCENTS: &str = "\u{301}\u{300}\u{306}\u{302}\u{30c}\u{30a}\u{308}\u{30b}\u{303}\u{307}\u{327}\u{328}\u{304}";
    let (mut letters, mut accents, mut capitals) = (Vec::new(), Vec::new(), Vec::new());
    for c in unicode_normalization::UnicodeNormalization::nfd(text) {
        if unicode_normalization::char::is_combining_mark(c) {
            accents.push(ACCENTS.find(c).map_or(u32::from(c), |rank| rank as u32 + 1));
            continue;
        }
        let lower = c.to_lowercase().next().unwrap_or(c);
        letters.push(
            SIGNS
                .find(c)
                .map_or(u32::from(lower) + SIGNS.len() as u32, |rank| rank as u32),
        );
        accents.push(0);
        capitals.push(lower != c);
    }
    (letters, accents, capitals)
}

/// The number, from 1, of the line that holds an offset.
pub fn line_at(text: &str, offset: usize) -> usize {
    lines(text)
        .take_while(|(start, _)| *start <= offset)
        .count()
        .max(1)
}

pub fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// At most `limit` characters, the last of them an ellipsis where some were cut.
pub fn shorten(text: &str, limit: usize) -> String {
    match text.chars().nth(limit) {
        Some(_) => text
            .chars()
            .take(limit.saturating_sub(1))
            .chain(['…'])
            .collect(),
        None => text.to_owned(),
    }
}

/// At most `width` columns, cut between graphemes, with an ellipsis where some were cut.
pub fn fit(text: &str, width: usize) -> String {
    let (mut used, mut kept) = (0, 0);
    for (at, grapheme) in text.grapheme_indices(true) {
        used += grapheme.width();
        if used > width {
            return format!("{}{}", &text[..kept], if width > 0 { "…" } else { "" });
        }
        if used < width {
            kept = at + grapheme.len();
        }
    }
    text.to_owned()
}

/// "1 skill", "2 skills".
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

pub fn size(bytes: u64) -> String {
    match bytes {
        0..1024 => format!("{bytes} B"),
        1024..1_048_576 => format!("{:.1} KiB", bytes as f64 / 1024.0),
        _ => format!("{:.1} MiB", bytes as f64 / 1_048_576.0),
    }
}

pub fn ago(then: jiff::Timestamp, now: jiff::Timestamp) -> String {
    let (number, unit) = match now.as_second() - then.as_second() {
        ..60 => return "just now".into(),
        seconds @ ..3600 => (seconds / 60, "minute"),
        seconds @ ..86_400 => (seconds / 3600, "hour"),
        seconds => (seconds / 86_400, "day"),
    };
    format!("{} ago", count(number as usize, unit))
}

/// Characters that steer a terminal, or that a model reads and a person cannot see.
pub fn is_invisible(c: char) -> bool {
    (c.is_control() && !matches!(c, '\n' | '\r' | '\t'))
        || matches!(c, '\u{61c}' | '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2060}'..='\u{2069}' | '\u{feff}' | '\u{e0000}'..='\u{e007f}')
}

/// The text with every invisible character and lone CR turned into a visible mark. Newlines and tabs stay.
pub fn visible(text: &str) -> Cow<'_, str> {
    if !text.chars().any(|c| c == '\r' || is_invisible(c)) {
        return text.into();
    }
    let mut shown = String::with_capacity(text.len());
    for c in text.replace("\r\n", "\n").chars() {
        match c {
            '\n' | '\t' => shown.push(c),
            '\0'..' ' => shown.extend(char::from_u32(0x2400 + u32::from(c))),
            _ if is_invisible(c) => shown.push_str(&format!("‹U+{:04X}›", u32::from(c))),
            _ => shown.push(c),
        }
    }
    shown.into()
}

/// A regular expression that is compiled once, on first use.
macro_rules! regex {
    ($pattern:expr) => {{
        static COMPILED: std::sync::LazyLock<regex::Regex> =
            std::sync::LazyLock::new(|| regex::Regex::new($pattern).expect("the pattern is valid"));
        &*COMPILED
    }};
}
pub(crate) use regex;

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn control_bidi_and_tag_characters_become_marks() {
        assert_eq!(
            visible("\x1b[31m\u{202e}a\u{e0041}\u{9b}\rb\r\n\t"),
            "␛[31m‹U+202E›a‹U+E0041›‹U+009B›␍b\n\t"
        );
        assert_eq!(visible("窯 👩‍🔬"), "窯 👩‍🔬");
    }

    #[test]
    fn lines_end_in_any_of_three_ways() {
        assert_eq!(
            lines("a\r\nb\rc\nd").collect::<Vec<_>>(),
            [(0, "a\r\n"), (3, "b\r"), (5, "c\n"), (7, "d")]
        );
    }
}
