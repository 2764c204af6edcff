//! Finding the `` !`command` `` blocks in a body. Agents disagree about what counts as one.

use std::ops::Range;

use super::markdown;
use crate::core::sys::text::regex;

/// A code block whose fences each start a line, and whose opening fence ends with `!`.
const BLOCK_ON_OWN_LINES: &str = r"(?msR)^[ \t]*(?<span>`{3,}![ \t]*$(?<script>.*?)^[ \t]*`{3,})";

/// Three backticks and `!`, up to the next three backticks, wherever they stand.
const BLOCK_ANYWHERE: &str = r"(?s)(?<span>```!(?<script>.*?)```)";

/// A `!` and a pair of backticks.
const INLINE_COMMAND: &str = "!`[^`]+`";

/// A pair of backticks on one line.
const CODE_SPAN: &str = "`[^`\n]+`";

/// An agent's rule for what counts as a command.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Syntax {
    /// At the start of a line or after whitespace, or a fence opened with `!`.
    Spaced,
    /// Like `Spaced`, but not inside a code span, and the fence may open anywhere.
    Claude,
    /// Any `!` before a pair of backticks.
    Anywhere,
}

/// A shell command in a skill's body, which an agent runs and replaces with its output.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Embedded {
    /// The part of the body that the output replaces.
    pub span: Range<usize>,
    /// The shell code, without the `!` and the backticks.
    pub script: String,
}

/// The commands of a body, in order and never overlapping.
pub fn find(body: &str, syntax: Syntax) -> Vec<Embedded> {
    // Most bodies have few exclamation marks, and none beside a backtick.
    let mut marks = memchr::memchr_iter(b'!', body.as_bytes());
    if !marks.any(|at| body[..at].ends_with('`') || body[at + 1..].starts_with('`')) {
        return Vec::new();
    }
    let mut commands = fenced_commands(body, syntax);
    let block_spans: Vec<_> = commands.iter().map(|block| block.span.clone()).collect();
    add_inline_commands(&mut commands, body, syntax, &block_spans);

    commands.retain(|command| !command.script.is_empty());
    commands.sort_by_key(|command| command.span.start);
    commands
}

fn fenced_commands(body: &str, syntax: Syntax) -> Vec<Embedded> {
    let pattern = match syntax {
        Syntax::Spaced => regex!(BLOCK_ON_OWN_LINES),
        Syntax::Claude => regex!(BLOCK_ANYWHERE),
        Syntax::Anywhere => return Vec::new(),
    };

    let mut commands = Vec::new();
    for block in pattern.captures_iter(body) {
        if let Some(span) = block.name("span") {
            commands.push(Embedded {
                span: span.range(),
                script: block["script"].trim().to_owned(),
            });
        }
    }
    commands
}

/// Adds the commands between single backticks that neither start nor end in one of the blocks.
fn add_inline_commands(
    commands: &mut Vec<Embedded>,
    body: &str,
    syntax: Syntax,
    block_spans: &[Range<usize>],
) {
    let searched = if syntax == Syntax::Claude {
        &blank_code_spans(body)
    } else {
        body
    };

    let mut from = 0;
    while let Some(inline) = regex!(INLINE_COMMAND).find_at(searched, from) {
        let start = inline.start();
        let closing_backtick = inline.end() - 1;
        let previous = searched[..start].chars().next_back();
        let may_start_here = syntax == Syntax::Anywhere || previous.is_none_or(char::is_whitespace);
        let is_in_block =
            markdown::within(block_spans, start) || markdown::within(block_spans, closing_backtick);
        if !may_start_here || is_in_block {
            from = start + 1;
            continue;
        }

        let script = &body[start + "!`".len()..closing_backtick];
        commands.push(Embedded {
            span: inline.range(),
            script: script.trim().to_owned(),
        });
        from = inline.end();
    }
}

/// Blanks what stands between two backticks on a line, unless `!` or a backtick comes just before.
/// Every offset stays as it was.
fn blank_code_spans(body: &str) -> String {
    let mut blanked = body.to_owned();
    for span in regex!(CODE_SPAN).find_iter(body) {
        if body[..span.start()].ends_with(['!', '`']) {
            continue;
        }
        let inside = span.start() + 1..span.end() - 1;
        let spaces = " ".repeat(inside.len());
        blanked.replace_range(inside, &spaces);
    }
    blanked
}
