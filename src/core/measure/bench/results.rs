//! The grid of a bench: each task's runs with each of two versions. A skill's latest is kept for the browser.

use std::path::PathBuf;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Bench, Comparison, Graded, LeftOut, ReadyTask, Run, Version, verdict};
use crate::core::{
    agent::{Agent, Skill},
    learn::memory::Memory,
    sys::{
        env::Env,
        error::Result,
        hash,
        outline::{Section, Tone},
        store,
        store::Record,
        text,
    },
};

/// The results of a bench, whole or so far.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Results {
    pub agent: Agent,
    /// The name of the version that is on trial.
    pub label: String,
    pub baseline_label: String,
    pub repeats: usize,
    pub rows: Vec<TaskRow>,
    pub left_out: Vec<LeftOut>,
    /// How many runs were paid for, and not kept from earlier.
    pub new_runs: usize,
    pub began_at: Timestamp,
    /// A hash of the skill's text and its learnings when the bench began.
    pub skill_hash: String,
    /// Whether these are the demo's made-up results.
    pub is_sample: bool,
}

impl Record for Results {
    const VERSION: u32 = 1;
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct TaskRow {
    pub id: String,
    pub prompt: String,
    pub is_model_written: bool,
    pub skill: Cell,
    pub baseline: Cell,
}

/// One task's runs with one version.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Cell {
    pub runs: Vec<Run>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Side {
    #[default]
    Skill,
    Baseline,
}

impl Side {
    pub const BOTH: [Self; 2] = [Self::Skill, Self::Baseline];
}

impl Cell {
    pub fn score(&self) -> f64 {
        verdict::mean(&self.runs.iter().map(Run::score).collect::<Vec<_>>())
    }

    /// In how many of the runs the skill was loaded.
    pub fn activations(&self) -> usize {
        self.runs.iter().filter(|run| run.was_activated).count()
    }

    /// The checks that any of the runs failed, each once.
    pub fn failures(&self) -> Vec<&Graded> {
        let mut failures: Vec<&Graded> = Vec::new();
        for check in self.runs.iter().flat_map(|run| &run.checks) {
            if !check.passed && failures.iter().all(|known| known.text != check.text) {
                failures.push(check);
            }
        }
        failures
    }

    pub fn tone(&self) -> Tone {
        match self.score() {
            1.0.. => Tone::Good,
            ..=0.0 => Tone::Bad,
            _ => Tone::Warning,
        }
    }
}

impl TaskRow {
    pub fn cell(&self, side: Side) -> &Cell {
        match side {
            Side::Skill => &self.skill,
            Side::Baseline => &self.baseline,
        }
    }

    pub(super) fn cell_mut(&mut self, side: Side) -> &mut Cell {
        match side {
            Side::Skill => &mut self.skill,
            Side::Baseline => &mut self.baseline,
        }
    }
}

impl Results {
    pub(super) fn empty(
        bench: &Bench,
        tasks: &[ReadyTask],
        skill: &Version,
        baseline: &Version,
    ) -> Self {
        let empty_row = |ready: &ReadyTask| TaskRow {
            id: ready.task.id.clone(),
            prompt: ready.task.prompt.clone(),
            is_model_written: ready.task.is_model_written,
            skill: Cell::default(),
            baseline: Cell::default(),
        };
        Self {
            agent: bench.agent(),
            label: skill.label.clone(),
            baseline_label: baseline.label.clone(),
            repeats: bench.options.runs.repeats,
            rows: tasks.iter().map(empty_row).collect(),
            left_out: bench.left_out.clone(),
            new_runs: bench.runs.new_runs(),
            began_at: Timestamp::now(),
            skill_hash: skill.text_hash.clone(),
            is_sample: false,
        }
    }

    pub fn label_of(&self, side: Side) -> &str {
        match side {
            Side::Skill => &self.label,
            Side::Baseline => &self.baseline_label,
        }
    }

    pub fn scores(&self, side: Side) -> Vec<f64> {
        self.rows.iter().map(|row| row.cell(side).score()).collect()
    }

    pub fn runs(&self, side: Side) -> impl Iterator<Item = &Run> {
        self.rows.iter().flat_map(move |row| &row.cell(side).runs)
    }

    pub fn finished_runs(&self) -> usize {
        Side::BOTH
            .into_iter()
            .map(|side| self.runs(side).count())
            .sum()
    }

    pub fn planned_runs(&self) -> usize {
        self.rows.len() * self.repeats * Side::BOTH.len()
    }

    /// The verdict, which means something only once the bench has finished.
    pub fn comparison(&self) -> Comparison {
        Comparison::of(&self.scores(Side::Skill), &self.scores(Side::Baseline))
    }

    /// The verdict and the two scores, as a clause.
    pub fn headline(&self) -> String {
        let Comparison {
            verdict,
            score,
            baseline_score,
            ..
        } = self.comparison();
        format!(
            "{verdict} ({} {score:.2}, {} {baseline_score:.2})",
            self.label, self.baseline_label
        )
    }

    /// The verdict in the first row, and then the scores and what each version cost.
    pub fn outline(&self) -> Section {
        let mut section = Section::new(format!(
            "{} against {}, in {}",
            self.label,
            self.baseline_label,
            self.agent.title()
        ));
        let comparison = self.comparison();
        section.toned(
            comparison.verdict,
            comparison.explanation("tasks"),
            comparison.verdict.tone(),
        );
        for side in Side::BOTH {
            section.row(self.label_of(side), self.describe(side));
        }

        if self.runs(Side::Skill).all(|run| !run.was_activated) {
            section.toned(
                "never loaded",
                "The agent did not choose the skill, so only its description was measured.",
                Tone::Warning,
            );
        }
        let strayed = Side::BOTH
            .into_iter()
            .flat_map(|side| self.runs(side))
            .filter(|run| run.sought_installed_copy)
            .count();
        if strayed > 0 {
            section.toned(
                "strayed",
                format!(
                    "{} went looking for your installed copy of the skill.",
                    text::count(strayed, "run")
                ),
                Tone::Warning,
            );
        }
        let model_written = self.rows.iter().filter(|row| row.is_model_written).count();
        if model_written > 0 {
            section.toned(
                "model-written",
                format!(
                    "{model_written} of {}",
                    text::count(self.rows.len(), "task")
                ),
                Tone::Quiet,
            );
        }
        section
    }

    /// A version's score, and the tokens, the time and the cost of its mean run where those are known.
    fn describe(&self, side: Side) -> String {
        let mean_of = |figure: fn(&Run) -> Option<f64>| {
            let figures: Option<Vec<_>> = self.runs(side).map(figure).collect();
            figures.map(|figures| verdict::mean(&figures))
        };

        let mut parts = Vec::new();
        if let Some(tokens) = mean_of(|run| Some(run.tokens? as f64)) {
            parts.push(format!("{tokens:.0} tokens"));
        }
        if let Some(seconds) = mean_of(|run| Some(run.seconds)) {
            parts.push(format!("{seconds:.1} s"));
        }
        if let Some(cost) = mean_of(|run| run.cost) {
            parts.push(format!("${cost:.3}"));
        }
        format!(
            "{:.2} (each run: {})",
            verdict::mean(&self.scores(side)),
            parts.join(", ")
        )
    }

    /// Whether the skill and its learnings are still as they were measured.
    pub fn is_current(&self, env: &Env, skill: &Skill) -> bool {
        current_hash(env, skill).is_ok_and(|hash| hash == self.skill_hash)
    }

    /// Keeps these as a skill's latest results.
    pub fn save(&self, env: &Env, skill: &Skill) -> Result<()> {
        let path = path_of(env, skill);
        match store::load::<Self>(&path) {
            Err(error) if error.is_refusal() => Err(error),
            _ => store::save(&path, self),
        }
    }

    pub fn latest(env: &Env, skill: &Skill) -> Result<Option<Self>> {
        store::load(&path_of(env, skill))
    }

    /// Makes made-up results count as those of a skill as it is now.
    pub fn into_sample_for(self, env: &Env, skill: &Skill) -> Result<Self> {
        Ok(Self {
            skill_hash: current_hash(env, skill)?,
            began_at: Timestamp::now(),
            is_sample: true,
            ..self
        })
    }
}

fn current_hash(env: &Env, skill: &Skill) -> Result<String> {
    let learnings = Memory::resolve(env, &skill.memory_name())?.section();
    Ok(hash_of(&skill.source()?, &learnings))
}

pub(super) fn hash_of(source: &str, learnings: &str) -> String {
    hash::of(format!("{source}\0{learnings}"))
}

fn path_of(env: &Env, skill: &Skill) -> PathBuf {
    env.state_dir()
        .join("benches")
        .join(format!("{}.json", hash::of_path(&skill.file.real)))
}

#[cfg(test)]
mod tests {
    #[test]
    fn what_was_stored_opens_whole() {
        crate::testing::assert_opens_whole::<super::Results>("1/bench.json");
    }
}
