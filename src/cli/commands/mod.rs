//! The commands, by subject. Each file holds its commands' flags, and prints what the core returns.

pub mod diagnose;
pub mod hook;
pub mod inspect;
pub mod install;
pub mod lifecycle;
pub mod memory;
pub mod meta;
pub mod optimize;
pub mod reflect;
pub mod search;
pub mod wave;
