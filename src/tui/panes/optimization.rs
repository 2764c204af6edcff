//! The Optimization pane's text.

use crate::{
    core::{
        optimize::{Optimization, OptimizationState, policy::Policy, score},
        sys::{diff, outline::Tone},
    },
    tui::{
        text::{Doc, span},
        theme,
    },
};

pub fn doc(status: &Optimization, source: &str, policy: Option<Policy>) -> Doc {
    let (mut doc, mut section) = (Doc::default(), status.outline());
    let state = section.rows.remove(0);
    doc.line([
        span(&state.label, theme::tone(state.tone).patch(theme::STRONG)),
        span(&format!("  {}", state.text), theme::PLAIN),
    ]);
    if status.state == OptimizationState::Raw {
        let score = score::score(source);
        section.row("score", format!("{:.2} static", score.value));
        score
            .issues
            .iter()
            .for_each(|issue| section.toned("", issue, Tone::Quiet));
    }
    if status.state == OptimizationState::Optimized {
        section.toned(
            "agents",
            "load the source until it is promoted",
            Tone::Warning,
        );
    }
    policy
        .into_iter()
        .for_each(|policy| section.toned("git", policy, Tone::Quiet));
    doc.rows_of(&section);
    let changes = status
        .texts
        .as_ref()
        .map(|(source, best)| diff::lines(source, best))
        .unwrap_or_default();
    if !changes.is_empty() {
        doc.heading("From the source to the best");
        doc.diff(&changes);
    }
    doc
}
