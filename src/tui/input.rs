//! The threads that wait for keys and signals. Both block, so an idle browser uses no CPU.

use std::{
    sync::{Arc, Condvar, Mutex, PoisonError, mpsc::Sender},
    thread,
    time::Duration,
};

use signal_hook::{
    consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGTSTP, SIGWINCH},
    iterator::Signals,
};

use super::{step::Event, terminal};
use crate::core::sys::error::{Error, Result};

#[derive(Clone, Copy, PartialEq)]
enum Reader {
    Reading,
    AskedToPause,
    Paused,
}

#[derive(Clone)]
pub struct Input(Arc<(Mutex<Reader>, Condvar)>);

impl Input {
    pub fn start(events: Sender<Event>) -> Result<Self> {
        let input = Self(Arc::new((Mutex::new(Reader::Reading), Condvar::new())));
        let mut signals = Signals::new([SIGTERM, SIGHUP, SIGINT, SIGQUIT, SIGTSTP])
            .map_err(|cause| Error::failed(format!("cannot listen for signals: {cause}")))?;
        let (reader, keys) = (input.clone(), events.clone());
        thread::spawn(move || {
            while let Ok(event) = crossterm::event::read() {
                keys.send(Event::Input(event)).ok();
                reader.wait_while_paused();
            }
            keys.send(Event::Terminate).ok();
        });
        let listener = input.clone();
        thread::spawn(move || {
            for signal in &mut signals {
                // While an editor has the terminal, its Ctrl-C and Ctrl-Z reach this process too.
                match (signal, *listener.state() != Reader::Reading) {
                    (SIGINT | SIGQUIT, true) => {}
                    (SIGTSTP, true) => terminal::suspend(),
                    (SIGTSTP, false) => drop(events.send(Event::Suspend)),
                    _ => drop(events.send(Event::Terminate)),
                }
            }
        });
        Ok(input)
    }

    fn state(&self) -> std::sync::MutexGuard<'_, Reader> {
        self.0.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn wait_while_paused(&self) {
        let mut state = self.state();
        while *state != Reader::Reading {
            *state = Reader::Paused;
            self.0.1.notify_all();
            state = self.0.1.wait(state).unwrap_or_else(PoisonError::into_inner);
        }
    }

    /// Keeps the reader from taking keys that are meant for another program.
    pub fn paused<T>(&self, action: impl FnOnce() -> T) -> T {
        *self.state() = Reader::AskedToPause;
        // A resize is the one event that we can send ourselves to wake the reader.
        signal_hook::low_level::raise(SIGWINCH).ok();
        self.0.1.notify_all();
        drop(
            self.0
                .1
                .wait_timeout_while(self.state(), Duration::from_secs(2), |state| {
                    *state != Reader::Paused
                }),
        );
        let outcome = action();
        *self.state() = Reader::Reading;
        self.0.1.notify_all();
        outcome
    }
}
