//! The answers of `score-skill`, `optimize` and `optimized-status`.

use std::borrow::Cow;

use serde::Serialize;

use super::path;
use crate::core::{
    agent::Skill,
    measure::{
        optimize,
        optimize::{
            Optimization, OptimizationState, Proof, Trial, Tuning,
            policy::Policy,
            rounds,
            rounds::Training,
            specmem::{agent_memory, static_score},
            tidy,
        },
    },
};

/// The answer of `score-skill`.
#[derive(Serialize)]
pub struct Score<'a> {
    score: f64,
    issues: &'a [String],
}

impl<'a> Score<'a> {
    pub fn new(score: &'a static_score::StaticScore) -> Self {
        Self {
            score: score.value,
            issues: &score.issues,
        }
    }
}

/// The answer of `optimize` when its rounds have left the source as it is.
#[derive(Serialize)]
pub struct NoGain<'a> {
    accepted: bool,
    failures: [String; 1],
    training: &'a Training,
}

impl<'a> NoGain<'a> {
    pub fn new(no_gain: &'a rounds::NoGain) -> Self {
        Self {
            accepted: false,
            failures: [no_gain.reason()],
            training: &no_gain.training,
        }
    }
}

/// The answer of `optimize`.
#[derive(Serialize)]
pub struct Judged<'a> {
    accepted: bool,
    /// The rules that the candidate fails, in a dry run too.
    failures: Vec<String>,
    score_before: f64,
    score_after: f64,
    tokens_before: usize,
    tokens_after: usize,
    evaluator: String,
    /// The rounds of improving a description, as the artifact's report stores them.
    tuning: Option<&'a Tuning>,
    /// Whether the scores come from a measurement or the user, rather than from the static score.
    measured: bool,
    /// What the skill's tasks say of the candidate, as the artifact's report stores it.
    proof: Option<&'a Proof>,
    candidate_path: String,
    /// What tidying has found and left for the author to cut.
    redundancies: Vec<Redundancy>,
}

#[derive(Serialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
enum Redundancy {
    Repeat {
        line: usize,
        first_line: usize,
        text: String,
    },
    EmptySection {
        line: usize,
        text: String,
    },
}

impl<'a> Judged<'a> {
    pub fn new(trial: &'a Trial, accepted: bool) -> Self {
        let (score_before, score_after) = trial.scores();
        let (tokens_before, tokens_after) = trial.tokens();
        let redundancy = |found| match found {
            tidy::Redundancy::Repeat {
                line,
                first_line,
                text,
            } => Redundancy::Repeat {
                line,
                first_line,
                text,
            },
            tidy::Redundancy::EmptySection { line, text } => {
                Redundancy::EmptySection { line, text }
            }
        };
        Self {
            accepted,
            failures: trial.failures(),
            score_before,
            score_after,
            tokens_before,
            tokens_after,
            evaluator: trial.evaluator(),
            tuning: trial.score.tuning(),
            measured: trial.score != optimize::Score::Static,
            proof: trial.score.proof(),
            candidate_path: path(&trial.candidate_path()).into_owned(),
            redundancies: trial.redundancies().into_iter().map(redundancy).collect(),
        }
    }
}

/// The answer of `optimized-status`, with SpecMem's names for the fields.
#[derive(Serialize)]
pub struct Statuses<'a> {
    count: usize,
    skills: Vec<Status<'a>>,
    policy: Option<Policy>,
}

#[derive(Serialize)]
struct Status<'a> {
    title: &'a str,
    source_type: String,
    source_file: Cow<'a, str>,
    state: OptimizationState,
    reason: &'a str,
    artifact_dir: Cow<'a, str>,
    best_skill_path: Option<String>,
    report_path: Option<String>,
    score_before: Option<f64>,
    score_after: Option<f64>,
    measured: bool,
}

impl<'a> Statuses<'a> {
    pub fn new(statuses: &'a [(&Skill, Optimization)], policy: Option<Policy>) -> Self {
        let skills: Vec<_> = statuses
            .iter()
            .map(|(skill, status)| Status::new(skill, status))
            .collect();
        Self {
            count: skills.len(),
            skills,
            policy,
        }
    }
}

impl<'a> Status<'a> {
    fn new(skill: &'a Skill, status: &'a Optimization) -> Self {
        let (score_before, score_after) = status.scores().unzip();
        Self {
            title: skill.name(),
            source_type: format!("{}_skill", agent_memory::family(skill)),
            source_file: path(skill.path()),
            state: status.state,
            reason: &status.reason,
            artifact_dir: path(&status.folder),
            best_skill_path: status.best_path().map(|best| path(&best).into_owned()),
            report_path: status
                .report_path()
                .map(|report| path(&report).into_owned()),
            measured: status.is_measured(),
            score_before,
            score_after,
        }
    }
}
