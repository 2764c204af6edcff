//! Switching, moving, removing and repairing the chosen skills.

use super::{changes, changes::Change};
use crate::{
    core::{
        agent::{Scope, Skill, placement::Destination},
        change::Plan,
        inspect::diagnose::{check, check::SkillProblems},
        install::{relocate, remove},
        skill::problem,
        switch,
        sys::error::{Error, Result},
    },
    tui::{
        dialogs::Sheet,
        jobs::{Job, Work},
        keymap::SkillsAction,
        messages::Jump,
        step::Step,
        text::Doc,
    },
};

/// Switches skills on if all are off, and otherwise off.
pub fn flip(skills: Vec<Skill>) -> Step {
    changes::propose(switch::Request::Flip(skills))
}

/// Links in the skills that are not installed yet, and ignores the others.
pub fn link_in(mut skills: Vec<Skill>) -> Result<Step> {
    skills.retain(Skill::is_uninstalled);
    if skills.is_empty() {
        let error = Error::refused("that skill is installed already");
        return Err(error.hint("This is for the skills of a repository that you are working in."));
    }
    Ok(flip(skills))
}

impl Change for switch::Request {
    fn plan(&self, work: &Work) -> Result<Plan> {
        switch::plan(work.env(), &work.deck().listing, self)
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

/// Moves the project's skills to the user, and any others to the project.
pub fn relocate(skills: Vec<Skill>) -> Step {
    Step::work(OfferMove(skills))
}

struct OfferMove(Vec<Skill>);

impl Job for OfferMove {
    fn run(&self, work: &Work) -> Result<Vec<Step>> {
        let Self(skills) = self;
        let all_in_project = skills.iter().all(|skill| skill.scope() == Scope::Project);
        let destination = if all_in_project {
            Destination::User
        } else {
            Destination::Project
        };
        let relocation = relocate::plan(work.env(), &work.deck().listing, skills, destination)?;
        let follow = relocation.first_file.map(Jump::to_file);
        Ok(vec![Step::open(changes::question_then(
            work,
            Doc::default(),
            relocation.plan,
            follow,
        ))])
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
        let plan = check::plan_fix(work.env(), &work.deck().listing, skills)?;
        if !plan.is_empty() {
            return Ok(vec![changes::offer(work, plan)]);
        }

        let mut doc = Doc::default();
        for SkillProblems { skill, problems } in check::run(&work.deck().check_rules, skills) {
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
