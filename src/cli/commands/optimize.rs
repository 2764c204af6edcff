//! `score-skill`, `optimize`, `optimized-status` and `build`.

use std::{borrow::Cow, path::PathBuf};

use clap::{ArgGroup, Args, ValueEnum};
use serde::Serialize;

use super::search::{self, Judging};
use crate::{
    cli::{
        Exit,
        args::SkillArg,
        console::{Ask, Console, Stream},
        json,
    },
    core::{
        change,
        context::Context,
        deck::Deck,
        host::Skill,
        model::Model,
        optimize::{
            OptimizationState, Tuning, build, policy, score,
            tidy::{self, Redundancy},
            trial::{self, Trial},
            tune,
        },
        search::Searcher,
        skill::header::Kind,
        sys::{diff, error::Result, outline::Tone, task::Task},
        triggers::{self, TriggerTest},
    },
};

pub fn score(context: &Context, console: &mut Console, args: &SkillArg) -> Result<Exit> {
    let score = score::of_file(context.listing().find(&context.env, &args.skill)?.path())?;
    if console.wants_json {
        console.json(&score);
    } else {
        console.line(format!("{:.4}", score.value));
        score
            .issues
            .iter()
            .for_each(|issue| console.line(format!("  {issue}")));
    }
    Ok(Exit::Done)
}

#[derive(Args)]
#[command(group(ArgGroup::new("mode").required(true).multiple(true)))]
pub struct Optimize {
    /// A name or a path
    skill: String,
    /// Take the candidate from this file
    #[arg(long, value_name = "FILE", group = "mode", conflicts_with_all = ["tidy", "queries"])]
    candidate: Option<PathBuf>,
    /// Have a model rewrite the skill
    #[arg(long, value_name = "TEXT", group = "mode", conflicts_with_all = ["tidy", "queries"])]
    instruction: Option<String>,
    /// Cut spacing and table padding, and report repeats and empty sections; needs no model
    #[arg(long, group = "mode", conflicts_with = "queries")]
    tidy: bool,
    /// Have a model improve the description against this trigger set
    #[arg(long, value_name = "FILE", group = "mode", conflicts_with_all = ["score_before", "score_after", "evaluator_command"])]
    queries: Option<PathBuf>,
    /// How many descriptions to try
    #[arg(long, value_name = "N", default_value_t = tune::DEFAULT_ROUNDS, requires = "queries", value_parser = crate::cli::args::at_least_one())]
    rounds: usize,
    /// The source's score, from your own evaluation
    #[arg(long, value_name = "SCORE", allow_hyphen_values = true)]
    score_before: Option<f64>,
    /// The candidate's score
    #[arg(long, value_name = "SCORE", allow_hyphen_values = true)]
    score_after: Option<f64>,
    /// Who gave the scores, for the report
    #[arg(long, value_name = "NAME")]
    evaluator: Option<String>,
    /// Measure both scores: this gets a file's path, and prints a number on its last line
    #[arg(long, value_name = "CMD", conflicts_with_all = ["score_before", "score_after"])]
    evaluator_command: Option<String>,
    /// A remark for the report
    #[arg(long, value_name = "TEXT")]
    notes: Option<String>,
    /// Promote an accepted candidate to be the source; alone, promote the one already accepted
    #[arg(long, group = "mode")]
    write_source: bool,
    #[command(flatten)]
    judging: Judging,
}

/// `None` where no candidate is asked for.
fn make_trial(
    deck: &Deck,
    console: &mut Console,
    skill: &Skill,
    args: &Optimize,
) -> Result<Option<Trial>> {
    let (context, env, model) = (&deck.context, deck.env(), || {
        Model::choose(&deck.context, args.judging.model.as_deref())
    });
    let trial = Trial::begin(&deck.store, skill)?;
    // Bad scores are refused before a model is paid for.
    trial.clone().scored(args.score_before, args.score_after)?;
    let trial = match (&args.candidate, &args.instruction, &args.queries) {
        (Some(path), ..) => trial.with_file(&env.expand(path))?,
        (_, Some(instruction), _) => {
            console.work(|task| trial.rewritten(env, &model()?, instruction, task))?
        }
        (.., Some(path)) => {
            let (triggers, test) = (
                triggers::load(&env.expand(path))?,
                TriggerTest::new(
                    context,
                    &deck.listing,
                    skill,
                    args.judging.judge(context, console)?,
                )?,
            );
            tune::split(&triggers)?;
            console.work(|task| {
                tune::tune(env, trial, &test, &model()?, &triggers, args.rounds, task)
            })?
        }
        _ if args.tidy => trial.tidied(),
        _ => return Ok(None),
    };
    let mut trial = match &args.evaluator_command {
        Some(script) => console.work(|task| trial.measured(env, script, task))?,
        None => trial.scored(args.score_before, args.score_after)?,
    };
    trial.notes = args.notes.clone().unwrap_or_default();
    Ok(Some(match &args.evaluator {
        Some(name) => trial.evaluated_by(name),
        None => trial,
    }))
}

pub fn optimize(context: &Context, console: &mut Console, args: &Optimize) -> Result<Exit> {
    #[derive(Serialize)]
    struct Judged<'a> {
        accepted: bool,
        /// The rules that the candidate fails, in a dry run too.
        failures: &'a [String],
        score_before: f64,
        score_after: f64,
        tokens_before: usize,
        tokens_after: usize,
        evaluator: &'a str,
        tuning: Option<&'a Tuning>,
        candidate_path: String,
        /// What tidying has found and left for the author to cut.
        redundancies: &'a [Redundancy],
    }
    let (env, deck) = (&context.env, Deck::discover(context));
    let skill = deck.find(&args.skill)?;
    if args.write_source {
        console.ensure_can_ask()?;
    }
    let Some(trial) = make_trial(&deck, console, &skill, args)? else {
        return console
            .carry_out(env, &trial::plan_promote(&deck.store, &skill)?, Ask::First)
            .map(|_| Exit::Done);
    };
    let failures = trial.failures();
    let promotes = args.write_source && failures.is_empty();
    let redundancies = trial.redundancies();
    if trial.is_idle() {
        console.note("There is nothing to tidy.");
    } else if !console.wants_json {
        // A question about the source shows this diff itself.
        if !(promotes && console.previews() && !console.dry_run) {
            console.diff(Stream::Out, &diff::lines(&trial.source, &trial.candidate));
        }
        console.sections(Stream::Out, &[trial.outline()]);
    }
    if !console.wants_json && !redundancies.is_empty() {
        console.sections(Stream::Out, &[tidy::outline(&redundancies)]);
    }
    if trial.is_idle() {
        // No candidate was made, so there is no verdict to record.
    } else if !console.dry_run {
        let mut plan = trial.plan_record(args.write_source)?;
        deck.listing.note_rivals(&mut plan, env, &skill);
        console.apply(env, &plan, if promotes { Ask::First } else { Ask::Never })?;
    } else if args.candidate.is_none() {
        change::apply(env, &trial.plan_hold()?)?;
        console.note(format!(
            "A candidate waits. Review it, then pass it to --candidate: {}",
            env.short(&trial.candidate_path())
        ));
    }
    if console.wants_json {
        let ((score_before, score_after), (tokens_before, tokens_after)) =
            (trial.scores(), trial.tokens());
        let (accepted, candidate_path) = (
            failures.is_empty() && !console.dry_run && !trial.is_idle(),
            json::path(&trial.candidate_path()).into_owned(),
        );
        console.json(&Judged {
            accepted,
            failures: &failures,
            score_before,
            score_after,
            tokens_before,
            tokens_after,
            evaluator: &trial.evaluator(),
            tuning: trial.tuning.as_ref(),
            candidate_path,
            redundancies: &redundancies,
        });
    }
    failures
        .iter()
        .filter(|_| !console.dry_run)
        .collect::<Vec<_>>()
        .into_iter()
        .for_each(|failure| console.note(format!("Rejected: {failure}")));
    Ok(Exit::findings_if(
        !failures.is_empty() && (!console.dry_run || args.candidate.is_some()),
    ))
}

#[derive(Args)]
pub struct Status {
    /// Instead, change whether git sees the artifacts
    #[arg(long)]
    artifacts: Option<Artifacts>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Artifacts {
    Ignore,
    Share,
}

pub fn status(context: &Context, console: &mut Console, args: &Status) -> Result<Exit> {
    #[derive(Serialize)]
    struct Statuses<'a> {
        count: usize,
        skills: Vec<Row<'a>>,
        policy: Option<policy::Policy>,
    }
    #[derive(Serialize)]
    struct Row<'a> {
        title: &'a str,
        source_type: String,
        source_file: Cow<'a, str>,
        state: OptimizationState,
        reason: String,
        artifact_dir: String,
        best_skill_path: Option<String>,
        report_path: Option<String>,
        score_before: Option<f64>,
        score_after: Option<f64>,
    }
    let (env, deck) = (&context.env, Deck::discover(context));
    if let Some(choice) = args.artifacts {
        return console
            .carry_out(
                env,
                &policy::plan_switch(env, &deck.store, choice == Artifacts::Share)?,
                Ask::Never,
            )
            .map(|_| Exit::Done);
    }
    let shown = |path: PathBuf| json::path(&path).into_owned();
    let rows = deck
        .skills()
        .iter()
        .filter(|skill| skill.file.kind == Kind::Skill)
        .map(|skill| {
            let status = deck.store.status(skill);
            let (score_before, score_after) = status.scores().unzip();
            Row {
                title: skill.name(),
                source_type: format!("{}_skill", build::family(skill)),
                source_file: json::path(skill.path()),
                best_skill_path: status.best_path().map(shown),
                report_path: status.report_path().map(shown),
                state: status.state,
                reason: status.reason,
                artifact_dir: shown(status.folder),
                score_before,
                score_after,
            }
        });
    let (skills, policy): (Vec<_>, _) = (rows.collect(), policy::of_workspace(env, &deck.store));
    if console.wants_json {
        console.json(&Statuses {
            count: skills.len(),
            skills,
            policy,
        });
        return Ok(Exit::Done);
    }
    let cells = |row: &Row| {
        let scores = row
            .score_before
            .zip(row.score_after)
            .map(|(before, after)| format!("{before:.2} → {after:.2}"))
            .unwrap_or_default();
        vec![
            (Tone::Plain, row.title.to_owned()),
            (row.state.tone(), row.state.to_string()),
            (Tone::Plain, scores),
            (Tone::Plain, row.reason.clone()),
        ]
    };
    console.table(
        &["NAME", "STATE", "SCORE", "REASON"],
        &skills.iter().map(cells).collect::<Vec<_>>(),
    );
    policy
        .iter()
        .for_each(|policy| console.note(format!("Policy: {policy}")));
    Ok(Exit::Done)
}

#[derive(Args)]
pub struct Build {
    /// Use accepted optimized texts instead of their sources
    #[arg(long)]
    optimize_skills: bool,
}

pub fn build(context: &Context, console: &mut Console, args: &Build) -> Result<Exit> {
    let deck = Deck::discover(context);
    console.carry_out_fresh(&context.env, || {
        build::plan(&deck.listing, &deck.store, args.optimize_skills)
    })?;
    if !console.dry_run {
        let gists = || {
            Ok(Searcher::build(
                &deck.listing,
                args.optimize_skills.then_some(&deck.store),
                None,
                &Task::default(),
            )?
            .gists())
        };
        search::open_meaning(context, console, gists, usize::MAX)?;
    }
    Ok(Exit::Done)
}
