//! What needs the user, above the Prompt pane. It shows until they turn to a skill.

use ratatui::{
    layout::{Constraint, Layout, Margin, Rect},
    text::Line,
    widgets::Widget,
};

use super::SkillsScreen;
use crate::{
    core::{inspect::agenda::Concern, sys::text},
    tui::{
        app::App,
        keymap::{Action, AppAction, ListAction, SkillsAction},
        screens::list_view,
        step::Step,
        text::span,
        theme,
        view::{Canvas, Label},
    },
};

const MOST_LINES: u16 = 6;

/// A concern's key, and what that does.
fn way_to(concern: &Concern) -> (Action, &'static str) {
    match concern {
        Concern::Grave(_) => (SkillsAction::Review.into(), "review"),
        Concern::OverBudget(_) => (AppAction::Catalog.into(), "make room"),
        Concern::Failed(_) | Concern::Objections(_) => (AppAction::Usage.into(), "see why"),
        Concern::Broken(_) => (AppAction::Doctor.into(), "fix"),
        Concern::Inbox(_) => (AppAction::Inbox.into(), "read"),
        Concern::NamesOnly(_) => (ListAction::Check.into(), "turn on"),
        Concern::Copies { .. } => (AppAction::Adopt.into(), "adopt"),
        Concern::Updates(_) => (AppAction::UpdateAll.into(), "update"),
        Concern::Overdue(_) => (AppAction::UpdateAll.into(), "check"),
    }
}

impl SkillsScreen {
    pub fn shown_concerns<'a>(&self, app: &'a App) -> &'a [Concern] {
        if self.shows_agenda {
            &app.concerns
        } else {
            &[]
        }
    }

    /// The concern that a key stands for. While its line shows, that comes before the key's meaning for the skill.
    pub fn concern_for<'a>(&self, app: &'a App, action: Action) -> Option<&'a Concern> {
        let mut shown = app.concerns.iter().take(self.agenda_lines.into());
        shown.find(|concern| self.shows_agenda && way_to(concern).0 == action)
    }

    /// Draws the concerns at the top of an area, and gives the rest of it.
    pub(super) fn draw_agenda(&mut self, app: &App, area: Rect, canvas: &mut Canvas) -> Rect {
        let wanted = if self.shows_agenda {
            app.concerns.len() as u16
        } else {
            0
        };
        self.agenda_lines = wanted.min(MOST_LINES).min(area.height / 4);
        if self.agenda_lines == 0 {
            return area;
        }
        let [own, rest] = Layout::vertical([
            Constraint::Length(self.agenda_lines + 2),
            Constraint::Fill(1),
        ])
        .areas(area);
        let mut pane = list_view::border(" Needs you ", false);
        let more = match wanted - self.agenda_lines {
            0 => String::new(),
            count => format!("{count} more · "),
        };
        let remark = format!(
            " {more}press {} to choose ",
            app.keymap.key(AppAction::Actions)
        );
        pane = pane.title_bottom(Line::from(span(&remark, theme::QUIET)).right_aligned());
        pane.render(own, canvas.buffer);
        for (concern, row) in app.concerns.iter().zip(own.inner(Margin::new(1, 1)).rows()) {
            let (action, word) = way_to(concern);
            let key = span(&format!(" {} ", app.keymap.key(action)), theme::KEY);
            let word = span(&format!("{word:10}"), theme::QUIET);
            let room = usize::from(row.width).saturating_sub(key.width() + word.width());
            let sentence = span(
                &text::fit(&text::visible(&concern.sentence()), room),
                theme::tone(concern.tone()),
            );
            canvas.label(
                row,
                Label::new(vec![key, word, sentence]).on_click(Step::SeeTo(concern.clone())),
            );
        }
        rest
    }
}
