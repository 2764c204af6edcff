//! Syntax highlighting, in the terminal's own colours.

use std::sync::LazyLock;

use ratatui::style::{Color, Modifier, Style};
use syntect::{
    easy::HighlightLines,
    highlighting,
    highlighting::{FontStyle, Theme},
    parsing::SyntaxSet,
};
use two_face::theme::EmbeddedThemeName;

use super::{Doc, doc::Spans, span};
use crate::{core::sys::text, tui::theme};

/// The longest line that is highlighted, in bytes.
/// A longer one stays plain, so that no file makes a person wait.
const LONGEST_LINE: usize = 1000;

/// How many lines of one text are highlighted. The rest stay plain, for the same reason.
pub const MAX_LINES: usize = 1500;

/// The terminal's colours, by the numbers that the syntax theme gives them.
const TERMINAL_COLOURS: [Color; 7] = [
    Color::Reset,
    Color::Red,
    Color::Green,
    Color::Yellow,
    Color::Blue,
    Color::Magenta,
    Color::Cyan,
];

static SYNTAXES: LazyLock<SyntaxSet> = LazyLock::new(two_face::syntax::extra_no_newlines);
static THEME: LazyLock<Theme> = LazyLock::new(|| {
    let themes = two_face::theme::extra();
    themes.get(EmbeddedThemeName::Ansi).clone()
});

/// Highlights code, and gives the spans of each of its lines.
///
/// `language` is a fence's tag or a file's ending. Each highlighted line spends one of `budget`,
/// and lines stay plain once that is used up.
pub fn lines(code: &str, language: &str, budget: &mut usize) -> Vec<Spans> {
    let mut highlighter = if *budget > 0 {
        highlighter_for(language)
    } else {
        None
    };

    let mut lines = Vec::new();
    for (_, line) in text::lines(code) {
        let line = text::without_end(line);
        if let Some(highlighter) = &mut highlighter
            && line.len() <= LONGEST_LINE
            && *budget > 0
            && let Some(spans) = highlight_line(highlighter, line)
        {
            *budget -= 1;
            lines.push(spans);
        } else {
            lines.push(vec![span(line, theme::PLAIN)]);
        }
    }
    lines
}

/// Highlights a file and numbers its lines. Each line is an item, counted from 1.
pub fn numbered(source: &str, language: &str) -> Doc {
    let mut budget = MAX_LINES;
    let highlighted = lines(source, language, &mut budget);
    let digits = highlighted.len().to_string().len();

    let mut doc = Doc::default();
    for (index, spans) in highlighted.into_iter().enumerate() {
        let number = index + 1;
        let lead = span(&format!("{number:>digits$} "), theme::BORDER);
        doc.item(number, |doc| doc.hanging([lead], spans));
    }
    doc
}

/// Makes a highlighter for a language, if its syntax is known.
fn highlighter_for(language: &str) -> Option<HighlightLines<'static>> {
    let token = match language {
        "" => return None,
        "shell" | "console" | "zsh" => "bash",
        "jsonc" | "json5" | "jsonl" => "json",
        "jsx" => "tsx",
        other => other,
    };
    let syntax = SYNTAXES.find_syntax_by_token(token)?;
    Some(HighlightLines::new(syntax, &THEME))
}

/// Highlights the next line of a text, unless the syntax fails on it.
fn highlight_line(highlighter: &mut HighlightLines<'_>, line: &str) -> Option<Spans> {
    let pieces = highlighter.highlight_line(line, &SYNTAXES).ok()?;
    let spans = pieces
        .into_iter()
        .map(|(style, piece)| span(piece, terminal_style(style)))
        .collect();
    Some(spans)
}

fn terminal_style(style: highlighting::Style) -> Style {
    let coloured = Style::new().fg(terminal_colour(style.foreground));
    if style.font_style.contains(FontStyle::BOLD) {
        coloured.add_modifier(Modifier::BOLD)
    } else {
        coloured
    }
}

/// Maps a colour of the ANSI syntax theme, which encodes a palette index as the red channel of a transparent colour.
fn terminal_colour(colour: highlighting::Color) -> Color {
    let is_transparent = colour.a == 0;
    match TERMINAL_COLOURS.get(usize::from(colour.r)) {
        Some(known) if is_transparent => *known,
        _ => Color::Reset,
    }
}
