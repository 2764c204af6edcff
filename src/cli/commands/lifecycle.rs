//! `new`, `remove`, `enable`, `disable` and `undo`.

use clap::Args;

use crate::{
    cli::{
        Exit,
        args::Placement,
        console::{Ask, Console},
    },
    core::{
        change::{self, Plan},
        context::Context,
        host::{Listing, Skill, Status},
        install::{
            add::{self, Destination, Options},
            create, remove,
            toggle::{self, Toggle},
        },
        sys::error::{Error, Result},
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
    placement: Placement,
}

pub fn new(context: &Context, console: &mut Console, args: New) -> Result<Exit> {
    let options = Options {
        destination: Destination::of(args.placement.project),
        agents: args.placement.agents,
        force: false,
    };
    let (plan, path) = create::plan(
        &context.env,
        &context.listing(),
        &args.name,
        args.description.as_deref(),
        &options,
    )?;
    if console.carry_out(&context.env, &plan, Ask::Never)? && !console.wants_json {
        console.line(path.to_string_lossy());
        add::loaded_by(context, &[args.name], options.destination)
            .iter()
            .for_each(|sentence| console.note(sentence));
    }
    Ok(Exit::Done)
}

#[derive(Args)]
pub struct Skills {
    /// Names or paths
    #[arg(value_name = "SKILL", required = true)]
    skills: Vec<String>,
}

fn change_skills(
    context: &Context,
    console: &mut Console,
    args: &Skills,
    plan: impl FnOnce(&Listing, &[Skill]) -> Result<Plan>,
) -> Result<Exit> {
    let listing = context.listing();
    let skills = args
        .skills
        .iter()
        .map(|name| listing.find(&context.env, name))
        .collect::<Result<Vec<_>>>()?;
    console
        .carry_out(&context.env, &plan(&listing, &skills)?, Ask::First)
        .map(|_| Exit::Done)
}

pub fn remove(context: &Context, console: &mut Console, args: &Skills) -> Result<Exit> {
    change_skills(context, console, args, |listing, skills| {
        remove::plan(&context.env, listing, skills)
    })
}

pub fn enable(context: &Context, console: &mut Console, args: &Skills) -> Result<Exit> {
    change_skills(context, console, args, |listing, skills| {
        // With the winner switched off another copy may win, and the name then means the one that is off.
        let off = |skill: &Skill| {
            listing
                .rivals(skill)
                .find(|rival| {
                    rival.status() == Status::Disabled
                        && args.skills.iter().any(|name| name == skill.name())
                })
                .cloned()
        };
        toggle::plan(
            &context.env,
            listing,
            &skills
                .iter()
                .cloned()
                .chain(skills.iter().filter_map(off))
                .collect::<Vec<_>>(),
            Toggle::Enable,
        )
    })
}

pub fn disable(context: &Context, console: &mut Console, args: &Skills) -> Result<Exit> {
    change_skills(context, console, args, |listing, skills| {
        toggle::plan(&context.env, listing, skills, Toggle::Disable)
    })
}

#[derive(Args)]
pub struct Undo {
    /// Drop the last change from the journal without touching a file, to reach those before it
    #[arg(long)]
    forget: bool,
}

pub fn undo(context: &Context, console: &mut Console, args: &Undo) -> Result<Exit> {
    let env = &context.env;
    if args.forget {
        let title = change::forget_last(env, |title| {
            match console.agrees(&format!("Forget how to undo \"{title}\"?"))? {
                true => Ok(!console.dry_run),
                false => Err(Error::refused("nothing was forgotten")),
            }
        })?;
        let plan = Plan::new(format!("Forget: {title}"));
        console.note(&plan.title);
        console.report(&plan, !console.dry_run);
        return Ok(Exit::Done);
    }
    let undo = change::plan_undo(env)?;
    let applied = console.settle(env, &undo.plan, Ask::First, || change::undo(env, &undo))?;
    console.report(&undo.plan, applied);
    Ok(Exit::Done)
}
