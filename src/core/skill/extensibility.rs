//! The three categories of the Extensible Skills Standard.

use super::{loader::Loader, markdown};
use crate::core::sys::text::regex;

/// How far a skill can be customised without forking it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize, strum::Display, strum::EnumIter)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum Extensibility {
    /// It loads learnings from the memory tiers.
    Extensible,
    /// It runs some other command, or names an extension point.
    SemiExtensible,
    NotExtensible,
}

/// In lower case, and without a plural's s, so that both forms match.
const KEYWORDS: &str = "custom template|override template|template customization|lifecycle hook|pre-commit hook|\
    pre-build hook|pre-deploy hook|custom hook|configuration override|custom configuration|settings file|\
    plugin support|custom plugin|extend functionality|context provider|custom context|context definition";

pub fn classify(body: &str, loader: Option<&Loader>) -> Extensibility {
    if loader.is_some() {
        return Extensibility::Extensible;
    }
    // Lowering first and searching for plain literals is several times faster than a case-insensitive search.
    let lower = body.to_ascii_lowercase();
    let keywords = regex!(KEYWORDS)
        .find_iter(&lower)
        .map(|found| found.start());
    let commands = regex!("!`[^`\r\n]+`")
        .find_iter(body)
        .map(|found| found.start());
    let starts_a_line = |at: &usize| {
        body[..*at]
            .trim_end_matches([' ', '\t'])
            .chars()
            .next_back()
            .is_none_or(|c| c == '\n' || c == '\r')
    };
    let mut fences = None;
    let in_prose = |at| !markdown::within(fences.get_or_insert_with(|| markdown::fences(body)), at);
    if keywords.chain(commands.filter(starts_a_line)).any(in_prose) {
        Extensibility::SemiExtensible
    } else {
        Extensibility::NotExtensible
    }
}
