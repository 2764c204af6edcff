//! Drawing the Sources screen: the list, and beside it all about the selected row.

use std::collections::BTreeSet;

use ratatui::{
    buffer::Buffer,
    layout::{Constraint, Layout, Margin, Rect},
    text::Line,
    widgets::Widget,
};
use unicode_width::UnicodeWidthStr;

use super::{Row, SourcesScreen};
use crate::{
    core::{
        inspect::search::available::OfferId,
        source::{
            Location,
            user_sources::{KnownSource, SUGGESTED},
        },
        sys::text,
    },
    tui::{
        app::App,
        keymap::{Action, AppAction, Keymap, ListAction, SkillsAction},
        screens::list_view::{RowText, border, draw_text_pane},
        sources_overview::SourcesOverview,
        text::{Doc, Viewport, span},
        theme,
    },
};

/// The list takes two fifths of the width, within these bounds.
const NARROWEST_LIST: u16 = 34;
const WIDEST_LIST: u16 = 60;
/// The most columns that a name takes in the preview of a source.
const WIDEST_NAME: usize = 32;

impl SourcesScreen {
    pub(super) fn draw_panes(
        &mut self,
        app: &App,
        has_keys: bool,
        body: Rect,
        buffer: &mut Buffer,
    ) {
        let (Some(overview), None) = (self.overview.clone(), &self.error) else {
            let mut doc = Doc::default();
            match &self.error {
                Some(error) => doc.error(error, &app.keymap),
                None => doc.text("Reading your sources…", theme::QUIET),
            }
            draw_text_pane(" Sources ", &doc, &mut Viewport::default(), body, buffer);
            return;
        };

        let list_width = (body.width / 5 * 2).clamp(NARROWEST_LIST, WIDEST_LIST);
        let [left, right] =
            Layout::horizontal([Constraint::Length(list_width), Constraint::Fill(1)]).areas(body);

        let mut pane = border(&self.title(&overview), has_keys && !self.is_reading);
        if !self.marked.is_empty() {
            pane = pane.title_bottom(
                Line::from(span(
                    &format!(" {} marked ", self.marked.len()),
                    theme::QUIET,
                ))
                .right_aligned(),
            );
        }
        pane.render(left, buffer);
        let rows = Rows {
            overview: &overview,
            marked: &self.marked,
            grave: &self.grave,
            names_sources: self.entered.is_none(),
            width: left.width.into(),
        };
        self.list
            .draw(left.inner(Margin::new(1, 1)), buffer, |row| {
                rows.text_of(row)
            });

        self.text_area = right;
        border("", has_keys && self.is_reading).render(right, buffer);
        let inside = right.inner(Margin::new(2, 1));
        if inside.is_empty() {
            return;
        }
        let mut doc = self.describe_selected(&overview, &app.keymap, inside);
        match (&self.body, self.list.selected()) {
            (Some((place, body)), Some(Row::Skill(selected))) if *place == selected => {
                doc.rule();
                doc.blocks.extend_from_slice(&body.blocks);
                self.viewport
                    .draw(&doc, None, inside, right.right() - 1, buffer);
            }
            _ => Viewport::default().draw(&doc, None, inside, right.right() - 1, buffer),
        }
    }

    fn title(&self, overview: &SourcesOverview) -> String {
        match (self.entered, self.query()) {
            (Some(source), _) => format!(" Sources › {} ", overview.sources()[source].label),
            (None, Some(_)) => format!(
                " Sources: {} of {} ",
                self.list.rows().len(),
                text::count(overview.available.count(), "skill")
            ),
            (None, None) => " Sources ".to_owned(),
        }
    }

    fn describe_selected(&self, overview: &SourcesOverview, keys: &Keymap, area: Rect) -> Doc {
        let mut doc = Doc::default();
        match self.list.selected() {
            Some(Row::Skill(place)) => describe_skill(&mut doc, overview, place),
            Some(Row::Source(source)) => {
                describe_source(&mut doc, &overview.sources()[source], keys, area)
            }
            Some(Row::Address) => {
                doc.heading("Add a source");
                doc.text("A repository, a site, an archive or a folder. A copy of it is kept, so that you can read its skills, search them and install them without fetching again.", theme::PLAIN);
                doc.gap();
                let hint = if overview.sources().is_empty() {
                    "You have none yet. The list suggests a few public repositories.".to_owned()
                } else {
                    format!(
                        "{} searches the {} of your sources by task.",
                        keys.key(ListAction::Filter),
                        text::count(overview.available.count(), "skill")
                    )
                };
                doc.text(&hint, theme::QUIET);
            }
            Some(Row::Suggestion(position)) => {
                let (address, contents) = SUGGESTED[position];
                doc.heading(address);
                doc.text(
                    &format!("A public repository on GitHub: {contents}."),
                    theme::PLAIN,
                );
                doc.gap();
                doc.text(
                    "Nothing is fetched until you say so. Read a skill before you install it.",
                    theme::QUIET,
                );
            }
            Some(Row::Action(action)) => doc.text(
                &format!("{}.", Action::from(action).row().help),
                theme::PLAIN,
            ),
            None => doc.text("No skill matches. Try other words.", theme::QUIET),
        }
        doc
    }
}

/// What the rows depend on.
struct Rows<'a> {
    overview: &'a SourcesOverview,
    marked: &'a BTreeSet<OfferId>,
    grave: &'a BTreeSet<OfferId>,
    /// Whether skills of several sources show.
    names_sources: bool,
    width: usize,
}

impl Rows<'_> {
    fn text_of(&self, row: Row) -> RowText {
        let simple = |sign: &str, text: &str, style| RowText {
            lead: vec![span(sign, theme::KEY)],
            text: text.to_owned(),
            style,
            tail: Vec::new(),
        };
        match row {
            Row::Address => simple(" + ", "Add a source…", theme::PLAIN),
            Row::Suggestion(position) => RowText {
                tail: vec![span(" suggested ", theme::QUIET)],
                ..simple("   ", SUGGESTED[position].0, theme::PLAIN)
            },
            Row::Action(AppAction::Restore) => {
                simple(" ↓ ", "Restore the project's lock", theme::QUIET)
            }
            Row::Action(AppAction::Export) => {
                simple(" → ", "Export for another machine…", theme::QUIET)
            }
            Row::Action(_) => simple(" ← ", "Restore from an export…", theme::QUIET),
            Row::Source(source) => self.source_text(&self.overview.sources()[source]),
            Row::Skill(place) => self.skill_text(place),
        }
    }

    fn source_text(&self, known: &KnownSource) -> RowText {
        let mut tail = Vec::new();
        if known.installed_count > 0 {
            tail.push(span(&format!(" ✓{}", known.installed_count), theme::GOOD));
        }
        tail.push(match &known.open {
            Some(Ok(open)) => span(
                &format!(" {:>4} ", open.contents.offers.len()),
                theme::QUIET,
            ),
            Some(Err(_)) => span(" unreadable ", theme::BAD),
            None => span(" no copy ", theme::WARNING),
        });
        RowText {
            lead: vec![span(" ▸ ", theme::QUIET)],
            text: known.label.clone(),
            style: theme::STRONG,
            tail,
        }
    }

    fn skill_text(&self, place: OfferId) -> RowText {
        let offer = self.overview.offer(place);
        let known = &self.overview.sources()[place.source];
        let sign = if self.marked.contains(&place) {
            span(" ● ", theme::KEY)
        } else if known.has_installed(offer) {
            span(" ✓ ", theme::GOOD)
        } else if known.may_have_copy(offer) {
            span(" ≈ ", theme::WARNING)
        } else {
            span("   ", theme::PLAIN)
        };
        let remark = if self.names_sources {
            known.label.clone()
        } else if offer.omission.is_some() {
            "left out".to_owned()
        } else if offer.has_namesake {
            offer.plugin.clone().unwrap_or_else(|| offer.handle())
        } else {
            offer
                .plugin
                .clone()
                .filter(|plugin| *plugin != offer.name)
                .unwrap_or_default()
        };
        let room = self
            .width
            .saturating_sub(offer.name.len() + 8)
            .max(self.width / 5);
        RowText {
            lead: vec![sign],
            text: offer.name.clone(),
            style: if offer.omission.is_some() {
                theme::QUIET
            } else {
                theme::PLAIN
            },
            tail: vec![
                span(
                    if self.grave.contains(&place) {
                        " grave"
                    } else {
                        ""
                    },
                    theme::BAD,
                ),
                span(&format!(" {} ", text::fit(&remark, room)), theme::QUIET),
            ],
        }
    }
}

fn describe_source(doc: &mut Doc, known: &KnownSource, keys: &Keymap, area: Rect) {
    doc.heading(&known.label);
    // The label of a local source is already its path.
    if !matches!(known.source.location, Location::Path(_)) {
        doc.text(&known.source.to_string(), theme::QUIET);
    }
    doc.text(
        &format!("{}; {}.", known.describe_copy(), known.describe_origin()),
        theme::PLAIN,
    );
    let Some(open) = known.opened() else {
        doc.text(
            &format!("{} fetches it.", keys.key(SkillsAction::Update)),
            theme::QUIET,
        );
        return;
    };
    for remark in open.remarks() {
        doc.text(&remark, theme::QUIET);
    }
    doc.gap();
    preview_offers(doc, known, area);
}

/// Lists a source's skills, one to a line, as far as the pane has room.
fn preview_offers(doc: &mut Doc, known: &KnownSource, area: Rect) {
    let offers = known.offers();
    let free_rows = usize::from(area.height).saturating_sub(doc.rows(area.width).count());
    let shown = if offers.len() > free_rows {
        &offers[..free_rows.saturating_sub(1)]
    } else {
        offers
    };
    let longest_name = shown.iter().map(|offer| offer.name.len()).max();
    let name_width = longest_name.unwrap_or(0).min(WIDEST_NAME);

    for offer in shown {
        let sign = if known.has_installed(offer) {
            "✓ "
        } else if known.may_have_copy(offer) {
            "≈ "
        } else {
            "  "
        };
        let name = text::column(&offer.name, name_width) + "  ";
        let room = usize::from(area.width).saturating_sub(sign.width() + name.width());
        doc.line([
            span(sign, theme::GOOD),
            span(&name, theme::PLAIN),
            span(
                &text::fit(&text::visible(&offer.description), room),
                theme::QUIET,
            ),
        ]);
    }
    if shown.len() < offers.len() {
        let more = format!("  and {} more", offers.len() - shown.len());
        doc.text(&more, theme::QUIET);
    }
}

fn describe_skill(doc: &mut Doc, overview: &SourcesOverview, place: OfferId) {
    let offer = overview.offer(place);
    let known = &overview.sources()[place.source];
    let state = if known.has_installed(offer) {
        "  installed"
    } else if known.may_have_copy(offer) {
        "  you have one of this name; adopting tells whether it is a copy"
    } else {
        ""
    };
    doc.line([span(&offer.name, theme::TITLE), span(state, theme::GOOD)]);
    doc.text(
        &format!("{}  {}", known.label, offer.inside.display()),
        theme::QUIET,
    );
    if let Some(omission) = offer.omission {
        doc.warning(&format!(
            "It is left out as {omission}, but you can install it."
        ));
    }
    doc.text(&offer.description, theme::PLAIN);
}
