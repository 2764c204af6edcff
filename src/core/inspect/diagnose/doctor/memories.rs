//! The doctor's checks on the memory files.

use super::PlacedProblem;
use crate::core::{
    inspect::deck::Deck,
    learn::{
        delivery::DeliveryRoutes,
        memory,
        memory::{Memory, TierState},
        overview,
        status::MemoryStatus,
    },
    skill::problem::{Code, FileProblem, Problem},
    sys::{env::Env, text},
};

/// All that is wrong with any memory file.
pub fn problems(deck: &Deck, routes: &DeliveryRoutes) -> Vec<PlacedProblem> {
    let readers = overview::readers(&deck.listing, &deck.memories);
    let mut placed = Vec::new();
    for (name, memory) in &deck.memories {
        let reader = readers.get(name).copied();
        let mut problems = match reader {
            Some(index) => {
                MemoryStatus::new(routes, &deck.listing, &deck.skills()[index], memory.clone())
                    .problems
            }
            None => memory.problems(),
        };
        problems.extend(masked_learnings(deck.env(), memory));
        if reader.is_none()
            && let Some(winner) = memory.winner()
        {
            let message = format!("nothing loads it: no skill here is named {name}");
            problems.push(Problem::new(Code::MemoryOrphan, message).in_file(&winner.path));
        }
        for problem in problems {
            placed.push(PlacedProblem::from(problem).about(reader));
        }
    }
    for path in memory::files_in_subfolders(deck.env()) {
        let message =
            "these learnings count only in their own subfolder, where they mask the project's";
        placed.push(PlacedProblem::new(Code::MemoryInSubfolder, message, path));
    }
    placed
}

/// A problem for each lower tier with a learning that the winning file lacks.
fn masked_learnings(env: &Env, memory: &Memory) -> Vec<FileProblem> {
    let Some(winner) = memory.winner() else {
        return Vec::new();
    };
    // An empty file that masks another is among the memory's own problems.
    if winner.learnings.is_empty() {
        return Vec::new();
    }

    let mut problems = Vec::new();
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
