//! Vectors by the hash of their text, in a file that only grows. A record is a key, a byte for each dimension, and a checksum.

use std::{fs, io::Write, path::PathBuf};

use foldhash::HashMap;
use sha2::{Digest, Sha256};

use crate::core::sys::{
    error::{At, Result},
    file, store,
};

const KEY: usize = 16;
const CHECKSUM: usize = 4;

pub struct Cache {
    path: PathBuf,
    vectors: HashMap<[u8; KEY], Box<[i8]>>,
}

fn key(text: &str) -> [u8; KEY] {
    let digest = Sha256::digest(text);
    std::array::from_fn(|index| digest[index])
}

fn checksum(bytes: &[u8]) -> [u8; CHECKSUM] {
    let mut crc = flate2::Crc::new();
    crc.update(bytes);
    crc.sum().to_le_bytes()
}

impl Cache {
    /// Damaged records are dropped from the file, and the message says so.
    pub fn open(path: PathBuf, dimensions: usize) -> (Self, Option<String>) {
        let (bytes, size) = (
            file::read_up_to(&path, 1 << 30).unwrap_or_default(),
            KEY + dimensions + CHECKSUM,
        );
        let sound: Vec<_> = bytes
            .chunks_exact(size)
            .filter(|record| record.ends_with(&checksum(&record[..KEY + dimensions])))
            .collect();
        let entry = |record: &&[u8]| {
            (
                std::array::from_fn(|index| record[index]),
                record[KEY..KEY + dimensions]
                    .iter()
                    .map(|byte| *byte as i8)
                    .collect(),
            )
        };
        let warning = (sound.len() * size != bytes.len()).then(|| {
            file::write_atomically(&path, &sound.concat()).ok();
            format!(
                "the cache of vectors in {} was damaged; what was lost is made again",
                path.display()
            )
        });
        (
            Self {
                vectors: sound.iter().map(entry).collect(),
                path,
            },
            warning,
        )
    }

    pub fn has(&self, text: &str) -> bool {
        self.vectors.contains_key(&key(text))
    }

    pub fn add<'a>(&mut self, vectors: impl Iterator<Item = (&'a String, Vec<f32>)>) -> Result<()> {
        let mut records = Vec::new();
        for (text, vector) in vectors {
            let largest = vector
                .iter()
                .fold(f32::MIN_POSITIVE, |largest, value| largest.max(value.abs()));
            let small: Box<[i8]> = vector
                .iter()
                .map(|value| (value / largest * 127.0).round() as i8)
                .collect();
            let record: Vec<u8> = key(text)
                .into_iter()
                .chain(small.iter().map(|value| *value as u8))
                .collect();
            records.extend([&record[..], &checksum(&record)].concat());
            self.vectors.insert(key(text), small);
        }
        store::create_private(file::parent(&self.path))?;
        fs::File::options()
            .create(true)
            .append(true)
            .open(&self.path)
            .and_then(|mut file| file.write_all(&records))
            .at("write", &self.path)
    }

    /// `query` has unit length.
    pub fn cosine(&self, text: &str, query: &[f32]) -> Option<f32> {
        let vector = self.vectors.get(&key(text))?;
        let length = (vector
            .iter()
            .map(|value| i32::from(*value).pow(2))
            .sum::<i32>()
            .max(1) as f32)
            .sqrt();
        Some(
            vector
                .iter()
                .zip(query)
                .map(|(value, other)| f32::from(*value) * other)
                .sum::<f32>()
                / length,
        )
    }
}
