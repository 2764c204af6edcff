//! One cell of the grid: what the agent answered and wrote, and how each check went.

use crate::{
    core::{
        agent::running::headless::Ending,
        learn::memory::{Memory, Tier},
        measure::bench::{Graded, Results, Run, Side},
        sys::text,
    },
    tui::{
        dialogs::{Item, Menu, Sheet},
        flows::{learnings, optimize},
        screens::skills::detail::Detail,
        step::Step,
        text::{Doc, span},
        theme,
    },
};

/// Shows the runs of one task with one version, and offers what can follow from them.
pub fn open(detail: &Detail, results: &Results, row: usize, side: Side) -> Step {
    let row = &results.rows[row];
    let cell = row.cell(side);

    let mut doc = Doc::default();
    if results.is_sample {
        doc.warning("This is sample data. No agent was run.");
    }
    let label = if row.is_model_written {
        "model-written task  "
    } else {
        "task  "
    };
    doc.hanging(
        [span(label, theme::QUIET)],
        [span(row.prompt.trim(), theme::PLAIN)],
    );
    if cell.runs.is_empty() {
        doc.gap();
        doc.text("None of its runs has finished yet.", theme::QUIET);
    }
    for (run, number) in cell.runs.iter().zip(1..) {
        doc.heading(&format!("Run {number} of {}", results.repeats));
        add_run(&mut doc, run);
    }

    let mut sheet = Sheet::new(format!("{} · {}", row.id, results.label_of(side)), doc);
    if let Ok(status) = &detail.memory_status
        && let Some(learn) = learn_from(&status.memory, detail.default_tier, &cell.failures())
    {
        sheet = sheet.button("a", "make a learning", learn);
    }
    if let Some(path) = &detail.optimization.waiting {
        sheet = sheet.button(
            "w",
            "review the candidate",
            optimize::review(&detail.skill, path),
        );
    }
    if detail.optimization.best().is_some() {
        sheet = sheet.button(
            "p",
            "promote the accepted version",
            optimize::promote(&detail.skill),
        );
    }
    Step::open(sheet)
}

fn add_run(doc: &mut Doc, run: &Run) {
    doc.text(&facts_of(run), theme::QUIET);
    for check in &run.checks {
        let sign = if check.passed {
            span("✓ ", theme::GOOD)
        } else {
            span("✗ ", theme::BAD)
        };
        doc.hanging(
            [sign],
            [
                span(&check.text, theme::PLAIN),
                span(&format!("  {}", check.reason), theme::QUIET),
            ],
        );
    }
    add_quotation(doc, "answer", &run.answer);
    for file in &run.files {
        add_quotation(
            doc,
            &file.path,
            file.text
                .as_deref()
                .unwrap_or("(Its content was not kept.)"),
        );
    }
}

fn facts_of(run: &Run) -> String {
    let activation = if run.was_activated {
        "skill loaded"
    } else {
        "skill not loaded"
    };
    let mut facts = vec![format!("score {:.2}", run.score()), activation.to_owned()];
    if run.ending != Ending::Answered {
        facts.push(run.ending.to_string());
    }
    if let Some(tokens) = run.tokens {
        facts.push(format!("{tokens} tokens"));
    }
    facts.push(format!("{:.1} s", run.seconds));
    if let Some(cost) = run.cost {
        facts.push(format!("${cost:.3}"));
    }
    facts.join(" · ")
}

fn add_quotation(doc: &mut Doc, title: &str, words: &str) {
    let mut quotation = Doc::default();
    quotation.text(words.trim_end(), theme::PLAIN);
    doc.line([span(title, theme::STRONG)]);
    doc.nest(&[span("│ ", theme::BORDER)], quotation);
}

/// Starts a learning from a failed check. Where several have failed, it first asks which.
fn learn_from(memory: &Memory, tier: Tier, failures: &[&Graded]) -> Option<Step> {
    let start_from = |check: &Graded| learnings::add(memory, tier, &text::one_line(&check.text));
    match failures {
        [] => None,
        [only] => Some(start_from(only)),
        several => {
            let items = several
                .iter()
                .map(|check| Item::new([span(&check.text, theme::PLAIN)]).step(start_from(check)));
            Some(Step::open(Menu::new(
                "Make a learning of which check?",
                "choose",
                items,
            )))
        }
    }
}
