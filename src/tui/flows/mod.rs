//! Flows: what happens after a key, by subject. Each file holds one subject's dialogs, forms and jobs.
//!
//! A flow starts at a public function that gives a `Step`. What it does to files, the core plans.

pub mod activity;
pub mod adopt;
pub mod allow;
pub mod author;
pub mod bench;
pub mod cancel;
pub mod changes;
pub mod create;
pub mod delivery;
pub mod demo;
pub mod facts;
pub mod files;
pub mod help;
pub mod history;
mod hunks;
pub mod inbox;
pub mod install;
pub mod learnings;
pub mod lifecycle;
pub mod optimize;
pub mod project;
pub mod restore;
pub mod review;
pub mod run;
pub mod search;
pub mod sets;
pub mod sources;
pub mod triggers;
pub mod undo;
pub mod update;
pub mod views;
pub mod wave;
