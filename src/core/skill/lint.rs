//! The warnings that need the whole text or the disk, and so are left out of a scan.

use std::path::Path;

use pulldown_cmark::{Event, Parser, Tag};

use super::{
    command::{self, Syntax},
    frontmatter,
    header::{FileTrait, Header},
    markdown,
    problem::{Code, Problem},
    yaml::Yaml,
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
];

/// One cause that repeats is reported this often, so that it cannot bury the others.
const REPEATS: usize = 20;

/// `exists` answers for a path from the skill's folder.
pub fn thorough(source: &str, header: &Header, exists: impl Fn(&Path) -> bool) -> Vec<Problem> {
    let layout = frontmatter::layout(source);
    let mut problems = keys(source, &layout, header);
    problems.extend(invisible(source));
    problems.extend(missing_files(source, layout.body, exists));
    problems.extend(commands(source, layout.body));
    problems
}

fn keys(source: &str, layout: &frontmatter::Layout, header: &Header) -> Vec<Problem> {
    let fields = frontmatter::fields(source, layout);
    let unknown = fields
        .iter()
        .filter(|field| !KNOWN_KEYS.contains(&field.key))
        .take(REPEATS)
        .map(|field| {
            let near = KNOWN_KEYS.iter().find(|known| {
                strsim::damerau_levenshtein(known, &field.key.to_lowercase()) <= known.len() / 6
            });
            let guess = near
                .map(|known| format!("; did you mean {known}?"))
                .unwrap_or_default();
            Problem::new(
                Code::UnknownKey,
                format!("no host knows the key {}{guess}", field.key),
            )
            .at(field.line)
        });
    let line_of = |key| {
        fields
            .iter()
            .find(|field| field.key == key)
            .map(|field| field.line)
    };
    let within_limits = header.problems.iter().all(|problem| {
        !matches!(
            problem.code,
            Code::DescriptionTooLong | Code::CompatibilityTooLong
        )
    });
    let differences = [
        (
            FileTrait::ToolsAsList,
            "allowed-tools",
            "Wave skips a skill whose allowed-tools is a list",
        ),
        (
            FileTrait::DoubleHyphen,
            "name",
            "Mewbo skips a name with two hyphens in a row",
        ),
        (
            FileTrait::NameNotText,
            "name",
            "OpenCode skips a name that YAML reads as a number",
        ),
        (
            FileTrait::DashesInside,
            "description",
            "Claude Code ends the frontmatter at a --- inside a value",
        ),
        (
            FileTrait::CapabilitiesAsText,
            "requires-capabilities",
            "Mewbo ignores requires-capabilities unless it is a list",
        ),
        (
            FileTrait::LongInBytes,
            "description",
            "Wave counts its length limits in bytes, and so skips this skill",
        ),
    ];
    let applying = differences.into_iter().filter(|(file_trait, ..)| {
        header.traits.contains(*file_trait)
            && (*file_trait != FileTrait::LongInBytes || within_limits)
    });
    let cut_short = fields
        .iter()
        .filter(|field| field.key == "description")
        .filter(|field| {
            let written = source[field.value.clone()].trim();
            written.contains(" #")
                && Yaml::parse(&source[field.span.clone()]).is_ok_and(|read| {
                    read.get(field.key)
                        .scalar()
                        .is_some_and(|kept| kept != written && written.starts_with(kept))
                })
        });
    unknown
        .chain(
            applying
                .map(|(_, key, message)| Problem::new(Code::Portability, message).at(line_of(key))),
        )
        .chain(cut_short.map(|field| {
            Problem::new(
                Code::Portability,
                "YAML reads the rest of the description, from #, as a comment",
            )
            .at(field.line)
        }))
        .collect()
}

fn invisible(source: &str) -> impl Iterator<Item = Problem> {
    let first_of_each_line = text::lines(source)
        .zip(1..)
        .filter_map(|((_, line), number)| {
            Some((line.chars().find(|c| text::is_invisible(*c))?, number))
        });
    first_of_each_line.take(REPEATS).map(|(c, line)| {
        Problem::new(
            Code::InvisibleCharacter,
            format!(
                "the line holds the invisible character U+{:04X}",
                u32::from(c)
            ),
        )
        .at(line)
    })
}

fn missing_files(source: &str, body: usize, exists: impl Fn(&Path) -> bool) -> Vec<Problem> {
    let links = Parser::new(&source[body..])
        .into_offset_iter()
        .filter_map(|(event, range)| match event {
            Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
                Some((dest_url, range.start))
            }
            _ => None,
        });
    let missing = links.filter_map(|(url, offset)| {
        let path = url.split(['#', '?']).next()?;
        // Neither an address, nor a placeholder such as `url` or `{path}`.
        let is_local =
            regex!(r"^[\w.][^:${}<>*@]*(?:\.\w+|/)$").is_match(path) && !path.starts_with("www.");
        let decoded = percent_encoding::percent_decode_str(path).decode_utf8_lossy();
        (is_local && !exists(Path::new(&*decoded))).then(|| (decoded.into_owned(), offset))
    });
    let report = |(path, offset)| {
        Problem::new(
            Code::MissingFile,
            format!("the linked file {path} does not exist"),
        )
        .at(text::line_at(source, body + offset))
    };
    missing.take(REPEATS).map(report).collect()
}

/// Commands that their author probably did not mean to run.
pub fn commands(source: &str, body_start: usize) -> Vec<Problem> {
    let body = &source[body_start..];
    let live = command::find(body, Syntax::Claude);
    let fences = markdown::fences(body);
    let line = |command: &command::Embedded| text::line_at(source, body_start + command.span.start);
    let examples = live.iter().filter(|command| {
        markdown::within(&fences, command.span.start) && body[command.span.clone()].starts_with('!')
    });
    let mut problems: Vec<_> = examples
        .take(REPEATS)
        .map(|command| {
            Problem::new(
                Code::LiveExample,
                format!(
                    "`{}` is inside a code fence, but is live: Claude Code runs it",
                    text::shorten(&command.script, 60)
                ),
            )
            .at(line(command))
        })
        .collect();
    let live_spans: Vec<_> = live.into_iter().map(|command| command.span).collect();
    let accidents = command::find(body, Syntax::Anywhere)
        .into_iter()
        .filter(|command| !markdown::within(&live_spans, command.span.start));
    let message = "a ! before a backtick is run as a command by Mewbo, OpenCode's slash commands and older Claude Code";
    problems.extend(
        accidents
            .take(REPEATS)
            .map(|command| Problem::new(Code::AccidentalCommand, message).at(line(&command))),
    );
    problems
}
