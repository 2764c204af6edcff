//! The limits on how much of a folder or an archive is read into memory.

use std::path::Path;

use crate::core::sys::error::{Error, Result};

/// The most bytes that are read of one folder or archive.
pub const BYTE_LIMIT: u64 = 200 << 20;
/// The most files that are read of one folder or archive.
pub const FILE_COUNT_LIMIT: usize = 20_000;

/// Counts a folder or an archive against the limits as it is read.
#[derive(Default)]
pub struct Quota {
    bytes: u64,
    files: usize,
}

impl Quota {
    pub fn bytes_left(&self) -> u64 {
        BYTE_LIMIT.saturating_sub(self.bytes)
    }

    /// Counts more files and bytes, and refuses once a limit is passed. `what` is the folder or archive.
    pub fn spend(&mut self, files: usize, bytes: u64, what: &Path) -> Result<()> {
        self.files += files;
        self.bytes = self.bytes.saturating_add(bytes);

        if self.files > FILE_COUNT_LIMIT {
            return Err(over_limit(what, "20,000 files"));
        }
        if self.bytes > BYTE_LIMIT {
            return Err(over_limit(what, "200 MiB"));
        }
        Ok(())
    }
}

fn over_limit(what: &Path, limit: &str) -> Error {
    Error::refused(format!("{} is over the limit of {limit}", what.display()))
        .hint("Take out what the skill does not need, or name a smaller folder.")
}
