//! Checking Wave's pipelines, and provisioning a step.

use super::{changes, changes::Change};
use crate::{
    core::{
        change::Plan,
        install::wave::{
            pipeline,
            pipeline::Wave,
            provision,
            provision::{ADAPTERS, Request},
        },
        sys::{env::Env, error::Result},
    },
    tui::{
        dialogs::{Field, Form, FormContent, FormText, Item, Menu, Sheet},
        jobs::{Job, Work},
        keymap::AppAction,
        step::Step,
        text::{Doc, span},
        theme,
    },
};

pub fn preflight() -> Step {
    Step::work(Preflight)
}

struct Preflight;

impl Job for Preflight {
    fn run(&self, work: &Work) -> Result<Vec<Step>> {
        let wave = Wave::open(work.env())?;
        let declared = wave.preflight(work.env(), &work.deck().listing, None)?;
        let mut doc = Doc::default();
        doc.sections(&pipeline::outline(&declared), work.keys());

        let mut sheet =
            Sheet::new("Preflight", doc).button("i", "install", Step::act(AppAction::Install));
        let steps = step_items(&wave);
        if !steps.is_empty() {
            let menu = Menu::new("Provision which step?", "choose", steps).searchable();
            sheet = sheet.button("p", "provision a step", Step::open(menu));
        }
        Ok(vec![Step::open(sheet)])
    }
}

/// One item for each step of each pipeline that can be read.
fn step_items(wave: &Wave) -> Vec<Item> {
    let adapters = ADAPTERS.map(|adapter| adapter.agent.title());
    let mut items = Vec::new();
    for pipeline in wave.pipelines().flatten() {
        for step in &pipeline.steps {
            let form = ProvisionForm {
                pipeline: pipeline.name.clone(),
                step: step.id.clone(),
                workspace: Field::line("Workspace", ""),
                adapter: Field::choice("Agent", &adapters),
            };
            let skills = Vec::from_iter(wave.skills_of(&pipeline, step)).join(", ");
            let line = [
                span(&format!("{} › {}  ", pipeline.name, step.id), theme::STRONG),
                span(&skills, theme::QUIET),
            ];
            items.push(Item::new(line).step(Step::open(Form::new(form))));
        }
    }
    items
}

#[derive(Clone)]
struct ProvisionForm {
    pipeline: String,
    step: String,
    workspace: Field,
    adapter: Field,
}

impl FormContent for ProvisionForm {
    fn fields(&mut self) -> Vec<&mut Field> {
        vec![&mut self.workspace, &mut self.adapter]
    }

    fn text(&self, _env: &Env) -> FormText {
        FormText::new(
            format!("Provision step {}", self.step),
            "The workspace is the folder in which the agent will run the step.",
            "preview",
        )
    }

    fn submit(&self, env: &Env) -> Result<Step> {
        Ok(changes::propose(Request {
            pipeline: self.pipeline.clone(),
            step: self.step.clone(),
            adapter: ADAPTERS[self.adapter.chosen()].agent,
            workspace: self.workspace.path(env)?,
        }))
    }
}

impl Change for Request {
    fn plan(&self, work: &Work) -> Result<Plan> {
        provision::plan(work.env(), &work.deck().listing, self)
    }
}
