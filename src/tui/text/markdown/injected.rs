//! The parts that are injected into a skill's text: what stands in for them while the Markdown is
//! parsed, and how each is labelled afterwards.

use ratatui::{
    style::{Modifier, Style},
    text::Span,
};

use super::Setting;
use crate::{
    core::{
        inspect::render::{Origin, Part},
        sys::text,
    },
    tui::{
        text::{Doc, span},
        theme,
    },
};

/// Delimits a part's number while the text is parsed. It is a Unicode noncharacter, reserved for internal use.
pub const MARK: char = '\u{fdd0}';

/// How much of a command a label shows.
const LONGEST_COMMAND: usize = 72;

/// Replaces each `MARK` in a text, so that the text cannot pass for an injected part.
pub fn without_marks(source: &str) -> String {
    source.replace(MARK, "\u{fffd}")
}

/// Joins parts into one text, in which each injected one is its number between two `MARK`s.
pub fn with_stand_ins(parts: &[Part]) -> String {
    let mut source = String::new();
    for (number, part) in parts.iter().enumerate() {
        if matches!(part.origin, Origin::Source | Origin::Frame) {
            source += &without_marks(&part.text);
        } else {
            source += &format!("{MARK}{number}{MARK}");
        }
    }
    source
}

/// Shows the value of an argument or a variable, in quotation marks.
pub fn quoted_value(value: &str) -> Span<'static> {
    let shown = if value.is_empty() {
        "no arguments"
    } else {
        value
    };
    span(&format!("«{shown}»"), theme::INJECTED)
}

/// Puts a label above a text, and a bar beside both.
pub fn boxed(label: &str, style: Style, inner: Doc) -> Doc {
    let mut labelled = Doc::default();
    labelled.line([span(label, style.add_modifier(Modifier::ITALIC))]);
    labelled.nest(&[], inner);

    let mut doc = Doc::default();
    doc.nest(&[span("┃ ", style)], labelled);
    doc
}

/// What a loader or a command injects, with a label that says where it came from.
pub struct Labelled<'a> {
    pub label: String,
    pub style: Style,
    /// The injected text. It is empty for a command that has not run.
    pub content: &'a str,
}

impl<'a> Labelled<'a> {
    /// Labels a part, if it comes from a loader or a command.
    pub fn of(part: &'a Part, setting: Option<&Setting>) -> Option<Self> {
        let content = part.text.as_str();
        match &part.origin {
            Origin::Source | Origin::Frame | Origin::Argument | Origin::Variable => None,
            Origin::Memory(None) => {
                let label = "memory · no file yet".to_owned();
                Some(Self::new(label, theme::INJECTED, content))
            }
            Origin::Memory(Some(path)) => {
                let file = setting
                    .map(|setting| setting.env.short(path))
                    .unwrap_or_default();
                let label = format!("memory · {file}");
                Some(Self::new(label, theme::INJECTED, content))
            }
            Origin::Pending(command) => {
                let run_key = setting.map_or("", |setting| setting.run_key);
                let label = format!("{} · not run ({run_key})", brief(command));
                Some(Self::new(label, theme::WARNING, ""))
            }
            Origin::Withheld(command) => {
                let label = format!("{} · withheld", brief(command));
                Some(Self::new(label, theme::BAD, ""))
            }
            Origin::Output(command) => {
                let label = format!("$ {}", brief(command));
                Some(Self::new(label, theme::INJECTED, content))
            }
            Origin::Failed(command) => {
                let label = format!("$ {} · failed", brief(command));
                Some(Self::new(label, theme::BAD, content))
            }
        }
    }

    fn new(label: String, style: Style, content: &'a str) -> Self {
        Self {
            label,
            style,
            content,
        }
    }

    pub fn is_one_line(&self) -> bool {
        !self.content.trim_end().contains('\n')
    }

    /// Shows it within a line, as `┃ content ← label ┃`, or as `┃ label ┃` without content.
    pub fn inline_spans(&self) -> [Span<'static>; 2] {
        let label = &self.label;
        let bold = self.style.add_modifier(Modifier::BOLD);
        if self.content.is_empty() {
            return [span("┃", bold), span(&format!(" {label} ┃"), self.style)];
        }

        let content = self.content.trim_end();
        [
            span(&format!("┃ {content} "), bold),
            span(&format!("← {label} ┃"), self.style),
        ]
    }
}

fn brief(command: &str) -> String {
    text::shorten(&text::one_line(command), LONGEST_COMMAND)
}
