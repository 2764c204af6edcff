//! Slow work on the command line: showing its progress, and letting Ctrl-C cancel it.

use std::{
    io,
    io::{IsTerminal, Write},
    sync::{
        Arc, LazyLock,
        atomic::{AtomicBool, Ordering},
    },
};

use signal_hook::{
    consts::{SIGHUP, TERM_SIGNALS},
    flag,
};

use super::{Console, Stream};
use crate::{
    cli::console,
    core::sys::{
        error::Result,
        monitor::{Monitor, Progress},
        text,
    },
};

/// Goes to the start of the line, and clears it.
const ERASE_LINE: &str = "\r\x1b[K";

/// What a signal such as Ctrl-C does.
struct Signals {
    /// While this is set, a signal ends the process as usual.
    is_idle: Arc<AtomicBool>,
    /// Otherwise a signal sets this, so that the work can stop its child processes. A second signal ends the process.
    is_cancelled: Arc<AtomicBool>,
}

static SIGNALS: LazyLock<Signals> = LazyLock::new(|| {
    let signals = Signals {
        is_idle: Arc::new(AtomicBool::new(true)),
        is_cancelled: Arc::default(),
    };
    for &signal in TERM_SIGNALS.iter().chain([&SIGHUP]) {
        flag::register_conditional_default(signal, signals.is_idle.clone()).ok();
        flag::register_conditional_default(signal, signals.is_cancelled.clone()).ok();
        flag::register(signal, signals.is_cancelled.clone()).ok();
    }
    signals
});

impl Console {
    /// Does slow work, and afterwards prints its warnings.
    pub fn work<T>(&mut self, work: impl FnOnce(&Monitor) -> Result<T>) -> Result<T> {
        let is_terminal = io::stderr().is_terminal() && console::takes_escape_codes();
        let show = if is_terminal {
            show_on_terminal
        } else {
            show_in_log
        };
        let monitor = Monitor::new(SIGNALS.is_cancelled.clone(), show);

        SIGNALS.is_idle.store(false, Ordering::SeqCst);
        let outcome = work(&monitor);
        SIGNALS.is_idle.store(true, Ordering::SeqCst);

        if is_terminal {
            self.write(Stream::Err, ERASE_LINE);
        }
        for warning in monitor.warnings() {
            self.warn(warning);
        }
        outcome
    }
}

/// Progress with a percentage overwrites the current line. Any other message gets a line of its own.
fn show_on_terminal(progress: Progress) {
    let label = text::visible(&progress.label);
    let line = match progress.percent() {
        Some(percent) => format!("{ERASE_LINE}{label} {percent}%"),
        None => format!("{ERASE_LINE}{label}\n"),
    };
    io::stderr().write_all(line.as_bytes()).ok();
}

/// Progress with a step count would flood a log, so it is left out.
fn show_in_log(progress: Progress) {
    if progress.steps.is_none() {
        writeln!(io::stderr(), "{}", text::visible(&progress.label)).ok();
    }
}
