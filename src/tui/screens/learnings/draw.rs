//! Drawing the Learnings screen: the list, and below it all about the selected row.

use ratatui::{
    buffer::Buffer,
    layout::{Constraint, Layout, Margin, Rect},
    style::Modifier,
    text::{Line, Span},
    widgets::Widget,
};

use super::{
    LearningsScreen,
    list::{Item, Row},
};
use crate::{
    core::{
        learn::{
            memory::Tier,
            overview::{Group, ListedLearning},
        },
        sys::text,
    },
    tui::{
        app::App,
        keymap::{AppAction, Keymap, LearningAction, Movement},
        screens::list_view::{RowText, border, draw_text_pane},
        text::{Doc, Viewport, extent_sign, query_line, scroll_bar, span},
        theme,
    },
};

/// The lower pane's height, with its border, and the least screen height at which it shows.
const DETAILS_HEIGHT: u16 = 9;
const HEIGHT_FOR_DETAILS: u16 = 16;

/// From this width on, each learning's tier and date show.
const WIDTH_FOR_TIERS: u16 = 72;

/// How many rows are kept in sight above and below the cursor.
const SCROLL_MARGIN: usize = 2;

/// The width of the column of skills' names in the inbox.
const NAME_WIDTH: usize = 18;

impl LearningsScreen {
    pub(super) fn draw_panes(
        &mut self,
        app: &App,
        has_keys: bool,
        body: Rect,
        buffer: &mut Buffer,
    ) {
        let details_height = if body.height >= HEIGHT_FOR_DETAILS {
            DETAILS_HEIGHT
        } else {
            0
        };
        let [upper, lower] =
            Layout::vertical([Constraint::Fill(1), Constraint::Length(details_height)]).areas(body);

        let remark = Line::from(span(&self.remark(), theme::QUIET)).right_aligned();
        border(" Learnings ", has_keys)
            .title_bottom(remark)
            .render(upper, buffer);
        self.draw_list(&app.keymap, upper, buffer);

        let title = match self.list.selected_group() {
            Some(group) => format!(" {} ", group.name()),
            None => String::new(),
        };
        draw_text_pane(
            &title,
            &self.details(app),
            &mut Viewport::default(),
            lower,
            buffer,
        );
    }

    fn remark(&self) -> String {
        let mut remarks = Vec::new();
        if self.list.marked_count() > 0 {
            remarks.push(format!("{} marked", self.list.marked_count()));
        }
        if self.list.search.is_empty() {
            let all = self.list.shown_count() - self.list.overview.inbox.len();
            remarks.push(text::count(all, "learning"));
        } else {
            remarks.push(format!("{} found", self.list.shown_count()));
        }
        format!(" {} ", remarks.join(" · "))
    }

    fn draw_list(&mut self, keys: &Keymap, pane: Rect, buffer: &mut Buffer) {
        let search_height = u16::from(self.is_typing || !self.list.search.is_empty());
        let [search, area] =
            Layout::vertical([Constraint::Length(search_height), Constraint::Fill(1)])
                .areas(pane.inner(Margin::new(1, 1)));
        query_line(" / ", &self.list.search, search.width, self.is_typing).render(search, buffer);
        self.area = area;

        let last_top = self.list.rows.len().saturating_sub(area.height.into());
        self.scroll_to_cursor(last_top);
        for (line, position) in area.rows().zip(self.top..self.list.rows.len()) {
            self.row_text(keys, self.list.rows[position])
                .render(line, buffer);
            if Some(position) == self.list.selected_row() {
                buffer.set_style(line, theme::SELECTED.add_modifier(Modifier::BOLD));
            }
        }
        if last_top > 0 && !area.is_empty() {
            let track = Rect {
                x: area.right(),
                width: 1,
                ..area
            };
            scroll_bar(self.top, last_top, self.list.rows.len(), track, buffer);
        }
    }

    fn scroll_to_cursor(&mut self, last_top: usize) {
        let cursor = self.list.selected_row().unwrap_or(0);
        let height = usize::from(self.area.height);
        let margin = (height / 4).min(SCROLL_MARGIN);
        // Near the top, the list scrolls all the way up to show the rows above the first selectable one.
        let highest = if cursor <= 3 { 0 } else { cursor - margin };
        let lowest = (cursor + margin + 1).saturating_sub(height);
        self.top = self.top.min(highest).max(lowest).min(last_top);
    }

    fn row_text(&self, keys: &Keymap, row: Row) -> RowText {
        match (row, self.list.item(row)) {
            (_, Some(item)) => self.item_text(item),
            (Row::GroupHeading(group), None) => group_heading(&self.list.overview.groups[group]),
            (Row::EmptyInbox, None) => RowText {
                text: format!(
                    "   Nothing waits. {} looks for your corrections, and {} has your agent look.",
                    keys.key(AppAction::Reflect),
                    keys.key(AppAction::ReflectByAgent)
                ),
                style: theme::QUIET,
                ..RowText::default()
            },
            (_, None) => self.inbox_heading(keys),
        }
    }

    fn inbox_heading(&self, keys: &Keymap) -> RowText {
        let mut heading = RowText {
            text: " Inbox".into(),
            style: theme::TITLE,
            ..RowText::default()
        };
        if !self.list.overview.inbox.is_empty() {
            heading.tail = vec![
                span(keys.key(Movement::Open), theme::KEY),
                span(" accept  ", theme::QUIET),
                span(keys.key(LearningAction::RemoveLearning), theme::KEY),
                span(" dismiss ", theme::QUIET),
            ];
        }
        heading
    }

    fn item_text(&self, item: Item) -> RowText {
        let mark = if self.list.is_marked(item) {
            " ● "
        } else {
            "   "
        };
        let mut row = RowText {
            lead: vec![span(mark, theme::KEY)],
            text: text::one_line(item.text()),
            ..RowText::default()
        };
        match item {
            Item::Finding(finding) => {
                let name = text::column(&finding.skill, NAME_WIDTH - 1);
                row.lead.push(span(&format!("{name} "), theme::INJECTED));
            }
            Item::Learning(group, entry) => {
                row.style = if entry.is_masked {
                    theme::QUIET
                } else {
                    theme::PLAIN
                };
                row.tail = self.learning_tail(group, entry);
            }
        }
        row
    }

    fn learning_tail(&self, group: &Group, entry: &ListedLearning) -> Vec<Span<'static>> {
        let mut tail = Vec::new();
        for mark in group.marks_of(entry) {
            tail.push(span(&format!("  {mark}"), theme::WARNING));
        }
        if self.area.width >= WIDTH_FOR_TIERS {
            let date = entry.saved.learning.date().unwrap_or_default();
            tail.push(span(
                &format!("  {:>10}", entry.saved.tier.label()),
                theme::QUIET,
            ));
            tail.push(span(&format!("  {date:10}"), theme::BORDER));
        }
        tail.push(span(" ", theme::PLAIN));
        tail
    }

    /// The selected item's full text, the file that holds or would hold it, and its delivery to each agent.
    fn details(&self, app: &App) -> Doc {
        let mut doc = Doc::default();
        let (Some(item), Some(group)) = (self.list.selected(), self.list.selected_group()) else {
            self.explain_emptiness(&mut doc, &app.keymap);
            return doc;
        };

        let env = &app.context.env;
        let memory = &group.status.memory;
        let path_of = |tier| env.short(&memory.tier(tier).path);
        doc.text(item.text(), theme::STRONG);
        let mut fact = |label: &str, words: &str, style| {
            doc.hanging(
                [span(&format!("{label:11}"), theme::QUIET)],
                [span(words, style)],
            )
        };
        match item {
            Item::Finding(finding) => {
                fact("you said", &finding.describe_origin(), theme::INJECTED);
                match group.default_tier {
                    Tier::User => fact(
                        "saves to",
                        &format!("{}, for every project", path_of(Tier::User)),
                        theme::WARNING,
                    ),
                    tier => fact("saves to", &path_of(tier), theme::PLAIN),
                }
            }
            Item::Learning(_, entry) => {
                fact("in", &path_of(entry.saved.tier), theme::PLAIN);
                if let Some(other) = &entry.near_repeat {
                    fact("much like", other, theme::WARNING);
                }
                if entry.is_masked
                    && let Some(winner) = memory.winner()
                {
                    fact(
                        "masked by",
                        &format!("{}, so it does not load here", path_of(winner.tier)),
                        theme::WARNING,
                    );
                    return doc;
                }
            }
        }

        if group.skill.is_none() {
            doc.warning(&format!("No skill here is named {}.", group.name()));
        }
        doc.memory_status(&group.status, &app.keymap);
        doc
    }

    fn explain_emptiness(&self, doc: &mut Doc, keys: &Keymap) {
        if let Some(error) = &self.error {
            doc.error(error, keys);
        } else if !self.list.search.is_empty() {
            doc.text("No learning has all these words.", theme::QUIET);
        } else if self.loaded.is_some() {
            let add = keys.key(LearningAction::AddLearning);
            let set_up = keys.key(LearningAction::Delivery);
            doc.text(
                "A learning is a rule that an agent follows whenever it uses one skill.",
                theme::PLAIN,
            );
            doc.text(&format!("{add} adds one on the Skills screen. With the hooks, which {set_up} installs, your corrections come to the inbox by themselves."), theme::QUIET);
        }
    }
}

/// A skill's name, and a sign for each agent that uses it.
fn group_heading(group: &Group) -> RowText {
    let mut tail = Vec::new();
    for delivery in &group.status.deliveries {
        tail.extend([
            span(" ", theme::PLAIN),
            extent_sign(delivery.extent),
            span(&format!("{} ", delivery.agent), theme::QUIET),
        ]);
    }
    if group.skill.is_none() {
        tail.push(span("no such skill here ", theme::QUIET));
    }
    RowText {
        text: format!(" {}", group.name()),
        style: theme::TITLE,
        tail,
        ..RowText::default()
    }
}
