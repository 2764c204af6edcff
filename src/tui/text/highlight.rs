//! Syntax highlighting, in the terminal's own colours.

use std::sync::LazyLock;

use ratatui::style::{Color, Modifier, Style};
use syntect::{
    easy::HighlightLines,
    highlighting::{self, FontStyle, Theme},
    parsing::SyntaxSet,
};
use two_face::theme::EmbeddedThemeName;

use super::{Doc, doc::Spans, span};
use crate::{core::sys::text, tui::theme};

/// Past these a text stays plain, so that no file makes a person wait.
const LONGEST_LINE: usize = 1000;
pub const MOST_LINES: usize = 1500;

static SYNTAXES: LazyLock<SyntaxSet> = LazyLock::new(two_face::syntax::extra_no_newlines);
static THEME: LazyLock<Theme> = LazyLock::new(|| {
    two_face::theme::extra()
        .get(EmbeddedThemeName::Ansi)
        .clone()
});

/// `language` is a fence's tag or a file's ending. Each highlighted line spends one of `budget`.
pub fn lines(code: &str, language: &str, budget: &mut usize) -> Vec<Spans> {
    let token = match language {
        "shell" | "console" | "zsh" => "bash",
        "jsonc" | "json5" | "jsonl" => "json",
        "jsx" => "tsx",
        other => other,
    };
    let syntax = (!token.is_empty() && *budget > 0)
        .then(|| SYNTAXES.find_syntax_by_token(token))
        .flatten();
    let mut highlighter = syntax.map(|syntax| HighlightLines::new(syntax, &THEME));
    let line = |(_, line)| {
        let line = text::without_end(line);
        let ranges = highlighter
            .as_mut()
            .filter(|_| line.len() <= LONGEST_LINE && *budget > 0)
            .and_then(|highlighter| highlighter.highlight_line(line, &SYNTAXES).ok());
        *budget -= usize::from(ranges.is_some());
        ranges.map_or_else(
            || vec![span(line, theme::PLAIN)],
            |ranges| {
                ranges
                    .into_iter()
                    .map(|(style, piece)| span(piece, convert(style)))
                    .collect()
            },
        )
    };
    text::lines(code).map(line).collect()
}

/// This theme gives a terminal colour's number as the red of a transparent colour.
fn convert(style: highlighting::Style) -> Style {
    const COLOURS: [Color; 7] = [
        Color::Reset,
        Color::Red,
        Color::Green,
        Color::Yellow,
        Color::Blue,
        Color::Magenta,
        Color::Cyan,
    ];
    let colour = COLOURS
        .get(usize::from(style.foreground.r))
        .filter(|_| style.foreground.a == 0)
        .copied()
        .unwrap_or_default();
    Style::new()
        .fg(colour)
        .add_modifier(if style.font_style.contains(FontStyle::BOLD) {
            Modifier::BOLD
        } else {
            Modifier::empty()
        })
}

/// A file with its line numbers, each line an item.
pub fn numbered(source: &str, language: &str) -> Doc {
    let (mut doc, lines) = (Doc::default(), lines(source, language, &mut { MOST_LINES }));
    let digits = lines.len().to_string().len();
    for (spans, number) in lines.into_iter().zip(1..) {
        doc.item(number, |doc| {
            doc.hanging([span(&format!("{number:>digits$} "), theme::BORDER)], spans)
        });
    }
    doc
}
