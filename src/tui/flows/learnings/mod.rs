//! Rewording, moving and removing learnings. Adding one and editing a whole section have files of their own.

mod add;
mod section;

pub use self::{
    add::{add, add_to},
    section::edit,
};
use super::{changes, changes::Change};
use crate::{
    core::{
        change::Plan,
        learn::{
            batch,
            batch::SavedLearning,
            memory::{Learning, Memory, Tier, TierFile, plans, plans::Masked},
        },
        sys::{env::Env, error::Result, text},
    },
    tui::{
        dialogs::{Field, Form, FormContent, FormPosition, FormText, Item, Menu},
        jobs::Work,
        step::Step,
        text::{Doc, span},
        theme,
    },
};

/// The title of the menu of tiers quotes this many characters of a learning.
const LONGEST_QUOTE: usize = 40;

enum LearningChange {
    Remove(TierFile, Learning),
    Reword(SavedLearning, String),
    MoveAll(Vec<SavedLearning>, Tier),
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
            Self::Reword(saved, words) => saved.plan_reword(env, words),
            Self::MoveAll(learnings, to) => batch::plan_move(env, learnings, *to),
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
    for to in memory.tiers_in_use() {
        if to == from {
            continue;
        }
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

/// Asks to which tier several learnings should move.
pub fn choose_tier_for_all(learnings: &[SavedLearning], tiers: &[Tier]) -> Step {
    let choices = [
        (
            "s",
            Tier::Specweave,
            "shared with the project; your other learnings no longer load here",
        ),
        (
            "p",
            Tier::Project,
            "shared with the project; your other learnings no longer load here",
        ),
        (
            "u",
            Tier::User,
            "reaches every project that has no file of its own",
        ),
    ];
    let offered = choices
        .into_iter()
        .filter(|(_, tier, _)| tiers.contains(tier));
    let items = offered.map(|(key, to, remark)| {
        Item::keyed(
            key,
            to.label(),
            remark,
            changes::commit(LearningChange::MoveAll(learnings.to_vec(), to)),
        )
    });
    let title = format!("Move {} to", text::count(learnings.len(), "learning"));
    Step::open(Menu::new(title, "move", items))
}

/// Opens one learning for editing, on its row.
pub fn reword(saved: &SavedLearning) -> Step {
    Step::open(Form::new(RewordForm {
        words: Field::sentence("Learning", &saved.learning.text),
        saved: saved.clone(),
    }))
}

#[derive(Clone)]
struct RewordForm {
    saved: SavedLearning,
    words: Field,
}

impl FormContent for RewordForm {
    fn fields(&mut self) -> Vec<&mut Field> {
        vec![&mut self.words]
    }

    fn text(&self, _env: &Env) -> FormText {
        let note = format!("It stays in {}, with its date.", self.saved.tier.label());
        FormText::new(&self.saved.memory, &note, "save")
    }

    fn submit(&self, _env: &Env) -> Result<Step> {
        Ok(changes::commit(LearningChange::Reword(
            self.saved.clone(),
            self.words.text(),
        )))
    }

    fn placement(&self) -> FormPosition {
        FormPosition::OnSelectedRow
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
        let outcome = if masked.carries(lower) {
            "They will be carried up"
        } else {
            "They will no longer load"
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
