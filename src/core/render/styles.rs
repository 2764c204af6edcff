//! The renderings that fill in arguments and commands, other than Claude Code's.

use std::ops::Range;

use super::{
    Origin, Part, Prompt,
    arguments::{self, Placeholder},
    frames, parts,
    run::Shell,
};
use crate::core::{
    host::Skill,
    skill::{
        command::{self, Embedded, Syntax},
        frontmatter, lint, markdown,
        problem::{Code, Problem},
    },
    sys::{
        env::Env,
        text::{self, Encoding, regex},
    },
};

pub struct Input<'a> {
    pub env: &'a Env,
    pub skill: &'a Skill,
    pub source: &'a str,
    pub encoding: Encoding,
    pub arguments: &'a str,
}

impl Input<'_> {
    pub fn body(&self) -> &str {
        frontmatter::body(self.source)
    }
}

pub type Edits = Vec<(Range<usize>, Part)>;

/// What each placeholder becomes. An escaped one only loses its backslash.
pub fn substitutions(
    placeholders: Vec<Placeholder>,
    raw: &str,
    words: &[String],
    prepare: impl Fn(&str) -> String,
) -> Edits {
    let edit = |Placeholder {
                    span,
                    slot,
                    escaped,
                }| match escaped {
        true => Some((span.start - 1..span.start, Part::new(Origin::Source, ""))),
        false => slot
            .value(raw, words)
            .map(|value| (span, Part::new(Origin::Argument, prepare(value)))),
    };
    placeholders.into_iter().filter_map(edit).collect()
}

/// Commands are found first, so that an argument is never part of one.
pub fn neutral(input: &Input) -> Prompt {
    let body = input.body().trim_start_matches(['\r', '\n']);
    let (commands, words) = (
        command::find(body, Syntax::Spaced),
        arguments::split(input.arguments),
    );
    let spans: Vec<_> = commands
        .iter()
        .map(|command| command.span.clone())
        .collect();
    let outside = arguments::placeholders(body, &[])
        .into_iter()
        .filter(|placeholder| !markdown::within(&spans, placeholder.span.start));
    let mut edits = substitutions(outside.collect(), input.arguments, &words, str::to_owned);
    edits.extend(commands.into_iter().map(|Embedded { span, script }| {
        (
            span.clone(),
            Part::new(Origin::Pending(text::with_lf(&script).into()), &body[span]),
        )
    }));
    edits.sort_by_key(|(span, _)| span.start);
    let parts = parts::replace(vec![Part::new(Origin::Source, body)], edits);
    let mut prompt = Prompt::with_parts(
        parts,
        Shell::Neutral {
            raw: input.arguments.to_owned(),
            words,
        },
    );
    prompt.warnings.extend(live_examples(input));
    prompt
}

pub fn live_examples(input: &Input) -> impl Iterator<Item = Problem> {
    lint::commands(input.source, frontmatter::layout(input.source).body)
        .into_iter()
        .filter(|problem| problem.code == Code::LiveExample)
}

/// Marks commands that were found after the arguments had been put in.
pub fn mark_commands(parts: Vec<Part>, commands: Vec<Embedded>) -> Vec<Part> {
    let edits = commands
        .into_iter()
        .map(|command| (command.span, command.script))
        .collect();
    parts::overlay(parts, edits, |script, covered| {
        let is_unsafe = covered.iter().any(|part| {
            part.origin == Origin::Argument && arguments::has_metacharacters(&part.text)
        });
        Part::new(
            if is_unsafe {
                Origin::Withheld(script)
            } else {
                Origin::Pending(script)
            },
            parts::text(&covered),
        )
    })
}

fn with_commands_anywhere(parts: Vec<Part>, shell: Shell) -> Prompt {
    let commands = command::find(&parts::text(&parts), Syntax::Anywhere);
    Prompt::with_parts(mark_commands(parts, commands), shell)
}

/// Plain replacement, one placeholder after the other, so `$10` is `$1` and a zero.
pub fn mewbo(input: &Input) -> Prompt {
    let mut parts = vec![Part::new(
        Origin::Source,
        text::with_lf(input.body()).trim_start(),
    )];
    let numbered = input
        .arguments
        .split_whitespace()
        .enumerate()
        .map(|(index, word)| (format!("${index}"), word));
    for (placeholder, value) in
        std::iter::once(("$ARGUMENTS".to_owned(), input.arguments)).chain(numbered)
    {
        let edits = parts::text(&parts)
            .match_indices(&placeholder)
            .map(|(at, found)| (at..at + found.len(), Part::new(Origin::Argument, value)))
            .collect();
        parts = parts::replace(parts, edits);
    }
    with_commands_anywhere(parts, Shell::Mewbo)
}

/// Positions count from 1, and the highest one takes the rest.
pub fn opencode_command(input: &Input) -> Prompt {
    let body = input.body().trim_start();
    let words: Vec<_> = regex!(r#""[^"]*"|'[^']*'|[^\s"']+"#)
        .find_iter(input.arguments)
        .map(|word| word.as_str().trim_matches(['"', '\'']))
        .collect();
    let found: Vec<_> = regex!(r"\$(?:([0-9]+)|ARGUMENTS)")
        .captures_iter(body)
        .collect();
    let position = |groups: &regex::Captures| {
        groups
            .get(1)
            .map(|digits| digits.as_str().parse().unwrap_or(usize::MAX))
    };
    let highest = found.iter().filter_map(position).max();
    let value = |groups: &regex::Captures| match position(groups) {
        None => input.arguments.to_owned(),
        Some(0) if highest == Some(0) => words.last().copied().unwrap_or_default().to_owned(),
        Some(0) => "undefined".to_owned(),
        Some(number) if Some(number) == highest => {
            words.get(number - 1..).unwrap_or_default().join(" ")
        }
        Some(number) => words
            .get(number - 1)
            .copied()
            .unwrap_or_default()
            .to_owned(),
    };
    let edits = found
        .iter()
        .map(|groups| {
            (
                groups.get_match().range(),
                Part::new(Origin::Argument, value(groups)),
            )
        })
        .collect();
    let mut parts = parts::replace(vec![Part::new(Origin::Source, body)], edits);
    parts.push(Part::new(
        Origin::Frame,
        frames::opencode_base(input, "references/"),
    ));
    if found.is_empty() {
        parts.extend([
            Part::new(Origin::Frame, "\n\n"),
            Part::new(Origin::Argument, input.arguments),
        ]);
    }
    with_commands_anywhere(parts, Shell::Opencode)
}
