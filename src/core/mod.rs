//! Everything that decides. Nothing here prints, or asks the process for its environment.
//!
//! Imports run one way, in the order of this list.

pub mod remedy;

pub mod sys;

pub mod change;

pub mod skill;

pub mod host;

pub mod settings;

pub mod context;

pub mod model;
pub mod transcript;

pub mod memory;

pub mod render;

pub mod install;
pub mod learn;
pub mod optimize;

pub mod search;

pub mod survey;

pub mod demo;
