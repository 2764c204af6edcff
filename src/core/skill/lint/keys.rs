//! Keys of the frontmatter that look misspelt. Authors' own keys are left alone.

use crate::core::skill::{
    frontmatter::Field,
    problem::{Code, Problem},
};

/// The keys that the specification or some agent gives a meaning.
const KNOWN_KEYS: &[&str] = &[
    "name",
    "description",
    "license",
    "compatibility",
    "metadata",
    "allowed-tools",
    "when_to_use",
    "argument-hint",
    "arguments",
    "disable-model-invocation",
    "user-invocable",
    "disallowed-tools",
    "model",
    "effort",
    "context",
    "agent",
    "background",
    "hooks",
    "paths",
    "shell",
    "requires-capabilities",
    "requires-capability",
    "check_command",
    "icon",
    "color",
];

/// The keys whose absence is an error, which then names the misspelling.
const REQUIRED_KEYS: [&str; 2] = ["name", "description"];

/// Words that are one letter away from a known key, and are meant as they are.
const ORDINARY_WORDS: [&str; 2] = ["content", "contexts"];

/// An unknown key is taken for a known one if it has at most one typo in this many letters.
const LETTERS_PER_TYPO: usize = 6;

/// Reports each key that is nearly a known one, unless that one is there too.
pub fn misspelt(fields: &[Field]) -> Vec<Problem> {
    let mut problems = Vec::new();
    for field in fields {
        let key = field.key.trim_matches(['"', '\'']);
        if let Some(known) = meant_by(key)
            && !REQUIRED_KEYS.contains(&known)
            && fields.iter().all(|other| other.key != known)
        {
            let message = format!("no agent knows the key {key}; did you mean {known}?");
            problems.push(Problem::new(Code::UnknownKey, message).at(field.line));
        }
    }
    problems
}

/// The known key that another is a misspelling of.
pub fn meant_by(key: &str) -> Option<&'static str> {
    if KNOWN_KEYS.contains(&key) || ORDINARY_WORDS.contains(&key) {
        return None;
    }
    let letters = letters_of(key);
    KNOWN_KEYS.iter().copied().find(|known| {
        let known = letters_of(known);
        let typos = strsim::damerau_levenshtein(&known, &letters);
        let is_transposed = typos == 1 && strsim::levenshtein(&known, &letters) == 2;
        typos <= known.len() / LETTERS_PER_TYPO || is_transposed
    })
}

/// A key without its case and its separators, so that `allowedTools` and `allowed_tools` are alike.
fn letters_of(key: &str) -> String {
    key.to_lowercase().replace(['-', '_', ' '], "")
}
