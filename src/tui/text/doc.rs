//! A text as blocks that do not yet know the width.

use std::sync::Arc;

use ratatui::{
    style::Style,
    text::{Line, Span},
};

use super::{span, wrap};
use crate::{
    core::{
        change::Plan,
        skill::problem::Problem,
        sys::{
            diff::{DiffLine, Side},
            env::Env,
            error::Error,
            outline::Section,
        },
    },
    tui::theme,
};

/// In bytes. A longer line becomes several blocks, so that wrapping one never stalls a frame.
const LONGEST_BLOCK: usize = 4000;

pub type Spans = Vec<Span<'static>>;

#[derive(Debug, Clone)]
pub enum Content {
    Text(Spans),
    /// A row of a table, with the natural width of each column.
    Cells(Vec<Spans>, Arc<[usize]>),
    /// A line across, or under a table's columns.
    Rule(Option<Arc<[usize]>>),
}

#[derive(Debug, Clone)]
pub struct Block {
    /// Before its first row, and before the others.
    pub first: Spans,
    pub rest: Spans,
    pub content: Content,
    /// What selecting it means: a learning, a file or a line.
    pub item: Option<usize>,
}

#[derive(Debug, Clone, Default)]
pub struct Doc {
    pub blocks: Vec<Block>,
}

impl Doc {
    pub fn push(
        &mut self,
        first: Spans,
        rest: Spans,
        spans: impl IntoIterator<Item = Span<'static>>,
    ) {
        let (mut first, mut held, mut size) = (first, Vec::new(), 0);
        for span in spans {
            let mut left = &*span.content;
            while size + left.len() > LONGEST_BLOCK {
                let hard = left.floor_char_boundary(LONGEST_BLOCK - size);
                let (head, tail) =
                    left.split_at(left[..hard].rfind(' ').map_or(hard, |space| space + 1));
                held.push(Span::styled(head.to_owned(), span.style));
                self.blocks.push(Block {
                    first: std::mem::replace(&mut first, rest.clone()),
                    rest: rest.clone(),
                    content: Content::Text(std::mem::take(&mut held)),
                    item: None,
                });
                (left, size) = (tail, 0);
            }
            size += left.len();
            held.push(Span::styled(left.to_owned(), span.style));
        }
        self.blocks.push(Block {
            first,
            rest,
            content: Content::Text(held),
            item: None,
        });
    }

    /// Later rows are indented as far as the lead reaches.
    pub fn hanging(
        &mut self,
        lead: impl IntoIterator<Item = Span<'static>>,
        spans: impl IntoIterator<Item = Span<'static>>,
    ) {
        let lead: Spans = lead.into_iter().collect();
        let indent = Span::raw(" ".repeat(lead.iter().map(Span::width).sum()));
        self.push(lead, vec![indent], spans);
    }

    pub fn line(&mut self, spans: impl IntoIterator<Item = Span<'static>>) {
        self.push(Vec::new(), Vec::new(), spans);
    }

    pub fn text(&mut self, text: &str, style: Style) {
        text.lines().for_each(|line| self.line([span(line, style)]));
    }

    /// One blank line, unless there already is one or nothing comes before.
    pub fn gap(&mut self) {
        if self.blocks.last().is_some_and(
            |block| !matches!(&block.content, Content::Text(spans) if spans.is_empty()),
        ) {
            self.line([]);
        }
    }

    pub fn rule(&mut self) {
        self.blocks.push(Block {
            first: Vec::new(),
            rest: Vec::new(),
            content: Content::Rule(None),
            item: None,
        });
    }

    /// Makes the blocks that `write` adds one item.
    pub fn item(&mut self, item: usize, write: impl FnOnce(&mut Self)) {
        let start = self.blocks.len();
        write(self);
        self.blocks[start..]
            .iter_mut()
            .for_each(|block| block.item = Some(item));
    }

    /// Adds another text, with a margin before each of its rows.
    pub fn nest(&mut self, margin: &[Span<'static>], inner: Self) {
        let shifted = |block: Block| Block {
            first: [margin, &block.first].concat(),
            rest: [margin, &block.rest].concat(),
            ..block
        };
        self.blocks.extend(inner.blocks.into_iter().map(shifted));
    }

    pub fn error(&mut self, error: &Error) {
        let hint = error
            .hint
            .iter()
            .map(|hint| span(&format!("  {hint}"), theme::QUIET));
        self.hanging(
            [span(" ✗ ", theme::BAD)],
            [span(&error.message, theme::BAD)].into_iter().chain(hint),
        );
    }

    pub fn problem(&mut self, problem: &Problem) {
        let style = theme::tone(problem.tone());
        self.hanging(
            [span(if problem.is_error() { "✗ " } else { "! " }, style)],
            [span(&problem.message, style)],
        );
    }

    /// A section's rows, without its title.
    pub fn rows_of(&mut self, section: &Section) {
        let width = section.label_width();
        for row in &section.rows {
            for (index, line) in row.text.split('\n').enumerate() {
                self.hanging(
                    [span(
                        &format!("{:width$}  ", if index == 0 { &row.label } else { "" }),
                        theme::QUIET,
                    )],
                    [span(line, theme::tone(row.tone))],
                );
            }
            if let Some(remedy) = &row.remedy {
                self.hanging(
                    [span(&" ".repeat(width + 2), theme::QUIET)],
                    [span(&remedy.to_string(), theme::QUIET)],
                );
            }
        }
    }

    pub fn sections(&mut self, sections: &[Section]) {
        for section in sections {
            self.heading(&section.title);
            self.rows_of(section);
        }
    }

    pub fn heading(&mut self, title: &str) {
        self.gap();
        self.line([span(title, theme::TITLE)]);
    }

    pub fn diff(&mut self, lines: &[DiffLine]) {
        for line in lines {
            let (style, words) = match line.side {
                Side::Added => (theme::GOOD, theme::WORDS_ADDED),
                Side::Removed => (theme::BAD, theme::WORDS_REMOVED),
                Side::Both => (theme::PLAIN, theme::PLAIN),
                Side::Gap => (theme::BORDER, theme::BORDER),
            };
            self.hanging(
                [span(&format!("{} ", line.sign()), style)],
                line.pieces
                    .iter()
                    .map(|piece| span(&piece.text, if piece.changed { words } else { style })),
            );
        }
    }

    pub fn plan(&mut self, env: &Env, plan: &Plan) {
        plan.notes().iter().for_each(|note| {
            self.hanging(
                [span("! ", theme::WARNING)],
                [span(&note.to_string(), theme::PLAIN)],
            )
        });
        self.gap();
        let previews = plan.preview();
        for file in &previews {
            let remark = file
                .remark
                .as_ref()
                .map(|remark| format!("  {remark}"))
                .unwrap_or_default();
            self.hanging(
                [span(&format!("{:7}", file.effect), theme::WARNING)],
                [
                    span(&env.short(&file.path), theme::STRONG),
                    span(&remark, theme::QUIET),
                ],
            );
            if file.is_worth_reading(previews.len()) && !file.diff.is_empty() {
                self.diff(&file.diff);
                self.gap();
            }
        }
    }

    pub fn rows(&self, width: u16) -> impl Iterator<Item = Line<'static>> {
        self.blocks
            .iter()
            .flat_map(move |block| wrap::rows(block, width))
    }
}
