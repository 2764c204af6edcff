//! Text: decoding it, splitting it into lines, wording values, and making untrusted text safe to show.

mod collation;
mod encoding;
mod invisible;
mod line_ends;
mod wording;

pub use collation::collation_key;
pub use encoding::{
    BOM, Decoded, Encoding, ascii_json, decode, encode_like, encode_with_line_ends_of,
};
pub use invisible::{is_invisible, visible};
pub use line_ends::{
    byte_lines, line_at, line_end, lines, with_final_newline, with_lf, without_end,
};
pub use wording::{
    ago, all_of, capitalise, column, count, fit, one_line, rounded, shorten, size, some_of,
    title_case,
};

/// A regular expression that is compiled once, on first use.
macro_rules! regex {
    ($pattern:expr) => {{
        static COMPILED: std::sync::LazyLock<regex::Regex> =
            std::sync::LazyLock::new(|| regex::Regex::new($pattern).expect("the pattern is valid"));
        &*COMPILED
    }};
}
pub use regex;
