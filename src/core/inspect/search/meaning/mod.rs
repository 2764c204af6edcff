//! Search by meaning, with all-MiniLM-L6-v2. Only a search or a build ever loads the model.

mod cache;
#[cfg_attr(not(feature = "meaning"), path = "no_encoder.rs")]
mod encoder;

use std::{
    fs,
    path::PathBuf,
    sync::{Mutex, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard},
};

use rayon::prelude::*;

use self::{cache::Cache, encoder::Encoder};
use crate::core::sys::{
    env::Env,
    error::{At, Error, Result},
    file, hash, http,
    monitor::Monitor,
    remedy::Remedy,
};

/// The model's name on Hugging Face, and that of its folder.
pub const MODEL_NAME: &str = "all-MiniLM-L6-v2";

/// One of the files that make up the model.
struct ModelFile {
    name: &'static str,
    /// Its size in bytes.
    size: u64,
    sha256: &'static str,
}

const FILES: [ModelFile; 3] = [
    ModelFile {
        name: "config.json",
        size: 612,
        sha256: "953f9c0d463486b10a6871cc2fd59f223b2c70184f49815e7efbcab5d8908b41",
    },
    ModelFile {
        name: "tokenizer.json",
        size: 466_247,
        sha256: "be50c3628f2bf5bb5e3a7f17b1f74611b2561a3a27eeab05e5aa30f411572037",
    },
    ModelFile {
        name: "model.safetensors",
        size: 90_868_376,
        sha256: "53aa51172d142c89d9012cce15ae4d6cc0ca6895895114379cacb4fab128d9db",
    },
];
/// How many bytes beyond a file's size a download may run before it is stopped.
const DOWNLOAD_MARGIN: u64 = 1 << 20;
const BYTES_PER_MEGABYTE: u64 = 1_000_000;
/// How many vectors are made before they are stored, so that an interrupted run is not wasted.
const BATCH_SIZE: usize = 64;
/// How many texts go through the model together. Their activations should fit a core's cache.
const TEXTS_AT_ONCE: usize = 4;

fn download_folder(env: &Env) -> PathBuf {
    env.data_dir().join("models").join(MODEL_NAME)
}

/// The address of Hugging Face, or of the mirror that the user has named.
fn hub(env: &Env) -> &str {
    env.var("HF_ENDPOINT")
        .unwrap_or("https://huggingface.co")
        .trim_end_matches('/')
}

/// The model's folder, if the user has named one or downloaded it, and this build can use it.
pub fn installed(env: &Env) -> Option<PathBuf> {
    if !cfg!(feature = "meaning") {
        return None;
    }
    if let Some(named) = env.path_var("SKILLDECK_MODEL_DIR") {
        return Some(named);
    }

    let folder = download_folder(env);
    let is_complete = FILES.iter().all(|file| folder.join(file.name).exists());
    if is_complete { Some(folder) } else { None }
}

/// Says what a download would fetch and where it would go, so that the user can be told first.
pub fn describe_download(env: &Env) -> Result<String> {
    encoder::available()?;

    let bytes: u64 = FILES.iter().map(|file| file.size).sum();
    let megabytes = bytes / BYTES_PER_MEGABYTE;
    let hub = hub(env);
    let folder = env.short(&download_folder(env));
    Ok(format!(
        "Download {MODEL_NAME} ({megabytes} MB) from {hub} to {folder}"
    ))
}

/// Downloads the model.
///
/// A file is put in place only once its checksum is right, and a right one is not fetched again.
pub fn download(env: &Env, monitor: &Monitor) -> Result<()> {
    encoder::available()?;
    for model_file in &FILES {
        download_file(env, model_file, monitor)?;
    }
    Ok(())
}

fn download_file(env: &Env, model_file: &ModelFile, monitor: &Monitor) -> Result<()> {
    let name = model_file.name;
    let path = download_folder(env).join(name);
    let is_in_place = fs::read(&path).is_ok_and(|bytes| hash::of(bytes) == model_file.sha256);
    if is_in_place {
        return Ok(());
    }

    let hub = hub(env);
    let url = format!("{hub}/sentence-transformers/{MODEL_NAME}/resolve/main/{name}");
    let bytes = http::download(&url, model_file.size + DOWNLOAD_MARGIN, Vec::new(), monitor)?;
    if hash::of(&bytes) != model_file.sha256 {
        let message = format!("the download of {name} is broken: its checksum is wrong");
        return Err(Error::failed(message)
            .hint("Nothing was kept. Try again; search by words works meanwhile."));
    }
    file::write_atomically(&path, &bytes).at("write", &path)
}

/// The loaded model, with the vectors that it has made.
pub struct Meaning {
    encoder: Encoder,
    cache: RwLock<Cache>,
    last_query: Mutex<Option<Query>>,
    /// A warning for the user, if the cache was damaged.
    pub warning: Option<String>,
}

struct Query {
    text: String,
    vector: Vec<f32>,
}

impl Meaning {
    /// Loads the model and its cache. It gives `None` where no model is installed.
    pub fn open(env: &Env) -> Result<Option<Self>> {
        let Some(folder) = installed(env) else {
            return Ok(None);
        };
        let encoder = match Encoder::load(&folder) {
            Ok(encoder) => encoder,
            Err(cause) => {
                let message = format!(
                    "the model in {} cannot be loaded, so only words are searched: {cause}",
                    env.short(&folder)
                );
                return Err(Error::failed(message).hint(Remedy::DownloadModel));
            }
        };

        let cache_name = format!("vectors-{}.bin", encoder.identity);
        let (cache, warning) = Cache::open(env.cache_dir().join(cache_name), encoder.dimensions);
        Ok(Some(Self {
            encoder,
            cache: RwLock::new(cache),
            last_query: Mutex::default(),
            warning,
        }))
    }

    /// The texts that have no vector yet, sorted and each once.
    pub fn missing(&self, mut texts: Vec<String>) -> Vec<String> {
        let cache = self.read_cache();
        texts.retain(|text| !cache.has(text));
        texts.sort();
        texts.dedup();
        texts
    }

    /// Makes a vector for each text, and stores them in the cache.
    pub fn make_vectors(&self, texts: &[String], monitor: &Monitor) -> Result<()> {
        if texts.is_empty() {
            return Ok(());
        }
        // The model gets a pool of its own, so that a rescan never queues behind it.
        let pool = rayon::ThreadPoolBuilder::new()
            .build()
            .map_err(|cause| Error::failed(cause.to_string()))?;

        for (number, batch) in texts.chunks(BATCH_SIZE).enumerate() {
            monitor.check()?;
            let done = number * BATCH_SIZE;
            monitor.advance("Making vectors", done as u64, texts.len() as u64);
            let vectors = pool.install(|| self.encode_in_parallel(batch))?;
            self.write_cache().add(batch.iter().zip(vectors))?;
        }
        Ok(())
    }

    /// The cosine between the query and each text, or `None` for a text that has no vector.
    pub fn similarities(&self, query: &str, texts: &[String]) -> Result<Vec<Option<f32>>> {
        let query = self.vector_of_query(query)?;
        let cache = self.read_cache();
        let cosines = texts
            .iter()
            .map(|text| cache.cosine(text, &query))
            .collect();
        Ok(cosines)
    }

    /// A query's vector. The last one is kept, so that it can be made ahead of its search.
    pub fn vector_of_query(&self, text: &str) -> Result<Vec<f32>> {
        let last_query = || {
            self.last_query
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
        };
        if let Some(last) = &*last_query()
            && last.text == text
        {
            return Ok(last.vector.clone());
        }
        let vector = self.encode(&[text.to_owned()])?.concat();
        *last_query() = Some(Query {
            text: text.to_owned(),
            vector: vector.clone(),
        });
        Ok(vector)
    }

    fn encode(&self, texts: &[String]) -> Result<Vec<Vec<f32>>> {
        self.encoder.encode(texts).map_err(|cause| {
            Error::failed(format!("the model failed: {cause}")).hint(Remedy::DownloadModel)
        })
    }

    fn encode_in_parallel(&self, texts: &[String]) -> Result<Vec<Vec<f32>>> {
        let groups = texts
            .par_chunks(TEXTS_AT_ONCE)
            .map(|group| self.encode(group));
        Ok(groups.collect::<Result<Vec<_>>>()?.concat())
    }

    fn read_cache(&self) -> RwLockReadGuard<'_, Cache> {
        self.cache.read().unwrap_or_else(PoisonError::into_inner)
    }

    fn write_cache(&self) -> RwLockWriteGuard<'_, Cache> {
        self.cache.write().unwrap_or_else(PoisonError::into_inner)
    }
}
