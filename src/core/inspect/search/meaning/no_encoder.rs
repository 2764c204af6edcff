//! Takes the encoder's place in a build without the `meaning` feature.

use std::path::Path;

use crate::core::sys::error::{Error, Result};

fn not_built_in() -> Error {
    Error::refused("this skilldeck was built without search by meaning")
        .hint("Build it with its default features.")
}

pub fn available() -> Result<()> {
    Err(not_built_in())
}

/// An encoder with the real one's fields and methods, which can never be loaded.
pub struct Encoder {
    pub dimensions: usize,
    pub identity: String,
}

impl Encoder {
    pub fn load(_folder: &Path) -> Result<Self> {
        Err(not_built_in())
    }

    pub fn encode(&self, _texts: &[String]) -> Result<Vec<Vec<f32>>> {
        Err(not_built_in())
    }
}
