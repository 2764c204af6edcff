//! Learnings, and their way from a transcript to the inbox, to a memory file, to the model.

pub mod activity;
pub mod batch;
mod cues;
pub mod delivery;
pub mod enable;
pub mod hook;
pub mod inbox;
pub mod loader_output;
pub mod memory;
pub mod overview;
pub mod reflect;
pub mod remarks;
mod repeats;
pub mod specweave;
pub mod status;
