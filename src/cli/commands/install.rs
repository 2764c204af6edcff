//! `add`.

use clap::Args;

use crate::{
    cli::{
        Exit,
        args::PlacementArgs,
        console::{Ask, Cell, Console, Stream},
        json,
    },
    core::{
        agent::placement::Placement,
        context::Context,
        install::{add, add::IfOneFails},
        skill::repository::find::Offer,
        source::{Source, copy::SourceCopy, package::Package, user_sources},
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
    /// Install this skill of the source, by its name or its path; may be repeated
    #[arg(long = "skill", value_name = "NAME")]
    skills: Vec<String>,
    /// Install every skill that the source offers, and skip those that cannot be installed
    #[arg(long, conflicts_with = "skills")]
    all: bool,
    /// Install the skill under this name
    #[arg(long = "as", value_name = "NAME", conflicts_with = "all")]
    new_name: Option<String>,
    /// Only list the source's skills
    #[arg(long, conflicts_with_all = ["new_name", "force"])]
    list: bool,
    /// Use the copy of the source that is on this machine, and fetch nothing
    #[arg(long)]
    cached: bool,
    /// Replace a folder that skilldeck did not install, or install an invalid skill
    #[arg(long)]
    force: bool,
    /// Also install the source's other skills that these need
    #[arg(long, conflicts_with_all = ["list", "new_name"])]
    with_needs: bool,
    #[command(flatten)]
    placement: PlacementArgs,
}

enum Selection {
    /// As many as can be installed.
    All,
    /// All of these, or none if one of them cannot be installed.
    These(Vec<Offer>),
}

pub fn add(context: &Context, console: &mut Console, args: Add) -> Result<Exit> {
    let env = &context.env;
    let address = Source::from_argument(env, &args.source)?;
    let source = if args.cached {
        user_sources::open_without_fetch(env, &address)?
    } else {
        console.work(|monitor| SourceCopy::fetch(env, &address, monitor))?
    };
    if args.list {
        list(console, &source);
        return Ok(Exit::Done);
    }

    let selection = match source.chosen(&args.skills)? {
        _ if args.all && address.skill.is_none() => Selection::All,
        Some(offers) => Selection::These(offers),
        None => ask_which(console, &source)?,
    };
    let (offers, if_one_fails) = match selection {
        Selection::All => {
            print_remarks(console, &source);
            (source.contents.offers.clone(), IfOneFails::InstallTheRest)
        }
        Selection::These(offers) => (offers, IfOneFails::InstallNone),
    };

    let mut request = add::Request {
        choices: vec![add::Choice { source, offers }],
        new_name: args.new_name,
        if_one_fails,
        placement: Placement {
            force: args.force,
            ..args.placement.into_placement(context)?
        },
    };
    let listing = context.listing();
    let mut installation = add::prepare(env, &listing, &request)?;
    if request.new_name.is_none()
        && !installation.needs.is_empty()
        && (args.with_needs || wants_needs(console, &installation.needs))
    {
        request = request.with(&installation.needs);
        installation = add::prepare(env, &listing, &request)?;
    }
    if if_one_fails == IfOneFails::InstallNone
        && let Some(skipped) = installation.skipped.first()
    {
        return Err(skipped.error.clone());
    }
    install(context, console, &request, &installation)
}

fn wants_needs(console: &mut Console, needs: &[add::Need]) -> bool {
    let names = text::all_of(
        &needs
            .iter()
            .map(|need| &need.offer.name)
            .collect::<Vec<_>>(),
    );
    if !console.is_interactive() || !console.wants_questions() {
        console.note(format!("--with-needs would install {names} too."));
        return false;
    }
    matches!(
        console
            .prompt(&format!("This needs {names}. Install that too? [y/N]"))
            .as_str(),
        "y" | "yes"
    )
}

fn install(
    context: &Context,
    console: &mut Console,
    request: &add::Request,
    installation: &add::Installation,
) -> Result<Exit> {
    print_reviews(console, &installation.packages);
    for skipped in &installation.skipped {
        console.error(&skipped.report());
    }
    if installation.names.is_empty() {
        return Err(Error::refused(
            "the source has no skill that can be installed",
        ));
    }

    let applied = console.apply(&context.env, &installation.plan, Ask::First)?;
    if console.wants_json {
        let mut installed =
            json::install::Installed::new(&installation.plan, applied, &installation.skipped);
        let needs = installation
            .needs
            .iter()
            .map(|need| json::install::NeededSkill {
                name: &need.offer.name,
                needed_by: &need.needed_by,
            });
        installed.needs = Some(needs.collect());
        console.json(&installed);
    }
    if applied {
        request.keep_sources();
    }
    Ok(Exit::ok_if(installation.skipped.is_empty()))
}

fn list(console: &mut Console, source: &SourceCopy) {
    let offers = &source.contents.offers;
    if console.wants_json {
        console.json(&json::install::Offers::new(&source.contents));
    } else if offers.iter().any(|offer| offer.has_namesake) {
        let rows = offers.iter().map(|offer| {
            [
                Cell::plain(&offer.name),
                Cell::plain(offer.inside.display()),
                Cell::plain(&offer.description),
            ]
        });
        console.table(["NAME", "PATH", "DESCRIPTION"], rows.collect());
    } else {
        let rows = offers
            .iter()
            .map(|offer| [Cell::plain(&offer.name), Cell::plain(&offer.description)]);
        console.table(["NAME", "DESCRIPTION"], rows.collect());
    }
    print_remarks(console, source);
}

fn print_remarks(console: &mut Console, source: &SourceCopy) {
    for remark in source.remarks() {
        console.toned(Stream::Err, Tone::Quiet, &remark);
    }
}

fn ask_which(console: &mut Console, source: &SourceCopy) -> Result<Selection> {
    let offers = &source.contents.offers;
    if offers.is_empty() {
        print_remarks(console, source);
        return Err(Error::refused("the source offers no skill")
            .hint("--skill NAME installs one that is left out."));
    }
    if !console.is_interactive() {
        let names: Vec<_> = offers
            .iter()
            .take(NAMES_IN_ERROR)
            .map(Offer::handle)
            .collect();
        let error = Error::failed(format!(
            "the source holds {} skills, such as {}",
            offers.len(),
            names.join(", ")
        ));
        return Err(error.hint("Choose with --skill NAME or --all; --list shows them."));
    }

    for (offer, number) in offers.iter().zip(1..) {
        let line = format!("{number:>3}  {}: {}", offer.handle(), offer.description);
        console.note(text::fit(&line, CHOICE_WIDTH));
    }
    let answer = console.prompt_exactly("Which ones? Give numbers or names, or all:");
    match answer.to_lowercase().as_str() {
        "" => Err(Error::refused("nothing was chosen")),
        "all" => Ok(Selection::All),
        _ => {
            let words = answer.split([' ', ',']).filter(|word| !word.is_empty());
            let handles: Vec<_> = words.map(|word| handle_meant_by(word, offers)).collect();
            Ok(Selection::These(source.contents.pick(&handles)?))
        }
    }
}

/// The name or path of the offer with this number, or else the word itself.
fn handle_meant_by(word: &str, offers: &[Offer]) -> String {
    match word.parse::<usize>() {
        Ok(number) if (1..=offers.len()).contains(&number) => offers[number - 1].handle(),
        _ => word.to_owned(),
    }
}

/// Prints what a person should know of each skill before they let an agent load it.
pub fn print_reviews(console: &mut Console, packages: &[Package]) {
    let reviews: Vec<_> = packages.iter().map(Package::review).collect();
    console.sections(console.preview_stream(), &reviews);
}
