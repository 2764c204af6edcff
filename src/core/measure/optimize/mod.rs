//! Making a skill better, in four steps: make a `Candidate`, measure its `Score`, judge it at the `gate`, and `record`
//! the decision in SpecMem's files. `run` does the first two for both front ends.

mod candidate;
mod chat;
mod evaluator;
pub mod gate;
mod latest_bench;
mod lost_rules;
mod pending;
pub mod policy;
mod record;
mod request;
pub mod rounds;
mod score;
pub mod specmem;
mod status;
pub mod tidy;
mod trial;

pub use self::{
    latest_bench::{LatestBench, NextStep},
    record::{IfAccepted, plan_promote},
    request::{Estimate, Method, Outcome, Request, Scoring, run},
    score::{Proof, Score, Tuning},
    specmem::Store,
    status::{Optimization, OptimizationState},
    trial::Trial,
};
