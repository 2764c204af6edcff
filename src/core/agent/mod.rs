//! The coding agents. All that is particular to one lies in its folder under `profiles`, behind the `Profile` record.
//! The other modules are shared by all of them.

pub mod catalog;
pub mod discovery;
pub mod others;
pub mod placement;
mod profile;
pub mod profiles;
pub mod prompt;
pub mod running;
pub mod settings;
mod view;

pub use self::{
    discovery::{
        checking::CheckRules,
        inventory::Inventory,
        layout::Layout,
        listing::Listing,
        root::{Root, Scope},
        skill::Skill,
        status::{Reason, Status, Why},
    },
    profiles::Agent,
    view::View,
};
