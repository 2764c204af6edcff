//! Search by meaning, with all-MiniLM-L6-v2. Only a search or a build ever loads the model.

mod cache;
#[cfg_attr(not(feature = "meaning"), path = "no_encoder.rs")]
mod encoder;

use std::{path::PathBuf, sync::RwLock};

use rayon::prelude::*;

use self::{cache::Cache, encoder::Encoder};
use crate::core::{
    remedy::Remedy,
    sys::{
        env::Env,
        error::{At, Error, Result},
        file, hash, http,
        task::Task,
    },
};

pub const MODEL_NAME: &str = "all-MiniLM-L6-v2";
const FILES: [(&str, u64, &str); 3] = [
    (
        "config.json",
        612,
        "953f9c0d463486b10a6871cc2fd59f223b2c70184f49815e7efbcab5d8908b41",
    ),
    (
        "tokenizer.json",
        466_247,
        "be50c3628f2bf5bb5e3a7f17b1f74611b2561a3a27eeab05e5aa30f411572037",
    ),
    (
        "model.safetensors",
        90_868_376,
        "53aa51172d142c89d9012cce15ae4d6cc0ca6895895114379cacb4fab128d9db",
    ),
];
/// Vectors are stored after each batch, so that an interrupted run is not wasted.
const BATCH: usize = 16;

fn download_folder(env: &Env) -> PathBuf {
    env.data_dir().join("models").join(MODEL_NAME)
}

/// The model's folder, if the user has named one or downloaded it.
pub fn installed(env: &Env) -> Option<PathBuf> {
    let downloaded = || {
        Some(download_folder(env))
            .filter(|folder| FILES.iter().all(|(name, ..)| folder.join(name).exists()))
    };
    env.path_var("SKILLDECK_MODEL_DIR")
        .or_else(downloaded)
        .filter(|_| cfg!(feature = "meaning"))
}

fn hub(env: &Env) -> &str {
    env.var("HF_ENDPOINT")
        .unwrap_or("https://huggingface.co")
        .trim_end_matches('/')
}

/// What a download would do, for saying so first.
pub fn describe_download(env: &Env) -> Result<String> {
    encoder::available()?;
    let megabytes = FILES.iter().map(|(_, size, _)| size).sum::<u64>() / 1_000_000;
    Ok(format!(
        "Download {MODEL_NAME} ({megabytes} MB) from {} to {}",
        hub(env),
        env.short(&download_folder(env))
    ))
}

/// A file is put in place only once its checksum is right, and a right one is not fetched again.
pub fn download(env: &Env, task: &Task) -> Result<()> {
    encoder::available()?;
    for (name, size, checksum) in FILES {
        let path = download_folder(env).join(name);
        if std::fs::read(&path).is_ok_and(|bytes| hash::of(bytes) == checksum) {
            continue;
        }
        let url = format!(
            "{}/sentence-transformers/{MODEL_NAME}/resolve/main/{name}",
            hub(env)
        );
        let bytes = http::download(&url, size + (1 << 20), Vec::new(), task)?;
        if hash::of(&bytes) != checksum {
            return Err(Error::failed(format!(
                "the download of {name} is broken: its checksum is wrong"
            ))
            .hint("Nothing was kept. Try again; search by words works meanwhile."));
        }
        file::write_atomically(&path, &bytes).at("write", &path)?;
    }
    Ok(())
}

pub struct Meaning {
    encoder: Encoder,
    cache: RwLock<Cache>,
    /// Says that the cache was damaged, if it was.
    pub warning: Option<String>,
}

impl Meaning {
    /// `None` where no model is installed.
    pub fn open(env: &Env) -> Result<Option<Self>> {
        let Some(folder) = installed(env) else {
            return Ok(None);
        };
        let encoder = Encoder::load(&folder).map_err(|cause| {
            Error::failed(format!(
                "the model in {} cannot be loaded, so only words are searched: {cause}",
                env.short(&folder)
            ))
            .hint(Remedy::DownloadModel)
        })?;
        let (cache, warning) = Cache::open(
            env.cache_dir()
                .join(format!("vectors-{}.bin", encoder.identity)),
            encoder.dimensions,
        );
        Ok(Some(Self {
            encoder,
            cache: RwLock::new(cache),
            warning,
        }))
    }

    fn cache(&self) -> std::sync::RwLockReadGuard<'_, Cache> {
        self.cache
            .read()
            .unwrap_or_else(std::sync::PoisonError::into_inner)
    }

    fn encode(&self, text: &str) -> Result<Vec<f32>> {
        self.encoder.encode(text).map_err(|cause| {
            Error::failed(format!("the model failed: {cause}")).hint(Remedy::DownloadModel)
        })
    }

    /// The texts that have no vector yet.
    pub fn missing(&self, mut texts: Vec<String>) -> Vec<String> {
        let cache = self.cache();
        texts.retain(|text| !cache.has(text));
        texts.sort();
        texts.dedup();
        texts
    }

    pub fn learn(&self, texts: &[String], task: &Task) -> Result<()> {
        // A pool of its own, so that a rescan never queues behind the model.
        let pool = rayon::ThreadPoolBuilder::new()
            .build()
            .map_err(|cause| Error::failed(cause.to_string()))?;
        for (number, batch) in texts.chunks(BATCH).enumerate() {
            task.check()?;
            task.advance(
                "Making vectors",
                (number * BATCH) as u64,
                texts.len() as u64,
            );
            let vectors = pool.install(|| {
                batch
                    .par_iter()
                    .map(|text| self.encode(text))
                    .collect::<Result<Vec<_>>>()
            })?;
            self.cache
                .write()
                .unwrap_or_else(std::sync::PoisonError::into_inner)
                .add(batch.iter().zip(vectors))?;
        }
        Ok(())
    }

    /// The cosine between the query and each text that has a vector.
    pub fn similarities(&self, query: &str, texts: &[String]) -> Result<Vec<Option<f32>>> {
        let (query, cache) = (self.encode(query)?, self.cache());
        Ok(texts
            .iter()
            .map(|text| cache.cosine(text, &query))
            .collect())
    }
}
