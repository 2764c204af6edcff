//! The loop that makes a correction stick: from a transcript to the inbox, to a memory file, to the model.

pub mod batch;
mod cues;
pub mod delivery;
pub mod enable;
pub mod hook;
pub mod inbox;
pub mod overview;
mod own_route;
pub mod reflect;
pub mod remarks;
mod repeats;
pub mod status;
