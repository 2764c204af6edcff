//! skilldeck, a terminal browser for agent skills. This is a library only so that the fuzzer can link to it.

mod cli;
mod core;
#[cfg(any(test, fuzzing))]
pub mod invariants;
#[cfg(test)]
mod testing;
mod tui;

/// The program itself. It joins the two front ends, which do not know each other.
pub fn main() -> std::process::ExitCode {
    cli::run(tui::browse)
}
