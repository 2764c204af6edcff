//! The three categories of the Extensible Skills Standard.

use std::{cell::LazyCell, sync::LazyLock};

use aho_corasick::{AhoCorasick, MatchKind};

use super::{loader::Loader, markdown};
use crate::core::sys::text::regex;

/// The phrases that name an extension point. They are in lower case, and without a plural's s, so
/// that both forms match.
const KEYWORDS: &str = "custom template|override template|template customization|\
    lifecycle hook|pre-commit hook|pre-build hook|pre-deploy hook|custom hook|\
    configuration override|custom configuration|settings file|\
    plugin support|custom plugin|extend functionality|\
    context provider|custom context|context definition";

static KEYWORD_SEARCH: LazyLock<AhoCorasick> = LazyLock::new(|| {
    let mut builder = AhoCorasick::builder();
    // Only this match kind uses SIMD.
    builder.match_kind(MatchKind::LeftmostFirst);
    builder
        .build(KEYWORDS.split('|'))
        .expect("the keywords are few and short")
});

/// A `!` and a pair of backticks on one line.
const COMMAND: &str = "!`[^`\r\n]+`";

/// How far a skill can be customised without forking it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize, strum::Display, strum::EnumIter)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Extensibility {
    /// It loads learnings from the memory tiers.
    Extensible,
    /// It runs some other command, or names an extension point.
    SemiExtensible,
    /// It can be customised only by editing it.
    NotExtensible,
}

/// Puts a skill in its category, given its body and the loader that was found there.
pub fn classify(body: &str, loader: Option<&Loader>) -> Extensibility {
    if loader.is_some() {
        Extensibility::Extensible
    } else if has_extension_point(body) {
        Extensibility::SemiExtensible
    } else {
        Extensibility::NotExtensible
    }
}

/// Whether a keyword, or a command that starts a line, stands outside the code fences.
fn has_extension_point(body: &str) -> bool {
    // Most bodies have neither, and so need no search for fences.
    let fences = LazyCell::new(|| markdown::fences(body));
    let is_in_prose = |offset: usize| !markdown::within(&fences, offset);

    // Lowering first and searching for plain literals is several times faster than a
    // case-insensitive search.
    let lower = roughly_in_lower_case(body);
    for keyword in KEYWORD_SEARCH.find_iter(&lower) {
        let written = &body.as_bytes()[keyword.range()];
        if written.eq_ignore_ascii_case(&lower[keyword.range()]) && is_in_prose(keyword.start()) {
            return true;
        }
    }

    let mut commands = regex!(COMMAND).find_iter(body);
    commands.any(|command| starts_a_line(body, command.start()) && is_in_prose(command.start()))
}

/// Lower-cases ASCII letters by setting the case bit in every byte. A scan does this to every body, so it takes eight
/// bytes at a time. Some other bytes change too: control characters become punctuation.
fn roughly_in_lower_case(text: &str) -> Vec<u8> {
    const CASE_BIT: u8 = 0x20;
    const CASE_BITS: u64 = u64::from_ne_bytes([CASE_BIT; 8]);

    let mut lower = text.as_bytes().to_vec();
    let (words, rest) = lower.as_chunks_mut();
    for word in words {
        *word = (u64::from_ne_bytes(*word) | CASE_BITS).to_ne_bytes();
    }
    rest.make_ascii_lowercase();
    lower
}

/// Whether only an indent stands before an offset on its line.
fn starts_a_line(body: &str, offset: usize) -> bool {
    let before = body[..offset].trim_end_matches([' ', '\t']);
    before.is_empty() || before.ends_with(['\n', '\r'])
}
