//! See what a coding agent really gets from a skill.
//!
//! The library reads: it discovers skills, resolves their memory, renders them and tells their optimization state.
//! Changes are made through the `skilldeck` program.
//!
//! ```
//! use skilldeck::{Context, Deck, Env, Memory, Optimization, Prompt};
//!
//! # let scratch = tempfile::tempdir()?;
//! # let (home, project) = (scratch.path(), scratch.path());
//! # std::fs::create_dir_all(project.join("skills/greet"))?;
//! # std::fs::write(project.join("skills/greet/SKILL.md"), "---\nname: greet\ndescription: Greets\n---\nHello, $0")?;
//! let env = Env::new(project, [("HOME", home), ("SKILLDECK_SYSTEM_DIR", home)])?;
//! let deck = Deck::discover(&Context::new(env.clone())?);
//! let skill = deck.find("greet")?;
//!
//! assert_eq!(Prompt::new(&env, &skill, "world")?.text(), "Hello, world");
//! assert!(Memory::resolve(&env, &skill.memory_name())?.learnings().is_empty());
//! assert!(Optimization::of(&env, &skill).best().is_none());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod cli;
mod core;
#[cfg(any(test, fuzzing))]
#[doc(hidden)]
pub mod invariants;
#[cfg(test)]
mod testing;
mod tui;

pub use crate::core::{
    context::Context,
    deck::Deck,
    host::{Host, Reason, Scope, Skill, Status, View},
    memory::{Learning, Memory, Tier, TierFile, TierState},
    optimize::{Optimization, OptimizationState},
    render::{Origin, Part, Prompt},
    skill::{
        extensibility::Extensibility,
        problem::{Code, Problem, Severity},
    },
    sys::{
        env::Env,
        error::{Error, ErrorKind, Result},
    },
};

/// The program itself. It joins the two front ends, which do not know each other.
#[doc(hidden)]
pub fn main() -> std::process::ExitCode {
    cli::run(tui::browse)
}
