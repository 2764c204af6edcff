//! Wave's pipelines: checking the skills that they declare, and copying a step's skills into a workspace.

pub mod pipeline;
pub mod provision;
