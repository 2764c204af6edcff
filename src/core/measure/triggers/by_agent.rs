//! Asking the user's own agent which skill it loads for a request.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{Trigger, TriggerTest};
use crate::core::{
    agent::running::headless::{Ending, LoadedSkill, Role, RunFolders, Swap},
    measure::runs::{Cost, Kept, Runs},
    skill::fix,
    sys::{
        error::{Error, Result},
        file, hash,
        monitor::Monitor,
        outline::{Section, Tone},
        store::Record,
        text,
    },
};

const DEFAULT_TIME_LIMIT: Duration = Duration::from_secs(120);

#[derive(Serialize, Deserialize)]
struct KeptChoice {
    chosen: Option<String>,
    model: Option<String>,
}

impl Record for KeptChoice {
    const VERSION: u32 = 1;
}

impl Kept for KeptChoice {
    fn model(&self) -> Option<&str> {
        self.model.as_deref()
    }
}

/// One run: the position of its query, and its key.
struct Order {
    query: usize,
    key: String,
}

impl TriggerTest {
    /// What it costs to run the set with some descriptions, and more queries with those that are still to be written.
    /// `None` stands for the skill as it lies. There is no estimate where no agent runs.
    pub fn estimate(
        &self,
        descriptions: &[Option<&str>],
        unwritten: usize,
    ) -> Result<Option<(Cost, Section)>> {
        let Some(runs) = self.runs() else {
            return Ok(None);
        };
        let mut cost = runs.no_cost();
        for description in descriptions {
            for order in self.orders(
                runs,
                self.swap(runs, *description)?.as_ref(),
                &self.triggers,
            ) {
                match runs.kept::<KeptChoice>(&order.key)? {
                    Some(_) => cost.kept_runs += 1,
                    None => cost.runs += 1,
                }
            }
        }
        if unwritten > 0 {
            cost = cost.with_up_to(unwritten.saturating_mul(runs.options.repeats), 0);
        }

        let title = format!("Running the triggers of {}", self.skill.name());
        let mut notice = runs.notice(title, cost, &text::count(self.triggers.len(), "request"));
        notice.row("access", runs.runner.headless.reach_while_choosing());
        if let Some(gap) = self.gap(&self.skill) {
            notice.toned(
                "catalogue",
                text::capitalise(&gap.explain(self.context.view)),
                Tone::Warning,
            );
            notice.hint(gap.remedy());
        }
        Ok(Some((cost, notice)))
    }

    /// For each trigger, the skill that each of its runs has loaded.
    pub(super) fn ask_agent(
        &self,
        runs: &Runs,
        description: Option<&str>,
        triggers: &[Trigger],
        monitor: &Monitor,
    ) -> Result<Vec<Vec<Option<String>>>> {
        let swap = self.swap(runs, description)?;
        let choose = |order: &Order| {
            if let Some(kept) = runs.kept::<KeptChoice>(&order.key)? {
                return Ok(kept.chosen);
            }
            let choice =
                self.run_once(runs, swap.as_ref(), &triggers[order.query].query, monitor)?;
            runs.keep(&order.key, &choice)?;
            Ok(choice.chosen)
        };
        let mut choices = vec![Vec::new(); triggers.len()];
        let label = format!("Asking {}", runs.agent().title());
        let orders = self.orders(runs, swap.as_ref(), triggers);
        runs.side_by_side(&orders, &label, monitor, choose, |order, chosen| {
            choices[order.query].push(chosen)
        })?;
        Ok(choices)
    }

    fn orders(&self, runs: &Runs, swap: Option<&Swap>, triggers: &[Trigger]) -> Vec<Order> {
        let catalog = hash::of(self.context.catalog(&self.listing).text());
        let mut orders = Vec::new();
        for repeat in 0..runs.options.repeats {
            for (query, trigger) in triggers.iter().enumerate() {
                let swapped = swap.map(|swap| &swap.text);
                orders.push(Order {
                    query,
                    key: runs.key((
                        hash::of_path(self.env().folder()),
                        &catalog,
                        swapped,
                        &trigger.query,
                        repeat,
                    )),
                });
            }
        }
        orders
    }

    /// How the agent gets the skill with a description. One that is not installed is put among the project's.
    fn swap(&self, runs: &Runs, description: Option<&str>) -> Result<Option<Swap>> {
        let mut text = text::with_lf(&self.skill.source()?).into_owned();
        match description {
            Some(description) => {
                text = fix::with_description(&text, &text::one_line(description))
                    .ok_or_else(super::describe::has_none)?
            }
            None if self.is_installed => return Ok(None),
            None => {}
        }
        if self.is_installed {
            let plugin = self
                .skill
                .root
                .plugin
                .as_ref()
                .map(|plugin| plugin.folder.clone());
            return Ok(Some(Swap {
                path: self.skill.path().to_owned(),
                text,
                plugin,
            }));
        }
        let name = file::name_of(file::parent(self.skill.path()));
        let path = self
            .env()
            .folder()
            .join(runs.runner.headless.skills_folder())
            .join(&*name)
            .join("SKILL.md");
        Ok(Some(Swap {
            path,
            text,
            plugin: None,
        }))
    }

    fn run_once(
        &self,
        runs: &Runs,
        swap: Option<&Swap>,
        query: &str,
        monitor: &Monitor,
    ) -> Result<KeptChoice> {
        let env = self.env();
        let mut place = RunFolders::new(env)?;
        let time_limit = runs.options.time_limit.unwrap_or(DEFAULT_TIME_LIMIT);
        // At the start of a request, a slash would run a command, and there would be no choice to watch.
        let request = query.trim_start().trim_start_matches('/');
        let report = runs.runner.run(
            env,
            &mut place,
            Role::Chooser(swap),
            request,
            time_limit,
            monitor,
        )?;
        if report.ending == Some(Ending::OutOfTime) {
            return Err(
                Error::failed(format!("{} ran out of time", runs.agent().title()))
                    .hint("Allow more time."),
            );
        }

        let chosen = report.loaded.map(|loaded| match loaded {
            LoadedSkill::Named(name)
                if self.listing.named(&name).next().is_none() && self.skill.answers_to(&name) =>
            {
                self.skill.name().to_owned()
            }
            LoadedSkill::Named(name) => name,
            LoadedSkill::File(path) => {
                let real = place.original(&path);
                if swap.is_some_and(|swap| file::resolve(&swap.path) == real) {
                    return self.skill.name().to_owned();
                }
                self.listing.at(&real).map_or_else(
                    || file::name_of(file::parent(&real)).into_owned(),
                    |skill| skill.name().to_owned(),
                )
            }
        });
        Ok(KeptChoice {
            chosen,
            model: report.model,
        })
    }
}
