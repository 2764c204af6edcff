//! Finding the `` !`command` `` blocks in a body. Hosts disagree about what counts as one.

use std::ops::Range;

use crate::core::sys::text::regex;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Syntax {
    /// At the start of a line or after whitespace, or a fence opened with `!`.
    Spaced,
    /// Like `Spaced`, but not inside a code span, and the fence may open anywhere.
    Claude,
    /// Any `!` before a pair of backticks.
    Anywhere,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Embedded {
    /// What the output replaces.
    pub span: Range<usize>,
    pub script: String,
}

/// The commands of a body, in order and never overlapping.
pub fn find(body: &str, syntax: Syntax) -> Vec<Embedded> {
    if !body.contains("!`") && !body.contains("`!") {
        return Vec::new();
    }
    let fenced = match syntax {
        Syntax::Spaced => Some(regex!(
            r"(?msR)^[ \t]*(?<span>`{3,}![ \t]*$(?<script>.*?)^[ \t]*`{3,})"
        )),
        Syntax::Claude => Some(regex!(r"(?s)(?<span>```!(?<script>.*?)```)")),
        Syntax::Anywhere => None,
    };
    let blocks = fenced
        .into_iter()
        .flat_map(|pattern| pattern.captures_iter(body));
    let mut found: Vec<_> = blocks
        .filter_map(|block| {
            Some(Embedded {
                span: block.name("span")?.range(),
                script: block["script"].trim().to_owned(),
            })
        })
        .collect();
    let block_spans: Vec<_> = found.iter().map(|block| block.span.clone()).collect();
    let searched = if syntax == Syntax::Claude {
        &blank_code_spans(body)
    } else {
        body
    };
    let mut from = 0;
    while let Some(inline) = regex!("!`[^`]+`").find_at(searched, from) {
        let spaced = searched[..inline.start()]
            .chars()
            .next_back()
            .is_none_or(char::is_whitespace);
        let in_block = [inline.start(), inline.end() - 1]
            .iter()
            .any(|offset| super::markdown::within(&block_spans, *offset));
        if (spaced || syntax == Syntax::Anywhere) && !in_block {
            found.push(Embedded {
                span: inline.range(),
                script: body[inline.start() + 2..inline.end() - 1].trim().to_owned(),
            });
            from = inline.end();
        } else {
            from = inline.start() + 1;
        }
    }
    found.retain(|command| !command.script.is_empty());
    found.sort_by_key(|command| command.span.start);
    found
}

/// Blanks what stands between two backticks on a line, unless `!` or a backtick comes just before. Offsets stay.
fn blank_code_spans(body: &str) -> String {
    let mut blanked = body.to_owned();
    for span in regex!("`[^`\n]+`")
        .find_iter(body)
        .filter(|span| !body[..span.start()].ends_with(['!', '`']))
    {
        blanked.replace_range(
            span.start() + 1..span.end() - 1,
            &" ".repeat(span.len() - 2),
        );
    }
    blanked
}
