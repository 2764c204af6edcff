//! A skill's arguments, consent for its commands, and running them.

use crate::{
    core::{
        agent::Skill,
        inspect::render::{
            Prompt, trust,
            trust::{Consent, Fingerprint},
        },
        sys::{env::Env, error::Result, text},
    },
    tui::{
        dialogs::{Field, Form, FormContent, FormText, Sheet},
        jobs::{Job, Pace, Work},
        messages::SkillsMessage,
        step::Step,
        text::{Doc, highlight, span},
        theme,
    },
};

/// How many lines of one command get colours.
const HIGHLIGHTED_LINES: usize = 200;

pub fn ask_for_arguments(current: &str) -> Step {
    Step::open(Form::new(ArgumentsForm {
        arguments: Field::line("Arguments", current),
    }))
}

#[derive(Clone)]
struct ArgumentsForm {
    arguments: Field,
}

impl FormContent for ArgumentsForm {
    fn fields(&mut self) -> Vec<&mut Field> {
        vec![&mut self.arguments]
    }

    fn text(&self, _env: &Env) -> FormText {
        FormText::new(
            "Arguments",
            "What you would type after the skill's name. Quotes group words.",
            "render",
        )
    }

    fn submit(&self, _env: &Env) -> Result<Step> {
        Ok(SkillsMessage::SetArguments(self.arguments.text()).into())
    }
}

/// Runs a prompt's commands if the user has said "always", and otherwise asks first.
pub fn offer(skill: &Skill, prompt: Prompt) -> Step {
    Step::work(AskForConsent {
        skill: skill.clone(),
        prompt,
    })
}

struct AskForConsent {
    skill: Skill,
    prompt: Prompt,
}

impl Job for AskForConsent {
    fn run(&self, work: &Work) -> Result<Vec<Step>> {
        let scripts = self.prompt.pending();
        let name = self.skill.name();
        if scripts.is_empty() {
            return Ok(vec![Step::say(format!(
                "{name} has no command to run in this view."
            ))]);
        }
        let fingerprint = match trust::consent(work.env(), &self.skill, &self.prompt)? {
            Consent::Given => return Ok(vec![self.run_commands(None)]),
            Consent::Needed(fingerprint) => fingerprint,
        };

        let title = format!("Run {} of {name}?", text::count(scripts.len(), "command"));
        let mut sheet = Sheet::new(title, describe(work.env(), &scripts)).button(
            "y",
            "once",
            self.run_commands(None),
        );
        if fingerprint.is_some() {
            sheet = sheet.button("a", "always", self.run_commands(fingerprint));
        }
        Ok(vec![Step::open(sheet)])
    }
}

impl AskForConsent {
    fn run_commands(&self, trusted_from_now_on: Option<Fingerprint>) -> Step {
        Step::work(RunCommands {
            skill: self.skill.clone(),
            prompt: self.prompt.clone(),
            trusted_from_now_on,
        })
    }
}

fn describe(env: &Env, scripts: &[&str]) -> Doc {
    let mut doc = Doc::default();
    for script in scripts {
        let mut budget = HIGHLIGHTED_LINES;
        for (number, line) in highlight::lines(script, "bash", &mut budget)
            .into_iter()
            .enumerate()
        {
            doc.hanging(
                [span(if number == 0 { "$ " } else { "  " }, theme::WARNING)],
                line,
            );
        }
    }
    doc.gap();
    let folder = env.short(env.folder());
    doc.text(&format!("They run as you, in {folder}. \"Always\" holds for this project, until the skill's files change."), theme::QUIET);
    doc
}

struct RunCommands {
    skill: Skill,
    prompt: Prompt,
    /// The fingerprint to record, where the answer was "always".
    trusted_from_now_on: Option<Fingerprint>,
}

impl Job for RunCommands {
    fn pace(&self) -> Pace {
        Pace::slow(format!("Running the commands of {}", self.skill.name()))
    }

    fn run(&self, work: &Work) -> Result<Vec<Step>> {
        let env = work.env();
        if let Some(fingerprint) = &self.trusted_from_now_on {
            trust::grant(env, &self.skill, fingerprint.clone())?;
        }
        let outputs = self.prompt.execute(env, work.monitor)?;

        let mut message = format!(
            "Ran {} in {}",
            text::count(self.prompt.pending().len(), "command"),
            env.short(env.folder())
        );
        if outputs.failures() > 0 {
            message += &format!("; {} failed", outputs.failures());
        }
        Ok(vec![
            SkillsMessage::Ran(self.skill.file.real.clone(), outputs).into(),
            Step::Say(message + "."),
        ])
    }
}

/// Revokes the user's "always" consent to a skill's commands.
pub fn distrust(skill: &Skill) -> Step {
    Step::work(Distrust(skill.clone()))
}

struct Distrust(Skill);

impl Job for Distrust {
    fn run(&self, work: &Work) -> Result<Vec<Step>> {
        let Self(skill) = self;
        trust::revoke(work.env(), skill)?;
        Ok(vec![Step::say(format!(
            "The commands of {} need consent again.",
            skill.name()
        ))])
    }
}
