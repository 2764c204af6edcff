//! Getting triggers without writing a file: typed, from the user's own requests, or drafted by a model.

use super::{Purpose, Start};
use crate::{
    core::{
        agent::Skill,
        change::Plan,
        context::Context,
        learn::activity::Activity,
        measure::{
            private_tests,
            triggers::{Trigger, start},
        },
        model::Model,
        sys::{env::Env, error::Result},
    },
    tui::{
        dialogs::{Field, Form, FormContent, FormText, Item, Menu, Sheet},
        flows::{changes, changes::Change, optimize},
        jobs::{Job, Pace, Work},
        step::Step,
        text::Doc,
        theme,
    },
};

pub(super) fn choose_source(context: &Context, skill: &Skill, from_file: Step) -> Step {
    let items = [
        Item::keyed(
            "a",
            "Type a request",
            "that should load it, or should not",
            ask_for_one(skill, ""),
        ),
        Item::keyed(
            "r",
            "Start from your requests",
            "that led to it or to a rival",
            Step::work(FromRequests(skill.clone())),
        ),
        optimize::asking_model(context, "n", "Draft requests and near misses", |model| {
            offer_draft(skill, model)
        }),
        Item::keyed("f", "Take them from a file", "", from_file),
    ];
    Step::open(Menu::new(
        format!("{} has no triggers", skill.name()),
        "choose",
        items,
    ))
}

fn review(work: &Work, skill: &Skill, plan: Plan) -> Vec<Step> {
    vec![Step::open(changes::question_then(
        work,
        Doc::default(),
        plan,
        Some(Start(skill.clone(), Purpose::Evaluate)),
    ))]
}

pub fn ask_for_one(skill: &Skill, request: &str) -> Step {
    Step::open(Form::new(TriggerForm {
        skill: skill.clone(),
        query: Field::sentence("Request", request),
        expectation: Field::choice("It should", &["load the skill", "not load it"]),
    }))
}

#[derive(Clone)]
struct TriggerForm {
    skill: Skill,
    query: Field,
    expectation: Field,
}

impl FormContent for TriggerForm {
    fn fields(&mut self) -> Vec<&mut Field> {
        vec![&mut self.query, &mut self.expectation]
    }

    fn text(&self, _env: &Env) -> FormText {
        let note = "It is run with the skill's own triggers, and kept on this machine until you put it into the skill.";
        FormText::new(
            format!("Keep a trigger for {}", self.skill.name()),
            note,
            "keep",
        )
    }

    fn submit(&self, _env: &Env) -> Result<Step> {
        let trigger = Trigger {
            query: self.query.text(),
            should_trigger: self.expectation.chosen() == 0,
        };
        Ok(changes::commit(KeepTrigger(self.skill.clone(), trigger)))
    }
}

struct KeepTrigger(Skill, Trigger);

impl Change for KeepTrigger {
    fn plan(&self, work: &Work) -> Result<Plan> {
        private_tests::plan_trigger(work.env(), &self.0, self.1.clone())
    }

    fn afterwards(&self) -> Option<Step> {
        Some(Start(self.0.clone(), Purpose::Evaluate).into())
    }
}

struct FromRequests(Skill);

impl Job for FromRequests {
    fn run(&self, work: &Work) -> Result<Vec<Step>> {
        let listing = &work.deck().listing;
        let activity = Activity::read(work.env(), listing, work.monitor)?;
        Ok(review(
            work,
            &self.0,
            start::plan_from_requests(work.env(), listing, &activity, &self.0)?,
        ))
    }
}

fn offer_draft(skill: &Skill, model: Model) -> Step {
    let mut doc = Doc::default();
    doc.text(&format!("The skill and its rivals' descriptions go to {}. You read the requests before they are saved.", model.destination()), theme::PLAIN);
    let sheet = Sheet::new(format!("Draft triggers for {}?", skill.name()), doc);
    Step::open(sheet.button("y", "draft", Step::work(Draft(skill.clone(), model))))
}

struct Draft(Skill, Model);

impl Job for Draft {
    fn pace(&self) -> Pace {
        Pace::slow(format!("Drafting triggers for {}", self.0.name()))
    }

    fn run(&self, work: &Work) -> Result<Vec<Step>> {
        let Self(skill, model) = self;
        Ok(review(
            work,
            skill,
            start::plan_draft(
                work.context(),
                &work.deck().listing,
                skill,
                model,
                work.monitor,
            )?,
        ))
    }
}
