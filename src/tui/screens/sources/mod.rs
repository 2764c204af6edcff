//! The Sources screen: the user's sources, the skills in each, and the text of the selected one.

mod actions;
mod draw;
mod loading;
use std::{collections::BTreeSet, sync::Arc};

use crossterm::event::{Event, MouseEvent, MouseEventKind};
use ratatui::layout::{Position, Rect};

use super::{Offered, Screen, list_view, list_view::ListView};
use crate::{
    core::{
        inspect::search::available::OfferId,
        source::{Source, user_sources::SUGGESTED},
        sys::error::{Error, Result},
    },
    tui::{
        app::App,
        keymap::{Action, AppAction, ListAction, Movement, SkillsAction, offer, offer_in_menu},
        loading::Loading,
        messages::{ScreenName, SourcesMessage},
        sources_overview::SourcesOverview,
        step::Step,
        text::{Doc, Motion, Viewport, WHEEL_ROWS},
        view::Canvas,
    },
};

/// The actions that have a row each below the sources.
const ACTIONS: [AppAction; 3] = [
    AppAction::Restore,
    AppAction::Export,
    AppAction::RestoreFrom,
];

#[derive(Clone, Copy, PartialEq)]
enum Row {
    /// The first row, which asks for an address.
    Address,
    /// A source, by its index in the overview.
    Source(usize),
    /// A suggested repository, by its index in `SUGGESTED`.
    Suggestion(usize),
    Action(AppAction),
    Skill(OfferId),
}

#[derive(Default)]
pub struct SourcesScreen {
    overview: Option<Arc<SourcesOverview>>,
    /// Why the sources could not be listed.
    error: Option<Error>,
    list: ListView<Row>,
    /// The position of the source whose skills show.
    entered: Option<usize>,
    /// The source to enter once it has been loaded.
    awaited: Option<Source>,
    marked: BTreeSet<OfferId>,
    /// The answer to the latest search.
    matches: Vec<OfferId>,
    /// The body of the skill that was read last.
    body: Option<(OfferId, Doc)>,
    /// Whether the keys for moving scroll the text, and not the list.
    is_reading: bool,
    viewport: Viewport,
    text_area: Rect,
    loading: Loading,
    searching: Loading<String>,
    reading: Loading<OfferId>,
    preparing: Loading<()>,
    /// The skills with a grave fact, in the source that was entered last.
    grave: BTreeSet<OfferId>,
    reviewing: Loading<usize>,
}

impl SourcesScreen {
    pub fn take(&mut self, message: SourcesMessage) {
        match message {
            SourcesMessage::Enter(source) => self.awaited = Some(source),
            SourcesMessage::DropMarks => self.marked.clear(),
        }
    }

    /// Drops all loaded data. This is called on entering or leaving the demo.
    pub fn forget(&mut self) {
        *self = Self {
            loading: std::mem::take(&mut self.loading),
            ..Self::default()
        };
    }

    fn query(&self) -> Option<&str> {
        let query = self.list.filter.trim();
        if query.is_empty() { None } else { Some(query) }
    }

    /// Makes the rows for the present search, or source, or else for the list of sources.
    fn rebuild(&mut self) {
        let Some(overview) = &self.overview else {
            return;
        };
        let mut rows = Vec::new();
        if self.query().is_some() {
            let in_reach = self
                .matches
                .iter()
                .filter(|place| self.entered.is_none_or(|source| source == place.source));
            rows.extend(in_reach.copied().map(Row::Skill));
        } else if let Some(source) = self.entered {
            rows.extend(overview.places_of(source).map(Row::Skill));
        } else {
            rows.push(Row::Address);
            rows.extend((0..overview.sources().len()).map(Row::Source));
            if overview.sources().is_empty() {
                rows.extend((0..SUGGESTED.len()).map(Row::Suggestion));
            }
            rows.extend(ACTIONS.map(Row::Action));
        }
        self.list.set_rows(rows);
    }

    fn enter(&mut self, source: usize) {
        self.entered = Some(source);
        self.is_reading = false;
        self.list.filter.clear();
        self.rebuild();
        self.list.go(Motion::Top);
    }

    /// Goes back one step, and returns false if there is none. Marks are cleared last, so that they can be collected
    /// from several sources.
    fn step_back(&mut self) -> bool {
        let selected = self.list.selected();
        if self.is_reading {
            self.is_reading = false;
        } else if !self.list.filter.is_empty() {
            self.list.filter.clear();
            self.rebuild();
            self.list.go(Motion::Top);
            self.list.select(|row| Some(*row) == selected);
        } else if let Some(source) = self.entered.take() {
            self.rebuild();
            self.list.select(|row| *row == Row::Source(source));
        } else if !self.marked.is_empty() {
            self.marked.clear();
        } else {
            return false;
        }
        true
    }

    fn toggle_marks(&mut self, rows: &[Row]) {
        let mut places = Vec::new();
        for row in rows {
            if let Row::Skill(place) = row {
                places.push(*place);
            }
        }
        if places.iter().all(|place| self.marked.contains(place)) {
            for place in &places {
                self.marked.remove(place);
            }
        } else {
            self.marked.extend(places);
        }
    }

    /// The listed skills, except those that their source leaves out.
    fn offered_rows(&self) -> Vec<Row> {
        let mut rows = self.list.rows().to_vec();
        if let Some(overview) = &self.overview {
            rows.retain(
                |row| matches!(row, Row::Skill(place) if overview.offer(*place).omission.is_none()),
            );
        }
        rows
    }
}

impl Screen for SourcesScreen {
    fn draw(&mut self, app: &App, has_keys: bool, area: Rect, canvas: &mut Canvas) {
        self.draw_panes(app, has_keys, area, canvas.buffer);
    }

    fn offered(&self, _app: &App) -> Offered {
        if self.list.is_typing {
            return Offered::WhileTyping(&list_view::WHILE_FILTERING);
        }
        let has_sources = self
            .overview
            .as_ref()
            .is_some_and(|overview| !overview.sources().is_empty());
        let search_all = offer(
            ListAction::Filter,
            "search all",
            "Search the skills of all sources",
        );
        let mut actions = match self.list.selected() {
            Some(Row::Skill(_)) => vec![
                if self.marked.is_empty() {
                    offer(
                        Movement::Open,
                        "install",
                        "Review this skill, and install it",
                    )
                } else {
                    offer(
                        Movement::Open,
                        "install the marked",
                        "Review the marked skills, and install them",
                    )
                },
                offer(ListAction::Mark, "mark", "Mark it, to install several"),
                offer(
                    SkillsAction::NextPane,
                    if self.is_reading { "list" } else { "read" },
                    "Switch between the list and the text",
                ),
                offer(ListAction::Filter, "search", "Search these skills"),
                offer_in_menu(ListAction::MarkAll, "Mark all that are shown"),
                offer_in_menu(SkillsAction::Update, "Fetch this source again"),
            ],
            Some(Row::Source(_)) => vec![
                offer(Movement::Open, "open", "See this source's skills"),
                search_all,
                offer(SkillsAction::Update, "fetch", "Fetch it again"),
                offer_in_menu(SkillsAction::Remove, "Take it off the list"),
                if self.marked.is_empty() {
                    offer(AppAction::Install, "add a source", "Add another source")
                } else {
                    offer(
                        AppAction::Install,
                        "install the marked",
                        "Review the marked skills, and install them",
                    )
                },
            ],
            _ if has_sources => vec![
                offer(Movement::Open, "open", "Open what is selected"),
                search_all,
                offer(SkillsAction::Update, "fetch all", "Fetch all sources again"),
            ],
            _ => vec![offer(Movement::Open, "open", "Open what is selected")],
        };
        actions.push(offer(Movement::Back, "back", "Go back"));
        Offered::Actions(actions)
    }

    fn go(&mut self, app: &App, movement: Movement) -> Option<Step> {
        match (movement, self.list.selected()) {
            (Movement::Back, _) => {
                let has_stepped_back = self.step_back();
                if !has_stepped_back {
                    return Some(Step::Show(ScreenName::Skills));
                }
            }
            (Movement::Left, _) => {
                self.step_back();
            }
            (Movement::Right, Some(Row::Skill(_))) => self.is_reading = true,
            (Movement::Right, Some(Row::Source(_))) | (Movement::Open, _) => return self.open(app),
            _ if self.is_reading => self.viewport.go(list_view::motion_of(movement)?),
            _ => self.list.go(list_view::motion_of(movement)?),
        }
        None
    }

    fn act_on_list(&mut self, _app: &App, action: ListAction) -> Result<Vec<Step>> {
        match action {
            ListAction::Filter => {
                self.is_reading = false;
                self.list.is_typing = true;
            }
            ListAction::Mark => {
                self.toggle_marks(self.list.selected().as_slice());
                self.list.go(Motion::By(1));
            }
            ListAction::MarkAll => self.toggle_marks(&self.offered_rows()),
            ListAction::Copy => return Ok(self.copy()),
            ListAction::Check
            | ListAction::Sort
            | ListAction::NextTab
            | ListAction::PreviousTab => {}
        }
        Ok(Vec::new())
    }

    fn has_something_to_leave(&self) -> bool {
        true
    }

    fn point(&mut self, app: &App, mouse: MouseEvent) -> Option<Step> {
        if self
            .text_area
            .contains(Position::new(mouse.column, mouse.row))
        {
            match mouse.kind {
                MouseEventKind::ScrollDown => self.viewport.go(Motion::By(WHEEL_ROWS)),
                MouseEventKind::ScrollUp => self.viewport.go(Motion::By(-WHEEL_ROWS)),
                _ => {}
            }
            return None;
        }
        let earlier = self.list.selected();
        let is_second_click = self.list.point(mouse) && self.list.selected() == earlier;
        if is_second_click {
            self.open(app)
        } else {
            None
        }
    }

    fn is_typing(&self) -> bool {
        self.list.is_typing
    }

    fn type_in(&mut self, _app: &App, input: &Event) -> bool {
        let is_taken = self.list.type_in(input);
        self.rebuild();
        is_taken
    }

    fn request_missing(&mut self, app: &mut App) {
        self.request_loads(app);
    }

    fn is_ready_for(&self, app: &App, _action: Action) -> bool {
        let has_matches = self.overview.is_none()
            || self
                .query()
                .is_none_or(|query| self.searching.is_answered(&query.to_owned()));
        app.is_current() && self.loading.is_done_for(app.snapshot.as_deref()) && has_matches
    }
}
