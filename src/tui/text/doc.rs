//! Styled text as a list of blocks, which are wrapped to a width only when drawn.

use std::{mem, sync::Arc};

use ratatui::{
    style::Style,
    text::{Line, Span},
};

use super::{span, wrap};
use crate::tui::theme;

/// A line of more bytes becomes several blocks, so that wrapping one never stalls a frame.
const LONGEST_BLOCK: usize = 4000;

pub type Spans = Vec<Span<'static>>;

#[derive(Debug, Clone)]
pub enum Content {
    Text(Spans),
    /// A row of a table, with the natural width of each column.
    Cells(Vec<Spans>, Arc<[usize]>),
    /// A horizontal rule. Under a table's header it has the columns' natural widths.
    Rule(Option<Arc<[usize]>>),
}

/// One line of a text, which takes as many rows as the width demands.
#[derive(Debug, Clone)]
pub struct Block {
    /// The prefix of its first row.
    pub first: Spans,
    /// The prefix of each later row.
    pub rest: Spans,
    pub content: Content,
    /// The number of the learning, file or line that it belongs to, for selecting.
    pub item: Option<usize>,
}

#[derive(Debug, Clone, Default)]
pub struct Doc {
    pub blocks: Vec<Block>,
}

impl Doc {
    /// Adds a line, with one prefix for its first row and another for the wrapped rows.
    pub fn push(
        &mut self,
        mut first: Spans,
        rest: Spans,
        spans: impl IntoIterator<Item = Span<'static>>,
    ) {
        let mut block = Vec::new();
        let mut size = 0;
        for span in spans {
            let mut left = &*span.content;
            while size + left.len() > LONGEST_BLOCK {
                let (head, tail) = split_at_space(left, LONGEST_BLOCK - size);
                block.push(Span::styled(head.to_owned(), span.style));
                self.push_block(
                    mem::replace(&mut first, rest.clone()),
                    rest.clone(),
                    Content::Text(mem::take(&mut block)),
                );
                left = tail;
                size = 0;
            }
            size += left.len();
            block.push(Span::styled(left.to_owned(), span.style));
        }
        self.push_block(first, rest, Content::Text(block));
    }

    fn push_block(&mut self, first: Spans, rest: Spans, content: Content) {
        self.blocks.push(Block {
            first,
            rest,
            content,
            item: None,
        });
    }

    /// Adds a line whose wrapped rows are indented by the width of `lead`.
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

    /// Adds each line of a text in one style.
    pub fn text(&mut self, text: &str, style: Style) {
        for line in text.lines() {
            self.line([span(line, style)]);
        }
    }

    /// Adds a blank line, unless there already is one or nothing comes before.
    /// Adds two texts in columns of one width, line by line.
    pub fn side_by_side(&mut self, sides: [&str; 2], styles: [Style; 2]) {
        const WIDER_THAN_ANY_TERMINAL: usize = 1000;
        let lines = sides.map(|side| side.lines().collect::<Vec<_>>());
        for row in 0..lines[0].len().max(lines[1].len()) {
            let cells =
                [0, 1].map(|side| vec![span(lines[side].get(row).unwrap_or(&""), styles[side])]);
            let content = Content::Cells(cells.into(), [WIDER_THAN_ANY_TERMINAL; 2].into());
            self.blocks.push(Block {
                first: Vec::new(),
                rest: Vec::new(),
                content,
                item: None,
            });
        }
    }

    pub fn gap(&mut self) {
        let is_blank =
            |block: &Block| matches!(&block.content, Content::Text(spans) if spans.is_empty());
        if self.blocks.last().is_some_and(|last| !is_blank(last)) {
            self.line([]);
        }
    }

    pub fn rule(&mut self) {
        self.push_block(Vec::new(), Vec::new(), Content::Rule(None));
    }

    pub fn heading(&mut self, title: &str) {
        self.gap();
        self.line([span(title, theme::TITLE)]);
    }

    /// Makes the blocks that `write` adds one item, which can be selected by its number.
    pub fn item(&mut self, number: usize, write: impl FnOnce(&mut Self)) {
        let start = self.blocks.len();
        write(self);
        for block in &mut self.blocks[start..] {
            block.item = Some(number);
        }
    }

    /// Adds another text, with a margin before each of its rows.
    pub fn nest(&mut self, margin: &[Span<'static>], inner: Self) {
        for block in inner.blocks {
            self.blocks.push(Block {
                first: [margin, &block.first].concat(),
                rest: [margin, &block.rest].concat(),
                ..block
            });
        }
    }

    /// The text, wrapped to a width.
    pub fn rows(&self, width: u16) -> impl Iterator<Item = Line<'static>> {
        self.blocks
            .iter()
            .flat_map(move |block| wrap::rows(block, width))
    }
}

/// Splits a text after its last space within so many bytes, or else after the last character within them.
fn split_at_space(text: &str, most: usize) -> (&str, &str) {
    let end = text.floor_char_boundary(most);
    text.split_at(text[..end].rfind(' ').map_or(end, |space| space + 1))
}
