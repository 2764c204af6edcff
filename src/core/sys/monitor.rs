//! Progress, warnings and cancellation for slow work.

use std::{
    sync::{
        Arc, Mutex,
        atomic::{AtomicBool, Ordering},
        mpsc,
    },
    thread,
    time::{Duration, Instant},
};

use super::error::{Error, Result};

/// How often waiting work looks whether it has been cancelled.
pub const TICK: Duration = Duration::from_millis(20);

#[derive(Debug, Clone, PartialEq)]
pub struct Progress {
    pub label: String,
    /// How many steps are done and how many there are, where the work can be counted.
    pub steps: Option<(u64, u64)>,
}

impl Progress {
    pub fn percent(&self) -> Option<u64> {
        let (done, total) = self.steps?;
        Some(done * 100 / total.max(1))
    }
}

/// A handle that slow work shares with whoever waits for it. Progress and warnings go one way, and cancellation the
/// other.
#[derive(Clone)]
pub struct Monitor {
    cancelled: Arc<AtomicBool>,
    listener: Arc<dyn Fn(Progress) + Send + Sync>,
    warnings: Arc<Mutex<Vec<String>>>,
}

impl Default for Monitor {
    fn default() -> Self {
        Self::new(Arc::default(), drop)
    }
}

impl Monitor {
    /// A monitor that is cancelled once the flag is set, and whose progress goes to the listener.
    pub fn new(
        cancelled: Arc<AtomicBool>,
        listener: impl Fn(Progress) + Send + Sync + 'static,
    ) -> Self {
        Self {
            cancelled,
            listener: Arc::new(listener),
            warnings: Arc::default(),
        }
    }

    /// The same monitor, with its progress going to this listener.
    pub fn on_progress(self, listener: impl Fn(Progress) + Send + Sync + 'static) -> Self {
        Self {
            listener: Arc::new(listener),
            ..self
        }
    }

    /// Asks the work to stop at its next `check`.
    pub fn cancel(&self) {
        self.cancelled.store(true, Ordering::Relaxed);
    }

    /// Fails once the work has been cancelled.
    pub fn check(&self) -> Result<()> {
        if self.cancelled.load(Ordering::Relaxed) {
            Err(Error::cancelled())
        } else {
            Ok(())
        }
    }

    pub fn say(&self, label: impl Into<String>) {
        (self.listener)(Progress {
            label: label.into(),
            steps: None,
        });
    }

    /// Records a warning to show once the work has ended. Duplicates are dropped.
    pub fn warn(&self, warning: String) {
        if let Ok(mut warnings) = self.warnings.lock()
            && !warnings.contains(&warning)
        {
            warnings.push(warning);
        }
    }

    pub fn warnings(&self) -> Vec<String> {
        self.warnings
            .lock()
            .map(|warnings| warnings.clone())
            .unwrap_or_default()
    }

    pub fn advance(&self, label: &str, done: u64, total: u64) {
        (self.listener)(Progress {
            label: label.into(),
            steps: Some((done, total)),
        });
    }

    /// Waits, unless the work is cancelled meanwhile.
    pub fn sleep(&self, duration: Duration) -> Result<()> {
        let end = Instant::now() + duration;
        while Instant::now() < end {
            self.check()?;
            thread::sleep(TICK);
        }
        Ok(())
    }

    /// Runs a call that cannot be interrupted on a thread of its own, and stops waiting for it on cancellation.
    pub fn abandonable<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let (sender, receiver) = mpsc::channel();
        thread::spawn(move || sender.send(work()).ok());
        loop {
            match receiver.recv_timeout(TICK) {
                Ok(result) => return result,
                Err(mpsc::RecvTimeoutError::Timeout) => self.check()?,
                Err(mpsc::RecvTimeoutError::Disconnected) => {
                    return Err(Error::failed("the work stopped unexpectedly"));
                }
            }
        }
    }
}
