//! Editing a description in place, and trying it against the old one.

use std::sync::Arc;

use super::{Prepare, Purpose, Setup, Start};
use crate::{
    core::{
        agent::Skill,
        change::Plan,
        measure::{
            triggers,
            triggers::{TriggerTest, describe},
        },
        sys::{
            editor,
            env::Env,
            error::{Error, ErrorKind, Result},
            text,
        },
    },
    tui::{
        dialogs::{Field, Form, FormContent, FormPosition, FormText, Hint, Pressed},
        flows::{changes, changes::Change},
        jobs::{Job, Pace, Work},
        step::Step,
    },
};

const SAVE_KEY: &str = "ctrl-o";

pub fn ask(env: &Env, skill: &Skill, setup: Option<&Setup>) -> Step {
    let can_be_tried = setup.is_some() || triggers::exist_for(env, skill);
    Step::open(Form::new(DescriptionForm {
        can_be_tried,
        ..DescriptionForm::new(skill, setup, &text::one_line(skill.description()))
    }))
}

/// Opens the editor with a text that was to be tried.
pub(super) fn resume(skill: &Skill, setup: Option<&Setup>, description: &str) -> Step {
    Step::open(Form::new(DescriptionForm::new(skill, setup, description)))
}

#[derive(Clone)]
struct DescriptionForm {
    skill: Skill,
    setup: Option<Setup>,
    description: Field,
    can_be_tried: bool,
    skips_trial: bool,
}

impl DescriptionForm {
    fn new(skill: &Skill, setup: Option<&Setup>, description: &str) -> Self {
        Self {
            skill: skill.clone(),
            setup: setup.cloned(),
            description: Field::sentence("Description", &text::one_line(skill.description()))
                .changed_to(description),
            can_be_tried: true,
            skips_trial: false,
        }
    }
}

impl FormContent for DescriptionForm {
    fn fields(&mut self) -> Vec<&mut Field> {
        vec![&mut self.description]
    }

    fn text(&self, _env: &Env) -> FormText {
        let title = format!("The description of {}", self.skill.name());
        let note = format!(
            "{}\nSay what it does and when to use it, in the words that you ask with.",
            describe::cost(&self.skill, &self.description.text())
        );
        if !self.can_be_tried {
            return FormText::new(title, &note, "save");
        }
        let mut text = FormText::new(title, &note, "try old against new");
        text.hints.push(Hint::new(SAVE_KEY, "save untried"));
        text
    }

    fn press(&mut self, key: &str) -> Pressed {
        self.skips_trial = key == SAVE_KEY;
        if self.skips_trial {
            Pressed::Submit
        } else {
            Pressed::OtherKey
        }
    }

    fn submit(&self, _env: &Env) -> Result<Step> {
        let description = describe::checked(&self.description.text())?;
        if self.skips_trial || !self.can_be_tried {
            return Ok(changes::commit(Save(self.skill.clone(), description)));
        }
        if description == text::one_line(self.skill.description()) {
            return Err(Error::refused("the description has not changed"));
        }
        Ok(match &self.setup {
            Some(setup) => Step::work(Prepare(setup.clone(), Purpose::Try(description))),
            None => Step::work(Start(self.skill.clone(), Purpose::Try(description))),
        })
    }

    fn placement(&self) -> FormPosition {
        FormPosition::BesideList
    }
}

pub(super) struct Try {
    pub setup: Setup,
    pub test: Arc<TriggerTest>,
    pub description: String,
}

impl Try {
    fn edit_again(&self) -> Step {
        resume(&self.setup.skill, Some(&self.setup), &self.description)
    }
}

impl Job for Try {
    fn pace(&self) -> Pace {
        Pace::slow(format!(
            "Trying a description of {}",
            self.setup.skill.name()
        ))
    }

    fn held_work(&self) -> Option<String> {
        Some(self.description.clone())
    }

    fn way_back(&self) -> Option<Step> {
        Some(self.edit_again())
    }

    fn run(&self, work: &Work) -> Result<Vec<Step>> {
        let contest = match self.test.contest(&self.description, work.monitor) {
            Ok(contest) => contest,
            Err(error) if error.kind == ErrorKind::Cancelled => return Ok(vec![self.edit_again()]),
            Err(error) => return Ok(vec![self.edit_again(), Step::Fail(error)]),
        };
        let skill = &self.setup.skill;
        let sheet = super::result_sheet(work, skill, contest.outline())
            .button(
                "y",
                "save it",
                changes::commit(Save(skill.clone(), self.description.clone())),
            )
            .button("e", "edit again", self.edit_again())
            .holding(self.description.clone());
        Ok(vec![Step::open(sheet)])
    }
}

struct Save(Skill, String);

impl Change for Save {
    fn plan(&self, _work: &Work) -> Result<Plan> {
        describe::plan(&self.0, &self.1)
    }

    fn on_failure(&self, work: &Work, error: Error) -> Result<Vec<Step>> {
        Err(editor::keep_draft(work.env(), &self.1, error))
    }
}
