//! Scanning the roots, and scanning again when something that matters has changed.

use std::{
    path::PathBuf,
    sync::{
        Arc,
        mpsc::{self, Receiver, RecvTimeoutError, Sender},
    },
    thread,
    time::{Duration, Instant},
};

use foldhash::HashSet;

use super::{Snapshot, guarded};
use crate::{
    core::{
        context::Context,
        deck::Deck,
        host::Inventory,
        settings::Settings,
        sys::{
            error::Result,
            watch::{Notice, WatchList, Watcher},
        },
    },
    tui::step::Event,
};

/// A save is several events, so a scan waits for this much quiet, but never longer than `LONGEST_WAIT`.
const QUIET: Duration = Duration::from_millis(25);
const LONGEST_WAIT: Duration = Duration::from_millis(120);
const POLL: Duration = Duration::from_secs(1);

pub enum Message {
    Scan(u64, Box<Context>),
    Noticed(Notice),
}

struct Scanner {
    events: Sender<Event>,
    context: Box<Context>,
    scan: u64,
    watcher: Watcher,
    watch_list: WatchList,
    last: Option<Arc<Snapshot>>,
    /// The settings file, and what reading it last gave.
    settings: (PathBuf, Result<Settings>),
}

#[derive(PartialEq)]
enum Cause {
    /// The result is wanted even if it is the same.
    Asked,
    Unsure,
}

pub fn start(events: Sender<Event>) -> Sender<Message> {
    let (sender, messages) = mpsc::channel();
    let notices = sender.clone();
    thread::spawn(move || {
        let Ok(Message::Scan(scan, context)) = messages.recv() else {
            return;
        };
        let watcher = Watcher::new(move |notice| drop(notices.send(Message::Noticed(notice))));
        let settings = (Settings::path(&context.env), Ok(context.settings.clone()));
        let mut scanner = Scanner {
            events,
            context,
            scan,
            watcher,
            watch_list: WatchList::default(),
            last: None,
            settings,
        };
        let mut cause = Some(Cause::Asked);
        while let Some(now) = cause {
            let began = Instant::now();
            let has_gap = guarded(|| Ok(scanner.rescan(&now)))
                .unwrap_or_else(|error| scanner.events.send(Event::Failed(error)).is_err());
            // What changed before a new watch was set has gone unseen, so it looks once more.
            cause = if has_gap {
                Some(Cause::Unsure)
            } else {
                scanner.wait(&messages, began.elapsed())
            };
        }
    });
    sender
}

impl Scanner {
    fn is_polling(&self) -> bool {
        self.context.settings.poll || !self.watcher.is_live()
    }

    /// Tells the browser, once, when the settings file no longer says what it works with.
    fn check_settings(&mut self) {
        let path = Settings::path(&self.context.env);
        if path != self.settings.0 {
            self.settings = (path.clone(), Ok(self.context.settings.clone()));
        }
        let settings = Settings::load(&path);
        if settings != self.settings.1 {
            self.events
                .send(Event::SettingsChanged(settings.clone().map(Box::new)))
                .ok();
            self.settings.1 = settings;
        }
    }

    /// Says whether the watches have changed.
    fn rescan(&mut self, cause: &Cause) -> bool {
        self.check_settings();
        let mut show_part = |part| {
            drop(self.events.send(Event::Scanned(Arc::new(Snapshot::new(
                Deck::of(&self.context, part),
                self.scan,
                false,
                false,
            )))))
        };
        let previous = self
            .last
            .as_ref()
            .map(|snapshot| &*snapshot.deck.listing.inventory);
        let deck = Deck::of(
            &self.context,
            Inventory::scan(
                self.context.layout(),
                previous,
                previous.is_none().then_some(&mut show_part),
            ),
        );
        let snapshot = Arc::new(Snapshot::new(deck, self.scan, true, self.is_polling()));
        let is_same = |last: &Arc<Snapshot>| {
            last.deck.looks_like(&snapshot.deck)
                && (&last.marks, last.inbox, last.is_polling)
                    == (&snapshot.marks, snapshot.inbox, snapshot.is_polling)
        };
        if *cause == Cause::Asked || !self.last.as_ref().is_some_and(is_same) {
            self.events.send(Event::Scanned(snapshot.clone())).ok();
            self.last = Some(snapshot.clone());
        }
        self.watch_list = snapshot.deck.watch_list();
        self.watcher.follow(&self.watch_list)
    }

    /// `None` once the browser has gone.
    fn wait(&mut self, messages: &Receiver<Message>, last_took: Duration) -> Option<Cause> {
        let (mut changed, mut first) = (HashSet::<PathBuf>::default(), None::<Instant>);
        // Polling never takes more than a tenth of the time.
        let poll_at = Instant::now() + POLL.max(last_took * 10);
        let cause = loop {
            let message = match first {
                Some(first) if first.elapsed() > LONGEST_WAIT => Err(RecvTimeoutError::Timeout),
                Some(_) => messages.recv_timeout(QUIET),
                None if self.is_polling() => {
                    messages.recv_timeout(poll_at.saturating_duration_since(Instant::now()))
                }
                None => messages.recv().map_err(Into::into),
            };
            match message {
                Ok(Message::Scan(scan, context)) => {
                    (self.scan, self.context) = (scan, context);
                    break Cause::Asked;
                }
                Ok(Message::Noticed(Notice::Changed(paths))) => {
                    changed.extend(
                        paths
                            .into_iter()
                            .filter(|path| self.watch_list.covers(path)),
                    );
                    first = first.or((!changed.is_empty()).then(Instant::now));
                }
                Ok(Message::Noticed(Notice::Overflow)) => first = first.or(Some(Instant::now())),
                Err(RecvTimeoutError::Timeout) => {
                    break if first.is_some() {
                        Cause::Asked
                    } else {
                        Cause::Unsure
                    };
                }
                Err(RecvTimeoutError::Disconnected) => return None,
            }
        };
        self.watcher.forget(&changed);
        Some(cause)
    }
}
