//! One skill's memory, with its problems and whether it reaches the model.

use super::{
    delivery::{Delivery, DeliveryRoutes, Fix},
    hook,
};
use crate::core::{
    context::Context,
    host::{Listing, Skill, lookup::Lookup},
    memory::Memory,
    skill::problem::{Code, FileProblem},
    sys::{
        env::Env,
        error::{Error, Result},
    },
};

/// All that is known about one skill's learnings.
#[derive(Debug, Clone, PartialEq)]
pub struct MemoryStatus {
    pub memory: Memory,
    pub problems: Vec<FileProblem>,
    /// One for each host that matters.
    pub deliveries: Vec<Delivery>,
}

impl MemoryStatus {
    /// Reads a skill's memory files, and the hosts' hooks and permissions.
    pub fn of(env: &Env, listing: &Listing, skill: &Skill) -> Result<Self> {
        let memory = Memory::resolve(env, &skill.memory_name())?;
        let routes = DeliveryRoutes::new(env);
        Ok(Self {
            problems: routes.problems(skill, &memory),
            deliveries: routes.deliveries(skill, &memory, listing.present_hosts()),
            memory,
        })
    }

    /// Finds the memory that a name means: a skill's name or path, or the name of the memory files.
    pub fn find(context: &Context, name: &str) -> Result<Self> {
        let env = &context.env;
        let listing = context.listing();
        let no_such_skill = match listing.find(env, name) {
            Ok(skill) => return Self::of(env, &listing, &skill),
            Err(error) => error,
        };
        if let Some(reader) = listing
            .skills
            .iter()
            .find(|skill| skill.memory_name() == name)
        {
            return Self::of(env, &listing, reader);
        }
        // A memory file may be left without its skill.
        match Memory::resolve(env, name) {
            Ok(memory) if memory.winner().is_some() => Ok(Self {
                problems: memory.problems(),
                deliveries: Vec::new(),
                memory,
            }),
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
        self.deliveries.iter().find_map(|delivery| delivery.fix)
    }
}

/// What skilldeck's loader prints for a skill: the winning Learnings section.
pub fn injected_text(context: &Context, name: &str) -> Result<String> {
    // The agent waits for this, so the likeliest caller's roots are tried before any scan.
    let memory = match Lookup::new(&context.env, hook::DEFAULT_HOST).by_name(name) {
        Some(skill) if skill.file.loader.is_some() => {
            Memory::resolve(&context.env, &skill.memory_name())?
        }
        _ => MemoryStatus::find(context, name)?.memory,
    };
    if let Some(cause) = memory.winner().and_then(|file| file.read_error()) {
        return Err(
            Error::failed(format!("the memory file was not read: {cause}"))
                .hint("Make it smaller."),
        );
    }
    Ok(memory.section())
}
