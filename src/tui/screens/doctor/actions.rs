//! Fixing the doctor's findings, and going to where they are.

use std::sync::Arc;

use super::DoctorScreen;
use crate::{
    core::{
        change::Plan,
        inspect::diagnose::doctor::cures::{
            Cure, {self},
        },
        skill::problem::Code,
        sys::error::{Error, Result},
    },
    tui::{
        app::App,
        flows::{
            changes::{
                Change, {self},
            },
            files,
        },
        insights::DiagnosedScan,
        jobs::Work,
        keymap::{AppAction, ListAction, Movement},
        messages::{Jump, ScreenName, Tab},
        step::Step,
    },
};

impl DoctorScreen {
    /// The marked findings, or else those of the selected row.
    fn chosen(&self) -> Vec<usize> {
        if self.marked.is_empty() {
            return self.selected_findings();
        }
        let mut marked: Vec<_> = self.marked.iter().copied().collect();
        marked.sort_unstable();
        marked
    }

    /// Proposes the cures. A single finding without one is opened in the editor, at its line.
    pub(super) fn fix(&self, app: &App) -> Option<Step> {
        let examined = self.examined.clone()?;
        let findings = self.chosen();
        let first = examined.finding(*findings.first()?);
        if findings
            .iter()
            .any(|position| Cure::of(examined.finding(*position)).is_some())
        {
            return Some(changes::propose(Cures { examined, findings }));
        }
        if first.problem.code == Code::LockMismatch {
            return Some(Step::act(AppAction::Restore));
        }
        if first.problem.code == Code::OverBudget {
            return Some(Step::Show(ScreenName::Budget));
        }
        if findings.len() == 1 && first.path.is_file() {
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

    /// Copies findings as a compiler would print them, to be pasted into an agent or an issue.
    pub(super) fn copy(&self) -> Vec<Step> {
        let Some(examined) = &self.examined else {
            return Vec::new();
        };
        let mut lines = String::new();
        for position in self.chosen() {
            let finding = examined.finding(position);
            let line = match finding.problem.line {
                Some(line) => format!(":{line}"),
                None => String::new(),
            };
            lines += &format!(
                "{}{line}: {}\n",
                finding.path.display(),
                finding.problem.message
            );
        }
        vec![Step::Copy(lines), Step::say("Copied the findings.")]
    }
}

struct Cures {
    examined: Arc<DiagnosedScan>,
    findings: Vec<usize>,
}

impl Change for Cures {
    fn plan(&self, _work: &Work) -> Result<Plan> {
        let findings = self
            .findings
            .iter()
            .map(|position| self.examined.finding(*position));
        cures::plan(&self.examined.snapshot.deck, findings)
    }
}

/// The step that shows where a finding is.
pub fn way_to(examined: &DiagnosedScan, position: usize) -> Option<Step> {
    let finding = examined.finding(position);
    let line = finding.problem.line;
    match examined.skill_of(finding) {
        Some(skill) if skill.path() == finding.path => {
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
        None if finding.problem.code == Code::OverBudget => Some(Step::Show(ScreenName::Budget)),
        None if finding.path.is_file() => Some(files::show(finding.path.clone())),
        None => None,
    }
}
