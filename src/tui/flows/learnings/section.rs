//! Editing a tier's whole Learnings section.

use super::describe_tier;
use crate::{
    core::{
        change,
        change::Plan,
        learn::memory::{
            Memory, Tier, copy, plans,
            plans::{Masked, SaveOutcome},
        },
        sys::{
            env::Env,
            error::{Error, Result},
            text,
        },
    },
    tui::{
        dialogs::{Field, Form, FormContent, FormPosition, FormText, Hint},
        flows::changes,
        jobs::{Job, Work},
        step::Step,
        theme,
    },
};

pub fn edit(memory: &Memory, tier: Tier) -> Step {
    Step::open(Form::new(SectionForm::new(
        memory.clone(),
        tier,
        memory.tier(tier).section(),
    )))
}

#[derive(Clone)]
struct SectionForm {
    memory: Memory,
    tier: Tier,
    /// The section as it was when the draft was begun.
    base: String,
    section: Field,
}

impl SectionForm {
    fn new(memory: Memory, tier: Tier, base: String) -> Self {
        let section = Field::page("Learnings", if base.is_empty() { "\n" } else { &base });
        Self {
            memory,
            tier,
            base,
            section,
        }
    }

    fn draft(&self) -> String {
        plans::with_bullets(&self.base, &self.section.text())
    }
}

impl FormContent for SectionForm {
    fn fields(&mut self) -> Vec<&mut Field> {
        vec![&mut self.section]
    }

    fn text(&self, env: &Env) -> FormText {
        let mut notes = describe_tier(env, &self.memory, self.tier, Masked::Leave);
        let count = text::count(plans::count_in(&self.draft()), "learning");
        notes.text(
            &format!("{count}. Each new line is one; indent a line to go on with the one above."),
            theme::QUIET,
        );
        FormText {
            title: format!("Learnings of {}", self.memory.name()),
            notes,
            hints: vec![
                Hint::new("ctrl-s", "save"),
                Hint::new("ctrl-u", "undo"),
                Hint::new("ctrl-r", "redo"),
            ],
        }
    }

    fn submit(&self, _env: &Env) -> Result<Step> {
        Ok(Step::work(SaveSection {
            memory: self.memory.clone(),
            tier: self.tier,
            base: self.base.clone(),
            draft: self.draft(),
        }))
    }

    fn placement(&self) -> FormPosition {
        FormPosition::BesideList
    }
}

/// Saves a draft. If the same lines have changed on disk, the form opens again with both sides.
struct SaveSection {
    memory: Memory,
    tier: Tier,
    base: String,
    draft: String,
}

impl Job for SaveSection {
    fn run(&self, work: &Work) -> Result<Vec<Step>> {
        let env = work.env();
        let mut reopened = None;
        let plan = change::apply_fresh(env, || {
            match plans::save(env, self.memory.name(), self.tier, &self.base, &self.draft)? {
                SaveOutcome::Ready(plan) => Ok(copy::keep_current(plan, env, &work.deck().listing)),
                SaveOutcome::Conflict { draft, base } => {
                    reopened = Some(self.form_with_conflict(&draft, base));
                    Ok(Plan::default())
                }
            }
        })?;
        Ok(match reopened {
            Some(form) => vec![Step::open(form)],
            None => changes::done(work, &plan),
        })
    }
}

impl SaveSection {
    fn form_with_conflict(&self, marked_draft: &str, new_base: String) -> Form {
        let mut content = SectionForm::new(self.memory.clone(), self.tier, new_base);
        content.section = content.section.changed_to(marked_draft);
        let error = Error::refused("the same lines changed on disk meanwhile");
        let mut form = Form::new(content);
        form.show_error(
            error.hint("Both sides are marked in the draft. Keep what you want, and save again."),
        );
        form
    }
}
