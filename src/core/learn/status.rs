//! One skill's memory, with its problems and whether it reaches the model.

use super::{
    delivery::{Delivery, DeliveryRoutes, Extent, Fix},
    hook,
};
use crate::core::{
    agent::{Agent, Listing, Skill, discovery::lookup::Lookup},
    change::Plan,
    context::Context,
    learn::memory::Memory,
    skill::problem::{Code, FileProblem},
    sys::{
        env::Env,
        error::{Error, Result},
        remedy::Remedy,
    },
};

#[derive(Debug, Clone, PartialEq)]
pub struct MemoryStatus {
    pub memory: Memory,
    pub problems: Vec<FileProblem>,
    /// One for each agent that matters.
    pub deliveries: Vec<Delivery>,
}

impl MemoryStatus {
    /// Reads a skill's memory files, and the agents' hooks and permissions.
    pub fn of(env: &Env, listing: &Listing, skill: &Skill) -> Result<Self> {
        let memory = Memory::resolve(env, &skill.memory_name())?;
        Ok(Self::new(&DeliveryRoutes::new(env), listing, skill, memory))
    }

    pub fn new(routes: &DeliveryRoutes, listing: &Listing, skill: &Skill, memory: Memory) -> Self {
        let deliveries = routes.deliveries(listing, skill, &memory);
        Self {
            problems: routes.problems(skill, &memory, &deliveries),
            deliveries,
            memory,
        }
    }

    /// The status of a memory that no skill here reads.
    pub fn without_skill(memory: Memory) -> Self {
        Self {
            problems: memory.problems(),
            deliveries: Vec::new(),
            memory,
        }
    }

    /// Finds the memory that a name means: a skill's name or path, or the name of the memory files.
    pub fn find(env: &Env, listing: &Listing, name: &str) -> Result<Self> {
        let no_such_skill = match listing.find(env, name) {
            Ok(skill) => return Self::of(env, listing, &skill),
            Err(error) => error,
        };
        if let Some(reader) = listing
            .skills
            .iter()
            .find(|skill| skill.memory_name() == name)
        {
            return Self::of(env, listing, reader);
        }
        // A memory file may be left without its skill.
        match Memory::resolve(env, name) {
            Ok(memory) if memory.winner().is_some() => Ok(Self::without_skill(memory)),
            _ => Err(no_such_skill),
        }
    }

    /// The fix, if there are learnings or problems for it to matter.
    pub fn needed_fix(&self) -> Option<Fix> {
        if self.problems.is_empty() && self.memory.learnings().is_empty() {
            return None;
        }
        self.fix()
    }

    /// The first thing to do so that the learnings arrive.
    pub fn fix(&self) -> Option<Fix> {
        let needs_repair = |found: &FileProblem| {
            matches!(
                found.problem.code,
                Code::MemoryNotInjected | Code::MemoryMasked
            )
        };
        if self.problems.iter().any(needs_repair) {
            return Some(Fix::RepairFile);
        }
        if self
            .problems
            .iter()
            .any(|found| found.problem.code == Code::StaleCopy)
        {
            return Some(Fix::CopyIn);
        }
        // A repair or a working loader comes first. Copying edits the skill, so it is left for what no hook can
        // deliver.
        let fixes = self.deliveries.iter().filter_map(|delivery| delivery.fix);
        fixes.min_by_key(|fix| match fix {
            Fix::RepairFile | Fix::EnableLoader => 0,
            Fix::InstallHook => 1,
            Fix::GiveTrust => 2,
            Fix::CopyIn => 3,
        })
    }

    pub fn agents_needing(&self, fix: Fix) -> Vec<Agent> {
        let needing = self
            .deliveries
            .iter()
            .filter(|delivery| delivery.fix == Some(fix));
        needing.map(|delivery| delivery.agent).collect()
    }

    /// Whether no agent would get a learning of this memory.
    pub fn reaches_nobody(&self) -> bool {
        self.deliveries
            .iter()
            .all(|delivery| delivery.extent == Extent::Nothing)
    }

    /// Whether no agent would get a learning, and something can be done about that.
    pub fn needs_setup(&self) -> bool {
        self.reaches_nobody() && self.fix().is_some()
    }

    /// Adds a note to a plan if no agent would get the learnings, and there is a fix for that.
    pub fn note_if_unheard(&self, plan: &mut Plan) {
        if self.needs_setup() {
            let remedy = match self.fix() {
                Some(Fix::InstallHook) => Remedy::UseHook,
                _ => Remedy::SetUpDelivery,
            };
            plan.note_with_remedy("No agent gets this skill's learnings yet.", remedy);
        }
    }
}

/// What skilldeck's loader prints for a skill: the winning Learnings section.
pub fn injected_text(context: &Context, name: &str) -> Result<String> {
    let env = &context.env;
    // The agent waits for this, so the likeliest caller's roots are tried before any scan.
    let mut skill = Lookup::new(env, hook::DEFAULT_AGENT)
        .by_name(name)
        .filter(|skill| skill.file.loader.is_some());
    let memory = match &skill {
        Some(skill) => Memory::resolve(env, &skill.memory_name())?,
        None => {
            let listing = context.listing();
            let memory = MemoryStatus::find(env, &listing, name)?.memory;
            skill = listing
                .skills
                .into_iter()
                .find(|skill| skill.memory_name() == memory.name());
            memory
        }
    };

    if let Some(cause) = memory.winner().and_then(|file| file.read_error()) {
        return Err(
            Error::failed(format!("the memory file was not read: {cause}"))
                .hint("Make it smaller."),
        );
    }
    Ok(match &skill {
        Some(skill) => memory.section_in(env, skill),
        None => memory.section(),
    })
}
