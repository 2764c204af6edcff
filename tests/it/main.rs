//! The program, run in scratch homes and projects.

mod activity;
mod adopt;
mod agents;
mod architecture;
mod authors;
mod bench;
mod commands;
mod delivery;
mod formats;
mod install;
mod learn;
mod library;
mod lint;
mod memory;
mod merging;
mod operations;
mod optimize;
mod reading;
mod render;
mod repositories;
mod review;
mod safety;
mod screen;
mod search;
mod server;
mod sets;
mod split_and_pack;
#[path = "../support/mod.rs"]
mod support;
mod switches;
mod task_files;
mod team;
mod transcripts;
mod triggers;
mod undo;
