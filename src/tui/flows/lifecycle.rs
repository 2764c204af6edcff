//! Switching, removing and repairing the chosen skills.

use super::changes::{self, Change};
use crate::{
    core::{
        change::Plan,
        diagnose::check::{self, Checked},
        host::Skill,
        install::{remove, toggle},
        skill::problem,
        sys::error::Result,
    },
    tui::{
        dialogs::Sheet,
        jobs::{Job, Work},
        keymap::SkillsAction,
        step::Step,
        text::Doc,
    },
};

/// Switches skills on if all are off, and otherwise off.
pub fn flip(skills: Vec<Skill>) -> Step {
    changes::propose(toggle::Request::Flip(skills))
}

impl Change for toggle::Request {
    fn plan(&self, work: &Work) -> Result<Plan> {
        toggle::plan(work.env(), &work.deck().listing, self)
    }
}

pub fn remove(skills: Vec<Skill>) -> Step {
    changes::propose(Remove(skills))
}

struct Remove(Vec<Skill>);

impl Change for Remove {
    fn plan(&self, work: &Work) -> Result<Plan> {
        remove::plan(work.env(), &work.deck().listing, &self.0)
    }
}

/// Offers the repairs that are safe. Where there are none, it lists what is wrong.
pub fn repair(skills: Vec<Skill>) -> Step {
    Step::work(OfferRepair(skills))
}

struct OfferRepair(Vec<Skill>);

impl Job for OfferRepair {
    fn run(&self, work: &Work) -> Result<Vec<Step>> {
        let Self(skills) = self;
        let plan = check::plan_fix(skills);
        if !plan.is_empty() {
            return Ok(vec![changes::offer(work, plan)]);
        }

        let mut doc = Doc::default();
        for Checked { skill, problems } in check::run(skills) {
            if !problems.is_empty() {
                doc.sections(&[problem::outline(skill.name(), &problems)], work.keys());
            }
        }
        if doc.blocks.is_empty() {
            return Ok(vec![Step::say("No problems.")]);
        }
        doc.gap();
        doc.notes(&plan, work.keys());
        let sheet = Sheet::new("These need your own hand", doc);
        Ok(vec![Step::open(sheet.button(
            "E",
            "open in the editor",
            Step::act(SkillsAction::OpenEditor),
        ))])
    }
}
