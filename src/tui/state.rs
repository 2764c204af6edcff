//! Everything that the screen shows.

use std::{collections::VecDeque, path::Path, sync::Arc};

use foldhash::HashMap;
use ratatui::layout::Rect;

use super::{
    keymap::Keymap,
    overlays::Overlay,
    panes::{Pane, memory::MemoryPane, prompt::PromptPane, tree::Tree},
    step::{Effect, Step},
    text::Viewport,
    theme::Palette,
    workers::{Detail, Query, Request, Snapshot},
};
use crate::core::{
    context::Context,
    demo::Demo,
    host::Skill,
    render::Outputs,
    sys::{
        error::Error,
        task::{Progress, Task},
    },
};

pub struct Running {
    pub number: u64,
    pub task: Task,
    pub progress: Option<Progress>,
    /// Keys wait for a quick job, since they are meant for the dialog that it opens.
    pub is_quick: bool,
    /// The form that started it stays open until it has worked.
    pub from_form: bool,
}

pub enum Message {
    Note(String),
    Error(Error),
}

pub struct State {
    pub context: Context,
    pub keymap: Keymap,
    pub palette: Palette,
    /// What `theme = "auto"` means in this terminal.
    pub automatic_palette: Palette,
    /// The demo, and the context to go back to.
    pub demo: Option<(Arc<Demo>, Context)>,
    pub snapshot: Option<Arc<Snapshot>>,
    /// The number of the last scan that was asked for.
    pub scans: u64,
    /// What the panes on the right show, and the query for what they should show.
    pub detail: Option<Box<Detail>>,
    pub query: Option<Query>,

    pub focus: Pane,
    /// The one pane beside Skills in a small terminal.
    pub side: Pane,
    pub zoomed: bool,
    pub tree: Tree,
    pub prompt: PromptPane,
    pub memory: MemoryPane,
    pub optimization: Viewport,
    /// By a skill's real path.
    pub arguments: HashMap<Arc<Path>, String>,
    pub outputs: HashMap<Arc<Path>, Arc<Outputs>>,

    /// The last is on top.
    pub overlays: Vec<Overlay>,
    pub message: Option<Message>,
    pub running: Vec<Running>,
    pub jobs_started: u64,
    pub ticks: usize,
    /// Input that waits for a job, a scan or a skill's details.
    pub deferred: VecDeque<crossterm::event::Event>,
    /// Dialogs of slow jobs, which must not catch keys that are being typed elsewhere.
    pub held_back: VecDeque<Step>,
    /// A jump to a skill that the next scan will bring.
    pub awaited: Option<Step>,
    pub effects: VecDeque<Effect>,

    /// Where things were last drawn, for the mouse.
    pub areas: Vec<(Pane, Rect)>,
    pub hotspots: Vec<(Rect, Step)>,
}

impl State {
    pub fn new(context: Context, keymap: Keymap, automatic_palette: Palette) -> Self {
        Self {
            palette: Palette::choose(&context, automatic_palette),
            effects: [Effect::Background(Request::Scan(
                0,
                Box::new(context.clone()),
            ))]
            .into(),
            context,
            keymap,
            automatic_palette,
            demo: None,
            snapshot: None,
            scans: 0,
            detail: None,
            query: None,
            focus: Pane::Skills,
            side: Pane::Prompt,
            zoomed: false,
            tree: Tree::default(),
            prompt: PromptPane::default(),
            memory: MemoryPane::default(),
            optimization: Viewport::default(),
            arguments: HashMap::default(),
            outputs: HashMap::default(),
            overlays: Vec::new(),
            message: None,
            running: Vec::new(),
            jobs_started: 0,
            ticks: 0,
            deferred: VecDeque::new(),
            held_back: VecDeque::new(),
            awaited: None,
            areas: Vec::new(),
            hotspots: Vec::new(),
        }
    }

    pub fn selected(&self) -> Option<&Skill> {
        self.snapshot
            .as_ref()?
            .deck
            .skills()
            .get(self.tree.selected()?)
    }

    /// The marked skills, or else the selected one.
    pub fn chosen(&self) -> Vec<Skill> {
        let skills = self
            .snapshot
            .iter()
            .flat_map(|snapshot| snapshot.deck.skills());
        let marked: Vec<_> = skills
            .filter(|skill| self.tree.marked.contains(&skill.file.real))
            .cloned()
            .collect();
        if marked.is_empty() {
            self.selected().cloned().into_iter().collect()
        } else {
            marked
        }
    }

    /// Whether the panes show what is selected, as of the last scan that was asked for.
    pub fn is_settled(&self) -> bool {
        self.snapshot
            .as_ref()
            .is_some_and(|snapshot| snapshot.scan == self.scans)
            && self.detail.as_ref().map(|detail| &detail.query) == self.query.as_ref()
    }

    pub fn say(&mut self, note: impl Into<String>) {
        self.message = Some(Message::Note(note.into()));
    }

    pub fn rescan(&mut self) {
        self.scans += 1;
        self.effects.push_back(Effect::Background(Request::Scan(
            self.scans,
            Box::new(self.context.clone()),
        )));
    }

    /// Typed text that has not been saved.
    pub fn drafts(&self) -> impl Iterator<Item = String> {
        let waiting = self.held_back.iter().filter_map(|step| {
            if let Step::Open(overlay) = step {
                Some(&**overlay)
            } else {
                None
            }
        });
        self.overlays
            .iter()
            .chain(waiting)
            .filter_map(Overlay::draft)
    }
}
