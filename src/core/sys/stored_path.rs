//! Paths in our own records. JSON holds only Unicode, and a path may be any bytes.
//!
//! A path that is UTF-8 is stored as it is. Any other is percent-encoded behind a NUL, which no path holds.
//! A field takes this form with `#[serde(with = "stored_path")]`, and an item of a collection as a [`StoredPath`].

use std::{
    ffi::OsString,
    os::unix::ffi::{OsStrExt, OsStringExt},
    path::{Path, PathBuf},
};

use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, percent_encode};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// The ASCII characters that are percent-encoded. All other ASCII stays readable.
const ESCAPED: &AsciiSet = &CONTROLS.add(b'%');

/// A path that a record can hold, as a value or as the key of a map.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct StoredPath(#[serde(with = "self")] pub PathBuf);

impl From<&Path> for StoredPath {
    fn from(path: &Path) -> Self {
        Self(path.to_owned())
    }
}

pub fn serialize<S: Serializer>(path: &Path, serializer: S) -> Result<S::Ok, S::Error> {
    match path.to_str() {
        Some(text) => serializer.serialize_str(text),
        None => {
            let encoded = percent_encode(path.as_os_str().as_bytes(), ESCAPED);
            serializer.serialize_str(&format!("\0{encoded}"))
        }
    }
}

pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<PathBuf, D::Error> {
    let text = String::deserialize(deserializer)?;
    match text.strip_prefix('\0') {
        Some(encoded) => Ok(OsString::from_vec(percent_decode_str(encoded).collect()).into()),
        None => Ok(text.into()),
    }
}

/// Writes a path for another program to read, with U+FFFD for each byte that is not UTF-8.
pub fn lossy<S: Serializer>(path: &Path, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&path.to_string_lossy())
}
