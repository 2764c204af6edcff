//! The one way to write a user's file: plan, preview, apply, undo.

mod apply;
mod journal;
mod leftovers;
mod node;
mod plan;
mod preview;
mod undo;
mod write;

pub use apply::{apply, apply_fresh};
pub use journal::{forget_all, forget_last};
pub use leftovers::clear_leftovers;
pub use node::{BYTE_LIMIT, Blob, FILE_COUNT_LIMIT, LITTER, Leaf, Node, Quota, Tree};
pub use plan::{Note, Plan};
pub use preview::{Effect, FilePreview, preview_trees};
pub use undo::{Undo, plan_undo, undo};
pub use write::STAGING;
