//! One skill's memory, with its problems and whether it reaches the model.

use super::delivery::{Delivery, DeliveryRoutes, Fix};
use crate::core::{
    context::Context,
    host::{Listing, Skill},
    memory::Memory,
    skill::problem::{Code, FileProblem},
    sys::{env::Env, error::Result},
};

#[derive(Debug, Clone, PartialEq)]
pub struct MemoryStatus {
    pub memory: Memory,
    pub problems: Vec<FileProblem>,
    pub deliveries: Vec<Delivery>,
}

impl MemoryStatus {
    pub fn of(env: &Env, listing: &Listing, skill: &Skill) -> Result<Self> {
        let (memory, routes) = (
            Memory::resolve(env, &skill.memory_name())?,
            DeliveryRoutes::new(env),
        );
        Ok(Self {
            problems: routes.problems(skill, &memory),
            deliveries: routes.to_all(skill, &memory, listing.inventory.layout.present),
            memory,
        })
    }

    /// By a skill's name or path, or by the name of a memory file that is left without its skill.
    pub fn find(context: &Context, name: &str) -> Result<Self> {
        let listing = context.listing();
        let by_loader = |miss| {
            listing
                .skills
                .iter()
                .find(|skill| skill.memory_name() == name)
                .cloned()
                .ok_or(miss)
        };
        match listing.find(&context.env, name).or_else(by_loader) {
            Ok(skill) => Self::of(&context.env, &listing, &skill),
            Err(miss) => {
                let memory = Memory::resolve(&context.env, name)
                    .ok()
                    .filter(|memory| memory.winner().is_some())
                    .ok_or(miss)?;
                Ok(Self {
                    problems: memory.problems(),
                    deliveries: Vec::new(),
                    memory,
                })
            }
        }
    }

    /// The first thing to do so that the learnings arrive.
    pub fn fix(&self) -> Option<Fix> {
        let needs_repair = self.problems.iter().any(|finding| {
            matches!(
                finding.problem.code,
                Code::MemoryNotInjected | Code::MemoryMasked
            )
        });
        needs_repair
            .then_some(Fix::RepairFile)
            .or_else(|| self.deliveries.iter().find_map(|delivery| delivery.fix))
    }
}
