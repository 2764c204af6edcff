//! Which other tools are in use here. Their words are shown only then.

use enumset::{EnumSet, EnumSetType};

use crate::core::{
    agent::{Agent, Listing},
    context::Context,
};

#[derive(Debug, EnumSetType)]
pub enum OtherTool {
    /// Its artifacts, and its static score.
    SpecMem,
    /// Extensibility, and the project context.
    SpecWeave,
    /// Its pipelines.
    Wave,
    /// Capabilities.
    Mewbo,
}

impl OtherTool {
    pub(super) fn in_use(context: &Context, listing: &Listing) -> EnumSet<Self> {
        let project = context.env.project();
        let agents = listing.present_agents() | listing.agents_in_question();
        let is_in_use = |tool: &Self| match tool {
            Self::SpecMem => project.join(".specmem").exists(),
            Self::SpecWeave => project.join(".specweave").exists(),
            Self::Wave => agents.contains(Agent::Wave),
            Self::Mewbo => {
                agents.contains(Agent::Mewbo)
                    || listing
                        .skills
                        .iter()
                        .any(|skill| skill.capabilities().next().is_some())
            }
        };
        EnumSet::all().iter().filter(is_in_use).collect()
    }
}
