//! The browser's whole state, and how an event changes it.

mod actions;
mod concerns;
mod input;
mod steps;
mod work;

use std::{collections::VecDeque, sync::Arc};

use crossterm::event::Event as Input;

use super::{
    app::App,
    dialogs::Dialog,
    insights::Insight,
    jobs::Jobs,
    keymap::Keymap,
    screens::Screens,
    snapshot::Snapshot,
    step::{Effect, Event},
    theme::Palette,
    view::Hotspot,
};
use crate::core::{
    context::{Context, settings::Settings},
    demo::Demo,
    sys::error::{Error, Result},
};

/// What the footer says until the next key.
pub enum Message {
    Note(String),
    Error(Error),
}

/// The demo, while the user is in it.
pub struct DemoVisit {
    /// Held because dropping it deletes the demo's files.
    _demo: Arc<Demo>,
    /// The context to go back to.
    earlier: Context,
}

/// Everything that the terminal shows.
pub struct State {
    pub app: App,
    pub screens: Screens,
    /// The open dialogs. The last is on top, and gets the keys.
    pub dialogs: Vec<Dialog>,
    /// Dialogs from slow jobs, which wait so that they do not catch keys that are being typed elsewhere.
    pub waiting_dialogs: VecDeque<Dialog>,
    /// Whether the user has acted since the last slow job began. If so, a job's dialog waits until they ask for it, so
    /// that it does not catch a key meant for something else.
    pub is_browsing: bool,
    /// Input that waits for a quick job, a scan or a skill's details.
    pub waiting_input: VecDeque<Input>,
    pub jobs: Jobs,
    pub message: Option<Message>,
    pub palette: Palette,
    /// What `theme = "auto"` means in this terminal.
    automatic_palette: Palette,
    pub demo: Option<DemoVisit>,
    /// Counts the spinner's steps.
    pub ticks: usize,
    /// What could be clicked in the last frame.
    pub hotspots: Vec<Hotspot>,
}

impl State {
    pub fn new(context: Context, keymap: Keymap, automatic_palette: Palette) -> Self {
        Self {
            palette: Palette::choose(&context, automatic_palette),
            app: App::new(context, keymap),
            screens: Screens::default(),
            dialogs: Vec::new(),
            waiting_dialogs: VecDeque::new(),
            is_browsing: false,
            waiting_input: VecDeque::new(),
            jobs: Jobs::default(),
            message: None,
            automatic_palette,
            demo: None,
            ticks: 0,
            hotspots: Vec::new(),
        }
    }

    /// Takes in one event, and then whatever was waiting for it.
    pub fn handle(&mut self, event: Event) {
        match event {
            Event::Input(input) => self.queue_input(input),
            Event::Suspend => self.app.effects.push_back(Effect::Suspend),
            Event::Terminate => self.app.effects.push_back(Effect::Quit),
            Event::Scanned(snapshot) => self.adopt_snapshot(snapshot),
            Event::ScanFailed(error) => self.give_up_scan(error),
            Event::SettingsChanged(settings) => {
                let adopted = match settings {
                    Ok(settings) => self.adopt_settings(*settings),
                    Err(error) => Err(error),
                };
                match adopted {
                    Ok(()) => self.say("The settings were reloaded."),
                    Err(error) => {
                        self.fail(error.hint("The earlier settings stay until that is corrected."))
                    }
                }
            }
            Event::DetailLoaded(detail) => self.screens.skills.adopt_detail(detail),
            Event::LearningsLoaded(snapshot_id, overview) => {
                self.screens.learnings.adopt(snapshot_id, overview)
            }
            Event::Found(insight) => self.adopt_insight(*insight),
            Event::CostsLoaded(agents_costs) => {
                if let Err(error) = self.screens.budget.adopt(&self.app, agents_costs) {
                    self.fail(error);
                }
            }
            Event::SourcesLoaded(loaded) => {
                if let Err(error) = self.screens.sources.adopt(loaded) {
                    self.fail(error);
                }
            }
            Event::ConversationLoaded(recorded, full) => {
                self.screens.activity.adopt(recorded, *full)
            }
            Event::Searched(results) => {
                if let Some(finder) = self.dialogs.iter_mut().rev().find_map(Dialog::as_finder) {
                    finder.show(results);
                }
            }
            Event::JobUpdate(id, update) => self.update_job(id, update),
            Event::JobDone(id, outcome) => self.finish_job(id, outcome),
            Event::Edited(steps) => self.take_all(steps),
        }

        self.screens.shown_mut().request_missing(&mut self.app);
        self.app.request_insights();
        self.react_to_waiting_input();
        if self.has_free_keys()
            && !self.is_browsing
            && let Some(dialog) = self.waiting_dialogs.pop_front()
        {
            self.open(dialog);
        }
    }

    /// All the text that was typed and has not been saved.
    pub fn drafts(&self) -> Vec<String> {
        let dialogs = self.dialogs.iter().chain(&self.waiting_dialogs);
        let mut drafts: Vec<_> = dialogs.filter_map(Dialog::draft).collect();
        drafts.extend(self.jobs.drafts());
        drafts
    }

    /// Whether keys go to the keymap, rather than to a dialog or a text field.
    fn has_free_keys(&self) -> bool {
        self.dialogs.is_empty() && !self.screens.shown().is_typing()
    }

    fn say(&mut self, note: impl Into<String>) {
        self.message = Some(Message::Note(note.into()));
    }

    fn fail(&mut self, error: Error) {
        self.message = Some(Message::Error(error));
    }

    fn adopt_snapshot(&mut self, snapshot: Arc<Snapshot>) {
        let is_outdated = snapshot.scan < self.app.scans;
        if is_outdated {
            return;
        }
        self.app.scans = snapshot.scan;
        let earlier = self.app.snapshot.replace(snapshot);
        self.app.gather_concerns();
        for screen in self.screens.all_mut() {
            screen.follow_scan(&self.app, earlier.as_deref());
        }
        self.request_search();
    }

    fn adopt_insight(&mut self, insight: Insight) {
        if let Err(error) = self.app.insights.adopt(insight) {
            self.fail(error);
        }
        self.app.gather_concerns();
        for screen in self.screens.all_mut() {
            screen.follow_insights(&self.app);
        }
    }

    /// Stops waiting for a scan that will not come.
    fn give_up_scan(&mut self, error: Error) {
        self.waiting_input.clear();
        if let Some(snapshot) = &self.app.snapshot {
            self.app.scans = snapshot.scan;
        }
        self.fail(error);
    }

    /// Goes on with these settings, unless their keys are invalid.
    fn adopt_settings(&mut self, settings: Settings) -> Result<()> {
        let context = self.app.context.clone().with_new_settings(settings);
        self.app.keymap = Keymap::new(&context)?;
        self.palette = Palette::choose(&context, self.automatic_palette);
        self.app
            .effects
            .push_back(Effect::ListenToMouse(context.settings.wants_mouse()));
        self.app.context = context;
        self.app.rescan();
        Ok(())
    }
}
