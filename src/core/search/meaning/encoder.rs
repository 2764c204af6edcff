//! A BERT sentence encoder: mean-pooled and of unit length.

use std::{error::Error, fs, path::Path};

use candle_core::{DType, Device, Tensor};
use candle_nn::VarBuilder;
use candle_transformers::models::bert::{BertModel, Config};
use tokenizers::{Tokenizer, TruncationParams};

use crate::core::sys::{error, hash};

const MOST_TOKENS: usize = 256;

type Fallible<T> = Result<T, Box<dyn Error + Send + Sync>>;

pub fn available() -> error::Result<()> {
    Ok(())
}

pub struct Encoder {
    model: BertModel,
    tokenizer: Tokenizer,
    pub dimensions: usize,
    /// Tells one model's vectors from another's.
    pub identity: String,
}

impl Encoder {
    pub fn load(folder: &Path) -> Fallible<Self> {
        let read =
            |name: &str| fs::read(folder.join(name)).map_err(|cause| format!("{name}: {cause}"));
        let config: Config = serde_json::from_slice(&read("config.json")?)?;
        let mut tokenizer = Tokenizer::from_bytes(read("tokenizer.json")?)?;
        tokenizer
            .with_padding(None)
            .with_truncation(Some(TruncationParams {
                max_length: MOST_TOKENS.min(config.max_position_embeddings),
                ..TruncationParams::default()
            }))?;
        let weights = read("model.safetensors")?;
        let identity =
            hash::of(weights.iter().step_by(1021).copied().collect::<Vec<_>>())[..12].to_owned();
        let model = BertModel::load(
            VarBuilder::from_buffered_safetensors(weights, DType::F32, &Device::Cpu)?,
            &config,
        )?;
        Ok(Self {
            model,
            tokenizer,
            dimensions: config.hidden_size,
            identity,
        })
    }

    pub fn encode(&self, text: &str) -> Fallible<Vec<f32>> {
        let encoding = self
            .tokenizer
            .encode(&text[..text.floor_char_boundary(8 << 10)], true)?;
        let ids = Tensor::new(encoding.get_ids(), &Device::Cpu)?.unsqueeze(0)?;
        let mean: Vec<f32> = self
            .model
            .forward(&ids, &ids.zeros_like()?, None)?
            .mean(1)?
            .squeeze(0)?
            .to_vec1()?;
        let length = mean
            .iter()
            .map(|value| value * value)
            .sum::<f32>()
            .sqrt()
            .max(f32::MIN_POSITIVE);
        Ok(mean.into_iter().map(|value| value / length).collect())
    }
}
