//! Commands that their author probably did not mean to run.

use std::ops::Range;

use pulldown_cmark::{Event, Parser, Tag};

use crate::core::{
    skill::{
        command,
        command::{Embedded, Syntax},
        markdown,
        problem::{Code, Problem},
    },
    sys::text,
};

/// The most characters of a command that a message quotes.
const QUOTED_SCRIPT_LIMIT: usize = 60;

/// Reports the inline commands that Claude Code runs although they stand in a code fence.
pub fn live_examples(source: &str, body_start: usize) -> Option<Problem> {
    let body = &source[body_start..];
    let mut examples = command::find(body, Syntax::Claude);
    if examples.is_empty() {
        return None;
    }
    let fences = markdown::fences(body);
    examples.retain(|command| {
        markdown::within(&fences, command.span.start) && body[command.span.clone()].starts_with('!')
    });

    let script = text::shorten(&examples.first()?.script, QUOTED_SCRIPT_LIMIT);
    let message = format!("`{script}` is inside a code fence, but is live: Claude Code runs it");
    one_problem(Code::LiveExample, message, source, body_start, &examples)
}

/// Reports prose with a `!` before a backtick, which some agents run as a command. Code such as `#REF!` cannot be
/// reworded, so it does not count.
pub fn accidents(source: &str, body_start: usize) -> Option<Problem> {
    let body = &source[body_start..];
    let mut accidents = command::find(body, Syntax::Anywhere);
    if accidents.is_empty() {
        return None;
    }
    let live = command::find(body, Syntax::Claude);
    let live_spans: Vec<_> = live.into_iter().map(|command| command.span).collect();
    accidents.retain(|command| !markdown::within(&live_spans, command.span.start));
    let code = code_spans(body);
    accidents.retain(|command| !markdown::within(&code, command.span.start));

    let message = "a ! before a backtick is run as a command by Mewbo, OpenCode's slash commands and older Claude Code";
    one_problem(
        Code::AccidentalCommand,
        message.to_owned(),
        source,
        body_start,
        &accidents,
    )
}

fn code_spans(body: &str) -> Vec<Range<usize>> {
    let mut spans = Vec::new();
    for (event, span) in Parser::new(body).into_offset_iter() {
        if matches!(event, Event::Code(_) | Event::Start(Tag::CodeBlock(_))) {
            spans.push(span);
        }
    }
    spans
}

/// Reports several commands as one problem, at the line of the first.
fn one_problem(
    code: Code,
    message: String,
    source: &str,
    body_start: usize,
    commands: &[Embedded],
) -> Option<Problem> {
    let (first, others) = commands.split_first()?;
    let problem = Problem::new(code, super::with_count_of_others(message, others.len()));
    Some(problem.at(text::line_at(source, body_start + first.span.start)))
}
