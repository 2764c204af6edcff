//! `adopt`.

use std::path::PathBuf;

use clap::Args;

use super::hunks;
use crate::{
    cli::{Console, Exit, json},
    core::{
        agent::{Listing, placement::Destination},
        context::Context,
        install::{
            adopt,
            adopt::{Adoption, Copies},
        },
        source::Source,
        sys::{editor, env::Env, error::Result},
    },
};

#[derive(Args)]
pub struct Adopt {
    /// By default, all of your own; a plugin's skills are taken out of it, and it is switched off
    #[arg(value_name = "SKILL")]
    skills: Vec<String>,
    /// Look for origins here too, beside your sources and marketplaces; may be repeated
    #[arg(long, value_name = "SOURCE")]
    from: Vec<std::ffi::OsString>,
    /// Take the project's skills instead of your own
    #[arg(long)]
    project: bool,
    /// Keep the copy in this folder, and drop the others of that skill; may be repeated
    #[arg(long, value_name = "PATH")]
    keep: Vec<PathBuf>,
}

pub fn run(context: &Context, console: &mut Console, args: &Adopt) -> Result<Exit> {
    let env = &context.env;
    let listing = context.listing();
    let request = adopt::Request {
        skills: listing.find_each(env, &args.skills)?,
        destination: if args.project {
            Destination::Project
        } else {
            Destination::User
        },
        sources: args
            .from
            .iter()
            .map(|written| Source::from_argument(env, written))
            .collect::<Result<_>>()?,
        is_offline: false,
    };
    let mut adoption =
        console.work(|monitor| Adoption::prepare(env, &listing, &request, monitor))?;
    for path in &args.keep {
        adoption.keep(env, path)?;
    }
    if console.is_interactive() && console.wants_questions() {
        for group in &mut adoption.groups {
            settle(env, console, group);
        }
    }

    let outcome = apply(env, console, &listing, &adoption);
    match outcome {
        Err(error) if !adoption.hand_merged().is_empty() => {
            Err(editor::keep_draft(env, &adoption.hand_merged(), error))
        }
        outcome => outcome,
    }
}

fn settle(env: &Env, console: &mut Console, group: &mut Copies) {
    while !group.is_settled() {
        console.note(format!("The copies of {} disagree.", group.name));
        let sides = group.sides(env);
        hunks::settle(env, console, &mut group.merge, &sides);
        if !group.is_settled() {
            return;
        }
        group.go_on();
    }
}

fn apply(env: &Env, console: &mut Console, listing: &Listing, adoption: &Adoption) -> Result<Exit> {
    let planned = adoption.plan(env, listing)?;
    if !planned.plan.is_empty() {
        console.sections(
            console.preview_stream(),
            std::slice::from_ref(&planned.summary),
        );
    }
    for error in &planned.errors {
        console.error(error);
    }
    let applied = console.apply_summed_up(env, &planned.plan)?;
    if applied {
        adoption.keep_sources();
    }
    if console.wants_json {
        console.json(&json::install::Adopted::new(
            env, adoption, &planned, applied,
        ));
    }
    Ok(Exit::ok_if(planned.errors.is_empty()))
}
