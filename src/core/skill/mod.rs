//! The SKILL.md format: reading it leniently and judging it strictly.

pub mod command;
pub mod extensibility;
pub mod fence;
pub mod file;
pub mod fix;
pub mod frontmatter;
pub mod header;
pub mod lint;
pub mod loader;
pub mod markdown;
pub mod naming;
pub mod needs;
pub mod problem;
pub mod ranking;
pub mod repository;
pub mod resources;
pub mod sections;
pub mod tokens;
pub mod yaml;
