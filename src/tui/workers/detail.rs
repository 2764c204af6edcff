//! All that the three panes on the right show of the selected skill.

use std::sync::Arc;

use super::Snapshot;
use crate::{
    core::{
        host::Skill,
        learn::status::MemoryStatus,
        memory::{
            Tier,
            history::{self, Sharing},
        },
        optimize::{Optimization, policy::Policy},
        render::{Outputs, Prompt},
        skill::{
            resources::{self, Resource},
            tokens,
        },
        sys::error::{Error, Result},
        usage::Uses,
    },
    tui::{
        panes::{
            optimization,
            prompt::{self, Tab},
        },
        text::{Doc, highlight},
    },
};

/// An answer counts only while its query is still the current one.
#[derive(Debug, Clone, PartialEq)]
pub struct Query {
    pub snapshot: u64,
    pub skill: usize,
    pub tab: Tab,
    pub optimized: bool,
    pub arguments: String,
    pub outputs: Option<Arc<Outputs>>,
    pub uses: Option<Option<Uses>>,
}

pub struct Detail {
    pub query: Query,
    pub skill: Skill,
    pub source: String,
    /// With its commands still pending, so that they can be run again.
    pub prompt: Result<Prompt>,
    /// With the outputs of the last run.
    pub filled: Result<Prompt>,
    pub shows_optimized: bool,
    pub tokens: usize,
    /// The text of the Prompt pane's tab.
    pub doc: Doc,
    pub files: Vec<Resource>,
    pub memory_status: Result<MemoryStatus>,
    pub default_tier: Tier,
    pub sharing: Option<Sharing>,
    pub status: Optimization,
    pub optimization: Doc,
}

impl Detail {
    pub fn load(snapshot: &Snapshot, query: Query) -> Self {
        let (deck, env, skill) = (
            &snapshot.deck,
            snapshot.deck.env(),
            snapshot.deck.skills()[query.skill].clone(),
        );
        let (status, own) = (deck.store.status(&skill), skill.source());
        let best = status.best().filter(|_| query.optimized);
        let prompt = Prompt::new(env, &skill, &query.arguments).map(|prompt| {
            best.map_or(prompt, |best| {
                Prompt::of_text(env, &skill, best.as_bytes(), &query.arguments)
            })
        });
        let mut filled = prompt.clone();
        filled
            .iter_mut()
            .zip(&query.outputs)
            .for_each(|(prompt, outputs)| prompt.fill(outputs));
        let source = best.or(own.as_deref().ok()).unwrap_or_default().to_owned();
        let files = if query.tab == Tab::Files {
            resources::of(skill.path(), skill.folder())
        } else {
            Vec::new()
        };
        let doc = match query.tab {
            Tab::Source if own.is_ok() => highlight::numbered(&source, "md"),
            Tab::Rendered | Tab::Source => prompt::rendered(env, &skill, &filled, best.is_some()),
            Tab::Files => prompt::files(&files),
            Tab::Details => prompt::details(deck, &skill, query.uses),
        };
        let memory_status = MemoryStatus::of(env, &deck.listing, &skill);
        let memory = memory_status
            .as_ref()
            .ok()
            .map(|memory_status| &memory_status.memory);
        let policy = snapshot.policy().map(|policy| {
            if status.is_promoted() {
                Policy::PromotedSource
            } else {
                policy
            }
        });
        Self {
            tokens: filled
                .as_ref()
                .map_or(0, |prompt| tokens::estimate(&prompt.text())),
            shows_optimized: best.is_some(),
            default_tier: memory.map_or(Tier::Project, |memory| memory.default_tier(env)),
            sharing: memory.and_then(|memory| history::sharing(env, memory.winner()?)),
            optimization: optimization::doc(&status, own.as_deref().unwrap_or_default(), policy),
            query,
            skill,
            source,
            prompt,
            filled,
            doc,
            files,
            memory_status,
            status,
        }
    }

    /// Stands in where loading a skill has crashed.
    pub fn failed(snapshot: &Snapshot, query: Query, error: Error) -> Self {
        let (skill, mut doc) = (snapshot.deck.skills()[query.skill].clone(), Doc::default());
        doc.error(&error);
        Self {
            status: Optimization::raw(snapshot.deck.store.own_folder(&skill)),
            query,
            skill,
            source: String::new(),
            prompt: Err(error.clone()),
            filled: Err(error.clone()),
            shows_optimized: false,
            tokens: 0,
            doc,
            files: Vec::new(),
            memory_status: Err(error),
            default_tier: Tier::Project,
            sharing: None,
            optimization: Doc::default(),
        }
    }
}
