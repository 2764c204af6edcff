//! A BERT sentence encoder, whose vectors are mean-pooled and of unit length.

mod bert;
mod weights;
mod word_pieces;

use std::{error::Error, fs, path::Path};

use self::{
    bert::{Bert, Config},
    weights::Weights,
    word_pieces::WordPieces,
};
use crate::core::sys::{error, hash};

/// The most tokens of a text that the model gets.
const MAX_TOKENS: usize = 256;
/// The most bytes of a text that are split into tokens.
const MAX_BYTES: usize = 8 << 10;
/// The stride at which the weights are sampled for a model's identity, since hashing all of them is slow.
const IDENTITY_STEP: usize = 1021;
/// How many hexadecimal digits an identity has.
const IDENTITY_LENGTH: usize = 12;

/// A result with the error of any of the libraries that run the model.
type Fallible<T> = Result<T, Box<dyn Error + Send + Sync>>;

pub fn available() -> error::Result<()> {
    Ok(())
}

pub struct Encoder {
    model: Bert,
    word_pieces: WordPieces,
    max_tokens: usize,
    pub dimensions: usize,
    /// A short hash of the weights, which tells one model's vectors from another's.
    pub identity: String,
}

impl Encoder {
    /// Loads the model from a folder with its configuration, tokenizer and weights.
    pub fn load(folder: &Path) -> Fallible<Self> {
        let config: Config = serde_json::from_slice(&read(folder, "config.json")?)?;

        let word_pieces = WordPieces::from_json(&read(folder, "tokenizer.json")?)?;
        let weights = Weights::open(&folder.join("model.safetensors"))
            .map_err(|cause| format!("model.safetensors: {cause}"))?;

        Ok(Self {
            word_pieces,
            max_tokens: MAX_TOKENS.min(config.max_position_embeddings),
            dimensions: config.hidden_size,
            identity: identity_of(weights.bytes()),
            model: Bert::new(config, weights)?,
        })
    }

    /// The vector of each text. Only the start of a long text counts. A batch is faster than one text at a time.
    pub fn encode(&self, texts: &[String]) -> Fallible<Vec<Vec<f32>>> {
        let mut tokens = Vec::new();
        for text in texts {
            let start = &text[..text.floor_char_boundary(MAX_BYTES)];
            tokens.push(self.word_pieces.tokens_of(start, self.max_tokens));
        }
        let sums = self.model.summed_vectors(&tokens)?;
        Ok(sums.into_iter().map(with_unit_length).collect())
    }
}

fn read(folder: &Path, name: &str) -> Result<Vec<u8>, String> {
    fs::read(folder.join(name)).map_err(|cause| format!("{name}: {cause}"))
}

fn identity_of(weights: &[u8]) -> String {
    let sample: Vec<u8> = weights.iter().step_by(IDENTITY_STEP).copied().collect();
    hash::of(sample)[..IDENTITY_LENGTH].to_owned()
}

fn with_unit_length(vector: Vec<f32>) -> Vec<f32> {
    let squared_length: f32 = vector.iter().map(|value| value * value).sum();
    let length = squared_length.sqrt().max(f32::MIN_POSITIVE);
    vector.into_iter().map(|value| value / length).collect()
}
