//! Splitting what a person typed after a skill's name, and finding the placeholders for it.

use std::ops::Range;

use crate::core::sys::text::regex;

/// As Claude Code does: paired quotes group and vanish, and a lone one is an ordinary character.
pub fn split(raw: &str) -> Vec<String> {
    let (mut words, mut word, mut rest) = (Vec::new(), None::<String>, raw);
    while let Some(c) = rest.chars().next() {
        rest = &rest[c.len_utf8()..];
        if c.is_whitespace() {
            words.extend(word.take());
            continue;
        }
        let starts_word = word.is_none();
        let word = word.get_or_insert_default();
        match c {
            '\\' if rest.starts_with([' ', '"', '\'', '\\', '$']) => {
                word.push_str(&rest[..1]);
                rest = &rest[1..];
            }
            '"' | '\'' => match closing(rest, c) {
                Some(end) => {
                    word.push_str(&rest[..end]);
                    rest = &rest[end + 1..];
                }
                None if starts_word => *word = format!("{c}{}", std::mem::take(&mut rest)),
                None => word.push(c),
            },
            _ => word.push(c),
        }
    }
    words.extend(word);
    words
}

fn closing(text: &str, quote: char) -> Option<usize> {
    let escaped =
        |at: usize| quote == '"' && (at - text[..at].trim_end_matches('\\').len()) % 2 == 1;
    text.match_indices(quote)
        .map(|(at, _)| at)
        .find(|at| !escaped(*at))
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Slot {
    Everything,
    /// From 0. It stays as written where there is no such argument.
    Position(usize),
    /// A declared name. It is empty where there is no such argument.
    Named(usize),
}

pub struct Placeholder {
    pub span: Range<usize>,
    pub slot: Slot,
    /// One backslash stands before it.
    pub escaped: bool,
}

pub fn placeholders(body: &str, names: &[&str]) -> Vec<Placeholder> {
    let is_word = |c: char| c.is_ascii_alphanumeric() || c == '_';
    let found = body.match_indices('$').filter_map(|(at, _)| {
        let rest = &body[at + 1..];
        let fits = |name: &str| {
            rest.strip_prefix(name)
                .is_some_and(|after| !after.starts_with(|c| is_word(c) || c == '['))
        };
        let (length, slot) = if let Some((index, name)) = names
            .iter()
            .enumerate()
            .filter(|(_, name)| fits(name))
            .max_by_key(|(_, name)| name.len())
        {
            (name.len(), Slot::Named(index))
        } else {
            let parts = regex!(r"^(?:ARGUMENTS(?:\[([0-9]+)\])?|([0-9]+))").captures(rest)?;
            let after = &rest[parts[0].len()..];
            let is_price = after
                .strip_prefix('.')
                .is_some_and(|cents| cents.starts_with(|c: char| c.is_ascii_digit()));
            if parts.get(2).is_some_and(|digits| {
                after.starts_with(is_word)
                    || is_price
                    || digits.len() > 1 && digits.as_str().starts_with('0')
            }) {
                return None;
            }
            (
                parts[0].len(),
                parts
                    .get(1)
                    .or(parts.get(2))
                    .map_or(Slot::Everything, |digits| {
                        Slot::Position(digits.as_str().parse().unwrap_or(usize::MAX))
                    }),
            )
        };
        Some(Placeholder {
            span: at..at + 1 + length,
            slot,
            escaped: body[..at].ends_with('\\') && !body[..at].ends_with("\\\\"),
        })
    });
    found.collect()
}

impl Slot {
    pub fn value<'a>(self, raw: &'a str, words: &'a [String]) -> Option<&'a str> {
        match self {
            Self::Everything => Some(raw),
            Self::Position(index) => words.get(index).map(String::as_str),
            Self::Named(index) => Some(words.get(index).map_or("", String::as_str)),
        }
    }
}

/// Whether a shell would take the text for more than words.
pub fn has_metacharacters(text: &str) -> bool {
    text.contains(|c| ";&|<>()`$\\\"'*?[]{}~#!\n\r".contains(c))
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
