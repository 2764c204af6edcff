//! The four panes. Each file holds one pane's state, input and drawing.

pub mod filter;
pub mod memory;
pub mod optimization;
pub mod prompt;
pub mod tree;
mod welcome;

use ratatui::{
    buffer::Buffer,
    layout::{Margin, Rect},
    text::Line,
    widgets::{Block, BorderType, Widget},
};

use self::prompt::Tab;
use super::{keymap::Action, state::State, step::Step, text::span, theme};

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display)]
pub enum Pane {
    Skills,
    Prompt,
    Memory,
    Optimization,
}

impl Pane {
    const ALL: [Self; 4] = [Self::Skills, Self::Prompt, Self::Memory, Self::Optimization];

    pub fn turned(self, by: isize) -> Self {
        Self::ALL[(self as isize + by).rem_euclid(4) as usize]
    }

    fn action(self) -> Action {
        [
            Action::SkillsPane,
            Action::PromptPane,
            Action::MemoryPane,
            Action::OptimizationPane,
        ][self as usize]
    }
}

/// Writes clickable labels along a border, from `x` on, and gives where they end.
fn labels(
    state: &mut State,
    border: Rect,
    x: u16,
    labels: Vec<(Line<'static>, Step)>,
    buffer: &mut Buffer,
) -> u16 {
    labels.into_iter().fold(x, |x, (line, step)| {
        let area = Rect {
            x,
            width: line.width() as u16,
            ..border
        }
        .intersection(border);
        line.render(area, buffer);
        state.hotspots.push((area, step));
        area.right().max(x)
    })
}

pub fn draw(state: &mut State, pane: Pane, area: Rect, buffer: &mut Buffer) {
    let is_focused = state.focus == pane && state.overlays.is_empty();
    let border = Block::bordered()
        .border_type(BorderType::Rounded)
        .border_style(if is_focused {
            theme::ACCENT
        } else {
            theme::BORDER
        });
    border.render(area, buffer);
    let inner = area.inner(Margin::new(1, 1));
    if inner.is_empty() {
        return;
    }
    let (top, bottom) = (
        Rect {
            y: area.y,
            height: 1,
            ..inner
        },
        Rect {
            y: area.bottom() - 1,
            height: 1,
            ..inner
        },
    );
    let are_tabs = pane != Pane::Skills && state.areas.len() < 4 && !state.zoomed;
    let title = |each: Pane| {
        let style = if each != pane {
            theme::QUIET
        } else if is_focused {
            theme::TITLE.patch(theme::SELECTED)
        } else {
            theme::STRONG.fg(ratatui::style::Color::Reset)
        };
        (
            Line::from(span(
                &format!(" {} {each} ", state.keymap.key(each.action())),
                style,
            )),
            Step::Act(each.action()),
        )
    };
    let titles = Pane::ALL
        .into_iter()
        .filter(|each| *each == pane || are_tabs && *each != Pane::Skills)
        .map(title)
        .collect();
    let end = labels(state, top, top.x, titles, buffer);
    if let Some(real) = state
        .selected()
        .map(|skill| skill.file.real.clone())
        .filter(|_| pane == Pane::Prompt)
    {
        let label = |tab: Tab| {
            let line = if tab == state.prompt.tab {
                span(&format!("[{tab}]"), theme::KEY)
            } else {
                span(&format!(" {tab} "), theme::QUIET)
            };
            (Line::from(line), Step::Jump(real.clone(), Some(tab), None))
        };
        let tabs = Tab::ALL.map(label).into();
        if are_tabs {
            labels(state, bottom, bottom.x, tabs, buffer)
        } else {
            labels(state, top, end + 1, tabs, buffer)
        };
    }
    let (text, edge) = (inner.inner(Margin::new(1, 0)), area.right() - 1);
    let remark = match (pane, &state.snapshot, &state.detail) {
        (_, None, _) => None,
        (Pane::Skills, Some(snapshot), _) => state.tree.draw(snapshot, inner, edge, buffer),
        (Pane::Prompt, Some(snapshot), None) => {
            state.prompt.viewport.draw(
                &welcome::doc(snapshot, &state.tree, &state.keymap),
                None,
                text,
                edge,
                buffer,
            );
            None
        }
        (_, _, None) => None,
        (Pane::Prompt, _, Some(detail)) => Some(state.prompt.draw(
            detail,
            state.query.as_ref() == Some(&detail.query),
            text,
            edge,
            buffer,
        )),
        (Pane::Memory, _, Some(detail)) => Some(state.memory.draw(
            detail,
            &state.keymap,
            state.focus == pane,
            text,
            edge,
            buffer,
        )),
        (Pane::Optimization, _, Some(detail)) => {
            state
                .optimization
                .draw(&detail.optimization, None, text, edge, buffer);
            None
        }
    };
    let remark = Line::from_iter(remark.map(|remark| span(&format!(" {remark} "), theme::QUIET)))
        .right_aligned();
    if remark.width()
        + if are_tabs && pane == Pane::Prompt {
            34
        } else {
            0
        }
        <= usize::from(bottom.width)
    {
        remark.render(bottom, buffer);
    }
}
