//! Drawing the Budget screen: the gauge, the list, and the selected skill's entry.

use ratatui::{
    buffer::Buffer,
    layout::{Constraint, Layout, Margin, Rect},
    text::{Line, Span},
    widgets::Widget,
};

use super::BudgetScreen;
use crate::{
    core::{
        agent::{
            catalog::{Fit, Gauge},
            settings::switches::Level,
        },
        inspect::{
            budget::{CatalogCosts, LevelChanges, SkillCost},
            usage::Uses,
        },
        sys::text,
    },
    tui::{
        app::App,
        keymap::{ListAction, Movement},
        messages::BudgetMessage,
        screens::list_view::{RowText, border, draw_text_pane},
        step::Step,
        text::{Doc, Viewport, bar, span},
        theme,
        view::{Canvas, Label},
    },
};

/// The heights of the upper and the lower pane, with their borders.
const GAUGE_HEIGHT: u16 = 6;
const ENTRY_HEIGHT: u16 = 6;
/// The lower pane shows only on a screen at least this tall.
const HEIGHT_FOR_ENTRY: u16 = 26;
/// A list at least this wide also shows each skill's last use and the start of its description.
const WIDTH_FOR_DESCRIPTIONS: u16 = 120;
const NAME_WIDTH: usize = 34;
const LAST_USE_WIDTH: usize = 15;
const LONGEST_BAR: usize = 60;

impl BudgetScreen {
    pub(super) fn draw_panes(
        &mut self,
        app: &App,
        has_keys: bool,
        body: Rect,
        canvas: &mut Canvas,
    ) {
        let entry_height = if body.height >= HEIGHT_FOR_ENTRY {
            ENTRY_HEIGHT
        } else {
            0
        };
        let heights = [
            Constraint::Length(GAUGE_HEIGHT),
            Constraint::Fill(1),
            Constraint::Length(entry_height),
        ];
        let [upper, middle, lower] = Layout::vertical(heights).areas(body);
        let remark = Line::from(span(&self.remark(), theme::QUIET)).right_aligned();
        border(" Catalogue ", false).render(upper, canvas.buffer);
        border(" Skills ", has_keys)
            .title_bottom(remark)
            .render(middle, canvas.buffer);
        self.draw_agents(upper, canvas);

        let title = self
            .selected()
            .map(|row| format!(" {} ", row.skill.name()))
            .unwrap_or_default();
        let no_changes = LevelChanges::default();
        let Some(costs) = self
            .agents_costs
            .iter()
            .find(|costs| Some(costs.gauge.view) == self.agent)
        else {
            return;
        };
        let changes = self.changes.get(&costs.gauge.view).unwrap_or(&no_changes);
        draw_gauge(
            app,
            costs,
            changes,
            upper.inner(Margin::new(2, 1)),
            canvas.buffer,
        );
        let entry = self
            .selected()
            .map(|row| entry(app, &costs.gauge, row, row.level_after(changes)))
            .unwrap_or_default();
        draw_text_pane(
            &title,
            &entry,
            &mut Viewport::default(),
            lower,
            canvas.buffer,
        );

        let inside = middle.inner(Margin::new(1, 1));
        let table = Table {
            app,
            costs,
            changes,
            is_wide: inside.width >= WIDTH_FOR_DESCRIPTIONS,
        };
        if !inside.is_empty() {
            table.heading().render(
                Rect {
                    y: middle.y,
                    height: 1,
                    ..inside
                },
                canvas.buffer,
            );
        }
        let marked = &self.marked;
        self.list.draw(inside, canvas.buffer, |position| {
            let row = &costs.rows[position];
            table.row(row, marked.contains(&row.skill.file.real))
        });
    }

    /// Names the agents along the upper border. One that is over its budget stands out.
    fn draw_agents(&self, pane: Rect, canvas: &mut Canvas) {
        let [_, mut rest] = Layout::horizontal([Constraint::Length(13), Constraint::Fill(1)])
            .areas(Rect {
                height: pane.height.min(1),
                width: pane.width.saturating_sub(1),
                ..pane
            });
        for gauge in self.agents_costs.iter().map(|costs| &costs.gauge) {
            let name = if Some(gauge.view) == self.agent {
                span(&format!("[{}]", gauge.view), theme::KEY)
            } else if gauge.is_over() {
                span(&format!(" {} ", gauge.view), theme::WARNING)
            } else {
                span(&format!(" {} ", gauge.view), theme::QUIET)
            };
            rest = canvas.label(
                rest,
                Label::new(name).on_click(Step::Budget(BudgetMessage::ShowAgent(gauge.view))),
            );
        }
    }

    fn remark(&self) -> String {
        let mut remarks = vec![
            text::count(self.list.rows().len(), "skill"),
            format!("by {}", self.order),
        ];
        if !self.marked.is_empty() {
            remarks.insert(0, format!("{} marked", self.marked.len()));
        }
        format!(" {} ", remarks.join(" · "))
    }

    /// The level whose label is drawn at this terminal column.
    pub(super) fn level_at(&self, column: u16) -> Option<Level> {
        let mut start = self.list.area.right().saturating_sub(1);
        for level in self.costs()?.levels.iter().rev() {
            start = start.saturating_sub(word_for(*level).len() as u16 + 2);
            if column >= start {
                return Some(*level);
            }
        }
        None
    }
}

/// Draws the gauge as it would be after the pending changes, with advice and notes below it.
fn draw_gauge(
    app: &App,
    costs: &CatalogCosts,
    changes: &LevelChanges,
    area: Rect,
    buffer: &mut Buffer,
) {
    let gauge = &costs.gauge;
    let total = costs.total_after(changes);
    let count = costs.choices(changes).len();
    let is_over = if count == 0 {
        gauge.is_over()
    } else {
        gauge.limit().is_some_and(|budget| total > budget)
    };

    let mut figures = Line::default();
    match gauge.limit() {
        Some(budget) => {
            figures.extend(bar(
                total,
                budget,
                is_over,
                (usize::from(area.width) / 3).min(LONGEST_BAR),
            ));
            figures.push_span(span(
                &format!("  {total} of {budget} characters"),
                theme::STRONG,
            ));
            if is_over {
                let excess = total.saturating_sub(budget);
                figures.push_span(span(&format!("  {excess} over"), theme::WARNING));
            } else if gauge.lacks_descriptions() {
                figures.push_span(span("  names only", theme::WARNING));
            } else {
                figures.push_span(span("  fits", theme::GOOD));
            }
        }
        None => figures.push_span(span(&format!("{total} characters"), theme::STRONG)),
    }

    let keys = &app.keymap;
    let advice = if count > 0 {
        let words = format!(
            "{} not yet applied. {} reviews.",
            text::count(count, "change"),
            keys.key(Movement::Open)
        );
        span(&words, theme::INJECTED)
    } else if is_over {
        let has_usage = costs.rows.iter().any(|row| row.is_on_record);
        let way_out = if has_usage {
            format!("{} proposes a fit", keys.key(ListAction::Check))
        } else {
            format!(
                "{} lowers a skill, or all that are marked",
                keys.key(Movement::Right)
            )
        };
        let words = format!(
            "The budget cuts {} short. {way_out}.",
            text::count(gauge.cut, "skill")
        );
        span(&words, theme::WARNING)
    } else if gauge.lacks_descriptions() {
        let words = format!(
            "The model gets no descriptions, and must guess from the names. {} turns them on.",
            keys.key(ListAction::Check)
        );
        span(&words, theme::WARNING)
    } else {
        span(
            "The model reads this list in every conversation, to choose a skill.",
            theme::PLAIN,
        )
    };

    let mut notes = gauge.notes().join(" ");
    if gauge.bundled > 0 {
        notes += &format!(" The agent's own part is {}.", gauge.bundled);
    }
    let mut below = Doc::default();
    below.text(&notes, theme::QUIET);
    for (line, row) in [figures, advice.into()]
        .into_iter()
        .chain(below.rows(area.width))
        .zip(area.rows())
    {
        line.render(row, buffer);
    }
}

/// What a skill's level means, its use, and its description.
fn entry(app: &App, gauge: &Gauge, row: &SkillCost, level: Level) -> Doc {
    let meaning = match level {
        Level::Full if gauge.omits_descriptions => {
            "The model gets its name alone, since this agent sends no descriptions."
        }
        Level::Full => "The model gets its name and its description.",
        Level::NameOnly => "The model gets its name alone, and can still choose it.",
        Level::WhenTyped => "The model is not told of it. You can still call it by its name.",
        Level::Off => "It is not loaded.",
    };
    let mut doc = Doc::default();
    let uses = format!("  Use: {}.", Uses::describe(app.insights.uses(&row.skill)));
    doc.line([span(meaning, theme::STRONG), span(&uses, theme::QUIET)]);
    if let Some(obstacle) = &row.obstacle {
        doc.warning(obstacle);
    } else if row.fit != Fit::Whole && level == row.level {
        doc.warning(&format!("Past the budget: {}.", row.fit));
    }
    doc.text(&text::one_line(row.skill.description()), theme::PLAIN);
    doc
}

/// All that the list's rows are made from.
struct Table<'a> {
    app: &'a App,
    costs: &'a CatalogCosts,
    changes: &'a LevelChanges,
    is_wide: bool,
}

impl Table<'_> {
    fn heading(&self) -> Line<'static> {
        let levels_width: usize = self
            .costs
            .levels
            .iter()
            .map(|level| word_for(*level).len() + 2)
            .sum();
        let last_use = if self.is_wide {
            format!("  {:LAST_USE_WIDTH$}", "last used")
        } else {
            String::new()
        };
        let words = format!(" cost  uses{last_use}  {:levels_width$} ", " level");
        Line::from(span(&words, theme::QUIET)).right_aligned()
    }

    fn row(&self, row: &SkillCost, is_marked: bool) -> RowText {
        let level = row.level_after(self.changes);
        let name_style = if level == Level::Off {
            theme::QUIET
        } else {
            theme::PLAIN
        };
        let mut text = RowText {
            lead: vec![span(if is_marked { " ● " } else { "   " }, theme::KEY)],
            ..RowText::default()
        };
        if self.is_wide {
            text.lead.push(span(
                &format!("{} ", text::column(row.skill.name(), NAME_WIDTH)),
                name_style,
            ));
            text.text = text::one_line(row.skill.description());
            text.style = theme::QUIET;
        } else {
            text.text = row.skill.name().to_owned();
            text.style = name_style;
        }

        let is_cut = row.fit != Fit::Whole && self.changes.is_empty();
        text.tail
            .push(span(if is_cut { " cut" } else { "    " }, theme::WARNING));
        text.tail
            .push(span(&format!("{:>5}", row.cost_at(level)), theme::PLAIN));
        text.tail.extend(self.use_cells(row));
        text.tail.push(span("  ", theme::PLAIN));
        text.tail.extend(
            self.costs
                .levels
                .iter()
                .map(|offered| level_cell(row, *offered, level)),
        );
        text.tail.push(span(" ", theme::PLAIN));
        text
    }

    fn use_cells(&self, row: &SkillCost) -> Vec<Span<'static>> {
        let uses = self.app.insights.uses(&row.skill);
        let mut cells = vec![match uses {
            Some(uses) if uses.count > 0 => {
                span(&format!("{:>6}", text::rounded(uses.count)), theme::PLAIN)
            }
            _ if row.is_on_record => span("  some", theme::PLAIN),
            Some(_) => span("     0", theme::BORDER),
            None => span("     –", theme::BORDER),
        }];
        if self.is_wide {
            let last = uses
                .and_then(|uses| uses.last)
                .map(|last| text::ago(last, jiff::Timestamp::now()));
            cells.push(span(
                &format!(
                    "  {}",
                    text::column(&last.unwrap_or_default(), LAST_USE_WIDTH)
                ),
                theme::QUIET,
            ));
        }
        cells
    }
}

/// One label of a row's level selector. If the level cannot be changed, only the current one shows.
fn level_cell(row: &SkillCost, offered: Level, chosen: Level) -> Span<'static> {
    let word = word_for(offered);
    match (offered == chosen, &row.obstacle) {
        (true, None) if chosen != row.level => {
            span(&format!("[{word}]"), theme::INJECTED.patch(theme::STRONG))
        }
        (true, None) => span(&format!("[{word}]"), theme::CODE),
        (true, Some(_)) => span(&format!(" {word} "), theme::QUIET),
        (false, None) => span(&format!(" {word} "), theme::BORDER),
        (false, Some(_)) => span(&" ".repeat(word.len() + 2), theme::PLAIN),
    }
}

fn word_for(level: Level) -> &'static str {
    match level {
        Level::Full => "full",
        Level::NameOnly => "name",
        Level::WhenTyped => "typed",
        Level::Off => "off",
    }
}
