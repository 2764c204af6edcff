//! The agents that load skills: their rules, their roots, and what each makes of the files found there.
//!
//! All that is particular to one agent lies in its folder under `agents`, behind the `Agent` record. The rest of
//! this module is shared: it scans the roots (`layout`, `walk`, `inventory`) and applies the rules (`resolve`,
//! `listing`).

mod agents;
pub mod catalog;
mod checking;
pub mod find;
pub mod forecast;
pub mod headless;
pub mod hooks;
mod inventory;
pub mod json_switches;
mod layout;
mod listing;
pub mod lookup;
mod naming;
pub mod permissions;
pub mod plugins;
mod portability;
mod profile;
pub mod prompt;
#[cfg(test)]
mod reference;
pub mod repository;
mod resolve;
mod root;
pub mod rules;
pub mod settings;
mod skill;
mod status;
pub mod switches;
pub mod transcripts;
mod view;
mod walk;

pub use agents::Agent;
pub use checking::CheckRules;
pub use inventory::Inventory;
pub use layout::Layout;
pub use listing::Listing;
pub use root::{Root, Scope};
pub use skill::Skill;
pub use status::{Reason, Status, Why};
pub use view::View;
