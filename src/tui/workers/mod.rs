//! The threads that do whatever could make a frame wait.

mod detail;
mod scanner;
mod seeker;
mod snapshot;

use std::{
    panic::{self, AssertUnwindSafe},
    sync::{
        Arc,
        mpsc::{self, Sender},
    },
    thread::{self, JoinHandle},
};

pub use detail::{Detail, Query};
#[cfg(test)]
pub use seeker::SearchWorker;
pub use seeker::{Question, Results};
pub use snapshot::{Group, Snapshot};

use super::{flows::Job, step::Event};
use crate::core::{
    context::Context,
    sys::{
        error::{Error, Result},
        task::Task,
    },
};

pub enum Request {
    /// With the number that the result will carry.
    Scan(u64, Box<Context>),
    Detail(Arc<Snapshot>, Query),
    Search(Arc<Snapshot>, Question),
    Job(u64, Arc<Snapshot>, Box<Job>, Task),
}

pub struct Workers {
    events: Sender<Event>,
    scanner: Sender<scanner::Message>,
    details: Sender<(Arc<Snapshot>, Query)>,
    seeker: Sender<seeker::Message>,
    jobs: Vec<JoinHandle<()>>,
}

/// Turns a panic into an error for the screen.
fn guarded<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    panic::catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let said = panic
            .downcast_ref::<String>()
            .map(String::as_str)
            .or(panic.downcast_ref::<&str>().copied())
            .unwrap_or_default();
        Err(Error::failed(format!("internal error: {said}"))
            .hint("Please report this. The rest keeps working."))
    })
}

impl Workers {
    pub fn start(events: Sender<Event>) -> Self {
        let (details, queries) = mpsc::channel::<(Arc<Snapshot>, Query)>();
        let loaded = events.clone();
        thread::spawn(move || {
            while let Ok(first) = queries.recv() {
                // Only the newest is still wanted.
                let (snapshot, query) = queries.try_iter().last().unwrap_or(first);
                let detail = guarded(|| Ok(Detail::load(&snapshot, query.clone())))
                    .unwrap_or_else(|error| Detail::failed(&snapshot, query, error));
                loaded.send(Event::Loaded(Box::new(detail))).ok();
            }
        });
        Self {
            scanner: scanner::start(events.clone()),
            seeker: seeker::start(events.clone()),
            details,
            events,
            jobs: Vec::new(),
        }
    }

    pub fn take(&mut self, request: Request) {
        match request {
            Request::Scan(number, context) => {
                drop(self.scanner.send(scanner::Message::Scan(number, context)))
            }
            Request::Detail(snapshot, query) => drop(self.details.send((snapshot, query))),
            Request::Search(snapshot, question) => {
                drop(self.seeker.send(seeker::Message::Ask(snapshot, question)))
            }
            Request::Job(number, snapshot, job, task) => {
                let (progress, done) = (self.events.clone(), self.events.clone());
                let task =
                    task.heard_by(move |now| drop(progress.send(Event::Progress(number, now))));
                self.jobs.retain(|job| !job.is_finished());
                self.jobs.push(thread::spawn(move || {
                    drop(done.send(Event::Done(number, guarded(|| job.run(&snapshot, &task)))))
                }));
            }
        }
    }

    /// A write is never cut off, and a cancelled job gets to kill its child processes.
    pub fn finish(self) {
        self.jobs.into_iter().for_each(|job| drop(job.join()));
    }
}
