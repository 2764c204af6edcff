//! What the tests, the benchmarks and the screenshot maker share.
#![allow(dead_code, unused_imports, reason = "each uses a part")]

pub mod programs;
mod sandbox;
mod terminal;

pub use sandbox::*;
pub use terminal::*;
