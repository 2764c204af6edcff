//! Making a candidate, reviewing it, and running a trigger set.

use std::path::PathBuf;

use super::{
    Editing,
    changes::{self, Change},
};
use crate::{
    core::{
        change,
        context::Context,
        host::Skill,
        model::Model,
        optimize::{Optimization, build, tidy, trial::Trial, tune},
        sys::{diff, error::Result, task::Task, text},
        triggers::{self, Judge, TriggerTest},
    },
    tui::{
        overlays::{Form, Item, Menu, Purpose, Sheet},
        step::Step,
        text::Doc,
        theme,
        workers::Snapshot,
    },
};

#[derive(Clone)]
pub enum Attempt {
    Tidy,
    Instruction(String),
    Triggers(PathBuf),
    File(PathBuf),
    Editor,
}

#[derive(Clone)]
pub enum Job {
    Try(Skill, Attempt),
    Review(Trial),
    Measure(Trial, String),
    Evaluate(Skill, PathBuf, Judge),
    Build { optimized: bool },
}

impl Job {
    pub fn is_quick(&self) -> bool {
        matches!(
            self,
            Self::Try(_, Attempt::Tidy | Attempt::File(_) | Attempt::Editor)
                | Self::Review(_)
                | Self::Build { .. }
        )
    }

    pub fn run(self, snapshot: &Snapshot, task: &Task) -> Result<Vec<Step>> {
        let (deck, context, env) = (&snapshot.deck, &snapshot.deck.context, snapshot.deck.env());
        let trial = match self {
            Self::Try(skill, attempt) => match (Trial::begin(&deck.store, &skill)?, attempt) {
                (trial, Attempt::Editor) => {
                    return Ok(vec![Step::edit(Editing::Candidate(Box::new(trial)))]);
                }
                (trial, Attempt::Tidy) => trial.tidied(),
                (trial, Attempt::File(path)) => trial.with_file(&path)?,
                (trial, Attempt::Instruction(instruction)) => {
                    trial.rewritten(env, &Model::choose(context, None)?, &instruction, task)?
                }
                (trial, Attempt::Triggers(path)) => {
                    let test = TriggerTest::new(context, &deck.listing, &skill, Judge::Proxy)?;
                    tune::tune(
                        env,
                        trial,
                        &test,
                        &Model::choose(context, None)?,
                        &triggers::load(&path)?,
                        tune::DEFAULT_ROUNDS,
                        task,
                    )?
                }
            },
            Self::Review(trial) => trial,
            Self::Measure(trial, script) => trial.measured(env, &script, task)?,
            Self::Evaluate(skill, path, judge) => {
                let evaluation = TriggerTest::new(context, &deck.listing, &skill, judge)?.run(
                    env,
                    &text::one_line(skill.description()),
                    &triggers::load(&path)?,
                    task,
                )?;
                let mut doc = Doc::default();
                doc.sections(&evaluation.outline().into_iter().rev().collect::<Vec<_>>());
                return Ok(vec![Step::open(Sheet::new(
                    format!("Triggers of {}", skill.name()),
                    doc,
                ))]);
            }
            Self::Build { optimized } => {
                let plan = change::apply_fresh(env, || {
                    build::plan(&deck.listing, &deck.store, optimized)
                })?;
                return Ok(changes::done(&plan));
            }
        };
        Ok(vec![review(trial)])
    }
}

fn review(trial: Trial) -> Step {
    let redundancies = trial.redundancies();
    if trial.is_idle() && !redundancies.is_empty() {
        let mut doc = Doc::default();
        doc.sections(&[tidy::outline(&redundancies)]);
        return Step::open(Sheet::new("There is nothing to tidy", doc));
    }
    if trial.candidate == trial.source && trial.tuning.is_none() {
        return Step::Say(
            if trial.is_idle() {
                "There is nothing to tidy."
            } else {
                "The candidate is identical to the source."
            }
            .into(),
        );
    }
    let (mut doc, passes) = (Doc::default(), trial.failures().is_empty());
    doc.rows_of(&trial.outline());
    doc.text(
        if passes {
            "Accepting keeps it as an artifact. Agents load only the source until you promote it."
        } else {
            "The gate does not let this through. Edit it, or give it scores from your own evaluation."
        },
        theme::QUIET,
    );
    if !redundancies.is_empty() {
        doc.sections(&[tidy::outline(&redundancies)]);
    }
    doc.rule();
    doc.diff(&diff::lines(&trial.source, &trial.candidate));
    let record = |promote| {
        Change::Record {
            trial: trial.clone(),
            promote,
        }
        .commit()
    };
    let reject = match (passes, trial.is_waiting()) {
        (false, _) => record(false),
        (true, true) => Change::Discard(trial.clone()).commit(),
        (true, false) => Step::Say("The candidate was dropped.".into()),
    };
    let sheet = Sheet::new(format!("A candidate for {}", trial.name()), doc)
        .button_if(passes, "y", "accept", || record(false))
        .button_if(passes, "p", "promote", || record(true))
        .button(
            "e",
            "edit",
            Step::edit(Editing::Candidate(Box::new(trial.clone()))),
        )
        .button(
            "s",
            "scores",
            Step::open(Form::new(Purpose::Scores(trial.clone()), "")),
        )
        .button(
            "m",
            "measure",
            Step::open(Form::new(Purpose::Evaluator(trial.clone()), "")),
        )
        .button("n", "reject", reject)
        // Tidying again costs nothing; any other candidate took work.
        .button_if(!trial.is_tidied(), "esc", "keep for later", || {
            Change::Hold(trial.clone()).commit()
        });
    Step::open(sheet.holding(if trial.is_tidied() || trial.is_waiting() {
        String::new()
    } else {
        trial.candidate.clone()
    }))
}

fn trigger_file(context: &Context, skill: &Skill) -> String {
    context.env.short(&triggers::default_path(skill))
}

pub fn menu(context: &Context, skill: &Skill, status: &Optimization) -> Menu {
    let attempt = |attempt| Step::work(Job::Try(skill.clone(), attempt));
    let model = Model::choose(context, None).map(|model| model.destination());
    let with_model = |form: &dyn Fn(String) -> Form| {
        model
            .clone()
            .map_or_else(Step::Fail, |to| Step::open(form(to)))
    };
    let needs = if model.is_ok() {
        "asks a model"
    } else {
        "needs a model, and none is set up"
    };
    let mut items = Vec::from_iter(status.waiting.clone().map(|path| {
        Item::keyed(
            "w",
            "Review the waiting candidate",
            "",
            attempt(Attempt::File(path)),
        )
    }));
    items.extend([
        Item::keyed(
            "t",
            "Tidy",
            "cuts spacing, reports repeats; needs no model",
            attempt(Attempt::Tidy),
        ),
        Item::keyed(
            "i",
            "Rewrite by instruction",
            needs,
            with_model(&|to| Form::new(Purpose::Instruction(skill.clone(), to), "")),
        ),
        Item::keyed(
            "d",
            "Improve the description against triggers",
            needs,
            with_model(&|to| {
                Form::new(
                    Purpose::Tuning(skill.clone(), to),
                    &trigger_file(context, skill),
                )
            }),
        ),
        Item::keyed(
            "e",
            "Edit a copy",
            "in your editor",
            attempt(Attempt::Editor),
        ),
        Item::keyed(
            "f",
            "Take a candidate from a file",
            "",
            Step::open(Form::new(Purpose::CandidateFile(skill.clone()), "")),
        ),
    ]);
    items.extend(status.best().map(|_| {
        Item::keyed(
            "p",
            "Promote the accepted version",
            "so that agents load it",
            Change::Promote(skill.clone()).propose(),
        )
    }));
    Menu::new(format!("Optimize {}", skill.name()), "choose", items)
}

pub fn evaluation_menu(context: &Context, skill: &Skill) -> Step {
    let form = |judge| {
        Step::open(Form::new(
            Purpose::Triggers(skill.clone(), judge),
            &trigger_file(context, skill),
        ))
    };
    let Ok(model) = Model::choose(context, None) else {
        return form(Judge::Proxy);
    };
    let items = [
        Item::keyed(
            "p",
            "skilldeck's own ranking",
            "a proxy; free and instant",
            form(Judge::Proxy),
        ),
        Item::keyed(
            "m",
            "The model",
            &model.destination(),
            form(Judge::Model(model)),
        ),
    ];
    Step::open(Menu::new("Who judges the triggers?", "choose", items))
}

pub fn build_menu() -> Menu {
    let items = [
        ("s", "From the sources", false),
        ("o", "With the accepted optimized texts", true),
    ];
    Menu::new(
        "Build .specmem/agent_memory.json",
        "build",
        items.map(|(key, label, optimized)| {
            Item::keyed(key, label, "", Step::work(Job::Build { optimized }))
        }),
    )
}
