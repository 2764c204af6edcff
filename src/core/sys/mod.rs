//! Plumbing: the environment, files, processes and text. Nothing here knows what a skill is.

pub mod attributes;
pub mod config_file;
pub mod diff;
pub mod editor;
pub mod env;
pub mod error;
pub mod file;
pub mod git;
pub mod hash;
pub mod heap;
pub mod http;
pub mod monitor;
pub mod outline;
pub mod process;
pub mod remedy;
pub mod scratch;
pub mod secret;
pub mod store;
pub mod stored_path;
pub mod text;
pub mod waiting;
pub mod watch;
pub mod wildcard;
