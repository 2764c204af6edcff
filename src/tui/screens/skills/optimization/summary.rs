//! The pane's text around the grid.

use crate::{
    core::{
        inspect::deck::other_tools::OtherTool,
        measure::{
            bench::Results,
            optimize::{
                LatestBench, NextStep, Optimization, OptimizationState, policy::Policy,
                specmem::static_score,
            },
        },
        sys::{
            diff,
            error::Result,
            outline::{Section, Tone},
            text,
        },
    },
    tui::{
        keymap::{Keymap, SkillsAction},
        snapshot::Snapshot,
        text::{Doc, span},
        theme,
    },
};

/// The score, verdict and next step above the grid, and the details below it.
#[derive(Default)]
pub struct Summary {
    pub above_grid: Doc,
    pub below_grid: Doc,
}

impl Summary {
    /// `running` is the bench that is going on, if one is.
    pub fn new(
        snapshot: &Snapshot,
        optimization: &Optimization,
        latest: &Result<LatestBench>,
        running: Option<&Results>,
        source: &str,
    ) -> Self {
        let keys = &snapshot.keymap;
        let mut facts = optimization.outline();
        let state = facts.rows.remove(0);
        let mut above_grid = Doc::default();
        if optimization.state != OptimizationState::Raw || optimization.waiting.is_some() {
            above_grid.line([
                span(&state.label, theme::tone(state.tone).patch(theme::STRONG)),
                span(&format!("  {}", state.text), theme::PLAIN),
            ]);
        }

        let mut below_grid = Doc::default();
        let mut short = Section::new("");
        short
            .rows
            .extend(facts.rows.extract_if(.., |row| row.label == "score"));
        match (running, latest) {
            (Some(results), _) => {
                let progress = format!(
                    "{} of {} runs done",
                    results.finished_runs(),
                    results.planned_runs()
                );
                short.toned("bench", progress, Tone::Warning);
                above_grid.rows_of(&short, keys);
            }
            (None, Ok(latest)) => {
                add_verdict(&mut short, latest);
                short.row("next", next_step(latest.next_step(optimization), keys));
                above_grid.rows_of(&short, keys);
                if let Some(results) = &latest.results {
                    below_grid.sections(&[details_of(results)], keys);
                }
            }
            (None, Err(error)) => {
                above_grid.rows_of(&short, keys);
                above_grid.error(error, keys);
            }
        }

        below_grid.gap();
        add_artifact(&mut below_grid, snapshot, optimization, facts, source);
        Self {
            above_grid,
            below_grid,
        }
    }
}

fn add_verdict(short: &mut Section, latest: &LatestBench) {
    let Some(results) = &latest.results else {
        if short.rows.is_empty() {
            short.toned("score", "not measured", Tone::Quiet);
        }
        return;
    };
    let headline = results.headline();
    if latest.is_outdated {
        short.toned(
            "bench",
            format!("not of the present text: {headline}"),
            Tone::Quiet,
        );
    } else if results.is_sample {
        short.toned(
            "bench",
            format!("sample data: {headline}"),
            results.comparison().verdict.tone(),
        );
    } else {
        short.toned("bench", headline, results.comparison().verdict.tone());
    }
}

fn next_step(step: NextStep, keys: &Keymap) -> String {
    let optimize = keys.key(SkillsAction::Optimize);
    let bench = keys.key(SkillsAction::Bench);
    match step {
        NextStep::ReviewCandidate => format!("{optimize} reviews the candidate"),
        NextStep::Promote => format!("{optimize} promotes it; until then, agents load the source"),
        NextStep::DraftTasks => format!("{optimize} drafts tasks to measure it on"),
        NextStep::Bench => format!("{bench} measures it on its tasks"),
        NextStep::ImproveOnTasks => format!("{optimize} improves it on its tasks"),
    }
}

fn details_of(results: &Results) -> Section {
    let mut details = results.outline();
    details.row("run", text::ago(results.began_at, jiff::Timestamp::now()));
    for item in &results.left_out {
        details.toned("left out", item.describe(), Tone::Quiet);
    }
    details
}

/// Adds the rest of the facts on the optimized version, and how that differs from the source.
fn add_artifact(
    doc: &mut Doc,
    snapshot: &Snapshot,
    optimization: &Optimization,
    mut facts: Section,
    source: &str,
) {
    if !snapshot.deck.other_tools.contains(OtherTool::SpecMem) {
        return;
    }
    if optimization.state == OptimizationState::Raw {
        for issue in &static_score::of(source).issues {
            facts.toned("note ", issue, Tone::Quiet);
        }
    } else if let Some(policy) = snapshot.policy() {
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
}
