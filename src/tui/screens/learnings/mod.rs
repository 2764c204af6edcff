//! The Learnings screen: the inbox, and below it every learning of every skill.

mod actions;
mod draw;
mod list;

use crossterm::event::{Event as Input, MouseButton, MouseEvent, MouseEventKind};
use ratatui::layout::{Position, Rect};

use self::list::List;
use super::{Offered, Screen, list_view, list_view::Typed};
use crate::{
    core::{
        learn::overview::Overview,
        sys::error::{Error, Result},
    },
    tui::{
        app::App,
        keymap::{Action, AppAction, LearningAction, ListAction, Movement, offer, offer_in_menu},
        messages::ScreenName,
        step::{Event, Step},
        text::{Motion, WHEEL_ROWS},
        view::Canvas,
        workers::{Request, catch_panic},
    },
};

const WHILE_SEARCHING: [(&str, &str); 4] = [
    ("enter", "keep"),
    ("esc", "clear"),
    ("↑↓", "move"),
    ("try:", "a word, a skill, masked, repeat, no agent"),
];

#[derive(Default)]
pub struct LearningsScreen {
    list: List,
    /// Why the learnings could not be loaded.
    error: Option<Error>,
    /// The id of the snapshot whose learnings were last asked for.
    requested: Option<u64>,
    /// The id of the snapshot whose learnings show.
    loaded: Option<u64>,
    is_typing: bool,
    /// Where the list's rows were last drawn.
    area: Rect,
    /// The position of the row at the top of that area.
    top: usize,
}

impl LearningsScreen {
    /// Shows what was loaded for a snapshot, unless a later one has been asked for.
    pub fn adopt(&mut self, snapshot_id: u64, overview: Result<Overview>) {
        if self.requested != Some(snapshot_id) {
            return;
        }
        self.loaded = Some(snapshot_id);
        self.error = overview.as_ref().err().cloned();
        self.list.replace(overview.unwrap_or_default());
    }

    fn move_cursor(&mut self, motion: Motion) {
        self.list.go(motion, self.area.height);
    }

    fn back(&mut self) -> Option<Step> {
        if !self.list.search.is_empty() {
            self.list.set_search(String::new());
        } else if self.list.marked_count() > 0 {
            self.list.clear_marks();
        } else {
            return Some(Step::Show(ScreenName::Skills));
        }
        None
    }
}

impl Screen for LearningsScreen {
    fn draw(&mut self, app: &App, has_keys: bool, area: Rect, canvas: &mut Canvas) {
        self.draw_panes(app, has_keys, area, canvas.buffer);
    }

    fn offered(&self, _app: &App) -> Offered {
        use LearningAction::{
            AddLearning, Delivery, EditLearnings, FixMemory, MoveLearning, RemoveLearning,
        };

        if self.is_typing {
            return Offered::WhileTyping(&WHILE_SEARCHING);
        }
        let mut actions = match self.list.selected() {
            Some(list::Item::Finding(_)) => vec![
                offer(Movement::Open, "keep", "Keep this correction as a learning"),
                offer(RemoveLearning, "dismiss", "Dismiss it"),
                offer(EditLearnings, "reword", "Reword it"),
                offer_in_menu(MoveLearning, "Give it to another skill"),
            ],
            Some(list::Item::Learning(..)) => vec![
                offer(EditLearnings, "reword", "Reword this learning"),
                offer(RemoveLearning, "remove", "Remove it"),
                offer_in_menu(MoveLearning, "Move it between the project and your own"),
                offer(AddLearning, "add", "Add another to this skill"),
            ],
            None => Vec::new(),
        };
        if self
            .list
            .selected_group()
            .is_some_and(|group| group.status.needed_fix().is_some())
        {
            actions.push(offer(
                FixMemory,
                "deliver",
                "Make these learnings reach your agents",
            ));
        }
        if self.list.selected().is_some() {
            actions.extend([
                offer_in_menu(ListAction::Mark, "Mark it, to act on several"),
                offer(ListAction::Filter, "filter", "Filter by words"),
            ]);
        }
        actions.extend([
            offer(
                AppAction::Reflect,
                "find new",
                "Look for corrections in this project's recent conversations",
            ),
            offer_in_menu(
                AppAction::ReflectByAgent,
                "Have your agent look for them, which finds more",
            ),
            offer_in_menu(Delivery, "Choose how learnings reach your agents"),
            offer(Movement::Back, "back", "Go back"),
        ]);
        Offered::Actions(actions)
    }

    fn go(&mut self, _app: &App, movement: Movement) -> Option<Step> {
        match movement {
            Movement::Left => self.list.go_to_previous_heading(),
            Movement::Right => self.list.go_to_next_heading(),
            Movement::Open => return self.open(),
            Movement::Back => return self.back(),
            _ => self.move_cursor(list_view::motion_of(movement)?),
        }
        None
    }

    fn act_on_list(&mut self, _app: &App, action: ListAction) -> Result<Vec<Step>> {
        match action {
            ListAction::Filter => self.is_typing = true,
            ListAction::Mark => {
                self.list.toggle_mark();
                self.move_cursor(Motion::By(1));
            }
            ListAction::MarkAll => self.list.toggle_all_marks(),
            ListAction::Copy => return self.copy(),
            ListAction::Check => return self.act(LearningAction::FixMemory),
            ListAction::Sort | ListAction::NextTab | ListAction::PreviousTab => {}
        }
        Ok(Vec::new())
    }

    fn has_something_to_leave(&self) -> bool {
        true
    }

    fn point(&mut self, _app: &App, mouse: MouseEvent) -> Option<Step> {
        match mouse.kind {
            MouseEventKind::ScrollDown => self.move_cursor(Motion::By(WHEEL_ROWS)),
            MouseEventKind::ScrollUp => self.move_cursor(Motion::By(-WHEEL_ROWS)),
            MouseEventKind::Down(MouseButton::Left)
                if self.area.contains(Position::new(mouse.column, mouse.row)) =>
            {
                self.list
                    .select_row(self.top + usize::from(mouse.row - self.area.y));
            }
            _ => {}
        }
        None
    }

    fn is_typing(&self) -> bool {
        self.is_typing
    }

    fn type_in(&mut self, _app: &App, input: &Input) -> bool {
        match Typed::of(input, &self.list.search) {
            Typed::Done => self.is_typing = false,
            Typed::Dropped => {
                self.is_typing = false;
                self.list.set_search(String::new());
            }
            Typed::Moved(motion) => self.move_cursor(motion),
            Typed::Edited(search) => self.list.set_search(search),
            Typed::Other => return false,
        }
        true
    }

    /// The learnings are loaded only while the screen is shown.
    fn request_missing(&mut self, app: &mut App) {
        if let Some(snapshot) = app.snapshot.clone()
            && self.requested != Some(snapshot.id)
        {
            self.requested = Some(snapshot.id);
            app.request(Request::load(move || {
                let deck = &snapshot.deck;
                let overview =
                    catch_panic(|| Overview::of(deck.env(), &deck.listing, deck.memories.clone()));
                Event::LearningsLoaded(snapshot.id, overview)
            }));
        }
    }

    fn is_ready_for(&self, app: &App, _action: Action) -> bool {
        app.is_current() && self.loaded == self.requested
    }

    fn selected_row(&self) -> Option<Rect> {
        let offset = self.list.selected_row()?.checked_sub(self.top)?;
        self.area.rows().nth(offset)
    }
}
