//! A browser without a terminal or threads: its background work is done at once and in order.

use std::{
    mem,
    path::PathBuf,
    sync::{Arc, mpsc},
};

use crossterm::event::{
    Event as Input, KeyCode, KeyEvent, KeyModifiers, MouseButton, MouseEvent, MouseEventKind,
};
use ratatui::{buffer::Buffer, layout::Rect};

use super::programs;
use crate::{
    core::{context::settings::Settings, demo::Demo, inspect::deck::Deck},
    tui::{
        jobs::Pace,
        keymap::Keymap,
        screens::skills::detail::Detail,
        snapshot::{ScanState, Snapshot},
        state::State,
        step::{Effect, Event},
        theme::Palette,
        view, workers,
        workers::{Request, search::SearchWorker},
    },
};

/// What becomes of a slow job.
pub enum SlowJobs {
    RunAtOnce,
    /// It waits here until the test lets it run.
    Held(Vec<Request>),
}

/// The browser's state on a demo, which a test drives with keys and reads as a screen.
pub struct Browser {
    pub state: State,
    pub area: Rect,
    /// What has been put on the clipboard.
    pub copied: Vec<String>,
    pub slow_jobs: SlowJobs,
    pub has_quit: bool,
    /// The only folder on PATH.
    programs: tempfile::TempDir,
    _demo: Demo,
}

impl Browser {
    /// A browser of this size on a demo of its own.
    pub fn new(width: u16, height: u16) -> Self {
        let programs = tempfile::tempdir().unwrap();
        programs::link_tools(programs.path());
        let demo = Demo::unpack([("PATH".into(), programs.path().into())]).unwrap();
        let mut browser = Self {
            state: State::new(demo.context.clone(), Keymap::default(), Palette::Dark),
            area: Rect::new(0, 0, width, height),
            copied: Vec::new(),
            slow_jobs: SlowJobs::RunAtOnce,
            has_quit: false,
            programs,
            _demo: demo,
        };
        browser.carry_out_effects();
        browser
    }

    /// Puts a stand-in for Claude Code on PATH.
    pub fn with_agent(self, prelude: &str) -> Self {
        programs::add_agent(self.programs.path(), "claude", prelude);
        self
    }

    pub fn send(&mut self, input: Input) {
        self.state.handle(Event::Input(input));
        self.carry_out_effects();
    }

    /// Presses a key for each character. `\n`, `\t` and `\x1b` are Enter, Tab and Esc. Other control characters are
    /// Ctrl with a letter.
    pub fn press(&mut self, keys: &str) -> &mut Self {
        for key in keys.chars() {
            self.send(Input::Key(key_event(key)));
        }
        self
    }

    pub fn point(&mut self, kind: MouseEventKind, column: u16, row: u16) {
        self.send(Input::Mouse(MouseEvent {
            kind,
            column,
            row,
            modifiers: KeyModifiers::NONE,
        }));
    }

    /// Clicks on the first place where a text shows.
    pub fn click(&mut self, label: &str) {
        let screen = self.screen();
        let (row, line) = screen
            .lines()
            .enumerate()
            .find(|(_, line)| line.contains(label))
            .unwrap();
        let column = line[..line.find(label).unwrap()].chars().count();
        self.point(
            MouseEventKind::Down(MouseButton::Left),
            column as u16,
            row as u16,
        );
    }

    /// Lets the slow jobs that are held run to their end.
    pub fn finish_held_jobs(&mut self) -> &mut Self {
        if let SlowJobs::Held(held) = &mut self.slow_jobs {
            for request in mem::take(held) {
                self.answer(request);
            }
        }
        self.carry_out_effects();
        self
    }

    /// Tells the browser of the settings file as it is now.
    pub fn reload_settings(&mut self) -> &mut Self {
        let settings = Settings::load(&Settings::path(&self.state.app.context.env));
        self.state
            .handle(Event::SettingsChanged(settings.map(Box::new)));
        self.carry_out_effects();
        self
    }

    pub fn buffer(&mut self) -> Buffer {
        let mut buffer = Buffer::empty(self.area);
        view::draw(&mut self.state, &mut buffer);
        buffer
    }

    /// The text that the terminal would show.
    pub fn screen(&mut self) -> String {
        let buffer = self.buffer();
        let mut screen = String::new();
        for row in buffer.area.rows() {
            let line: String = row
                .positions()
                .map(|position| buffer[position].symbol())
                .collect();
            screen += line.trim_end();
            screen += "\n";
        }
        screen
    }

    #[track_caller]
    pub fn sees(&mut self, wanted: &str) -> &mut Self {
        let screen = self.screen();
        assert!(
            screen.contains(wanted),
            "{wanted:?} is not on the screen:\n{screen}"
        );
        self
    }

    pub fn selected_name(&self) -> &str {
        self.state
            .screens
            .skills
            .selected(&self.state.app)
            .unwrap()
            .name()
    }

    /// A path of the demo, from its project or from `~`.
    pub fn file(&self, path: &str) -> PathBuf {
        self.state.app.context.env.expand(path)
    }

    pub fn read(&self, path: &str) -> String {
        std::fs::read_to_string(self.file(path)).unwrap()
    }

    /// Does what the event loop would, and then draws, since clicks are resolved against the last frame.
    fn carry_out_effects(&mut self) {
        while let Some(effect) = self.state.app.effects.pop_front() {
            match effect {
                Effect::Background(request) => match &mut self.slow_jobs {
                    SlowJobs::Held(held) if is_slow_job(&request) => held.push(request),
                    _ => self.answer(request),
                },
                Effect::Copy(text) => self.copied.push(text),
                Effect::Quit => self.has_quit = true,
                Effect::Edit(_) | Effect::ListenToMouse(_) | Effect::Repaint | Effect::Suspend => {}
            }
        }
        self.buffer();
    }

    fn answer(&mut self, request: Request) {
        let events = match request {
            Request::Scan(number, context) => {
                let snapshot = Snapshot::new(Deck::discover(&context), number, ScanState::Watched);
                vec![Event::Scanned(Arc::new(snapshot))]
            }
            Request::Detail(snapshot, query) => {
                let detail = Detail::load(&snapshot, query);
                vec![Event::DetailLoaded(Box::new(detail))]
            }
            Request::Load(load) => vec![load()],
            Request::Search(snapshot, question) => {
                let answer = SearchWorker::default().answer(&snapshot, &question);
                vec![Event::Searched(answer)]
            }
            Request::Job {
                id,
                job,
                snapshot,
                monitor,
            } => {
                let (sender, events) = mpsc::channel();
                workers::run_job(id, &job, &snapshot, monitor, &sender);
                events.try_iter().collect()
            }
        };
        for event in events {
            self.state.handle(event);
        }
    }
}

/// Gives the key that a character stands for in `Browser::press`.
fn key_event(key: char) -> KeyEvent {
    match key {
        '\n' => KeyCode::Enter.into(),
        '\t' => KeyCode::Tab.into(),
        '\x1b' => KeyCode::Esc.into(),
        '\x01'..' ' => {
            let letter = char::from(key as u8 + b'a' - 1);
            KeyEvent::new(KeyCode::Char(letter), KeyModifiers::CONTROL)
        }
        _ => KeyCode::Char(key).into(),
    }
}

fn is_slow_job(request: &Request) -> bool {
    matches!(request, Request::Job { job, .. } if job.pace() != Pace::Quick)
}
