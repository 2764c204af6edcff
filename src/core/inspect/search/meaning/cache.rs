//! Vectors by the hash of their text, in a file that only grows.
//!
//! A record is a key, a byte for each dimension, and a checksum.

use std::{
    fs::File,
    io::Write,
    path::{Path, PathBuf},
};

use foldhash::HashMap;
use sha2::{Digest, Sha256};

use crate::core::sys::{
    error::{At, Result},
    file, store,
};

const KEY_SIZE: usize = 16;
const CHECKSUM_SIZE: usize = 4;
/// The size of the largest file that is read, in bytes.
const FILE_SIZE_LIMIT: u64 = 1 << 30;

/// The start of a text's SHA-256 hash.
type Key = [u8; KEY_SIZE];

/// The vectors that one model has made so far.
pub struct Cache {
    path: PathBuf,
    vectors: HashMap<Key, Box<[i8]>>,
}

impl Cache {
    /// Reads the cache. Damaged records are dropped from the file, and a warning then says so.
    pub fn open(path: PathBuf, dimensions: usize) -> (Self, Option<String>) {
        let bytes = file::read_up_to(&path, FILE_SIZE_LIMIT).unwrap_or_default();
        let record_size = KEY_SIZE + dimensions + CHECKSUM_SIZE;
        let records: Vec<&[u8]> = bytes
            .chunks_exact(record_size)
            .filter(|record| is_intact(record))
            .collect();

        let is_damaged = records.len() * record_size != bytes.len();
        let warning = if is_damaged {
            Some(repair(&path, &records))
        } else {
            None
        };

        let vectors = records.into_iter().map(decode_record).collect();
        (Self { path, vectors }, warning)
    }

    pub fn has(&self, text: &str) -> bool {
        self.vectors.contains_key(&key_of(text))
    }

    /// Keeps the vectors of some texts, and appends them to the file.
    pub fn add<'a>(&mut self, vectors: impl Iterator<Item = (&'a String, Vec<f32>)>) -> Result<()> {
        let mut records = Vec::new();
        for (text, vector) in vectors {
            let key = key_of(text);
            let vector = quantize(&vector);
            records.extend(encode_record(key, &vector));
            self.vectors.insert(key, vector);
        }

        store::create_private(file::parent(&self.path))?;
        let mut file = File::options()
            .create(true)
            .append(true)
            .open(&self.path)
            .at("write", &self.path)?;
        file.write_all(&records).at("write", &self.path)
    }

    /// The cosine between a text's vector, if it has one, and a query's vector of unit length.
    pub fn cosine(&self, text: &str, query: &[f32]) -> Option<f32> {
        let vector = self.vectors.get(&key_of(text))?;
        let squared_length: i32 = vector.iter().map(|value| i32::from(*value).pow(2)).sum();
        let length = (squared_length.max(1) as f32).sqrt();
        let dot_product: f32 = vector
            .iter()
            .zip(query)
            .map(|(value, other)| f32::from(*value) * other)
            .sum();
        Some(dot_product / length)
    }
}

/// Rewrites a damaged file with its intact records, and gives the warning for the user.
fn repair(path: &Path, records: &[&[u8]]) -> String {
    // If this fails, the next run drops the same records again.
    file::write_atomically(path, &records.concat()).ok();
    format!(
        "the cache of vectors in {} was damaged; what was lost is made again",
        path.display()
    )
}

fn key_of(text: &str) -> Key {
    let digest = Sha256::digest(text);
    std::array::from_fn(|index| digest[index])
}

/// Scales a vector so that each dimension fits a byte. A cosine does not depend on the scale.
fn quantize(vector: &[f32]) -> Box<[i8]> {
    let largest = vector
        .iter()
        .map(|value| value.abs())
        .fold(f32::MIN_POSITIVE, f32::max);
    vector
        .iter()
        .map(|value| (value / largest * f32::from(i8::MAX)).round() as i8)
        .collect()
}

fn encode_record(key: Key, vector: &[i8]) -> Vec<u8> {
    let mut record = key.to_vec();
    record.extend(vector.iter().map(|value| *value as u8));
    let checksum = checksum_of(&record);
    record.extend(checksum);
    record
}

fn decode_record(record: &[u8]) -> (Key, Box<[i8]>) {
    let key = std::array::from_fn(|index| record[index]);
    let vector_bytes = &record[KEY_SIZE..record.len() - CHECKSUM_SIZE];
    let vector = vector_bytes.iter().map(|byte| *byte as i8).collect();
    (key, vector)
}

fn is_intact(record: &[u8]) -> bool {
    let content = &record[..record.len() - CHECKSUM_SIZE];
    record.ends_with(&checksum_of(content))
}

fn checksum_of(bytes: &[u8]) -> [u8; CHECKSUM_SIZE] {
    let mut crc = flate2::Crc::new();
    crc.update(bytes);
    crc.sum().to_le_bytes()
}
