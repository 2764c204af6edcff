//! Taking the user from what needs them to where they can see to it.

use std::sync::Arc;

use jiff::Timestamp;

use super::State;
use crate::{
    core::inspect::agenda::Concern,
    tui::{
        flows::{adopt, changes, facts, lifecycle::SendDescriptions, views::Remember},
        keymap::{Action, AppAction},
        messages::{ActivityMessage, BudgetMessage, ScreenName},
        step::Step,
    },
};

impl State {
    /// The concern that an action's key stands for just now.
    pub fn concern_for(&self, action: Action) -> Option<&Concern> {
        let concern = self.screens.skills.concern_for(&self.app, action);
        concern.filter(|_| self.screens.current == ScreenName::Skills)
    }

    pub(super) fn see_to(&mut self, concern: Concern) {
        let steps = match concern {
            Concern::Grave(skills) => vec![facts::review(skills)],
            Concern::OverBudget(gauge) => vec![
                BudgetMessage::ShowAgent(gauge.view).into(),
                Step::Show(ScreenName::Budget),
            ],
            Concern::Failed(_) | Concern::Objections(_) => {
                vec![
                    Step::Activity(ActivityMessage::SetFilter("is:amiss since:7d".into())),
                    Step::Show(ScreenName::Activity),
                ]
            }
            Concern::Broken(_) => vec![Step::Show(ScreenName::Doctor)],
            Concern::Inbox(_) => vec![Step::Show(ScreenName::Learnings)],
            Concern::NamesOnly(view) => vec![changes::propose(SendDescriptions(view))],
            Concern::Copies { destination, .. } => vec![adopt::ask(Vec::new(), destination)],
            Concern::Updates(_) | Concern::Overdue(_) => vec![Step::act(AppAction::UpdateAll)],
        };
        self.take_all(steps);
    }

    /// Notes that the user has looked at Activity, so that what is there is no longer new.
    pub(super) fn note_activity_seen(&mut self) {
        if self.app.new_uses().is_empty() {
            return;
        }
        let now = Timestamp::now();
        self.app.activity_seen = Some(now);
        self.app.gather_concerns();
        self.start_job(Arc::new(Remember::ActivitySeen(now)));
    }
}
