//! Handing each action to whoever handles it, and the actions that work on every screen.

use super::State;
use crate::{
    core::{
        agent::{Skill, placement::Destination},
        inspect::agenda::Concern,
        skill::repository::TreeSearch,
        sys::{
            error::{Error, Result},
            text,
        },
    },
    tui::{
        dialogs::Finder,
        flows::{
            activity::Fix, adopt, cancel, create, delivery, demo, help, inbox, optimize, project,
            restore, search, sets, sources, undo, update, views, wave,
        },
        keymap::{
            Action, AppAction, LearningAction, ListAction, Movement, OfferedAction, SkillsAction,
            offer_in_menu,
        },
        messages::ScreenName,
        screens::Offered,
        step::{Effect, Step},
    },
};

impl State {
    pub(super) fn act(&mut self, action: Action) {
        let is_about_jobs = matches!(
            action,
            Action::AppAction(AppAction::Cancel) | Action::Movement(Movement::Back)
        );
        if !is_about_jobs && !self.jobs.slow().is_empty() {
            self.is_browsing = true;
        }

        let steps = match action {
            Action::Movement(movement) => Ok(self.go(movement)),
            Action::ListAction(action) => self.screens.shown_mut().act_on_list(&self.app, action),
            Action::LearningAction(LearningAction::Delivery)
                if !matches!(
                    self.screens.current,
                    ScreenName::Skills | ScreenName::Learnings
                ) =>
            {
                Ok(vec![delivery::choose(None)])
            }
            Action::LearningAction(action) => match self.screens.current {
                ScreenName::Skills => self.screens.skills.act_on_learnings(&self.app, action),
                ScreenName::Sources if action == LearningAction::AddLearning => {
                    Ok(vec![sources::ask_for_address("")])
                }
                ScreenName::Budget | ScreenName::Sources | ScreenName::Doctor => {
                    Err(self.only_on_skills())
                }
                ScreenName::Learnings => self.screens.learnings.act(action),
                ScreenName::Activity if action == LearningAction::AddLearning => {
                    self.screens.activity.fix(Fix::Learning)
                }
                ScreenName::Activity => Err(self.only_on_skills()),
            },
            Action::SkillsAction(action) => self.act_on_skills(action),
            Action::AppAction(action) => self.act_in_app(action).map(Vec::from_iter),
        };
        match steps {
            Ok(steps) => self.take_all(steps),
            Err(error) => self.fail(error),
        }
    }

    /// A pane's key switches to the Skills screen. Elsewhere, other actions are refused unless that screen has its own
    /// meaning for them, since they would act on a skill that is not visible.
    fn act_on_skills(&mut self, action: SkillsAction) -> Result<Vec<Step>> {
        use SkillsAction::{MemoryPane, OptimizationPane, PromptPane, SkillsPane};

        if matches!(
            action,
            SkillsPane | PromptPane | MemoryPane | OptimizationPane
        ) {
            self.screens.current = ScreenName::Skills;
        }
        if action == SkillsAction::Toggle && self.screens.current == ScreenName::Budget {
            return self.screens.budget.flip();
        }
        if self.screens.current == ScreenName::Sources
            && let Some(steps) = self.screens.sources.act(action)
        {
            return Ok(steps);
        }
        if self.screens.current == ScreenName::Activity
            && let Some(steps) = self.screens.activity.act(&self.app, action)
        {
            return steps;
        }
        if self.screens.current != ScreenName::Skills {
            return Err(self.only_on_skills());
        }
        self.screens.skills.act(&self.app, action)
    }

    /// What the actions are about, for their menu's title.
    fn subject(&self) -> String {
        let screen = &self.screens.skills;
        let mut skills = screen.marked(&self.app);
        if skills.is_empty() {
            skills.extend(screen.selected(&self.app).cloned());
        }
        if self.screens.current == ScreenName::Skills && !skills.is_empty() {
            Skill::names(&skills)
        } else {
            self.screens.current.to_string()
        }
    }

    fn offered_actions(&self) -> Vec<OfferedAction> {
        let Offered::Actions(mut actions) = self.screens.shown().offered(&self.app) else {
            return Vec::new();
        };
        actions.retain(|offered| offered.action != Movement::Back.into());
        actions.sort_by_key(|offered| offered.action == ListAction::Filter.into());
        let insights = &self.app.insights;
        if let Some(change) = &insights.upkeep.last_change
            && self.app.is_current()
            && insights.recalling.is_done_for(self.app.snapshot.as_deref())
        {
            actions.push(offer_in_menu(
                AppAction::Undo,
                format!("Undo \"{}\"", text::shorten(&change.title, 50)),
            ));
        }
        actions
    }

    fn only_on_skills(&self) -> Error {
        let key = self.app.keymap.key(SkillsAction::SkillsPane);
        Error::refused("that works on the Skills screen").hint(format!("{key} goes there."))
    }

    fn go(&mut self, movement: Movement) -> Vec<Step> {
        let screen = self.screens.shown_mut();
        // Back never cancels a job directly. With nothing left to leave, it opens the menu for cancelling one, or
        // else shows what needs the user.
        if movement == Movement::Back && !screen.has_something_to_leave() {
            let cancelling = cancel::offer(&self.jobs);
            if cancelling.is_none() {
                self.screens.skills.toggle_agenda();
            }
            return cancelling.into_iter().collect();
        }
        screen.go(&self.app, movement).into_iter().collect()
    }

    fn act_in_app(&mut self, action: AppAction) -> Result<Option<Step>> {
        let current = self.screens.current;
        let there_or_back = |screen| {
            if screen == current {
                Step::Show(ScreenName::Skills)
            } else {
                Step::Show(screen)
            }
        };
        let app = &mut self.app;
        let step = match action {
            AppAction::Inbox => there_or_back(ScreenName::Learnings),
            AppAction::NextScreen => Step::Show(self.screens.current.turned(1)),
            AppAction::PreviousScreen => Step::Show(self.screens.current.turned(-1)),
            AppAction::Reflect => inbox::reflect(),
            AppAction::ReflectByAgent => inbox::offer_reader(&app.context)?,
            AppAction::ProjectContext => project::show_context(),
            AppAction::Search => Step::open(Finder::default()),
            AppAction::DownloadModel => search::offer_download(&app.context.env)?,
            AppAction::View => views::choose_view(app),
            AppAction::Capabilities => views::choose_capabilities(app),
            AppAction::Catalog => there_or_back(ScreenName::Budget),
            AppAction::Doctor => there_or_back(ScreenName::Doctor),
            AppAction::Usage => {
                if current == ScreenName::Skills {
                    self.screens
                        .activity
                        .reveal(app, self.screens.skills.selected(app));
                }
                there_or_back(ScreenName::Activity)
            }
            AppAction::Install if current == ScreenName::Sources => self.screens.sources.install(),
            AppAction::Install => Step::Show(ScreenName::Sources),
            AppAction::LookBelow => {
                app.context.tree_search = TreeSearch::Always;
                Step::Rescan
            }
            AppAction::New => create::ask_for_new_skill(),
            AppAction::Adopt if current == ScreenName::Skills => {
                let mut skills = self.screens.skills.marked(app);
                if skills.is_empty() {
                    skills.extend(
                        self.screens
                            .skills
                            .selected(app)
                            .filter(|skill| skill.root.plugin.is_some())
                            .cloned(),
                    );
                }
                let with_copies = app.concerns.iter().find_map(|concern| match concern {
                    Concern::Copies { destination, .. } => Some(*destination),
                    _ => None,
                });
                let destination = skills
                    .first()
                    .map_or(with_copies, |skill| Destination::of(skill.scope()));
                adopt::ask(skills, destination.unwrap_or_default())
            }
            AppAction::Adopt => adopt::ask(Vec::new(), Destination::User),
            AppAction::Sets if current == ScreenName::Budget => sets::show_projects(),
            AppAction::Sets if current == ScreenName::Skills => {
                match self.screens.skills.marked(app) {
                    marked if marked.is_empty() => {
                        sets::choose(self.screens.skills.selected(app).cloned())
                    }
                    marked => sets::ask_for_name(marked),
                }
            }
            AppAction::Sets => sets::choose(None),
            AppAction::UpdateAll => update::check(Vec::new()),
            AppAction::Restore => restore::from_lock(),
            AppAction::Export => restore::ask_where_to_export(),
            AppAction::RestoreFrom => restore::ask_for_file(),
            AppAction::Pipelines => wave::preflight(),
            AppAction::Policy => optimize::switch_policy(),
            AppAction::Build => project::offer_build(),
            AppAction::Undo => undo::offer(),
            AppAction::Cancel => cancel::one(&self.jobs),
            AppAction::Actions => {
                let concerns = if current == ScreenName::Skills {
                    self.screens.skills.shown_concerns(&self.app)
                } else {
                    &[]
                };
                help::choose_action(&self.app, concerns, &self.subject(), self.offered_actions())
            }
            AppAction::Help => help::open(&self.app, self.offered_actions()),
            AppAction::Refresh => {
                app.effects.push_back(Effect::Repaint);
                Step::Rescan
            }
            AppAction::Results if self.waiting_dialogs.is_empty() => {
                Step::say("No finished work is waiting.")
            }
            AppAction::Results => {
                self.is_browsing = false;
                return Ok(None);
            }
            // The job's result would be saved and journalled in the wrong home after the switch.
            AppAction::Demo if !self.jobs.is_empty() || !self.waiting_dialogs.is_empty() => {
                let error = Error::refused("work is still going on, or its result is waiting");
                return Err(error.hint("Finish or cancel that before you enter or leave the demo."));
            }
            AppAction::Demo => {
                if self.leave_demo() {
                    return Ok(None);
                }
                demo::enter()
            }
            AppAction::Suspend => {
                app.effects.push_back(Effect::Suspend);
                return Ok(None);
            }
            AppAction::Quit => {
                app.effects.push_back(Effect::Quit);
                return Ok(None);
            }
        };
        Ok(Some(step))
    }
}
