//! Fixing the doctor's problems, and going to where they are.

use std::sync::Arc;

use super::DoctorScreen;
use crate::{
    core::{
        agent::placement::Destination,
        change::Plan,
        inspect::diagnose::doctor::{cures, cures::Cure},
        skill::problem::Code,
        sys::error::{Error, Result},
    },
    tui::{
        app::App,
        flows::{adopt, changes, changes::Change, files},
        insights::DiagnosedScan,
        jobs::Work,
        keymap::{AppAction, Movement},
        messages::{Jump, ScreenName, Tab},
        step::Step,
    },
};

/// What the fixing key does about some problems. It displays as words that follow the key.
#[derive(Clone, Copy, strum::Display)]
pub enum Fix {
    #[strum(to_string = "{0}")]
    Cure(Cure),
    #[strum(to_string = "merges the copies, and keeps your edits")]
    Adopt(Destination),
    #[strum(to_string = "fetches what the lock names")]
    Restore,
    #[strum(to_string = "goes to the Budget screen")]
    Budget,
    #[strum(to_string = "opens it in your editor")]
    Edit,
}

impl Fix {
    /// The fix for the problems at some positions, if there is one that would do something.
    pub fn of(diagnosed: &DiagnosedScan, problems: &[usize]) -> Option<Self> {
        let first = diagnosed.placed(*problems.first()?);
        let cure = problems
            .iter()
            .find_map(|position| diagnosed.cures[*position]);
        let uncured = problems
            .iter()
            .filter(|position| diagnosed.cures[**position].is_none());
        if let Some(destination) = uncured
            .filter_map(|position| diagnosed.placed(*position).adoption)
            .next()
        {
            return Some(Self::Adopt(destination));
        }
        let is_plugins = diagnosed
            .skill_of(first)
            .is_some_and(|skill| skill.root.plugin.is_some());
        match (cure, first.problem.code) {
            (Some(cure), _) => Some(Self::Cure(cure)),
            (None, Code::LockMismatch) => Some(Self::Restore),
            (None, Code::OverBudget) => Some(Self::Budget),
            (
                None,
                Code::Duplicate
                | Code::Drifted
                | Code::CallDenied
                | Code::RecordDiffers
                | Code::TranscriptUnreadable,
            ) => None,
            (None, _) => {
                (problems.len() == 1 && first.is_about_file() && !is_plugins).then_some(Self::Edit)
            }
        }
    }
}

impl DoctorScreen {
    /// The marked problems, or else those of the selected row.
    pub(super) fn chosen(&self) -> Vec<usize> {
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
        Some(match Fix::of(&diagnosed, &problems) {
            Some(Fix::Cure(_)) => changes::propose(Cures {
                diagnosed,
                problems,
            }),
            Some(Fix::Adopt(destination)) => adopt::ask(Vec::new(), destination),
            Some(Fix::Restore) => Step::act(AppAction::Restore),
            Some(Fix::Budget) => Step::Show(ScreenName::Budget),
            Some(Fix::Edit) => files::edit(first.path.clone(), first.problem.line),
            None => {
                let hint = format!("{} goes to one of them.", app.keymap.key(Movement::Open));
                Step::Fail(Error::refused("these need your own hand").hint(hint))
            }
        })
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
