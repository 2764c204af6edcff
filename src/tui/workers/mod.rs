//! The threads that do whatever could make a frame wait.

mod packages;
mod scanner;
pub mod search;

use std::{
    panic,
    panic::AssertUnwindSafe,
    sync::{
        Arc, mpsc,
        mpsc::{Receiver, Sender},
    },
    thread,
    thread::JoinHandle,
};

use self::search::Question;
use super::{
    jobs::{Job, JobId, JobUpdate, Work},
    snapshot::Snapshot,
    step::Event,
};
use crate::{
    core::{
        context::Context,
        sys::{
            error::{Error, Result},
            monitor::Monitor,
        },
    },
    tui::screens::skills::detail::{Detail, Query},
};

/// What the state asks of a worker. Of scans, details and searches, only the newest request is answered.
pub enum Request {
    /// A scan, with the number that its result will carry.
    Scan(u64, Box<Context>),
    Detail(Arc<Snapshot>, Query),
    /// Something to read or work out on a thread of its own. It writes none of the user's files.
    Load(Box<dyn FnOnce() -> Event + Send>),
    Search(Arc<Snapshot>, Question),
    Job {
        id: JobId,
        job: Arc<dyn Job>,
        snapshot: Arc<Snapshot>,
        monitor: Monitor,
    },
}

impl Request {
    pub fn load(load: impl FnOnce() -> Event + Send + 'static) -> Self {
        Self::Load(Box::new(load))
    }
}

/// The three threads that always run, and one for each job.
pub struct Workers {
    events: Sender<Event>,
    scanner: Sender<scanner::Message>,
    details: Sender<(Arc<Snapshot>, Query)>,
    search: Sender<search::Message>,
    jobs: Vec<JoinHandle<()>>,
    loads: Vec<JoinHandle<()>>,
}

impl Workers {
    pub fn start(events: Sender<Event>) -> Self {
        let (details, queries) = mpsc::channel();
        let loaded = events.clone();
        thread::spawn(move || load_details(&queries, &loaded));
        Self {
            scanner: scanner::start(events.clone()),
            search: search::start(events.clone()),
            details,
            events,
            jobs: Vec::new(),
            loads: Vec::new(),
        }
    }

    /// Passes a request on. Its answer comes as an event.
    pub fn take(&mut self, request: Request) {
        match request {
            Request::Scan(number, context) => {
                self.scanner
                    .send(scanner::Message::Scan(number, context))
                    .ok();
            }
            Request::Detail(snapshot, query) => {
                self.details.send((snapshot, query)).ok();
            }
            Request::Load(load) => {
                let events = self.events.clone();
                self.loads.retain(|thread| !thread.is_finished());
                self.loads.push(thread::spawn(move || {
                    events.send(load()).ok();
                }));
            }
            Request::Search(snapshot, question) => {
                self.search
                    .send(search::Message::Ask(snapshot, question))
                    .ok();
            }
            Request::Job {
                id,
                job,
                snapshot,
                monitor,
            } => {
                let events = self.events.clone();
                self.jobs.retain(|thread| !thread.is_finished());
                self.jobs.push(thread::spawn(move || {
                    run_job(id, &job, &snapshot, monitor, &events)
                }));
            }
        }
    }

    /// Waits until all loading has ended. A load may write a cache, and so make a deleted home anew.
    pub fn wait_for_loads(&mut self) {
        for thread in self.loads.drain(..) {
            thread.join().ok();
        }
    }

    /// Waits until every job has ended, so that no write is cut off and no child process is left behind.
    pub fn wait_for_jobs(self) {
        for thread in self.jobs {
            thread.join().ok();
        }
    }
}

/// Runs a job to its end, and sends all that it reports as events.
pub fn run_job(
    id: JobId,
    job: &Arc<dyn Job>,
    snapshot: &Snapshot,
    monitor: Monitor,
    events: &Sender<Event>,
) {
    let progress_events = events.clone();
    let monitor = monitor.on_progress(move |progress| {
        progress_events
            .send(Event::JobUpdate(id, JobUpdate::Progress(progress)))
            .ok();
    });
    let report = |step| {
        events
            .send(Event::JobUpdate(id, JobUpdate::Step(step)))
            .ok();
    };
    let outcome = catch_panic(|| {
        job.run(&Work {
            snapshot,
            env: snapshot.deck.env(),
            job,
            monitor: &monitor,
            report: &report,
        })
    });
    events.send(Event::JobDone(id, outcome)).ok();
}

fn load_details(queries: &Receiver<(Arc<Snapshot>, Query)>, events: &Sender<Event>) {
    while let Ok(first) = queries.recv() {
        let (snapshot, query) = queries.try_iter().last().unwrap_or(first);
        let detail = match catch_panic(|| Ok(Detail::load(&snapshot, query.clone()))) {
            Ok(detail) => detail,
            Err(error) => Detail::failed(&snapshot, query, error),
        };
        events.send(Event::DetailLoaded(Box::new(detail))).ok();
    }
}

/// Turns a panic into an error that the browser can show.
pub fn catch_panic<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    let payload = match panic::catch_unwind(AssertUnwindSafe(work)) {
        Ok(outcome) => return outcome,
        Err(payload) => payload,
    };
    let message = match payload.downcast_ref::<String>() {
        Some(message) => message,
        None => payload.downcast_ref::<&str>().copied().unwrap_or_default(),
    };
    Err(Error::failed(format!("internal error: {message}"))
        .hint("Please report this. The rest keeps working."))
}
