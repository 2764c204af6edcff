//! Where the four panes go, and the border around each.

use ratatui::{
    buffer::Buffer,
    layout::{Constraint, Layout, Margin, Rect},
    style::Color,
    text::Line,
    widgets::{Block, BorderType, Widget},
};

use super::{SkillsScreen, welcome};
use crate::tui::{
    app::App,
    keymap::{LearningAction, ListAction, SkillsAction},
    messages::{Jump, Tab},
    text::span,
    theme,
    view::{Canvas, Label},
};

/// In fewer columns, only the focused pane shows.
const WIDTH_FOR_TWO_PANES: u16 = 56;
/// In a smaller body, the three panes on the right share one place as tabs.
const WIDTH_FOR_FOUR_PANES: u16 = 110;
const HEIGHT_FOR_FOUR_PANES: u16 = 28;
/// In fewer columns, what needs the user takes the whole width, so that its sentences stay whole.
const WIDTH_FOR_AGENDA_BESIDE_TREE: u16 = 140;
/// The height of a pane with one line between its borders.
const HEIGHT_OF_ONE_LINE: u16 = 3;

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display)]
pub enum Pane {
    Skills,
    Prompt,
    Memory,
    Optimization,
}

impl Pane {
    const ALL: [Self; 4] = [Self::Skills, Self::Prompt, Self::Memory, Self::Optimization];

    /// The pane `by` places after this one, wrapping around.
    pub fn turned(self, by: isize) -> Self {
        Self::ALL[(self as isize + by).rem_euclid(4) as usize]
    }

    fn action(self) -> SkillsAction {
        match self {
            Self::Skills => SkillsAction::SkillsPane,
            Self::Prompt => SkillsAction::PromptPane,
            Self::Memory => SkillsAction::MemoryPane,
            Self::Optimization => SkillsAction::OptimizationPane,
        }
    }
}

/// Where a pane's content goes.
#[derive(Clone, Copy)]
pub struct Inside {
    pub area: Rect,
    /// The column of the pane's right border, for a scroll bar.
    pub edge: u16,
}

impl SkillsScreen {
    pub(super) fn draw_panes(
        &mut self,
        app: &App,
        has_keys: bool,
        body: Rect,
        canvas: &mut Canvas,
    ) {
        if body.width >= WIDTH_FOR_AGENDA_BESIDE_TREE && !self.is_zoomed {
            self.areas = self.arrange(body, body.height);
            self.areas[1].1 = self.draw_agenda(app, self.areas[1].1, canvas);
        } else {
            let rest = self.draw_agenda(app, body, canvas);
            self.areas = self.arrange(rest, body.height);
        }
        for (pane, area) in self.areas.clone() {
            self.draw_pane(app, pane, has_keys && self.focus == pane, area, canvas);
        }
    }

    /// The number of panes goes by the `whole_height`, so that it does not change when the agenda goes.
    fn arrange(&self, body: Rect, whole_height: u16) -> Vec<(Pane, Rect)> {
        if self.is_zoomed || body.width < WIDTH_FOR_TWO_PANES {
            return vec![(self.focus, body)];
        }
        let tree_width = (body.width * 3 / 8).clamp(44, 68).min(body.width * 9 / 20);
        let [tree, right] =
            Layout::horizontal([Constraint::Length(tree_width), Constraint::Fill(1)]).areas(body);
        if body.width < WIDTH_FOR_FOUR_PANES || whole_height < HEIGHT_FOR_FOUR_PANES {
            return vec![(Pane::Skills, tree), (self.side, right)];
        }

        // The lower panes grow while one of them is focused, and that one gets the larger share of the width.
        let lower_height = match self.focus {
            Pane::Memory | Pane::Optimization => body.height / 2,
            // The lower panes have only two heights here and the prompt is top-aligned, so text stays in place when the
            // selection changes.
            Pane::Skills | Pane::Prompt
                if self.detail.as_ref().is_none_or(|detail| detail.is_plain()) =>
            {
                HEIGHT_OF_ONE_LINE
            }
            Pane::Skills | Pane::Prompt => (body.height / 4).clamp(8, 12),
        };
        let shares = match self.focus {
            Pane::Memory => [3, 2],
            Pane::Optimization => [2, 3],
            Pane::Skills | Pane::Prompt => [1, 1],
        };
        let [prompt, lower] =
            Layout::vertical([Constraint::Fill(1), Constraint::Length(lower_height)]).areas(right);
        let [memory, optimization] = Layout::horizontal(shares.map(Constraint::Fill)).areas(lower);
        vec![
            (Pane::Skills, tree),
            (Pane::Prompt, prompt),
            (Pane::Memory, memory),
            (Pane::Optimization, optimization),
        ]
    }

    fn draw_pane(
        &mut self,
        app: &App,
        pane: Pane,
        has_keys: bool,
        area: Rect,
        canvas: &mut Canvas,
    ) {
        let border_style = if has_keys {
            theme::ACCENT
        } else {
            theme::BORDER
        };
        Block::bordered()
            .border_type(BorderType::Rounded)
            .border_style(border_style)
            .render(area, canvas.buffer);
        let inner = area.inner(Margin::new(1, 1));
        if inner.is_empty() {
            return;
        }

        let mut top = Rect {
            y: area.y,
            height: 1,
            ..inner
        };
        let mut bottom = Rect {
            y: area.bottom() - 1,
            height: 1,
            ..inner
        };
        let shares_its_place =
            pane != Pane::Skills && self.areas.len() < Pane::ALL.len() && !self.is_zoomed;
        for other in Pane::ALL {
            if other == pane || (shares_its_place && other != Pane::Skills) {
                top = canvas.label(top, title(app, other, other == pane, has_keys));
            }
        }
        if pane == Pane::Prompt && shares_its_place {
            bottom = self.draw_tabs(app, bottom, canvas);
        } else if pane == Pane::Prompt {
            let after_title = Rect {
                x: top.x + 1,
                width: top.width.saturating_sub(1),
                ..top
            };
            self.draw_tabs(app, after_title, canvas);
        }

        let inside = Inside {
            area: if pane == Pane::Skills {
                inner
            } else {
                inner.inner(Margin::new(1, 0))
            },
            edge: area.right() - 1,
        };
        if let Some(remark) = self.draw_content(app, pane, inside, canvas.buffer) {
            let remark = Line::from(span(&format!(" {remark} "), theme::QUIET)).right_aligned();
            if remark.width() <= usize::from(bottom.width) {
                remark.render(bottom, canvas.buffer);
            }
        }
    }

    /// Draws the names of the Prompt pane's tabs along a border, and gives the rest of it.
    fn draw_tabs(&self, app: &App, mut border: Rect, canvas: &mut Canvas) -> Rect {
        let Some(skill) = self.selected(app) else {
            return border;
        };
        let key = span(
            &format!(" {} ", app.keymap.key(ListAction::NextTab)),
            theme::KEY,
        );
        border = canvas.label(border, Label::new(key).acting(ListAction::NextTab));
        for tab in Tab::ALL {
            let name = if tab == self.prompt.tab {
                span(&format!("[{tab}]"), theme::KEY)
            } else {
                span(&format!(" {tab} "), theme::QUIET)
            };
            border = canvas.label(
                border,
                Label::new(name).on_click(Jump::to(skill).on_tab(tab).into()),
            );
        }
        border
    }

    /// Draws what is inside a pane, and gives a remark for its lower border.
    fn draw_content(
        &mut self,
        app: &App,
        pane: Pane,
        inside: Inside,
        buffer: &mut Buffer,
    ) -> Option<String> {
        let snapshot = app.snapshot.as_ref()?;
        let is_loaded = self.is_loaded();
        match (pane, &self.detail) {
            (Pane::Skills, _) => self.tree.draw(app, snapshot, inside, buffer),
            (Pane::Prompt, Some(detail)) => {
                Some(self.prompt.draw(detail, is_loaded, inside, buffer))
            }
            (Pane::Prompt, None) => {
                let doc = welcome::doc(snapshot, &self.tree, &app.keymap);
                self.prompt
                    .viewport
                    .draw(&doc, None, inside.area, inside.edge, buffer);
                None
            }
            (Pane::Memory, Some(detail)) if self.focus != pane && !detail.has_memory() => {
                draw_invitation(
                    "No learnings",
                    app.keymap.key(LearningAction::AddLearning),
                    "adds one",
                    inside,
                    buffer,
                );
                None
            }
            (Pane::Optimization, Some(detail))
                if self.focus != pane && !detail.has_measurements() =>
            {
                let has_tasks = detail.latest.as_ref().is_ok_and(|latest| latest.has_tasks);
                let (action, outcome) = if has_tasks {
                    (SkillsAction::Bench, "measures it")
                } else {
                    (SkillsAction::Optimize, "tests or improves it")
                };
                draw_invitation(
                    "Not measured",
                    app.keymap.key(action),
                    outcome,
                    inside,
                    buffer,
                );
                None
            }
            (Pane::Memory, Some(detail)) => {
                self.memory
                    .draw(detail, &app.keymap, self.focus == pane, inside, buffer)
            }
            (Pane::Optimization, Some(detail)) => {
                self.optimization
                    .draw(detail, self.focus == pane, inside, buffer)
            }
            (Pane::Memory | Pane::Optimization, None) => None,
        }
    }
}

/// A pane's key and name, for a border.
fn title(app: &App, pane: Pane, is_shown: bool, has_keys: bool) -> Label {
    let style = if !is_shown {
        theme::QUIET
    } else if has_keys {
        theme::TITLE.patch(theme::SELECTED)
    } else {
        theme::STRONG.fg(Color::Reset)
    };
    let key = app.keymap.key(pane.action());
    Label::new(span(&format!(" {key} {pane} "), style)).acting(pane.action())
}

/// The one line of an empty pane: what it lacks, and the key that changes that.
fn draw_invitation(lack: &str, key: &str, outcome: &str, inside: Inside, buffer: &mut Buffer) {
    let spans = [
        span(&format!("{lack} · "), theme::QUIET),
        span(key, theme::KEY),
        span(&format!(" {outcome}"), theme::QUIET),
    ];
    Line::from_iter(spans).render(inside.area, buffer);
}
