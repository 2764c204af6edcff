//! Talking to an agent at work: answering its hooks, reading its transcripts, and running it without a terminal.

pub mod headless;
pub mod hooks;
pub mod transcript;
