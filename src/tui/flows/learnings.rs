//! Adding, editing, moving and removing learnings.

use super::changes::{self, Change};
use crate::{
    core::{
        change::{self, Plan},
        memory::{
            Learning, Memory, Tier, TierFile,
            plans::{self, Masked, Saved},
        },
        sys::{
            env::Env,
            error::{Error, Result},
            text,
        },
    },
    tui::{
        dialogs::{Field, Form, FormContent, FormText, Hint, Item, Menu},
        jobs::{Job, Work},
        step::Step,
        text::{Doc, span},
        theme,
    },
};

/// The title of the menu of tiers quotes this many characters of a learning.
const LONGEST_QUOTE: usize = 40;

enum LearningChange {
    /// Adds a learning to the memory of this name.
    Add {
        memory: String,
        text: String,
        tier: Tier,
        masked: Masked,
    },
    Remove(TierFile, Learning),
    /// Moves the learning at a position of the tier `from`.
    Move {
        memory: Memory,
        from: Tier,
        position: usize,
        to: Tier,
        masked: Masked,
    },
}

impl Change for LearningChange {
    fn plan(&self, work: &Work) -> Result<Plan> {
        let env = work.env();
        match self {
            Self::Add {
                memory,
                text,
                tier,
                masked,
            } => plans::add(env, &Memory::resolve(env, memory)?, text, *tier, *masked),
            Self::Remove(file, learning) => plans::remove(file, learning),
            Self::Move {
                memory,
                from,
                position,
                to,
                masked,
            } => {
                let file = memory.tier(*from);
                plans::relocate(env, memory, file, &file.learnings[*position], *to, *masked)
            }
        }
    }
}

/// Asks for one more learning. The field starts with `suggestion`.
pub fn add(memory: &Memory, tier: Tier, suggestion: &str) -> Step {
    Step::open(Form::new(AddForm {
        memory: memory.clone(),
        tier,
        masked: Masked::CarryUp,
        learning: Field::sentence("Learning", suggestion),
    }))
}

#[derive(Clone)]
struct AddForm {
    memory: Memory,
    tier: Tier,
    masked: Masked,
    learning: Field,
}

impl FormContent for AddForm {
    fn fields(&mut self) -> Vec<&mut Field> {
        vec![&mut self.learning]
    }

    fn text(&self, env: &Env) -> FormText {
        let mut hints = vec![Hint::new("enter", "save"), Hint::new("tab", "tier")];
        if self.memory.would_mask(self.tier).is_some() {
            hints.push(match self.masked {
                Masked::CarryUp => Hint::new("ctrl-t", "do not carry"),
                Masked::Leave => Hint::new("ctrl-t", "carry up"),
            });
        }
        FormText {
            title: format!("Add a learning to {}", self.memory.name()),
            notes: describe_tier(env, &self.memory, self.tier, self.masked),
            hints,
        }
    }

    fn submit(&self, _env: &Env) -> Result<Step> {
        Ok(changes::commit(LearningChange::Add {
            memory: self.memory.name().to_owned(),
            text: self.learning.text(),
            tier: self.tier,
            masked: self.masked,
        }))
    }

    fn press(&mut self, key: &str) -> bool {
        match (key, self.masked) {
            ("tab", _) => self.tier = self.tier.turned(1),
            ("shift-tab", _) => self.tier = self.tier.turned(-1),
            ("ctrl-t", Masked::CarryUp) => self.masked = Masked::Leave,
            ("ctrl-t", Masked::Leave) => self.masked = Masked::CarryUp,
            _ => return false,
        }
        true
    }

    fn is_in_place(&self) -> bool {
        true
    }
}

/// Opens a tier's whole Learnings section for editing.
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
}

impl FormContent for SectionForm {
    fn fields(&mut self) -> Vec<&mut Field> {
        vec![&mut self.section]
    }

    fn text(&self, env: &Env) -> FormText {
        FormText {
            title: format!("Learnings of {}", self.memory.name()),
            notes: describe_tier(env, &self.memory, self.tier, Masked::Leave),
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
            draft: self.section.text(),
        }))
    }

    fn is_in_place(&self) -> bool {
        true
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
                Saved::Ready(plan) => Ok(plan),
                Saved::Conflict { draft, base } => {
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

/// Says where a form saves to, and what follows from that.
fn describe_tier(env: &Env, memory: &Memory, tier: Tier, masked: Masked) -> Doc {
    let mut doc = Doc::default();
    doc.line([
        span("Saves to ", theme::QUIET),
        span(&env.short(&memory.tier(tier).path), theme::STRONG),
        span(&format!(" ({tier} tier)"), theme::QUIET),
    ]);
    if tier.reaches_every_project(env) {
        doc.warning("This tier reaches every project.");
    }
    if let Some(lower) = memory.would_mask(tier) {
        let count = text::count(lower.learnings.len(), "learning");
        let outcome = match masked {
            Masked::CarryUp => "They will be carried up",
            Masked::Leave => "They will no longer load",
        };
        doc.warning(&format!(
            "The new file masks {count} in {}. {outcome}.",
            lower.tier.label()
        ));
    } else if let Some(winner) = memory.winner()
        && winner.tier < tier
    {
        doc.warning(&format!(
            "{} masks this tier, so it does not load in this project.",
            winner.tier.label()
        ));
    }
    doc
}

pub fn remove(file: &TierFile, learning: &Learning) -> Step {
    changes::commit(LearningChange::Remove(file.clone(), learning.clone()))
}

/// Asks to which tier the learning at a position of `from` should move.
pub fn choose_tier(memory: &Memory, from: Tier, position: usize) -> Step {
    let move_to = |to, masked| {
        changes::commit(LearningChange::Move {
            memory: memory.clone(),
            from,
            position,
            to,
            masked,
        })
    };
    let mut items = Vec::new();
    for to in Tier::ALL.into_iter().filter(|tier| *tier != from) {
        let (key, other_key) = match to {
            Tier::Specweave => ("s", "S"),
            Tier::Project => ("p", "P"),
            Tier::User => ("u", "U"),
        };
        // Moving a tier's only learning leaves nothing there to be masked.
        let masked = memory
            .would_mask(to)
            .filter(|lower| lower.tier != from || lower.learnings.len() > 1);
        if let Some(lower) = masked {
            let lower = lower.tier.label();
            items.push(Item::keyed(
                key,
                to.label(),
                &format!("and carry up the rest of {lower}, which it masks"),
                move_to(to, Masked::CarryUp),
            ));
            items.push(Item::keyed(
                other_key,
                to.label(),
                &format!("alone; the rest of {lower} no longer loads"),
                move_to(to, Masked::Leave),
            ));
        } else {
            let remark = if to == Tier::User {
                "reaches every project that has no file of its own"
            } else {
                ""
            };
            items.push(Item::keyed(
                key,
                to.label(),
                remark,
                move_to(to, Masked::Leave),
            ));
        }
    }
    let quote = text::shorten(
        &text::one_line(&memory.tier(from).learnings[position].text),
        LONGEST_QUOTE,
    );
    Step::open(Menu::new(format!("Move \"{quote}\" to"), "move", items))
}
