//! Optimized versions of a skill, kept as SpecMem's artifacts behind a gate.

mod artifact;
pub mod build;
mod evidence;
pub mod gate;
pub mod policy;
mod proof;
pub mod request;
pub mod rounds;
pub mod score;
mod status;
pub mod tidy;
pub mod trial;
pub mod tune;

pub use artifact::{Round, Store, Tuning};
pub use evidence::{LatestBench, NextStep};
pub use proof::Proof;
pub use status::{Optimization, OptimizationState};
