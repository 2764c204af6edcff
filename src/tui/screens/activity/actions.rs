//! What the Activity screen's keys do with the selected moment.

use super::{ActivityScreen, Row};
use crate::{
    core::{
        learn::activity::UsedSkill,
        sys::error::{Error, Result},
    },
    tui::{
        app::App,
        flows::{
            activity,
            activity::{Fix, Start},
        },
        keymap::SkillsAction,
        messages::Jump,
        step::Step,
        text::Motion,
    },
};

impl ActivityScreen {
    pub(super) fn open(&mut self, app: &App) -> Option<Step> {
        match self.list.selected()? {
            Row::Skill(group) => {
                self.set_fold(app, !self.groups[group].is_open);
                None
            }
            Row::Use(position) => {
                let skill = &self.activity.uses[position].skill;
                let listed = skill
                    .file
                    .as_deref()
                    .and_then(|file| app.snapshot.as_ref()?.deck.listing.at(file));
                Some(match listed {
                    Some(listed) => Jump::to(listed).into(),
                    None => Step::say(format!(
                        "{} is not among this project's skills.",
                        skill.name
                    )),
                })
            }
            Row::Request(_) => activity::choose_skill(app),
        }
    }

    /// Gives a key of the Skills screen its meaning here, if it has one.
    pub fn act(&mut self, app: &App, action: SkillsAction) -> Option<Result<Vec<Step>>> {
        let rows = match action {
            SkillsAction::Evaluate => return Some(self.fix(Fix::Trigger)),
            SkillsAction::Bench => return Some(self.fix(Fix::Task)),
            SkillsAction::ShareTests => return Some(self.fix(Fix::Share)),
            SkillsAction::FilterMenu => {
                return Some(Ok(vec![activity::choose_filter(app, &self.list.filter)]));
            }
            SkillsAction::PromptDown => 1,
            SkillsAction::PromptUp => -1,
            _ => return None,
        };
        self.viewport.go(Motion::By(rows));
        Some(Ok(Vec::new()))
    }

    /// On a skill's own row, this goes by the objection that came back most, or else by the latest use.
    pub fn fix(&self, fix: Fix) -> Result<Vec<Step>> {
        let of_use = |position: usize| {
            let used = &self.activity.uses[position];
            Start {
                fix,
                moment: used.moment.clone(),
                skill: used.skill.clone(),
                used: Some(used.clone()),
            }
        };
        let start = match self.list.selected() {
            None => return Ok(Vec::new()),
            Some(Row::Use(position)) => of_use(position),
            Some(Row::Skill(group)) => {
                let repeats = |position: &&usize| {
                    self.activity.uses[**position]
                        .objections
                        .iter()
                        .map(|objection| objection.conversations)
                        .max()
                };
                of_use(
                    self.groups[group]
                        .uses
                        .iter()
                        .rev()
                        .max_by_key(repeats)
                        .copied()
                        .unwrap_or_default(),
                )
            }
            Some(Row::Request(position)) => {
                let Some(skill) = &self.expected else {
                    return Err(Error::refused("no skill is named yet")
                        .hint("Open the request to name one."));
                };
                Start {
                    fix,
                    moment: self.activity.requests[position].moment.clone(),
                    skill: UsedSkill::from(skill),
                    used: None,
                }
            }
        };
        Ok(vec![Step::work(start)])
    }

    pub(super) fn copy_resume_command(&self) -> Result<Vec<Step>> {
        let command = self
            .selected_moment()
            .and_then(|moment| moment.recorded.conversation.resume_command());
        let command = command
            .ok_or_else(|| Error::refused("no conversation that can be resumed is selected"))?;
        Ok(vec![
            Step::say(format!("Copied: {command}")),
            Step::Copy(command),
        ])
    }
}
