//! `optimize`.

use std::{path::PathBuf, sync::Arc};

use clap::{ArgGroup, Args};

use super::{bench, bench::Running, eval::Judging};
use crate::{
    cli::{
        Exit,
        console::{Ask, Console, Stream},
        json,
    },
    core::{
        agent::Skill,
        change,
        context::Context,
        inspect::deck::Deck,
        measure::{
            bench::{Bench, Results},
            optimize,
            optimize::{
                Estimate, IfAccepted, Method, Outcome, Request, Scoring, Trial, rounds, tidy,
            },
            triggers::TriggerTest,
        },
        sys::{env::Env, error::Result},
    },
};

#[derive(Args)]
#[command(group(ArgGroup::new("mode").required(true).multiple(true)))]
#[command(group(ArgGroup::new("with_runs").args(Running::FLAGS).multiple(true).requires("in_rounds")))]
#[command(group(ArgGroup::new("in_rounds").args(["queries", "tasks"])))]
pub struct Optimize {
    /// A name or a path
    skill: String,
    /// Take the candidate from this file
    #[arg(long, value_name = "FILE", group = "mode", conflicts_with_all = ["instruction", "tidy", "queries"])]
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
    /// Measure on the skill's tasks, or on those at PATH: alone, edit it in rounds; else, as the candidate's gate
    #[arg(long, value_name = "PATH", num_args = 0..=1, group = "mode", conflicts_with_all = ["score_before", "score_after", "evaluator_command"])]
    tasks: Option<Option<PathBuf>>,
    /// How many descriptions, or sets of edits, to try
    #[arg(long, value_name = "N", default_value_t = rounds::DEFAULT_ROUNDS, requires = "in_rounds", conflicts_with_all = ["candidate", "instruction", "tidy"], value_parser = crate::cli::args::at_least_one())]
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
    /// Run the tasks' own commands, and give the agent a shell
    #[arg(long, requires = "tasks")]
    run: bool,
    #[command(flatten, next_help_heading = "With --tasks or --queries")]
    running: Running,
}

impl Optimize {
    /// The request that the flags stand for. `--write-source` alone asks for no new candidate.
    fn request(
        &self,
        context: &Context,
        console: &mut Console,
        skill: &Skill,
        bench: Option<Arc<Bench>>,
    ) -> Result<Option<Request>> {
        let rounds = self.rounds;
        let method = if let Some(path) = &self.candidate {
            Method::File(path.clone())
        } else if let Some(instruction) = &self.instruction {
            Method::Instruction(instruction.clone())
        } else if let Some(path) = &self.queries {
            let judge = self.judging.judge(context, console, &self.running)?;
            let test = TriggerTest::prepare(context, &context.listing(), skill, Some(path), judge)?;
            Method::Triggers {
                test: test.into(),
                rounds,
            }
        } else if self.tidy {
            Method::Tidy
        } else if let Some(bench) = bench.clone() {
            Method::Tasks { bench, rounds }
        } else {
            return Ok(None);
        };

        let mut request = Request::new(skill, method);
        if let Some(script) = &self.evaluator_command {
            request.scoring = Scoring::Command(script.clone());
        } else if self.score_before.or(self.score_after).is_some() {
            request.scoring = Scoring::Given {
                before: self.score_before,
                after: self.score_after,
            };
        } else if let Some(bench) = bench
            && request.bench().is_none()
        {
            request.scoring = Scoring::Tasks(bench);
        }
        request.model = self.judging.model.clone();
        request.remarks.evaluator = self.evaluator.clone();
        request.remarks.notes = self.notes.clone().unwrap_or_default();
        Ok(Some(request))
    }
}

pub fn run(context: &Context, console: &mut Console, args: &Optimize) -> Result<Exit> {
    let env = &context.env;
    let deck = Deck::discover(context);
    let skill = deck.find(&args.skill)?;
    if args.write_source {
        // Checked early, so that a missing terminal is found before a model is paid for.
        console.ensure_can_ask()?;
    }
    // Bad tasks and a missing agent are found before a model is paid for.
    let bench = match &args.tasks {
        Some(path) => {
            let options = args
                .running
                .for_tasks(path.clone(), args.judging.agent, args.run);
            Some(Arc::new(Bench::prepare(context, &skill, options)?))
        }
        None => None,
    };

    let asks_model = args.instruction.is_some() || args.queries.is_some();
    let context = &if asks_model {
        args.judging.with_model(context, console)?
    } else {
        context.clone()
    };
    let Some(request) = args.request(context, console, &skill, bench)? else {
        console.carry_out(
            env,
            &optimize::plan_promote(&deck.store, &skill)?,
            Ask::First,
        )?;
        return Ok(Exit::Done);
    };
    carry_out(context, console, &deck, &request, args)
}

fn carry_out(
    context: &Context,
    console: &mut Console,
    deck: &Deck,
    request: &Request,
    args: &Optimize,
) -> Result<Exit> {
    match console.work(|monitor| optimize::run(context, &deck.store, request, monitor, &|_| {}))? {
        Outcome::Made(trial) => {
            if let Some(bench) = request.bench()
                && trial.is_worth_measuring()
            {
                print_latest_results(console, bench)?;
            }
            record(console, deck, &trial, args)
        }
        Outcome::NoGain(no_gain) => {
            if console.wants_json {
                console.json(&json::optimize::NoGain::new(&no_gain));
            } else {
                console.sections(Stream::Out, &[no_gain.outline()]);
            }
            Ok(Exit::NotOk)
        }
        Outcome::NeedsConsent(estimate) => {
            let Estimate {
                cost,
                notice,
                agreed,
            } = *estimate;
            let left_out = agreed.bench().map_or(&[][..], |bench| &bench.left_out);
            let exit = match bench::may_start(console, cost, notice, left_out) {
                Ok(true) => carry_out(context, console, deck, &agreed, args),
                Ok(false) => Ok(Exit::Done),
                Err(error) => Err(error),
            };

            // The model's rewrite has been paid for, so it is saved even if the bench did not run or failed.
            let is_unjudged = exit.is_err() || console.dry_run;
            if is_unjudged
                && args.instruction.is_some()
                && let Some(trial) = agreed.trial()
            {
                hold(&context.env, console, trial)?;
            }
            exit
        }
    }
}

/// Shows the gate's decision, and records it.
fn record(console: &mut Console, deck: &Deck, trial: &Trial, args: &Optimize) -> Result<Exit> {
    let env = deck.env();
    let failures = trial.failures();
    let ask = if args.write_source && failures.is_empty() {
        Ask::First
    } else {
        Ask::Never
    };
    print_candidate(console, trial, ask);

    let is_recorded = !trial.has_nothing_to_tidy() && !console.dry_run;
    if is_recorded {
        let if_accepted = if args.write_source {
            IfAccepted::Promote
        } else {
            IfAccepted::Keep
        };
        let plan = trial.plan_record(env, &deck.listing, if_accepted)?;
        console.apply(env, &plan, ask)?;
    } else if !trial.has_nothing_to_tidy() && args.candidate.is_none() {
        hold(env, console, trial)?;
    }

    if console.wants_json {
        let is_accepted = is_recorded && failures.is_empty();
        console.json(&json::optimize::Judged::new(trial, is_accepted));
    }
    if is_recorded {
        for failure in &failures {
            console.note(format!("Rejected: {failure}"));
        }
    }
    // A dry run that generates a candidate succeeds even if the gate would reject it.
    let only_makes_candidate = console.dry_run && args.candidate.is_none();
    Ok(Exit::ok_if(failures.is_empty() || only_makes_candidate))
}

fn print_latest_results(console: &mut Console, bench: &Bench) -> Result<()> {
    if !console.wants_json
        && let Some(results) = Results::latest(&bench.context.env, &bench.skill)?
    {
        bench::print_results(console, &results);
        console.line("");
    }
    Ok(())
}

fn print_candidate(console: &mut Console, trial: &Trial, ask: Ask) {
    if trial.has_nothing_to_tidy() {
        console.note("There is nothing to tidy.");
    }
    if console.wants_json {
        return;
    }
    if !trial.has_nothing_to_tidy() {
        let question_shows_diff = ask == Ask::First && console.wants_questions();
        if !question_shows_diff {
            console.diff(Stream::Out, &trial.diff());
        }
        console.sections(Stream::Out, &[trial.outline()]);
    }
    let redundancies = trial.redundancies();
    if !redundancies.is_empty() {
        console.sections(Stream::Out, &[tidy::outline(&redundancies)]);
    }
}

/// Saves an unjudged candidate for later review, since it may have cost a model call.
fn hold(env: &Env, console: &mut Console, trial: &Trial) -> Result<()> {
    let plan = trial.plan_hold()?;
    console.asking_about_links(env, |env| change::apply(env, &plan))?;
    let path = env.short(&trial.candidate_path());
    console.note(format!(
        "A candidate waits. Review it, then pass it to --candidate: {path}"
    ));
    Ok(())
}
