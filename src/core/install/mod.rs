//! A skill's life: install, update, switch off, remove, and hand to a Wave pipeline.

pub mod add;
pub mod archive;
pub mod create;
pub mod fetch;
pub mod lock;
pub mod package;
pub mod pipeline;
pub mod provenance;
pub mod provision;
pub mod remove;
pub mod restore;
pub mod source;
pub mod toggle;
pub mod update;
