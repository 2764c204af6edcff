//! Optimizing as a user asks for it: from a request to a candidate, and from its verdict to a plan.

use std::path::PathBuf;

use super::{Store, trial::Trial, tune};
use crate::core::{
    agent::{Listing, Skill},
    change::Plan,
    context::Context,
    measure::triggers::{
        Judge, TriggerTest, {self},
    },
    model::Model,
    sys::{error::Result, monitor::Monitor},
};

/// A request for a candidate.
#[derive(Debug, Clone)]
pub struct Request {
    pub method: Method,
    /// The model to ask, instead of the one in the settings.
    pub model: Option<String>,
    pub scoring: Scoring,
    /// Who gave the scores, for the report.
    pub evaluator: Option<String>,
    /// A remark for the report.
    pub notes: String,
}

/// How a candidate is made.
#[derive(Debug, Clone)]
pub enum Method {
    /// It starts as a copy of the source, for the user to edit.
    Copy,
    /// Spacing is cut, and no word is changed.
    Tidy,
    /// It is read from this file.
    File(PathBuf),
    /// A model rewrites the source by this instruction.
    Instruction(String),
    /// A model improves the description against the trigger set in a file.
    Triggers {
        path: PathBuf,
        judge: Judge,
        rounds: usize,
    },
}

/// Where the scores of the source and the candidate come from.
#[derive(Debug, Clone)]
pub enum Scoring {
    /// They are given. Where one is not, the static score stands in.
    Given {
        before: Option<f64>,
        after: Option<f64>,
    },
    /// This shell command measures each.
    Command(String),
}

impl Request {
    /// A request that leaves the judgement to the static score.
    pub fn by(method: Method) -> Self {
        Self {
            method,
            model: None,
            scoring: Scoring::Given {
                before: None,
                after: None,
            },
            evaluator: None,
            notes: String::new(),
        }
    }

    /// Makes the candidate, and scores it. Nothing is written.
    pub fn make(
        &self,
        context: &Context,
        listing: &Listing,
        store: &Store,
        skill: &Skill,
        monitor: &Monitor,
    ) -> Result<Trial> {
        let env = &context.env;
        let unchanged = Trial::begin(store, skill)?;
        if let Scoring::Given { before, after } = self.scoring {
            // Bad scores are refused before a model is paid for.
            unchanged.clone().scored(before, after)?;
        }

        let model = || Model::choose(context, self.model.as_deref());
        let made = match &self.method {
            Method::Copy => unchanged,
            Method::Tidy => unchanged.tidied(),
            Method::File(path) => unchanged.with_file(&env.expand(path))?,
            Method::Instruction(instruction) => {
                unchanged.rewritten(env, &model()?, instruction, monitor)?
            }
            Method::Triggers {
                path,
                judge,
                rounds,
            } => {
                let triggers = triggers::load(&env.expand(path))?;
                let test = TriggerTest::new(context, listing, skill, judge.clone())?;
                // A set that is too small is refused before a missing model is.
                tune::split(&triggers)?;
                tune::tune(
                    env,
                    unchanged,
                    &test,
                    &model()?,
                    &triggers,
                    *rounds,
                    monitor,
                )?
            }
        };

        let mut trial = match &self.scoring {
            Scoring::Given { before, after } => made.scored(*before, *after)?,
            Scoring::Command(script) => made.measured(env, script, monitor)?,
        };
        if let Some(name) = &self.evaluator {
            trial = trial.evaluated_by(name);
        }
        trial.notes = self.notes.clone();
        Ok(trial)
    }
}

/// What becomes of a candidate that passes the gate.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum IfAccepted {
    /// It is kept beside the source, which agents go on loading.
    Keep,
    /// It also replaces the source.
    Promote,
}

/// Plans recording the gate's verdict on a candidate.
pub fn plan_verdict(
    context: &Context,
    listing: &Listing,
    skill: &Skill,
    trial: &Trial,
    if_accepted: IfAccepted,
) -> Result<Plan> {
    let mut plan = trial.plan_record(if_accepted == IfAccepted::Promote)?;
    listing.note_namesakes(&mut plan, &context.env, skill);
    Ok(plan)
}
