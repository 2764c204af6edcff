//! The warnings that need the whole text or the disk, and so are left out of a scan.

use std::path::Path;

use percent_encoding::percent_decode_str;
use pulldown_cmark::{Event, Parser, Tag};

use super::{
    command::{self, Embedded, Syntax},
    frontmatter::{self, Field},
    markdown,
    problem::{Code, Problem},
};
use crate::core::sys::text::{self, regex};

/// The keys that the specification or some host gives a meaning.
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

/// How often one cause is reported at most, so that it cannot bury the others.
const REPEAT_LIMIT: usize = 20;

/// An unknown key is taken for a known one if it has at most one typo in this many letters.
const LETTERS_PER_TYPO: usize = 6;

/// The most characters of a command that a message quotes.
const QUOTED_SCRIPT_LIMIT: usize = 60;

/// A relative path that ends with an extension or a slash. It is neither an address, nor a
/// placeholder such as `url` or `{path}`.
const LOCAL_PATH: &str = r"^[\w.][^:${}<>*@]*(?:\.\w+|/)$";

/// Finds every warning that a scan leaves out. `exists` answers for a path from the skill's folder.
pub fn thorough(source: &str, exists: impl Fn(&Path) -> bool) -> Vec<Problem> {
    let layout = frontmatter::layout(source);
    let fields = frontmatter::fields(source, &layout);

    let mut problems = unknown_keys(&fields);

    problems.extend(invisible_characters(source));
    problems.extend(missing_files(source, layout.body, exists));
    problems.extend(commands(source, layout.body));
    problems
}

fn unknown_keys(fields: &[Field]) -> Vec<Problem> {
    let unknown = fields
        .iter()
        .filter(|field| !KNOWN_KEYS.contains(&field.key));

    let mut problems = Vec::new();
    for field in unknown.take(REPEAT_LIMIT) {
        let key = field.key;
        let message = match similar_known_key(key) {
            Some(known) => format!("no host knows the key {key}; did you mean {known}?"),
            None => format!("no host knows the key {key}"),
        };
        problems.push(Problem::new(Code::UnknownKey, message).at(field.line));
    }
    problems
}

fn similar_known_key(key: &str) -> Option<&'static str> {
    let key = key.to_lowercase();
    KNOWN_KEYS.iter().copied().find(|known| {
        let typos = strsim::damerau_levenshtein(known, &key);
        typos <= known.len() / LETTERS_PER_TYPO
    })
}

/// Reports the first invisible character of each line.
fn invisible_characters(source: &str) -> Vec<Problem> {
    let mut problems = Vec::new();
    for (index, (_, line)) in text::lines(source).enumerate() {
        let Some(invisible) = line.chars().find(|c| text::is_invisible(*c)) else {
            continue;
        };
        let code_point = u32::from(invisible);
        let message = format!("the line holds the invisible character U+{code_point:04X}");
        problems.push(Problem::new(Code::InvisibleCharacter, message).at(index + 1));
        if problems.len() == REPEAT_LIMIT {
            break;
        }
    }
    problems
}

/// Reports the links and images that lead to a file that the skill does not have.
fn missing_files(source: &str, body_start: usize, exists: impl Fn(&Path) -> bool) -> Vec<Problem> {
    let mut problems = Vec::new();
    for (event, span) in Parser::new(&source[body_start..]).into_offset_iter() {
        if let Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) = event
            && let Some(path) = local_path(&dest_url)
            && !exists(Path::new(&path))
        {
            let message = format!("the linked file {path} does not exist");
            let line = text::line_at(source, body_start + span.start);
            problems.push(Problem::new(Code::MissingFile, message).at(line));
        }
        if problems.len() == REPEAT_LIMIT {
            break;
        }
    }
    problems
}

/// The path from the skill's folder that a link leads to, if it leads to one.
fn local_path(url: &str) -> Option<String> {
    let path = url.split(['#', '?']).next()?;
    if !regex!(LOCAL_PATH).is_match(path) || path.starts_with("www.") {
        return None;
    }
    Some(percent_decode_str(path).decode_utf8_lossy().into_owned())
}

/// Reports the commands that their author probably did not mean to run.
pub fn commands(source: &str, body_start: usize) -> Vec<Problem> {
    let body = &source[body_start..];
    let live = command::find(body, Syntax::Claude);
    let line_of = |command: &Embedded| text::line_at(source, body_start + command.span.start);

    let mut problems = Vec::new();
    for example in live_examples(body, &live) {
        let script = text::shorten(&example.script, QUOTED_SCRIPT_LIMIT);
        let message =
            format!("`{script}` is inside a code fence, but is live: Claude Code runs it");
        problems.push(Problem::new(Code::LiveExample, message).at(line_of(example)));
    }
    for accident in accidental_commands(body, &live) {
        let message = "a ! before a backtick is run as a command by Mewbo, OpenCode's slash commands and older Claude Code";
        problems.push(Problem::new(Code::AccidentalCommand, message).at(line_of(&accident)));
    }
    problems
}

/// The inline commands that Claude Code runs although they stand in a code fence.
fn live_examples<'a>(body: &str, live: &'a [Embedded]) -> Vec<&'a Embedded> {
    let fences = markdown::fences(body);
    live.iter()
        .filter(|command| markdown::within(&fences, command.span.start))
        .filter(|command| body[command.span.clone()].starts_with('!'))
        .take(REPEAT_LIMIT)
        .collect()
}

/// The commands that only the hosts with the loosest syntax run.
fn accidental_commands(body: &str, live: &[Embedded]) -> Vec<Embedded> {
    let live_spans: Vec<_> = live.iter().map(|command| command.span.clone()).collect();
    let mut commands = command::find(body, Syntax::Anywhere);
    commands.retain(|command| !markdown::within(&live_spans, command.span.start));
    commands.truncate(REPEAT_LIMIT);
    commands
}
