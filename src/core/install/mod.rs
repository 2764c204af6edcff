//! Installed copies of skills: adding, updating, moving, removing and restoring them, and the records of where they
//! came from.

pub mod add;
pub mod adopt;
pub mod exact_version;
pub mod lock;
pub mod lock_state;
pub mod merge;
pub mod provenance;
pub mod relocate;
pub mod remove;
pub mod restore;
pub mod sets;
pub mod transfer;
pub mod update;
pub mod wave;
