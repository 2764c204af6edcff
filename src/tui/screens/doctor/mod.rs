//! The Doctor screen: everything that is wrong, by kind, and the key that fixes it.

mod actions;
mod draw;

use std::{collections::BTreeMap, sync::Arc};

use crossterm::event::{Event as Input, MouseEvent};
use foldhash::HashSet;
use ratatui::layout::Rect;

use self::actions::Fix;
use super::{Offered, Screen, list_view, list_view::ListView};
use crate::{
    core::{
        agent::Skill, inspect::diagnose::doctor::PlacedProblem, skill::problem::Code,
        sys::error::Result,
    },
    tui::{
        app::App,
        insights::DiagnosedScan,
        keymap::{Action, ListAction, Movement, offer, offer_in_menu},
        messages::ScreenName,
        step::Step,
        text::Motion,
        view::Canvas,
    },
};

/// A kind with more problems than this starts folded, so that the other kinds stay visible.
const MOST_SHOWN_UNASKED: usize = 6;

#[derive(Clone, Copy, PartialEq)]
enum Row {
    /// A heading, by its position among the kinds.
    Kind(usize),
    /// A problem, by its position in the diagnosis.
    Problem(usize),
    /// The row that shows or hides what concerns only authors.
    ForAuthors,
    /// The last row, which tells what was looked at.
    Overview,
}

/// The problems of one code that pass the filter.
struct Kind {
    code: Code,
    problems: Vec<usize>,
    is_open: bool,
}

#[derive(Default)]
pub struct DoctorScreen {
    diagnosed: Option<Arc<DiagnosedScan>>,
    kinds: Vec<Kind>,
    shows_authors_notes: bool,
    list: ListView<Row>,
    /// The kinds that the user has folded or unfolded, with whether each is open.
    chosen_folds: BTreeMap<Code, bool>,
    /// The positions of the marked problems.
    marked: HashSet<usize>,
}

impl DiagnosedScan {
    fn placed(&self, position: usize) -> &PlacedProblem {
        &self.diagnosis.problems[position]
    }

    fn skill_of(&self, placed: &PlacedProblem) -> Option<&Skill> {
        placed.skill.map(|index| &self.snapshot.skills()[index])
    }
}

impl DoctorScreen {
    /// Makes the rows for the present problems, filter and folds.
    fn rebuild(&mut self) {
        let Some(diagnosed) = &self.diagnosed else {
            return;
        };
        let mut by_code: BTreeMap<_, Vec<usize>> = BTreeMap::new();
        for (position, placed) in diagnosed.diagnosis.problems.iter().enumerate() {
            let problem = &placed.problem;
            let texts = [
                &problem.code.to_string(),
                &problem.message,
                &*placed.path.to_string_lossy(),
            ];
            let is_wanted =
                !placed.is_for_authors || self.shows_authors_notes || !self.list.filter.is_empty();
            if is_wanted && self.list.lets_through(&texts) {
                by_code
                    .entry((problem.severity(), problem.code))
                    .or_default()
                    .push(position);
            }
        }

        self.kinds.clear();
        let mut rows = Vec::new();
        for ((_, code), problems) in by_code {
            let is_open_unasked =
                problems.len() <= MOST_SHOWN_UNASKED || !self.list.filter.is_empty();
            let is_open = self
                .chosen_folds
                .get(&code)
                .copied()
                .unwrap_or(is_open_unasked);
            rows.push(Row::Kind(self.kinds.len()));
            if is_open {
                rows.extend(problems.iter().copied().map(Row::Problem));
            }
            self.kinds.push(Kind {
                code,
                problems,
                is_open,
            });
        }
        if diagnosed
            .diagnosis
            .problems
            .iter()
            .any(|placed| placed.is_for_authors)
        {
            rows.push(Row::ForAuthors);
        }
        rows.push(Row::Overview);
        self.list.set_rows(rows);
    }

    /// The positions of the problems that the selected row stands for.
    fn selected_problems(&self) -> Vec<usize> {
        match self.list.selected() {
            Some(Row::Kind(kind)) => self.kinds[kind].problems.clone(),
            Some(Row::Problem(position)) => vec![position],
            Some(Row::ForAuthors | Row::Overview) | None => Vec::new(),
        }
    }

    /// Folds or unfolds the kind that the cursor is in.
    fn set_fold(&mut self, is_open: bool) {
        let Some(first) = self.selected_problems().first().copied() else {
            return;
        };
        let Some(position) = self
            .kinds
            .iter()
            .position(|kind| kind.problems.contains(&first))
        else {
            return;
        };
        self.chosen_folds.insert(self.kinds[position].code, is_open);
        self.rebuild();
        if !is_open {
            self.list.select(|row| *row == Row::Kind(position));
        }
    }

    fn toggle_marks(&mut self, problems: Vec<usize>) {
        if problems
            .iter()
            .all(|position| self.marked.contains(position))
        {
            for position in problems {
                self.marked.remove(&position);
            }
        } else {
            self.marked.extend(problems);
        }
    }

    fn open(&mut self) -> Option<Step> {
        match self.list.selected()? {
            Row::Kind(kind) => self.set_fold(!self.kinds[kind].is_open),
            Row::Problem(position) => return actions::way_to(self.diagnosed.as_ref()?, position),
            Row::ForAuthors => {
                self.shows_authors_notes = !self.shows_authors_notes;
                self.rebuild();
                self.list.select(|row| *row == Row::ForAuthors);
            }
            Row::Overview => {}
        }
        None
    }

    fn back(&mut self) -> Option<Step> {
        if !self.list.filter.is_empty() {
            self.list.filter.clear();
            self.rebuild();
        } else if !self.marked.is_empty() {
            self.marked.clear();
        } else {
            return Some(Step::Show(ScreenName::Skills));
        }
        None
    }
}

impl Screen for DoctorScreen {
    fn draw(&mut self, app: &App, has_keys: bool, area: Rect, canvas: &mut Canvas) {
        self.draw_panes(app, has_keys, area, canvas.buffer);
    }

    fn offered(&self, _app: &App) -> Offered {
        if self.list.is_typing {
            return Offered::WhileTyping(&list_view::WHILE_FILTERING);
        }
        let mut actions = Vec::new();
        if let Some(fix) = self
            .diagnosed
            .as_ref()
            .and_then(|diagnosed| Fix::of(diagnosed, &self.chosen()))
        {
            let word = match self.list.selected() {
                _ if !self.marked.is_empty() => "fix the marked",
                Some(Row::Kind(_)) => "fix all of this kind",
                _ => "fix",
            };
            actions.push(offer(ListAction::Check, word, format!("Fix: this {fix}")));
        }
        match self.list.selected() {
            Some(Row::Kind(_) | Row::ForAuthors) => actions.push(offer(
                Movement::Open,
                "fold or unfold",
                "Fold or unfold these",
            )),
            Some(Row::Problem(_)) => {
                actions.push(offer(Movement::Open, "go to it", "Go to where it is"))
            }
            Some(Row::Overview) | None => {}
        }
        if !self.selected_problems().is_empty() {
            actions.extend([
                offer_in_menu(ListAction::Mark, "Mark it, to fix several at once"),
                offer_in_menu(ListAction::Copy, "Copy it, to paste to your agent"),
                offer(ListAction::Filter, "filter", "Filter the problems"),
            ]);
        }
        actions.push(offer(Movement::Back, "back", "Go back"));
        Offered::Actions(actions)
    }

    fn go(&mut self, _app: &App, movement: Movement) -> Option<Step> {
        match movement {
            Movement::Left => self.set_fold(false),
            Movement::Right => self.set_fold(true),
            Movement::Open => return self.open(),
            Movement::Back => return self.back(),
            _ => self.list.go(list_view::motion_of(movement)?),
        }
        None
    }

    fn act_on_list(&mut self, app: &App, action: ListAction) -> Result<Vec<Step>> {
        match action {
            ListAction::Filter => self.list.is_typing = true,
            ListAction::Mark => {
                self.toggle_marks(self.selected_problems());
                self.list.go(Motion::By(1));
            }
            ListAction::MarkAll => self.toggle_marks(
                self.kinds
                    .iter()
                    .flat_map(|kind| kind.problems.clone())
                    .collect(),
            ),
            ListAction::Check => return Ok(self.fix(app).into_iter().collect()),
            ListAction::Copy => return Ok(self.copy()),
            ListAction::Sort | ListAction::NextTab | ListAction::PreviousTab => {}
        }
        Ok(Vec::new())
    }

    fn has_something_to_leave(&self) -> bool {
        true
    }

    fn point(&mut self, _app: &App, mouse: MouseEvent) -> Option<Step> {
        if self.list.point(mouse)
            && let Some(Row::Kind(_) | Row::ForAuthors) = self.list.selected()
        {
            return self.open();
        }
        None
    }

    fn is_typing(&self) -> bool {
        self.list.is_typing
    }

    fn type_in(&mut self, _app: &App, input: &Input) -> bool {
        let is_taken = self.list.type_in(input);
        self.rebuild();
        is_taken
    }

    fn follow_insights(&mut self, app: &App) {
        let latest = &app.insights.diagnosed;
        if latest.as_ref().map(Arc::as_ptr) != self.diagnosed.as_ref().map(Arc::as_ptr) {
            self.diagnosed = latest.clone();
            self.marked.clear();
            self.rebuild();
        }
    }

    /// There is nothing to request: the diagnosis always loads with the insights, since the header shows its count.
    fn request_missing(&mut self, _app: &mut App) {}

    fn is_ready_for(&self, app: &App, action: Action) -> bool {
        action != ListAction::Check.into()
            || (app.is_current() && app.insights.diagnosing.is_done_for(app.snapshot.as_deref()))
    }
}
