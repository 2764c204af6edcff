//! `new`, `remove`, `move`, `enable`, `disable` and `undo`.

use clap::Args;
use jiff::Timestamp;

use crate::{
    cli::{
        Exit,
        args::{PlacementArgs, one_of},
        console::{Ask, Cell, Console},
        json,
    },
    core::{
        agent::placement::{Destination, Placement},
        author::create,
        change,
        change::{PastChange, Plan},
        context::Context,
        install::{relocate, remove},
        switch,
        switch::Toggle,
        sys::{
            env::Env,
            error::{Error, Result},
            outline::Tone,
            text,
        },
    },
};

#[derive(Args)]
pub struct New {
    /// Lower-case letters, digits and hyphens
    name: String,
    /// What it does and when to use it
    #[arg(long)]
    description: Option<String>,
    #[command(flatten)]
    placement: PlacementArgs,
}

pub fn new(context: &Context, console: &mut Console, args: New) -> Result<Exit> {
    let env = &context.env;
    let request = create::Request {
        name: args.name,
        description: args.description,
        placement: args.placement.into_placement(context)?,
    };
    let creation = create::plan(env, &context.listing(), &request)?;
    if console.carry_out(env, &creation.plan, Ask::Never)? && !console.wants_json {
        console.line(creation.first_file(env).to_string_lossy());
    }
    Ok(Exit::Done)
}

#[derive(Args)]
pub struct Skills {
    /// Names or paths
    #[arg(value_name = "SKILL", required = true)]
    skills: Vec<String>,
}

pub fn remove(context: &Context, console: &mut Console, args: &Skills) -> Result<Exit> {
    let env = &context.env;
    let listing = context.listing();
    let plan = remove::plan(env, &listing, &listing.find_each(env, &args.skills)?)?;
    console.carry_out(env, &plan, Ask::First)?;
    Ok(Exit::Done)
}

#[derive(Args)]
pub struct Move {
    #[command(flatten)]
    named: Skills,
    /// Whose they are to be
    #[arg(long, value_parser = one_of([Destination::Project, Destination::User]))]
    to: Destination,
}

pub fn relocate(context: &Context, console: &mut Console, args: &Move) -> Result<Exit> {
    let env = &context.env;
    let listing = context.listing();
    let skills = listing.find_each(env, &args.named.skills)?;
    let relocation = relocate::plan(env, &listing, &skills, args.to)?;
    console.carry_out(env, &relocation.plan, Ask::First)?;
    Ok(Exit::Done)
}

#[derive(Args)]
pub struct Enable {
    #[command(flatten)]
    named: Skills,
    /// Only link them into this agent's folder, such as claude or kiro
    #[arg(long = "agent", value_name = "AGENT", value_delimiter = ',')]
    agents: Vec<String>,
}

pub fn enable(context: &Context, console: &mut Console, args: Enable) -> Result<Exit> {
    let env = &context.env;
    let listing = context.listing();
    let request = if args.agents.is_empty() {
        switch::Request::Named(args.named.skills, Toggle::Enable)
    } else {
        let wanted = Placement::for_names(&args.agents, &context.other_agents())?;
        switch::Request::Link(listing.find_each(env, &args.named.skills)?, wanted)
    };
    console.carry_out(env, &switch::plan(env, &listing, &request)?, Ask::First)?;
    Ok(Exit::Done)
}

pub fn disable(context: &Context, console: &mut Console, args: Skills) -> Result<Exit> {
    let request = switch::Request::Named(args.skills, Toggle::Disable);
    let plan = switch::plan(&context.env, &context.listing(), &request)?;
    console.carry_out(&context.env, &plan, Ask::First)?;
    Ok(Exit::Done)
}

#[derive(Args)]
pub struct Undo {
    /// Drop the last change from the journal without touching a file, to reach those before it
    #[arg(long)]
    forget: bool,
    /// Only list the changes that can be undone, the newest first
    #[arg(long, conflicts_with = "forget")]
    list: bool,
}

pub fn undo(context: &Context, console: &mut Console, args: &Undo) -> Result<Exit> {
    let env = &context.env;
    if args.list {
        list_changes(console, &PastChange::all(env)?);
        return Ok(Exit::Done);
    }
    if args.forget {
        return forget(env, console);
    }
    let undo = change::plan_undo(env)?;
    let applied =
        console.apply_with(env, &undo.plan, Ask::First, |env| change::undo(env, &undo))?;
    console.report(&undo.plan, applied);
    Ok(Exit::Done)
}

fn list_changes(console: &mut Console, changes: &[PastChange]) {
    if console.wants_json {
        console.json(&json::changes::PastChanges::new(changes));
    } else if changes.is_empty() {
        console.note("There is nothing to undo.");
    } else {
        let now = Timestamp::now();
        let rows = changes.iter().map(|change| {
            [
                Cell::new(Tone::Quiet, text::ago(change.at, now)),
                Cell::plain(change.reach),
                Cell::plain(&change.title),
            ]
        });
        console.table(["WHEN", "SCOPE", "CHANGE"], rows.collect());
    }
}

fn forget(env: &Env, console: &mut Console) -> Result<Exit> {
    let last = PastChange::last(env)?;
    if !console.agrees(&format!("Forget how to undo \"{}\"?", last.title))? {
        return Err(Error::refused("nothing was forgotten"));
    }
    if !console.dry_run {
        last.forget(env)?;
    }
    let plan = Plan::new(format!("Forget: {}", last.title));
    console.note(&plan.title);
    console.report(&plan, !console.dry_run);
    Ok(Exit::Done)
}
