//! The doctor's list of everything that is wrong.

use super::files;
use crate::{
    core::{
        diagnose::doctor::{Diagnosis, PlacedProblem},
        host::Skill,
        skill::problem::Code,
        sys::{error::Result, file, text},
    },
    tui::{
        dialogs::{Item, Menu},
        jobs::{Job, Pace, Work},
        keymap::AppAction,
        remedies,
        screens::skills::{Jump, Tab},
        step::Step,
        text::{Doc, span},
        theme,
    },
};

/// How many lines of the diff between two copies show.
const DIFF_LINES: usize = 60;

pub fn open() -> Step {
    Step::work(Examine)
}

struct Examine;

impl Job for Examine {
    fn pace(&self) -> Pace {
        Pace::slow("Examining")
    }

    fn run(&self, work: &Work) -> Result<Vec<Step>> {
        let diagnosis = Diagnosis::of(work.deck());
        work.task.check()?;

        let mut items: Vec<_> = diagnosis
            .problems
            .iter()
            .map(|placed| item(work, placed))
            .collect();
        let mut overview = Doc::default();
        overview.sections(&diagnosis.outline(work.env()), work.keys());
        let line = span(
            &format!("{:33}the roots that were scanned, and totals", "info"),
            theme::QUIET,
        );
        items.push(Item::new([line]).preview(overview));

        let title = format!(
            "Doctor: {}",
            text::count(diagnosis.problems.len(), "problem")
        );
        Ok(vec![Step::open(
            Menu::new(title, "go to it", items).searchable(),
        )])
    }
}

fn item(work: &Work, placed: &PlacedProblem) -> Item {
    let problem = &placed.problem;
    let skill = placed.skill.map(|index| &work.deck().skills()[index]);
    let subject = match skill {
        Some(skill) => skill.name().into(),
        None => file::name_of(&placed.path),
    };
    let line = [
        span(
            &format!("{:8}", problem.severity()),
            theme::tone(problem.tone()),
        ),
        span(&format!("{:25}", text::fit(&subject, 24)), theme::STRONG),
        span(&problem.message, theme::PLAIN),
    ];
    Item::new(line)
        .preview(preview(work, placed))
        .step(way_to(placed, skill))
}

fn preview(work: &Work, placed: &PlacedProblem) -> Doc {
    let mut place = work.env().short(&placed.path);
    if let Some(line) = placed.problem.line {
        place += &format!(":{line}");
    }
    let mut doc = Doc::default();
    doc.text(&place, theme::STRONG);
    doc.problem(&placed.problem);
    if let Some(remedy) = &placed.remedy {
        doc.text(&remedies::words(remedy, work.keys()), theme::QUIET);
    }
    doc.text(
        &remedies::words(&placed.problem.code.remedy(), work.keys()),
        theme::QUIET,
    );
    doc.diff(&placed.diff[..placed.diff.len().min(DIFF_LINES)]);
    doc
}

/// The step that shows where a problem is.
fn way_to(placed: &PlacedProblem, skill: Option<&Skill>) -> Option<Step> {
    let line = placed.problem.line;
    match skill {
        Some(skill) if skill.path() == placed.path => {
            let tab = if line.is_some() {
                Tab::Source
            } else {
                Tab::Details
            };
            Some(
                Jump {
                    line,
                    ..Jump::to(skill).on_tab(tab)
                }
                .into(),
            )
        }
        Some(skill) => Some(Jump::to(skill).into()),
        None if placed.problem.code == Code::OverBudget => Some(Step::act(AppAction::Catalog)),
        None if placed.path.is_file() => Some(files::show(placed.path.clone())),
        None => None,
    }
}
