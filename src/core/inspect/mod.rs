//! Looking at the skills that are there: their prompts, search, uses, costs, details and problems.

pub mod agenda;
pub mod budget;
pub mod deck;
pub mod diagnose;
pub mod projects;
pub mod reach;
pub mod render;
pub mod search;
pub mod usage;
