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
        host::catalog::{self, Fit},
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
    let listing = context.listing();
    let catalog = catalog::Catalog::new(&listing, args.budget.or(context.budget()));
    if console.wants_json {
        console.json(&json::skills::Catalog::new(context.view, &catalog));
        return Ok(Exit::Done);
    }

    for entry in &catalog.entries {
        let cost = format!("{:>5}  ", entry.cost);
        let text = entry.text.replace('\n', "\n       ");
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
    let tone = if catalog.gauge.is_over() {
        Tone::Warning
    } else {
        Tone::Plain
    };
    console.toned(Stream::Out, tone, &catalog.summary());
    Ok(Exit::Done)
}
