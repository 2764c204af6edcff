//! What the tests, the benchmark and the screenshot maker share.
#![allow(dead_code, unused_imports, reason = "each of the three uses a part")]

mod sandbox;
mod terminal;

pub use sandbox::*;
pub use terminal::*;
