//! Making many runs, a few at a time.

use super::{Bench, ReadyTask, Results, Run, Side, Version, kept::Slot};
use crate::core::sys::{error::Result, monitor::Monitor};

/// A slot, and the cells that its run goes into. Two versions with the same content share their runs.
pub(super) struct Order<'a> {
    pub slot: Slot<'a>,
    /// The position of the task.
    row: usize,
    /// The positions of the versions.
    columns: Vec<usize>,
}

impl Bench {
    /// Runs tasks with two versions, and keeps the results as the skill's latest.
    ///
    /// `on_change` gets the results so far, at the start and after each run.
    pub fn compare(
        &self,
        tasks: &[ReadyTask],
        skill: &Version,
        baseline: &Version,
        monitor: &Monitor,
        on_change: &dyn Fn(&Results),
    ) -> Result<Results> {
        let mut results = Results::empty(self, tasks, skill, baseline);
        on_change(&results);
        self.run_all(tasks, &[skill, baseline], monitor, |row, column, run| {
            results.rows[row]
                .cell_mut(Side::BOTH[column])
                .runs
                .push(run);
            results.new_runs = self.runs.new_runs();
            on_change(&results);
        })?;
        results.save(self.env(), &self.skill)?;
        Ok(results)
    }

    /// Runs tasks with one version, and gives each task's runs.
    pub fn measure(
        &self,
        tasks: &[ReadyTask],
        version: &Version,
        monitor: &Monitor,
    ) -> Result<Vec<Vec<Run>>> {
        let mut runs = vec![Vec::new(); tasks.len()];
        self.run_all(tasks, &[version], monitor, |row, _, run| {
            runs[row].push(run)
        })?;
        Ok(runs)
    }

    /// The runs that are needed. The versions take turns, so that a drift in the model affects both alike.
    pub(super) fn orders<'a>(
        &self,
        tasks: &'a [ReadyTask],
        versions: &[&'a Version],
    ) -> Vec<Order<'a>> {
        let mut orders: Vec<Order> = Vec::new();
        for repeat in 0..self.options.runs.repeats {
            for (row, ready) in tasks.iter().enumerate() {
                for (column, version) in versions.iter().enumerate() {
                    let slot = self.slot(ready, version, repeat);
                    match orders.last_mut() {
                        Some(last) if last.row == row && last.slot.key == slot.key => {
                            last.columns.push(column)
                        }
                        _ => orders.push(Order {
                            slot,
                            row,
                            columns: vec![column],
                        }),
                    }
                }
            }
        }
        orders
    }

    /// Fills every slot, and hands each run over with the positions of its task and its version.
    fn run_all(
        &self,
        tasks: &[ReadyTask],
        versions: &[&Version],
        monitor: &Monitor,
        mut on_run: impl FnMut(usize, usize, Run),
    ) -> Result<()> {
        let label = format!("Running tasks in {}", self.agent().title());
        let fill = |order: &Order| self.fill(&order.slot, monitor);
        self.runs.side_by_side(
            &self.orders(tasks, versions),
            &label,
            monitor,
            fill,
            |order, run| {
                for column in &order.columns {
                    on_run(order.row, *column, run.clone());
                }
            },
        )
    }
}
