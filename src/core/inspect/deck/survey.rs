//! Each skill's size and source. These need its whole file and its records, so a list fills them in later.

use std::{path::Path, sync::Arc};

use foldhash::HashMap;
use rayon::prelude::*;

use super::Deck;
use crate::core::{
    agent::Skill,
    install::provenance::ProvenanceReader,
    skill::{frontmatter, tokens},
};

/// The size and the source of every skill of a deck.
#[derive(Debug, Default)]
pub struct Survey {
    by_file: HashMap<Arc<Path>, SizeAndSource>,
}

#[derive(Debug)]
struct SizeAndSource {
    tokens: usize,
    source: Option<String>,
}

impl Survey {
    /// Reads every skill.
    pub fn of(deck: &Deck) -> Self {
        let read = |reader: &mut ProvenanceReader, skill: &Skill| {
            let provenance = reader.provenance(skill).ok().flatten();
            let entry = SizeAndSource {
                tokens: tokens::estimate(frontmatter::body(&skill.source().unwrap_or_default())),
                source: provenance.map(|provenance| provenance.source.location.label(deck.env())),
            };
            (skill.file.real.clone(), entry)
        };
        let by_file = deck
            .skills()
            .par_iter()
            .map_init(|| ProvenanceReader::new(deck.env()), read)
            .collect();
        Self { by_file }
    }

    /// The estimated tokens of a skill's body.
    pub fn tokens(&self, skill: &Skill) -> Option<usize> {
        Some(self.by_file.get(&skill.file.real)?.tokens)
    }

    /// The skill's plugin, or the short name of the source that it was installed from.
    pub fn source<'a>(&'a self, skill: &'a Skill) -> Option<&'a str> {
        match skill.plugin_name() {
            Some(plugin) => Some(plugin),
            None => self.by_file.get(&skill.file.real)?.source.as_deref(),
        }
    }
}
