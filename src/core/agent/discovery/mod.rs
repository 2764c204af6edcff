//! Which skills each agent loads: scanning its roots (`layout`, `walk`, `inventory`), and applying its rules
//! (`resolve`, `listing`).

pub mod checking;
pub mod forecast;
mod ignore_files;
pub mod inventory;
pub mod layout;
pub mod listing;
pub mod lookup;
pub mod naming;
pub mod portability;
pub mod resolve;
pub mod root;
pub mod rules;
pub mod skill;
pub mod status;
pub mod walk;
