//! The inbox: looking for corrections, and accepting, rewording or dismissing what was found.

use super::{changes, changes::Change};
use crate::{
    core::{
        agent::Agent,
        change::Plan,
        context::Context,
        learn::{batch, batch::SavedLearning, inbox::Finding, reflect},
        model::Model,
        sys::{env::Env, error::Result, text},
    },
    tui::{
        dialogs::{Field, Form, FormContent, FormPosition, FormText, Item, Menu, Sheet},
        jobs::{Job, Pace, Work},
        keymap::AppAction,
        step::Step,
        text::{Doc, span},
        theme,
    },
};

/// Looks for corrections in this project's recent transcripts.
pub fn reflect() -> Step {
    Step::work(Reflect::AsSetUp)
}

/// Asks whether a model may read this project's recent transcripts: the configured model, or else the user's agent.
pub fn offer_reader(context: &Context) -> Result<Step> {
    let model = Model::offered(context)?;
    let (title, reader) = match model.agent() {
        Some(agent) => (
            "Have your agent look for corrections?",
            format!("{}, on your login and with its tools off", agent.title()),
        ),
        None => ("Have your model look for corrections?", model.destination()),
    };

    let mut doc = Doc::default();
    doc.text(&format!("This project's recent conversations go to {reader}. That is one question for each skill."), theme::PLAIN);
    doc.gap();
    doc.text(
        &format!(
            "{} Whatever it finds waits in the inbox.",
            reflect::WHAT_A_MODEL_GETS
        ),
        theme::QUIET,
    );
    let read = Step::work(Reflect::ByModel(model.agent()));
    Ok(Step::open(Sheet::new(title, doc).button("y", "read", read)))
}

enum Reflect {
    /// By the rules, unless the settings choose a model.
    AsSetUp,
    /// By the model that the user has just agreed to. The agent is set if it stands in as that model.
    ByModel(Option<Agent>),
}

impl Job for Reflect {
    fn pace(&self) -> Pace {
        Pace::slow("Looking for corrections")
    }

    fn run(&self, work: &Work) -> Result<Vec<Step>> {
        let context = match self {
            Self::AsSetUp => work.context().clone(),
            Self::ByModel(agent) => work
                .context()
                .with_agent_as_model(*agent)
                .with_consent_to_read(),
        };
        let request = reflect::Request {
            transcript: None,
            dry_run: false,
        };
        let findings = reflect::run(&context, &request, work.monitor)?;

        let mut outcome = format!("{}.", text::count(findings.len(), "new finding"));
        if findings.is_empty() && !reflect::uses_model(&context) {
            let key = work.keys().key(AppAction::ReflectByAgent);
            outcome += &format!(" {key} has your agent read the conversations, which finds more.");
        }
        Ok(vec![Step::Rescan, Step::say(outcome)])
    }
}

pub fn accept(findings: Vec<Finding>) -> Step {
    changes::commit(Settle::Accept(findings))
}

/// Dismisses findings and removes learnings, as one change.
pub fn remove(learnings: Vec<SavedLearning>, findings: Vec<Finding>) -> Step {
    changes::commit(Settle::Remove(learnings, findings))
}

enum Settle {
    Accept(Vec<Finding>),
    Remove(Vec<SavedLearning>, Vec<Finding>),
}

impl Change for Settle {
    fn plan(&self, work: &Work) -> Result<Plan> {
        match self {
            Self::Accept(findings) => batch::plan_accept(work.env(), findings),
            Self::Remove(learnings, findings) => {
                batch::plan_remove(work.env(), learnings, findings)
            }
        }
    }
}

/// Opens a finding for editing, on its row. Saving accepts it.
pub fn reword(finding: &Finding) -> Step {
    Step::open(Form::new(RewordForm {
        text: Field::sentence("Learning", &finding.text),
        finding: finding.clone(),
    }))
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
        Ok(accept(vec![Finding {
            text: self.text.text(),
            ..self.finding.clone()
        }]))
    }

    fn placement(&self) -> FormPosition {
        FormPosition::OnSelectedRow
    }
}

/// Asks which other skill some findings are about, and accepts them for that one.
pub fn choose_skill(findings: Vec<Finding>) -> Step {
    Step::work(ChooseSkill(findings))
}

struct ChooseSkill(Vec<Finding>);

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
            let reassigned = |finding: &Finding| Finding {
                skill: name.to_string(),
                ..finding.clone()
            };
            let findings = self.0.iter().map(reassigned).collect();
            items.push(Item::new([span(&name, theme::PLAIN)]).step(accept(findings)));
        }
        let title = format!(
            "Save {} for which skill?",
            text::count(self.0.len(), "learning")
        );
        Ok(vec![Step::open(
            Menu::new(title, "accept", items).searchable(),
        )])
    }
}
