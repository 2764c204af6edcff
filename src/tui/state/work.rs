//! Starting jobs, and taking in what they report.

use std::sync::Arc;

use super::State;
use crate::{
    core::sys::error::{Error, ErrorKind, Result},
    tui::{
        dialogs::Dialog,
        flows::allow,
        jobs::{Job, JobId, JobUpdate, Pace, Starter},
        step::Step,
        workers::Request,
    },
};

impl State {
    pub(super) fn start_job(&mut self, job: Arc<dyn Job>) {
        if self.refuses_as_repeat(&*job) {
            self.take_all(job.way_back());
        } else {
            self.start(job, Starter::Step);
        }
    }

    /// Starts the job of the topmost form. For a slow job the form is put away, so that the browser stays usable.
    pub(super) fn start_form_job(&mut self, job: Arc<dyn Job>) {
        if job.pace() == Pace::Quick {
            self.start(job, Starter::OpenForm);
        } else if !self.refuses_as_repeat(&*job)
            && let Some(Dialog::Form(form)) = self.dialogs.pop()
        {
            self.start(job, Starter::HiddenForm(form));
        }
    }

    /// Tells the user if the same slow job is already running, and says whether it is.
    fn refuses_as_repeat(&mut self, job: &dyn Job) -> bool {
        let pace = job.pace();
        let is_running = self.jobs.slow().iter().any(|running| running.pace == pace);
        if is_running && let Pace::Slow(title) = pace {
            self.say(format!("This is already going on: {title}."));
        }
        is_running
    }

    fn start(&mut self, job: Arc<dyn Job>, starter: Starter) {
        let Some(snapshot) = self.app.snapshot.clone() else {
            return;
        };
        if job.pace() != Pace::Quick {
            self.is_browsing = false;
        }
        let running = self.jobs.add(&job, starter);
        self.app.request(Request::Job {
            id: running.id,
            job,
            snapshot,
            monitor: running.monitor.clone(),
        });
    }

    pub(super) fn update_job(&mut self, id: JobId, update: JobUpdate) {
        match update {
            JobUpdate::Progress(progress) => {
                if let Some(job) = self.jobs.get_mut(id) {
                    job.progress = Some(progress);
                }
            }
            JobUpdate::Step(step) => self.take_from_slow_job(step),
        }
    }

    pub(super) fn finish_job(&mut self, id: JobId, outcome: Result<Vec<Step>>) {
        let Some(job) = self.jobs.remove(id) else {
            return;
        };
        let steps = match outcome {
            Ok(steps) => steps,
            Err(error) => {
                if let ErrorKind::LeavesProject(target) = &error.kind {
                    let start = match job.starter {
                        Starter::OpenForm => Step::WorkForForm,
                        Starter::Step | Starter::HiddenForm(_) => Step::Work,
                    };
                    let question = allow::ask_about_link(&error, target, job.job, start);
                    self.show_failure(job.starter, error);
                    self.open(question.into());
                } else {
                    self.show_failure(job.starter, error);
                }
                return;
            }
        };

        if let Starter::OpenForm = job.starter {
            self.dialogs.pop();
        }
        for step in steps {
            match job.pace {
                Pace::Quick => self.take(step),
                Pace::Slow(_) => self.take_from_slow_job(step),
            }
        }
        let warnings = job.monitor.warnings();
        if !warnings.is_empty() {
            self.say(warnings.join(" "));
        }
    }

    /// The user may be typing by now, so a dialog waits its turn.
    fn take_from_slow_job(&mut self, step: Step) {
        match step {
            Step::Open(dialog) => self.waiting_dialogs.push_back(*dialog),
            step => self.take(step),
        }
    }

    /// Shows an error in the form that started the job, so that what was typed can be corrected, or else in the footer.
    fn show_failure(&mut self, starter: Starter, error: Error) {
        let is_cancelled = error.kind == ErrorKind::Cancelled;
        if is_cancelled {
            self.say("Cancelled.");
        }
        match starter {
            Starter::Step if is_cancelled => {}
            Starter::Step => self.fail(error),
            Starter::OpenForm => {
                if let Some(Dialog::Form(form)) = self.dialogs.last_mut() {
                    form.show_error(error);
                }
            }
            Starter::HiddenForm(mut form) => {
                if !is_cancelled {
                    form.show_error(error);
                }
                self.waiting_dialogs.push_back(Dialog::Form(form));
            }
        }
    }
}
