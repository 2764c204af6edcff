//! Choosing levels on the Budget screen, and applying them as one plan.

use super::BudgetScreen;
use crate::{
    core::{
        agent::{View, placement::Destination, settings::switches::Level},
        inspect::budget::{SkillCost, fit, fit::NewSkills},
        switch::{levels, levels::WantedLevel},
        sys::{
            error::{Error, Result},
            text,
        },
    },
    tui::{
        app::App,
        dialogs::{Item, Menu},
        flows::{changes, lifecycle::SendDescriptions},
        jobs::{Job, Work},
        keymap::Movement,
        messages::{BudgetMessage, BudgetOrder, Jump},
        step::Step,
        text::{Doc, Motion},
        theme,
    },
};

impl BudgetScreen {
    /// The chosen levels that differ from the current ones, for all agents.
    pub(super) fn choices(&self) -> Vec<WantedLevel> {
        let mut choices = Vec::new();
        for costs in &self.agents_costs {
            if let Some(changes) = self.changes.get(&costs.gauge.view) {
                choices.extend(costs.choices(changes));
            }
        }
        choices
    }

    /// Lowers the marked skills, or the selected one, by `by` levels. A negative number raises them.
    pub(super) fn shift(&mut self, by: isize) -> Result<()> {
        self.set_levels(|levels, present| {
            let position = levels
                .iter()
                .position(|level| *level == present)
                .unwrap_or(0);
            levels[position.saturating_add_signed(by).min(levels.len() - 1)]
        })
    }

    /// Switches the marked skills, or the selected one, off or back on.
    pub fn flip(&mut self) -> Result<Vec<Step>> {
        self.set_levels(|_, present| {
            if present == Level::Off {
                Level::Full
            } else {
                Level::Off
            }
        })?;
        Ok(Vec::new())
    }

    /// Sets the level of the marked skills, or else of the selected one. `level_for` gets the levels that the agent
    /// supports and the skill's current level.
    pub(super) fn set_levels(
        &mut self,
        level_for: impl Fn(&[Level], Level) -> Level,
    ) -> Result<()> {
        let Some(costs) = self.costs() else {
            return Ok(());
        };
        let mut rows: Vec<&SkillCost> = costs
            .rows
            .iter()
            .filter(|row| self.marked.contains(&row.skill.file.real))
            .collect();
        if rows.is_empty() {
            rows.extend(self.selected());
        }
        if let [
            SkillCost {
                obstacle: Some(obstacle),
                skill,
                ..
            },
        ] = rows.as_slice()
        {
            return Err(
                Error::refused(format!("{} stays as it is", skill.name())).hint(obstacle.clone())
            );
        }

        let view = costs.gauge.view;
        let mut changes = self.changes.get(&view).cloned().unwrap_or_default();
        for row in rows.into_iter().filter(|row| row.obstacle.is_none()) {
            changes.insert(
                row.skill.file.real.clone(),
                level_for(costs.levels, row.level_after(&changes)),
            );
        }
        self.changes.insert(view, changes);
        Ok(())
    }

    pub(super) fn toggle_mark(&mut self) {
        if let Some(real) = self.selected().map(|row| row.skill.file.real.clone()) {
            if !self.marked.remove(&real) {
                self.marked.insert(real);
            }
            self.list.go(Motion::By(1));
        }
    }

    pub(super) fn toggle_all_marks(&mut self) {
        let Some(costs) = self.costs() else { return };
        let shown: Vec<_> = self
            .list
            .rows()
            .iter()
            .map(|position| costs.rows[*position].skill.file.real.clone())
            .collect();
        if shown.iter().all(|real| self.marked.contains(real)) {
            self.marked.clear();
        } else {
            self.marked.extend(shown);
        }
    }

    /// Adds to this agent's unapplied changes the least that it takes to fit its budget.
    pub(super) fn fit(&mut self, app: &App) -> Result<Vec<Step>> {
        if let Some(costs) = self.costs()
            && costs.gauge.lacks_descriptions()
            && !costs.gauge.is_over()
        {
            return Ok(vec![changes::propose(SendDescriptions(costs.gauge.view))]);
        }
        let (Some(costs), Some(usage)) = (self.costs(), &app.insights.usage) else {
            return Err(
                Error::refused("the uses are still being counted").hint("Try again in a moment.")
            );
        };
        let chosen = self
            .changes
            .get(&costs.gauge.view)
            .cloned()
            .unwrap_or_default();
        let mut proposal = fit::propose(costs, usage, chosen, NewSkills::Spare)?;
        let mut caution = usage.describe_record();
        // Here the user sees each choice before it is applied, so new skills can be proposed too.
        if proposal.shortfall > 0 {
            proposal = fit::propose(costs, usage, proposal.changes, NewSkills::Lower)?;
            caution = "Some have had no chance to be used yet, so look them over.".to_owned();
        }
        let count = text::count(proposal.changes.len(), "unused skill");
        let step = match proposal.describe_shortfall(costs) {
            Some(shortfall) => Step::Fail(
                Error::refused(format!("lowering {count} is not enough")).hint(shortfall),
            ),
            None if proposal.changes.is_empty() => Step::say("The catalogue fits already."),
            None => Step::say(format!(
                "It fits with {count} lowered. {} reviews and applies that. {caution}",
                app.keymap.key(Movement::Open)
            )),
        };
        self.changes.insert(costs.gauge.view, proposal.changes);
        Ok(vec![step])
    }

    /// Reviews the changes. Without any, it goes to the selected skill.
    pub(super) fn open(&self) -> Option<Step> {
        let choices = self.choices();
        if choices.is_empty() {
            return Some(Jump::to(&self.selected()?.skill).into());
        }
        let mut totals = Vec::new();
        for costs in &self.agents_costs {
            if let Some(changes) = self.changes.get(&costs.gauge.view) {
                totals.push(costs.describe_total(changes));
            }
        }
        Some(Step::work(Review {
            choices,
            totals,
            destination: Destination::User,
        }))
    }

    pub(super) fn choose_order(&self) -> Step {
        let choices = [
            ("c", BudgetOrder::Cost, "Cost ", "the dearest first"),
            ("u", BudgetOrder::Uses, "Uses ", "the most used first"),
            (
                "w",
                BudgetOrder::Waste,
                "Waste",
                "the least used first, and of those the dearest",
            ),
            ("n", BudgetOrder::Name, "Name ", ""),
        ];
        let current = choices
            .iter()
            .position(|(_, order, ..)| *order == self.order);
        let items = choices.map(|(key, order, label, remark)| {
            Item::keyed(
                key,
                label,
                remark,
                Step::Budget(BudgetMessage::SetOrder(order)),
            )
        });
        Step::open(Menu::new("Sort by", "sort", items).with_current(current))
    }

    pub(super) fn copy_catalog(&self) -> Option<Step> {
        self.agent.map(|view| Step::work(CopyCatalog(view)))
    }
}

struct CopyCatalog(View);

impl Job for CopyCatalog {
    fn run(&self, work: &Work) -> Result<Vec<Step>> {
        let listing = work.deck().listing.in_view(self.0);
        Ok(vec![
            Step::Copy(work.context().catalog(&listing).text()),
            Step::say("Copied the catalogue."),
        ])
    }
}

/// Shows the plan for one destination, and offers the other.
#[derive(Clone)]
struct Review {
    choices: Vec<WantedLevel>,
    /// One sentence per catalogue, with its size after the change.
    totals: Vec<String>,
    destination: Destination,
}

impl Job for Review {
    fn run(&self, work: &Work) -> Result<Vec<Step>> {
        let plan = levels::plan(
            work.env(),
            &work.deck().listing,
            &self.choices,
            self.destination,
        )?;
        let mut doc = Doc::default();
        doc.text(
            &format!("This holds {}.", self.destination.reach()),
            theme::STRONG,
        );
        doc.text(&self.totals.join("\n"), theme::PLAIN);

        let other = Self {
            destination: self.destination.other(),
            ..self.clone()
        };
        let sheet = changes::question_then(work, doc, plan, Some(BudgetMessage::DropChanges));
        if levels::plan(
            work.env(),
            &work.deck().listing,
            &self.choices,
            other.destination,
        )
        .is_err()
        {
            return Ok(vec![Step::open(sheet)]);
        }
        Ok(vec![Step::open(sheet.button(
            "p",
            other.destination.reach(),
            Step::work(other),
        ))])
    }
}
