//! `set`.

use clap::Subcommand;

use crate::{
    cli::{Console, Exit, console::Cell, json},
    core::{
        context::Context,
        inspect::projects,
        install::{
            sets,
            sets::{SetChange, Sets},
        },
        sys::{error::Result, text},
    },
};

#[derive(Subcommand)]
pub enum SetCommand {
    /// Make these skills a set, so that they load only in the projects that use it
    Save {
        /// A new name, or that of a set to replace
        name: String,
        /// Names or paths of your own skills
        #[arg(value_name = "SKILL", required = true)]
        skills: Vec<String>,
    },
    /// Have this project use sets
    Use {
        /// As `set list` shows them
        #[arg(value_name = "NAME", required = true)]
        names: Vec<String>,
    },
    /// Have this project no longer use sets
    Drop {
        /// As `set list` shows them
        #[arg(value_name = "NAME", required = true)]
        names: Vec<String>,
    },
    /// Delete a set, so that its skills load everywhere again
    Delete {
        /// As `set list` shows it
        name: String,
    },
    /// List the sets, and each project's sets and cost
    List,
}

pub fn run(context: &Context, console: &mut Console, command: SetCommand) -> Result<Exit> {
    let env = &context.env;
    let listing = context.listing();
    let change = match command {
        SetCommand::Save { name, skills } => {
            SetChange::Save(name, listing.find_each(env, &skills)?)
        }
        SetCommand::Use { names } => SetChange::Use(names),
        SetCommand::Drop { names } => SetChange::Drop(names),
        SetCommand::Delete { name } => SetChange::Delete(name),
        SetCommand::List => return list(context, console),
    };
    let plan = sets::plan(env, &listing, &change)?;
    let applied = console.apply_summed_up(env, &plan)?;
    console.report(&plan, applied);
    Ok(Exit::Done)
}

fn list(context: &Context, console: &mut Console) -> Result<Exit> {
    let env = &context.env;
    let sets = Sets::load(env)?;
    if console.wants_json {
        console.json(&json::install::SetList::new(&sets));
        return Ok(Exit::Done);
    }
    if sets.sets.is_empty() {
        console.note("There are no sets. `skilldeck set save NAME SKILL…` makes one.");
        return Ok(Exit::Done);
    }

    let rows = sets.sets.iter().map(|(name, set)| {
        [
            Cell::plain(name),
            Cell::plain(text::count(set.projects.len(), "project")),
            Cell::plain(Vec::from_iter(set.skills.iter().map(String::as_str)).join(", ")),
        ]
    });
    console.table(["SET", "USED IN", "SKILLS"], rows.collect());
    console.line("");
    let projects = console.work(|monitor| Ok(projects::known(context, &sets, monitor)))?;
    let rows = projects.iter().map(|project| {
        [
            Cell::plain(env.short(&project.path)),
            Cell::plain(project.describe_cost()),
            Cell::plain(project.sets.join(", ")),
        ]
    });
    console.table(["PROJECT", "CATALOGUE", "SETS"], rows.collect());
    Ok(Exit::Done)
}
