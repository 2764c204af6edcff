//! Scanning the roots, and scanning again when something that matters has changed.

use std::{
    path::PathBuf,
    sync::{
        Arc, mpsc,
        mpsc::{Receiver, RecvTimeoutError, Sender},
    },
    thread,
    time::{Duration, Instant},
};

use foldhash::HashSet;

use super::catch_panic;
use crate::{
    core::{
        agent::Inventory,
        context::{Context, settings::Settings},
        inspect::deck::Deck,
        sys::{
            error::Result,
            heap,
            watch::{Notice, WatchList, Watcher},
        },
    },
    tui::{
        snapshot::{ScanState, Snapshot},
        step::Event,
        workers::packages::{FoundPackages, PackageSearch},
    },
};

/// A save is several events, so a scan waits for this much quiet.
const QUIET: Duration = Duration::from_millis(25);
/// However many events follow, it waits no longer than this.
const LONGEST_WAIT: Duration = Duration::from_millis(120);
/// The shortest time between two scans on a timer.
const POLL: Duration = Duration::from_secs(1);

pub enum Message {
    /// The browser wants a scan with this number, under this context.
    Scan(u64, Box<Context>),
    Noticed(Notice),
    Packages(FoundPackages),
}

/// When the result of a scan is sent.
#[derive(Clone, Copy, PartialEq)]
enum Report {
    Always,
    /// Nothing is known to have changed, so the result is sent only if it differs from the last.
    IfDifferent,
}

struct Scanner {
    events: Sender<Event>,
    context: Box<Context>,
    /// The number of the last scan that was asked for.
    scan: u64,
    packages: PackageSearch,
    watcher: Watcher,
    watch_list: WatchList,
    /// The last snapshot that was sent.
    last: Option<Arc<Snapshot>>,
    settings_file: PathBuf,
    /// The result of the last read of the settings file.
    settings: Result<Settings>,
}

/// Starts the thread, which waits for its first request.
pub fn start(events: Sender<Event>) -> Sender<Message> {
    let (sender, messages) = mpsc::channel();
    let notices = sender.clone();
    thread::spawn(move || {
        let Ok(Message::Scan(scan, context)) = messages.recv() else {
            return;
        };
        let packages = PackageSearch::new(notices.clone());
        let watcher = Watcher::new(move |notice| {
            notices.send(Message::Noticed(notice)).ok();
        });
        let scanner = Scanner {
            events,
            scan,
            packages,
            watcher,
            watch_list: WatchList::default(),
            last: None,
            settings_file: Settings::path(&context.env),
            settings: Ok(context.settings.clone()),
            context,
        };
        scanner.run(&messages);
    });
    sender
}

impl Scanner {
    fn run(mut self, messages: &Receiver<Message>) {
        let mut next = Some(Report::Always);
        while let Some(report) = next {
            let began = Instant::now();
            let has_new_watches = match catch_panic(|| Ok(self.scan(report))) {
                Ok(has_new_watches) => has_new_watches,
                Err(error) => {
                    self.events.send(Event::ScanFailed(error)).ok();
                    false
                }
            };
            heap::release_freed();
            // A change made before a new watch was set would be missed, so one more scan follows.
            next = if has_new_watches {
                Some(Report::IfDifferent)
            } else {
                self.wait(messages, began.elapsed())
            };
        }
    }

    /// Scans once. Says whether the watches have changed.
    fn scan(&mut self, report: Report) -> bool {
        self.check_settings();
        let layout = self
            .context
            .layout_with(self.packages.packages(&self.context));
        let mut show_part = |part| {
            let snapshot =
                Snapshot::new(Deck::of(&self.context, part), self.scan, ScanState::Partial);
            self.events.send(Event::Scanned(Arc::new(snapshot))).ok();
        };
        let inventory = match &self.last {
            Some(last) => Inventory::scan(layout, Some(&last.deck.listing.inventory), None),
            None => Inventory::scan(layout, None, Some(&mut show_part)),
        };

        let state = if self.is_polling() {
            ScanState::Polled
        } else {
            ScanState::Watched
        };
        let snapshot = Arc::new(Snapshot::new(
            Deck::of(&self.context, inventory),
            self.scan,
            state,
        ));
        let differs = |last: &Snapshot| !last.looks_like(&snapshot);
        if report == Report::Always || self.last.as_deref().is_none_or(differs) {
            self.events.send(Event::Scanned(snapshot.clone())).ok();
            self.last = Some(snapshot.clone());
        }

        self.watch_list = snapshot.deck.watch_list();
        self.watcher.follow(&self.watch_list)
    }

    fn is_polling(&self) -> bool {
        self.context.settings.poll || !self.watcher.is_live()
    }

    /// Sends `SettingsChanged` once for each change in the settings, or in the error from reading them.
    fn check_settings(&mut self) {
        let path = Settings::path(&self.context.env);
        // The demo has a settings file of its own.
        if path != self.settings_file {
            self.settings_file = path;
            self.settings = Ok(self.context.settings.clone());
        }
        let settings = Settings::load(&self.settings_file);
        if settings != self.settings {
            self.events
                .send(Event::SettingsChanged(settings.clone().map(Box::new)))
                .ok();
            self.settings = settings;
        }
    }

    /// Waits until the next scan is due. It gives `None` once the browser has gone.
    fn wait(&mut self, messages: &Receiver<Message>, last_scan_took: Duration) -> Option<Report> {
        // Polling never takes more than a tenth of the time.
        let poll_at = Instant::now() + POLL.max(last_scan_took * 10);
        let mut changed: HashSet<PathBuf> = HashSet::default();
        let mut first_change: Option<Instant> = None;
        let report = loop {
            let message = match first_change {
                Some(first) if first.elapsed() > LONGEST_WAIT => break Report::Always,
                Some(_) => messages.recv_timeout(QUIET),
                None if self.is_polling() => {
                    messages.recv_timeout(poll_at.saturating_duration_since(Instant::now()))
                }
                None => messages.recv().map_err(Into::into),
            };
            match message {
                Ok(Message::Scan(scan, context)) => {
                    self.scan = scan;
                    self.context = context;
                    break Report::Always;
                }
                Ok(Message::Noticed(Notice::Changed(paths))) => {
                    for path in paths {
                        if self.watch_list.covers(&path) {
                            changed.insert(path);
                        }
                    }
                    if !changed.is_empty() {
                        first_change.get_or_insert_with(Instant::now);
                    }
                }
                Ok(Message::Packages(found)) => {
                    if self.packages.receive(found, &self.context) {
                        first_change.get_or_insert_with(Instant::now);
                    }
                }
                Ok(Message::Noticed(Notice::Overflow)) => {
                    first_change.get_or_insert_with(Instant::now);
                }
                Err(RecvTimeoutError::Timeout) if first_change.is_some() => break Report::Always,
                Err(RecvTimeoutError::Timeout) => break Report::IfDifferent,
                Err(RecvTimeoutError::Disconnected) => return None,
            }
        };
        self.watcher.forget(&changed);
        Some(report)
    }
}
