//! Composing a frame. Drawing does no I/O.

use ratatui::{
    buffer::Buffer,
    layout::{Constraint, Layout, Rect},
    text::{Line, Span},
    widgets::{Clear, Widget},
};

use super::{
    keymap::Action,
    panes::{self, Pane, prompt::Tab},
    state::{Message, State},
    step::Step,
    text::{Doc, span},
    theme,
};
use crate::core::{host::catalog::Gauge, sys::text};

const SPINNER: [&str; 4] = ["◐", "◓", "◑", "◒"];

pub fn draw(state: &mut State, buffer: &mut Buffer) {
    let [top, body, bottom] = Layout::vertical([
        Constraint::Length(1),
        Constraint::Fill(1),
        Constraint::Length(1),
    ])
    .areas(buffer.area);
    state.hotspots.clear();
    header(state, top, buffer);
    state.areas = arrange(state, body);
    for (pane, area) in state.areas.clone() {
        panes::draw(state, pane, area, buffer);
    }
    let beside_skills = state
        .areas
        .iter()
        .filter(|(pane, area)| *pane != Pane::Skills && area.width > 0)
        .map(|(_, area)| *area)
        .reduce(Rect::union);
    let is_busy = state.running.iter().any(|running| running.from_form);
    if let Some(shown) = state.overlays.len().checked_sub(1) {
        // A question about a draft keeps the draft in sight.
        let first = shown - usize::from(shown > 0 && state.overlays[shown - 1].draft().is_some());
        state.overlays[first..].iter_mut().for_each(|overlay| {
            overlay.draw(&state.context.env, is_busy, body, beside_skills, buffer)
        });
    }
    footer(state, bottom, buffer);
    state.palette.apply(buffer);
}

fn arrange(state: &State, body: Rect) -> Vec<(Pane, Rect)> {
    if state.zoomed || body.width < 56 {
        return vec![(state.focus, body)];
    }
    let [left, right] = Layout::horizontal([
        Constraint::Length((body.width * 3 / 10).clamp(28, 52)),
        Constraint::Fill(1),
    ])
    .areas(body);
    if body.width < 110 || body.height < 28 {
        return vec![(Pane::Skills, left), (state.side, right)];
    }
    let below = if matches!(state.focus, Pane::Memory | Pane::Optimization) {
        body.height / 2
    } else {
        (body.height / 3).clamp(10, 14)
    };
    let [prompt, lower] =
        Layout::vertical([Constraint::Fill(1), Constraint::Length(below)]).areas(right);
    let shares = if state.focus == Pane::Optimization {
        [2, 3]
    } else {
        [3, 2]
    };
    let [memory, optimization] = Layout::horizontal(shares.map(Constraint::Fill)).areas(lower);
    vec![
        (Pane::Skills, left),
        (Pane::Prompt, prompt),
        (Pane::Memory, memory),
        (Pane::Optimization, optimization),
    ]
}

/// Draws pieces from the left while they fit whole, and makes each with an action clickable.
fn strip(
    state: &mut State,
    area: Rect,
    pieces: Vec<(Line<'static>, Option<Action>)>,
    buffer: &mut Buffer,
) {
    let mut rest = area;
    for (line, action) in pieces {
        let Some(left) = rest.width.checked_sub(line.width() as u16) else {
            continue;
        };
        let own = Rect {
            width: rest.width - left,
            ..rest
        };
        line.render(own, buffer);
        state
            .hotspots
            .extend(action.map(|action| (own, Step::Act(action))));
        rest = Rect {
            x: own.right(),
            width: left,
            ..rest
        };
    }
}

/// Draws a line at the right end, and gives what is left.
fn right_end(
    state: &mut State,
    area: Rect,
    line: Line<'static>,
    action: Action,
    buffer: &mut Buffer,
) -> Rect {
    let [rest, end] =
        Layout::horizontal([Constraint::Fill(1), Constraint::Length(line.width() as u16)])
            .areas(area);
    strip(state, end, vec![(line, Some(action))], buffer);
    rest
}

fn header(state: &mut State, mut area: Rect, buffer: &mut Buffer) {
    let env = &state.context.env;
    let place = if state.demo.is_some() {
        "demo".into()
    } else {
        text::fit(&env.short(env.project()), usize::from(area.width / 5))
    };
    let mut pieces = vec![
        (
            Line::from_iter([
                span(" skilldeck  ", theme::TITLE),
                span(&place, theme::PLAIN),
            ]),
            None,
        ),
        (
            Line::from_iter([
                span("   view: ", theme::QUIET),
                span(&state.context.view.to_string(), theme::KEY),
            ]),
            Some(Action::View),
        ),
    ];
    let Some(snapshot) = state.snapshot.clone() else {
        return strip(state, area, pieces, buffer);
    };
    let mut count = |shown: bool, words: String, style, action| {
        pieces.extend(shown.then(|| {
            (
                Line::from_iter([span(" · ", theme::BORDER), span(&words, style)]),
                action,
            )
        }))
    };
    count(
        true,
        format!(
            "{}{}",
            text::count(snapshot.deck.skills().len(), "skill"),
            if snapshot.is_complete { "" } else { "…" }
        ),
        theme::PLAIN,
        None,
    );
    count(
        snapshot.problems > 0,
        text::count(snapshot.problems, "problem"),
        theme::WARNING,
        Some(Action::Doctor),
    );
    count(
        snapshot.inbox > 0,
        format!("{} in inbox", snapshot.inbox),
        theme::INJECTED,
        Some(Action::Inbox),
    );
    count(
        snapshot.shadowed > 0,
        format!("{} shadowed", snapshot.shadowed),
        theme::QUIET,
        Some(Action::FilterMenu),
    );
    count(
        !state.context.capabilities.is_empty(),
        format!("+{}", state.context.capabilities.join(" +")),
        theme::QUIET,
        Some(Action::Capabilities),
    );
    count(snapshot.is_polling, "polling".into(), theme::QUIET, None);
    if area.width >= 76 && snapshot.is_complete {
        area = right_end(
            state,
            area,
            gauge(snapshot.gauge, area.width >= 110),
            Action::Catalog,
            buffer,
        );
    }
    strip(state, area, pieces, buffer);
}

fn gauge(gauge: Gauge, is_wide: bool) -> Line<'static> {
    let short = |number: usize| match number {
        ..1000 => number.to_string(),
        1000..100_000 => format!("{:.1}k", number as f64 / 1000.0).replace(".0", ""),
        _ => format!("{}k", number / 1000),
    };
    let style = if gauge.is_over() {
        theme::WARNING
    } else {
        theme::GOOD
    };
    let mut line = Line::from(span(
        if is_wide { " catalogue " } else { "  " },
        theme::QUIET,
    ));
    if let Some(budget) = gauge.budget.filter(|_| is_wide) {
        let full = (gauge.total * 8).div_ceil(budget.max(1)).min(8);
        line.extend([
            span(&"█".repeat(full), style),
            span(&"░".repeat(8 - full), theme::BORDER),
            span(" ", theme::PLAIN),
        ]);
    }
    let against = gauge
        .budget
        .map(|budget| {
            format!(
                "/{}{}",
                short(budget),
                if gauge.is_over() { " over" } else { "" }
            )
        })
        .unwrap_or_default();
    line.push_span(span(
        &format!("{}{against} ", short(gauge.total)),
        if gauge.is_over() { style } else { theme::QUIET },
    ));
    line
}

pub fn hint(key: &str, label: &str) -> Line<'static> {
    Line::from_iter([
        span(&format!(" {key} "), theme::KEY),
        span(&format!("{label} "), theme::QUIET),
    ])
}

fn footer(state: &mut State, area: Rect, buffer: &mut Buffer) {
    if let Some(message) = &state.message {
        let mut doc = Doc::default();
        match message {
            Message::Note(note) => {
                doc.hanging([span(" ✓ ", theme::GOOD)], [span(note, theme::PLAIN)])
            }
            Message::Error(error) => doc.error(error),
        }
        let rows: Vec<_> = doc
            .rows(area.width)
            .take(usize::from(area.bottom()).min(6))
            .collect();
        let area = Rect {
            y: area.bottom() - rows.len() as u16,
            height: rows.len() as u16,
            ..area
        };
        Clear.render(area, buffer);
        return rows
            .iter()
            .zip(area.rows())
            .for_each(|(row, area)| row.render(area, buffer));
    }
    if let Some(running) = state
        .running
        .iter()
        .find(|running| !running.is_quick || state.ticks > 0 && running.progress.is_some())
    {
        let label = running.progress.as_ref().map_or_else(
            || "Working".into(),
            |progress| {
                format!(
                    "{}{}",
                    progress.label,
                    progress
                        .steps
                        .map(|(done, total)| format!(" {}%", done * 100 / total.max(1)))
                        .unwrap_or_default()
                )
            },
        );
        let line: Vec<Span> = vec![
            span(
                &format!(" {} ", SPINNER[state.ticks % SPINNER.len()]),
                theme::ACCENT,
            ),
            span(&label, theme::PLAIN),
        ];
        let rest = right_end(
            state,
            area,
            hint(state.keymap.key(Action::Back), "cancel"),
            Action::Back,
            buffer,
        );
        return Line::from(line).render(rest, buffer);
    }
    if state.tree.is_typing {
        let hints = [
            ("enter", "keep"),
            ("esc", "clear"),
            ("↑↓", "move"),
            ("tags:", "status:shadowed scope:user host:codex is:problem"),
        ];
        return strip(
            state,
            area,
            hints
                .into_iter()
                .map(|(key, label)| (hint(key, label), None))
                .collect(),
            buffer,
        );
    }
    if state.overlays.is_empty() {
        let rest = right_end(
            state,
            area,
            hint(state.keymap.key(Action::Help), "help"),
            Action::Help,
            buffer,
        );
        let pieces = offered(state)
            .into_iter()
            .map(|action| (hint(state.keymap.key(action), action.short()), Some(action)))
            .collect();
        strip(state, rest, pieces, buffer);
    }
}

/// The actions that matter most here and now, in that order.
fn offered(state: &State) -> Vec<Action> {
    use Action::*;
    let Some(detail) = &state.detail else {
        return vec![Install, New, Filter, View, Doctor, Undo, Quit];
    };
    let needs_fix = detail.memory_status.as_ref().is_ok_and(|memory_status| {
        memory_status.fix().is_some()
            && (!memory_status.problems.is_empty() || !memory_status.memory.learnings().is_empty())
    });
    let has_commands = detail
        .prompt
        .as_ref()
        .is_ok_and(|prompt| !prompt.pending().is_empty());
    let when = |applies: bool, action| applies.then_some(action);
    let (fix, run) = (when(needs_fix, FixMemory), when(has_commands, Run));
    let actions = match state.focus {
        Pane::Skills if !state.tree.marked.is_empty() => {
            [Mark, Toggle, Update, Remove, Check, Back]
                .map(Some)
                .to_vec()
        }
        Pane::Skills => [
            Some(Filter),
            Some(AddLearning),
            Some(EditLearnings),
            run,
            fix,
        ]
        .into_iter()
        .chain([Install, Optimize, View, Search, NextTab, Doctor, Undo, Quit].map(Some))
        .collect(),
        Pane::Prompt if state.prompt.tab == Tab::Files => {
            [Open, OpenEditor, NextTab, CopyPath, Zoom, Back]
                .map(Some)
                .to_vec()
        }
        Pane::Prompt => vec![
            Some(NextTab),
            run,
            Some(Arguments),
            Some(OpenEditor),
            Some(Copy),
            when(detail.status.best().is_some(), ShowOptimized),
            Some(View),
            Some(Zoom),
            Some(Back),
        ],
        Pane::Memory => [Some(AddLearning), Some(EditLearnings), fix]
            .into_iter()
            .chain(
                [
                    RemoveLearning,
                    MoveLearning,
                    History,
                    Delivery,
                    Inbox,
                    Undo,
                    Zoom,
                ]
                .map(Some),
            )
            .collect(),
        Pane::Optimization => [Optimize, ShowOptimized, Evaluate, Policy, Build, Undo, Zoom]
            .map(Some)
            .to_vec(),
    };
    actions.into_iter().flatten().collect()
}
