//! Views across the other subjects: the whole deck, one skill's details, and the diagnoses.

pub mod check;
mod deck;
pub mod details;
pub mod doctor;
pub mod recall;

pub use deck::{Deck, Marks};
