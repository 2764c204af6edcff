//! `search`.

use clap::Args;

use crate::{
    cli::{
        Exit,
        console::{Console, Stream},
        json, remedies,
    },
    core::{
        context::Context,
        inspect::search::{
            Hit, Passage, Searcher,
            available::Available,
            meaning,
            meaning::Meaning,
            vectors,
            vectors::{Effort, Readiness},
        },
        install::provenance,
        measure::optimize::Store,
        sys::{
            env::Env,
            error::{Error, Result},
            outline::Tone,
            text,
        },
    },
};

#[derive(Args)]
pub struct Search {
    /// The task, in your own words
    #[arg(required_unless_present = "download_model")]
    query: Vec<String>,
    /// How many skills to list
    #[arg(long, default_value_t = 10, value_name = "N", value_parser = crate::cli::args::at_least_one())]
    limit: usize,
    /// Search the accepted optimized texts instead of their sources
    #[arg(long)]
    optimize_skills: bool,
    /// Search the kept copies of your sources instead of the installed skills
    #[arg(long, conflicts_with_all = ["optimize_skills", "download_model"])]
    available: bool,
    /// Fetch the model for search by meaning
    #[arg(long)]
    download_model: bool,
}

pub fn run(context: &Context, console: &mut Console, args: &Search) -> Result<Exit> {
    let env = &context.env;
    if args.available {
        return search_sources(context, console, args);
    }
    if args.download_model {
        console.note(meaning::describe_download(env)?);
        if console.dry_run {
            return Ok(Exit::Done);
        }
        if console.is_interactive() && !console.agrees("Go ahead?")? {
            return Err(Error::refused("nothing was downloaded"));
        }
        console.work(|monitor| meaning::download(env, monitor))?;
    }

    let store = args.optimize_skills.then(|| Store::open(env));
    let query = args.query.join(" ");
    let effort = if args.download_model {
        Effort::All
    } else {
        Effort::Quick
    };
    let (searcher, readiness) = console.work(|monitor| {
        let index = || Searcher::build(&context.listing(), store.as_ref(), None, monitor);
        vectors::prepare_beside(env, &query, index, effort, monitor)
    })?;
    let meaning = warn_unless_ready(console, readiness);
    if args.query.is_empty() {
        console.note("The model is in place.");
        return Ok(Exit::Done);
    }

    let hits = searcher.search(&query, meaning.as_deref(), args.limit)?;
    if hits.is_empty() && meaning.is_none() {
        console
            .note("No skill matches. Try other words, or search by meaning with --download-model.");
    } else if hits.is_empty() {
        console.note("No skill matches. Try other words.");
    }
    if console.wants_json {
        console.json(&json::search::Hits::new(&searcher, &hits, &query));
    } else {
        for hit in &hits {
            print_hit(console, env, &searcher, hit, &query);
        }
    }
    Ok(Exit::Done)
}

fn search_sources(context: &Context, console: &mut Console, args: &Search) -> Result<Exit> {
    let env = &context.env;
    let available = Available::new(provenance::known_sources(env, &context.listing())?);
    let texts = || Ok(available.texts_to_encode());
    let readiness =
        console.work(|monitor| vectors::prepare_for(env, texts, Effort::All, monitor))?;
    let meaning = warn_unless_ready(console, readiness);
    let query = args.query.join(" ");
    let mut hits = available.search(&query, meaning.as_deref())?;
    hits.truncate(args.limit);

    let unread: Vec<_> = available
        .sources
        .iter()
        .filter(|known| known.opened().is_none())
        .map(|known| &known.label)
        .collect();
    if !unread.is_empty() {
        console.warn(format!(
            "no copy of {} is here to search; `skilldeck source fetch` gets one",
            text::some_of(&unread)
        ));
    }
    if available.sources.is_empty() {
        console.note("You have no source yet. `skilldeck source list` suggests some.");
    } else if hits.is_empty() {
        console.note(format!(
            "None of your sources' {} matches.",
            text::count(available.count(), "skill")
        ));
    }

    if console.wants_json {
        console.json(&json::search::AvailableHits::new(&available, &hits, &query));
        return Ok(Exit::Done);
    }
    for (place, score) in hits {
        let offer = available.offer(place);
        let known = &available.sources[place.source];
        let state = if known.has_installed(offer) {
            "  installed"
        } else {
            ""
        };
        console.styled(
            Stream::Out,
            &[
                (Tone::Plain, &offer.handle()),
                (Tone::Quiet, &format!("  {score:.2}  {}", known.label)),
                (Tone::Good, state),
            ],
        );
        print_passage(console, &available.passage(place, &query));
    }
    Ok(Exit::Done)
}

/// Gives the embedding model if it can be used. Warns if one is installed that cannot.
pub fn warn_unless_ready(console: &mut Console, readiness: Readiness) -> Option<Box<Meaning>> {
    match readiness {
        Readiness::Ready(meaning) => return Some(meaning),
        Readiness::NoModel => {}
        Readiness::TooManyMissing(count) => console.warn(format!(
            "{} have no vector yet, so only words are searched; `skilldeck build` makes them",
            text::count(count, "skill")
        )),
        Readiness::Broken(error) => {
            console.warn(format!("{error}. {}", remedies::for_error(&error)))
        }
    }
    None
}

fn print_hit(console: &mut Console, env: &Env, searcher: &Searcher, hit: &Hit, query: &str) {
    let facts = format!("  {:.2}  {}", hit.score, env.short(hit.skill.path()));
    console.styled(
        Stream::Out,
        &[(Tone::Plain, hit.skill.name()), (Tone::Quiet, &facts)],
    );

    print_passage(console, &searcher.passage(hit, query));
}

fn print_passage(console: &mut Console, passage: &Passage) {
    let mut pieces = vec![(Tone::Plain, "  ")];
    for (run, is_match) in passage.runs() {
        let tone = if is_match { Tone::Warning } else { Tone::Plain };
        pieces.push((tone, run));
    }
    console.styled(Stream::Out, &pieces);
}
