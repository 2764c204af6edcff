//! Jobs: work that runs off the event loop. Any number run side by side, each on its own thread.

use std::sync::Arc;

use super::{dialogs::Form, keymap::Keymap, snapshot::Snapshot, step::Step};
use crate::core::{
    context::Context,
    inspect::deck::Deck,
    sys::{
        env::Env,
        error::Result,
        monitor::{Monitor, Progress},
    },
};

pub trait Job: Send + Sync {
    /// Whether keys wait for it.
    fn pace(&self) -> Pace {
        Pace::Quick
    }

    /// Unsaved text that only this job holds. It is saved as a draft if the browser exits meanwhile.
    fn held_work(&self) -> Option<String> {
        None
    }

    /// The step to take instead if the job cannot start because the same job is already running.
    fn way_back(&self) -> Option<Step> {
        None
    }

    /// Does the work, and gives what is to happen next.
    fn run(&self, work: &Work) -> Result<Vec<Step>>;
}

/// How long a job may take.
#[derive(Debug, Clone, PartialEq)]
pub enum Pace {
    /// It touches only the disk. Input is queued until it ends, since the next keys are meant for the dialog it opens.
    Quick,
    /// The browser stays usable meanwhile. The title, such as "Looking for updates", shows in the footer, and
    /// two jobs of one title do not run at once.
    Slow(String),
}

impl Pace {
    pub fn slow(title: impl Into<String>) -> Self {
        Self::Slow(title.into())
    }
}

pub struct Work<'a> {
    /// The skills as they were when the job started.
    pub snapshot: &'a Snapshot,
    /// The snapshot's environment, with the paths that the user has allowed for this job.
    pub env: &'a Env,
    /// The job itself, for a dialog that offers to do it again.
    pub job: &'a Arc<dyn Job>,
    /// Takes the job's progress and warnings, and tells it of its cancellation.
    pub monitor: &'a Monitor,
    /// Sends a step to the state at once, while the job goes on.
    pub report: &'a dyn Fn(Step),
}

impl Work<'_> {
    pub fn deck(&self) -> &Deck {
        &self.snapshot.deck
    }

    pub fn context(&self) -> &Context {
        &self.deck().context
    }

    pub fn env(&self) -> &Env {
        self.env
    }

    pub fn keys(&self) -> &Keymap {
        &self.snapshot.keymap
    }
}

/// Tells one run of a job from all others.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct JobId(u64);

/// What a job reports while it runs.
pub enum JobUpdate {
    Progress(Progress),
    Step(Step),
}

/// Who started a job.
pub enum Starter {
    /// A key, a button or another job.
    Step,
    /// The topmost form, which stays open until its quick job succeeds.
    OpenForm,
    /// A form that is hidden while its slow job runs, and reopens unless the job succeeds.
    HiddenForm(Box<Form>),
}

/// A job that has not ended yet.
pub struct Running {
    pub id: JobId,
    pub job: Arc<dyn Job>,
    pub pace: Pace,
    pub starter: Starter,
    pub held_work: Option<String>,
    pub monitor: Monitor,
    pub progress: Option<Progress>,
}

impl Running {
    /// Its name, which does not change with its progress.
    pub fn title(&self) -> &str {
        match &self.pace {
            Pace::Slow(title) => title,
            Pace::Quick => "Working",
        }
    }

    /// What it is doing now, for the footer.
    pub fn status(&self) -> String {
        let Some(progress) = &self.progress else {
            return self.title().to_owned();
        };
        match progress.percent() {
            Some(percent) => format!("{} {percent}%", progress.label),
            None => progress.label.clone(),
        }
    }
}

/// The jobs that are running, the oldest first.
#[derive(Default)]
pub struct Jobs {
    running: Vec<Running>,
    started: u64,
}

impl Jobs {
    /// Notes that a job is about to start.
    pub fn add(&mut self, job: &Arc<dyn Job>, starter: Starter) -> &Running {
        self.started += 1;
        self.running.push(Running {
            id: JobId(self.started),
            job: job.clone(),
            pace: job.pace(),
            starter,
            held_work: job.held_work(),
            monitor: Monitor::default(),
            progress: None,
        });
        &self.running[self.running.len() - 1]
    }

    /// Takes out a job that has ended.
    pub fn remove(&mut self, id: JobId) -> Option<Running> {
        let position = self.running.iter().position(|job| job.id == id)?;
        Some(self.running.remove(position))
    }

    pub fn get_mut(&mut self, id: JobId) -> Option<&mut Running> {
        self.running.iter_mut().find(|job| job.id == id)
    }

    pub fn is_empty(&self) -> bool {
        self.running.is_empty()
    }

    /// Whether a job is running that keys wait for.
    pub fn has_quick(&self) -> bool {
        self.running.iter().any(|job| job.pace == Pace::Quick)
    }

    /// The jobs that show in the footer, and can be cancelled.
    pub fn slow(&self) -> Vec<&Running> {
        self.running
            .iter()
            .filter(|job| job.pace != Pace::Quick)
            .collect()
    }

    pub fn cancel_all(&self) {
        for job in &self.running {
            job.monitor.cancel();
        }
    }

    /// The unsaved text held by the running jobs and by their hidden forms.
    pub fn drafts(&self) -> Vec<String> {
        let mut drafts = Vec::new();
        for job in &self.running {
            drafts.extend(job.held_work.clone());
            if let Starter::HiddenForm(form) = &job.starter {
                drafts.extend(form.draft());
            }
        }
        drafts
    }
}
