//! Takes the encoder's place in a build without the `meaning` feature.

use std::path::Path;

use crate::core::sys::error::{Error, Result};

fn absent() -> Error {
    Error::refused("this skilldeck was built without search by meaning")
        .hint("Build it with its default features.")
}

pub fn available() -> Result<()> {
    Err(absent())
}

pub struct Encoder {
    pub dimensions: usize,
    pub identity: String,
}

impl Encoder {
    pub fn load(_folder: &Path) -> Result<Self> {
        Err(absent())
    }

    pub fn encode(&self, _text: &str) -> Result<Vec<f32>> {
        Err(absent())
    }
}
