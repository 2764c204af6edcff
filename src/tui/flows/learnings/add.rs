//! Adding one learning, and offering to set up its delivery where no agent would get it.

use super::describe_tier;
use crate::{
    core::{
        agent::Skill,
        change::Plan,
        learn::{
            memory::{Memory, Tier, plans, plans::Masked},
            status::MemoryStatus,
        },
        sys::{env::Env, error::Result},
    },
    tui::{
        dialogs::{Field, Form, FormContent, FormPosition, FormText, Hint, Pressed},
        flows::{changes, changes::Change, delivery},
        jobs::{Job, Work},
        step::Step,
        theme,
    },
};

/// Asks for one more learning, starting from `suggestion`. If no agent would get it, saving offers to change that.
pub fn add(memory: &Memory, tier: Tier, suggestion: &str) -> Step {
    Step::work(AddAndSetUp {
        memory: memory.clone(),
        tier,
        suggestion: suggestion.to_owned(),
    })
}

struct AddAndSetUp {
    memory: Memory,
    tier: Tier,
    suggestion: String,
}

impl Job for AddAndSetUp {
    fn run(&self, work: &Work) -> Result<Vec<Step>> {
        let mut form = AddForm::new(&self.memory, self.tier, &self.suggestion);
        let listing = &work.deck().listing;
        if let Ok(skill) = listing.find(work.env(), form.memory.name())
            && let Ok(status) = MemoryStatus::of(work.env(), listing, &skill)
            && status.needs_setup()
        {
            form.setup = Some((skill, status));
            form.wants_setup = true;
        }
        Ok(vec![Step::open(Form::new(form))])
    }
}

/// Asks for one more learning for a memory whose status is known.
pub fn add_to(skill: Option<&Skill>, status: &MemoryStatus, tier: Tier) -> Step {
    let mut form = AddForm::new(&status.memory, tier, "");
    if let Some(skill) = skill
        && status.needs_setup()
    {
        form.setup = Some((skill.clone(), status.clone()));
    }
    Step::open(Form::new(form))
}

#[derive(Clone)]
struct AddForm {
    memory: Memory,
    tier: Tier,
    masked: Masked,
    learning: Field,
    /// The skill and its status, set only if no agent would receive the learning yet.
    setup: Option<(Skill, MemoryStatus)>,
    /// Whether the user has asked to set up delivery after saving.
    wants_setup: bool,
}

impl AddForm {
    fn new(memory: &Memory, tier: Tier, suggestion: &str) -> Self {
        Self {
            memory: memory.clone(),
            tier,
            masked: Masked::CarryUpProjects,
            learning: Field::sentence("Learning", suggestion),
            setup: None,
            wants_setup: false,
        }
    }

    /// Whether the learnings that the new file would mask are to be copied into it.
    fn carries(&self) -> bool {
        self.memory
            .would_mask(self.tier)
            .is_some_and(|lower| self.masked.carries(lower))
    }
}

impl FormContent for AddForm {
    fn fields(&mut self) -> Vec<&mut Field> {
        vec![&mut self.learning]
    }

    fn text(&self, env: &Env) -> FormText {
        let mut notes = describe_tier(env, &self.memory, self.tier, self.masked);
        let mut hints = vec![Hint::new("enter", "save")];
        if self.wants_setup {
            notes.text(
                "No agent would get it yet, so you are asked next how to change that.",
                theme::QUIET,
            );
        } else if self.setup.is_some() {
            notes.warning(
                "No agent would get it yet. ctrl-o saves it, and shows how to change that.",
            );
            hints.push(Hint::new("ctrl-o", "save and set up"));
        }
        hints.push(Hint::new("tab", "this project or all"));
        if self.memory.would_mask(self.tier).is_some() {
            let label = if self.carries() {
                "do not carry"
            } else {
                "carry up"
            };
            hints.push(Hint::new("ctrl-t", label));
        }
        FormText {
            title: format!("Add a learning to {}", self.memory.name()),
            notes,
            hints,
        }
    }

    fn submit(&self, _env: &Env) -> Result<Step> {
        let setup = if self.wants_setup {
            self.setup.clone()
        } else {
            None
        };
        Ok(changes::commit(Add {
            memory: self.memory.name().to_owned(),
            text: self.learning.text(),
            tier: self.tier,
            masked: self.masked,
            setup,
        }))
    }

    fn press(&mut self, key: &str) -> Pressed {
        if key == "ctrl-o" && self.setup.is_some() {
            self.wants_setup = true;
            return Pressed::Submit;
        }

        match key {
            "tab" => self.tier = self.memory.tier_after(self.tier, 1),
            "shift-tab" => self.tier = self.memory.tier_after(self.tier, -1),
            "ctrl-t" if self.carries() => self.masked = Masked::Leave,
            "ctrl-t" => self.masked = Masked::CarryUp,
            _ => return Pressed::OtherKey,
        }
        Pressed::Handled
    }

    fn placement(&self) -> FormPosition {
        FormPosition::BesideList
    }
}

struct Add {
    /// The name of the memory files.
    memory: String,
    text: String,
    tier: Tier,
    masked: Masked,
    /// The skill whose delivery is to be set up once the learning is saved.
    setup: Option<(Skill, MemoryStatus)>,
}

impl Change for Add {
    fn plan(&self, work: &Work) -> Result<Plan> {
        let env = work.env();
        let memory = Memory::resolve(env, &self.memory)?;
        let mut plan = plans::add(env, &memory, &self.text, self.tier, self.masked)?;
        if self.setup.is_none()
            && let Ok(status) = MemoryStatus::find(env, &work.deck().listing, &self.memory)
        {
            status.note_if_unheard(&mut plan);
        }
        Ok(plan)
    }

    fn afterwards(&self) -> Option<Step> {
        let (skill, status) = self.setup.as_ref()?;
        Some(delivery::fix(skill, status))
    }
}
