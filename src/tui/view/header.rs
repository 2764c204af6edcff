//! The top row: where the user is, what needs attention, and the catalogue's size.

use std::collections::BTreeSet;

use ratatui::{
    layout::Rect,
    style::Style,
    text::{Line, Span},
};

use super::{Canvas, Label};
use crate::{
    core::{
        agent::{View, catalog::Gauge},
        sys::text,
    },
    tui::{
        app::App,
        keymap::{AppAction, SkillsAction},
        messages::ScreenName,
        snapshot::{ScanState, Snapshot},
        state::State,
        step::Step,
        text::{bar, span},
        theme,
    },
};

/// From this width on, the catalogue's size shows.
const WIDTH_FOR_GAUGE: u16 = 76;
/// From this width on, it has a bar too.
const WIDTH_FOR_BAR: u16 = 110;
/// From this width on, the header shows the program's name.
const WIDTH_FOR_NAME: u16 = 140;
/// From this width on, it shows the project, and the view even if that is `all`.
const WIDTH_FOR_PLACE: u16 = 100;
const BAR_LENGTH: usize = 8;

pub fn draw(state: &State, mut row: Rect, canvas: &mut Canvas) {
    let context = &state.app.context;
    let place = match state.demo {
        Some(_) => "demo".to_owned(),
        None => text::fit(
            &context.env.short(context.env.project()),
            usize::from(row.width / 5),
        ),
    };
    let is_wide = row.width >= WIDTH_FOR_PLACE;
    let mut labels = Vec::new();
    if row.width >= WIDTH_FOR_NAME {
        labels.push(Label::new(span(" skilldeck", theme::TITLE)));
    }
    if is_wide {
        labels.push(Label::new(span(&format!(" {place} "), theme::PLAIN)));
    }
    labels.extend(ScreenName::ALL.map(|screen| tab(state, screen)));

    let width_with_tabs: u16 = labels.iter().map(Label::width).sum();
    let room_for_gauge = row.width.saturating_sub(width_with_tabs);
    if is_wide || context.view != View::All {
        let view = vec![
            span(
                &format!("  {}", state.app.keymap.key(AppAction::View)),
                theme::KEY,
            ),
            span(" view: ", theme::QUIET),
            span(&context.view.to_string(), theme::STRONG),
        ];
        labels.push(Label::new(view).acting(AppAction::View));
    }

    if let Some(snapshot) = &state.app.snapshot {
        labels.extend(facts(snapshot, &context.capabilities));
        if row.width >= WIDTH_FOR_GAUGE
            && let Some(fullest) = snapshot.gauges.first()
        {
            // The gauge must not push out a tab, so it shrinks to its figures or is left out.
            let mut label = Label::new(gauge(fullest, row.width));
            if label.width() > room_for_gauge {
                label = Label::new(figures(fullest));
            }
            if label.width() <= room_for_gauge {
                row = canvas.label_at_right(row, label.acting(AppAction::Catalog));
            }
        }
    }
    canvas.labels_that_fit(row, labels);
}

/// A screen's name, with the number of things that wait there.
fn tab(state: &State, screen: ScreenName) -> Label {
    let style = if screen == state.screens.current {
        theme::TITLE.patch(theme::SELECTED)
    } else {
        theme::QUIET
    };
    let key = state.app.keymap.key(screen.action());
    let mut line = vec![
        span(&format!(" {key}"), style.patch(theme::KEY)),
        span(&format!(" {screen} "), style),
    ];
    if let Some((count, colour)) = waiting_on(&state.app, screen)
        && count > 0
    {
        line.push(span(&format!("{count} "), style.patch(colour)));
    }
    Label::new(line).on_click(Step::Show(screen))
}

fn waiting_on(app: &App, screen: ScreenName) -> Option<(usize, Style)> {
    match screen {
        ScreenName::Learnings => Some((app.snapshot.as_ref()?.inbox, theme::INJECTED)),
        ScreenName::Activity => Some((
            app.new_uses()
                .iter()
                .filter(|used| !used.objections.is_empty())
                .count(),
            theme::WARNING,
        )),
        ScreenName::Doctor => {
            // A hundred problems of one kind are one thing to see to.
            let diagnosis = &app.insights.diagnosed.as_ref()?.diagnosis;
            let kinds: BTreeSet<_> = diagnosis
                .for_users()
                .map(|placed| placed.problem.code)
                .collect();
            Some((
                kinds.len(),
                theme::tone(diagnosis.for_users().next()?.problem.tone()),
            ))
        }
        ScreenName::Skills | ScreenName::Budget | ScreenName::Sources => None,
    }
}

/// The number of skills, followed by any shadowed count, capabilities and polling notice.
fn facts(snapshot: &Snapshot, capabilities: &[String]) -> Vec<Label> {
    let mut skills = text::count(snapshot.skills().len(), "skill");
    if snapshot.state == ScanState::Partial {
        skills += "…";
    }
    let mut facts = vec![fact(&skills, theme::PLAIN)];
    if snapshot.shadowed > 0 {
        facts.push(
            fact(&format!("{} shadowed", snapshot.shadowed), theme::QUIET)
                .acting(SkillsAction::FilterMenu),
        );
    }
    if !capabilities.is_empty() {
        facts.push(
            fact(&format!("+{}", capabilities.join(" +")), theme::QUIET)
                .acting(AppAction::Capabilities),
        );
    }
    if snapshot.state == ScanState::Polled {
        facts.push(fact("polling", theme::QUIET));
    }
    facts
}

fn fact(words: &str, style: Style) -> Label {
    Label::new(vec![span(" · ", theme::BORDER), span(words, style)])
}

fn gauge(gauge: &Gauge, width: u16) -> Line<'static> {
    let is_wide = width >= WIDTH_FOR_BAR;
    let label = match gauge.view.agent() {
        Some(agent) => format!(" {agent} "),
        None if is_wide => " catalogue ".to_owned(),
        None => "  ".to_owned(),
    };
    let mut line = Line::from(span(&label, theme::QUIET));
    if is_wide && let Some(budget) = gauge.limit() {
        line.extend(bar(gauge.total, budget, gauge.is_over(), BAR_LENGTH));
        line.push_span(span(" ", theme::PLAIN));
    }
    line.push_span(figures(gauge));
    line
}

/// The catalogue's size against its budget.
fn figures(gauge: &Gauge) -> Span<'static> {
    let mut figures = text::rounded(gauge.total);
    if let Some(budget) = gauge.limit() {
        figures += &format!("/{}", text::rounded(budget));
    }
    if gauge.is_over() {
        span(&format!("{figures} over "), theme::WARNING)
    } else {
        span(&format!("{figures} "), theme::QUIET)
    }
}
