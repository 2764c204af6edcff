//! `add` and `restore`.

use clap::Args;

use crate::{
    cli::{
        Exit,
        args::PlacementArgs,
        console::{Ask, Cell, Console, Stream},
        json,
    },
    core::{
        context::Context,
        install::{
            add::{self, OpenSource},
            fetch::{self, Offer},
            package::Package,
            placement::Placement,
            restore,
            source::Source,
        },
        sys::{
            error::{Error, Result},
            outline::Tone,
            text,
        },
    },
};

/// How many of a source's skills an error names.
const NAMES_IN_ERROR: usize = 20;
/// The width of a line in the list to choose from.
const CHOICE_WIDTH: usize = 100;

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
    placement: PlacementArgs,
}

pub fn add(context: &Context, console: &mut Console, args: Add) -> Result<Exit> {
    let env = &context.env;
    let address = Source::from_argument(env, &args.source)?;
    let source = console.work(|task| OpenSource::open(env, &address, task))?;
    if args.list {
        list(console, &source.offers);
        return Ok(Exit::Done);
    }

    let chosen = match source.chosen(&args.skills)? {
        Some(chosen) => chosen,
        None if args.all => source.offers.clone(),
        None => ask_which(console, &source.offers)?,
    };
    let packages = source.read(&chosen)?;
    let placement = Placement {
        force: args.force,
        ..args.placement.into_placement()
    };
    let installation = add::plan(env, &context.listing(), &packages, &placement)?;

    print_reviews(console, &packages);
    if console.carry_out(env, &installation.plan, Ask::First)? {
        let stream = if console.wants_json {
            Stream::Err
        } else {
            Stream::Out
        };
        for sentence in installation.who_loads(context) {
            console.toned(stream, Tone::Plain, &sentence);
        }
    }
    Ok(Exit::Done)
}

fn list(console: &mut Console, offers: &[Offer]) {
    if console.wants_json {
        console.json(&json::changes::Offers::new(offers));
    } else {
        let rows = offers
            .iter()
            .map(|offer| [Cell::plain(&offer.name), Cell::plain(&offer.description)]);
        console.table(["NAME", "DESCRIPTION"], rows.collect());
    }
}

fn ask_which(console: &mut Console, offers: &[Offer]) -> Result<Vec<Offer>> {
    if !console.is_interactive() {
        let names: Vec<_> = offers
            .iter()
            .take(NAMES_IN_ERROR)
            .map(|offer| offer.name.as_str())
            .collect();
        let error = Error::failed(format!(
            "the source holds {} skills, such as {}",
            offers.len(),
            names.join(", ")
        ));
        return Err(error.hint("Choose with --skill NAME or --all; --list shows them."));
    }
    for (offer, number) in offers.iter().zip(1..) {
        console.note(text::fit(
            &format!("{number:>3}  {}: {}", offer.name, offer.description),
            CHOICE_WIDTH,
        ));
    }

    let answer = console.prompt("Which ones? Give numbers or names, or all:");
    match answer.as_str() {
        "" => Err(Error::refused("nothing was chosen")),
        "all" => Ok(offers.to_vec()),
        _ => {
            let words = answer.split([' ', ',']).filter(|word| !word.is_empty());
            let names: Vec<_> = words.map(|word| name_meant_by(word, offers)).collect();
            fetch::pick(offers, &names)
        }
    }
}

/// The name of the offer with this number, or else the word itself.
fn name_meant_by(word: &str, offers: &[Offer]) -> String {
    match word.parse::<usize>() {
        Ok(number) if (1..=offers.len()).contains(&number) => offers[number - 1].name.clone(),
        _ => word.to_owned(),
    }
}

pub fn restore(context: &Context, console: &mut Console) -> Result<Exit> {
    let restoration = console.work(|task| restore::prepare(&context.env, task))?;
    print_reviews(console, &restoration.packages);
    for problem in &restoration.problems {
        console.warn(problem);
    }
    console.carry_out(&context.env, &restoration.plan, Ask::First)?;
    Ok(Exit::ok_if(restoration.problems.is_empty()))
}

fn print_reviews(console: &mut Console, packages: &[Package]) {
    let reviews: Vec<_> = packages.iter().map(Package::review).collect();
    console.sections(console.preview_stream(), &reviews);
}
