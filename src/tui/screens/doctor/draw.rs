//! Drawing the Doctor screen: the problems by kind, and below them all about the selected row.

use ratatui::{
    buffer::Buffer,
    layout::{Constraint, Layout, Margin, Rect},
    text::Line,
    widgets::Widget,
};

use super::{DoctorScreen, Kind, Row, actions::Fix};
use crate::{
    core::{
        inspect::diagnose::{Tally, doctor::PlacedProblem},
        sys::{file, text},
    },
    tui::{
        app::App,
        insights::DiagnosedScan,
        keymap::{Keymap, ListAction},
        remedies,
        screens::list_view::{RowText, border, draw_text_pane},
        text::{Doc, Viewport, span},
        theme,
    },
};

const CODE_WIDTH: usize = 24;
const NAME_WIDTH: usize = 27;

impl DoctorScreen {
    pub(super) fn draw_panes(
        &mut self,
        app: &App,
        has_keys: bool,
        body: Rect,
        buffer: &mut Buffer,
    ) {
        let details_height = (body.height / 3).min(14);
        let [upper, lower] =
            Layout::vertical([Constraint::Fill(1), Constraint::Length(details_height)]).areas(body);
        let Some(diagnosed) = self.diagnosed.clone() else {
            border(" Doctor: examining… ", has_keys).render(body, buffer);
            return;
        };

        let tally = Tally::of(
            diagnosed
                .diagnosis
                .for_users()
                .map(|placed| &placed.problem),
        );
        let title = match tally.errors + tally.warnings {
            0 => " Doctor: nothing is wrong ".to_owned(),
            _ => format!(
                " Doctor: {}, {} ",
                text::count(tally.errors, "error"),
                text::count(tally.warnings, "warning")
            ),
        };
        let mut pane = border(&title, has_keys);
        if !self.marked.is_empty() {
            pane = pane.title_bottom(
                Line::from(span(
                    &format!(" {} marked ", self.marked.len()),
                    theme::QUIET,
                ))
                .right_aligned(),
            );
        }
        pane.render(upper, buffer);

        let keys = &app.keymap;
        self.list
            .draw(upper.inner(Margin::new(1, 1)), buffer, |row| match row {
                Row::Kind(kind) => kind_text(&diagnosed, &self.kinds[kind], keys),
                Row::Problem(position) => placed_text(
                    &diagnosed,
                    diagnosed.placed(position),
                    self.marked.contains(&position),
                ),
                Row::ForAuthors => {
                    let count = text::count(
                        diagnosed.diagnosis.problems.len() - tally.errors - tally.warnings,
                        "note",
                    );
                    let verb = if self.shows_authors_notes {
                        "Hide"
                    } else {
                        "Show"
                    };
                    RowText {
                        text: format!("   {verb} {count} for the skills' authors"),
                        style: theme::QUIET,
                        ..RowText::default()
                    }
                }
                Row::Overview => RowText {
                    text: format!(
                        "   Where it looked: {}",
                        text::count(diagnosed.diagnosis.skill_count(), "skill")
                    ),
                    style: theme::QUIET,
                    ..RowText::default()
                },
            });
        draw_text_pane(
            "",
            &self.details(&diagnosed, keys),
            &mut Viewport::default(),
            lower,
            buffer,
        );
    }

    fn details(&self, diagnosed: &DiagnosedScan, keys: &Keymap) -> Doc {
        let env = diagnosed.snapshot.deck.env();
        let mut doc = Doc::default();
        let problems = self.selected_problems();
        let Some(placed) = problems.first().map(|position| diagnosed.placed(*position)) else {
            doc.sections(&diagnosed.diagnosis.outline(&diagnosed.snapshot.deck), keys);
            return doc;
        };

        let line = match placed.problem.line {
            Some(line) => format!(":{line}"),
            None => String::new(),
        };
        let others = match problems.len() - 1 {
            0 => String::new(),
            more => format!("  and {more} more"),
        };
        doc.line([
            span(&(env.short(&placed.path) + &line), theme::STRONG),
            span(&others, theme::QUIET),
        ]);
        doc.problem(&placed.problem);
        if let Some(remedy) = &placed.remedy {
            doc.text(&remedies::words(remedy, keys), theme::QUIET);
        }
        let general_remedy = placed.problem.code.remedy();
        doc.text(&remedies::words(&general_remedy, keys), theme::QUIET);

        if let Some(fix) = Fix::of(diagnosed, &problems) {
            doc.hanging(
                [span(
                    &format!("{} ", keys.key(ListAction::Check)),
                    theme::KEY,
                )],
                [span(&format!("{fix}."), theme::PLAIN)],
            );
        }
        doc.diff(&placed.diff);
        doc
    }
}

fn kind_text(diagnosed: &DiagnosedScan, kind: &Kind, keys: &Keymap) -> RowText {
    let first = diagnosed.placed(kind.problems[0]);
    let lead = vec![
        span(if kind.is_open { " ▾ " } else { " ▸ " }, theme::QUIET),
        span(
            &text::column(&kind.code.to_string(), CODE_WIDTH),
            theme::tone(first.problem.tone()).patch(theme::STRONG),
        ),
        span(&format!("{:>4}  ", kind.problems.len()), theme::STRONG),
    ];
    let mut row = RowText {
        lead,
        style: theme::QUIET,
        ..RowText::default()
    };
    match Fix::of(diagnosed, &kind.problems).filter(|fix| !matches!(fix, Fix::Edit)) {
        Some(fix) => {
            row.lead.push(span(
                &format!("{} ", keys.key(ListAction::Check)),
                theme::KEY,
            ));
            row.text = fix.to_string();
        }
        None => row.text = remedies::words(&kind.code.remedy(), keys),
    }
    row
}

fn placed_text(diagnosed: &DiagnosedScan, placed: &PlacedProblem, is_marked: bool) -> RowText {
    let subject = match diagnosed.skill_of(placed) {
        Some(skill) => skill.name().into(),
        None => file::name_of(&placed.path),
    };
    let lead = vec![
        span(if is_marked { "   ● " } else { "     " }, theme::KEY),
        span(
            &format!("{} ", text::column(&subject, NAME_WIDTH)),
            theme::PLAIN,
        ),
    ];
    RowText {
        lead,
        text: placed.problem.message.clone(),
        ..RowText::default()
    }
}
