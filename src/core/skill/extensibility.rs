//! The three categories of the Extensible Skills Standard.

use std::cell::LazyCell;

use super::{loader::Loader, markdown};
use crate::core::sys::text::regex;

/// The phrases that name an extension point. They are in lower case, and without a plural's s, so
/// that both forms match.
const KEYWORDS: &str = "custom template|override template|template customization|\
    lifecycle hook|pre-commit hook|pre-build hook|pre-deploy hook|custom hook|\
    configuration override|custom configuration|settings file|\
    plugin support|custom plugin|extend functionality|\
    context provider|custom context|context definition";

/// A `!` and a pair of backticks on one line.
const COMMAND: &str = "!`[^`\r\n]+`";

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
    let lower = body.to_ascii_lowercase();
    let mut keywords = regex!(KEYWORDS).find_iter(&lower);
    if keywords.any(|keyword| is_in_prose(keyword.start())) {
        return true;
    }

    let mut commands = regex!(COMMAND).find_iter(body);
    commands.any(|command| starts_a_line(body, command.start()) && is_in_prose(command.start()))
}

/// Whether only an indent stands before an offset on its line.
fn starts_a_line(body: &str, offset: usize) -> bool {
    let before = body[..offset].trim_end_matches([' ', '\t']);
    before.is_empty() || before.ends_with(['\n', '\r'])
}
