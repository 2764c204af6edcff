//! What each action of the key table does.

use super::{
    flows::{Editing, changes::Change, install, learnings, menus, optimize, reports, run},
    keymap::Action,
    overlays::{Finder, Form, Purpose},
    panes::{Pane, prompt::Tab},
    state::State,
    step::{Effect, Step},
    text::Motion,
    workers::Detail,
};
use crate::core::{
    host::Why,
    install::{add::Destination, toggle::Toggle},
    memory::plans::Masked,
    sys::error::{Error, Result},
};

impl State {
    pub fn act(&mut self, action: Action) {
        match action {
            Action::Down => self.move_in(self.focus, Motion::By(1)),
            Action::Up => self.move_in(self.focus, Motion::By(-1)),
            Action::PageDown => self.move_in(self.focus, Motion::Pages(1)),
            Action::PageUp => self.move_in(self.focus, Motion::Pages(-1)),
            Action::Top => self.move_in(self.focus, Motion::Top),
            Action::Bottom => self.move_in(self.focus, Motion::Bottom),
            Action::PromptDown => self.move_in(Pane::Prompt, Motion::By(3)),
            Action::PromptUp => self.move_in(Pane::Prompt, Motion::By(-3)),
            Action::Left => self.sideways(-1),
            Action::Right => self.sideways(1),
            Action::NextTab | Action::PreviousTab => {
                self.side = Pane::Prompt;
                self.go_to(if self.focus == Pane::Skills && !self.zoomed {
                    Pane::Skills
                } else {
                    Pane::Prompt
                });
                self.prompt
                    .turn(if action == Action::NextTab { 1 } else { -1 });
            }
            Action::NextPane => self.go_to(self.focus.turned(1)),
            Action::PreviousPane => self.go_to(self.focus.turned(-1)),
            Action::SkillsPane => self.go_to(Pane::Skills),
            Action::PromptPane => self.go_to(Pane::Prompt),
            Action::MemoryPane => self.go_to(Pane::Memory),
            Action::OptimizationPane => self.go_to(Pane::Optimization),
            Action::Zoom => self.zoomed = !self.zoomed,
            Action::Back => self.back(),
            Action::Open => self.open(),
            Action::Mark => self
                .snapshot
                .iter()
                .for_each(|snapshot| self.tree.mark(snapshot)),
            Action::Filter => {
                self.go_to(Pane::Skills);
                self.tree.is_typing = true;
            }
            Action::Refresh => {
                self.effects.push_back(Effect::Repaint);
                self.rescan();
            }
            Action::Demo => match self.demo.take() {
                Some((_, earlier)) => {
                    self.context = earlier;
                    self.rescan();
                }
                None => self.take(Step::work(reports::Job::Demo)),
            },
            Action::Suspend => self.effects.push_back(Effect::Suspend),
            Action::Quit => self.effects.push_back(Effect::Quit),
            _ => match self.step_for(action) {
                Ok(Some(step)) => self.take(step),
                Ok(None) => {}
                Err(error) => self.take(Step::Fail(error)),
            },
        }
    }

    fn sideways(&mut self, by: isize) {
        match (self.focus, &self.snapshot, &self.detail) {
            (Pane::Skills, Some(_), _) if by > 0 && self.tree.selected().is_some() => {
                self.go_to(self.side)
            }
            (Pane::Skills, Some(snapshot), _) => self.tree.fold(Some(by < 0), snapshot),
            (Pane::Prompt, ..) if by < 0 && self.prompt.tab == Tab::Rendered => {
                self.go_to(Pane::Skills)
            }
            (Pane::Prompt, ..) => self.prompt.turn(by),
            (Pane::Memory, _, Some(detail)) => self.memory.turn(by, detail),
            (Pane::Optimization, ..) if by < 0 => self.go_to(Pane::Skills),
            _ => {}
        }
    }

    fn back(&mut self) {
        if !self.running.is_empty() {
            self.running
                .iter()
                .for_each(|running| running.task.cancel());
        } else if self.zoomed {
            self.zoomed = false;
        } else if self.focus != Pane::Skills {
            self.go_to(Pane::Skills);
        } else if !self.tree.filter.is_empty() {
            self.take(Step::SetFilter(String::new()));
        } else {
            self.tree.marked.clear();
        }
    }

    fn open(&mut self) {
        match (self.focus, &self.snapshot, &self.detail) {
            (_, Some(snapshot), _) if snapshot.deck.skills().is_empty() => self.act(Action::Demo),
            (Pane::Skills, Some(snapshot), _) if self.tree.selected().is_none() => {
                self.tree.fold(None, snapshot)
            }
            (Pane::Skills, ..) => self.go_to(Pane::Prompt),
            (Pane::Prompt, _, Some(detail)) => self
                .prompt
                .file(detail)
                .into_iter()
                .for_each(|path| self.take(Step::work(reports::Job::File(path)))),
            (Pane::Memory, ..) => self.act(Action::EditLearnings),
            (Pane::Optimization, ..) => self.act(Action::Optimize),
            _ => {}
        }
    }

    fn step_for(&mut self, action: Action) -> Result<Option<Step>> {
        let some_chosen = || {
            Some(self.chosen())
                .filter(|skills| !skills.is_empty())
                .ok_or_else(nothing_selected)
        };
        Ok(Some(match action {
            Action::Help => Step::open(menus::help(&self.keymap)),
            Action::View => Step::open(menus::views(self.context.view, self.snapshot.as_deref())),
            Action::Capabilities => menus::capabilities(&self.context, self.snapshot.as_deref()),
            Action::FilterMenu => Step::open(menus::filters(&self.tree.filter)),
            Action::Sort => Step::open(menus::orders()),
            Action::Search => Step::open(Finder::default()),
            Action::DownloadModel => reports::offer_download(&self.context.env)?,
            Action::Catalog => Step::work(reports::Job::Catalog),
            Action::Doctor => Step::work(reports::Job::Doctor),
            Action::Usage => Step::work(reports::Job::Usage { list: true }),
            Action::ProjectContext => Step::work(reports::Job::Context),
            Action::Pipelines => Step::work(reports::Job::Pipelines),
            Action::Inbox => Step::work(learnings::Job::Inbox),
            Action::Reflect => Step::work(learnings::Job::Reflect),
            Action::Delivery => Step::open(learnings::delivery_menu(self.selected())),
            Action::Install => Step::open(Form::new(Purpose::Source, "")),
            Action::New => Step::open(Form::new(Purpose::NewSkill(Destination::User), "")),
            Action::Restore => Step::work(install::Job::Restore),
            Action::UpdateAll => Step::work(install::Job::CheckUpdates(None)),
            Action::Update => Step::work(install::Job::CheckUpdates(Some(some_chosen()?))),
            Action::Remove => Change::Remove(some_chosen()?).propose(),
            Action::Check => Change::Fix(some_chosen()?).propose(),
            Action::Toggle => {
                let skills = some_chosen()?;
                let toggle = if skills
                    .iter()
                    .all(|skill| matches!(skill.why, Why::Off(_) | Why::Elsewhere))
                {
                    Toggle::Enable
                } else {
                    Toggle::Disable
                };
                Step::work(install::Job::Toggle(skills, toggle))
            }
            Action::Policy => Change::SwitchPolicy.propose(),
            Action::Build => Step::open(optimize::build_menu()),
            Action::Undo => Step::work(super::flows::changes::Job::OfferUndo),
            _ => {
                let detail = self.detail.take().ok_or_else(nothing_selected)?;
                let step = self.step_for_skill(action, &detail);
                self.detail = Some(detail);
                return step;
            }
        }))
    }

    fn step_for_skill(&mut self, action: Action, detail: &Detail) -> Result<Option<Step>> {
        let (skill, memory_status) = (
            detail.skill.clone(),
            detail.memory_status.as_ref().map_err(Clone::clone),
        );
        let prompt = || detail.prompt.as_ref().map_err(Clone::clone);
        let picked = || {
            self.memory.learning(detail).ok_or_else(|| {
                Error::refused("this tier has no learning")
                    .hint("Add one first, or choose another tier with h and l in the Memory pane.")
            })
        };
        Ok(Some(match action {
            Action::AddLearning => Step::open(Form::new(
                Purpose::Learning {
                    memory: memory_status?.memory.clone(),
                    tier: self.memory.tier(detail),
                    masked: Masked::CarryUp,
                },
                "",
            )),
            Action::EditLearnings => Step::open(learnings::editor(
                &memory_status?.memory,
                self.memory.tier(detail),
            )),
            Action::RemoveLearning | Action::MoveLearning if self.focus != Pane::Memory => {
                self.go_to(Pane::Memory);
                Step::Say(format!(
                    "Select a learning, then press {} again.",
                    self.keymap.key(action)
                ))
            }
            Action::RemoveLearning => picked().map(|(file, learning)| {
                Change::RemoveLearning(file.clone(), learning.clone()).commit()
            })?,
            Action::MoveLearning => {
                Step::open(learnings::move_menu(&memory_status?.memory, picked()?))
            }
            Action::FixMemory => learnings::fix(&skill, memory_status?),
            Action::History => Step::work(learnings::Job::History(
                memory_status?
                    .memory
                    .tier(self.memory.tier(detail))
                    .path
                    .clone(),
            )),
            Action::Run => {
                self.side = Pane::Prompt;
                self.prompt.show(Tab::Rendered, None);
                Step::work(run::Job::Offer(skill, prompt()?.clone()))
            }
            Action::Distrust => Step::work(run::Job::Distrust(skill)),
            Action::Arguments => Step::open(Form::new(Purpose::Arguments, &detail.query.arguments)),
            Action::ShowOptimized
                if detail.status.best().is_none() && !self.prompt.shows_optimized =>
            {
                return Err(Error::refused(format!(
                    "{} has no current optimized version",
                    skill.name()
                ))
                .hint(format!(
                    "Press {} to make one.",
                    self.keymap.key(Action::Optimize)
                )));
            }
            Action::ShowOptimized => {
                (self.prompt.shows_optimized, self.side) =
                    (!self.prompt.shows_optimized, Pane::Prompt);
                self.prompt.show(
                    if self.prompt.tab == Tab::Source {
                        Tab::Source
                    } else {
                        Tab::Rendered
                    },
                    None,
                );
                return Ok(None);
            }
            Action::OpenEditor => {
                let memory = memory_status
                    .ok()
                    .map(|memory_status| memory_status.memory.tier(self.memory.tier(detail)))
                    .filter(|file| self.focus == Pane::Memory && file.exists());
                let path = memory
                    .map(|file| file.path.clone())
                    .or_else(|| self.prompt.file(detail))
                    .unwrap_or_else(|| skill.path().to_owned());
                Step::edit(Editing::File(
                    path,
                    self.prompt.line().filter(|_| memory.is_none()),
                ))
            }
            Action::Copy | Action::CopyPath => {
                let (what, text) = match (action, self.focus, self.prompt.tab) {
                    (Action::CopyPath, ..) | (_, Pane::Prompt, Tab::Files | Tab::Details) => (
                        "path",
                        self.prompt
                            .file(detail)
                            .unwrap_or_else(|| skill.path().to_owned())
                            .display()
                            .to_string(),
                    ),
                    (_, Pane::Memory, _) => ("learning", picked()?.1.text.clone()),
                    (.., Tab::Source) => ("source", detail.source.clone()),
                    _ => (
                        "prompt",
                        detail.filled.as_ref().map_err(Clone::clone)?.text(),
                    ),
                };
                self.effects.push_back(Effect::Copy(text));
                Step::Say(format!("Copied the {what}."))
            }
            Action::Optimize => Step::open(optimize::menu(&self.context, &skill, &detail.status)),
            Action::Evaluate => optimize::evaluation_menu(&self.context, &skill),
            _ => return Ok(None),
        }))
    }
}

fn nothing_selected() -> Error {
    Error::refused("no skill is selected").hint("Move to one first.")
}
