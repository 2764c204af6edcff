//! `list`, `show`, `render` and `catalog`.

use std::borrow::Cow;

use clap::Args;
use rayon::prelude::*;
use serde::Serialize;

use crate::{
    cli::{
        Exit,
        args::SkillArg,
        console::{Console, Stream},
        json::{self, Row},
    },
    core::{
        context::Context,
        deck::{Deck, Marks, details::Details},
        host::{
            Host, Skill, Status, View,
            catalog::{self, Fit},
        },
        render::{Origin, Prompt},
        skill::{
            problem::{FileProblem, Severity},
            tokens,
        },
        sys::{
            error::{Error, Result},
            outline::Tone,
        },
    },
};

pub fn list(context: &Context, console: &mut Console) -> Result<Exit> {
    #[derive(Serialize)]
    struct List<'a> {
        skills: Vec<Row<'a>>,
        /// Of roots and settings.
        problems: Vec<json::Problem>,
    }
    let deck = Deck::discover(context);
    let problems = &deck.listing.inventory.problems;
    if console.wants_json {
        let list = List {
            skills: deck
                .skills()
                .par_iter()
                .map(|skill| Row::new(&deck, skill))
                .collect(),
            problems: json::problems(problems.iter().cloned()),
        };
        console.json(&list);
        // The process ends here, and freeing ten thousand skills one by one would take a tenth of its time.
        std::mem::forget(list);
    } else if deck.skills().is_empty() {
        console.note(
            "There are no skills here. `skilldeck doctor` lists where it looked, and `skilldeck --demo` shows some.",
        );
    } else {
        let row = |(skill, marks): (&Skill, Marks)| {
            let badges: Vec<_> = marks
                .badges(skill)
                .into_iter()
                .map(|(badge, _)| badge)
                .collect();
            let tone = if marks.problem == Some(Severity::Error) {
                Tone::Bad
            } else {
                Tone::Plain
            };
            let root = context.env.short(&skill.root.path);
            vec![
                (Tone::Plain, skill.name().to_owned()),
                (skill.status().tone(), skill.status().to_string()),
                (Tone::Quiet, root),
                (tone, badges.join(" ")),
                (Tone::Plain, skill.description().to_owned()),
            ]
        };
        console.table(
            &["NAME", "STATUS", "ROOT", "NOTES", "DESCRIPTION"],
            &deck
                .skills()
                .iter()
                .zip(deck.marks())
                .map(row)
                .collect::<Vec<_>>(),
        );
    }
    problems.iter().for_each(|FileProblem { path, problem }| {
        console.warn(format!("{}: {}", context.env.short(path), problem.message))
    });
    std::mem::forget(deck);
    Ok(Exit::Done)
}

#[derive(Serialize)]
struct Shown<'a> {
    #[serde(flatten)]
    row: Row<'a>,
    allowed_tools: Option<&'a [String]>,
    model_invocable: bool,
    user_invocable: bool,
    capabilities: Vec<&'a String>,
    locations: Vec<Cow<'a, str>>,
    matrix: Vec<InHost<'a>>,
    rivals: Vec<Other<'a>>,
    look_alikes: Vec<Other<'a>>,
    pipelines: &'a [String],
}

#[derive(Serialize)]
struct InHost<'a> {
    host: Host,
    present: bool,
    name: &'a str,
    status: Status,
    reason: Option<String>,
}

#[derive(Serialize)]
struct Other<'a> {
    name: &'a str,
    path: Cow<'a, str>,
    status: Status,
    drifted: bool,
}

pub fn show(context: &Context, console: &mut Console, args: &SkillArg) -> Result<Exit> {
    let deck = Deck::discover(context);
    let details = Details::of(&deck, &deck.find(&args.skill)?);
    let (skill, inventory) = (&details.skill, &deck.listing.inventory);
    if !console.wants_json {
        let mut sections = details.outline(&deck);
        sections.push(deck.store.status(skill).outline());
        console.sections(Stream::Out, &sections);
        for rival in details
            .rivals
            .iter()
            .filter(|rival| !rival.drift.is_empty())
        {
            console.line(format!(
                "\nFrom this copy to {}",
                context.env.short(rival.skill.path())
            ));
            console.diff(Stream::Out, &rival.drift);
        }
        return Ok(Exit::Done);
    }
    fn other(skill: &Skill, drifted: bool) -> Other<'_> {
        Other {
            name: skill.name(),
            path: json::path(skill.path()),
            status: skill.status(),
            drifted,
        }
    }
    let mut row = Row::new(&deck, skill);
    row.problems = json::problems(details.problems.iter().cloned());
    let matrix = details.matrix.iter().map(|(host, seen)| InHost {
        host: *host,
        present: inventory.layout.present.contains(*host),
        name: seen.name(),
        status: seen.status(),
        reason: seen.reason(&context.env).map(|reason| reason.text),
    });
    console.json(&Shown {
        row,
        allowed_tools: skill.allowed_tools(),
        model_invocable: !skill.file.header.hidden_from_model,
        user_invocable: !skill.file.header.hidden_from_user,
        capabilities: skill.capabilities().collect(),
        locations: inventory
            .paths_to(&skill.file.real)
            .into_iter()
            .map(json::path)
            .collect(),
        matrix: matrix.collect(),
        rivals: details
            .rivals
            .iter()
            .map(|rival| other(&rival.skill, !rival.drift.is_empty()))
            .collect(),
        look_alikes: details
            .competitors
            .iter()
            .map(|(skill, _)| other(skill, false))
            .collect(),
        pipelines: &details.pipelines,
    });
    Ok(Exit::Done)
}

#[derive(Args)]
pub struct Render {
    /// A name, /name or a path
    skill: String,
    /// What follows the name, as it would be typed
    #[arg(
        long,
        value_name = "RAW",
        default_value = "",
        hide_default_value = true,
        allow_hyphen_values = true
    )]
    args: String,
    /// Run the skill's embedded commands
    #[arg(long)]
    run: bool,
    /// Render the accepted optimized version instead of the source
    #[arg(long)]
    optimized: bool,
}

pub fn render(context: &Context, console: &mut Console, args: &Render) -> Result<Exit> {
    #[derive(Serialize)]
    struct Rendered<'a> {
        name: &'a str,
        text: String,
        tokens: usize,
        pending: Vec<&'a str>,
        problems: Vec<json::Problem>,
    }
    let (env, deck) = (&context.env, Deck::discover(context));
    let skill = deck.find(&args.skill)?;
    let mut prompt = Prompt::new(env, &skill, &args.args)?;
    if args.optimized {
        let status = deck.store.status(&skill);
        let best = status.best().ok_or_else(|| {
            Error::refused(format!(
                "{} is {}: {}",
                skill.name(),
                status.state,
                status.reason
            ))
            .hint("Optimize it first.")
        })?;
        prompt = Prompt::of_text(env, &skill, best.as_bytes(), &args.args);
    }
    if args.run && !console.dry_run {
        let outputs = console.work(|task| prompt.execute(env, task))?;
        prompt.fill(&outputs);
    }
    skill.reason(env).iter().for_each(|reason| {
        console.warn(format!(
            "{} is {}: {}",
            skill.name(),
            skill.status(),
            reason.text
        ))
    });
    if skill.file.header.hidden_from_user {
        console.warn("user-invocable is false, so only the model can call this skill");
    }
    prompt
        .warnings()
        .iter()
        .for_each(|warning| console.warn(&warning.message));
    prompt
        .pending()
        .iter()
        .for_each(|script| console.note(format!("not run (pass --run): {script}")));
    if let Some(cause) = prompt.aborted() {
        return Err(Error::refused(cause).hint(format!(
            "It ran in {}. End it with `; true` if it may fail.",
            env.short(env.project())
        )));
    }
    let text = prompt.text();
    if console.wants_json {
        console.json(&Rendered {
            name: skill.name(),
            tokens: tokens::estimate(&text),
            text,
            pending: prompt.pending(),
            problems: json::problems(prompt.warnings().iter().cloned()),
        });
    } else {
        console.raw(&text);
    }
    Ok(Exit::findings_if(
        args.run
            && prompt
                .parts()
                .iter()
                .any(|part| matches!(part.origin, Origin::Withheld(_))),
    ))
}

#[derive(Args)]
pub struct Catalog {
    /// In characters, instead of the host's or the settings'
    #[arg(long)]
    budget: Option<usize>,
}

pub fn catalog(context: &Context, console: &mut Console, args: &Catalog) -> Result<Exit> {
    #[derive(Serialize)]
    struct Listed<'a> {
        host: View,
        total: usize,
        budget: Option<usize>,
        over_budget: bool,
        skills: Vec<Entry<'a>>,
        text: String,
    }
    #[derive(Serialize)]
    struct Entry<'a> {
        name: &'a str,
        path: Cow<'a, str>,
        cost: usize,
        fate: Fit,
    }
    let listing = context.listing();
    let catalog = catalog::Catalog::new(&listing, args.budget.or(context.budget()));
    if console.wants_json {
        let skills = catalog
            .entries
            .iter()
            .map(|entry| Entry {
                name: entry.skill.name(),
                path: json::path(entry.skill.path()),
                cost: entry.cost,
                fate: entry.fit,
            })
            .collect();
        console.json(&Listed {
            host: context.view,
            total: catalog.gauge.total,
            budget: catalog.gauge.budget,
            over_budget: catalog.gauge.is_over(),
            skills,
            text: catalog.text(),
        });
        return Ok(Exit::Done);
    }
    for entry in &catalog.entries {
        let fate = if entry.fit == Fit::Whole {
            String::new()
        } else {
            format!("  ({})", entry.fit)
        };
        console.styled(
            Stream::Out,
            &[
                (Tone::Quiet, &format!("{:>5}  ", entry.cost)),
                (Tone::Plain, &entry.text.replace('\n', "\n       ")),
                (Tone::Warning, &fate),
            ],
        );
    }
    console.styled(
        Stream::Out,
        &[(
            if catalog.gauge.is_over() {
                Tone::Warning
            } else {
                Tone::Plain
            },
            &catalog.summary(),
        )],
    );

    Ok(Exit::Done)
}
