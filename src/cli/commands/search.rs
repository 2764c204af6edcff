//! `search`, `usage` and `eval`.

use std::{borrow::Cow, path::PathBuf};

use clap::{Args, ValueEnum};
use foldhash::HashMap;
use serde::Serialize;

use crate::{
    cli::{
        Exit,
        console::{Console, Stream},
        json,
    },
    core::{
        context::Context,
        host::catalog::Catalog,
        model::Model,
        optimize::Store,
        search::{
            Searcher,
            meaning::{self, Meaning},
        },
        sys::{
            error::{Error, ErrorKind, Result},
            outline::Tone,
            text,
        },
        triggers::{self, Judge, Outcome, Ruling, TriggerTest},
        usage::Usage,
    },
};

/// A search makes this many missing vectors by itself. More would make it wait too long.
const QUICK_VECTORS: usize = 200;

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

/// The model, with up to `most` missing vectors made. Where it cannot be used, that is only a warning.
pub fn open_meaning(
    context: &Context,
    console: &mut Console,
    gists: impl FnOnce() -> Result<Vec<String>>,
    most: usize,
) -> Result<Option<Meaning>> {
    let ready = Meaning::open(&context.env).and_then(|meaning| {
        let Some(meaning) = meaning else {
            return Ok(None);
        };
        meaning
            .warning
            .iter()
            .for_each(|warning| console.warn(warning));
        let missing = meaning.missing(gists()?);
        if missing.len() > most {
            console.warn(format!(
                "{} have no vector yet, so only words are searched; `skilldeck build` makes them",
                text::count(missing.len(), "skill")
            ));
            return Ok(None);
        }
        if missing.len() > QUICK_VECTORS {
            console.note(format!(
                "Making vectors for {}. An interrupted run resumes.",
                text::count(missing.len(), "skill")
            ));
        }
        console
            .work(|task| meaning.learn(&missing, task))
            .map(|()| Some(meaning))
    });
    ready.or_else(|error| {
        console.warn(format!(
            "{error}. {}",
            error.hint.as_deref().unwrap_or_default()
        ));
        if error.kind == ErrorKind::Cancelled {
            Err(error)
        } else {
            Ok(None)
        }
    })
}

pub fn search(context: &Context, console: &mut Console, args: &Search) -> Result<Exit> {
    #[derive(Serialize)]
    struct Row<'a> {
        name: &'a str,
        path: Cow<'a, str>,
        score: f32,
        passage: String,
    }
    let (env, query) = (&context.env, args.query.join(" "));
    if args.download_model {
        let download = meaning::describe_download(env)?;
        console.note(&download);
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
    let meaning = open_meaning(
        context,
        console,
        || Ok(searcher.gists()),
        if args.download_model {
            usize::MAX
        } else {
            QUICK_VECTORS
        },
    )?;
    if args.query.is_empty() {
        console.note("The model is in place.");
        return Ok(Exit::Done);
    }
    let hits = searcher.search(&query, meaning.as_ref(), args.limit)?;
    if hits.is_empty() {
        console.note(format!(
            "No skill matches. Try other words{}.",
            if meaning.is_none() {
                ", or search by meaning with --download-model"
            } else {
                ""
            }
        ));
    }
    if console.wants_json {
        let skills = hits.iter().map(|hit| Row {
            name: hit.skill.name(),
            path: json::path(hit.skill.path()),
            score: hit.score,
            passage: searcher.passage(hit, &query).text,
        });
        console.json(&json::Skills {
            skills: skills.collect(),
        });
        return Ok(Exit::Done);
    }
    for hit in &hits {
        console.styled(
            Stream::Out,
            &[
                (Tone::Plain, hit.skill.name()),
                (
                    Tone::Quiet,
                    &format!("  {:.2}  {}", hit.score, env.short(hit.skill.path())),
                ),
            ],
        );
        let passage = searcher.passage(hit, &query);
        let runs = passage
            .runs()
            .map(|(run, matches)| (if matches { Tone::Warning } else { Tone::Plain }, run));
        console.styled(
            Stream::Out,
            &[(Tone::Plain, "  ")]
                .into_iter()
                .chain(runs)
                .collect::<Vec<_>>(),
        );
    }
    Ok(Exit::Done)
}

pub fn usage(context: &Context, console: &mut Console) -> Result<Exit> {
    #[derive(Serialize)]
    struct Used<'a> {
        transcripts: usize,
        skills: Vec<Row<'a>>,
    }
    #[derive(Serialize)]
    struct Row<'a> {
        name: &'a str,
        path: Cow<'a, str>,
        /// Null where it is unknown.
        uses: Option<usize>,
        last_used: Option<jiff::Timestamp>,
        /// In characters of the catalogue.
        cost: usize,
    }
    let (listing, usage) = (
        context.listing(),
        console.work(|task| Usage::read(&context.env, task))?,
    );
    usage
        .warning
        .iter()
        .for_each(|warning| console.warn(warning));
    let catalog = Catalog::new(&listing, context.budget());
    let costs: HashMap<_, _> = catalog
        .entries
        .iter()
        .map(|entry| (entry.skill.path(), entry.cost))
        .collect();
    let rows = listing.skills.iter().map(|skill| {
        let uses = usage.of(skill);
        Row {
            name: skill.name(),
            path: json::path(skill.path()),
            uses: uses.map(|uses| uses.count),
            last_used: uses.and_then(|uses| uses.last),
            cost: costs.get(skill.path()).copied().unwrap_or(0),
        }
    });
    let mut skills: Vec<_> = rows.collect();
    skills.sort_by_key(|row| std::cmp::Reverse((row.uses, row.cost)));
    if usage.transcripts == 0 {
        console.note(
            "There are no Claude Code or Codex transcripts on this machine, so usage is unknown.",
        );
    }
    if console.wants_json {
        console.json(&Used {
            transcripts: usage.transcripts,
            skills,
        });
        return Ok(Exit::Done);
    }
    let cells = |row: &Row| {
        let last = row.last_used.map_or_else(
            || "-".into(),
            |last| {
                format!(
                    "{} ({})",
                    last.strftime("%F"),
                    text::ago(last, jiff::Timestamp::now())
                )
            },
        );
        [
            row.name.to_owned(),
            row.uses
                .map_or_else(|| "unknown".into(), |count| count.to_string()),
            last,
            row.cost.to_string(),
            context.env.short(row.path.as_ref().as_ref()),
        ]
        .map(|cell| (Tone::Plain, cell))
        .to_vec()
    };
    console.table(
        &["NAME", "USES", "LAST", "COST", "PATH"],
        &skills.iter().map(cells).collect::<Vec<_>>(),
    );
    Ok(Exit::Done)
}

#[derive(Args)]
pub struct Judging {
    /// Who decides which skill a query would load
    #[arg(long, default_value = "proxy")]
    judge: JudgeKind,
    /// The model's name on an OpenAI-compatible server [default: gpt-5-mini]
    #[arg(long)]
    pub model: Option<String>,
}

#[derive(Clone, Copy, ValueEnum)]
enum JudgeKind {
    /// skilldeck's own ranking
    Proxy,
    /// The configured model
    Model,
}

impl Judging {
    pub fn judge(&self, context: &Context, console: &mut Console) -> Result<Judge> {
        let JudgeKind::Model = self.judge else {
            return Ok(Judge::Proxy);
        };
        let model = Model::choose(context, self.model.as_deref())?;
        console.note(format!(
            "The catalogue and the queries go to {}",
            model.destination()
        ));
        Ok(Judge::Model(model))
    }
}

#[derive(Args)]
pub struct Eval {
    /// A name or a path
    skill: String,
    /// A list of {query, should_trigger}; by default, evals/triggers.json in the skill
    #[arg(long, value_name = "FILE")]
    queries: Option<PathBuf>,
    #[command(flatten)]
    judging: Judging,
}

pub fn eval(context: &Context, console: &mut Console, args: &Eval) -> Result<Exit> {
    #[derive(Serialize)]
    struct Evaluated<'a> {
        skill: &'a str,
        judge: &'a str,
        score: f64,
        hits: usize,
        misses: usize,
        false_triggers: usize,
        queries: &'a [Ruling],
    }
    let (env, listing) = (&context.env, context.listing());
    let skill = listing.find(env, &args.skill)?;
    let triggers = triggers::load(
        &args
            .queries
            .as_ref()
            .map_or_else(|| triggers::default_path(&skill), |path| env.expand(path)),
    )?;
    let test = TriggerTest::new(
        context,
        &listing,
        &skill,
        args.judging.judge(context, console)?,
    )?;
    let result = console
        .work(|task| test.run(env, &text::one_line(skill.description()), &triggers, task))?;
    if console.wants_json {
        let [hits, misses, false_triggers] = [Outcome::Hit, Outcome::Miss, Outcome::FalseTrigger]
            .map(|outcome| result.count(outcome));
        console.json(&Evaluated {
            skill: skill.name(),
            judge: &result.judge(),
            score: result.score(),
            hits,
            misses,
            false_triggers,
            queries: &result.rulings,
        });
    } else {
        console.sections(Stream::Out, &result.outline());
    }
    Ok(Exit::findings_if(result.score() < 1.0))
}
