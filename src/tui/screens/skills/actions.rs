//! What each of the Skills screen's own actions does.

use std::path::PathBuf;

use super::{SkillsScreen, filter, layout::Pane, memory::SelectedLearning};
use crate::{
    core::{
        agent::Skill,
        learn::{memory::Tier, status::MemoryStatus},
        sys::error::{Error, Result},
    },
    tui::{
        app::App,
        flows::{
            activity, author, bench, delivery, facts, files, history, learnings, lifecycle,
            optimize, run, triggers, update,
        },
        keymap::{LearningAction, ListAction, Movement, SkillsAction},
        messages::{Jump, Tab},
        screens::skills::detail::Detail,
        step::Step,
        text::{Motion, WHEEL_ROWS},
    },
};

impl SkillsScreen {
    /// Changes what the screen shows, or gives the steps that start a flow.
    pub fn act(&mut self, app: &App, action: SkillsAction) -> Result<Vec<Step>> {
        let mut steps = Vec::new();
        match action {
            SkillsAction::PromptDown => self.move_in(Pane::Prompt, Motion::By(WHEEL_ROWS)),
            SkillsAction::PromptUp => self.move_in(Pane::Prompt, Motion::By(-WHEEL_ROWS)),

            SkillsAction::NextPane => self.focus_on(self.focus.turned(1)),
            SkillsAction::PreviousPane => self.focus_on(self.focus.turned(-1)),
            SkillsAction::SkillsPane => self.focus_on(Pane::Skills),
            SkillsAction::PromptPane => self.focus_on(Pane::Prompt),
            SkillsAction::MemoryPane => self.focus_on(Pane::Memory),
            SkillsAction::OptimizationPane => self.focus_on(Pane::Optimization),
            SkillsAction::Zoom => {
                self.focus_on(self.focus);
                self.is_zoomed = !self.is_zoomed;
            }
            SkillsAction::ShowDetails => {
                steps.push(Jump::to(self.skill()?).on_tab(Tab::Details).into())
            }
            SkillsAction::ShowOptimized => self.toggle_optimized(app)?,
            SkillsAction::FilterMenu => {
                let snapshot = app.snapshot.as_ref().ok_or_else(nothing_selected)?;
                steps.push(filter::choose_tags(
                    snapshot,
                    &app.insights,
                    &self.tree.filter,
                ));
            }
            SkillsAction::MoveSkill => {
                steps.push(lifecycle::relocate(self.marked_or_selected(app)?))
            }

            SkillsAction::Run => {
                let prompt = self.shown()?.prompt.clone()?;
                steps.push(run::offer(self.skill()?, prompt));
                self.side = Pane::Prompt;
                self.prompt.show(Tab::Rendered, None);
            }
            SkillsAction::Distrust => steps.push(run::distrust(self.skill()?)),
            SkillsAction::Arguments => {
                steps.push(run::ask_for_arguments(&self.shown()?.query.arguments))
            }
            SkillsAction::OpenEditor => steps.push(self.open_editor()?),
            SkillsAction::CopyPath => steps = self.copy_path()?,

            SkillsAction::Update => steps.push(update::check(self.marked_or_selected(app)?)),
            SkillsAction::Review => steps.push(facts::review(self.marked_or_selected(app)?)),
            SkillsAction::Toggle => steps.push(lifecycle::flip(self.marked_or_selected(app)?)),
            SkillsAction::LinkIn => steps.push(lifecycle::link_in(self.marked_or_selected(app)?)),
            SkillsAction::Remove => steps.push(lifecycle::remove(self.marked_or_selected(app)?)),
            SkillsAction::Pack => steps.push(author::ask_where_to_pack(self.skill()?)),
            SkillsAction::Split => steps.push(author::choose_section(self.skill()?)),
            SkillsAction::Bench => {
                steps.push(bench::start(&app.context, self.skill()?)?);
                // In a small terminal, this puts the grid in sight.
                self.side = Pane::Optimization;
                if self.focus != Pane::Skills {
                    self.focus_on(Pane::Optimization);
                }
            }
            SkillsAction::Optimize => steps.push(optimize::choose_method(
                &app.context,
                self.skill()?,
                &self.shown()?.optimization,
            )),
            SkillsAction::ShareTests => steps.push(activity::share_tests(self.skill()?)),
            SkillsAction::Evaluate => steps.push(triggers::start(
                &app.context,
                self.skill()?,
                triggers::Purpose::Evaluate,
            )),
            SkillsAction::Describe => steps.push(triggers::describe::ask(
                &app.context.env,
                self.skill()?,
                None,
            )),
        }
        Ok(steps)
    }

    pub(super) fn act_on_tree(&mut self, app: &App, action: ListAction) -> Result<Vec<Step>> {
        let mut steps = Vec::new();
        match action {
            ListAction::Mark => self.tree.toggle_marks(app),
            ListAction::NextTab => self.turn_tab(1),
            ListAction::PreviousTab => self.turn_tab(-1),
            ListAction::Sort => steps.push(filter::choose_order(self.tree.order)),
            ListAction::Check => steps.push(lifecycle::repair(self.marked_or_selected(app)?)),
            ListAction::Filter => {
                self.focus_on(Pane::Skills);
                self.tree.is_typing = true;
            }
            ListAction::Copy => steps = self.copy(app)?,
            ListAction::MarkAll => self.tree.toggle_all_marks(app),
        }
        Ok(steps)
    }

    /// Acts on the selected skill's learnings.
    pub fn act_on_learnings(&mut self, app: &App, action: LearningAction) -> Result<Vec<Step>> {
        let mut steps = Vec::new();
        match action {
            LearningAction::AddLearning => steps.push(learnings::add_to(
                Some(self.skill()?),
                self.memory_status()?,
                self.tier()?,
            )),
            LearningAction::EditLearnings => {
                steps.push(learnings::edit(&self.memory_status()?.memory, self.tier()?))
            }
            LearningAction::RemoveLearning | LearningAction::MoveLearning
                if self.focus != Pane::Memory =>
            {
                self.memory_status()?;
                self.focus_on(Pane::Memory);
                steps.push(Step::say(format!(
                    "Select a learning, then press {} again.",
                    app.keymap.key(action)
                )));
            }
            LearningAction::RemoveLearning => {
                let selected = self.selected_learning(app)?;
                steps.push(learnings::remove(selected.file, selected.learning()));
            }
            LearningAction::MoveLearning => {
                let selected = self.selected_learning(app)?;
                steps.push(learnings::choose_tier(
                    &self.memory_status()?.memory,
                    selected.file.tier,
                    selected.position,
                ));
            }
            LearningAction::FixMemory => {
                steps.push(delivery::fix(self.skill()?, self.memory_status()?))
            }
            LearningAction::Delivery => steps.push(delivery::choose(self.selected(app))),
            LearningAction::History => steps.push(history::open(
                self.memory_status()?.memory.tier(self.tier()?),
            )),
        }
        Ok(steps)
    }

    /// What the panes show of the selected skill.
    fn shown(&self) -> Result<&Detail> {
        self.detail.as_deref().ok_or_else(nothing_selected)
    }

    fn skill(&self) -> Result<&Skill> {
        Ok(&self.shown()?.skill)
    }

    fn memory_status(&self) -> Result<&MemoryStatus> {
        self.shown()?.memory_status.as_ref().map_err(Clone::clone)
    }

    /// The tier that the Memory pane shows.
    fn tier(&self) -> Result<Tier> {
        Ok(self.memory.tier(self.shown()?))
    }

    fn selected_learning(&self, app: &App) -> Result<SelectedLearning<'_>> {
        self.memory.selected(self.shown()?).ok_or_else(|| {
            let left = app.keymap.key(Movement::Left);
            let right = app.keymap.key(Movement::Right);
            Error::refused("this tier has no learning").hint(format!(
                "Add one first, or choose another tier with {left} and {right} in the Memory pane."
            ))
        })
    }

    pub fn marked(&self, app: &App) -> Vec<Skill> {
        let skills = app.snapshot.iter().flat_map(|snapshot| snapshot.skills());
        skills
            .filter(|skill| self.tree.marked.contains(&skill.file.real))
            .cloned()
            .collect()
    }

    fn marked_or_selected(&self, app: &App) -> Result<Vec<Skill>> {
        let marked = self.marked(app);
        if !marked.is_empty() {
            return Ok(marked);
        }
        let selected = self.selected(app).ok_or_else(nothing_selected)?;
        Ok(vec![selected.clone()])
    }

    /// Switches tabs. The focus stays on the tree, unless that would hide the tab.
    fn turn_tab(&mut self, by: isize) {
        self.side = Pane::Prompt;
        if self.focus != Pane::Skills || self.is_zoomed {
            self.focus_on(Pane::Prompt);
        }
        self.prompt.turn(by);
    }

    fn toggle_optimized(&mut self, app: &App) -> Result<()> {
        let detail = self.shown()?;
        if !self.prompt.wants_optimized && detail.optimization.best().is_none() {
            let error = Error::refused(format!(
                "{} has no current optimized version",
                detail.skill.name()
            ));
            return Err(error.hint(format!(
                "Press {} to make one.",
                app.keymap.key(SkillsAction::Optimize)
            )));
        }
        self.prompt.wants_optimized = !self.prompt.wants_optimized;
        self.side = Pane::Prompt;
        if self.prompt.tab != Tab::Source {
            self.prompt.show(Tab::Rendered, None);
        }
        Ok(())
    }

    /// The file that is selected on the files tab, or else the skill's own.
    fn file_in_view(&self) -> Result<PathBuf> {
        let detail = self.shown()?;
        Ok(self
            .prompt
            .selected_file(detail)
            .unwrap_or_else(|| detail.skill.path().to_owned()))
    }

    fn open_editor(&self) -> Result<Step> {
        if self.focus == Pane::Memory
            && let Some(file) = self.memory.file(self.shown()?)
            && file.exists()
        {
            return Ok(files::edit(file.path.clone(), None));
        }
        Ok(files::edit(
            self.file_in_view()?,
            self.prompt.line_in_view(),
        ))
    }

    /// Copies whatever the focused pane is about.
    fn copy(&self, app: &App) -> Result<Vec<Step>> {
        let detail = self.shown()?;
        Ok(match (self.focus, self.prompt.tab) {
            (Pane::Memory, _) => copied(
                "learning",
                self.selected_learning(app)?.learning().text.clone(),
            ),
            (Pane::Prompt, Tab::Files | Tab::Details) => self.copy_path()?,
            (_, Tab::Source) => copied("source", detail.source.clone()),
            _ => copied("prompt", detail.filled_prompt.clone()?.text()),
        })
    }

    fn copy_path(&self) -> Result<Vec<Step>> {
        Ok(copied("path", self.file_in_view()?.display().to_string()))
    }
}

fn copied(what: &str, text: String) -> Vec<Step> {
    vec![Step::Copy(text), Step::say(format!("Copied the {what}."))]
}

fn nothing_selected() -> Error {
    Error::refused("no skill is selected").hint("Move to one first.")
}
