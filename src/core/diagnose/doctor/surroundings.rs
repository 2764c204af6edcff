//! The doctor's look at all that is neither a skill nor a memory file: the catalogue, the hooks and stored records.

use super::PlacedProblem;
use crate::core::{
    deck::Deck,
    host::{catalog::Catalog, hooks::Registration},
    install::lock,
    learn::{delivery::DeliveryRoutes, hook, inbox},
    skill::problem::Code,
    sys::{file, text},
};

/// All that is wrong with those.
pub fn problems(deck: &Deck, routes: &DeliveryRoutes) -> Vec<PlacedProblem> {
    let env = deck.env();
    let mut problems = Vec::new();

    let old_wave_root = env.project().join(".wave/skills");
    if old_wave_root.exists() {
        problems.push(PlacedProblem::new(
            Code::OldWaveFolder,
            "no host reads .wave/skills any more",
            old_wave_root,
        ));
    }

    let catalog = Catalog::new(&deck.listing, deck.context.budget());
    if catalog.gauge.is_over() {
        let message = format!("the catalogue is over budget: {}", catalog.summary());
        problems.push(PlacedProblem::new(Code::OverBudget, message, env.project()));
    }

    for registration in routes.hooks.values() {
        if let Registration::Broken { file, cause } = registration {
            problems.push(PlacedProblem::new(
                Code::BinaryNotFound,
                format!("skilldeck's hooks would not run: {cause}"),
                file,
            ));
        }
    }
    let log_file = hook::log::path(env);
    let log = file::read_text(&log_file).unwrap_or_default();
    if let Some(last) = log.lines().next_back() {
        let message = format!(
            "a hook failed {}, last at {last}",
            text::count(log.lines().count(), "time")
        );
        problems.push(PlacedProblem::new(Code::HookFailed, message, log_file));
    }

    if let Some((path, error)) = lock::unreadable(env) {
        problems.push(PlacedProblem::new(Code::Settings, error.message, path));
    }
    if let Err(error) = inbox::waiting(env) {
        problems.push(PlacedProblem::new(
            Code::Settings,
            error.message,
            inbox::folder(env),
        ));
    }
    problems
}
