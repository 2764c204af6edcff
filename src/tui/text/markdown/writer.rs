//! Turning the Markdown parser's events into blocks.

use std::{mem, ops::Range, sync::Arc};

use pulldown_cmark::{CodeBlockKind, Event, HeadingLevel, Options, Parser, Tag, TagEnd};
use ratatui::style::{Modifier, Style};

use super::{
    Setting, injected,
    injected::{Labelled, MARK},
    margins::{DEEPEST, Margins},
};
use crate::{
    core::{
        inspect::render::{Origin, Part},
        skill::frontmatter,
        sys::text,
    },
    tui::{
        text::{
            Doc,
            doc::{Block, Content, Spans},
            highlight, span, wrap,
        },
        theme,
    },
};

/// The widest row of a table that is laid out in columns. A wider one becomes ordinary text.
const WIDEST_TABLE_ROW: usize = 2000;

const ITALIC: Style = Style::new().add_modifier(Modifier::ITALIC);
const UNDERLINED: Style = Style::new().add_modifier(Modifier::UNDERLINED);
const CROSSED_OUT: Style = Style::new().add_modifier(Modifier::CROSSED_OUT);

/// Renders a Markdown text that has no injected parts.
pub fn render(source: &str) -> Doc {
    Writer::new(&[], None).write(&injected::without_marks(source))
}

/// Renders a Markdown text in which numbers between `MARK`s stand in for `parts`.
pub fn render_with_parts(source: &str, parts: &[Part], setting: &Setting) -> Doc {
    Writer::new(parts, Some(setting)).write(source)
}

type TableRow = Vec<Spans>;

/// A link or an image whose label is being read.
struct OpenLink {
    url: String,
    /// Where its label begins among the spans of the line.
    first_span: usize,
}

/// A code block that is being read.
struct OpenCode {
    language: String,
    text: String,
}

/// A `Doc` in the making, with the Markdown elements that have begun and not yet ended.
struct Writer<'a> {
    parts: &'a [Part],
    setting: Option<&'a Setting<'a>>,
    doc: Doc,
    /// The spans of the line, or of the table's cell, that is being read.
    spans: Spans,
    /// The style of each open element, the outermost first.
    styles: Vec<Style>,
    margins: Margins,
    /// The next number of each open list, where it has numbers.
    lists: Vec<Option<u64>>,
    links: Vec<OpenLink>,
    code: Option<OpenCode>,
    table: Option<Vec<TableRow>>,
    /// How many more lines of code may be highlighted.
    highlight_budget: usize,
}

impl<'a> Writer<'a> {
    fn new(parts: &'a [Part], setting: Option<&'a Setting<'a>>) -> Self {
        Self {
            parts,
            setting,
            doc: Doc::default(),
            spans: Vec::new(),
            styles: Vec::new(),
            margins: Margins::default(),
            lists: Vec::new(),
            links: Vec::new(),
            code: None,
            table: None,
            highlight_budget: highlight::MAX_LINES,
        }
    }

    fn write(mut self, source: &str) -> Doc {
        let source = text::with_lf(source);
        let (header, body) = source.split_at(frontmatter_length(&source));
        self.add_code(header, "yaml");

        let options =
            Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_TASKLISTS;
        let parser = Parser::new_ext(body, options);
        let definitions = link_definitions(&parser);
        for event in parser {
            self.handle(event);
        }

        // Markdown hides link definitions, but the model reads them.
        for definition in definitions {
            self.begin_block();
            self.add_text(&body[definition], theme::QUIET);
        }
        self.end_line();
        self.doc
    }

    fn handle(&mut self, event: Event) {
        match event {
            Event::Start(tag) => self.start(tag),
            Event::End(tag) => self.end(tag),
            Event::Text(text) => match &mut self.code {
                Some(code) => code.text.push_str(&text),
                None => self.add_text(&text, theme::PLAIN),
            },
            Event::Code(code) => self.add_text(&code, theme::CODE),
            Event::InlineHtml(html) => self.add_text(&html, theme::QUIET),
            Event::Html(html) => {
                self.add_text(html.trim_end(), theme::QUIET);
                self.end_line();
            }
            Event::SoftBreak if !self.spans.is_empty() => self.add_text(" ", theme::PLAIN),
            Event::HardBreak => self.end_line(),
            Event::TaskListMarker(is_done) => {
                let checkbox = if is_done { "[x] " } else { "[ ] " };
                self.add_text(checkbox, theme::QUIET);
            }
            Event::Rule => {
                self.begin_block();
                self.add_block(Content::Rule(None));
            }
            _ => {}
        }
    }

    fn start(&mut self, tag: Tag) {
        match tag {
            Tag::Paragraph | Tag::HtmlBlock => self.begin_block(),
            Tag::Heading { level, .. } => {
                self.begin_block();
                self.styles.push(heading_style(level));
            }
            Tag::BlockQuote(_) => {
                self.begin_block();
                self.margins.open_quote();
            }
            Tag::CodeBlock(kind) => {
                self.begin_block();
                self.code = Some(OpenCode {
                    language: language_of(&kind),
                    text: String::new(),
                });
            }
            Tag::List(first_number) => {
                self.begin_block();
                self.lists.push(first_number);
            }
            Tag::Item => {
                let number = self.take_item_number();
                self.margins.open_item(number);
            }
            Tag::Table(_) => {
                self.begin_block();
                self.table = Some(Vec::new());
            }
            Tag::TableHead => self.start_table_row(theme::STRONG),
            Tag::TableRow => self.start_table_row(theme::PLAIN),
            Tag::Emphasis => self.styles.push(ITALIC),
            Tag::Strong => self.styles.push(theme::STRONG),
            Tag::Strikethrough => self.styles.push(CROSSED_OUT),
            Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. } => {
                self.styles.push(UNDERLINED);
                self.links.push(OpenLink {
                    url: dest_url.into_string(),
                    first_span: self.spans.len(),
                });
            }
            _ => {}
        }
    }

    fn end(&mut self, tag: TagEnd) {
        match tag {
            TagEnd::Paragraph => self.end_line(),
            TagEnd::Heading(_) => {
                self.end_line();
                self.styles.pop();
            }
            TagEnd::BlockQuote(_) | TagEnd::Item => {
                self.end_line();
                self.margins.close();
            }
            TagEnd::CodeBlock => {
                if let Some(code) = self.code.take() {
                    self.add_code(&code.text, &code.language);
                }
            }
            TagEnd::List(_) => {
                self.lists.pop();
            }
            TagEnd::TableCell => self.end_table_cell(),
            TagEnd::Table => {
                if let Some(rows) = self.table.take() {
                    self.add_table(rows);
                }
            }
            TagEnd::TableHead
            | TagEnd::TableRow
            | TagEnd::Emphasis
            | TagEnd::Strong
            | TagEnd::Strikethrough => {
                self.styles.pop();
            }
            TagEnd::Link | TagEnd::Image => self.end_link(),
            _ => {}
        }
    }

    /// Ends the line and leaves a blank one, except in a list or at the start of a quote.
    fn begin_block(&mut self) {
        self.end_line();
        if !self.margins.awaits_first_row() && self.lists.is_empty() {
            self.doc.gap();
        }
    }

    /// Adds the pending line, unless it is blank. Inside a table it does nothing, so that the cell continues.
    fn end_line(&mut self) {
        if self.table.is_some() {
            return;
        }
        if self.spans.iter().all(|span| span.content.trim().is_empty()) {
            self.spans.clear();
            return;
        }
        let spans = mem::take(&mut self.spans);
        self.add_line(spans);
    }

    fn add_line(&mut self, spans: Spans) {
        let leads = self.margins.take_leads();
        self.doc.push(leads.first, leads.rest, spans);
    }

    fn add_block(&mut self, content: Content) {
        let leads = self.margins.take_leads();
        self.doc.blocks.push(Block {
            first: leads.first,
            rest: leads.rest,
            content,
            item: None,
        });
    }

    /// Returns and increments the innermost list's next number, if the list is ordered.
    fn take_item_number(&mut self) -> Option<u64> {
        let next = self.lists.last_mut()?.as_mut()?;
        let number = *next;
        *next += 1;
        Some(number)
    }

    /// Adds a link's address after its label, unless the label is the address.
    /// The model reads the address too, so it is never hidden.
    fn end_link(&mut self) {
        self.styles.pop();
        let Some(link) = self.links.pop() else {
            return;
        };
        let label = self.spans.get(link.first_span);
        let shows_address = label.is_some_and(|label| label.content == link.url);
        if !shows_address {
            self.add_text(&format!(" ({})", link.url), theme::QUIET);
        }
    }

    /// Adds highlighted code. A line with an injected part in it shows that part, and stays plain.
    fn add_code(&mut self, code: &str, language: &str) {
        let highlighted = highlight::lines(code, language, &mut self.highlight_budget);

        self.margins.open_code();
        for (spans, (_, line)) in highlighted.into_iter().zip(text::lines(code)) {
            if line.contains(MARK) {
                self.add_text(text::without_end(line), theme::PLAIN);
                self.end_line();
            } else {
                self.add_line(spans);
            }
        }
        self.margins.close();
    }

    fn start_table_row(&mut self, style: Style) {
        self.styles.push(style);
        if let Some(rows) = &mut self.table {
            rows.push(Vec::new());
        }
    }

    fn end_table_cell(&mut self) {
        if let Some(rows) = &mut self.table
            && let Some(row) = rows.last_mut()
        {
            row.push(mem::take(&mut self.spans));
        }
    }

    /// Adds the rows of a table, with a rule under the first.
    fn add_table(&mut self, rows: Vec<TableRow>) {
        let widths = natural_widths(&rows);
        for (index, cells) in rows.into_iter().enumerate() {
            let row_width: usize = cells.iter().map(|cell| wrap::width_of(cell)).sum();
            if row_width > WIDEST_TABLE_ROW {
                self.spans = wrap::join_cells(&cells);
                self.end_line();
            } else {
                self.add_block(Content::Cells(cells, widths.clone()));
            }
            if index == 0 {
                self.add_block(Content::Rule(Some(widths.clone())));
            }
        }
    }

    /// Adds text to the line, with each stand-in in it replaced by its part.
    fn add_text(&mut self, text: &str, own_style: Style) {
        let style = self.enclosing_style().patch(own_style);
        let parts = self.parts;

        for (index, piece) in text.split(MARK).enumerate() {
            let is_between_marks = index % 2 == 1;
            if is_between_marks
                && let Ok(number) = piece.parse::<usize>()
                && let Some(part) = parts.get(number)
            {
                self.add_part(part);
            } else if !piece.is_empty() {
                self.spans.push(span(piece, style));
            }
        }
    }

    /// Combines the styles of the open elements, so that an inner one wins over an outer one.
    fn enclosing_style(&self) -> Style {
        let mut style = Style::new();
        for outer in self.styles.iter().rev().take(DEEPEST) {
            style = outer.patch(style);
        }
        style
    }

    /// Adds an injected part: within the line if it is short or in a table, or else in a box.
    fn add_part(&mut self, part: &Part) {
        if matches!(part.origin, Origin::Argument | Origin::Variable) {
            self.spans.push(injected::quoted_value(&part.text));
            return;
        }
        let Some(labelled) = Labelled::of(part, self.setting) else {
            return;
        };

        let is_memory = matches!(part.origin, Origin::Memory(_));
        let is_short = !is_memory && labelled.is_one_line();
        if is_short || self.table.is_some() {
            self.spans.extend(labelled.inline_spans());
            return;
        }

        let inner = if is_memory {
            render_memory(labelled.content)
        } else {
            render_output(labelled.content)
        };
        let boxed = injected::boxed(&labelled.label, labelled.style, inner);
        self.end_line();
        let leads = self.margins.take_leads();
        self.doc.nest(&leads.rest, boxed);
    }
}

fn render_memory(content: &str) -> Doc {
    let mut doc = render(content);
    if content.trim().is_empty() {
        doc.text("nothing is injected", theme::QUIET);
    }
    doc
}

fn render_output(content: &str) -> Doc {
    let mut doc = Doc::default();
    doc.text(content, theme::PLAIN);
    doc
}

/// The length in bytes of a leading frontmatter, or 0. Only Codex passes the frontmatter to the model, at the start.
fn frontmatter_length(source: &str) -> usize {
    if source.starts_with("---\n") && source.contains("\ndescription:") {
        frontmatter::layout(source).body
    } else {
        0
    }
}

/// Finds where the text defines links, as in `[name]: address`, in reading order.
fn link_definitions(parser: &Parser<'_>) -> Vec<Range<usize>> {
    let mut ranges = Vec::new();
    for (_, definition) in parser.reference_definitions().iter() {
        ranges.push(definition.span.clone());
    }
    ranges.sort_by_key(|range| range.start);
    ranges
}

fn heading_style(level: HeadingLevel) -> Style {
    match level {
        HeadingLevel::H1 => theme::TITLE.add_modifier(Modifier::UNDERLINED),
        HeadingLevel::H2 => theme::TITLE,
        _ => theme::STRONG,
    }
}

/// Gives the language that a code block's fence names, or an empty text.
fn language_of(kind: &CodeBlockKind) -> String {
    let CodeBlockKind::Fenced(info) = kind else {
        return String::new();
    };
    let first_word = info.split([' ', ',', '{']).next().unwrap_or_default();
    first_word.to_lowercase()
}

/// Measures the widest cell of each column. The first row says how many columns there are.
fn natural_widths(rows: &[TableRow]) -> Arc<[usize]> {
    let column_count = rows.first().map_or(0, Vec::len);
    let mut widths = vec![0; column_count];
    for row in rows {
        for (widest, cell) in widths.iter_mut().zip(row) {
            *widest = wrap::width_of(cell).max(*widest);
        }
    }
    Arc::from(widths)
}
