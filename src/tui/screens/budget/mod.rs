//! The Budget screen: what each skill costs in an agent's catalogue beside its use, and the levels that change that.

mod actions;
mod draw;

use std::{cmp::Reverse, path::Path, sync::Arc};

use crossterm::event::{Event as Input, MouseEvent};
use foldhash::{HashMap, HashSet};
use ratatui::layout::Rect;

use super::{Offered, Screen, list_view, list_view::ListView};
use crate::{
    core::{
        agent::View,
        inspect::budget::{CatalogCosts, LevelChanges, SkillCost},
        sys::error::Result,
    },
    tui::{
        app::App,
        keymap::{Action, AppAction, ListAction, Movement, SkillsAction, offer, offer_in_menu},
        loading::Loading,
        messages::{BudgetMessage, BudgetOrder, ScreenName},
        step::{Event, Step},
        text::Motion,
        view::Canvas,
        workers::{Request, catch_panic},
    },
};

#[derive(Default)]
pub struct BudgetScreen {
    agents_costs: Vec<CatalogCosts>,
    loading: Loading,
    /// The agent whose costs show.
    agent: Option<View>,
    /// The rows are indices into the shown agent's `CatalogCosts::rows`.
    list: ListView<usize>,
    order: BudgetOrder,
    /// The real files of the marked skills.
    marked: HashSet<Arc<Path>>,
    /// The levels that have been chosen for each agent, and not yet applied.
    changes: HashMap<View, LevelChanges>,
}

impl BudgetScreen {
    /// Shows newly loaded costs. The agent, the selection and the unapplied changes stay.
    pub fn adopt(&mut self, app: &App, agents_costs: Result<Vec<CatalogCosts>>) -> Result<()> {
        self.loading.end();
        let selected = self.selected().map(|row| row.skill.file.real.clone());
        self.agents_costs = agents_costs?;
        if self.costs().is_none() {
            self.agent = self.agents_costs.first().map(|costs| costs.gauge.view);
        }
        self.agents_costs
            .sort_by_key(|costs| costs.gauge.view.agent());
        self.rebuild(app);

        if let Some(costs) = self.costs()
            && let Some(real) = &selected
            && let Some(position) = costs
                .rows
                .iter()
                .position(|row| row.skill.file.real == *real)
        {
            self.list.select(|row| *row == position);
        }
        Ok(())
    }

    pub fn take(&mut self, app: &App, message: BudgetMessage) {
        match message {
            BudgetMessage::SetOrder(order) => self.order = order,
            BudgetMessage::ShowAgent(view) => {
                self.agent = Some(view);
                self.marked.clear();
            }
            BudgetMessage::DropChanges => {
                self.changes.clear();
                self.marked.clear();
                return;
            }
        }
        self.rebuild(app);
        self.list.go(Motion::Top);
    }

    fn costs(&self) -> Option<&CatalogCosts> {
        self.agents_costs
            .iter()
            .find(|costs| Some(costs.gauge.view) == self.agent)
    }

    fn selected(&self) -> Option<&SkillCost> {
        self.costs()?.rows.get(self.list.selected()?)
    }

    /// Makes the list's rows for the present agent, filter and order.
    fn rebuild(&mut self, app: &App) {
        let rows = self.costs().map_or(&[][..], |costs| &costs.rows);
        let mut positions: Vec<_> = (0..rows.len()).collect();
        positions.retain(|position| {
            let skill = &rows[*position].skill;
            self.list.lets_through(&[
                skill.name(),
                app.insights.survey.source(skill).unwrap_or_default(),
            ])
        });

        let uses = |position: &usize| {
            app.insights
                .uses(&rows[*position].skill)
                .unwrap_or_default()
        };
        positions.sort_by_key(|position| Reverse(rows[*position].prices.full));
        match self.order {
            BudgetOrder::Cost => {}
            BudgetOrder::Uses => positions.sort_by_cached_key(|position| Reverse(uses(position))),
            BudgetOrder::Waste => positions.sort_by_cached_key(uses),
            BudgetOrder::Name => {
                positions.sort_by_cached_key(|position| rows[*position].skill.name().to_lowercase())
            }
        }
        self.list.set_rows(positions);
    }

    fn turn_agent(&mut self, app: &App, by: isize) {
        if let Some(position) = self
            .agents_costs
            .iter()
            .position(|costs| Some(costs.gauge.view) == self.agent)
        {
            let next =
                (position as isize + by).rem_euclid(self.agents_costs.len() as isize) as usize;
            self.take(
                app,
                BudgetMessage::ShowAgent(self.agents_costs[next].gauge.view),
            );
        }
    }

    fn back(&mut self, app: &App) -> Option<Step> {
        if !self.list.filter.is_empty() {
            self.list.filter.clear();
            self.rebuild(app);
        } else if !self.marked.is_empty() {
            self.marked.clear();
        } else if !self.choices().is_empty() {
            self.changes.clear();
            return Some(Step::say("The changes were dropped. Nothing was written."));
        } else {
            return Some(Step::Show(ScreenName::Skills));
        }
        None
    }
}

impl Screen for BudgetScreen {
    fn draw(&mut self, app: &App, has_keys: bool, area: Rect, canvas: &mut Canvas) {
        self.draw_panes(app, has_keys, area, canvas);
    }

    fn offered(&self, app: &App) -> Offered {
        if self.list.is_typing {
            return Offered::WhileTyping(&list_view::WHILE_FILTERING);
        }
        let has_changes = !self.choices().is_empty();
        let mut actions = Vec::new();
        if has_changes {
            actions.push(offer(
                Movement::Open,
                "review and apply",
                "Review the changes, and apply them",
            ));
        } else if let Some(costs) = self.costs() {
            if costs.gauge.is_over()
                && costs
                    .rows
                    .iter()
                    .any(|row| row.is_on_record || app.insights.uses(&row.skill).is_some())
            {
                actions.push(offer(
                    ListAction::Check,
                    "fit the budget",
                    "Propose the least change that fits, lowering only unused skills",
                ));
            } else if costs.gauge.lacks_descriptions() && !costs.gauge.is_over() {
                actions.push(offer(
                    ListAction::Check,
                    "send descriptions",
                    "Have this agent send descriptions",
                ));
            }
        }
        if !self.marked.is_empty() || self.selected().is_some_and(|row| row.obstacle.is_none()) {
            actions.extend([
                offer(
                    Movement::Right,
                    "lower",
                    "Tell the model less of this skill",
                ),
                offer(Movement::Left, "raise", "Tell the model more of it"),
                offer_in_menu(SkillsAction::Toggle, "Switch it off, or on"),
            ]);
        }
        if self.agents_costs.len() > 1 {
            actions.push(offer(
                ListAction::NextTab,
                "next agent",
                "See the next agent's budget",
            ));
        }
        actions.extend([
            offer_in_menu(
                AppAction::Sets,
                "See what each project loads, and choose sets",
            ),
            offer_in_menu(ListAction::Mark, "Mark it, to change several at once"),
            offer_in_menu(ListAction::Sort, "Sort by cost, use or waste"),
            offer(ListAction::Filter, "filter", "Filter by name or source"),
            offer(
                Movement::Back,
                if has_changes { "drop" } else { "back" },
                "Go back",
            ),
        ]);
        Offered::Actions(actions)
    }

    fn go(&mut self, app: &App, movement: Movement) -> Option<Step> {
        match movement {
            Movement::Left => return self.shift(-1).err().map(Step::Fail),
            Movement::Right => return self.shift(1).err().map(Step::Fail),
            Movement::Open => return self.open(),
            Movement::Back => return self.back(app),
            _ => self.list.go(list_view::motion_of(movement)?),
        }
        None
    }

    fn act_on_list(&mut self, app: &App, action: ListAction) -> Result<Vec<Step>> {
        match action {
            ListAction::Filter => self.list.is_typing = true,
            ListAction::Mark => self.toggle_mark(),
            ListAction::MarkAll => self.toggle_all_marks(),
            ListAction::NextTab => self.turn_agent(app, 1),
            ListAction::PreviousTab => self.turn_agent(app, -1),
            ListAction::Sort => return Ok(vec![self.choose_order()]),
            ListAction::Copy => return Ok(self.copy_catalog().into_iter().collect()),
            ListAction::Check => return self.fit(app),
        }
        Ok(Vec::new())
    }

    fn has_something_to_leave(&self) -> bool {
        true
    }

    fn point(&mut self, _app: &App, mouse: MouseEvent) -> Option<Step> {
        if !self.list.point(mouse) {
            return None;
        }
        let level = self.level_at(mouse.column)?;
        self.set_levels(|_, _| level).err().map(Step::Fail)
    }

    fn is_typing(&self) -> bool {
        self.list.is_typing
    }

    fn type_in(&mut self, app: &App, input: &Input) -> bool {
        let is_taken = self.list.type_in(input);
        self.rebuild(app);
        is_taken
    }

    fn follow_insights(&mut self, app: &App) {
        self.rebuild(app);
    }

    fn request_missing(&mut self, app: &mut App) {
        if let Some(snapshot) = app.snapshot.clone()
            && self.loading.begins(snapshot.id)
        {
            app.request(Request::load(move || {
                let deck = &snapshot.deck;
                Event::CostsLoaded(catch_panic(|| {
                    Ok(CatalogCosts::all(&deck.context, &deck.listing))
                }))
            }));
        }
    }

    fn is_ready_for(&self, app: &App, _action: Action) -> bool {
        app.is_current() && self.loading.is_done_for(app.snapshot.as_deref())
    }
}
