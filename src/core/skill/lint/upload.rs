//! What the format allows, but Claude's upload or Anthropic's packager refuses.

use crate::core::{
    skill::{
        frontmatter, header,
        header::Header,
        problem::{Code, Problem},
    },
    sys::{text, text::regex},
};

/// The words that the name of an uploaded skill may not hold.
const RESERVED_WORDS: [&str; 2] = ["anthropic", "claude"];

/// The most characters of a tag that a message quotes.
const LONGEST_QUOTE: usize = 40;

/// The only keys that an uploaded skill may have.
const UPLOADABLE_KEYS: [&str; 6] = [
    "name",
    "description",
    "license",
    "allowed-tools",
    "metadata",
    "compatibility",
];

/// What the upload refuses in a name or a description.
pub fn problems(source: &str, header: &Header) -> Vec<Problem> {
    let mut problems = Vec::new();
    let name = header.name.as_deref().unwrap_or_default();
    if let Some(word) = RESERVED_WORDS.iter().find(|word| name.contains(**word)) {
        let message = format!("Claude's upload refuses a name with the word \"{word}\"");
        problems.push(Problem::new(Code::UploadRefused, message).at(header.name_line));
    }
    if let Some(line) = frontmatter::line_of(source, "description")
        && let Some(tag) = regex!(r"</?[A-Za-z][^<>]*>").find(&header.description)
    {
        let tag = text::shorten(tag.as_str(), LONGEST_QUOTE);
        let message = format!("Claude's upload refuses a description with a tag, such as {tag}");
        problems.push(Problem::new(Code::UploadRefused, message).at(line));
    }
    problems
}

/// What the packager refuses in a valid skill. A fifth of all skills have other keys, and work well in their
/// agents, so only packing looks at this.
pub fn problems_in_packing(source: &str, header: &Header) -> Vec<Problem> {
    let mut problems = Vec::new();
    let mut refuse = |key: &str, message: String| {
        let line = frontmatter::line_of(source, key);
        problems.push(Problem::new(Code::UploadRefused, message).at(line));
    };

    let fields = frontmatter::parse(source, &frontmatter::layout(source)).map;
    let mut other_keys: Vec<_> = fields
        .entries()
        .iter()
        .map(|(key, _)| key.as_str())
        .collect();
    other_keys.retain(|key| !UPLOADABLE_KEYS.contains(key));
    if let Some(first) = other_keys.first() {
        let keys = text::some_of(&other_keys);
        refuse(
            first,
            format!("Claude's upload takes only the standard keys, and not {keys}"),
        );
    }
    if let Some(name) = &header.name
        && !header::is_plain_name(name)
    {
        refuse(
            "name",
            "Claude's upload refuses a name that is not ASCII".into(),
        );
    }
    if header.description.contains(['<', '>']) {
        refuse(
            "description",
            "Anthropic's packager refuses a description with < or >".into(),
        );
    }
    problems
}
