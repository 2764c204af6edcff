//! `search`.

use clap::Args;

use crate::{
    cli::{
        Exit,
        console::{Console, Stream},
        json,
    },
    core::{
        context::Context,
        optimize::Store,
        search::{
            Hit, Searcher,
            meaning::{self, Meaning},
            vectors::{self, Effort, Readiness},
        },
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
    /// Fetch the model for search by meaning
    #[arg(long)]
    download_model: bool,
}

pub fn run(context: &Context, console: &mut Console, args: &Search) -> Result<Exit> {
    let env = &context.env;
    if args.download_model {
        console.note(meaning::describe_download(env)?);
        if console.dry_run {
            return Ok(Exit::Done);
        }
        if console.is_interactive() && !console.agrees("Go ahead?")? {
            return Err(Error::refused("nothing was downloaded"));
        }
        console.work(|task| meaning::download(env, task))?;
    }

    let store = args.optimize_skills.then(|| Store::open(env));
    let searcher =
        console.work(|task| Searcher::build(&context.listing(), store.as_ref(), None, task))?;
    let effort = if args.download_model {
        Effort::All
    } else {
        Effort::Quick
    };
    let readiness = console.work(|task| vectors::prepare(env, &searcher, effort, task))?;
    let meaning = warn_unless_ready(console, readiness);
    if args.query.is_empty() {
        console.note("The model is in place.");
        return Ok(Exit::Done);
    }

    let query = args.query.join(" ");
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

/// Gives the model if it can be used, and otherwise says why not, unless there simply is none.
pub fn warn_unless_ready(console: &mut Console, readiness: Readiness) -> Option<Box<Meaning>> {
    match readiness {
        Readiness::Ready(meaning) => return Some(meaning),
        Readiness::NoModel => {}
        Readiness::TooManyMissing(count) => console.warn(format!(
            "{} have no vector yet, so only words are searched; `skilldeck build` makes them",
            text::count(count, "skill")
        )),
        Readiness::Broken(error) => console.warn(format!(
            "{error}. {}",
            error.hint.as_deref().unwrap_or_default()
        )),
    }
    None
}

fn print_hit(console: &mut Console, env: &Env, searcher: &Searcher, hit: &Hit, query: &str) {
    let facts = format!("  {:.2}  {}", hit.score, env.short(hit.skill.path()));
    console.styled(
        Stream::Out,
        &[(Tone::Plain, hit.skill.name()), (Tone::Quiet, &facts)],
    );

    let passage = searcher.passage(hit, query);
    let mut pieces = vec![(Tone::Plain, "  ")];
    for (run, is_match) in passage.runs() {
        pieces.push((if is_match { Tone::Warning } else { Tone::Plain }, run));
    }
    console.styled(Stream::Out, &pieces);
}
