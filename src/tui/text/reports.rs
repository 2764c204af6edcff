//! How the core's errors, problems, reports, diffs and plans look in the browser.

use super::{Doc, span};
use crate::{
    core::{
        change::Plan,
        skill::problem::Problem,
        sys::{
            diff::{DiffLine, DiffSide},
            env::Env,
            error::Error,
            outline::Section,
        },
    },
    tui::{keymap::Keymap, remedies, theme},
};

impl Doc {
    pub fn error(&mut self, error: &Error, keys: &Keymap) {
        let mut spans = vec![span(&error.message, theme::BAD)];
        let hint = remedies::for_error(error, keys);
        if !hint.is_empty() {
            spans.push(span(&format!("  {hint}"), theme::QUIET));
        }
        self.hanging([span(" ✗ ", theme::BAD)], spans);
    }

    pub fn warning(&mut self, text: &str) {
        self.hanging([span("! ", theme::WARNING)], [span(text, theme::WARNING)]);
    }

    pub fn problem(&mut self, problem: &Problem) {
        let style = theme::tone(problem.tone());
        let sign = if problem.is_error() { "✗ " } else { "! " };
        self.hanging([span(sign, style)], [span(&problem.message, style)]);
    }

    pub fn sections(&mut self, sections: &[Section], keys: &Keymap) {
        for section in sections {
            self.heading(&section.title);
            self.rows_of(section, keys);
        }
    }

    /// Adds a section's rows, without its title.
    pub fn rows_of(&mut self, section: &Section, keys: &Keymap) {
        let width = section.label_width();
        let label = |label: &str| [span(&format!("{label:width$}  "), theme::QUIET)];
        for row in &section.rows {
            for (index, line) in row.text.split('\n').enumerate() {
                let own_label = if index == 0 { row.label.as_str() } else { "" };
                self.hanging(label(own_label), [span(line, theme::tone(row.tone))]);
            }
            if let Some(remedy) = &row.remedy {
                self.hanging(
                    label(""),
                    [span(&remedies::words(remedy, keys), theme::QUIET)],
                );
            }
        }
    }

    pub fn diff(&mut self, lines: &[DiffLine]) {
        for line in lines {
            let (style, changed_style) = match line.side {
                DiffSide::Added => (theme::GOOD, theme::WORDS_ADDED),
                DiffSide::Removed => (theme::BAD, theme::WORDS_REMOVED),
                DiffSide::Both => (theme::PLAIN, theme::PLAIN),
                DiffSide::Gap => (theme::BORDER, theme::BORDER),
            };
            let pieces = line.pieces.iter().map(|piece| {
                let style = if piece.changed { changed_style } else { style };
                span(&piece.text, style)
            });
            self.hanging([span(&format!("{} ", line.sign()), style)], pieces);
        }
    }

    pub fn notes(&mut self, plan: &Plan, keys: &Keymap) {
        for note in plan.notes() {
            self.hanging(
                [span("! ", theme::WARNING)],
                [span(&remedies::note(note, keys), theme::PLAIN)],
            );
        }
    }

    /// Adds a plan's notes, and how each file would change.
    pub fn plan(&mut self, env: &Env, plan: &Plan, keys: &Keymap) {
        self.notes(plan, keys);
        self.gap();
        let files = plan.preview();
        for file in &files {
            let effect = span(&format!("{:7}", file.effect), theme::WARNING);
            let remark = match &file.remark {
                Some(remark) => format!("  {remark}"),
                None => String::new(),
            };
            self.hanging(
                [effect],
                [
                    span(&env.short(&file.path), theme::STRONG),
                    span(&remark, theme::QUIET),
                ],
            );
            if file.is_worth_reading(files.len()) && !file.diff.is_empty() {
                self.diff(&file.diff);
                self.gap();
            }
        }
    }
}
