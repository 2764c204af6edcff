//! The Skills screen: a tree of the skills, and three panes on the selected one.

mod actions;
mod agenda;
pub mod detail;
mod filter;
mod layout;
mod memory;
mod movement;
mod offered;
mod optimization;
mod prompt;
mod tree;
mod welcome;

use std::{path::Path, sync::Arc};

use crossterm::event::{Event, MouseEvent};
use foldhash::HashMap;
use ratatui::layout::Rect;

use self::{
    layout::Pane, memory::MemoryPane, optimization::OptimizationPane, prompt::PromptPane,
    tree::Tree,
};
use super::{Offered, Screen};
use crate::{
    core::{
        agent::Skill,
        inspect::{render::Outputs, usage::Uses},
        measure::bench::Results,
        sys::error::Result,
    },
    tui::{
        app::App,
        keymap::{Action, ListAction, Movement, Topic},
        messages::{Jump, SkillsMessage, Tab},
        screens::skills::detail::{Detail, Query},
        snapshot::Snapshot,
        step::Step,
        view::Canvas,
        workers::Request,
    },
};

pub struct SkillsScreen {
    tree: Tree,
    prompt: PromptPane,
    memory: MemoryPane,
    optimization: OptimizationPane,
    /// The pane that gets the keys.
    focus: Pane,
    /// The one pane beside the tree in a small terminal.
    side: Pane,
    /// Whether what needs the user is shown, and on how many lines it was last drawn.
    shows_agenda: bool,
    agenda_lines: u16,
    /// Whether the focused pane fills the screen.
    is_zoomed: bool,
    /// Where each pane was last drawn.
    areas: Vec<(Pane, Rect)>,
    /// What the three panes should show.
    query: Option<Query>,
    /// What the panes show now, which lags behind `query` while that loads.
    detail: Option<Box<Detail>>,
    /// The arguments that the user has set, by a skill's real file.
    arguments: HashMap<Arc<Path>, String>,
    /// The outputs of the last run of each skill's commands, by its real file.
    outputs: HashMap<Arc<Path>, Arc<Outputs>>,
    /// The results so far of each bench that is going on, by its skill's real file.
    running_benches: HashMap<Arc<Path>, Arc<Results>>,
    /// A jump that is deferred until the pending scan arrives.
    awaited_jump: Option<Jump>,
}

impl Default for SkillsScreen {
    fn default() -> Self {
        Self {
            tree: Tree::default(),
            prompt: PromptPane::default(),
            memory: MemoryPane::default(),
            optimization: OptimizationPane::default(),
            focus: Pane::Skills,
            side: Pane::Prompt,
            shows_agenda: true,
            agenda_lines: 0,
            is_zoomed: false,
            areas: Vec::new(),
            query: None,
            detail: None,
            arguments: HashMap::default(),
            outputs: HashMap::default(),
            running_benches: HashMap::default(),
            awaited_jump: None,
        }
    }
}

impl SkillsScreen {
    pub fn toggle_agenda(&mut self) {
        self.shows_agenda = !self.shows_agenda;
    }

    /// The skill under the tree's cursor.
    pub fn selected<'a>(&self, app: &'a App) -> Option<&'a Skill> {
        app.snapshot.as_ref()?.skills().get(self.tree.selected()?)
    }

    pub fn take(&mut self, app: &App, message: SkillsMessage) {
        match message {
            SkillsMessage::Jump(jump) => self.jump(app, jump),
            SkillsMessage::SetArguments(arguments) => {
                if let Some(skill) = self.selected(app) {
                    self.arguments.insert(skill.file.real.clone(), arguments);
                }
                self.prompt.show(Tab::Rendered, None);
            }
            SkillsMessage::SetFilter(filter) => self.tree.set_filter(app, filter),
            SkillsMessage::SetOrder(order) => self.tree.set_order(app, order),
            SkillsMessage::Mark(files) => self.tree.marked.extend(files),
            SkillsMessage::Ran(file, outputs) => {
                self.outputs.insert(file, Arc::new(outputs));
            }
            SkillsMessage::Benching(file, results) => {
                self.running_benches.insert(file, results);
            }
            SkillsMessage::BenchEnded(file) => {
                self.running_benches.remove(&file);
            }
        }
    }

    /// Shows a loaded skill, unless the selection has moved on meanwhile.
    pub fn adopt_detail(&mut self, detail: Box<Detail>) {
        if self.query.as_ref() != Some(&detail.query) {
            return;
        }
        let is_other_skill = self
            .detail
            .as_ref()
            .is_none_or(|shown| shown.skill.file.real != detail.skill.file.real);
        if is_other_skill {
            self.prompt.rewind();
            self.memory = MemoryPane::default();
            self.optimization = OptimizationPane::default();
        }
        self.prompt.note_loaded(detail.query.tab);
        self.detail = Some(detail);
    }

    fn jump(&mut self, app: &App, jump: Jump) {
        if !app.is_current() {
            self.awaited_jump = Some(jump);
            return;
        }
        self.tree.reveal(app, &jump.file);
        match jump.tab {
            Some(tab) => {
                self.focus_on(Pane::Prompt);
                self.prompt.show(tab, jump.line);
            }
            None => self.focus_on(Pane::Skills),
        }
    }

    fn focus_on(&mut self, pane: Pane) {
        self.shows_agenda = false;
        self.focus = pane;
        self.tree.is_typing = false;
        if pane != Pane::Skills {
            self.side = pane;
        }
    }

    fn query_for_selection(&self, app: &App) -> Option<Query> {
        let skill = self.selected(app)?;
        let usage = if self.prompt.tab == Tab::Details {
            Some(Uses::describe(app.insights.uses(skill)))
        } else {
            None
        };
        Some(Query {
            snapshot_id: app.snapshot.as_ref()?.id,
            skill: self.tree.selected()?,
            tab: self.prompt.tab,
            wants_optimized: self.prompt.wants_optimized,
            arguments: self
                .arguments
                .get(&skill.file.real)
                .cloned()
                .unwrap_or_default(),
            outputs: self.outputs.get(&skill.file.real).cloned(),
            running_bench: self.running_benches.get(&skill.file.real).cloned(),
            usage,
        })
    }

    /// Whether `detail` matches the current query.
    fn is_loaded(&self) -> bool {
        self.detail.as_ref().map(|detail| &detail.query) == self.query.as_ref()
    }
}

impl Screen for SkillsScreen {
    fn draw(&mut self, app: &App, has_keys: bool, area: Rect, canvas: &mut Canvas) {
        self.draw_panes(app, has_keys, area, canvas);
    }

    fn offered(&self, app: &App) -> Offered {
        offered::by(self, app)
    }

    fn go(&mut self, app: &App, movement: Movement) -> Option<Step> {
        self.move_about(app, movement)
    }

    fn act_on_list(&mut self, app: &App, action: ListAction) -> Result<Vec<Step>> {
        self.act_on_tree(app, action)
    }

    fn has_something_to_leave(&self) -> bool {
        self.is_zoomed
            || self.focus != Pane::Skills
            || !self.tree.filter.is_empty()
            || !self.tree.marked.is_empty()
    }

    fn point(&mut self, app: &App, mouse: MouseEvent) -> Option<Step> {
        self.follow_mouse(app, mouse)
    }

    fn is_typing(&self) -> bool {
        self.tree.is_typing
    }

    fn type_in(&mut self, app: &App, input: &Event) -> bool {
        self.tree.type_filter(app, input)
    }

    fn follow_scan(&mut self, app: &App, earlier: Option<&Snapshot>) {
        self.tree.follow_scan(app, earlier);
        if let Some(jump) = self.awaited_jump.take() {
            self.jump(app, jump);
        }
    }

    fn follow_insights(&mut self, app: &App) {
        self.tree.follow_insights(app);
    }

    fn request_missing(&mut self, app: &mut App) {
        let query = self.query_for_selection(app);
        if query == self.query {
            return;
        }
        match (&query, app.snapshot.clone()) {
            (Some(query), Some(snapshot)) => app.request(Request::Detail(snapshot, query.clone())),
            _ => self.detail = None,
        }
        self.query = query;
    }

    fn is_ready_for(&self, app: &App, action: Action) -> bool {
        // Moving in the tree needs nothing but the tree, so it never waits.
        let moves_in_tree = action.row().topic == Topic::Move
            && self.focus == Pane::Skills
            && app.snapshot.is_some();
        moves_in_tree || (app.is_current() && self.is_loaded())
    }

    fn area_beside_list(&self) -> Option<Rect> {
        let others = self
            .areas
            .iter()
            .filter(|(pane, area)| *pane != Pane::Skills && area.width > 0);
        others.map(|(_, area)| *area).reduce(Rect::union)
    }
}
