//! Where skills come from: addresses, fetching, and reading a skill out of what was fetched.

pub mod address;
pub mod archive;
pub mod copy;
pub mod fetch;
pub mod package;
pub mod pin;
pub mod user_sources;

pub use self::address::{Location, Source};
