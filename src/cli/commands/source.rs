//! `source`.

use std::ffi::OsString;

use clap::Subcommand;

use crate::{
    cli::{
        Exit,
        console::{Ask, Cell, Console, Stream},
        json,
    },
    core::{
        context::Context,
        install::provenance,
        source::{Source, copy::SourceCopy, fetch::cache, user_sources, user_sources::KnownSource},
        sys::{error::Result, outline::Tone, text},
    },
};

#[derive(Subcommand)]
pub enum Command {
    /// Fetch a source, and keep a copy of it
    Add {
        /// Any source that `add` takes
        source: OsString,
    },
    /// List the sources that you have added or installed from, and your agents' marketplaces
    List,
    /// Take a source off the list; its installed skills stay
    Remove {
        /// Its name in the list, or its address
        source: String,
    },
    /// Bring the kept copies up to date
    Fetch {
        /// By default, every source
        #[arg(value_name = "SOURCE")]
        sources: Vec<String>,
    },
}

pub fn run(context: &Context, console: &mut Console, command: Command) -> Result<Exit> {
    let env = &context.env;
    let known = || provenance::known_sources(env, &context.listing());
    match command {
        Command::Add { source } => {
            let address = Source::from_argument(env, &source)?;
            let open = console.work(|monitor| SourceCopy::fetch(env, &address, monitor))?;
            if !console.dry_run {
                cache::keep(&open.fetched)?;
            }
            console.carry_out_fresh(env, || user_sources::plan_add(env, &open))?;
        }
        Command::List => list(console, &known()?),
        Command::Remove { source } => {
            let known = known()?;
            let entry = user_sources::find(env, &known, &source)?;
            if console.carry_out(env, &user_sources::plan_remove(env, entry)?, Ask::Never)? {
                user_sources::forget_copy(env, entry);
            }
        }
        Command::Fetch { sources } => return fetch(context, console, &known()?, &sources),
    }
    Ok(Exit::Done)
}

fn list(console: &mut Console, known: &[KnownSource]) {
    if console.wants_json {
        console.json(&json::install::Sources::new(known));
    } else if known.is_empty() {
        console.note("You have no source yet. `skilldeck source add SOURCE` adds one, such as:");
        for (address, contents) in user_sources::SUGGESTED {
            console.styled(
                Stream::Err,
                &[
                    (Tone::Plain, &format!("  {address:26}")),
                    (Tone::Quiet, contents),
                ],
            );
        }
    } else {
        let rows = known.iter().map(|entry| {
            [
                Cell::plain(&entry.label),
                Cell::plain(entry.describe_copy()),
                Cell::plain(entry.describe_origin()),
            ]
        });
        console.table(["SOURCE", "COPY", "LISTED AS"], rows.collect());
    }
}

fn fetch(
    context: &Context,
    console: &mut Console,
    known: &[KnownSource],
    names: &[String],
) -> Result<Exit> {
    let env = &context.env;
    let mut chosen = Vec::new();
    for name in names {
        chosen.push(user_sources::find(env, known, name)?);
    }
    if names.is_empty() {
        chosen.extend(known);
    }

    let mut exit = Exit::Done;
    if console.dry_run {
        console.note(format!(
            "This would fetch {}.",
            text::count(chosen.len(), "source")
        ));
    } else {
        let addresses: Vec<_> = chosen.iter().map(|entry| entry.source.clone()).collect();
        let outcomes = console.work(|monitor| Ok(user_sources::fetch(env, &addresses, monitor)))?;
        for error in outcomes.into_iter().filter_map(Result::err) {
            console.error(&error);
            exit = Exit::NotOk;
        }
    }
    list(
        console,
        &provenance::known_sources(env, &context.listing())?,
    );
    Ok(exit)
}
