//! The answers of `bench`.

use serde::Serialize;

use crate::core::{
    agent::Agent,
    measure::{
        bench,
        bench::{LeftOut, Results, Run, Verdict, tasks::Task},
        runs::Cost,
    },
};

/// The answer of `bench`.
#[derive(Serialize)]
pub struct Benched<'a> {
    verdict: Verdict,
    score: f64,
    baseline_score: f64,
    p: f64,
    /// The runs that were newly made.
    runs: usize,
    agent: Agent,
    against: &'a str,
    repeats: usize,
    tasks: Vec<TaskResult<'a>>,
    left_out: &'a [LeftOut],
}

#[derive(Serialize)]
struct TaskResult<'a> {
    id: &'a str,
    prompt: &'a str,
    model_written: bool,
    score: f64,
    baseline_score: f64,
    /// Whether any run with the skill loaded it.
    activated: bool,
    runs: &'a [Run],
    baseline_runs: &'a [Run],
}

impl<'a> Benched<'a> {
    pub fn new(results: &'a Results) -> Self {
        let comparison = results.comparison();
        let mut tasks = Vec::new();
        for row in &results.rows {
            tasks.push(TaskResult {
                id: &row.id,
                prompt: &row.prompt,
                model_written: row.is_model_written,
                score: row.skill.score(),
                baseline_score: row.baseline.score(),
                activated: row.skill.activations() > 0,
                runs: &row.skill.runs,
                baseline_runs: &row.baseline.runs,
            });
        }
        Self {
            verdict: comparison.verdict,
            score: comparison.score,
            baseline_score: comparison.baseline_score,
            p: comparison.p,
            runs: results.new_runs,
            agent: results.agent,
            against: &results.baseline_label,
            repeats: results.repeats,
            tasks,
            left_out: &results.left_out,
        }
    }
}

/// The answer of a dry run.
#[derive(Serialize)]
pub struct Planned<'a> {
    agent: Agent,
    runs: usize,
    planned_runs: usize,
    kept_runs: usize,
    left_out: &'a [LeftOut],
}

impl<'a> Planned<'a> {
    pub fn new(cost: Cost, left_out: &'a [LeftOut]) -> Self {
        Self {
            agent: cost.agent,
            runs: 0,
            planned_runs: cost.runs,
            kept_runs: cost.kept_runs,
            left_out,
        }
    }
}

/// The answer of `bench --list`.
#[derive(Serialize)]
pub struct Listed<'a> {
    tasks: Vec<ListedTask<'a>>,
}

#[derive(Serialize)]
struct ListedTask<'a> {
    id: &'a str,
    prompt: &'a str,
    model_written: bool,
    /// Why it cannot be run, if it cannot.
    left_out: Option<&'a str>,
    checks: Vec<ListedCheck<'a>>,
}

#[derive(Serialize)]
struct ListedCheck<'a> {
    text: &'a str,
    weight: f64,
    /// Whether it goes to a judge.
    judged: bool,
    left_out: Option<String>,
}

impl<'a> Listed<'a> {
    pub fn new(tasks: &'a [Task]) -> Self {
        Self {
            tasks: tasks.iter().map(ListedTask::new).collect(),
        }
    }
}

impl<'a> ListedTask<'a> {
    fn new(task: &'a Task) -> Self {
        let mut checks = Vec::new();
        for check in &task.checks {
            checks.push(ListedCheck {
                text: &check.text,
                weight: check.weight,
                judged: check.is_prose(),
                left_out: bench::flaw_of(check),
            });
        }
        Self {
            id: &task.id,
            prompt: &task.prompt,
            model_written: task.is_model_written,
            left_out: task.obstacle.as_deref(),
            checks,
        }
    }
}
