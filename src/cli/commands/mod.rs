//! The commands, by subject. Each file holds its commands' flags, asks the core, and prints what that returns.

pub mod activity;
pub mod adopt;
pub mod author;
pub mod bench;
pub mod catalog;
pub mod diagnose;
pub mod eval;
pub mod hook;
mod hunks;
pub mod install;
pub mod lifecycle;
pub mod list;
pub mod memory;
pub mod meta;
pub mod optimize;
pub mod optimized;
pub mod reflect;
pub mod render;
pub mod restore;
pub mod review;
pub mod search;
pub mod sets;
pub mod source;
pub mod update;
pub mod usage;
pub mod wave;
