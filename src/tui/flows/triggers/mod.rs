//! Running a skill's triggers: who judges, consent, the run and its result.

pub mod describe;
pub mod sets;

use std::{path::PathBuf, sync::Arc};

use crate::{
    core::{
        agent::{Skill, profiles::Agent},
        context::Context,
        measure::{
            optimize::{Method, rounds},
            runs,
            runs::RunOptions,
            triggers,
            triggers::{Judge, TriggerTest},
        },
        model::Model,
        sys::{env::Env, error::Result, outline::Section},
    },
    tui::{
        dialogs::{Field, Form, FormContent, FormText, Sheet},
        flows::{bench, optimize},
        jobs::{Job, Pace, Work},
        step::Step,
        text::Doc,
    },
};

#[derive(Clone)]
pub enum Purpose {
    Evaluate,
    /// To try this description against the present one.
    Try(String),
    /// To have this model rewrite the description in rounds.
    Improve(Model),
}

/// Asks how the triggers are to be run. For a skill without any, it first asks where to get some.
pub fn start(context: &Context, skill: &Skill, purpose: Purpose) -> Step {
    let form = ask_how(context, skill, purpose);
    if triggers::exist_for(&context.env, skill) {
        return form;
    }
    sets::choose_source(context, skill, form)
}

/// The job that does the same, for where no context is at hand.
#[derive(Clone)]
struct Start(Skill, Purpose);

impl From<Start> for Step {
    fn from(start: Start) -> Self {
        Self::work(start)
    }
}

impl Job for Start {
    fn run(&self, work: &Work) -> Result<Vec<Step>> {
        Ok(vec![start(work.context(), &self.0, self.1.clone())])
    }
}

fn ask_how(context: &Context, skill: &Skill, purpose: Purpose) -> Step {
    let agents = Judge::agents_for(context, skill);
    let model = Model::choose(context, None).ok();
    let mut titles: Vec<_> = agents.iter().map(|agent| agent.title()).collect();
    titles.extend(model.as_ref().map(|_| "your model"));
    titles.push("a guess from words");
    Step::open(Form::new(JudgeForm {
        skill: skill.clone(),
        purpose,
        agents,
        model,
        judge: Field::choice("Judge", &titles),
        repeats: Field::preset("Repeats", &runs::DEFAULT_REPEATS.to_string()),
        kept_runs: Field::choice("Kept runs", &["use them", "run all again"]),
        path: Field::line("File", ""),
    }))
}

#[derive(Clone)]
struct JudgeForm {
    skill: Skill,
    purpose: Purpose,
    /// The field `judge` offers these, then the model, and then the ranking.
    agents: Vec<Agent>,
    model: Option<Model>,
    judge: Field,
    repeats: Field,
    kept_runs: Field,
    path: Field,
}

impl JudgeForm {
    fn chosen_model(&self) -> Option<&Model> {
        self.model
            .as_ref()
            .filter(|_| self.judge.chosen() == self.agents.len())
    }
}

impl FormContent for JudgeForm {
    fn fields(&mut self) -> Vec<&mut Field> {
        if self.judge.chosen() < self.agents.len() {
            return vec![
                &mut self.judge,
                &mut self.repeats,
                &mut self.kept_runs,
                &mut self.path,
            ];
        }
        vec![&mut self.judge, &mut self.path]
    }

    fn text(&self, _env: &Env) -> FormText {
        let mut note = match self.chosen_model() {
            Some(model) => format!("The catalogue and the requests go to {}.", model.destination()),
            None if self.judge.chosen() < self.agents.len() => "Your agent gets each request, and is watched until it loads a skill. You see the cost first.".to_owned(),
            None if self.agents.is_empty() && self.model.is_none() => "There is no agent on PATH and no model to ask. A guess often differs from what they choose.".to_owned(),
            None => "It is free, and often differs from what an agent chooses.".to_owned(),
        };
        if let Purpose::Improve(model) = &self.purpose {
            note += &format!(
                "\nThe skill and the requests that it fails go to {}.",
                model.destination()
            );
        }
        note += "\nWithout a file, the triggers are the skill's own and yours.";
        FormText::new(
            format!("Run the triggers of {}", self.skill.name()),
            &note,
            "next",
        )
    }

    fn submit(&self, env: &Env) -> Result<Step> {
        let judge = match (self.agents.get(self.judge.chosen()), self.chosen_model()) {
            (Some(agent), _) => Judge::Agent(RunOptions {
                agent: Some(*agent),
                repeats: self.repeats.count(runs::MAX_REPEATS)?,
                is_fresh: self.kept_runs.chosen() == 1,
                ..RunOptions::default()
            }),
            (None, Some(model)) => Judge::Model(model.clone()),
            (None, None) => Judge::Proxy,
        };
        let setup = Setup {
            skill: self.skill.clone(),
            judge,
            path: self.path.optional_text().map(|path| env.expand(path)),
        };
        Ok(Step::work(Prepare(setup, self.purpose.clone())))
    }

    fn way_back(&self) -> Option<Step> {
        Some(describe::resume(&self.skill, None, &self.held_work()?))
    }

    fn held_work(&self) -> Option<String> {
        self.purpose.description()
    }
}

impl Purpose {
    fn description(&self) -> Option<String> {
        match self {
            Self::Try(description) => Some(description.clone()),
            Self::Evaluate | Self::Improve(_) => None,
        }
    }
}

/// The user's answers, which hold for the next try too.
#[derive(Clone)]
pub struct Setup {
    skill: Skill,
    judge: Judge,
    path: Option<PathBuf>,
}

/// The job that reads the triggers, works out the cost, and asks before an agent is run.
struct Prepare(Setup, Purpose);

impl Job for Prepare {
    fn held_work(&self) -> Option<String> {
        self.1.description()
    }

    fn run(&self, work: &Work) -> Result<Vec<Step>> {
        let Self(setup, purpose) = self;
        let test = Arc::new(TriggerTest::prepare(
            work.context(),
            &work.deck().listing,
            &setup.skill,
            setup.path.as_deref(),
            setup.judge.clone(),
        )?);
        let estimate = match purpose {
            Purpose::Evaluate => test.estimate(&[None], 0)?,
            Purpose::Try(description) => test.estimate_contest(description)?,
            Purpose::Improve(model) => {
                let method = Method::Triggers {
                    test,
                    rounds: rounds::DEFAULT_ROUNDS,
                };
                return Ok(vec![optimize::make_with(model, &setup.skill, method)]);
            }
        };

        let run = match purpose.description() {
            Some(description) => Step::work(describe::Try {
                setup: setup.clone(),
                test,
                description,
            }),
            None => Step::work(Evaluate(setup.clone(), test)),
        };
        let Some((_, notice)) = estimate.filter(|(cost, _)| !cost.is_free()) else {
            return Ok(vec![run]);
        };
        let mut sheet = bench::ask_to_run(work, &notice, run);
        if let Some(description) = purpose.description() {
            sheet = sheet
                .button(
                    "esc",
                    "back",
                    describe::resume(&setup.skill, Some(setup), &description),
                )
                .holding(description);
        }
        Ok(vec![Step::open(sheet)])
    }
}

struct Evaluate(Setup, Arc<TriggerTest>);

impl Job for Evaluate {
    fn pace(&self) -> Pace {
        Pace::slow(format!("Running the triggers of {}", self.0.skill.name()))
    }

    fn run(&self, work: &Work) -> Result<Vec<Step>> {
        let Self(setup, test) = self;
        let evaluation = test.run(None, &test.triggers, work.monitor)?;
        let sheet = result_sheet(work, &setup.skill, evaluation.outline())
            .button(
                "e",
                "edit the description",
                describe::ask(work.env(), &setup.skill, Some(setup)),
            )
            .button("a", "add a trigger", sets::ask_for_one(&setup.skill, ""));
        Ok(vec![Step::open(sheet)])
    }
}

fn result_sheet(work: &Work, skill: &Skill, mut sections: Vec<Section>) -> Sheet {
    // A sheet opens at its top, so the result comes before the queries.
    sections.reverse();
    let mut doc = Doc::default();
    doc.sections(&sections, work.keys());
    Sheet::new(format!("Triggers of {}", skill.name()), doc)
}
