//! The threads that wait for keys, signals and hang-up. All of them block, so an idle browser uses no CPU.

use std::{
    io,
    sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError, mpsc::Sender},
    thread,
    time::Duration,
};

use rustix::event::{PollFd, PollFlags};
use signal_hook::{
    consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGTSTP, SIGWINCH},
    iterator::Signals,
};

use super::{step::Event, terminal};
use crate::core::sys::error::{Error, Result};

/// How long to wait for the thread that reads keys to pause.
const PAUSE_TIMEOUT: Duration = Duration::from_secs(2);

#[derive(Clone, Copy, PartialEq)]
enum Mode {
    Reading,
    AskedToPause,
    Paused,
}

/// A handle on the threads, with which they can be paused.
#[derive(Clone)]
pub struct InputReader {
    mode: Arc<Mutex<Mode>>,
    mode_changed: Arc<Condvar>,
}

impl InputReader {
    /// Starts sending keys and signals as events.
    pub fn start(events: Sender<Event>) -> Result<Self> {
        let signals = Signals::new([SIGTERM, SIGHUP, SIGINT, SIGQUIT, SIGTSTP])
            .map_err(|cause| Error::failed(format!("cannot listen for signals: {cause}")))?;
        let reader = Self {
            mode: Arc::new(Mutex::new(Mode::Reading)),
            mode_changed: Arc::default(),
        };

        let for_keys = reader.clone();
        let key_events = events.clone();
        thread::spawn(move || for_keys.forward_keys(&key_events));
        let hang_up_events = events.clone();
        thread::spawn(move || {
            if wait_for_hang_up() {
                hang_up_events.send(Event::Terminate).ok();
            }
        });

        let for_signals = reader.clone();
        thread::spawn(move || for_signals.forward_signals(signals, &events));
        Ok(reader)
    }

    /// Takes no keys while `action` runs, since they are meant for another program.
    pub fn paused<T>(&self, action: impl FnOnce() -> T) -> T {
        self.set_mode(Mode::AskedToPause);
        // A resize is the one event that we can send ourselves to wake the reader.
        signal_hook::low_level::raise(SIGWINCH).ok();
        self.mode_changed
            .wait_timeout_while(self.mode(), PAUSE_TIMEOUT, |mode| *mode != Mode::Paused)
            .ok();

        let outcome = action();
        self.set_mode(Mode::Reading);
        outcome
    }

    fn forward_keys(&self, events: &Sender<Event>) {
        while let Ok(input) = crossterm::event::read() {
            events.send(Event::Input(input)).ok();
            self.wait_while_paused();
        }
        events.send(Event::Terminate).ok();
    }

    fn forward_signals(&self, mut signals: Signals, events: &Sender<Event>) {
        for signal in &mut signals {
            // While an editor has the terminal, its Ctrl-C and Ctrl-Z reach this process too.
            let is_paused = *self.mode() != Mode::Reading;
            let event = match signal {
                SIGINT | SIGQUIT if is_paused => continue,
                SIGTSTP if is_paused => {
                    terminal::suspend();
                    continue;
                }
                SIGTSTP => Event::Suspend,
                _ => Event::Terminate,
            };
            events.send(event).ok();
        }
    }

    fn wait_while_paused(&self) {
        let mut mode = self.mode();
        while *mode != Mode::Reading {
            *mode = Mode::Paused;
            self.mode_changed.notify_all();
            mode = self
                .mode_changed
                .wait(mode)
                .unwrap_or_else(PoisonError::into_inner);
        }
    }

    fn mode(&self) -> MutexGuard<'_, Mode> {
        self.mode.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn set_mode(&self, mode: Mode) {
        *self.mode() = mode;
        self.mode_changed.notify_all();
    }
}

/// Blocks until the terminal hangs up. Returns false if polling cannot detect that.
///
/// A hang-up may raise no signal, and the key reader would then spin on the dead terminal without an error.
fn wait_for_hang_up() -> bool {
    let stdin = io::stdin();
    let mut terminal = [PollFd::new(&stdin, PollFlags::HUP)];
    let waited = rustix::io::retry_on_intr(|| rustix::event::poll(&mut terminal, None));
    waited.is_ok()
        && terminal[0]
            .revents()
            .intersects(PollFlags::HUP | PollFlags::ERR)
}
