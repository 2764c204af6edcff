//! Ranking texts by their words. Search, look-alikes and trigger sets all rest on it.

pub mod index;
pub mod packed;
pub mod terms;
