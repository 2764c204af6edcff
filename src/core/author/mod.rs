//! Writing a skill: starting one, shortening it and packing it.

pub mod create;
pub mod pack;
pub mod split;
