//! A skill's life: create, install, update, switch off and remove.

pub mod add;
pub mod archive;
pub mod create;
pub mod fetch;
pub mod lock;
pub mod open_source;
pub mod package;
pub mod pin;
pub mod pinned;
pub mod placement;
pub mod provenance;
pub mod relocate;
pub mod remove;
pub mod restore;
pub mod source;
pub mod sources;
pub mod standing;
pub mod toggle;
pub mod transfer;
pub mod update;
