//! What a bench will cost and touch, which the user is told before it starts.

use super::{Bench, ReadyTask, Version, kept::Missing, tasks::Test, verdict::FEWEST_TASKS};
use crate::core::{
    agent::running::headless::ShellAccess,
    sys::{
        error::{Error, Result},
        outline::{Section, Tone},
        remedy::Remedy,
        text,
    },
};

/// What has to be paid for.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Cost {
    /// The runs of the agent.
    pub runs: usize,
    /// The questions to the judge.
    pub judgements: usize,
    /// The runs that are kept from earlier, and cost nothing.
    pub kept_runs: usize,
    /// Whether these are upper bounds, since a version is still to be written.
    pub is_upper_bound: bool,
}

impl Cost {
    pub fn is_free(self) -> bool {
        self.runs == 0 && self.judgements == 0
    }
}

impl Bench {
    /// What it costs to run tasks with some versions.
    pub fn cost(&self, tasks: &[ReadyTask], versions: &[&Version]) -> Result<Cost> {
        let mut cost = Cost::default();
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
        let runs_per_task = versions.saturating_mul(self.options.repeats);
        let judged_tasks = tasks.iter().filter(|ready| ready.needs_judge()).count();
        Cost {
            runs: cost
                .runs
                .saturating_add(tasks.len().saturating_mul(runs_per_task)),
            judgements: cost
                .judgements
                .saturating_add(judged_tasks.saturating_mul(runs_per_task)),
            is_upper_bound: true,
            ..cost
        }
    }

    /// Fails if a cost is over the user's limit. Half a bench proves nothing, so none is started.
    pub fn ensure_affordable(&self, cost: Cost) -> Result<()> {
        match self.options.max_runs {
            Some(limit) if cost.runs > limit => {
                let message = format!(
                    "this needs {}, and the limit is {limit}",
                    text::count(cost.runs, "run")
                );
                Err(Error::failed(message)
                    .hint("Nothing was run. Raise the limit, or ask for fewer repeats."))
            }
            _ => Ok(()),
        }
    }

    /// Which agent runs how often, and what it may touch.
    pub fn notice(&self, cost: Cost) -> Section {
        let mut section = Section::new(format!("Running the tasks of {}", self.skill.name()));
        let model = self.agent_model.as_deref().unwrap_or("its default model");
        section.row(
            "agent",
            format!("{} with {model}, on your login", self.agent().title()),
        );
        section.toned("runs", self.describe_runs(cost), Tone::Warning);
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
            self.runner.headless.reach(self.env(), self.options.shell),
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

    fn describe_runs(&self, cost: Cost) -> String {
        let bound = if cost.is_upper_bound { "up to " } else { "" };
        let tasks = text::count(self.tasks.len(), "task");
        let repeats = text::count(self.options.repeats, "repeat");
        let mut words = format!(
            "{bound}{} to pay for: {tasks}, {repeats} with each version",
            cost.runs
        );
        if cost.kept_runs > 0 {
            words += &format!("; {} kept from earlier", cost.kept_runs);
        }
        words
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
