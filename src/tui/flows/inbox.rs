//! The inbox: looking for corrections, and accepting, rewording or dismissing each finding.

use super::{
    changes::{self, Change},
    delivery,
};
use crate::{
    core::{
        change::Plan,
        context::Context,
        host::{Host, hooks::HookScope},
        learn::{
            inbox::{self, Finding},
            reflect,
        },
        memory::Memory,
        model::Model,
        sys::{
            env::Env,
            error::{Error, Result},
            text,
        },
    },
    tui::{
        dialogs::{Field, Form, FormContent, FormText, Item, Menu, Sheet},
        jobs::{Job, Pace, Work},
        keymap::AppAction,
        step::Step,
        text::{Doc, span},
        theme,
    },
};

pub fn open() -> Step {
    Step::work(ShowInbox::Always)
}

/// Looks for corrections in this project's recent transcripts.
pub fn reflect() -> Step {
    Step::work(Reflect { agent: None })
}

/// Asks whether a model may read this project's recent transcripts: the user's own, or else their agent.
pub fn offer_reader(context: &Context) -> Result<Step> {
    let Some(agent) = Model::offered(context)?.agent() else {
        let error = Error::refused("a model is set up, so no agent stands in");
        return Err(
            error.hint("Reflect asks it once [model] in the settings has its name or its command.")
        );
    };
    let mut doc = Doc::default();
    let words = format!(
        "What you typed in this project's recent conversations goes to {}, on your login and with its tools off. That is one question for each conversation.",
        agent.title()
    );
    doc.text(&words, theme::PLAIN);
    let read = Step::work(Reflect { agent: Some(agent) });
    Ok(Step::open(
        Sheet::new("Have your agent look for corrections?", doc).button("y", "read", read),
    ))
}

struct Reflect {
    /// The agent that reads, if the user has agreed to one.
    agent: Option<Host>,
}

impl Job for Reflect {
    fn pace(&self) -> Pace {
        Pace::slow("Looking for corrections")
    }

    fn run(&self, work: &Work) -> Result<Vec<Step>> {
        let request = reflect::Request {
            transcript: None,
            dry_run: false,
        };
        let context = work.context().with_agent_as_model(self.agent);
        let findings = reflect::run(&context, &request, work.task)?;
        let mut steps = vec![
            Step::Rescan,
            Step::say(format!("{}.", text::count(findings.len(), "new finding"))),
        ];
        steps.extend(ShowInbox::UnlessEmpty.run(work)?);
        Ok(steps)
    }
}

#[derive(Clone, Copy, PartialEq)]
enum ShowInbox {
    Always,
    UnlessEmpty,
}

impl Job for ShowInbox {
    fn run(&self, work: &Work) -> Result<Vec<Step>> {
        let waiting = inbox::waiting(work.env())?;
        if waiting.is_empty() {
            return Ok(if *self == Self::Always {
                vec![explain_empty_inbox()]
            } else {
                Vec::new()
            });
        }
        let items = waiting.into_iter().map(|finding| item(work.env(), finding));
        Ok(vec![Step::open(Menu::new("Inbox", "accept", items))])
    }
}

fn explain_empty_inbox() -> Step {
    let mut doc = Doc::default();
    doc.text("When you correct an agent after it has used a skill, the correction waits here for you to make it a learning.", theme::PLAIN);
    let sheet = Sheet::new("The inbox is empty", doc)
        .button(
            "r",
            "read recent transcripts",
            Step::act(AppAction::Reflect),
        )
        .button(
            "a",
            "have your agent read them",
            Step::act(AppAction::ReflectByAgent),
        )
        .button(
            "h",
            "install the hook",
            delivery::install_hook(HookScope::User),
        );
    Step::open(sheet)
}

fn item(env: &Env, finding: Finding) -> Item {
    let reword = Form::new(RewordForm {
        text: Field::sentence("Learning", &finding.text),
        finding: finding.clone(),
    });
    Item::new([
        span(&format!("{:18} ", finding.skill), theme::ACCENT),
        span(&finding.text, theme::PLAIN),
    ])
    .preview(preview(env, &finding))
    .step(accept(finding.clone()))
    .button("e", "edit", Step::open(reword))
    .button("s", "reassign", Step::work(ChooseSkill(finding.clone())))
    .button("x", "dismiss", changes::commit(Settle::Dismiss(finding)))
}

fn preview(env: &Env, finding: &Finding) -> Doc {
    let mut doc = Doc::default();
    doc.hanging(
        [span("learning  ", theme::QUIET)],
        [span(&finding.text, theme::PLAIN)],
    );
    doc.hanging(
        [span("you said  ", theme::QUIET)],
        [span(&finding.quote, theme::INJECTED)],
    );
    if let Ok(memory) = Memory::resolve(env, &finding.skill) {
        let tier = memory.default_tier(env);
        let path = env.short(&memory.tier(tier).path);
        let reach = if tier.reaches_every_project(env) {
            "  which reaches every project"
        } else {
            ""
        };
        doc.hanging(
            [span("saves to  ", theme::QUIET)],
            [span(&path, theme::PLAIN), span(reach, theme::WARNING)],
        );
    }
    doc
}

fn accept(finding: Finding) -> Step {
    changes::commit(Settle::Accept(finding))
}

enum Settle {
    Accept(Finding),
    Dismiss(Finding),
}

impl Change for Settle {
    fn plan(&self, work: &Work) -> Result<Plan> {
        match self {
            Self::Accept(finding) => finding.plan_accept(work.env(), None),
            Self::Dismiss(finding) => finding.plan_dismiss(work.env()),
        }
    }

    fn afterwards(&self) -> Option<Step> {
        Some(Step::work(ShowInbox::UnlessEmpty))
    }
}

#[derive(Clone)]
struct RewordForm {
    finding: Finding,
    text: Field,
}

impl FormContent for RewordForm {
    fn fields(&mut self) -> Vec<&mut Field> {
        vec![&mut self.text]
    }

    fn text(&self, _env: &Env) -> FormText {
        let finding = &self.finding;
        FormText::new(
            format!("A learning for {}", finding.skill),
            &format!("From: \"{}\"", finding.quote),
            "accept",
        )
    }

    fn submit(&self, _env: &Env) -> Result<Step> {
        Ok(accept(Finding {
            text: self.text.text(),
            ..self.finding.clone()
        }))
    }

    fn way_back(&self) -> Option<Step> {
        Some(open())
    }
}

/// Asks which other skill a finding is about.
struct ChooseSkill(Finding);

impl Job for ChooseSkill {
    fn run(&self, work: &Work) -> Result<Vec<Step>> {
        let mut names: Vec<_> = work
            .deck()
            .skills()
            .iter()
            .map(|skill| skill.memory_name())
            .collect();
        names.sort();
        names.dedup();

        let mut items = Vec::new();
        for name in names {
            let reassigned = Finding {
                skill: name.to_string(),
                ..self.0.clone()
            };
            items.push(Item::new([span(&name, theme::PLAIN)]).step(accept(reassigned)));
        }
        let menu = Menu::new("Save the learning for which skill?", "accept", items);
        Ok(vec![Step::open(menu.searchable())])
    }
}
