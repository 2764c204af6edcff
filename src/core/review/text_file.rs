//! One text file of a skill, and finding the lines of it that deserve a closer look.

use std::{borrow::Cow, cell::OnceCell, ops::Range, path::Path};

use super::{Fact, FactKind, genre::Genre};
use crate::core::{skill::markdown, sys::text};

/// How much of a long line is shown before the place that matters.
const LEAD: usize = 100;
/// How many bytes before or after a line are searched for the line that goes with it.
const NEIGHBOURHOOD: usize = 6000;

/// A regular expression that knows only ASCII, which makes it quick to compile and to run.
pub struct Pattern(regex::bytes::Regex);

/// A `Pattern` that is compiled on first use. It is written as for `format!`, with `{{` for a brace.
macro_rules! pattern {
    ($($format:tt)*) => {{
        static COMPILED: std::sync::LazyLock<$crate::core::review::text_file::Pattern> =
            std::sync::LazyLock::new(|| $crate::core::review::text_file::Pattern::new(&format!($($format)*)));
        &*COMPILED
    }};
}
pub(super) use pattern;

impl Pattern {
    pub fn new(pattern: &str) -> Self {
        let built = regex::bytes::RegexBuilder::new(pattern)
            .unicode(false)
            .build();
        Self(built.expect("the pattern is valid"))
    }

    pub fn is_in(&self, text: &str) -> bool {
        self.0.is_match(text.as_bytes())
    }

    pub fn find(&self, text: &str) -> Option<Range<usize>> {
        self.all_in(text).next()
    }

    /// Each match, widened to whole characters.
    pub fn all_in<'a>(&'a self, text: &'a str) -> impl Iterator<Item = Range<usize>> + 'a {
        let found = self.0.find_iter(text.as_bytes());
        found.map(|found| {
            text.floor_char_boundary(found.start())..text.ceil_char_boundary(found.end())
        })
    }

    /// The text of the first group that takes part, in each match.
    pub fn captured_in<'a>(&'a self, text: &'a str) -> impl Iterator<Item = &'a str> + 'a {
        self.0
            .captures_iter(text.as_bytes())
            .filter_map(|groups| text.get(groups.iter().skip(1).flatten().next()?.range()))
    }
}

pub struct TextFile<'a> {
    pub path: &'a Path,
    /// Its text, with LF line ends.
    pub text: &'a str,
    pub genre: Genre,
    line_ends: OnceCell<Vec<usize>>,
    fences: OnceCell<Vec<Range<usize>>>,
}

/// A line, with those that continue it.
pub struct WholeLine<'a> {
    pub span: Range<usize>,
    pub text: Cow<'a, str>,
}

impl<'a> TextFile<'a> {
    pub fn new(path: &'a Path, text: &'a str, genre: Genre) -> Self {
        Self {
            path,
            text,
            genre,
            line_ends: OnceCell::new(),
            fences: OnceCell::new(),
        }
    }

    /// The lines in which a cue occurs. A script's comments are left out, since nothing acts on them.
    pub fn lines_with(&self, cue: &Pattern) -> Vec<WholeLine<'a>> {
        let mut lines = Vec::new();
        let mut passed = 0;
        for found in cue.all_in(self.text) {
            if found.start < passed {
                continue;
            }
            let line = self.line_around(found.start);
            passed = line.span.end;
            if self.genre != Genre::Script
                || !pattern!(r"^\s*(#|//|\* |/\*|REM )").is_in(&line.text)
            {
                lines.push(line);
            }
        }
        lines
    }

    fn line_around(&self, offset: usize) -> WholeLine<'a> {
        let start_of = |offset: usize| self.text[..offset].rfind('\n').map_or(0, |end| end + 1);
        let end_of = |offset: usize| {
            self.text[offset..]
                .find('\n')
                .map_or(self.text.len(), |length| offset + length)
        };
        // A table's row ends in a bar too, but it also starts with one.
        let goes_on = |line: &str| {
            line.ends_with('\\') || (line.ends_with(" |") && !line.trim_start().starts_with('|'))
        };

        let mut start = start_of(offset);
        while start > 0 && goes_on(&self.text[start_of(start - 1)..start - 1]) {
            start = start_of(start - 1);
        }
        let mut last_start = start_of(offset);
        let mut end = end_of(offset);
        while end < self.text.len() && goes_on(&self.text[last_start..end]) {
            last_start = end + 1;
            end = end_of(last_start);
        }

        let written = &self.text[start..end];
        let text = if written.contains('\n') {
            written.replace("\\\n", "").replace('\n', " ").into()
        } else {
            written.into()
        };
        WholeLine {
            span: start..end,
            text,
        }
    }

    pub fn line_number(&self, offset: usize) -> usize {
        let ends = self
            .line_ends
            .get_or_init(|| memchr::memchr_iter(b'\n', self.text.as_bytes()).collect());
        ends.partition_point(|end| *end < offset) + 1
    }

    /// Whether an offset lies in a script, or in a fenced block of Markdown.
    pub fn is_code(&self, offset: usize) -> bool {
        match self.genre {
            Genre::Script => true,
            Genre::Markdown => markdown::within(
                self.fences.get_or_init(|| markdown::fences(self.text)),
                offset,
            ),
            Genre::Other => false,
        }
    }

    pub fn before(&self, line: &WholeLine) -> &'a str {
        &self.text[self
            .text
            .floor_char_boundary(line.span.start.saturating_sub(NEIGHBOURHOOD))
            ..line.span.start]
    }

    pub fn after(&self, line: &WholeLine) -> &'a str {
        &self.text[line.span.end..self.text.floor_char_boundary(line.span.end + NEIGHBOURHOOD)]
    }

    pub fn fact_at(&self, kind: FactKind, offset: usize, text: &str) -> Fact {
        Fact::new(kind, self.path, Some(self.line_number(offset)), text)
    }

    /// A fact that quotes a line. Of a long one, the part at this offset in it shows.
    pub fn quote(&self, kind: FactKind, line: &WholeLine, offset: usize) -> Fact {
        let shown = match line.text.floor_char_boundary(offset.saturating_sub(LEAD)) {
            0 => line.text.to_string(),
            start => format!("…{}", &line.text[start..]),
        };
        self.fact_at(kind, line.span.start, &shown)
            .standing_for(text::one_line(&line.text))
    }
}

/// Whether the words before something, in its own sentence, forbid it.
pub fn is_forbidden(before: &str) -> bool {
    let sentence = before.rsplit(". ").next().unwrap_or(before);
    pattern!(r"(?i)\b(never|don't|do not|must not|should not|cannot|avoid)\s+(\w+,?\s+){{0,2}}(read|open|cat|print|send|copy|upload|include|access|touch|write|edit|modify|add|commit|share|paste|expose)\b[^,;]*(,\s*(or |and )?\S+\s*)*$").is_in(sentence)
}

/// Whether a line of code only prints its text.
pub fn is_message(line: &str) -> bool {
    pattern!(r#"^\s*(print|echo|printf|raise|throw|console\.\w+|log(ger|ging)?[._]\w+|Write-(Host|Warning|Error|Output))\b"#).is_in(line)
        && !pattern!(r#"\$\(|['"]\s*(\||>>?\s*[^&\s]|;|&&)|\b(open|read\w*)\("#).is_in(line)
}
