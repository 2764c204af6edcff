//! Splitting what a person typed after a skill's name, and filling it into the skill's placeholders.
//!
//! The rules are Claude Code's, which the `all` view follows too.

use std::ops::Range;

use super::{Origin, Part, parts::Replacement};
use crate::core::{skill::frontmatter, sys::text::regex};

/// Splits arguments into words. Paired quotes group and vanish, and a lone one is an ordinary character.
pub fn split(raw: &str) -> Vec<String> {
    let mut words = Vec::new();
    let mut current: Option<String> = None;
    let mut rest = raw;
    while let Some(sign) = rest.chars().next() {
        rest = &rest[sign.len_utf8()..];
        if sign.is_whitespace() {
            words.extend(current.take());
            continue;
        }

        let starts_word = current.is_none();
        let word = current.get_or_insert_default();
        match sign {
            '\\' if rest.starts_with([' ', '"', '\'', '\\', '$']) => {
                word.push_str(&rest[..1]);
                rest = &rest[1..];
            }
            '"' | '\'' => match closing_quote(rest, sign) {
                Some(end) => {
                    word.push_str(&rest[..end]);
                    rest = &rest[end + 1..];
                }
                None if starts_word => {
                    *word = format!("{sign}{rest}");
                    rest = "";
                }
                None => word.push(sign),
            },
            _ => word.push(sign),
        }
    }
    words.extend(current);
    words
}

/// Finds the quote that ends a quotation. Only a double quote can be escaped.
fn closing_quote(text: &str, quote: char) -> Option<usize> {
    for (at, _) in text.match_indices(quote) {
        let backslashes = at - text[..at].trim_end_matches('\\').len();
        let is_escaped = quote == '"' && backslashes % 2 == 1;
        if !is_escaped {
            return Some(at);
        }
    }
    None
}

/// Which argument a placeholder stands for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Slot {
    /// `$ARGUMENTS`: all that was typed.
    Everything,
    /// `$0` or `$ARGUMENTS[0]`. It stays as written where there is no such argument.
    Position(usize),
    /// The declared name with this position. It is empty where there is no such argument.
    Named(usize),
}

/// A place in a skill's body that an argument fills.
pub struct Placeholder {
    pub span: Range<usize>,
    slot: Slot,
    /// Whether one backslash stands before it.
    is_escaped: bool,
}

/// Finds a body's placeholders. `names` are the arguments that its frontmatter declares.
pub fn placeholders(body: &str, names: &[String]) -> Vec<Placeholder> {
    let mut found = Vec::new();
    for (at, _) in body.match_indices('$') {
        let rest = &body[at + 1..];
        if let Some((length, slot)) = named_slot(rest, names).or_else(|| standard_slot(rest)) {
            let before = &body[..at];
            found.push(Placeholder {
                span: at..at + 1 + length,
                slot,
                is_escaped: before.ends_with('\\') && !before.ends_with("\\\\"),
            });
        }
    }
    found
}

/// The names of the arguments that a file's frontmatter declares.
pub fn declared_names(source: &str) -> Vec<String> {
    let header = frontmatter::parse(source, &frontmatter::layout(source)).map;
    let words = header
        .get("arguments")
        .strings()
        .flat_map(str::split_whitespace);
    words
        .filter(|word| is_argument_name(word))
        .map(str::to_owned)
        .collect()
}

fn is_argument_name(word: &str) -> bool {
    let is_number = word.bytes().all(|byte| byte.is_ascii_digit());
    !is_number && !word.contains('$')
}

/// Whether a part of a skill's file has a placeholder. From `$10` on, a number is taken for a price.
pub fn are_taken_by(part: &str, source: &str) -> bool {
    placeholders(part, &declared_names(source))
        .iter()
        .any(|found| !found.is_escaped && !matches!(found.slot, Slot::Position(10..)))
}

/// The longest declared name that the text after a `$` starts with, and its length.
fn named_slot(rest: &str, names: &[String]) -> Option<(usize, Slot)> {
    let is_next = |name: &str| match rest.strip_prefix(name) {
        Some(after) => !after.starts_with(is_word_character) && !after.starts_with('['),
        None => false,
    };
    let candidates = names.iter().enumerate().filter(|(_, name)| is_next(name));
    let (position, name) = candidates.max_by_key(|(_, name)| name.len())?;
    Some((name.len(), Slot::Named(position)))
}

/// The `ARGUMENTS`, `ARGUMENTS[n]` or number that the text after a `$` starts with, and its length.
fn standard_slot(rest: &str) -> Option<(usize, Slot)> {
    let found =
        regex!(r"^(?:ARGUMENTS(?:\[(?<index>[0-9]+)\])?|(?<number>[0-9]+))").captures(rest)?;
    let length = found[0].len();
    if let Some(number) = found.name("number")
        && !is_plain_number(number.as_str(), &rest[length..])
    {
        return None;
    }
    let slot = match found.name("index").or(found.name("number")) {
        Some(digits) => Slot::Position(digits.as_str().parse().unwrap_or(usize::MAX)),
        None => Slot::Everything,
    };
    Some((length, slot))
}

/// Tells `$1` from `$1st`, `$1.50` and `$01`.
fn is_plain_number(digits: &str, after: &str) -> bool {
    let is_price = after
        .strip_prefix('.')
        .is_some_and(|cents| cents.starts_with(|sign: char| sign.is_ascii_digit()));
    let is_padded = digits.len() > 1 && digits.starts_with('0');
    !after.starts_with(is_word_character) && !is_price && !is_padded
}

fn is_word_character(sign: char) -> bool {
    sign.is_ascii_alphanumeric() || sign == '_'
}

/// What each placeholder becomes. Every value passes through `prepare`. An escaped placeholder only loses its
/// backslash.
pub fn replacements(
    placeholders: Vec<Placeholder>,
    raw: &str,
    prepare: impl Fn(&str) -> String,
) -> Vec<Replacement> {
    let words = split(raw);
    let mut replacements = Vec::new();
    for Placeholder {
        span,
        slot,
        is_escaped,
    } in placeholders
    {
        if is_escaped {
            replacements.push((span.start - 1..span.start, Part::new(Origin::Source, "")));
            continue;
        }
        let value = match slot {
            Slot::Everything => Some(raw),
            Slot::Position(position) => words.get(position).map(String::as_str),
            Slot::Named(position) => Some(words.get(position).map_or("", String::as_str)),
        };
        if let Some(value) = value {
            replacements.push((span, Part::new(Origin::Argument, prepare(value))));
        }
    }
    replacements
}

/// Whether a shell would take the text for more than words.
pub fn has_metacharacters(text: &str) -> bool {
    text.contains(|sign| ";&|<>()`$\\\"'*?[]{}~#!\n\r".contains(sign))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quotes_group_as_they_do_in_claude_code() {
        assert_eq!(
            split(r#""two words" it's won't a\ b "" x"#),
            ["two words", "its wont", "a b", "", "x"]
        );
        assert_eq!(split(r#"a"b c 'x y"#), ["a\"b", "c", "'x y"]);
        assert_eq!(split(r#""a\"b" \n"#), [r#"a\"b"#, r"\n"]);
    }
}
