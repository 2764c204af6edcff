//! Drawing the Activity screen: the list, and beside or below it the selected moment.

use std::{cmp::Reverse, sync::Arc};

use jiff::{SignedDuration, Timestamp};
use ratatui::{
    layout::{Constraint, Layout, Margin, Rect},
    text::{Line, Span},
    widgets::Widget,
};

use super::{ActivityScreen, Group, Row, Tab};
use crate::{
    core::{
        agent::running::transcript::Conversation,
        learn::activity::{Activity, Moment, Scene, SkillUse, Speaker, UserRequest},
        sys::text,
    },
    tui::{
        app::App,
        keymap::{ListAction, Movement},
        screens::list_view::{RowText, border, draw_text_pane},
        text::{Doc, Viewport, span},
        theme,
        view::{Canvas, Label},
    },
};

/// From this width on, the moment stands beside the list.
const WIDTH_FOR_SIDE: u16 = 100;
const NAME_WIDTH: usize = 22;
/// A longer message is cut, so that what followed it stays in sight.
const LONGEST_MESSAGE: usize = 700;

impl ActivityScreen {
    pub(super) fn draw_panes(
        &mut self,
        app: &App,
        has_keys: bool,
        body: Rect,
        canvas: &mut Canvas,
    ) {
        let halves = [Constraint::Fill(1), Constraint::Fill(1)];
        let layout = if body.width >= WIDTH_FOR_SIDE {
            Layout::horizontal(halves)
        } else {
            Layout::vertical(halves)
        };
        let [list_area, text_area] = layout.areas(body);

        let state = Line::from(span(&self.state_of_reading(app), theme::QUIET)).right_aligned();
        border("", has_keys)
            .title_bottom(state)
            .render(list_area, canvas.buffer);
        let tabs = [(Tab::Uses, " Uses "), (Tab::Requests, " Requests ")].map(|(tab, name)| {
            match tab == self.tab {
                true => Label::new(span(name, theme::TITLE.patch(theme::SELECTED))),
                false => Label::new(span(name, theme::QUIET)).acting(ListAction::NextTab),
            }
        });
        canvas.labels_that_fit(
            Rect {
                height: list_area.height.min(1),
                ..list_area.inner(Margin::new(1, 0))
            },
            [Label::new(span(
                &format!(" {} ", app.keymap.key(ListAction::NextTab)),
                theme::KEY,
            ))]
            .into_iter()
            .chain(tabs),
        );

        let activity = &self.activity;
        let offered = |moment: &Moment| {
            Some(moment.offered(
                &app.snapshot.as_ref()?.deck.listing,
                self.expected.as_ref()?,
            ))
        };
        self.list.draw(
            list_area.inner(Margin::new(1, 1)),
            canvas.buffer,
            |row| match row {
                Row::Skill(group) => group_text(activity, &self.groups[group]),
                Row::Use(position) => use_text(&activity.uses[position]),
                Row::Request(position) => {
                    let request = &activity.requests[position];
                    let mut row = request_text(request);
                    row.tail.extend(offered(&request.moment).map(|offered| {
                        span(
                            &format!("{:>7} ", offered.to_string()),
                            theme::tone(offered.tone()),
                        )
                    }));
                    row
                }
            },
        );

        if self.shown_row != self.list.selected() {
            self.shown_row = self.list.selected();
            self.viewport = Viewport::default();
        }
        let (title, doc) = self.details(app);
        self.text_area = text_area;
        draw_text_pane(&title, &doc, &mut self.viewport, text_area, canvas.buffer);
    }

    fn state_of_reading(&self, app: &App) -> String {
        let history = &self.activity.history;
        if app.insights.activity.is_none() {
            return " reading… ".to_owned();
        }
        if history.unread > 0 {
            return format!(
                " reading, {} to go… ",
                text::count(history.unread, "conversation")
            );
        }
        let is_sample = self
            .activity
            .uses
            .first()
            .is_some_and(|used| used.moment.is_sample());
        let what = text::count(
            history.transcripts().len(),
            if is_sample {
                "sample conversation"
            } else {
                "conversation"
            },
        );
        match history.since() {
            Some(since) => format!(
                " {what}, the oldest {} ",
                text::ago(since, Timestamp::now())
            ),
            None => String::new(),
        }
    }

    /// The conversation in full once that has been read, and until then in brief.
    fn conversation_of<'a>(&'a self, moment: &'a Moment) -> &'a Conversation {
        match &self.full {
            Some((recorded, full)) if Arc::ptr_eq(recorded, &moment.recorded) => full,
            _ => &moment.recorded.conversation,
        }
    }

    fn details(&self, app: &App) -> (String, Doc) {
        let env = &app.context.env;
        match self.list.selected() {
            Some(Row::Skill(group)) => {
                let group = &self.groups[group];
                (
                    format!(" {} ", group.skill.name),
                    summary_of(&self.activity, group),
                )
            }
            Some(Row::Use(position)) => {
                let used = &self.activity.uses[position];
                let scene = Scene::of_use(used, self.conversation_of(&used.moment));
                (
                    format!(" {} · {} ", used.skill.name, used.moment.heading(env)),
                    dialogue(&scene),
                )
            }
            Some(Row::Request(position)) => {
                let moment = &self.activity.requests[position].moment;
                let mut doc = Doc::default();
                match (&self.expected, &app.snapshot) {
                    (Some(skill), Some(snapshot)) => doc.sections(&[moment.explain_offer(&snapshot.deck.listing, skill)], &app.keymap),
                    _ => doc.text(&format!("Did you expect a skill here? {} names it, and shows what the model knew of it.", app.keymap.key(Movement::Open)), theme::QUIET),
                }
                doc.gap();
                doc.nest(
                    &[],
                    dialogue(&Scene::of_request(moment, self.conversation_of(moment))),
                );
                (format!(" {} ", moment.heading(env)), doc)
            }
            None => (String::new(), self.why_empty(app)),
        }
    }

    fn why_empty(&self, app: &App) -> Doc {
        let words = if app.insights.activity.is_none() || self.activity.history.unread > 0 {
            ""
        } else if !self.list.filter.is_empty() {
            "Nothing passes the filter."
        } else if self.activity.history.since().is_none() {
            "No agent has saved a conversation on this machine yet. Once one has, this shows how each skill was used."
        } else {
            "No conversation on this machine has used a skill. Under Requests, you can see what the model was offered."
        };
        let mut doc = Doc::default();
        doc.text(words, theme::QUIET);
        doc
    }
}

fn dialogue(scene: &Scene) -> Doc {
    let mut doc = Doc::default();
    for line in &scene.lines {
        let style = theme::tone(line.speaker.tone());
        let label_style = if line.speaker == Speaker::PersonObjecting {
            style.patch(theme::STRONG)
        } else {
            theme::QUIET
        };
        let words = text::shorten(&text::one_line(&line.text), LONGEST_MESSAGE);
        doc.hanging(
            [span(
                &format!("{:7}", line.speaker.to_string()),
                label_style,
            )],
            [span(&words, style)],
        );
    }
    doc
}

/// What was said against a skill, the most repeated first.
fn summary_of(activity: &Activity, group: &Group) -> Doc {
    const MOST_SHOWN: usize = 30;

    let mut doc = Doc::default();
    doc.line(counts_of(activity, group));
    let mut objections: Vec<_> = group
        .uses
        .iter()
        .flat_map(|position| &activity.uses[*position].objections)
        .collect();
    objections.retain(|objection| !objection.words.is_empty());
    objections
        .sort_by_key(|objection| (Reverse(objection.conversations), Reverse(objection.group)));
    objections.dedup_by_key(|objection| objection.group);

    if !objections.is_empty() {
        doc.heading("What you said against it");
    }
    for objection in objections.into_iter().take(MOST_SHOWN) {
        let (times, style) = match objection.conversations {
            1 => (String::new(), theme::PLAIN),
            count => (format!("  in {count} conversations"), theme::WARNING),
        };
        doc.hanging(
            [span("! ", theme::WARNING)],
            [span(&objection.words, style), span(&times, theme::QUIET)],
        );
    }
    doc
}

fn counts_of(activity: &Activity, group: &Group) -> Vec<Span<'static>> {
    let uses = || group.uses.iter().map(|position| &activity.uses[*position]);
    let failures: Vec<_> = uses()
        .filter_map(|used| used.used().failure.as_ref())
        .collect();
    let objections = uses().filter(|used| !used.objections.is_empty()).count();

    let mut parts = Vec::new();
    if group.uses.len() > failures.len() {
        parts.push((
            text::count(group.uses.len() - failures.len(), "use"),
            theme::PLAIN,
        ));
    }
    if objections > 0 {
        parts.push((text::count(objections, "objection"), theme::WARNING));
    }
    if let Some(cause) = failures.first() {
        parts.push((format!("{} failed: {cause}", failures.len()), theme::BAD));
    }
    if group.skill.is_removed {
        parts.push(("not installed now".to_owned(), theme::QUIET));
    }

    let mut spans = Vec::new();
    for (words, style) in parts {
        if !spans.is_empty() {
            spans.push(span(", ", theme::QUIET));
        }
        spans.push(span(&words, style));
    }
    spans
}

fn group_text(activity: &Activity, group: &Group) -> RowText {
    let mut lead = vec![
        span(if group.is_open { "▾ " } else { "▸ " }, theme::QUIET),
        span(&format!("{:NAME_WIDTH$} ", group.skill.name), theme::STRONG),
    ];
    lead.extend(counts_of(activity, group));
    RowText {
        lead,
        ..RowText::default()
    }
}

fn use_text(used: &SkillUse) -> RowText {
    let mark = match used.used().failure {
        Some(_) => span("  ✗ ", theme::BAD),
        None if used.objections.is_empty() => span("    ", theme::PLAIN),
        None => span("  ! ", theme::WARNING),
    };
    moment_text(mark, &used.moment)
}

fn request_text(request: &UserRequest) -> RowText {
    let skills = text::fit(&request.skills.join(", "), NAME_WIDTH);
    RowText {
        tail: vec![span(&format!(" {skills} "), theme::ACCENT)],
        ..moment_text(span(" ", theme::PLAIN), &request.moment)
    }
}

fn moment_text(mark: Span<'static>, moment: &Moment) -> RowText {
    let is_this_week =
        Timestamp::now().duration_since(moment.at) < SignedDuration::from_hours(6 * 24);
    let when = moment.local_time(if is_this_week { "%a %H:%M" } else { "%e %b %y" });
    let lead = vec![
        mark,
        span(
            &format!("{when} {}  ", moment.agent.initials()),
            theme::QUIET,
        ),
    ];
    RowText {
        lead,
        text: text::one_line(moment.request()),
        ..RowText::default()
    }
}
