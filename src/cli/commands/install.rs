//! `add`, `update` and `restore`.

use clap::{Args, ValueEnum};
use serde::Serialize;

use crate::{
    cli::{
        Exit,
        args::Placement,
        console::{Ask, Console, Stream},
        json,
    },
    core::{
        context::Context,
        install::{
            add::{self, Destination, Options},
            fetch::{self, Fetched, Offer},
            package::Package,
            restore,
            source::Source,
            update::{self, Keep, UpdateState},
        },
        sys::{
            editor,
            env::Env,
            error::{Error, Result},
            outline::Tone,
            text,
        },
    },
};

#[derive(Args)]
pub struct Add {
    /// A path, file:PATH, owner/repo[/subpath][#ref], a git or tree URL, an archive, or an https URL
    source: std::ffi::OsString,
    /// Install this skill of the source; may be repeated
    #[arg(long = "skill", value_name = "NAME")]
    skills: Vec<String>,
    /// Install every skill of the source
    #[arg(long, conflicts_with = "skills")]
    all: bool,
    /// Only list the source's skills
    #[arg(long)]
    list: bool,
    /// Replace a folder that skilldeck did not install, or install an invalid skill
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    placement: Placement,
}

pub fn add(context: &Context, console: &mut Console, args: Add) -> Result<Exit> {
    let (env, source) = (
        &context.env,
        Source::from_argument(&context.env, &args.source)?,
    );
    let fetched = console.work(|task| Fetched::new(env, &source, task))?;
    let offers = fetched.offers()?;
    if args.list {
        list(console, &offers);
        return Ok(Exit::Done);
    }
    let names: Vec<_> = args.skills.into_iter().chain(source.skill).collect();
    let chosen = match names.is_empty() {
        true if args.all || offers.len() == 1 => offers,
        true => choose(console, &offers)?,
        false => fetch::pick(&offers, &names)?,
    };
    let packages = chosen
        .iter()
        .map(|offer| Package::read(&fetched, offer))
        .collect::<Result<Vec<_>>>()?;
    let options = Options {
        destination: Destination::of(args.placement.project),
        agents: args.placement.agents,
        force: args.force,
    };
    let plan = add::plan(env, &context.listing(), &packages, &options)?;
    console.sections(
        console.preview_stream(),
        &packages.iter().map(Package::review).collect::<Vec<_>>(),
    );
    if console.carry_out(env, &plan, Ask::First)? {
        let names: Vec<_> = packages.into_iter().map(|package| package.name).collect();
        let stream = if console.wants_json {
            Stream::Err
        } else {
            Stream::Out
        };
        add::loaded_by(context, &names, options.destination)
            .iter()
            .for_each(|sentence| console.styled(stream, &[(Tone::Plain, sentence)]));
    }
    Ok(Exit::Done)
}

fn list(console: &mut Console, offers: &[Offer]) {
    #[derive(Serialize)]
    struct Row<'a> {
        name: &'a str,
        description: &'a str,
        path: std::borrow::Cow<'a, str>,
    }
    if console.wants_json {
        let skills = offers
            .iter()
            .map(|offer| Row {
                name: &offer.name,
                description: &offer.description,
                path: json::path(&offer.inside),
            })
            .collect();
        return console.json(&json::Skills { skills });
    }
    console.table(
        &["NAME", "DESCRIPTION"],
        &offers
            .iter()
            .map(|offer| {
                vec![
                    (Tone::Plain, offer.name.clone()),
                    (Tone::Plain, offer.description.clone()),
                ]
            })
            .collect::<Vec<_>>(),
    );
}

fn choose(console: &mut Console, offers: &[Offer]) -> Result<Vec<Offer>> {
    if !console.is_interactive() {
        let names: Vec<_> = offers
            .iter()
            .take(20)
            .map(|offer| offer.name.as_str())
            .collect();
        return Err(Error::failed(format!(
            "the source holds {} skills, such as {}",
            offers.len(),
            names.join(", ")
        ))
        .hint("Choose with --skill NAME or --all; --list shows them."));
    }
    offers.iter().zip(1..).for_each(|(offer, number)| {
        console.note(text::fit(
            &format!("{number:>3}  {}: {}", offer.name, offer.description),
            100,
        ))
    });
    let answer = console.prompt("Which ones? Give numbers or names, or all:");
    let name = |word: &str| {
        word.parse::<usize>()
            .ok()
            .and_then(|number| offers.get(number.wrapping_sub(1)))
            .map_or_else(|| word.to_owned(), |offer| offer.name.clone())
    };
    match answer.as_str() {
        "" => Err(Error::refused("nothing was chosen")),
        "all" => Ok(offers.to_vec()),
        _ => fetch::pick(
            offers,
            &answer
                .split([' ', ','])
                .filter(|word| !word.is_empty())
                .map(name)
                .collect::<Vec<_>>(),
        ),
    }
}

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

#[derive(Serialize)]
struct Outcome {
    name: String,
    /// Null where its source could not be read.
    state: Option<UpdateState>,
    error: Option<String>,
}

pub fn update(context: &Context, console: &mut Console, args: &Update) -> Result<Exit> {
    #[derive(Serialize)]
    struct Updated<'a> {
        skills: &'a [Outcome],
        #[serde(flatten)]
        change: json::Change<'a>,
    }
    let (env, listing) = (&context.env, context.listing());
    let named = args
        .skills
        .iter()
        .map(|name| listing.find(env, name))
        .collect::<Result<Vec<_>>>()?;
    let checked = console.work(|task| {
        update::check(
            env,
            if named.is_empty() {
                &listing.skills
            } else {
                &named
            },
            !named.is_empty(),
            task,
        )
    })?;
    if checked.is_empty() {
        console.note("No skill here was installed from a source.");
    }
    let (mut outcomes, mut updates) = (Vec::new(), Vec::new());
    for update::Checked { name, update } in checked {
        let update = update.map(|update| {
            if args.check {
                update
            } else {
                resolve(env, console, update, args.resolve)
            }
        });
        let error = update
            .as_ref()
            .map_or_else(|error| Some(error.clone()), update::Update::refusal);
        error.iter().for_each(|error| console.error(error));
        update
            .iter()
            .filter(|_| !console.wants_json)
            .collect::<Vec<_>>()
            .into_iter()
            .for_each(|update| console.line(format!("{name} {}", update.state())));
        outcomes.push(Outcome {
            name,
            state: update.as_ref().ok().map(update::Update::state),
            error: error.map(|error| error.message),
        });
        updates.extend(update);
    }
    let mut plan =
        update::plan(env, &updates).map_err(|error| keep_hand_merged(env, &updates, error))?;
    named
        .iter()
        .for_each(|skill| listing.note_rivals(&mut plan, env, skill));
    let mut applied = false;
    if !args.check && !plan.is_empty() {
        applied = console
            .apply(env, &plan, Ask::First)
            .map_err(|error| keep_hand_merged(env, &updates, error))?;
    }
    if console.wants_json {
        console.json(&Updated {
            skills: &outcomes,
            change: json::Change::new(&plan, applied),
        });
    }
    Ok(Exit::findings_if(
        outcomes.iter().any(|outcome| outcome.error.is_some()),
    ))
}

/// Stores what the user wrote while settling conflicts, and makes the error say where.
fn keep_hand_merged(env: &Env, updates: &[update::Update], mut error: Error) -> Error {
    for text in updates.iter().flat_map(update::Update::hand_merged) {
        error = editor::keep_draft(env, text, error);
    }
    error
}

/// Leaves the conflicts that were not settled.
fn resolve(
    env: &Env,
    console: &mut Console,
    mut update: update::Update,
    given: Option<Resolve>,
) -> update::Update {
    let mut ask = || {
        let refusal = update
            .refusal()
            .filter(|_| console.is_interactive() && console.previews() && !console.dry_run)?;
        console.note(&refusal.message);
        Resolve::from_str(
            &console.prompt("Keep mine, take the new one, or edit? [mine/new/edit/SKIP]"),
            true,
        )
        .ok()
    };
    match given.or_else(&mut ask) {
        Some(Resolve::Mine) => update.keep(Keep::Mine),
        Some(Resolve::New) => update.keep(Keep::New),
        Some(Resolve::Edit) => match update.settle_in_editor(env) {
            // What is left is no text, such as a file that one side deleted. Keeping it loses nothing.
            Ok(()) if !update.can_be_edited() => update.keep(Keep::Mine),
            Ok(()) => {}
            Err(error) => {
                console.error(&keep_hand_merged(env, std::slice::from_ref(&update), error))
            }
        },
        None => {}
    }
    update
}

pub fn restore(context: &Context, console: &mut Console) -> Result<Exit> {
    let restoration = console.work(|task| restore::prepare(&context.env, task))?;
    console.sections(
        console.preview_stream(),
        &restoration
            .packages
            .iter()
            .map(Package::review)
            .collect::<Vec<_>>(),
    );
    restoration
        .findings
        .iter()
        .for_each(|finding| console.warn(finding));
    console.carry_out(&context.env, &restoration.plan, Ask::First)?;
    Ok(Exit::findings_if(!restoration.findings.is_empty()))
}
