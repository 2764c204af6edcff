//! The Activity screen: each use of a skill with what was said around it, and all that the person typed.

mod actions;
mod draw;

use std::{path::PathBuf, sync::Arc};

use crossterm::event::{Event as Input, MouseEvent, MouseEventKind};
use foldhash::HashMap;
use indexmap::IndexMap;
use jiff::Timestamp;
use ratatui::layout::{Position, Rect};

use super::{Offered, Screen, list_view, list_view::ListView};
use crate::{
    core::{
        agent::{Skill, running::transcript::Conversation},
        learn::activity::{Activity, Filter, Moment, Recorded, UsedSkill},
        sys::{error::Result, monitor::Monitor},
    },
    tui::{
        app::App,
        keymap::{
            Action, LearningAction, ListAction, Movement, SkillsAction, offer, offer_in_menu,
        },
        loading::Loading,
        messages::{ActivityMessage, ScreenName},
        step::{Event, Step},
        text::{Motion, Viewport, WHEEL_ROWS},
        view::Canvas,
        workers::{Request, catch_panic},
    },
};

/// The latest skill starts unfolded, unless it has more uses and would push the others out of sight.
const FEW_USES: usize = 10;

#[derive(Clone, Copy, Default, PartialEq)]
enum Tab {
    #[default]
    Uses,
    Requests,
}

/// A row of the list. Its number is a position among the groups, or in the activity.
#[derive(Clone, Copy, PartialEq)]
enum Row {
    Skill(usize),
    Use(usize),
    Request(usize),
}

/// The uses of one skill that pass the filter, the newest first.
struct Group {
    skill: UsedSkill,
    uses: Vec<usize>,
    is_open: bool,
}

#[derive(Default)]
pub struct ActivityScreen {
    activity: Arc<Activity>,
    tab: Tab,
    groups: Vec<Group>,
    list: ListView<Row>,
    /// The groups that the user has folded or unfolded, with whether each is open.
    chosen_folds: HashMap<UsedSkill, bool>,
    /// The skill that the user expected for a request.
    expected: Option<Skill>,
    /// The conversation that was last read in full.
    full: Option<(Arc<Recorded>, Conversation)>,
    reading: Loading<(PathBuf, Timestamp)>,
    viewport: Viewport,
    /// The row that the viewport is scrolled in.
    shown_row: Option<Row>,
    text_area: Rect,
}

impl ActivityScreen {
    pub fn take(&mut self, app: &App, message: ActivityMessage) {
        match message {
            ActivityMessage::Explain(skill) => self.expected = Some(*skill),
            ActivityMessage::SetFilter(filter) => {
                self.list.filter = filter;
                self.rebuild(app);
            }
        }
    }

    pub fn adopt(&mut self, recorded: Arc<Recorded>, full: Conversation) {
        self.reading.end();
        self.full = Some((recorded, full));
    }

    /// Selects a skill's uses, if it has any. Its requests are then explained too.
    pub fn reveal(&mut self, app: &App, skill: Option<&Skill>) {
        if !std::mem::take(&mut self.list.filter).is_empty() {
            self.rebuild(app);
        }
        let Some(skill) = skill else {
            return;
        };
        self.expected = Some(skill.clone());
        if let Some(position) = self
            .groups
            .iter()
            .position(|group| group.skill.file.as_ref() == Some(&skill.file.real))
        {
            self.chosen_folds
                .insert(self.groups[position].skill.clone(), true);
            self.rebuild(app);
            self.list.select(|row| *row == Row::Skill(position));
        }
    }

    fn rebuild(&mut self, app: &App) {
        let filter = Filter::typed(&app.context.env, &self.list.filter);
        let mut rows = Vec::new();
        self.groups.clear();
        if self.tab == Tab::Requests {
            let requests = self.activity.requests.iter().enumerate();
            rows.extend(
                requests
                    .filter(|(_, request)| filter.takes_request(request))
                    .map(|(position, _)| Row::Request(position)),
            );
            return self.list.set_rows(rows);
        }

        let mut by_skill: IndexMap<&UsedSkill, Vec<usize>> = IndexMap::new();
        for (position, used) in self.activity.uses.iter().enumerate() {
            if filter.takes_use(used) {
                by_skill.entry(&used.skill).or_default().push(position);
            }
        }
        for (skill, uses) in by_skill {
            let is_open_unasked =
                (self.groups.is_empty() && uses.len() <= FEW_USES) || !self.list.filter.is_empty();
            let is_open = self
                .chosen_folds
                .get(skill)
                .copied()
                .unwrap_or(is_open_unasked);
            rows.push(Row::Skill(self.groups.len()));
            if is_open {
                rows.extend(uses.iter().copied().map(Row::Use));
            }
            self.groups.push(Group {
                skill: skill.clone(),
                uses,
                is_open,
            });
        }
        self.list.set_rows(rows);
    }

    fn moment_of(&self, row: Row) -> Option<&Moment> {
        match row {
            Row::Skill(_) => None,
            Row::Use(position) => Some(&self.activity.uses[position].moment),
            Row::Request(position) => Some(&self.activity.requests[position].moment),
        }
    }

    fn selected_moment(&self) -> Option<&Moment> {
        self.moment_of(self.list.selected()?)
    }

    /// The position of the group that the cursor is on, or in.
    fn selected_group(&self) -> Option<usize> {
        match self.list.selected()? {
            Row::Skill(group) => Some(group),
            Row::Use(position) => self
                .groups
                .iter()
                .position(|group| group.skill == self.activity.uses[position].skill),
            Row::Request(_) => None,
        }
    }

    fn set_fold(&mut self, app: &App, is_open: bool) {
        if let Some(position) = self.selected_group() {
            self.chosen_folds
                .insert(self.groups[position].skill.clone(), is_open);
            self.rebuild(app);
            if !is_open {
                self.list.select(|row| *row == Row::Skill(position));
            }
        }
    }

    fn switch_tab(&mut self, app: &App) {
        self.tab = match self.tab {
            Tab::Uses => Tab::Requests,
            Tab::Requests => Tab::Uses,
        };
        self.rebuild(app);
        self.list.go(Motion::Top);
    }

    fn back(&mut self, app: &App) -> Option<Step> {
        if self.list.filter.is_empty() {
            return Some(Step::Show(ScreenName::Skills));
        }
        self.list.filter.clear();
        self.rebuild(app);
        None
    }
}

impl Screen for ActivityScreen {
    fn draw(&mut self, app: &App, has_keys: bool, area: Rect, canvas: &mut Canvas) {
        self.draw_panes(app, has_keys, area, canvas);
    }

    fn offered(&self, _app: &App) -> Offered {
        if self.list.is_typing {
            return Offered::WhileTyping(&[
                ("enter", "keep"),
                ("esc", "clear"),
                ("tags:", "project:this agent:codex since:7d is:objection"),
            ]);
        }
        let resume = offer_in_menu(
            ListAction::Copy,
            "Copy the command that resumes this conversation",
        );
        let mut actions = match self.list.selected() {
            Some(Row::Use(_)) => vec![
                offer(
                    LearningAction::AddLearning,
                    "make it a learning",
                    "Turn what you said into a learning of this skill",
                ),
                offer_in_menu(
                    SkillsAction::Bench,
                    "Have a task drafted from this use, to prove a fix",
                ),
                offer_in_menu(
                    SkillsAction::Evaluate,
                    "Keep this request as one that should load the skill",
                ),
                offer(Movement::Open, "go to the skill", "Go to the skill"),
                resume,
            ],
            Some(Row::Request(_)) => {
                let mut actions = vec![
                    offer(
                        Movement::Open,
                        "name the skill",
                        "Name the skill that you expected, to see why it did not load",
                    ),
                    resume,
                ];
                if self.expected.is_some() {
                    actions.push(offer(
                        SkillsAction::Evaluate,
                        "keep as a test",
                        "Keep this request as one that should load that skill",
                    ));
                }
                actions
            }
            Some(Row::Skill(_)) => vec![
                offer(Movement::Open, "fold or unfold", "Fold or unfold its uses"),
                offer(
                    LearningAction::AddLearning,
                    "add learning",
                    "Add a learning, starting from your commonest objection",
                ),
            ],
            None => Vec::new(),
        };
        actions.extend([
            match self.tab {
                Tab::Uses => offer(
                    ListAction::NextTab,
                    "requests",
                    "See all your requests, also those that loaded no skill",
                ),
                Tab::Requests => offer(ListAction::NextTab, "uses", "See the uses of skills"),
            },
            offer(ListAction::Filter, "filter", "Filter by words"),
            offer_in_menu(
                SkillsAction::FilterMenu,
                "Filter by project, agent, time or objections",
            ),
            offer(Movement::Back, "back", "Go back"),
        ]);
        Offered::Actions(actions)
    }

    fn go(&mut self, app: &App, movement: Movement) -> Option<Step> {
        match movement {
            Movement::Left => self.set_fold(app, false),
            Movement::Right => self.set_fold(app, true),
            Movement::Open => return self.open(app),
            Movement::Back => return self.back(app),
            _ => self.list.go(list_view::motion_of(movement)?),
        }
        None
    }

    fn act_on_list(&mut self, app: &App, action: ListAction) -> Result<Vec<Step>> {
        match action {
            ListAction::Filter => self.list.is_typing = true,
            ListAction::NextTab | ListAction::PreviousTab => self.switch_tab(app),
            ListAction::Copy => return self.copy_resume_command(),
            ListAction::Mark | ListAction::MarkAll | ListAction::Sort | ListAction::Check => {}
        }
        Ok(Vec::new())
    }

    fn has_something_to_leave(&self) -> bool {
        true
    }

    fn point(&mut self, app: &App, mouse: MouseEvent) -> Option<Step> {
        let is_over_text = self
            .text_area
            .contains(Position::new(mouse.column, mouse.row));
        match mouse.kind {
            MouseEventKind::ScrollDown if is_over_text => self.viewport.go(Motion::By(WHEEL_ROWS)),
            MouseEventKind::ScrollUp if is_over_text => self.viewport.go(Motion::By(-WHEEL_ROWS)),
            _ => {
                if self.list.point(mouse)
                    && let Some(Row::Skill(_)) = self.list.selected()
                {
                    return self.open(app);
                }
            }
        }
        None
    }

    fn is_typing(&self) -> bool {
        self.list.is_typing
    }

    fn type_in(&mut self, app: &App, input: &Input) -> bool {
        let is_taken = self.list.type_in(input);
        self.rebuild(app);
        is_taken
    }

    /// The selection stays on its moment or its skill, while newer ones come in above it. During the first reading, one at the top stays there.
    fn follow_insights(&mut self, app: &App) {
        let latest = app.insights.activity.clone().unwrap_or_default();
        if Arc::ptr_eq(&latest, &self.activity) {
            return;
        }
        if self.list.selected() == self.list.rows().first().copied()
            && self.activity.history.unread > 0
        {
            self.activity = latest;
            return self.rebuild(app);
        }
        let id = self.selected_moment().map(|moment| moment.id.clone());
        let group = self.selected_group().map(|position| &self.groups[position]);
        let group = group.map(|group| (group.skill.clone(), group.is_open));
        self.chosen_folds.extend(group.clone());

        self.activity = latest;
        self.rebuild(app);
        let is_same = |row: &&Row| match **row {
            Row::Skill(position) => {
                id.is_none()
                    && group
                        .as_ref()
                        .is_some_and(|(skill, _)| *skill == self.groups[position].skill)
            }
            row => self.moment_of(row).map(|moment| &moment.id) == id.as_ref(),
        };
        if let Some(same) = self.list.rows().iter().find(is_same).copied() {
            self.list.select(|row| *row == same);
        }
    }

    fn request_missing(&mut self, app: &mut App) {
        let Some(moment) = self.selected_moment().cloned() else {
            return;
        };
        if self
            .reading
            .begins((moment.recorded.transcript().key(), moment.recorded.changed))
        {
            app.request(Request::load(move || {
                let full = catch_panic(|| Ok(moment.in_full(&Monitor::default())));
                let full = full.unwrap_or_else(|_| moment.recorded.conversation.clone());
                Event::ConversationLoaded(moment.recorded, Box::new(full))
            }));
        }
    }

    fn is_ready_for(&self, app: &App, action: Action) -> bool {
        app.insights.activity.is_some() || matches!(action, Action::AppAction(_))
    }
}
