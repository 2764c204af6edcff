//! Optimized versions of a skill, kept as SpecMem's artifacts behind a gate.

mod artifact;
pub mod build;
pub mod gate;
pub mod policy;
pub mod request;
pub mod score;
mod status;
pub mod tidy;
pub mod trial;
pub mod tune;

pub use artifact::{Round, Store, Tuning};
pub use status::{Optimization, OptimizationState};
