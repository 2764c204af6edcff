//! Finished runs, kept under a hash of all that went into them, so that none is paid for twice.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{Bench, Graded, ReadyTask, Run, Version};
use crate::core::{
    measure::runs::Kept,
    sys::{error::Result, hash, monitor::Monitor, secret, store::Record},
};

/// A run, and the judges' rulings on it. The run is saved first, so that it is not lost if a judge fails.
#[derive(Serialize, Deserialize)]
struct KeptRun {
    run: Run,
    /// The rulings on the prose checks, by a hash of the judge and the checks.
    rulings: BTreeMap<String, Vec<Graded>>,
    /// Whether something that looked like a credential was hidden, so that no judge can be given the work any more.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    is_censored: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    model: Option<String>,
}

impl Kept for KeptRun {
    fn model(&self) -> Option<&str> {
        self.model.as_deref()
    }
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
            "shell": self.options.shell,
            "skill": [self.folder_name(), version.fingerprint],
            "task": [ready.message, ready.workspace_fingerprint, ready.task.setup, own_checks],
            "limits": [ready.time_limit, ready.max_turns],
            "repeat": repeat,
        });
        Slot {
            ready,
            version,
            key: self.runs.key(content),
        }
    }

    pub(super) fn missing(&self, slot: &Slot) -> Result<Missing> {
        Ok(self.missing_from(slot, self.runs.kept(&slot.key)?.as_ref()))
    }

    fn missing_from(&self, slot: &Slot, kept: Option<&KeptRun>) -> Missing {
        match kept {
            Some(kept)
                if !slot.ready.needs_judge()
                    || kept.rulings.contains_key(&self.rulings_key(slot.ready)) =>
            {
                Missing::Nothing
            }
            Some(kept) if !kept.is_censored => Missing::Rulings,
            _ => Missing::Run,
        }
    }

    /// Gives a slot's run with all its checks, and pays only for what is missing.
    pub(super) fn fill(&self, slot: &Slot, monitor: &Monitor) -> Result<Run> {
        let earlier = self.runs.kept(&slot.key)?;
        let missing = self.missing_from(slot, earlier.as_ref());
        let (mut kept, as_written) = match earlier {
            Some(kept) if missing != Missing::Run => {
                let run = kept.run.clone();
                (kept, run)
            }
            _ => {
                let (as_written, model) = self.run_once(slot.ready, slot.version, monitor)?;
                let run = as_written.changed_by(secret::redact);
                let kept = KeptRun {
                    is_censored: run != as_written,
                    run,
                    rulings: BTreeMap::new(),
                    model,
                };
                self.runs.keep(&slot.key, &kept)?;
                (kept, as_written)
            }
        };

        let key = self.rulings_key(slot.ready);
        if slot.ready.needs_judge() && missing != Missing::Nothing {
            kept.rulings
                .insert(key.clone(), self.judge(slot.ready, &as_written, monitor)?);
            self.runs.update(&slot.key, &kept)?;
        }
        kept.run
            .checks
            .extend(kept.rulings.remove(&key).unwrap_or_default());
        Ok(kept.run)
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
