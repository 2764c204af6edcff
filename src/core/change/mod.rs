//! The one way to write a user's file: plan, preview, apply, undo.

mod apply;
mod journal;
mod node;
mod plan;

pub use apply::{apply, apply_fresh};
pub use journal::{Undo, forget_all, forget_last, plan_undo, undo};
pub use node::{BYTE_LIMIT, Blob, FILE_COUNT_LIMIT, Leaf, Node, Quota, Tree};
pub use plan::{Effect, FilePreview, Plan, preview_trees};
