//! Switching, moving, removing and repairing the chosen skills.

use super::{changes, changes::Change};
use crate::{
    core::{
        agent::{
            Scope, Skill, View, Why, catalog,
            placement::{Destination, Placement},
        },
        change::Plan,
        inspect::diagnose::{check, check::SkillProblems},
        install::{relocate, remove},
        skill::problem,
        switch,
        sys::error::Result,
    },
    tui::{
        dialogs::{Item, Menu, Sheet},
        jobs::{Job, Work},
        keymap::SkillsAction,
        messages::Jump,
        step::Step,
        text::{Doc, span},
        theme,
    },
};

/// Switches skills on if all are off, and otherwise off.
pub fn flip(skills: Vec<Skill>) -> Step {
    Step::work(OfferFlip {
        skills,
        reach: Destination::User,
    })
}

/// Shows the plan. For the user's own skills, it offers the other reach too.
struct OfferFlip {
    skills: Vec<Skill>,
    reach: Destination,
}

impl Job for OfferFlip {
    fn run(&self, work: &Work) -> Result<Vec<Step>> {
        let listing = &work.deck().listing;
        let everywhere = switch::Request::Flip(self.skills.clone());
        let is_shared_and_on = |skill: &Skill| {
            skill.scope() != Scope::Project && !switch::is_off_somewhere(listing, skill)
        };
        let here = switch::plan_off_here(work.env(), listing, &self.skills).unwrap_or_default();
        if here.is_empty() || !self.skills.iter().all(is_shared_and_on) {
            return Ok(vec![changes::propose(everywhere)]);
        }
        let plan = match self.reach {
            Destination::User => everywhere.plan(work)?,
            Destination::Project => here,
        };
        let other = Self {
            skills: self.skills.clone(),
            reach: self.reach.other(),
        };
        let sheet = changes::question(work, Doc::default(), plan);
        Ok(vec![Step::open(sheet.button(
            "p",
            other.reach.reach(),
            Step::work(other),
        ))])
    }
}

/// Links in the skills that are not installed yet. For installed ones, it asks which agent is to get a link.
pub fn link_in(mut skills: Vec<Skill>) -> Step {
    if !skills.iter().any(Skill::is_uninstalled) {
        return Step::work(ChooseAgent(skills));
    }
    skills.retain(Skill::is_uninstalled);
    flip(skills)
}

struct ChooseAgent(Vec<Skill>);

impl Job for ChooseAgent {
    fn run(&self, work: &Work) -> Result<Vec<Step>> {
        let Self(skills) = self;
        let listing = &work.deck().listing;
        let item = |name: &str, remark: &str, wanted: Placement| {
            let line = [
                span(name, theme::PLAIN),
                span(&format!("  {remark}"), theme::QUIET),
            ];
            Item::new(line).step(changes::propose(switch::Request::Link(
                skills.clone(),
                wanted,
            )))
        };
        let mut items = Vec::new();
        for agent in listing.present_agents() {
            if skills
                .iter()
                .any(|skill| listing.seen_by(skill, agent).why == Why::Elsewhere)
            {
                items.push(item(
                    agent.title(),
                    "does not see it",
                    Placement::for_agents([agent]),
                ));
            }
        }
        let mut others = work.context().other_agents();
        others.sort_by_cached_key(|agent| !agent.is_present(work.env()));
        for agent in others {
            let remark = if agent.is_present(work.env()) {
                "is on this machine"
            } else {
                ""
            };
            let wanted = Placement {
                other_agents: vec![agent.clone()],
                ..Placement::default()
            };
            items.push(item(&agent.name, remark, wanted));
        }
        let title = format!("Link {} for which agent?", Skill::names(skills));
        Ok(vec![Step::open(
            Menu::new(title, "link", items).searchable(),
        )])
    }
}

/// Has an agent that gives its model names alone send descriptions.
pub struct SendDescriptions(pub View);

impl Change for SendDescriptions {
    fn plan(&self, work: &Work) -> Result<Plan> {
        catalog::plan_descriptions(work.env(), self.0)
    }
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
