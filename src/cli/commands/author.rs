//! `split` and `pack`.

use std::path::PathBuf;

use clap::Args;

use super::diagnose::Ignored;
use crate::{
    cli::{
        Exit,
        console::{Ask, Cell, Console},
        json,
    },
    core::{
        agent::Skill,
        author::{pack, split},
        context::Context,
        skill::sections,
        sys::{error::Result, outline::Tone},
    },
};

#[derive(Args)]
pub struct Split {
    /// A name or a path
    skill: String,
    /// The section to move; without it, the sections are listed
    #[arg(long, value_name = "HEADING", allow_hyphen_values = true)]
    section: Option<String>,
    /// When the model should read it, such as "a cone's temperature is asked for"
    #[arg(long, value_name = "TEXT", requires = "section")]
    when: Option<String>,
}

pub fn split(context: &Context, console: &mut Console, args: Split) -> Result<Exit> {
    let env = &context.env;
    let listing = context.listing();
    let skill = listing.find(env, &args.skill)?;
    let Some(section) = args.section else {
        return list_sections(console, &skill);
    };
    let request = split::Request {
        skill,
        section,
        when: args.when,
    };
    console.carry_out(env, &split::plan(env, &listing, &request)?, Ask::First)?;
    Ok(Exit::Done)
}

fn list_sections(console: &mut Console, skill: &Skill) -> Result<Exit> {
    let source = skill.source()?;
    let sections = sections::of(&source);
    if console.wants_json {
        console.json(&json::skills::Sections::new(&sections));
        return Ok(Exit::Done);
    }
    if sections.is_empty() {
        console.note(format!("{} has no headings.", skill.name()));
        return Ok(Exit::Done);
    }

    let mut rows = Vec::new();
    for section in &sections {
        rows.push([
            Cell::new(Tone::Quiet, section.line),
            Cell::plain(section.tokens),
            Cell::plain(section.heading()),
            Cell::new(
                Tone::Quiet,
                split::obstacle(&source, section).unwrap_or_default(),
            ),
        ]);
    }
    console.table(["LINE", "TOKENS", "SECTION", "CANNOT MOVE"], rows);
    Ok(Exit::Done)
}

#[derive(Args)]
pub struct Pack {
    /// A name or a path
    skill: String,
    /// The file to write, or a folder for it; by default, NAME.skill here
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    ignored: Ignored,
}

pub fn pack(context: &Context, console: &mut Console, args: Pack) -> Result<Exit> {
    let env = &context.env;
    let listing = context.listing();
    let request = pack::Request {
        skill: listing.find(env, &args.skill)?,
        output: args.output,
        rules: args.ignored.on_top_of_project(context)?,
    };
    // No confirmation is needed: the command names its output, and can overwrite only an earlier archive.
    console.carry_out(env, &pack::plan(env, &listing, &request)?, Ask::Never)?;
    Ok(Exit::Done)
}
