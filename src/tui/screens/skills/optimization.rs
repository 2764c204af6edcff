//! The Optimization pane's text.

use crate::{
    core::{
        optimize::{Optimization, OptimizationState, policy::Policy, score},
        sys::{diff, outline::Tone},
    },
    tui::{
        snapshot::Snapshot,
        text::{Doc, span},
        theme,
    },
};

/// The state of a skill's optimized version, and how that differs from the source.
pub fn doc(snapshot: &Snapshot, optimization: &Optimization, source: &str) -> Doc {
    let mut doc = Doc::default();
    let mut facts = optimization.outline();
    let state = facts.rows.remove(0);
    doc.line([
        span(&state.label, theme::tone(state.tone).patch(theme::STRONG)),
        span(&format!("  {}", state.text), theme::PLAIN),
    ]);

    if optimization.state == OptimizationState::Raw {
        let score = score::score(source);
        facts.row("score", format!("{:.2} static", score.value));
        for issue in &score.issues {
            facts.toned("", issue, Tone::Quiet);
        }
    }
    if optimization.state == OptimizationState::Optimized {
        facts.toned(
            "agents",
            "load the source until it is promoted",
            Tone::Warning,
        );
    }
    if let Some(policy) = snapshot.policy() {
        let policy = if optimization.is_promoted() {
            Policy::PromotedSource
        } else {
            policy
        };
        facts.toned("git", policy, Tone::Quiet);
    }
    doc.rows_of(&facts, &snapshot.keymap);

    if let Some((source, best)) = &optimization.texts {
        let changes = diff::lines(source, best);
        if !changes.is_empty() {
            doc.heading("From the source to the best");
            doc.diff(&changes);
        }
    }
    doc
}
