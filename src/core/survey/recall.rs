//! One skill's memory, with its problems and whether it reaches the model.

use crate::core::{
    context::Context,
    host::{Listing, Skill},
    learn::delivery::{Courier, Delivery, Fix},
    memory::Memory,
    skill::problem::{Code, Finding},
    sys::{env::Env, error::Result},
};

#[derive(Debug, Clone, PartialEq)]
pub struct Recall {
    pub memory: Memory,
    pub findings: Vec<Finding>,
    pub deliveries: Vec<Delivery>,
}

impl Recall {
    pub fn of(env: &Env, listing: &Listing, skill: &Skill) -> Result<Self> {
        let (memory, courier) = (
            Memory::resolve(env, &skill.memory_name())?,
            Courier::new(env),
        );
        Ok(Self {
            findings: courier.findings(skill, &memory),
            deliveries: courier.to_all(skill, &memory, listing.inventory.layout.present),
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
                    findings: memory.findings(),
                    deliveries: Vec::new(),
                    memory,
                })
            }
        }
    }

    /// The first thing to do so that the learnings arrive.
    pub fn fix(&self) -> Option<Fix> {
        let needs_repair = self.findings.iter().any(|finding| {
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
