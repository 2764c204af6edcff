//! Cancelling slow jobs.

use crate::tui::{
    dialogs::{Item, Menu},
    jobs::Jobs,
    step::Step,
    text::span,
    theme,
};

/// Cancels the slow job, or asks which one where there are several.
pub fn one(jobs: &Jobs) -> Step {
    match jobs.slow()[..] {
        [only] => Step::Cancel(only.id),
        _ => offer(jobs).unwrap_or_else(|| Step::say("No work is going on.")),
    }
}

/// Lists the slow jobs, if there are any, for the user to cancel one.
pub fn offer(jobs: &Jobs) -> Option<Step> {
    let mut items = Vec::new();
    for job in jobs.slow() {
        let mut spans = vec![span(job.title(), theme::PLAIN)];
        if job.progress.is_some() {
            spans.push(span(&format!("  {}", job.status()), theme::QUIET));
        }
        items.push(Item::new(spans).step(Step::Cancel(job.id)));
    }
    if items.is_empty() {
        return None;
    }
    Some(Step::open(Menu::new(
        "Work that is going on",
        "cancel it",
        items,
    )))
}
