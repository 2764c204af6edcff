//! Paying for runs of the user's agent: what they cost, keeping them, and making a few at a time.

use std::{
    collections::{BTreeSet, HashSet},
    path::PathBuf,
    sync::{
        Mutex, MutexGuard, PoisonError,
        atomic::{AtomicBool, AtomicUsize, Ordering},
        mpsc,
    },
    thread,
    time::Duration,
};

use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::core::{
    agent::{
        profiles::Agent,
        running::headless::{ModelChoice, Runner},
    },
    sys::{
        env::Env,
        error::{Error, ErrorKind, Result},
        hash,
        monitor::Monitor,
        outline::{Section, Tone},
        store,
        store::Record,
        text,
    },
};

pub const DEFAULT_REPEATS: usize = 3;
pub const MAX_REPEATS: usize = 100;
pub const DEFAULT_JOBS: usize = 3;

#[derive(Debug, Clone, PartialEq)]
pub struct RunOptions {
    pub agent: Option<Agent>,
    /// How often each case is run with each version.
    pub repeats: usize,
    /// How many runs go on at once.
    pub jobs: usize,
    /// The most runs that may be paid for.
    pub max_runs: Option<usize>,
    /// The time limit of a run, instead of each task's own.
    pub time_limit: Option<Duration>,
    /// Whether runs that were kept from earlier are made again.
    pub is_fresh: bool,
}

impl Default for RunOptions {
    fn default() -> Self {
        Self {
            agent: None,
            repeats: DEFAULT_REPEATS,
            jobs: DEFAULT_JOBS,
            max_runs: None,
            time_limit: None,
            is_fresh: false,
        }
    }
}

/// What has to be paid for.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Cost {
    pub agent: Agent,
    pub runs: usize,
    /// The questions to the judge.
    pub judgements: usize,
    /// The runs that are kept from earlier, and cost nothing.
    pub kept_runs: usize,
    /// Whether these are upper bounds, since a version is still to be written.
    pub is_upper_bound: bool,
    max_runs: Option<usize>,
}

impl Cost {
    pub fn is_free(self) -> bool {
        self.runs == 0 && self.judgements == 0
    }

    /// Fails if it is over the user's limit. Half a measurement proves nothing, so none is started.
    pub fn ensure_affordable(self) -> Result<()> {
        match self.max_runs {
            Some(limit) if self.runs > limit => {
                let message = format!(
                    "this needs {}, and the limit is {limit}",
                    text::count(self.runs, "run")
                );
                Err(Error::failed(message)
                    .hint("Nothing was run. Raise the limit, or ask for fewer repeats."))
            }
            _ => Ok(()),
        }
    }

    /// Adds runs with versions that are still to be written.
    pub fn with_up_to(self, runs: usize, judgements: usize) -> Self {
        Self {
            runs: self.runs.saturating_add(runs),
            judgements: self.judgements.saturating_add(judgements),
            is_upper_bound: true,
            ..self
        }
    }
}

/// A run that is kept, so that it is not paid for twice.
pub trait Kept: Record {
    /// The model that answered, if the agent told.
    fn model(&self) -> Option<&str>;
}

/// The model that last answered for one release and choice of model. A provider may put a new one behind the same name.
#[derive(Serialize, Deserialize)]
struct Answering {
    models: BTreeSet<String>,
}

impl Record for Answering {
    const VERSION: u32 = 1;
}

#[derive(Default)]
struct Tally {
    paid_for: HashSet<String>,
    new_models: BTreeSet<String>,
    kept_models: BTreeSet<String>,
}

/// The runs of one agent, as it is installed and set up now.
pub struct Runs {
    pub runner: Runner,
    pub options: RunOptions,
    model: ModelChoice,
    /// A hash of the agent's release, and of all that chooses its model.
    identity: String,
    answering: Option<Answering>,
    folder: PathBuf,
    tally: Mutex<Tally>,
}

impl Runs {
    pub fn prepare(env: &Env, options: RunOptions) -> Result<Self> {
        let runner = Runner::choose(env, options.agent)?;
        let model = runner.headless.model(env)?;
        let variables: Vec<_> = env
            .vars()
            .filter(|(name, _)| ModelChoice::goes_by(&name.to_string_lossy()))
            .collect();
        let identity = hash::of(format!(
            "{} {} {} {variables:?}",
            runner.agent,
            runner.release(env)?,
            model.fingerprint
        ));
        let folder = env.state_dir().join("runs");
        Ok(Self {
            answering: store::load(&folder.join(format!("{identity}.json")))
                .ok()
                .flatten(),
            runner,
            options,
            model,
            identity,
            folder,
            tally: Mutex::default(),
        })
    }

    pub fn agent(&self) -> Agent {
        self.runner.agent
    }

    /// The key under which a run with these inputs is kept.
    pub fn key(&self, inputs: impl Serialize) -> String {
        hash::of(json!([self.identity, inputs]).to_string())
    }

    pub fn kept<T: Kept>(&self, key: &str) -> Result<Option<T>> {
        let is_new = self.tally().paid_for.contains(key);
        if self.options.is_fresh && !is_new {
            return Ok(None);
        }
        let kept: Option<T> = match store::load(&self.path_of(key)) {
            // A damaged record is made again, but one from a newer release is not overwritten.
            Err(error) if !error.is_refusal() => None,
            loaded => loaded?,
        };
        if !is_new && let Some(model) = kept.as_ref().and_then(Kept::model) {
            if self
                .answering
                .as_ref()
                .is_some_and(|answering| !answering.models.contains(model))
            {
                return Ok(None);
            }
            self.tally().kept_models.insert(model.to_owned());
        }
        Ok(kept)
    }

    /// Keeps a run that has just been paid for.
    pub fn keep(&self, key: &str, run: &impl Kept) -> Result<()> {
        self.update(key, run)?;
        let mut tally = self.tally();
        tally.paid_for.insert(key.to_owned());
        if run
            .model()
            .is_some_and(|model| tally.new_models.insert(model.to_owned()))
        {
            store::save(
                &self.path_of(&self.identity),
                &Answering {
                    models: tally.new_models.clone(),
                },
            )?;
        }
        Ok(())
    }

    pub fn update(&self, key: &str, run: &impl Kept) -> Result<()> {
        store::save(&self.path_of(key), run)
    }

    pub fn new_runs(&self) -> usize {
        self.tally().paid_for.len()
    }

    pub fn no_cost(&self) -> Cost {
        Cost {
            agent: self.agent(),
            runs: 0,
            judgements: 0,
            kept_runs: 0,
            is_upper_bound: false,
            max_runs: self.options.max_runs,
        }
    }

    /// The start of what the user is told: which agent runs, and how often. `cases` is a phrase such as "5 tasks".
    pub fn notice(&self, title: String, cost: Cost, cases: &str) -> Section {
        let mut section = Section::new(title);
        let model = self.model.name.as_deref().unwrap_or("its default model");
        section.row(
            "agent",
            format!("{} with {model}, on your login", self.agent().title()),
        );

        let bound = if cost.is_upper_bound { "up to " } else { "" };
        let repeats = text::count(self.options.repeats, "repeat");
        let mut words = format!(
            "{bound}{} to pay for: {cases}, {repeats} with each version",
            cost.runs
        );
        if cost.kept_runs > 0 {
            words += &format!("; {} kept from earlier", cost.kept_runs);
        }
        section.toned("runs", words, Tone::Warning);
        section
    }

    /// Does the work for each order, a few at a time, and hands over each result as it comes.
    ///
    /// After an error no run is started, but those under way finish, since they are paid for.
    pub fn side_by_side<Order: Sync, Done: Send>(
        &self,
        orders: &[Order],
        label: &str,
        monitor: &Monitor,
        work: impl Fn(&Order) -> Result<Done> + Sync,
        mut on_done: impl FnMut(&Order, Done),
    ) -> Result<()> {
        let next = AtomicUsize::new(0);
        let has_failed = AtomicBool::new(false);
        let (sender, receiver) = mpsc::channel();
        let take_orders = |sender: mpsc::Sender<_>| {
            while !has_failed.load(Ordering::SeqCst)
                && let Some(order) = orders.get(next.fetch_add(1, Ordering::SeqCst))
            {
                let outcome = monitor.check().and_then(|()| work(order));
                if outcome.is_err() {
                    has_failed.store(true, Ordering::SeqCst);
                }
                sender.send((order, outcome)).ok();
            }
        };

        let mut first_error = None;
        thread::scope(|scope| {
            for _ in 0..self.options.jobs.min(orders.len()) {
                let sender = sender.clone();
                scope.spawn(|| take_orders(sender));
            }
            drop(sender);
            monitor.advance(label, 0, orders.len() as u64);
            for ((order, outcome), count) in receiver.into_iter().zip(1..) {
                match outcome {
                    Ok(done) => {
                        on_done(order, done);
                        monitor.advance(label, count, orders.len() as u64);
                    }
                    Err(error) => first_error = first_error.take().or(Some(error)),
                }
            }
        });
        match first_error {
            None => self.ensure_one_model(),
            Some(error) if error.kind == ErrorKind::Cancelled => Err(error),
            Some(error) => {
                Err(error.and_hint("There is no verdict. The runs that finished are kept."))
            }
        }
    }

    fn ensure_one_model(&self) -> Result<()> {
        let tally = self.tally();
        match (
            tally.kept_models.difference(&tally.new_models).next(),
            tally.new_models.first(),
        ) {
            (Some(old), Some(new)) => {
                let error = Error::failed(format!(
                    "{new} answers now, and the runs that were kept are from {old}"
                ));
                Err(error.hint("There is no verdict. Start again, and those runs are made anew."))
            }
            _ => Ok(()),
        }
    }

    fn tally(&self) -> MutexGuard<'_, Tally> {
        self.tally.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn path_of(&self, key: &str) -> PathBuf {
        self.folder.join(format!("{key}.json"))
    }
}
