//! Fixing the doctor's problems, and going to where they are.

use std::sync::Arc;

use super::DoctorScreen;
use crate::{
    core::{
        change::Plan,
        inspect::diagnose::doctor::{cures, cures::Cure},
        skill::problem::Code,
        sys::error::{Error, Result},
    },
    tui::{
        app::App,
        flows::{changes, changes::Change, files},
        insights::DiagnosedScan,
        jobs::Work,
        keymap::{AppAction, ListAction, Movement},
        messages::{Jump, ScreenName, Tab},
        step::Step,
    },
};

impl DoctorScreen {
    /// The marked problems, or else those of the selected row.
    fn chosen(&self) -> Vec<usize> {
        if self.marked.is_empty() {
            return self.selected_problems();
        }
        let mut marked: Vec<_> = self.marked.iter().copied().collect();
        marked.sort_unstable();
        marked
    }

    /// Proposes the cures. A single problem without one is opened in the editor, at its line.
    pub(super) fn fix(&self, app: &App) -> Option<Step> {
        let diagnosed = self.diagnosed.clone()?;
        let problems = self.chosen();
        let first = diagnosed.placed(*problems.first()?);
        if problems
            .iter()
            .any(|position| Cure::of(diagnosed.placed(*position)).is_some())
        {
            return Some(changes::propose(Cures {
                diagnosed,
                problems,
            }));
        }
        if first.problem.code == Code::LockMismatch {
            return Some(Step::act(AppAction::Restore));
        }
        if first.problem.code == Code::OverBudget {
            return Some(Step::Show(ScreenName::Budget));
        }
        if problems.len() == 1 && first.is_about_file() {
            return Some(files::edit(first.path.clone(), first.problem.line));
        }

        let keys = &app.keymap;
        let hint = format!(
            "{} lists them, and {} on one opens its file.",
            keys.key(Movement::Right),
            keys.key(ListAction::Check)
        );
        Some(Step::Fail(
            Error::refused("these need your own hand").hint(hint),
        ))
    }

    /// Copies problems as a compiler would print them, to be pasted into an agent or an issue.
    pub(super) fn copy(&self) -> Vec<Step> {
        let Some(diagnosed) = &self.diagnosed else {
            return Vec::new();
        };
        let mut lines = String::new();
        for position in self.chosen() {
            let placed = diagnosed.placed(position);
            let line = match placed.problem.line {
                Some(line) => format!(":{line}"),
                None => String::new(),
            };
            lines += &format!(
                "{}{line}: {}\n",
                placed.path.display(),
                placed.problem.message
            );
        }
        vec![Step::Copy(lines), Step::say("Copied the problems.")]
    }
}

struct Cures {
    diagnosed: Arc<DiagnosedScan>,
    problems: Vec<usize>,
}

impl Change for Cures {
    fn plan(&self, _work: &Work) -> Result<Plan> {
        let problems = self
            .problems
            .iter()
            .map(|position| self.diagnosed.placed(*position));
        cures::plan(&self.diagnosed.snapshot.deck, problems)
    }
}

/// The step that shows where a problem is.
pub fn way_to(diagnosed: &DiagnosedScan, position: usize) -> Option<Step> {
    let placed = diagnosed.placed(position);
    let line = placed.problem.line;
    match diagnosed.skill_of(placed) {
        Some(skill) if skill.path() == placed.path => {
            let tab = if line.is_some() {
                Tab::Source
            } else {
                Tab::Details
            };
            let jump = Jump {
                line,
                ..Jump::to(skill).on_tab(tab)
            };
            Some(jump.into())
        }
        Some(skill) => Some(Jump::to(skill).into()),
        None if placed.problem.code == Code::OverBudget => Some(Step::Show(ScreenName::Budget)),
        None if placed.path.is_file() => Some(files::show(placed.path.clone())),
        None => None,
    }
}
