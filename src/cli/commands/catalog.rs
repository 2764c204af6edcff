//! `catalog`.

use clap::Args;

use crate::{
    cli::{
        Exit,
        console::{Console, Stream},
        json,
    },
    core::{
        context::Context,
        host::catalog::{Fit, Gauge},
        sys::{error::Result, outline::Tone},
    },
};

#[derive(Args)]
pub struct Catalog {
    /// In characters, instead of the host's or the settings'
    #[arg(long)]
    budget: Option<usize>,
}

pub fn run(context: &Context, console: &mut Console, args: &Catalog) -> Result<Exit> {
    let context = match args.budget {
        Some(characters) => &context.with_budget(characters),
        None => context,
    };
    let listing = context.listing();
    let catalog = context.catalog(&listing);
    if console.wants_json {
        console.json(&json::skills::Catalog::new(context.view, &catalog));
        return Ok(Exit::Done);
    }

    for entry in &catalog.entries {
        let cost = format!("{:>5}  ", entry.cost);
        let shown = if entry.text.is_empty() {
            entry.skill.name()
        } else {
            &entry.text
        };
        let text = shown.replace('\n', "\n       ");
        let cut = if entry.fit == Fit::Whole {
            String::new()
        } else {
            format!("  ({})", entry.fit)
        };
        console.styled(
            Stream::Out,
            &[
                (Tone::Quiet, &cost),
                (Tone::Plain, &text),
                (Tone::Warning, &cut),
            ],
        );
    }
    print_gauge(console, "", &catalog.gauge);
    for gauge in catalog.agents() {
        print_gauge(console, &format!("{}: ", gauge.view.rules().title), &gauge);
    }
    Ok(Exit::Done)
}

fn print_gauge(console: &mut Console, label: &str, gauge: &Gauge) {
    let tone = if gauge.is_over() {
        Tone::Warning
    } else {
        Tone::Plain
    };
    console.toned(Stream::Out, tone, &format!("{label}{}", gauge.summary()));
    for note in gauge.notes() {
        console.toned(Stream::Out, Tone::Quiet, &format!("  {note}"));
    }
}
