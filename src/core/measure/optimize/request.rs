//! From a user's request to a measured candidate. Nothing here writes to the skill or its artifact.

use std::{path::PathBuf, sync::Arc};

use super::{
    Proof, Score, Store, Trial,
    candidate::{Author, Candidate},
    evaluator, pending, rounds,
    rounds::{OnTasks, OnTriggers, Trained, Trainer},
    tidy,
    trial::{Original, Remarks},
};
use crate::core::{
    agent::Skill,
    context::Context,
    measure::{
        bench::{Bench, Results},
        runs::Cost,
        triggers::TriggerTest,
    },
    model::Model,
    sys::{
        error::{Error, Result},
        monitor::Monitor,
        outline::Section,
    },
};

#[derive(Clone)]
pub struct Request {
    pub skill: Skill,
    pub method: Method,
    pub scoring: Scoring,
    /// The model to ask, instead of the one in the settings.
    pub model: Option<String>,
    pub remarks: Remarks,
    /// Whether the user has agreed to the runs of their agent.
    is_agreed: bool,
}

/// How a candidate is made.
#[derive(Clone)]
pub enum Method {
    /// It starts as a copy of the source, for the user to edit.
    Copy,
    /// Spacing is cut, and no word is changed.
    Tidy,
    File(PathBuf),
    /// A model rewrites the source by this instruction.
    Instruction(String),
    /// A model edits the skill in rounds, and held-out tasks measure the result.
    Tasks {
        bench: Arc<Bench>,
        rounds: usize,
    },
    /// A model rewrites the description in rounds, and held-out queries measure the result.
    Triggers {
        test: Arc<TriggerTest>,
        rounds: usize,
    },
    /// It has been made already.
    Made(Box<Trial>),
}

/// How the candidate is measured once it has been made.
#[derive(Clone)]
pub enum Scoring {
    /// It keeps the score that it came with.
    None,
    Given {
        before: Option<f64>,
        after: Option<f64>,
    },
    /// This shell command measures the source and the candidate.
    Command(String),
    Tasks(Arc<Bench>),
}

pub enum Outcome {
    Made(Box<Trial>),
    /// Rounds of edits have left the source as it is.
    NoGain(rounds::NoGain),
    /// The user's agent has to run, which they must agree to first.
    NeedsConsent(Box<Estimate>),
}

/// What the runs will cost and touch.
pub struct Estimate {
    pub cost: Cost,
    pub notice: Section,
    /// The request that goes on from here, once the user has agreed.
    pub agreed: Request,
}

impl Request {
    /// A request that measures nothing beyond what its method does.
    pub fn new(skill: &Skill, method: Method) -> Self {
        Self {
            skill: skill.clone(),
            method,
            scoring: Scoring::None,
            model: None,
            remarks: Remarks::default(),
            is_agreed: false,
        }
    }

    /// A request to measure a candidate that is there.
    pub fn to_measure(skill: &Skill, trial: Trial, scoring: Scoring) -> Self {
        Self {
            scoring,
            ..Self::new(skill, Method::Made(Box::new(trial)))
        }
    }

    /// The candidate that it starts from, if it has one.
    pub fn trial(&self) -> Option<&Trial> {
        match &self.method {
            Method::Made(trial) => Some(trial),
            _ => None,
        }
    }

    /// The bench whose tasks it runs, if it runs any.
    pub fn bench(&self) -> Option<&Bench> {
        match (&self.method, &self.scoring) {
            (Method::Tasks { bench, .. }, _) | (_, Scoring::Tasks(bench)) => Some(bench),
            _ => None,
        }
    }

    /// Whether it will really run the user's agent, and not only ask for consent to that.
    pub fn runs_agent(&self) -> bool {
        self.is_agreed
    }

    fn ask_consent(&self, method: Method, cost: Cost, notice: Section) -> Outcome {
        let agreed = Self {
            method,
            is_agreed: true,
            ..self.clone()
        };
        Outcome::NeedsConsent(Box::new(Estimate {
            cost,
            notice,
            agreed,
        }))
    }
}

/// Makes a candidate and measures it. `on_change` gets the results of tasks as they come.
pub fn run(
    context: &Context,

    store: &Store,
    request: &Request,
    monitor: &Monitor,
    on_change: &dyn Fn(&Results),
) -> Result<Outcome> {
    // Bad scores are refused before a model is paid for.
    if let Scoring::Given { before, after } = request.scoring
        && let Some(score) = [before, after]
            .into_iter()
            .flatten()
            .find(|score| !score.is_finite())
    {
        let message = format!("the score {score} is not a finite number");
        return Err(Error::failed(message).hint("Give a number such as 0.74."));
    }

    let mut trial = match make(context, store, request, monitor, on_change)? {
        Outcome::Made(trial) => trial,
        other => return Ok(other),
    };
    trial.source.ensure_current()?;
    trial.remarks = request.remarks.clone();

    let source = &trial.source.text;
    trial.score = match &request.scoring {
        Scoring::None => return Ok(Outcome::Made(trial)),
        &Scoring::Given { before, after } if !trial.has_nothing_to_tidy() => Score::Given {
            before,
            after,
            by: "as given".into(),
        },
        Scoring::Command(script) if trial.is_worth_measuring() => {
            evaluator::measure(&context.env, script, &trial, monitor)?
        }
        Scoring::Tasks(bench) if trial.is_worth_measuring() => {
            let new = bench.version_with("candidate", &trial.candidate.text)?;
            let old = bench.version_with("source", source)?;
            if !request.is_agreed {
                let cost = bench.cost(&bench.tasks, &[&new, &old])?;
                return Ok(request.ask_consent(Method::Made(trial), cost, bench.notice(cost)));
            }
            let results = bench.compare(&bench.tasks, &new, &old, monitor, on_change)?;
            Score::Tasks(Proof::of(&results, source, &trial.candidate.text))
        }
        // No score would change the gate's decision.
        _ => return Ok(Outcome::Made(trial)),
    };
    Ok(Outcome::Made(trial))
}

fn make(
    context: &Context,

    store: &Store,
    request: &Request,
    monitor: &Monitor,
    on_change: &dyn Fn(&Results),
) -> Result<Outcome> {
    let env = &context.env;
    let source = Original::read(store, &request.skill)?;
    let model = request.model.as_deref();
    let candidate = match &request.method {
        Method::Made(trial) => return Ok(Outcome::Made(trial.clone())),
        Method::Copy => Candidate::new(&source.text, Author::User),
        Method::Tidy => Candidate::new(&tidy::tidy(&source.text), Author::Tidying),
        Method::File(path) => Candidate::read(&env.expand(path))?,
        Method::Instruction(instruction) => Candidate::rewritten(
            env,
            &source.text,
            &Model::choose(context, model)?,
            instruction,
            monitor,
        )?,
        Method::Tasks { bench, rounds } => {
            let trainer = OnTasks::new(bench, model, monitor, on_change)?;
            if !request.is_agreed {
                let (cost, notice) = trainer.estimate(*rounds)?;
                return Ok(request.ask_consent(request.method.clone(), cost, notice));
            }
            return in_rounds(source, *rounds, &trainer, monitor);
        }
        Method::Triggers { test, rounds } => {
            let trainer = OnTriggers::new(context, test, model, monitor)?;
            if !request.is_agreed
                && let Some((cost, notice)) = trainer.estimate(*rounds)?
            {
                return Ok(request.ask_consent(request.method.clone(), cost, notice));
            }
            return in_rounds(source, *rounds, &trainer, monitor);
        }
    };

    let mut trial = Trial::unmeasured(source, candidate);
    if trial.is_waiting() {
        trial = pending::resume(trial)?;
    }
    Ok(Outcome::Made(Box::new(trial)))
}

fn in_rounds(
    source: Original,
    rounds: usize,
    trainer: &impl Trainer,
    monitor: &Monitor,
) -> Result<Outcome> {
    Ok(
        match rounds::train(&source.text, rounds, trainer, monitor)? {
            Trained::Edited(candidate, score) => Outcome::Made(Box::new(Trial {
                score: *score,
                ..Trial::unmeasured(source, candidate)
            })),
            Trained::NoGain(no_gain) => Outcome::NoGain(no_gain),
        },
    )
}
