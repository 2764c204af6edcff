//! Moving about the Skills screen, by keys and by the mouse.

use crossterm::event::{MouseButton, MouseEvent, MouseEventKind};
use ratatui::layout::Position;

use super::{SkillsScreen, layout::Pane};
use crate::{
    core::measure::bench::Side,
    tui::{
        app::App,
        flows::files,
        keymap::{AppAction, LearningAction, Movement},
        messages::Tab,
        screens::list_view,
        step::Step,
        text::{Motion, WHEEL_ROWS},
    },
};

impl SkillsScreen {
    pub(super) fn move_about(&mut self, app: &App, movement: Movement) -> Option<Step> {
        match movement {
            Movement::Left => self.left(app),
            Movement::Right => self.right(app),
            Movement::Back => self.back(app),
            Movement::Open => return self.open(app),
            _ => self.move_in(self.focus, list_view::motion_of(movement)?),
        }
        None
    }

    pub(super) fn move_in(&mut self, pane: Pane, motion: Motion) {
        self.shows_agenda = false;
        match (pane, &self.detail) {
            (Pane::Skills, _) => self.tree.go(motion),
            (Pane::Prompt, Some(detail)) => self.prompt.go(motion, detail),
            (Pane::Memory, Some(detail)) => self.memory.go(motion, detail),
            (Pane::Optimization, Some(detail)) => self.optimization.go(motion, detail),
            (Pane::Prompt | Pane::Memory | Pane::Optimization, None) => {}
        }
    }

    fn left(&mut self, app: &App) {
        match self.focus {
            Pane::Skills => self.tree.fold_or_go_up(app),
            Pane::Prompt if self.prompt.tab != Tab::Rendered => self.prompt.turn(-1),
            Pane::Prompt => self.focus_on(Pane::Skills),
            Pane::Optimization => {
                if !self.turn_to_version(Side::Skill) {
                    self.focus_on(Pane::Skills);
                }
            }
            Pane::Memory => self.turn_tier(-1),
        }
    }

    fn right(&mut self, app: &App) {
        match self.focus {
            Pane::Skills if self.tree.selected().is_some() => self.focus_on(self.side),
            Pane::Skills => self.tree.unfold_or_go_down(app),
            Pane::Prompt => self.prompt.turn(1),
            Pane::Memory => self.turn_tier(1),
            Pane::Optimization => {
                self.turn_to_version(Side::Baseline);
            }
        }
    }

    /// Moves to a column of the grid. Says whether there was such a move to make.
    fn turn_to_version(&mut self, side: Side) -> bool {
        match &self.detail {
            Some(detail) => self.optimization.turn_to(side, detail),
            None => false,
        }
    }

    fn turn_tier(&mut self, by: isize) {
        if let Some(detail) = &self.detail {
            self.memory.turn(by, detail);
        }
    }

    fn back(&mut self, app: &App) {
        if self.is_zoomed {
            self.is_zoomed = false;
        } else if self.focus != Pane::Skills {
            self.focus_on(Pane::Skills);
        } else if !self.tree.filter.is_empty() {
            self.tree.set_filter(app, String::new());
        } else {
            self.tree.marked.clear();
        }
    }

    fn open(&mut self, app: &App) -> Option<Step> {
        if app.snapshot.as_ref()?.skills().is_empty() {
            return Some(Step::act(AppAction::Demo));
        }
        match self.focus {
            Pane::Skills if self.tree.selected().is_some() => self.focus_on(Pane::Prompt),
            Pane::Skills => self.tree.toggle_fold(app),
            Pane::Prompt => {
                return self
                    .prompt
                    .selected_file(self.detail.as_ref()?)
                    .map(files::show);
            }
            Pane::Memory => return Some(Step::act(LearningAction::EditLearnings)),
            Pane::Optimization => return Some(self.optimization.open(self.detail.as_ref()?)),
        }
        None
    }

    pub(super) fn follow_mouse(&mut self, app: &App, mouse: MouseEvent) -> Option<Step> {
        let position = Position::new(mouse.column, mouse.row);
        let &(pane, _) = self
            .areas
            .iter()
            .find(|(_, area)| area.contains(position))?;
        match mouse.kind {
            MouseEventKind::ScrollDown => self.move_in(pane, Motion::By(WHEEL_ROWS)),
            MouseEventKind::ScrollUp => self.move_in(pane, Motion::By(-WHEEL_ROWS)),
            MouseEventKind::Down(MouseButton::Left) => return self.click(app, pane, position),
            _ => {}
        }
        None
    }

    fn click(&mut self, app: &App, pane: Pane, position: Position) -> Option<Step> {
        let row = position.y;
        self.focus_on(pane);
        match pane {
            Pane::Skills => self.tree.click(app, row),
            Pane::Prompt => {
                let is_on_file = self.prompt.select_file_at(row);
                if is_on_file {
                    return self.open(app);
                }
            }
            Pane::Memory => self.memory.click(row),
            Pane::Optimization => {
                let was_selected = self.optimization.click(position.x, row);
                if was_selected {
                    return self.open(app);
                }
            }
        }
        None
    }
}
