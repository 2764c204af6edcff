//! Consent for a skill's commands, and running them.

use crate::{
    core::{
        host::Skill,
        render::{Prompt, trust},
        sys::{error::Result, task::Task, text},
    },
    tui::{
        overlays::Sheet,
        step::Step,
        text::{Doc, highlight, span},
        theme,
        workers::Snapshot,
    },
};

#[derive(Clone)]
pub enum Job {
    Offer(Skill, Prompt),
    /// With the fingerprint to trust from now on, where the answer was "always".
    Run(Skill, Prompt, Option<String>),
    Distrust(Skill),
}

impl Job {
    pub fn is_quick(&self) -> bool {
        !matches!(self, Self::Run(..))
    }

    pub fn run(self, snapshot: &Snapshot, task: &Task) -> Result<Vec<Step>> {
        let env = snapshot.deck.env();
        Ok(match self {
            Self::Offer(skill, prompt) if prompt.pending().is_empty() => {
                vec![Step::Say(format!(
                    "{} has no command to run in this view.",
                    skill.name()
                ))]
            }
            Self::Offer(skill, prompt) => {
                // Trust covers the files on disk, so a text from elsewhere, or from before an edit, always asks.
                let is_own = |own: Prompt| own.pending() == prompt.pending();
                let fingerprint = trust::fingerprint(&skill)
                    .ok()
                    .filter(|_| Prompt::new(env, &skill, prompt.arguments()).is_ok_and(is_own));
                if fingerprint
                    .as_ref()
                    .map(|fingerprint| trust::is_trusted(env, &skill, fingerprint))
                    .transpose()?
                    == Some(true)
                {
                    return Ok(vec![Step::work(Self::Run(skill, prompt, None))]);
                }
                let mut doc = Doc::default();
                for script in prompt.pending() {
                    for (index, line) in highlight::lines(script, "bash", &mut 200)
                        .into_iter()
                        .enumerate()
                    {
                        doc.hanging(
                            [span(if index == 0 { "$ " } else { "  " }, theme::WARNING)],
                            line,
                        );
                    }
                }
                doc.gap();
                doc.text(
                    &format!(
                        "They run as you, in {}. \"Always\" holds for this project, until the skill's files change.",
                        env.short(env.project())
                    ),
                    theme::QUIET,
                );
                let sheet = Sheet::new(
                    format!(
                        "Run {} of {}?",
                        text::count(prompt.pending().len(), "command"),
                        skill.name()
                    ),
                    doc,
                );
                let once = sheet.button(
                    "y",
                    "once",
                    Step::work(Self::Run(skill.clone(), prompt.clone(), None)),
                );
                vec![Step::open(once.button_if(
                    fingerprint.is_some(),
                    "a",
                    "always",
                    || Step::work(Self::Run(skill, prompt, fingerprint)),
                ))]
            }
            Self::Run(skill, prompt, fingerprint) => {
                fingerprint
                    .iter()
                    .try_for_each(|fingerprint| trust::set(env, &skill, Some(fingerprint)))?;
                let outputs = prompt.execute(env, task)?;
                let failed = if outputs.failures() > 0 {
                    format!("; {} failed", outputs.failures())
                } else {
                    String::new()
                };
                let note = format!(
                    "Ran {} in {}{failed}.",
                    text::count(prompt.pending().len(), "command"),
                    env.short(env.project())
                );
                vec![Step::Ran(skill.file.real.clone(), outputs), Step::Say(note)]
            }
            Self::Distrust(skill) => trust::set(env, &skill, None).map(|()| {
                vec![Step::Say(format!(
                    "The commands of {} need consent again.",
                    skill.name()
                ))]
            })?,
        })
    }
}
