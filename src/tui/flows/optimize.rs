//! Choosing how to make a candidate, promoting an accepted one, and whether git sees the artifacts.

use std::path::Path;

use super::{
    bench,
    bench::{Purpose, draft},
    changes,
    changes::Change,
};
use crate::{
    core::{
        agent::{Agent, Skill},
        change::Plan,
        context::Context,
        measure::{
            optimize,
            optimize::{Method, Optimization, Outcome, Request, Scoring, policy, policy::Policy},
        },
        model::Model,
        sys::{
            env::Env,
            error::{ErrorKind, Result},
        },
    },
    tui::{
        dialogs::{Field, Form, FormContent, FormText, Item, Menu, Sheet},
        flows::{review::Review, triggers},
        jobs::{Job, Pace, Work},
        keymap::SkillsAction,
        step::Step,
        text::Doc,
    },
};

/// Offers the ways to optimize a skill.
pub fn choose_method(context: &Context, skill: &Skill, optimization: &Optimization) -> Step {
    let mut items = Vec::new();
    if let Some(path) = &optimization.waiting {
        items.push(Item::keyed(
            "w",
            "Review the waiting candidate",
            "",
            review(skill, path),
        ));
    }
    items.push(Item::keyed(
        "b",
        "Bench",
        "runs its tasks with and without it",
        Step::act(SkillsAction::Bench),
    ));
    let improve = bench::ask_how(context, skill, Purpose::Improve).unwrap_or_else(Step::Fail);
    items.push(Item::keyed(
        "r",
        "Improve on its tasks",
        "edits it in rounds, and tests the result",
        improve,
    ));
    items.push(draft::item(context, skill));
    items.push(Item::keyed(
        "t",
        "Tidy",
        "cuts spacing, reports repeats; needs no model",
        make(skill, Method::Tidy),
    ));

    items.push(asking_model(
        context,
        "i",
        "Rewrite by instruction",
        |model| ask_for_instruction(skill, model),
    ));
    items.push(asking_model(
        context,
        "d",
        "Improve the description against triggers",
        |model| triggers::start(context, skill, triggers::Purpose::Improve(model)),
    ));
    items.push(Item::keyed(
        "D",
        "Edit the description",
        "and try old against new",
        Step::act(SkillsAction::Describe),
    ));
    items.push(Item::keyed(
        "e",
        "Edit it by hand",
        "then review, measure if you like, and save",
        make(skill, Method::Copy),
    ));

    let file_form = Form::new(FileForm {
        skill: skill.clone(),
        path: Field::line("File", ""),
    });
    items.push(Item::keyed(
        "f",
        "Take a candidate from a file",
        "",
        Step::open(file_form),
    ));
    if optimization.best().is_some() {
        items.push(Item::keyed(
            "p",
            "Promote the accepted version",
            "so that agents load it",
            promote(skill),
        ));
    }
    Step::open(Menu::new(
        format!("Optimize {}", skill.name()),
        "choose",
        items,
    ))
}

/// A menu's item for something that needs a model. Where none is set up, it offers the user's agent.
pub fn asking_model(
    context: &Context,
    key: &'static str,
    label: &str,
    step: impl FnOnce(Model) -> Step,
) -> Item {
    match Model::offered(context) {
        Ok(model) => {
            let remark = format!("asks {}", model.agent().map_or("a model", Agent::title));
            Item::keyed(key, label, &remark, step(model))
        }
        Err(error) => Item::keyed(
            key,
            label,
            "needs a model, or an installed agent",
            Step::Fail(error),
        ),
    }
}

/// Opens the candidate in a file for review.
pub fn review(skill: &Skill, path: &Path) -> Step {
    make(skill, Method::File(path.to_owned()))
}

/// Offers to make the accepted version the source.
pub fn promote(skill: &Skill) -> Step {
    changes::propose(Promote(skill.clone()))
}

fn make(skill: &Skill, method: Method) -> Step {
    start(Request::new(skill, method))
}

/// Carries out a request, and shows what comes of it.
pub fn start(request: Request) -> Step {
    Step::work(Optimize {
        request,
        agent_as_model: None,
    })
}

pub fn make_with(model: &Model, skill: &Skill, method: Method) -> Step {
    Step::work(Optimize {
        request: Request::new(skill, method),
        agent_as_model: model.agent(),
    })
}

struct Optimize {
    request: Request,
    agent_as_model: Option<Agent>,
}

impl Job for Optimize {
    fn pace(&self) -> Pace {
        let name = self.request.skill.name();
        match (&self.request.method, &self.request.scoring) {
            _ if self.request.runs_agent() && self.request.bench().is_some() => {
                Pace::slow(format!("Benching {name}"))
            }
            (Method::Instruction(_) | Method::Triggers { .. }, _) => {
                Pace::slow(format!("Optimizing {name}"))
            }
            (_, Scoring::Command(_)) => Pace::slow(format!("Measuring {name}")),
            _ => Pace::Quick,
        }
    }

    fn held_work(&self) -> Option<String> {
        Review::of(&self.request)?.unsaved_text()
    }

    fn way_back(&self) -> Option<Step> {
        Review::of(&self.request).map(Step::work)
    }

    fn run(&self, work: &Work) -> Result<Vec<Step>> {
        let Self {
            request,
            agent_as_model,
        } = self;
        let context = work.context().with_agent_as_model(*agent_as_model);
        let deck = work.deck();
        let outcome = bench::showing_grid(work, &request.skill, |on_change| {
            optimize::run(&context, &deck.store, request, work.monitor, on_change)
        });

        match (outcome, Review::of(request)) {
            (Ok(outcome), _) => Ok(vec![show(work, request, outcome)]),
            // A candidate that could not be measured is opened for review again.
            (Err(error), Some(review)) if error.kind == ErrorKind::Cancelled => {
                Ok(vec![review.sheet(work)])
            }
            (Err(error), Some(review)) => Ok(vec![review.sheet(work), Step::Fail(error)]),
            (Err(error), None) => Err(error),
        }
    }
}

fn show(work: &Work, request: &Request, outcome: Outcome) -> Step {
    match outcome {
        Outcome::Made(trial) => {
            let review = Review {
                skill: request.skill.clone(),
                trial: *trial,
            };
            match request.method {
                Method::Copy => review.edit(),
                _ => review.sheet(work),
            }
        }
        Outcome::NoGain(no_gain) => {
            let mut doc = Doc::default();
            doc.rows_of(&no_gain.outline(), work.keys());
            Step::open(Sheet::new(
                format!("No candidate for {}", request.skill.name()),
                doc,
            ))
        }
        Outcome::NeedsConsent(estimate) => {
            let review = Review::of(&estimate.agreed);
            let mut sheet = bench::ask_to_run(work, &estimate.notice, start(estimate.agreed));
            if let Some(review) = review {
                sheet = sheet
                    .holding(review.unsaved_text().unwrap_or_default())
                    .button("esc", "back", Step::work(review));
            }
            Step::open(sheet)
        }
    }
}

fn ask_for_instruction(skill: &Skill, model: Model) -> Step {
    Step::open(Form::new(InstructionForm {
        skill: skill.clone(),
        model,
        instruction: Field::sentence("Instruction", ""),
    }))
}

#[derive(Clone)]
struct InstructionForm {
    skill: Skill,
    model: Model,
    instruction: Field,
}

impl FormContent for InstructionForm {
    fn fields(&mut self) -> Vec<&mut Field> {
        vec![&mut self.instruction]
    }

    fn text(&self, _env: &Env) -> FormText {
        let note = format!(
            "The skill's text and your instruction go to {}.",
            self.model.destination()
        );
        FormText::new(
            format!("What should improve in {}?", self.skill.name()),
            &note,
            "send",
        )
    }

    fn submit(&self, _env: &Env) -> Result<Step> {
        Ok(make_with(
            &self.model,
            &self.skill,
            Method::Instruction(self.instruction.text()),
        ))
    }
}

#[derive(Clone)]
struct FileForm {
    skill: Skill,
    path: Field,
}

impl FormContent for FileForm {
    fn fields(&mut self) -> Vec<&mut Field> {
        vec![&mut self.path]
    }

    fn text(&self, _env: &Env) -> FormText {
        FormText::new("Candidate file", "The path of a whole SKILL.md.", "review")
    }

    fn submit(&self, env: &Env) -> Result<Step> {
        Ok(make(&self.skill, Method::File(self.path.path(env)?)))
    }
}

struct Promote(Skill);

impl Change for Promote {
    fn plan(&self, work: &Work) -> Result<Plan> {
        optimize::plan_promote(&work.deck().store, &self.0)
    }
}

/// Offers to share the artifacts if git ignores them, and otherwise to ignore them.
pub fn switch_policy() -> Step {
    changes::propose(SwitchPolicy)
}

struct SwitchPolicy;

impl Change for SwitchPolicy {
    fn plan(&self, work: &Work) -> Result<Plan> {
        let are_ignored = work.snapshot.policy() == Some(Policy::SourceOnly);
        policy::plan_switch(work.env(), &work.deck().store, are_ignored)
    }
}
