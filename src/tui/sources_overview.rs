//! What the Sources screen loads in the background. None of it fetches.

use std::{
    collections::BTreeSet,
    sync::{Arc, OnceLock},
};

use crate::{
    core::{
        inspect::search::{
            available::{Available, OfferId},
            meaning::Meaning,
            vectors,
            vectors::{Effort, Readiness},
        },
        install::provenance,
        review::Facts,
        skill::{frontmatter, repository::find::Offer},
        source::{package::Package, user_sources::KnownSource},
        sys::{error::Result, monitor::Monitor, outline::Section},
    },
    tui::{
        keymap::Keymap,
        snapshot::Snapshot,
        text::{Doc, markdown},
    },
};

/// The user's sources, as they were at one scan.
pub struct SourcesOverview {
    pub available: Available,
    /// The embedding model, which is loaded on the first search.
    meaning: OnceLock<Box<Meaning>>,
}

pub enum Loaded {
    Overview(Result<Arc<SourcesOverview>>),
    /// The skills of the overview that match a query, best first.
    Matches(Result<Vec<OfferId>>),
    /// The body of one skill.
    Text(Doc),
    /// The skills of one source that have a grave fact.
    Grave(BTreeSet<OfferId>),
    /// The model is ready, if there is one.
    Meaning,
}

impl SourcesOverview {
    pub fn load(snapshot: &Snapshot) -> Result<Arc<Self>> {
        let known = provenance::known_sources(snapshot.deck.env(), &snapshot.deck.listing)?;
        Ok(Arc::new(Self {
            available: Available::new(known),
            meaning: OnceLock::new(),
        }))
    }

    pub fn sources(&self) -> &[KnownSource] {
        &self.available.sources
    }

    pub fn offer(&self, place: OfferId) -> &Offer {
        self.available.offer(place)
    }

    /// Every skill of a source: first those that it offers, then those that it leaves out.
    pub fn places_of(&self, source: usize) -> impl Iterator<Item = OfferId> + use<> {
        let count = self.sources()[source].opened().map_or(0, |open| {
            open.contents.offers.len() + open.contents.left_out.len()
        });
        (0..count).map(move |skill| OfferId { source, skill })
    }

    /// Maps a skill's id in an earlier overview to its id in this one.
    pub fn place_of(&self, earlier: &Self, place: OfferId) -> Option<OfferId> {
        let source = self.position_of(&earlier.sources()[place.source])?;
        let folder = &earlier.offer(place).inside;
        self.places_of(source)
            .find(|own| self.offer(*own).inside == *folder)
    }

    pub fn position_of(&self, known: &KnownSource) -> Option<usize> {
        self.sources()
            .iter()
            .position(|own| own.source == known.source)
    }

    /// The skills whose names hold the query, and then the others that fit it.
    pub fn search(&self, query: &str) -> Result<Vec<OfferId>> {
        let part_of_name = query.trim().to_lowercase();
        let is_named = |place: &OfferId| {
            self.offer(*place)
                .name
                .to_lowercase()
                .contains(&part_of_name)
        };
        let all = (0..self.sources().len()).flat_map(|source| self.places_of(source));
        let mut places: Vec<_> = all
            .filter(|place| is_named(place) && self.offer(*place).omission.is_none())
            .collect();
        places.sort_by_key(|place| self.offer(*place).name.len());

        let ranked = self
            .available
            .search(query, self.meaning.get().map(Box::as_ref))?;
        for (place, _) in ranked {
            if !is_named(&place) {
                places.push(place);
            }
        }
        Ok(places)
    }

    /// Loads the model and makes the vectors. Where that fails, words alone are searched.
    pub fn prepare_meaning(&self, snapshot: &Snapshot) {
        let texts = || Ok(self.available.texts_to_encode());
        if let Ok(Readiness::Ready(meaning)) =
            vectors::prepare_for(snapshot.deck.env(), texts, Effort::All, &Monitor::default())
        {
            self.meaning.set(meaning).ok();
        }
    }

    pub fn grave_in(&self, source: usize) -> BTreeSet<OfferId> {
        let Some(copy) = self.sources()[source].opened() else {
            return BTreeSet::new();
        };
        let is_grave = |place: &OfferId| {
            Package::read(&copy.fetched, self.offer(*place))
                .is_ok_and(|package| Facts::of_tree(&package.tree).grave().next().is_some())
        };
        self.places_of(source).filter(is_grave).collect()
    }

    pub fn body_of(&self, place: OfferId, keys: &Keymap) -> Doc {
        let mut doc = Doc::default();
        if let Some(source) = self.sources()[place.source].opened()
            && let Ok(package) = Package::read(&source.fetched, self.offer(place))
        {
            let mut section = Section::new("");
            Facts::of_tree(&package.tree).describe(&mut section, "");
            doc.rows_of(&section, keys);
            doc.gap();
        }
        doc.nest(
            &[],
            markdown::render(frontmatter::body(&self.available.text(place))),
        );
        doc
    }
}
