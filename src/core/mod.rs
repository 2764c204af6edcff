//! Everything that decides. Nothing here prints, or asks the process for its environment.
//!
//! Imports run one way, in the order of this list.

pub mod remedy;

pub mod sys;

pub mod files;

pub mod change;

pub mod skill;

pub mod agent;

pub mod settings;

pub mod context;

pub mod model;

pub mod transcript;

pub mod memory;

pub mod specweave;

pub mod render;

pub mod install;

pub mod split;

pub mod wave;

pub mod learn;

pub mod ranking;

pub mod triggers;

pub mod bench;

pub mod optimize;

pub mod search;

pub mod usage;

pub mod budget;

pub mod deck;

pub mod diagnose;

pub mod pack;

pub mod demo;
