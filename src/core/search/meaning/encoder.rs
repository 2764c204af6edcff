//! A BERT sentence encoder, whose vectors are mean-pooled and of unit length.

use std::{error::Error, fs, path::Path};

use candle_core::{DType, Device, Tensor};
use candle_nn::VarBuilder;
use candle_transformers::models::bert::{BertModel, Config};
use tokenizers::{Tokenizer, TruncationParams};

use crate::core::sys::{error, hash};

/// The most tokens of a text that the model gets.
const MAX_TOKENS: usize = 256;
/// The most bytes of a text that are split into tokens.
const MAX_BYTES: usize = 8 << 10;
/// One byte in so many of the weights goes into a model's identity, since hashing all is slow.
const IDENTITY_STEP: usize = 1021;
/// How many hexadecimal digits an identity has.
const IDENTITY_LENGTH: usize = 12;

/// A result with the error of any of the libraries that run the model.
type Fallible<T> = Result<T, Box<dyn Error + Send + Sync>>;

/// Says whether this build can search by meaning, which it can.
pub fn available() -> error::Result<()> {
    Ok(())
}

/// A loaded model, which turns a text into a vector.
pub struct Encoder {
    model: BertModel,
    tokenizer: Tokenizer,
    /// How many numbers a vector has.
    pub dimensions: usize,
    /// A short hash of the weights, which tells one model's vectors from another's.
    pub identity: String,
}

impl Encoder {
    /// Loads the model from a folder with its configuration, tokenizer and weights.
    pub fn load(folder: &Path) -> Fallible<Self> {
        let config: Config = serde_json::from_slice(&read(folder, "config.json")?)?;

        let mut tokenizer = Tokenizer::from_bytes(read(folder, "tokenizer.json")?)?;
        let truncation = TruncationParams {
            max_length: MAX_TOKENS.min(config.max_position_embeddings),
            ..TruncationParams::default()
        };
        tokenizer
            .with_padding(None)
            .with_truncation(Some(truncation))?;

        let weights = read(folder, "model.safetensors")?;
        let identity = identity_of(&weights);
        let variables = VarBuilder::from_buffered_safetensors(weights, DType::F32, &Device::Cpu)?;
        let model = BertModel::load(variables, &config)?;

        Ok(Self {
            model,
            tokenizer,
            dimensions: config.hidden_size,
            identity,
        })
    }

    /// The vector of a text. Only the start of a long text counts.
    pub fn encode(&self, text: &str) -> Fallible<Vec<f32>> {
        let start = &text[..text.floor_char_boundary(MAX_BYTES)];
        let add_special_tokens = true;
        let encoding = self.tokenizer.encode(start, add_special_tokens)?;

        // The model takes a batch of texts, and gives a vector for each token of each.
        let token_ids = Tensor::new(encoding.get_ids(), &Device::Cpu)?.unsqueeze(0)?;
        let token_types = token_ids.zeros_like()?;
        let token_vectors = self.model.forward(&token_ids, &token_types, None)?;
        let mean: Vec<f32> = token_vectors.mean(1)?.squeeze(0)?.to_vec1()?;
        Ok(with_unit_length(mean))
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
