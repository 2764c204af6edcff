//! The one way to write a user's file: plan, preview, apply, undo.

mod apply;
mod journal;
mod leftovers;
mod links;
mod plan;
mod preview;

mod undo;
mod write;

pub use apply::{apply, apply_fresh};
pub use journal::{ChangeScope, PastChange, changed_paths, forget_all};
pub use leftovers::clear_leftovers;
pub use plan::{Note, Plan};
pub use preview::{FileEffect, FilePreview, preview_trees};
pub use undo::{Undo, plan_undo, undo};
pub use write::STAGING;
