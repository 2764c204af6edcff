//! Taking the steps that keys, dialogs and jobs ask for.

use std::sync::Arc;

use super::{DemoVisit, State};
use crate::{
    core::demo::Demo,
    tui::{
        dialogs::Dialog,
        flows::views::Remember,
        messages::{BudgetMessage, ScreenName, SkillOrder, SkillsMessage},
        screens::learnings::LearningsScreen,
        step::{Effect, Step},
        workers::Request,
    },
};

impl State {
    pub(super) fn take_all(&mut self, steps: impl IntoIterator<Item = Step>) {
        for step in steps {
            self.take(step);
        }
    }

    pub(super) fn take(&mut self, step: Step) {
        match step {
            Step::Act(action) => self.act(action),
            Step::SeeTo(concern) => self.see_to(concern),
            Step::Work(job) => self.start_job(job),
            Step::WorkForForm(job) => self.start_form_job(job),
            Step::Cancel(id) => {
                if let Some(job) = self.jobs.get_mut(id) {
                    job.monitor.cancel();
                }
            }
            Step::Open(dialog) => self.open(*dialog),
            Step::DropDraft => {
                self.dialogs.pop();
            }
            Step::Edit(editing) => self.app.effects.push_back(Effect::Edit(editing)),
            Step::Copy(text) => self.app.effects.push_back(Effect::Copy(text)),
            Step::Say(note) => self.say(note),
            Step::Fail(error) => self.fail(error),
            Step::Rescan => self.app.rescan(),
            Step::SetView(view) => {
                self.app.context.view = view;
                self.app.rescan();
                self.start_job(Arc::new(Remember::View(view)));
            }
            Step::SetCapabilities(capabilities) => {
                self.app.context = self.app.context.clone().with_capabilities(capabilities);
                self.app.rescan();
            }
            Step::Budget(message) => self.screens.budget.take(&self.app, message),
            Step::Sources(message) => self.screens.sources.take(message),
            Step::EnterDemo(demo) => self.enter_demo(demo),
            Step::Show(screen) => {
                // Transcripts are not watched, since agents write to them all the time.
                if screen == ScreenName::Activity {
                    self.app.insights.counting.withdraw();
                    self.note_activity_seen();
                }
                self.screens.current = screen;
            }
            Step::Activity(message) => self.screens.activity.take(&self.app, message),
            Step::Skills(message) => {
                if let SkillsMessage::Jump(_) = message {
                    self.screens.current = ScreenName::Skills;
                }
                if let SkillsMessage::SetOrder(order @ (SkillOrder::Name | SkillOrder::Source)) =
                    message
                {
                    self.start_job(Arc::new(Remember::Grouping(order)));
                }
                self.screens.skills.take(&self.app, message);
            }
        }
    }

    pub(super) fn open(&mut self, dialog: Dialog) {
        self.dialogs.push(dialog);
        self.request_search();
    }

    /// Asks for the results of the open search, if there is one.
    pub(super) fn request_search(&mut self) {
        if let Some(finder) = self.dialogs.iter_mut().rev().find_map(Dialog::as_finder)
            && let Some(snapshot) = self.app.snapshot.clone()
        {
            self.app
                .request(Request::Search(snapshot, finder.question()));
        }
    }

    fn enter_demo(&mut self, demo: Arc<Demo>) {
        let earlier = std::mem::replace(&mut self.app.context, demo.context.clone());
        self.demo = Some(DemoVisit {
            _demo: demo,
            earlier,
        });
        self.switch_context();
    }

    /// Goes back to the user's own skills. Says whether they were in the demo.
    pub(super) fn leave_demo(&mut self) -> bool {
        let Some(visit) = self.demo.take() else {
            return false;
        };
        self.app.context = visit.earlier;
        self.switch_context();
        true
    }

    /// Drops cached data and rescans on entering or leaving the demo, which has a home of its own.
    fn switch_context(&mut self) {
        self.app.insights.usage = None;
        self.app.insights.activity = None;
        self.screens
            .budget
            .take(&self.app, BudgetMessage::DropChanges);
        self.screens.learnings = LearningsScreen::default();
        self.screens.sources.forget();

        self.app.rescan();
    }
}
