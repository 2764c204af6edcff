//! What must hold for any input of each parser. The seeded properties and the fuzzer both call these.

mod benches;
mod exports;
mod markdown;
mod memory;
#[cfg(test)]
mod properties;
mod skills;
mod sources;
mod transcripts;

use std::sync::LazyLock;

pub use self::{
    benches::{streams, task_files},
    exports::exports,
    markdown::markdown,
    memory::learnings,
    skills::{commands, frontmatter, splits},
    sources::sources,
    transcripts::transcripts,
};
use crate::core::sys::env::Env;

/// An empty home and project. Its folder is deleted at once, so nothing can be read from it or written to it.
static ENV: LazyLock<Env> = LazyLock::new(|| {
    let folder = tempfile::tempdir().expect("a temporary folder can be made");
    let vars = [
        ("HOME", folder.path()),
        ("SKILLDECK_SYSTEM_DIR", folder.path()),
    ];
    Env::new(folder.path(), vars).expect("it exists")
});

/// Splits an input at its first NUL, for a check that needs a file and something typed.
fn file_and_typed(bytes: &[u8]) -> (&[u8], String) {
    match bytes.iter().position(|byte| *byte == 0) {
        Some(nul) => (
            &bytes[..nul],
            String::from_utf8_lossy(&bytes[nul + 1..]).into_owned(),
        ),
        None => (bytes, String::new()),
    }
}
