//! Sets: making one, using it in a project, and the table of projects.

use std::path::PathBuf;

use super::changes;
use crate::{
    core::{
        agent::{Skill, catalog::Gauge},
        inspect::projects,
        install::{
            sets,
            sets::{SetChange, Sets},
        },
        skill::naming,
        sys::{env::Env, error::Result, text},
    },
    tui::{
        dialogs::{Field, Form, FormContent, FormText, Item, Menu, Sheet},
        jobs::{Job, Pace, Work},
        step::Step,
        text::{Doc, span},
        theme,
    },
};

const WIDEST_PATH: usize = 32;

/// Shows the sets for this project. The selected skill can be put into one.
pub fn choose(selected: Option<Skill>) -> Step {
    Step::work(ListSets {
        selected,
        project: None,
    })
}

struct ListSets {
    selected: Option<Skill>,
    /// The project to choose for, if it is not this one.
    project: Option<PathBuf>,
}

impl Job for ListSets {
    fn run(&self, work: &Work) -> Result<Vec<Step>> {
        let env = work.env();
        let sets = Sets::load(env)?;
        let project = self.project.clone().unwrap_or_else(|| sets::project(env));
        let propose = |change| {
            Step::work(Propose {
                change,
                project: self.project.clone(),
            })
        };
        let mut items = Vec::new();
        for (name, set) in &sets.sets {
            let is_used = sets.used_in(&project).contains(&name.as_str());
            let (sign, change) = match is_used {
                true => (span("● ", theme::GOOD), SetChange::Drop(vec![name.clone()])),
                false => (span("○ ", theme::QUIET), SetChange::Use(vec![name.clone()])),
            };
            let facts = format!(
                "  {}, used in {}",
                text::count(set.skills.len(), "skill"),
                text::count(set.projects.len(), "project")
            );
            let mut preview = Doc::default();
            preview.text(
                &Vec::from_iter(set.skills.iter().map(String::as_str)).join(", "),
                theme::PLAIN,
            );
            let item = Item::new([sign, span(name, theme::STRONG), span(&facts, theme::QUIET)])
                .step(propose(change))
                .preview(preview);
            items.push(item.button("X", "delete", propose(SetChange::Delete(name.clone()))));
        }
        if let Some(skill) = &self.selected {
            items.push(Item::keyed(
                "a",
                &format!("Put {} into a set", skill.name()),
                "or mark several first",
                ask_for_name(vec![skill.clone()]),
            ));
        }
        items.push(Item::keyed(
            "p",
            "Projects against sets",
            "with what each costs",
            show_projects(),
        ));
        Ok(vec![Step::open(Menu::new(
            format!("Sets in {}", env.short(&project)),
            "use or drop",
            items,
        ))])
    }
}

pub fn ask_for_name(skills: Vec<Skill>) -> Step {
    Step::open(Form::new(NameForm {
        skills,
        name: Field::line("Name", ""),
    }))
}

#[derive(Clone)]
struct NameForm {
    skills: Vec<Skill>,
    name: Field,
}

impl FormContent for NameForm {
    fn fields(&mut self) -> Vec<&mut Field> {
        vec![&mut self.name]
    }

    fn text(&self, _env: &Env) -> FormText {
        let note = "Name a new set, or one that is to get them too. They will load only in the projects that use it.";
        FormText::new(
            format!("Which set gets {}?", Skill::names(&self.skills)),
            note,
            "review",
        )
    }

    fn submit(&self, _env: &Env) -> Result<Step> {
        let name = self.name.text().trim().to_owned();
        naming::ensure_valid(&name)?;
        Ok(Step::work(Propose {
            change: SetChange::Add(name, self.skills.clone()),
            project: None,
        }))
    }
}

struct Propose {
    change: SetChange,
    project: Option<PathBuf>,
}

impl Job for Propose {
    fn run(&self, work: &Work) -> Result<Vec<Step>> {
        let plan = match &self.project {
            Some(project) => {
                let there = work.context().in_folder(project)?;
                sets::plan(&there.env, &there.listing(), &self.change)?
            }
            None => sets::plan(work.env(), &work.deck().listing, &self.change)?,
        };
        if plan.is_empty() {
            return Ok(vec![changes::offer(work, plan)]);
        }

        let mut doc = Doc::default();
        doc.notes(&plan, work.keys());
        let sheet = Sheet::new(format!("{}?", plan.title), doc);
        let afterwards = match self.change {
            SetChange::Add(..) => Some(ShowSets),
            _ => None,
        };
        Ok(vec![Step::open(sheet.button(
            "y",
            "apply",
            changes::apply_then(plan, afterwards),
        ))])
    }
}

#[derive(Clone)]
struct ShowSets;

impl From<ShowSets> for Step {
    fn from(_: ShowSets) -> Self {
        choose(None)
    }
}

pub fn show_projects() -> Step {
    Step::work(ListProjects)
}

struct ListProjects;

impl Job for ListProjects {
    fn pace(&self) -> Pace {
        Pace::slow("Adding up each project")
    }

    fn run(&self, work: &Work) -> Result<Vec<Step>> {
        let sets = Sets::load(work.env())?;
        let mut items = Vec::new();
        for project in projects::known(work.context(), &sets, work.monitor) {
            let is_over = project.gauge.as_ref().is_some_and(Gauge::is_over);
            let mut row = vec![
                span(
                    &text::column(&work.env().short(&project.path), WIDEST_PATH),
                    theme::STRONG,
                ),
                span(
                    &format!(" {:22}", project.describe_cost()),
                    if is_over {
                        theme::WARNING
                    } else {
                        theme::QUIET
                    },
                ),
            ];
            for name in sets.sets.keys() {
                row.push(if project.sets.contains(name) {
                    span(&format!(" ● {name}"), theme::GOOD)
                } else {
                    span(&format!(" ○ {name}"), theme::QUIET)
                });
            }
            items.push(Item::new(row).step(Step::work(ListSets {
                selected: None,
                project: Some(project.path),
            })));
        }
        if items.is_empty() {
            return Ok(vec![Step::say(
                "No project is known yet. Start skilldeck in one.",
            )]);
        }
        Ok(vec![Step::open(Menu::new(
            "Projects, their catalogues and their sets",
            "choose its sets",
            items,
        ))])
    }
}
