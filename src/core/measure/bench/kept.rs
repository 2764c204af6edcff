//! Finished runs, kept under a hash of all that went into them, so that none is paid for twice.

use std::{
    collections::{BTreeMap, HashSet},
    path::PathBuf,
    sync::{MutexGuard, PoisonError},
};

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{Bench, Graded, ReadyTask, Run, Version};
use crate::core::sys::{error::Result, hash, monitor::Monitor, store, store::Record};

/// A run, and the judges' rulings on it. The run is saved first, so that it is not lost if a judge fails.
#[derive(Serialize, Deserialize)]
struct KeptRun {
    run: Run,
    /// The rulings on the prose checks, by a hash of the judge and the checks.
    rulings: BTreeMap<String, Vec<Graded>>,
}

impl Record for KeptRun {
    const VERSION: u32 = 1;
}

/// One run that a bench needs, with its cache key.
pub(super) struct Slot<'a> {
    pub ready: &'a ReadyTask,
    pub version: &'a Version,
    pub key: String,
}

/// What still has to be paid for before a slot is filled.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Missing {
    Nothing,
    Rulings,
    Run,
}

impl Bench {
    /// The slot of one repeat of a task with a version.
    pub(super) fn slot<'a>(
        &self,
        ready: &'a ReadyTask,
        version: &'a Version,
        repeat: usize,
    ) -> Slot<'a> {
        // These checks are part of the key, since they need the workspace, which is deleted after the run.
        let own_checks: Vec<_> = ready
            .task
            .checks
            .iter()
            .filter(|check| !check.is_prose())
            .collect();
        let content = json!({
            "agent": [self.agent(), self.agent_model, self.options.shell],
            "skill": [self.folder_name(), version.fingerprint],
            "task": [ready.message, ready.workspace_fingerprint, ready.task.setup, own_checks],
            "limits": [ready.time_limit, ready.max_turns],
            "repeat": repeat,
        });
        Slot {
            ready,
            version,
            key: hash::of(content.to_string()),
        }
    }

    pub(super) fn missing(&self, slot: &Slot) -> Result<Missing> {
        let Some(kept) = self.kept(slot)? else {
            return Ok(Missing::Run);
        };
        if slot.ready.needs_judge() && !kept.rulings.contains_key(&self.rulings_key(slot.ready)) {
            return Ok(Missing::Rulings);
        }
        Ok(Missing::Nothing)
    }

    /// Gives a slot's run with all its checks, and pays only for what is missing.
    pub(super) fn fill(&self, slot: &Slot, monitor: &Monitor) -> Result<Run> {
        let mut kept = match self.kept(slot)? {
            Some(kept) => kept,
            None => {
                let run = self.run_once(slot.ready, slot.version, monitor)?;
                let kept = KeptRun {
                    run,
                    rulings: BTreeMap::new(),
                };
                store::save(&self.path_of(slot), &kept)?;
                self.paid_for().insert(slot.key.clone());
                kept
            }
        };

        if slot.ready.needs_judge() {
            let key = self.rulings_key(slot.ready);
            if !kept.rulings.contains_key(&key) {
                let rulings = self.judge(slot.ready, &kept.run, monitor)?;
                kept.rulings.insert(key.clone(), rulings);
                store::save(&self.path_of(slot), &kept)?;
            }
            kept.run
                .checks
                .extend(kept.rulings.remove(&key).unwrap_or_default());
        }
        Ok(kept.run)
    }

    pub fn new_runs(&self) -> usize {
        self.paid_for().len()
    }

    fn paid_for(&self) -> MutexGuard<'_, HashSet<String>> {
        self.paid_for.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn kept(&self, slot: &Slot) -> Result<Option<KeptRun>> {
        if self.options.is_fresh && !self.paid_for().contains(&slot.key) {
            return Ok(None);
        }
        match store::load(&self.path_of(slot)) {
            // A damaged record is made again, but one from a newer release is not overwritten.
            Err(error) if !error.is_refusal() => Ok(None),
            loaded => loaded,
        }
    }

    fn path_of(&self, slot: &Slot) -> PathBuf {
        self.env()
            .state_dir()
            .join("runs")
            .join(format!("{}.json", slot.key))
    }

    fn rulings_key(&self, ready: &ReadyTask) -> String {
        let content = json!([
            self.judge.destination(),
            ready.task.checks,
            ready.task.reference
        ]);
        hash::of(content.to_string())
    }
}
