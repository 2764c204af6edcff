//! Finding the fenced code blocks of a Markdown text, for skills and memory files alike.

use std::ops::Range;

use crate::core::sys::text;

/// The fewest backticks or tildes that make a fence.
const SHORTEST_FENCE: usize = 3;

/// Where on its line a fence may start.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Column {
    /// After any indent, as inside a list item.
    Any,
    /// In the first column only. Memory files are read so, because the awk one-liner looks only
    /// there: an indented line is a learning's text, and never changes where a section ends.
    First,
}

/// The fenced code blocks of a text.
#[derive(Debug)]
pub struct Blocks {
    /// The blocks that are closed, in order, each with its two fence lines.
    pub closed: Vec<Range<usize>>,
    /// The start of a last block that is never closed.
    pub unclosed: Option<usize>,
}

/// Finds the blocks of a text, as byte offsets.
pub fn in_text(source: &str, column: Column) -> Blocks {
    let lines = text::lines(source).map(|(start, line)| (start..start + line.len(), line));
    scan(lines, column)
}

/// Finds the blocks among lines, as line numbers from 0.
pub fn in_lines<'a>(lines: impl Iterator<Item = &'a str>, column: Column) -> Blocks {
    let lines = lines
        .enumerate()
        .map(|(index, line)| (index..index + 1, line));
    scan(lines, column)
}

/// Whether a line would open a block, if it stood outside one.
pub fn opens_block(line: &str, column: Column) -> bool {
    Fence::parse(line, column).is_some_and(Fence::can_open)
}

/// Pairs the fences. Each line comes with its span, in the unit that the result is to have.
fn scan<'a>(lines: impl Iterator<Item = (Range<usize>, &'a str)>, column: Column) -> Blocks {
    let mut closed = Vec::new();
    let mut open: Option<OpenBlock> = None;
    for (span, line) in lines {
        let Some(fence) = Fence::parse(line, column) else {
            continue;
        };
        match open {
            None if fence.can_open() => {
                open = Some(OpenBlock {
                    start: span.start,
                    opener: fence,
                });
            }
            Some(block) if fence.closes(block.opener) => {
                closed.push(block.start..span.end);
                open = None;
            }
            _ => {}
        }
    }

    Blocks {
        closed,
        unclosed: open.map(|block| block.start),
    }
}

/// A block whose closing fence has not come yet.
#[derive(Clone, Copy)]
struct OpenBlock<'a> {
    start: usize,
    opener: Fence<'a>,
}

/// A line that starts with three or more backticks or tildes.
#[derive(Clone, Copy)]
struct Fence<'a> {
    /// The backticks or tildes.
    signs: &'a str,
    /// What follows the signs, such as a language's name, without trailing whitespace.
    info: &'a str,
}

impl<'a> Fence<'a> {
    fn parse(line: &'a str, column: Column) -> Option<Self> {
        let line = match column {
            Column::Any => line.trim(),
            Column::First => line.trim_end(),
        };
        let info = match line.chars().next() {
            Some(sign @ ('`' | '~')) => line.trim_start_matches(sign),
            _ => return None,
        };
        let signs = &line[..line.len() - info.len()];
        if signs.len() < SHORTEST_FENCE {
            return None;
        }
        Some(Self { signs, info })
    }

    /// Whether it can open a block. A further backtick on the line makes it inline code.
    fn can_open(self) -> bool {
        !self.info.contains('`')
    }

    /// Whether it has at least the opener's signs, and nothing else.
    fn closes(self, opener: Self) -> bool {
        self.signs.starts_with(opener.signs) && self.info.is_empty()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_block_is_closed_only_by_a_bare_fence_as_long_as_its_opener() {
        let lines = [
            "````md", "```", "~~~~", "```` no", "````` ", "```a```", "~~~", "~~~", "```",
        ];
        let blocks = in_lines(lines.into_iter(), Column::First);
        assert_eq!(blocks.closed, [0..5, 6..8]);
        assert_eq!(blocks.unclosed, Some(8));
    }

    #[test]
    fn an_indented_fence_counts_only_where_any_column_will_do() {
        let source = "a\n  ```\nb\n```\n";

        let any = in_text(source, Column::Any);
        assert_eq!(any.closed.first(), Some(&(2..source.len())));
        assert_eq!(any.unclosed, None);

        let first = in_text(source, Column::First);
        assert!(first.closed.is_empty());
        assert_eq!(first.unclosed, source.rfind("```"));
    }
}
