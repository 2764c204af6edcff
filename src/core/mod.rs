//! Everything that decides. Nothing here prints, or asks the process for its environment.

pub mod change;
pub mod context;
pub mod host;
pub mod install;
pub mod memory;
pub mod model;
pub mod optimize;
pub mod render;
pub mod settings;
pub mod skill;
pub mod sys;
