//! The changes that can be made to learnings, each as a plan.

mod draft;
mod edit;
mod learnings;
mod repairs;

pub use self::{
    draft::{SaveOutcome, count_in, save, with_bullets},
    learnings::{
        Masked, add, add_to, choose, relocate, relocate_in, remove, remove_from, reword, take_in,
    },
    repairs::{move_to_project, repair},
};
