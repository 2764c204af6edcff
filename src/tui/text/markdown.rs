//! Markdown as blocks, with each injected part marked by where it came from.

use std::sync::Arc;

use pulldown_cmark::{CodeBlockKind, Event, HeadingLevel, Options, Parser, Tag, TagEnd};
use ratatui::{
    style::{Modifier, Style},
    text::Span,
};

use super::{
    Doc,
    doc::{Block, Content, Spans},
    highlight, span,
};
use crate::{
    core::{
        render::{Origin, Part},
        skill::frontmatter,
        sys::{env::Env, text},
    },
    tui::theme,
};

/// A part's number stands between two of these while the text is parsed. Unicode keeps it for such private use.
const MARK: char = '\u{fdd0}';
const DEEPEST: usize = 12;
const LONGEST_CELL: usize = 2000;

pub fn render(source: &str) -> Doc {
    Writer::new(&[], None).write(&source.replace(MARK, "\u{fffd}"))
}

pub fn render_parts(env: &Env, parts: &[Part]) -> Doc {
    let mut doc = Doc::default();
    for run in parts.chunk_by(|a, b| (a.origin == Origin::Frame) == (b.origin == Origin::Frame)) {
        let stand_in = |(index, part): (usize, &Part)| {
            if matches!(part.origin, Origin::Source | Origin::Frame) {
                part.text.replace(MARK, "\u{fffd}")
            } else {
                format!("{MARK}{index}{MARK}")
            }
        };
        let source: String = run.iter().enumerate().map(stand_in).collect();
        if source.trim().is_empty() {
            continue;
        }
        doc.gap();
        if run[0].origin == Origin::Frame {
            let mut inner = Doc::default();
            inner.text(source.trim_matches('\n'), theme::QUIET);
            doc.nest(&[], boxed("added by the host", theme::QUIET, inner));
        } else {
            doc.nest(&[], Writer::new(run, Some(env)).write(&source));
        }
    }
    doc
}

fn boxed(label: &str, style: Style, inner: Doc) -> Doc {
    let (mut labelled, mut doc) = (Doc::default(), Doc::default());
    labelled.line([span(label, style.add_modifier(Modifier::ITALIC))]);
    labelled.nest(&[], inner);
    doc.nest(&[span("┃ ", style)], labelled);
    doc
}

struct Margin {
    /// A bullet, until the first row has used it.
    first: Option<Span<'static>>,
    rest: Span<'static>,
}

struct Writer<'a> {
    parts: &'a [Part],
    env: Option<&'a Env>,
    doc: Doc,
    spans: Spans,
    styles: Vec<Style>,
    margins: Vec<Margin>,
    /// The next number of each open list, where it has numbers.
    lists: Vec<Option<u64>>,
    links: Vec<(String, usize)>,
    /// The language and text of an open code block.
    code: Option<(String, String)>,
    table: Option<Vec<Vec<Spans>>>,
    budget: usize,
}

impl<'a> Writer<'a> {
    fn new(parts: &'a [Part], env: Option<&'a Env>) -> Self {
        let (doc, budget) = (Doc::default(), highlight::MOST_LINES);
        Self {
            parts,
            env,
            doc,
            spans: Vec::new(),
            styles: Vec::new(),
            margins: Vec::new(),
            lists: Vec::new(),
            links: Vec::new(),
            code: None,
            table: None,
            budget,
        }
    }

    fn write(mut self, source: &str) -> Doc {
        let options =
            Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_TASKLISTS;
        let source = text::with_lf(source);
        // Only Codex passes the frontmatter on, and then it comes first.
        let (header, body) = source.split_at(
            frontmatter::layout(&source).body
                * usize::from(source.starts_with("---\n") && source.contains("\ndescription:")),
        );
        self.lines_of_code(header, "yaml");
        let parser = Parser::new_ext(body, options);
        let mut definitions: Vec<_> = parser
            .reference_definitions()
            .iter()
            .map(|(_, definition)| definition.span.clone())
            .collect();
        definitions.sort_by_key(|span| span.start);
        for event in parser {
            match event {
                Event::Start(tag) => self.start(tag),
                Event::End(tag) => self.end(tag),
                Event::Text(text) if let Some((_, code)) = &mut self.code => code.push_str(&text),
                Event::Text(text) => self.inline(&text, theme::PLAIN),
                Event::Code(code) => self.inline(&code, theme::CODE),
                Event::InlineHtml(html) => self.inline(&html, theme::QUIET),
                Event::Html(html) => {
                    self.inline(html.trim_end(), theme::QUIET);
                    self.flush();
                }
                Event::SoftBreak => {
                    self.inline(if self.spans.is_empty() { "" } else { " " }, theme::PLAIN)
                }
                Event::HardBreak => self.flush(),
                Event::TaskListMarker(done) => {
                    self.inline(if done { "[x] " } else { "[ ] " }, theme::QUIET)
                }
                Event::Rule => {
                    self.gap();
                    self.place(Content::Rule(None));
                }
                _ => {}
            }
        }
        // Markdown hides these, but the model reads them.
        for span in definitions {
            self.gap();
            self.inline(&body[span], theme::QUIET);
        }
        self.flush();
        self.doc
    }

    fn take_margins(&mut self) -> (Spans, Spans) {
        self.margins
            .iter_mut()
            .take(DEEPEST)
            .map(|margin| {
                (
                    margin.first.take().unwrap_or_else(|| margin.rest.clone()),
                    margin.rest.clone(),
                )
            })
            .unzip()
    }

    fn place(&mut self, content: Content) {
        let (first, rest) = self.take_margins();
        self.doc.blocks.push(Block {
            first,
            rest,
            content,
            item: None,
        });
    }

    fn flush(&mut self) {
        if self.table.is_none()
            && self
                .spans
                .iter()
                .any(|span| !span.content.trim().is_empty())
        {
            let (first, rest) = self.take_margins();
            self.doc.push(first, rest, std::mem::take(&mut self.spans));
        } else if self.table.is_none() {
            self.spans.clear();
        }
    }

    fn gap(&mut self) {
        self.flush();
        if self.margins.iter().all(|margin| margin.first.is_none()) && self.lists.is_empty() {
            self.doc.gap();
        }
    }

    fn start(&mut self, tag: Tag) {
        match tag {
            Tag::Paragraph | Tag::HtmlBlock => self.gap(),
            Tag::Heading { level, .. } => {
                self.gap();
                self.styles.push(match level {
                    HeadingLevel::H1 => theme::TITLE.add_modifier(Modifier::UNDERLINED),
                    HeadingLevel::H2 => theme::TITLE,
                    _ => theme::STRONG,
                });
            }
            Tag::BlockQuote(_) => {
                self.gap();
                self.margins.push(Margin {
                    first: Some(span("▎ ", theme::QUIET)),
                    rest: span("▎ ", theme::QUIET),
                });
            }
            Tag::CodeBlock(kind) => {
                self.gap();
                let language = if let CodeBlockKind::Fenced(info) = kind {
                    info.split([' ', ',', '{'])
                        .next()
                        .unwrap_or_default()
                        .to_lowercase()
                } else {
                    String::new()
                };
                self.code = Some((language, String::new()));
            }
            Tag::List(first) => {
                self.gap();
                self.lists.push(first);
            }
            Tag::Item => {
                let number = self
                    .lists
                    .last_mut()
                    .and_then(Option::as_mut)
                    .map(|next| std::mem::replace(next, *next + 1));
                let bullet = span(
                    &number.map_or_else(|| "• ".into(), |number| format!("{number}. ")),
                    theme::ACCENT,
                );
                self.margins.push(Margin {
                    rest: Span::raw(" ".repeat(bullet.width())),
                    first: Some(bullet),
                });
            }
            Tag::Table(_) => {
                self.gap();
                self.table = Some(Vec::new());
            }
            Tag::TableHead | Tag::TableRow => {
                self.styles.push(if tag == Tag::TableHead {
                    theme::STRONG
                } else {
                    theme::PLAIN
                });
                self.table.iter_mut().for_each(|rows| rows.push(Vec::new()));
            }
            Tag::Emphasis => self
                .styles
                .push(Style::new().add_modifier(Modifier::ITALIC)),
            Tag::Strong => self.styles.push(theme::STRONG),
            Tag::Strikethrough => self
                .styles
                .push(Style::new().add_modifier(Modifier::CROSSED_OUT)),
            Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. } => {
                self.styles
                    .push(Style::new().add_modifier(Modifier::UNDERLINED));
                self.links.push((dest_url.into_string(), self.spans.len()));
            }
            _ => {}
        }
    }

    fn end(&mut self, tag: TagEnd) {
        match tag {
            TagEnd::Paragraph => self.flush(),
            TagEnd::Heading(_) => {
                self.flush();
                self.styles.pop();
            }
            TagEnd::BlockQuote(_) | TagEnd::Item => {
                self.flush();
                self.margins.pop();
            }
            TagEnd::CodeBlock => self
                .code
                .take()
                .into_iter()
                .for_each(|(language, code)| self.lines_of_code(&code, &language)),
            TagEnd::List(_) => {
                self.lists.pop();
            }
            TagEnd::TableCell => self
                .table
                .iter_mut()
                .filter_map(|rows| rows.last_mut())
                .for_each(|row| row.push(std::mem::take(&mut self.spans))),
            TagEnd::Table => self
                .table
                .take()
                .into_iter()
                .for_each(|rows| self.table_rows(rows)),
            TagEnd::TableHead
            | TagEnd::TableRow
            | TagEnd::Emphasis
            | TagEnd::Strong
            | TagEnd::Strikethrough => {
                self.styles.pop();
            }
            TagEnd::Link | TagEnd::Image => {
                self.styles.pop();
                // The model reads the address too, so it is never hidden.
                if let Some((url, _)) = self.links.pop().filter(|(url, start)| {
                    self.spans
                        .get(*start)
                        .is_none_or(|label| label.content != *url)
                }) {
                    self.inline(&format!(" ({url})"), theme::QUIET);
                }
            }
            _ => {}
        }
    }

    fn lines_of_code(&mut self, code: &str, language: &str) {
        self.margins.push(Margin {
            first: None,
            rest: span("│ ", theme::BORDER),
        });
        for (spans, (_, line)) in highlight::lines(code, language, &mut self.budget)
            .into_iter()
            .zip(text::lines(code))
        {
            if line.contains(MARK) {
                self.inline(text::without_end(line), theme::PLAIN);
                self.flush();
            } else {
                let (first, rest) = self.take_margins();
                self.doc.push(first, rest, spans);
            }
        }
        self.margins.pop();
    }

    fn table_rows(&mut self, rows: Vec<Vec<Spans>>) {
        let width = |cell: &Spans| cell.iter().map(Span::width).sum::<usize>();
        let widest = |column: usize| {
            rows.iter()
                .filter_map(|row| row.get(column))
                .map(width)
                .max()
                .unwrap_or(0)
        };
        let natural: Arc<[usize]> = (0..rows.first().map_or(0, Vec::len)).map(widest).collect();
        for (index, cells) in rows.into_iter().enumerate() {
            if cells.iter().map(width).sum::<usize>() > LONGEST_CELL {
                self.spans = cells.join(&span(" │ ", theme::BORDER));
                self.flush();
            } else {
                self.place(Content::Cells(cells, natural.clone()));
            }
            if index == 0 {
                self.place(Content::Rule(Some(natural.clone())));
            }
        }
    }

    fn inline(&mut self, text: &str, own: Style) {
        let style = self
            .styles
            .iter()
            .rev()
            .take(DEEPEST)
            .fold(Style::new(), |inner, outer| outer.patch(inner))
            .patch(own);
        for (index, piece) in text
            .split(MARK)
            .enumerate()
            .filter(|(_, piece)| !piece.is_empty())
        {
            match piece
                .parse()
                .ok()
                .and_then(|number: usize| self.parts.get(number))
                .filter(|_| index % 2 == 1)
            {
                Some(part) => self.injected(part),
                None => self.spans.push(span(piece, style)),
            }
        }
    }

    fn injected(&mut self, part: &Part) {
        let brief = |script: &str| text::shorten(&text::one_line(script), 72);
        let (label, style, content) = match &part.origin {
            Origin::Source | Origin::Frame => return,
            Origin::Argument | Origin::Variable => {
                return self.spans.push(span(
                    &format!(
                        "«{}»",
                        if part.text.is_empty() {
                            "no arguments"
                        } else {
                            &part.text
                        }
                    ),
                    theme::INJECTED,
                ));
            }
            Origin::Memory(None) => (
                "memory · no file yet".to_owned(),
                theme::INJECTED,
                &*part.text,
            ),
            Origin::Memory(Some(path)) => (
                format!(
                    "memory · {}",
                    self.env.map(|env| env.short(path)).unwrap_or_default()
                ),
                theme::INJECTED,
                &*part.text,
            ),
            Origin::Pending(script) => (
                format!("{} · not run (r)", brief(script)),
                theme::WARNING,
                "",
            ),
            Origin::Withheld(script) => (format!("{} · withheld", brief(script)), theme::BAD, ""),
            Origin::Output(script) => {
                (format!("$ {}", brief(script)), theme::INJECTED, &*part.text)
            }
            Origin::Failed(script) => (
                format!("$ {} · failed", brief(script)),
                theme::BAD,
                &*part.text,
            ),
        };
        let is_memory = matches!(part.origin, Origin::Memory(_));
        if self.table.is_some() || !is_memory && !content.trim_end().contains('\n') {
            let shown = if content.is_empty() {
                String::new()
            } else {
                format!("{} ", content.trim_end())
            };
            return self.spans.extend([
                span(
                    &format!("┃{}{shown}", if shown.is_empty() { "" } else { " " }),
                    style.add_modifier(Modifier::BOLD),
                ),
                span(
                    &format!("{}{label} ┃", if shown.is_empty() { " " } else { "← " }),
                    style,
                ),
            ]);
        }
        let mut inner = if is_memory {
            render(content)
        } else {
            Doc::default()
        };
        if !is_memory {
            inner.text(content, theme::PLAIN);
        } else if content.trim().is_empty() {
            inner.text("nothing is injected", theme::QUIET);
        }
        self.flush();
        let (_, margin) = self.take_margins();
        self.doc.nest(&margin, boxed(&label, style, inner));
    }
}
