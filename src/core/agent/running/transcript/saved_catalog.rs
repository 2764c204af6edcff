//! The catalogue that a model was sent, as its transcript records it.

use serde::{Deserialize, Serialize};

/// How much of a skill the model was told before it chose.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, strum::Display, strum::EnumString)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Offered {
    Full,
    /// Its description was cut short.
    Cut,
    Name,
    Absent,
    /// The transcript has no catalogue.
    Unknown,
}

/// Thousands of these are held at once, so each is one string, with a line such as `cut review` for each skill.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct SavedCatalog {
    lines: String,
    /// Whether it holds only what is new or changed since the catalogue before it.
    #[serde(skip)]
    pub is_addition: bool,
    /// How many characters each entry took. A conversation does not keep these.
    #[serde(skip)]
    sizes: Vec<usize>,
}

impl SavedCatalog {
    /// Adds a skill, given the text of its entry.
    pub fn add(&mut self, name: &str, offered: Offered, entry: &str) {
        self.lines += &format!("{offered} {name}\n");
        self.sizes.push(entry.chars().count() + 1);
    }

    /// Each skill's name, how it was offered and the size of its entry, in a catalogue that has just been read.
    pub fn entries(&self) -> impl Iterator<Item = (&str, Offered, usize)> {
        let entries = self
            .lines
            .lines()
            .filter_map(|line| line.split_once(' '))
            .zip(&self.sizes);
        entries.map(|((offered, name), size)| {
            (name, offered.parse().unwrap_or(Offered::Unknown), *size)
        })
    }

    /// The whole catalogue, given the one before it.
    pub(super) fn completed(self, earlier: Option<&Self>) -> Self {
        let start = earlier
            .filter(|_| self.is_addition)
            .map_or("", |earlier| &earlier.lines);
        Self {
            lines: format!("{start}{}", self.lines),
            is_addition: false,
            sizes: Vec::new(),
        }
    }

    pub fn offered(&self, name: &str) -> Offered {
        let mut entries = self
            .lines
            .lines()
            .rev()
            .filter_map(|line| line.split_once(' '));
        match entries.find(|(_, listed)| *listed == name) {
            Some((offered, _)) => offered.parse().unwrap_or(Offered::Unknown),
            None => Offered::Absent,
        }
    }
}
