//! `update`.

use clap::{Args, ValueEnum};
use foldhash::HashSet;

use super::hunks;
use crate::{
    cli::{
        Exit,
        console::{Ask, Console},
        json,
    },
    core::{
        context::Context,
        install::update::{Resolution, Update as SkillUpdate, UpdateState, Updates},
        sys::{
            env::Env,
            error::{Error, Result},
            outline::Tone,
            text,
        },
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
    /// Print what each source has changed, line by line
    #[arg(long)]
    diff: bool,
    /// How to settle conflicts
    #[arg(long, conflicts_with = "check")]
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
    let mut updates = console.work(|monitor| Updates::check(env, &listing, named, monitor))?;
    if updates.checked.is_empty() {
        console.note("No skill here was installed from a source.");
    }

    if !console.dry_run {
        updates.keep_sources();
    }
    if !args.check {
        for checked in &mut updates.checked {
            if let Ok(update) = &mut checked.update {
                resolve(env, console, update, args.resolve);
            }
        }
    }

    let chosen = review(env, console, &updates, args);
    for sentence in updates.describe_new_skills(env) {
        console.toned(console.report_stream(), Tone::Plain, &sentence);
    }

    let keep_hand_merged = |error| updates.keep_hand_merged(env, error);
    let plan = updates
        .plan(env, &listing, &chosen)
        .map_err(keep_hand_merged)?;
    let mut applied = false;
    if !args.check && !plan.is_empty() {
        console.ensure_can_ask().map_err(keep_hand_merged)?;
        applied = console
            .apply(env, &plan, Ask::Never)
            .map_err(keep_hand_merged)?;
    } else if !args.check && !updates.available().is_empty() {
        return Err(Error::refused("nothing was written"));
    }

    if console.wants_json {
        let change = json::changes::Change::new(&plan, applied);
        console.json(&json::install::Updated::new(&updates, change));
    }
    let is_ok = updates
        .checked
        .iter()
        .all(|checked| checked.error().is_none());
    Ok(Exit::ok_if(is_ok))
}

/// Reports on each skill, and returns the updates that the user accepts, or all of them if no question is asked.
fn review<'a>(
    env: &Env,
    console: &mut Console,
    updates: &'a Updates,
    args: &Update,
) -> Vec<&'a SkillUpdate> {
    let mut asks = !args.check && console.is_interactive() && console.wants_questions();
    let mut reported = HashSet::default();
    let mut chosen = Vec::new();
    for checked in &updates.checked {
        if let Some(error) = checked.error()
            && reported.insert(error.message.clone())
        {
            console.error(&error);
        }
        let Ok(update) = &checked.update else {
            continue;
        };

        let headline = format!("{} {}", checked.name, update.state());
        match &update.summary {
            Some(summary) => {
                console.sections(console.report_stream(), &[summary.outline(&headline)])
            }
            None if console.wants_json => {}
            None => console.line(headline),
        }
        if args.diff {
            print_diff(console, update);
        }
        if update.state() != UpdateState::Available {
            continue;
        }

        let answer = if asks {
            ask_whether(console, update)
        } else {
            Answer::Yes
        };
        match answer {
            Answer::Yes => chosen.push(update),
            Answer::YesToAll => {
                asks = false;
                chosen.push(update);
            }
            Answer::No if update.hand_merged().next().is_some() => {
                let declined = Error::refused(format!("{} was not updated", update.name));
                console.error(&update.keep_hand_merged(env, declined));
            }
            Answer::No => {}
        }
    }
    chosen
}

enum Answer {
    Yes,
    YesToAll,
    No,
}

fn ask_whether(console: &mut Console, update: &SkillUpdate) -> Answer {
    loop {
        let answer = console.prompt(&format!("Update {}? [y/N/diff/all]", update.name));
        match answer.as_str() {
            "y" | "yes" => return Answer::Yes,
            "a" | "all" => return Answer::YesToAll,
            "d" | "diff" => print_diff(console, update),
            _ => return Answer::No,
        }
    }
}

fn print_diff(console: &mut Console, update: &SkillUpdate) {
    let stream = console.report_stream();
    for file in update.summary.iter().flat_map(|summary| &summary.files) {
        console.toned(
            stream,
            Tone::Warning,
            &format!("{} {}/{}", file.effect, update.name, file.path.display()),
        );
        console.diff(stream, &file.diff);
    }
}

/// Resolves an update's conflicts as `--resolve` says, or hunk by hunk on a terminal. With neither, they stay unresolved.
fn resolve(env: &Env, console: &mut Console, update: &mut SkillUpdate, given: Option<Resolve>) {
    let resolution = match given {
        Some(Resolve::Mine) => Resolution::KeepMine,
        Some(Resolve::New) => Resolution::TakeNew,
        Some(Resolve::Edit) => Resolution::Edit,
        None => return ask_by_hunk(env, console, update),
    };
    if let Err(error) = update.resolve(env, resolution) {
        console.error(&update.keep_hand_merged(env, error));
    }
}

fn ask_by_hunk(env: &Env, console: &mut Console, update: &mut SkillUpdate) {
    if console.is_interactive()
        && console.wants_questions()
        && let Some(refusal) = update.refusal()
    {
        console.note(text::capitalise(&refusal.message));
        hunks::settle(
            env,
            console,
            &mut update.merge,
            &["yours".into(), "the new version".into()],
        );
        if update.refusal().is_some() && update.hand_merged().next().is_some() {
            console.error(&update.keep_hand_merged(env, refusal));
        }
    }
}
