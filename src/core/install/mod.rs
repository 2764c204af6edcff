//! A skill's life: create, install, update, switch off and remove.

pub mod add;
pub mod archive;
pub mod create;
pub mod fetch;
pub mod lock;
pub mod package;
pub mod placement;
pub mod provenance;
pub mod relocate;
pub mod remove;
pub mod restore;
pub mod source;
mod sources;
pub mod toggle;
pub mod update;
