//! `update`.

use clap::{Args, ValueEnum};

use crate::{
    cli::{
        Exit,
        console::{Ask, Console},
        json,
    },
    core::{
        context::Context,
        install::update::{Resolution, Update as SkillUpdate, Updates},
        sys::{env::Env, error::Result},
    },
};

#[derive(Args)]
pub struct Update {
    /// By default, every installed skill
    #[arg(value_name = "SKILL")]
    skills: Vec<String>,
    /// Only report
    #[arg(long)]
    check: bool,
    /// How to settle conflicts
    #[arg(long)]
    resolve: Option<Resolve>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Resolve {
    /// Keep your lines
    Mine,
    /// Take the new version's lines
    New,
    /// Open each file in your editor
    Edit,
}

pub fn run(context: &Context, console: &mut Console, args: &Update) -> Result<Exit> {
    let env = &context.env;
    let listing = context.listing();
    let named = listing.find_each(env, &args.skills)?;
    let mut updates = console.work(|task| Updates::check(env, &listing, named, task))?;
    if updates.checked.is_empty() {
        console.note("No skill here was installed from a source.");
    }

    for checked in &mut updates.checked {
        if !args.check
            && let Ok(update) = &mut checked.update
        {
            resolve(env, console, update, args.resolve);
        }
        if let Some(error) = checked.error() {
            console.error(&error);
        }
        if !console.wants_json
            && let Ok(update) = &checked.update
        {
            console.line(format!("{} {}", checked.name, update.state()));
        }
    }

    let keep_hand_merged = |error| updates.keep_hand_merged(env, error);
    let plan = updates.plan(env, &listing).map_err(keep_hand_merged)?;
    let mut applied = false;
    if !args.check && !plan.is_empty() {
        applied = console
            .apply(env, &plan, Ask::First)
            .map_err(keep_hand_merged)?;
    }
    if console.wants_json {
        let change = json::changes::Change::new(&plan, applied);
        console.json(&json::changes::Updated::new(&updates, change));
    }
    Ok(Exit::ok_if(
        updates
            .checked
            .iter()
            .all(|checked| checked.error().is_none()),
    ))
}

/// Settles an update's conflicts as the flag says, or as the user answers. Without either, they stay.
fn resolve(env: &Env, console: &mut Console, update: &mut SkillUpdate, given: Option<Resolve>) {
    let resolution = match given.or_else(|| ask_how(console, update)) {
        Some(Resolve::Mine) => Resolution::KeepMine,
        Some(Resolve::New) => Resolution::TakeNew,
        Some(Resolve::Edit) => Resolution::Edit,
        None => return,
    };
    if let Err(error) = update.resolve(env, resolution) {
        console.error(&update.keep_hand_merged(env, error));
    }
}

fn ask_how(console: &mut Console, update: &SkillUpdate) -> Option<Resolve> {
    if !console.is_interactive() || !console.wants_questions() {
        return None;
    }
    console.note(update.refusal()?.message);
    let answer = console.prompt("Keep mine, take the new one, or edit? [mine/new/edit/SKIP]");
    Resolve::from_str(&answer, true).ok()
}
