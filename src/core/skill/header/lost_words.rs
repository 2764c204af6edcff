//! Finding the words of a description that YAML drops silently.

use crate::core::{
    skill::{frontmatter, yaml::Yaml},
    sys::text,
};

/// The most characters of the lost words that a message quotes.
const LONGEST_QUOTE: usize = 60;

/// Whether the frontmatter has a `#`, `!` or `&`, the characters that make YAML drop words.
pub fn are_possible_in(yaml: &str) -> bool {
    memchr::memchr3(b'#', b'!', b'&', yaml.as_bytes()).is_some()
}

/// Says which words are lost, given a description as it is written and as YAML has read it.
pub fn find(written: &str, read: &Yaml) -> Option<String> {
    let written = frontmatter::unfold(written);
    let kept = text::one_line(read.scalar().unwrap_or_default());
    // In quotes or in a block, these signs are text, and a comment after the quotes is meant as one.
    if written.starts_with(['"', '\'', '|', '>']) || kept == text::one_line(&written) {
        return None;
    }

    let (lost, meaning) = match written.chars().next()? {
        '#' if kept.is_empty() => (written.as_str(), "a comment"),
        '!' if !written.starts_with("!!") => (written.split(' ').next()?, "a tag"),
        '&' => (written.split(' ').next()?, "an anchor"),
        '#' | '!' => return None,
        _ => {
            let comment_start = written.find(" #").or_else(|| written.find("\t#"))?;
            (written[comment_start..].trim(), "a comment")
        }
    };
    let lost = text::shorten(lost, LONGEST_QUOTE);
    Some(format!(
        "YAML takes \"{lost}\" for {meaning}, so the description loses it"
    ))
}
