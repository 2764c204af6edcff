//! The agents that load skills: their rules, their roots, and what each makes of the files found there.

pub mod catalog;
mod inventory;
mod layout;
mod listing;
pub mod lookup;
pub mod plugins;
mod resolve;
pub mod rules;
pub mod settings;
mod table;
mod verdict;
mod walk;

pub use inventory::Inventory;
pub use layout::{Layout, Root, Scope};
pub use listing::{Listing, Skill};
pub use rules::{Host, View};
pub use verdict::{Reason, Status, Why};
