//! What a bench will cost and touch, which the user is told before it starts.

use super::{Bench, ReadyTask, Version, kept::Missing, tasks::Test, verdict::FEWEST_TASKS};
use crate::core::{
    agent::running::headless::ShellAccess,
    measure::runs::Cost,
    sys::{
        error::Result,
        outline::{Section, Tone},
        remedy::Remedy,
        text,
    },
};

impl Bench {
    /// What it costs to run tasks with some versions.
    pub fn cost(&self, tasks: &[ReadyTask], versions: &[&Version]) -> Result<Cost> {
        let mut cost = self.runs.no_cost();
        for order in self.orders(tasks, versions) {
            let missing = self.missing(&order.slot)?;
            if missing == Missing::Run {
                cost.runs += 1;
            } else {
                cost.kept_runs += 1;
            }
            if missing != Missing::Nothing && order.slot.ready.needs_judge() {
                cost.judgements += 1;
            }
        }
        Ok(cost)
    }

    /// Adds to a cost that of running tasks with a number of versions that are still to be written.
    pub fn with_unwritten(&self, cost: Cost, tasks: &[ReadyTask], versions: usize) -> Cost {
        let runs_per_task = versions.saturating_mul(self.options.runs.repeats);
        let judged_tasks = tasks.iter().filter(|ready| ready.needs_judge()).count();
        cost.with_up_to(
            tasks.len().saturating_mul(runs_per_task),
            judged_tasks.saturating_mul(runs_per_task),
        )
    }

    /// Which agent runs how often, and what it may touch.
    pub fn notice(&self, cost: Cost) -> Section {
        let title = format!("Running the tasks of {}", self.skill.name());
        let mut section = self
            .runs
            .notice(title, cost, &text::count(self.tasks.len(), "task"));
        if cost.judgements > 0 {
            section.row(
                "judge",
                format!(
                    "{} to {}",
                    text::count(cost.judgements, "question"),
                    self.judge.destination()
                ),
            );
        }
        section.row(
            "access",
            self.runs
                .runner
                .headless
                .reach(self.env(), self.options.shell),
        );

        for script in self.scripts() {
            section.toned("command", script, Tone::Warning);
        }
        for item in &self.left_out {
            section.toned("left out", item.describe(), Tone::Quiet);
        }
        let withheld = self.withheld();
        if !withheld.is_empty() {
            section.toned(
                "left out",
                format!("the skill's private files: {}", text::some_of(&withheld)),
                Tone::Quiet,
            );
        }
        if self.options.shell == ShellAccess::Withheld
            && self.left_out.iter().any(|item| item.needs_commands)
        {
            section.hint(Remedy::AllowCommands);
        }

        if self.tasks.len() < FEWEST_TASKS {
            section.toned(
                "too few",
                format!("A verdict needs {FEWEST_TASKS} tasks."),
                Tone::Warning,
            );
            section.hint(Remedy::DraftTasks);
        }
        section
    }

    /// The notice for comparing two versions, with a warning if they are one and the same.
    pub fn notice_of_comparison(
        &self,
        cost: Cost,
        version: &Version,
        baseline: &Version,
    ) -> Section {
        let mut section = self.notice(cost);
        if version.fingerprint == baseline.fingerprint {
            section.toned(
                "same",
                format!("There is no difference from {}.", baseline.label),
                Tone::Warning,
            );
        }
        section
    }

    /// The tasks' own commands that will run, each once.
    fn scripts(&self) -> Vec<&String> {
        let mut scripts = Vec::new();
        for ready in &self.tasks {
            scripts.extend(&ready.task.setup);
            for check in &ready.task.checks {
                if let Test::Command { script, .. } = &check.test {
                    scripts.push(script);
                }
            }
        }
        scripts.sort();
        scripts.dedup();
        scripts
    }
}
