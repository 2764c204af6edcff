//! The doctor's look at the memory files.

use std::collections::BTreeMap;

use super::PlacedProblem;
use crate::core::{
    deck::Deck,
    learn::delivery::DeliveryRoutes,
    memory::{Memory, TierState},
    skill::problem::{Code, FileProblem, Problem},
    sys::{env::Env, text},
};

/// All that is wrong with any memory file.
pub fn problems(deck: &Deck, routes: &DeliveryRoutes) -> Vec<PlacedProblem> {
    let readers = readers(deck);
    let mut placed = Vec::new();
    for (name, memory) in &deck.memories {
        let reader = readers.get(name).copied();
        let mut problems = match reader {
            Some(index) => routes.problems(&deck.skills()[index], memory),
            None => memory.problems(),
        };
        problems.extend(masked_learnings(deck.env(), memory));
        if reader.is_none()
            && let Some(winner) = memory.winner()
        {
            let message = format!("nothing loads it: no skill here is named {name}");
            problems.push(Problem::new(Code::MemoryOrphan, message).in_file(&winner.path));
        }
        placed.extend(
            problems
                .into_iter()
                .map(|problem| PlacedProblem::from(problem).about(reader)),
        );
    }
    placed
}

/// For each memory's name, the position of the skill with the best status among those that read it.
fn readers(deck: &Deck) -> BTreeMap<String, usize> {
    let skills = deck.skills();
    let mut readers = BTreeMap::new();
    for (index, skill) in skills.iter().enumerate() {
        let name = skill.memory_name();
        if deck.memories.contains_key(&*name) {
            let best = readers.entry(name.into_owned()).or_insert(index);
            if skill.status() < skills[*best].status() {
                *best = index;
            }
        }
    }
    readers
}

/// A problem for each lower tier with a learning that the winning file lacks.
fn masked_learnings(env: &Env, memory: &Memory) -> Vec<FileProblem> {
    let mut problems = Vec::new();
    // An empty file that masks another is among the memory's own problems.
    let Some(winner) = memory
        .winner()
        .filter(|winner| !winner.learnings.is_empty())
    else {
        return problems;
    };
    let is_lost = |text: &str| winner.learnings.iter().all(|kept| kept.text != text);
    for file in memory.tiers() {
        if file.state == TierState::Masked
            && file
                .learnings
                .iter()
                .any(|learning| is_lost(&learning.text))
        {
            let message = format!(
                "it masks {} in {}",
                text::count(file.learnings.len(), "learning"),
                env.short(&file.path)
            );
            problems.push(Problem::new(Code::MemoryMasked, message).in_file(&winner.path));
        }
    }
    problems
}
