//! Wording names, numbers and times for a person, and cutting text to length.

use jiff::Timestamp;
use unicode_segmentation::UnicodeSegmentation;
use unicode_width::UnicodeWidthStr;

/// Turns a name into a title, such as "My Skill" for "my-skill".
pub fn title_case(name: &str) -> String {
    let words: Vec<_> = name.split('-').map(capitalise).collect();
    words.join(" ")
}

pub fn capitalise(word: &str) -> String {
    let mut characters = word.chars();
    match characters.next() {
        Some(first) => first.to_uppercase().chain(characters).collect(),
        None => String::new(),
    }
}

/// The words of a text, with one space between each two.
pub fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// Cuts a text to at most `limit` characters, the last of them an ellipsis where some were cut.
pub fn shorten(text: &str, limit: usize) -> String {
    let is_too_long = text.chars().nth(limit).is_some();
    if !is_too_long {
        return text.to_owned();
    }
    let mut shortened: String = text.chars().take(limit.saturating_sub(1)).collect();
    shortened.push('…');
    shortened
}

/// Cuts a text to at most `width` columns, between graphemes, with an ellipsis where some were cut.
pub fn fit(text: &str, width: usize) -> String {
    let mut columns = 0;
    // The byte offset to cut at, which leaves one column for the ellipsis.
    let mut cut = 0;
    for (start, grapheme) in text.grapheme_indices(true) {
        columns += grapheme.width();
        if columns > width {
            let ellipsis = if width > 0 { "…" } else { "" };
            return format!("{}{ellipsis}", &text[..cut]);
        }
        if columns < width {
            cut = start + grapheme.len();
        }
    }
    text.to_owned()
}

/// Words a number of things, such as "1 skill" or "2 skills".
pub fn count(number: usize, noun: &str) -> String {
    let ending = if number == 1 { "" } else { "s" };
    format!("{number} {noun}{ending}")
}

/// Lists things as a sentence does, such as "a, b and c".
pub fn all_of(names: &[impl AsRef<str>]) -> String {
    let names: Vec<_> = names.iter().map(AsRef::as_ref).collect();
    match names.split_last() {
        Some((last, others)) if !others.is_empty() => format!("{} and {last}", others.join(", ")),
        _ => names.concat(),
    }
}

/// Names the first few of some things, and counts the rest.
pub fn some_of(names: &[impl AsRef<str>]) -> String {
    const MOST_NAMED: usize = 5;

    let named: Vec<_> = names.iter().take(MOST_NAMED).map(AsRef::as_ref).collect();
    match names.len() - named.len() {
        0 => named.join(", "),
        others => format!("{} and {others} more", named.join(", ")),
    }
}

/// Words a number of bytes, such as "12 B" or "1.5 KiB".
pub fn size(bytes: u64) -> String {
    const KIB: u64 = 1 << 10;
    const MIB: u64 = 1 << 20;

    match bytes {
        0..KIB => format!("{bytes} B"),
        KIB..MIB => format!("{:.1} KiB", bytes as f64 / KIB as f64),
        _ => format!("{:.1} MiB", bytes as f64 / MIB as f64),
    }
}

/// Words how long ago something was, such as "3 hours ago".
pub fn ago(then: Timestamp, now: Timestamp) -> String {
    const MINUTE: i64 = 60;
    const HOUR: i64 = 60 * MINUTE;
    const DAY: i64 = 24 * HOUR;

    let seconds = now.as_second() - then.as_second();
    let span = match seconds {
        ..MINUTE => return "just now".into(),
        MINUTE..HOUR => count((seconds / MINUTE) as usize, "minute"),
        HOUR..DAY => count((seconds / HOUR) as usize, "hour"),
        _ => count((seconds / DAY) as usize, "day"),
    };
    format!("{span} ago")
}

/// A text in exactly `width` columns, cut or filled with spaces.
pub fn column(text: &str, width: usize) -> String {
    let fitted = fit(&super::visible(text), width);
    let filling = " ".repeat(width.saturating_sub(fitted.width()));
    fitted + &filling
}

/// A number in few characters, such as "1.3k".
pub fn rounded(number: usize) -> String {
    match number {
        ..1000 => number.to_string(),
        1000..99_950 => format!("{:.1}k", number as f64 / 1000.0).replace(".0", ""),
        _ => format!("{}k", (number + 500) / 1000),
    }
}
