//! `catalog`.

use clap::Args;

use crate::{
    cli::{
        Exit,
        console::{Ask, Console, Stream},
        json,
    },
    core::{
        agent::{
            catalog::{Fit, Gauge},
            placement::Destination,
        },
        context::Context,
        inspect::{
            budget::{CatalogCosts, LevelChanges, fit},
            usage::Usage,
        },
        switch::levels,
        sys::{error::Result, outline::Tone},
    },
};

#[derive(Args)]
pub struct Catalog {
    /// In characters, instead of the agent's or the settings'
    #[arg(long)]
    budget: Option<usize>,
    /// Lower the fewest unused skills that it takes to fit the budget
    #[arg(long)]
    fit: bool,
    /// Make that change for this project alone
    #[arg(long, requires = "fit")]
    project: bool,
}

pub fn run(context: &Context, console: &mut Console, args: &Catalog) -> Result<Exit> {
    if args.fit {
        return fit(context, console, args);
    }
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

/// In the `all` view, this fits the catalogue of the fullest agent.
fn fit(context: &Context, console: &mut Console, args: &Catalog) -> Result<Exit> {
    let env = &context.env;
    let listing = context.listing();
    let mut costs = CatalogCosts::all(context, &listing).remove(0);
    if let Some(characters) = args.budget {
        let view = costs.gauge.view;
        let context = context.clone().with_view(view).with_budget(characters);
        costs = CatalogCosts::of(&context, &listing.in_view(view));
    }
    let usage = console.work(|monitor| Usage::read(env, &listing, monitor))?;
    let proposal = fit::propose(
        &costs,
        &usage,
        LevelChanges::default(),
        fit::NewSkills::Spare,
    )?;

    let destination = if args.project {
        Destination::Project
    } else {
        Destination::User
    };
    let choices = costs.choices(&proposal.changes);
    let mut plan = levels::plan(env, &listing, &choices, destination)?;
    plan.note(costs.describe_total(&proposal.changes));
    if costs.gauge.is_over() {
        plan.note(usage.describe_record());
    }
    if let Some(shortfall) = proposal.describe_shortfall(&costs) {
        plan.note(shortfall);
    }
    console.carry_out(env, &plan, Ask::First)?;
    Ok(Exit::ok_if(proposal.shortfall == 0))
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
