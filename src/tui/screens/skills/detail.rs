//! All that the three panes on the right show of the selected skill. It is loaded off the event loop.

use std::sync::Arc;

use crate::{
    core::{
        agent::Skill,
        inspect::{
            deck::options::SkillOptions,
            render::{Outputs, Prompt},
        },
        learn::{
            memory::{Memory, Tier, TierState, history, history::Sharing},
            status::MemoryStatus,
        },
        measure::{
            bench::Results,
            optimize::{LatestBench, Optimization, OptimizationState},
        },
        skill::{resources, resources::Resource, tokens},
        sys::error::{Error, Result},
    },
    tui::{
        messages::Tab,
        screens::skills::{optimization::Summary, prompt::tabs},
        snapshot::Snapshot,
        text::{Doc, highlight},
    },
};

/// The inputs that decide what the panes show. A loaded `Detail` is discarded if its query is no longer current.
#[derive(Debug, Clone, PartialEq)]
pub struct Query {
    pub snapshot_id: u64,
    /// The skill's position in that snapshot.
    pub skill: usize,
    pub tab: Tab,
    /// Whether the optimized text is to stand in for the source, if there is one.
    pub wants_optimized: bool,
    pub arguments: String,
    /// The outputs of the last run of the skill's commands.
    pub outputs: Option<Arc<Outputs>>,
    /// How often the skill was used, in words, on the details tab.
    pub usage: Option<String>,
    /// The results so far of a bench that is going on.
    pub running_bench: Option<Arc<Results>>,
}

/// What the panes show of one skill, as loaded for a query.
pub struct Detail {
    pub query: Query,
    pub skill: Skill,
    pub options: SkillOptions,
    /// Whether the optimized text stands in for the source.
    pub shows_optimized: bool,
    pub source: String,
    /// The prompt with its commands still pending, so that they can be run again.
    pub prompt: Result<Prompt>,
    /// The prompt with the outputs of the last run.
    pub filled_prompt: Result<Prompt>,
    pub tokens: usize,
    /// The text of the Prompt pane's tab.
    pub tab_doc: Doc,
    /// The skill's files, on the files tab only.
    pub files: Vec<Resource>,
    pub memory_status: Result<MemoryStatus>,
    /// The tiers that this project has a use for.
    pub tiers: Vec<Tier>,
    /// The tier to which a new learning goes.
    pub default_tier: Tier,
    /// Whether the winning memory file is committed.
    pub sharing: Option<Sharing>,
    pub optimization: Optimization,
    pub latest: Result<LatestBench>,
    /// The text of the Optimization pane.
    pub summary: Summary,
}

impl Detail {
    pub fn load(snapshot: &Snapshot, query: Query) -> Self {
        let deck = &snapshot.deck;
        let env = deck.env();
        let skill = deck.skills()[query.skill].clone();
        let optimization = deck.store.status(&skill);
        let own_source = skill.source();

        let best = if query.wants_optimized {
            optimization.best()
        } else {
            None
        };
        let shows_optimized = best.is_some();
        let source = best
            .or(own_source.as_deref().ok())
            .unwrap_or_default()
            .to_owned();
        let prompt = if shows_optimized {
            deck.optimized_prompt(&skill, &optimization, &query.arguments)
        } else {
            Prompt::new(env, &skill, &query.arguments)
        };
        let mut filled_prompt = prompt.clone();
        if let (Ok(prompt), Some(outputs)) = (&mut filled_prompt, &query.outputs) {
            prompt.fill(outputs);
        }

        let mut files = Vec::new();
        let tab_doc = match query.tab {
            Tab::Source if own_source.is_ok() => highlight::numbered(&source, "md"),
            // The rendered tab says why a source cannot be read.
            Tab::Rendered | Tab::Source => {
                tabs::rendered(snapshot, &skill, &filled_prompt, shows_optimized)
            }
            Tab::Files => {
                files = resources::of(skill.path(), skill.folder());
                tabs::files(&files)
            }
            Tab::Details => tabs::details(snapshot, &skill, query.usage.as_deref()),
        };

        let memory_status = MemoryStatus::of(env, &deck.listing, &skill);
        let latest = LatestBench::of(env, &skill);
        let memory = memory_status.as_ref().ok().map(|status| &status.memory);
        Self {
            options: SkillOptions::of(deck, &skill),
            tokens: filled_prompt
                .as_ref()
                .map_or(0, |prompt| tokens::estimate(&prompt.text())),
            tiers: memory.map(Memory::tiers_in_use).unwrap_or_default(),
            default_tier: memory.map_or(Tier::Project, |memory| memory.default_tier(env)),
            sharing: memory.and_then(|memory| history::sharing(env, memory.winner()?)),
            summary: Summary::new(
                snapshot,
                &optimization,
                &latest,
                query.running_bench.as_deref(),
                own_source.as_deref().unwrap_or_default(),
            ),
            query,
            skill,
            shows_optimized,
            source,
            prompt,
            filled_prompt,
            tab_doc,
            files,
            memory_status,
            optimization,
            latest,
        }
    }

    /// The results of the bench that is going on, or else of the latest.
    pub fn results(&self) -> Option<&Results> {
        match &self.query.running_bench {
            Some(running) => Some(running),
            None => self.latest.as_ref().ok()?.results.as_ref(),
        }
    }

    /// Whether the Memory pane has a file or a problem to show.
    pub fn has_memory(&self) -> bool {
        match &self.memory_status {
            Ok(status) => {
                !status.problems.is_empty()
                    || status
                        .memory
                        .tiers()
                        .iter()
                        .any(|file| file.state != TierState::Absent)
            }
            Err(_) => true,
        }
    }

    /// Whether the Optimization pane has results, a version or a problem to show.
    pub fn has_measurements(&self) -> bool {
        self.results().is_some()
            || self.latest.is_err()
            || self.optimization.state != OptimizationState::Raw
            || self.optimization.waiting.is_some()
    }

    /// Whether both lower panes are empty.
    pub fn is_plain(&self) -> bool {
        !self.has_memory() && !self.has_measurements()
    }

    /// Stands in where loading a skill has crashed.
    pub fn failed(snapshot: &Snapshot, query: Query, error: Error) -> Self {
        let skill = snapshot.skills()[query.skill].clone();
        let mut tab_doc = Doc::default();
        tab_doc.error(&error, &snapshot.keymap);
        Self {
            optimization: Optimization::raw(snapshot.deck.store.own_folder(&skill)),
            latest: Err(error.clone()),
            summary: Summary::default(),
            options: SkillOptions::default(),
            query,
            skill,
            shows_optimized: false,
            source: String::new(),
            prompt: Err(error.clone()),
            filled_prompt: Err(error.clone()),
            tokens: 0,
            tab_doc,
            files: Vec::new(),
            memory_status: Err(error),
            tiers: Vec::new(),
            default_tier: Tier::Project,
            sharing: None,
        }
    }
}
