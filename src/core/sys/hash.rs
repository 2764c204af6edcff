//! SHA-256, as lower-case hex.

use std::{os::unix::ffi::OsStrExt, path::Path};

use sha2::{Digest, Sha256};

/// How many hex digits of its hash name a path.
const PATH_DIGITS: usize = 16;

pub fn of(bytes: impl AsRef<[u8]>) -> String {
    finish(Sha256::new_with_prefix(bytes))
}

/// A short name for a path, fit for a folder of our own.
pub fn of_path(path: &Path) -> String {
    of(path.as_os_str().as_bytes())[..PATH_DIGITS].to_owned()
}

pub fn finish(hasher: Sha256) -> String {
    hasher
        .finalize()
        .iter()
        .map(|byte| format!("{byte:02x}"))
        .collect()
}
