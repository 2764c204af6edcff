//! The one way to write a user's file: plan, preview, apply, undo.

mod apply;
mod journal;
mod leftovers;
mod node;
mod plan;
mod preview;
mod quota;
mod undo;
mod write;

pub use apply::{apply, apply_fresh};
pub use journal::{LastChange, forget_all};
pub use leftovers::clear_leftovers;
pub use node::{Blob, LITTER, Leaf, Node, Tree};
pub use plan::{Note, Plan};
pub use preview::{FileEffect, FilePreview, preview_trees};
pub use quota::{BYTE_LIMIT, FILE_COUNT_LIMIT, Quota};
pub use undo::{Undo, plan_undo, undo};
pub use write::STAGING;
