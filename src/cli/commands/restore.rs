//! `restore` and `export`.

use std::path::PathBuf;

use clap::Args;
use indexmap::IndexSet;

use super::install::print_reviews;
use crate::{
    cli::{
        Exit,
        args::one_of,
        console::{Ask, Console},
        json, remedies,
    },
    core::{
        agent::Agent,
        context::Context,
        install::{
            exact_version::LostPin,
            lock_state::LockState,
            restore,
            transfer::{export, import},
        },
        sys::{error::Result, text},
    },
};

#[derive(Args)]
pub struct Restore {
    /// Link the skills for this agent; by default, for each that is present and needs it
    #[arg(long = "agent", value_name = "AGENT", value_delimiter = ',', value_parser = one_of::<Agent>(Agent::all()))]
    agents: Vec<Agent>,
    /// Change nothing, and exit with 1 if any skill differs from the lock
    #[arg(long, conflicts_with_all = ["from", "newest"])]
    check: bool,
    /// Where a pinned version no longer exists, take the source's newest
    #[arg(long)]
    newest: bool,
    /// Apply a file that `export` has made, instead of the project's lock
    #[arg(long, value_name = "FILE")]
    from: Option<PathBuf>,
    /// With --from, replace skills that were written or edited on this machine
    #[arg(long, requires = "from")]
    force: bool,
}

#[derive(Args)]
pub struct Export {
    /// Save it in this file
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
}

pub fn restore(context: &Context, console: &mut Console, args: Restore) -> Result<Exit> {
    let env = &context.env;
    if args.check {
        return check(context, console, &args.agents);
    }

    let request = restore::Request {
        agents: args.agents,
        lost_pin: if args.newest {
            LostPin::TakeNewest
        } else {
            LostPin::Skip
        },
    };
    let mut restoration = match args.from {
        Some(file) => {
            let request = import::Request {
                file: env.expand(file),
                restore: request,
                force: args.force,
            };
            console.work(|monitor| import::prepare(env, &request, monitor))?
        }
        None => console.work(|monitor| restore::prepare(env, &request, monitor))?,
    };

    restoration.complete(env, &context.listing())?;

    print_reviews(console, &restoration.packages);
    for skipped in &restoration.skipped {
        console.error(&skipped.report());
    }
    let has_only_failed = restoration.plan.is_empty() && !restoration.skipped.is_empty();
    let applied = !has_only_failed && console.apply(env, &restoration.plan, Ask::First)?;
    if console.wants_json {
        console.json(&json::install::Installed::new(
            &restoration.plan,
            applied,
            &restoration.skipped,
        ));
    }
    Ok(Exit::ok_if(restoration.skipped.is_empty()))
}

fn check(context: &Context, console: &mut Console, agents: &[Agent]) -> Result<Exit> {
    let skills = restore::check(&context.env, agents)?;
    let differing: Vec<_> = skills
        .iter()
        .filter(|skill| skill.lock_state != LockState::Locked)
        .collect();
    if console.wants_json {
        console.json(&json::install::LockCheck::new(&skills));
    } else if differing.is_empty() {
        console.line(format!(
            "No difference from the lock, which names {}.",
            text::count(skills.len(), "skill")
        ));
    } else {
        for skill in &differing {
            console.line(format!("{} {}", skill.name, skill.lock_state));
        }
        let remedies: IndexSet<_> = differing
            .iter()
            .map(|skill| remedies::words(&skill.lock_state.remedy()))
            .collect();
        for remedy in remedies {
            console.note(remedy);
        }
    }
    Ok(Exit::ok_if(differing.is_empty()))
}

pub fn export(context: &Context, console: &mut Console, args: &Export) -> Result<Exit> {
    let env = &context.env;
    let export =
        console.work(|monitor| export::Export::gather(env, &context.listing(), monitor))?;
    if let Some(path) = &args.output {
        let path = env.expand(path);
        let ask = if path.exists() {
            Ask::First
        } else {
            Ask::Never
        };
        console.carry_out(env, &export.plan_save(env, &path)?, ask)?;
        return Ok(Exit::Done);
    }

    console.keep_output_private();
    console.raw(&export.text);
    for note in export.notes(env) {
        console.warn(remedies::note(&note));
    }
    console.note(format!("Exported {}.", export.summary));
    Ok(Exit::Done)
}
